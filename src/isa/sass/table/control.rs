//! Synchronisation and control flow.

use super::fields::*;
use super::vocabulary::*;

/// A second condition beside the guard.
const CONDITION: Part = P_IN.optional();
const DIVERGENCE: Part = pick(bits(32, 2), &["", ".U", ".DIV", ".CONV"]);
const CONVERGENCE: Part = on(
    SINCE_BLACKWELL,
    &[pick(bits(72, 2), &["", ".RELIABLE", ".RECONVERGENT"])],
);
const NO_INCREMENT: Part = flag(86, ".NOINC");

// Beside a register, the distance field follows with no comma.
const TARGET_BESIDE_REGISTER: Part = group(&[
    on(BEFORE_HOPPER, &[NARROW_TARGET.style(Style::NO_COMMA)]),
    on(SINCE_HOPPER, &[WIDE_TARGET.style(Style::NO_COMMA)]),
]);
const NARROW_BIAS: Part = operand(Kind::Scaled(bits(34, 48), 4)).style(Style::NO_COMMA);
const WIDE_BIAS: Part =
    operand(Kind::Scaled(bits(16, 8).then(bits(34, 48)), 4)).style(Style::NO_COMMA);
const BIAS: Part = group(&[
    on(BEFORE_HOPPER, &[NARROW_BIAS]),
    on(SINCE_HOPPER, &[WIDE_BIAS]),
]);
const OPTIONAL_BIAS: Part = group(&[
    on(BEFORE_HOPPER, &[NARROW_BIAS.optional()]),
    on(SINCE_HOPPER, &[WIDE_BIAS.optional()]),
]);
const ABSOLUTE_TARGET: Part = group(&[
    on(
        BEFORE_HOPPER,
        &[operand(Kind::Scaled(bits(34, 46), 4)), is(bit(79), 0)],
    ),
    on(
        SINCE_HOPPER,
        &[
            operand(Kind::Scaled(bits(16, 8).then(bits(34, 46)), 4)),
            is(bit(79), 0),
        ],
    ),
]);

const BARRIER_MODE: Field = bits(77, 3);
const DEFER: Part = flag(80, ".DEFER_BLOCKING");
const BARRIER_NUMBER: Part = number(bits(54, 4));
const THREAD_COUNT: Part = number(bits(42, 12));
const SYNC: Part = group(&[is(BARRIER_MODE, 0), text(".SYNC"), DEFER]);
const ARRIVE: Part = group(&[is(BARRIER_MODE, 1), text(".ARV")]);
const REDUCE: Part = group(&[
    is(BARRIER_MODE, 2),
    text(".RED"),
    pick(bits(74, 2), &[".POPC", ".AND", ".OR"]),
    DEFER,
]);

const SLEEP_MODES: Part = group(&[
    flag(86, ".RAND"),
    flag(85, ".WARP"),
    on(SINCE_HOPPER, &[flag(84, ".SYNCS")]),
    CONDITION,
]);
/// The warp's state that BMOV reaches beside the convergence barriers.
#[rustfmt::skip]
const WARP_STATE: Part = group(&[
    if_clear(28, &[convergence_barrier(24)]),
    if_set(28, &[keyword(bits(24, 4), &[NO, NO, NO, NO, NO, NO, NO, NO, "MEXITED", "MKILL", "MACTIVE", "MATEXIT", "OPT_STACK", "API_CALL_DEPTH"])]),
]);

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    // Synchronisation
    FENCE.path(Path::Shared).op("BAR", "synchronise the warps of the block")
        .variants(&[
            variant("ARV", "arrive at a barrier of the block without waiting"),
            variant("RED", "synchronise the block and reduce a predicate over it"),
        ])
        .forms(&[
            form(0xb1d, &[SYNC, BARRIER_NUMBER, THREAD_COUNT.optional()]),
            form(0xb1d, &[ARRIVE, BARRIER_NUMBER, THREAD_COUNT]),
            form(0xb1d, &[REDUCE, BARRIER_NUMBER, THREAD_COUNT.optional(), P_IN]),
            form(0x51d, &[SYNC, reg(32), THREAD_COUNT.optional()]),
            form(0x51d, &[ARRIVE, reg(32), THREAD_COUNT]),
            form(0x51d, &[REDUCE, reg(32), THREAD_COUNT.optional(), P_IN]),
            form(0x91d, &[SYNC, BARRIER_NUMBER, reg(32), is_not(B_FIELD, RZ)]),
            form(0x91d, &[ARRIVE, BARRIER_NUMBER, reg(32)]),
            form(0x91d, &[REDUCE, BARRIER_NUMBER, reg(32), is_not(B_FIELD, RZ), P_IN]),
            // One register holds both the barrier's number and the count of threads.
            form(0x31d, &[SYNC, reg(32), reg(32)]),
            form(0x31d, &[ARRIVE, reg(32), reg(32)]),
            form(0x31d, &[REDUCE, reg(32), reg(32), P_IN]),
        ]),
    FENCE.path(Path::Other).op("MEMBAR", "make earlier memory accesses visible before later ones")
        .forms(&[
            form(0x992, &[pick(bits(79, 2), &[".SC", ".ALL", ""]),
                pick(bits(76, 3), &[".CTA", ".SM", ".GPU", ".SYS", NO, ".VC"])]),
            form(0x992, &[is(bits(79, 2), 3), text(".MMIO"),
                pick(bits(76, 3), &[NO, NO, ".GPU", ".SYS"])]).on(SINCE_AMPERE),
        ]),
    FENCE.op("FENCE", "order ordinary and asynchronous memory accesses")
        .forms(&[
            form(0x3c6, &[text(".VIEW.ASYNC"), pick(bit(72), &[".S", ".G"])]).on(SINCE_HOPPER),
            form(0x3c6, &[set(73), text(".VIEW.ASYNC.T")]).on(WITH_TENSOR_MEMORY),
        ]),
    CONTROL.op("DEPBAR", "wait until a barrier counts at most this many pending operations")
        .forms(&[
            form(0x91a, &[on(HOPPER, &[unprinted(bit(122)), unprinted(bit(124))]),
                set(47), text(".LE"), operand(Kind::Counter(bits(44, 3))), number(bits(38, 6)),
                operand(Kind::Counters(bits(32, 6))).optional()]),
            form(0x91a, &[is_not(bits(32, 6), 0), operand(Kind::Counters(bits(32, 6)))]),
        ]),
    FENCE.op("ERRBAR", "wait for faults of earlier accesses to be reported")
        .forms(&[
            form(0x9ab, &[]),
        ]),
    FENCE.op("CGAERRBAR", "wait for faults of accesses to the cluster to be reported")
        .forms(&[
            form(0x5ab, &[]).on(SINCE_HOPPER),
        ]),
    FENCE.op("UCGABAR_ARV", "arrive at the cluster's barrier")
        .with(Traits::UNIFORM_GUARD)
        .forms(&[
            form(0x9c7, &[UNIFORM_FORM]).on(SINCE_HOPPER),
        ]),
    FENCE.op("UCGABAR_WAIT", "wait at the cluster's barrier")
        .with(Traits::UNIFORM_GUARD)
        .forms(&[
            form(0xdc7, &[UNIFORM_FORM]).on(SINCE_HOPPER),
        ]),
    FENCE.outputs(Outputs::Value).op("UCGABAR_GET", "read the state of the cluster's barrier"),
    FENCE.op("UCGABAR_SET", "write the state of the cluster's barrier"),
    FENCE.op("ACQBULK", "wait for the grids that this one depends on")
        .forms(&[
            form(0x82e, &[]).on(SINCE_HOPPER),
        ]),
    FENCE.op("ACQSHMINIT", "wait for shared memory to be initialised"),
    FENCE.op("PREEXIT", "let dependent grids start")
        .forms(&[
            form(0x82d, &[]).on(SINCE_HOPPER),
        ]),
    CONTROL.op("NANOSLEEP", "suspend the thread for about this many nanoseconds")
        .forms(&[
            form(0x95d, &[SLEEP_MODES, number(IMMEDIATE)]),
            form(0x35d, &[SLEEP_MODES, reg(32)]),
            form(0xb5d, &[SLEEP_MODES, constant(bits(40, 14), 4)]).on(BEFORE_BLACKWELL),
            form(0xd5d, &[UNIFORM_FORM, SLEEP_MODES, ureg(32)]).on(SINCE_TURING),
        ]),

    // Control flow
    CONTROL.goes(Transfer::Branch).op("BRA", "branch to an address")
        .variants(&[
            variant("DIV", "branch if the warp has diverged"),
            variant("CONV", "branch if the warp is converged"),
        ])
        .forms(&[
            form(0x947, &[DIVERGENCE, CONDITION, TARGET]),
            form(0x947, &[UNIFORM_FORM, pick(bits(32, 2), &[NO, NO, ".DIV", ".CONV"]), CONDITION,
                on(BEFORE_BLACKWELL, &[ureg(24).invertible().negate_at(30)]),
                on(SINCE_BLACKWELL, &[ureg(24).invertible().negate_at(82)]), TARGET]).on(SINCE_AMPERE),
            form(0x947, &[set(32), set(84), text(".U.ANY"), CONDITION, TARGET]).on(SINCE_HOPPER),
            form(0x547, &[UNIFORM_FORM, set(32), text(".U"), flag(84, ".ANY"), CONDITION, upred_source(24),
                TARGET]).on(SINCE_HOPPER),
        ]),
    CONTROL.goes(Transfer::Branch).op("JMP", "jump to an absolute address"),
    JUMP.goes(Transfer::Indirect).op("BRX", "branch to an address in a register")
        .forms(&[
            form(0x949, &[CONDITION, reg(24), OPTIONAL_BIAS]),
        ]),
    JUMP.goes(Transfer::Indirect).op("BRXU", "branch to an address in uniform registers")
        .forms(&[
            form(0x958, &[UNIFORM_FORM, CONDITION, ureg(24), OPTIONAL_BIAS]).on(SINCE_TURING),
        ]),
    JUMP.goes(Transfer::Indirect).op("JMX", "jump to an absolute address in a register"),
    JUMP.goes(Transfer::Indirect).op("JMXU", "jump to an absolute address in uniform registers"),
    JUMP.goes(Transfer::Call).op("CALL", "call a subroutine")
        .telltale(Generation::Volta)
        .forms(&[
            form(0x944, &[text(".REL"), NO_INCREMENT, CONDITION, TARGET]),
            form(0x344, &[text(".REL"), NO_INCREMENT, CONDITION, reg(24), TARGET_BESIDE_REGISTER]),
            form(0x343, &[text(".ABS"), NO_INCREMENT, CONDITION, reg(24), OPTIONAL_BIAS]),
            form(0x943, &[text(".ABS"), NO_INCREMENT, CONDITION, ABSOLUTE_TARGET]),
        ]),
    JUMP.goes(Transfer::Call).op("CAL", "call a subroutine")
        .telltale(Generation::Maxwell),
    JUMP.goes(Transfer::Call).op("JCAL", "call a subroutine at an absolute address"),
    JUMP.goes(Transfer::Return).op("RET", "return from a subroutine")
        .forms(&[
            form(0x950, &[text(".REL"), flag(86, ".NODEC"), CONDITION, reg(24), TARGET_BESIDE_REGISTER]),
            form(0x950, &[set(85), text(".ABS"), flag(86, ".NODEC"), CONDITION, reg(24), BIAS]),
        ]),
    CONTROL.goes(Transfer::Exit).op("EXIT", "end the thread")
        .forms(&[
            form(0x94d, &[P_IN.optional()]),
        ]),
    CONTROL.goes(Transfer::Exit).op("KILL", "discard the thread"),
    CONTROL.goes(Transfer::Exit).op("KIL", "discard the thread"),
    CONTROL.goes(Transfer::Exit).op("RTT", "return from a trap handler"),
    CONTROL.goes(Transfer::Trap).op("BPT", "trap, or stop at a breakpoint")
        .forms(&[
            form(0x95c, &[pick(bits(84, 3), &[NO, NO, NO, ".TRAP", ".INT"]), number(bits(34, 3)).optional()]),
        ]),
    CONTROL.effect(Effect::None).op("NOP", "do nothing for a cycle or more")
        .forms(&[
            form(0x918, &[]),
        ]),
    CONTROL.op("YIELD", "let other diverged lanes of the warp run")
        .forms(&[
            form(0x946, &[P_IN.optional()]),
        ]),

    // Reconvergence
    FENCE.goes(Transfer::Names).outputs(Outputs::AllButLast).op("BSSY", "record the lanes that will reconverge at the target")
        .telltale(Generation::Volta)
        .forms(&[
            form(0x945, &[CONVERGENCE, CONDITION, convergence_barrier(16), operand(Kind::Target(bits(34, 30)))]),
        ]),
    CONTROL.op("BSYNC", "wait for the recorded lanes to reconverge")
        .telltale(Generation::Volta)
        .forms(&[
            form(0x941, &[CONVERGENCE, CONDITION, convergence_barrier(16)]),
        ]),
    CONTROL.op("BREAK", "leave the set of lanes that will reconverge")
        .forms(&[
            form(0x942, &[on(SINCE_BLACKWELL, &[flag(72, ".RELIABLE")]), CONDITION, convergence_barrier(16)]),
        ]),
    FENCE.path(Path::Other).outputs(Outputs::AllButLast).op("BMOV", "save or restore a convergence barrier")
        .forms(&[
            form(0x355, &[text(".32"), flag(84, ".CLEAR"), D, WARP_STATE]),
            form(0x356, &[text(".32"), flag(84, ".PQUAD"), WARP_STATE, reg(32)]),
            form(0x956, &[text(".32"), flag(84, ".PQUAD"), WARP_STATE, number(IMMEDIATE)]),
            form(0xf55, &[set(84), is(bit(28), 0), text(".32.CLEAR"), convergence_barrier(16), WARP_STATE]),
            form(0xf55, &[set(28), text(".32"), convergence_barrier(16), WARP_STATE]),
            form(0xf56, &[set(28), text(".32"), flag(84, ".PQUAD"), WARP_STATE, convergence_barrier(16)]),
        ]),
    CONTROL.goes(Transfer::Names).op("WARPSYNC", "wait for the lanes in a mask to reconverge")
        .telltale(Generation::Volta)
        .forms(&[
            form(0x348, &[on(AMPERE_AND_ADA, &[flag(86, ".EXCLUSIVE")]), CONDITION, reg(32)]).on(BEFORE_HOPPER),
            form(0x948, &[CONDITION, number(IMMEDIATE)]).on(BEFORE_HOPPER),
            form(0xb48, &[CONDITION, constant(bits(40, 14), 4)]).on(BEFORE_HOPPER),
            form(0x348, &[flag(85, ".EXCLUSIVE"), CONDITION, reg(24)]).on(SINCE_HOPPER),
            form(0x348, &[set(86), text(".COLLECTIVE"), CONDITION, reg(24), TARGET]).on(SINCE_HOPPER),
            form(0x948, &[text(".ALL"), CONDITION]).on(SINCE_HOPPER),
            form(0x948, &[set(86), text(".COLLECTIVE.ALL"), CONDITION, TARGET]).on(SINCE_HOPPER),
        ]),
    CONTROL.op("ENDCOLLECTIVE", "end a stretch that diverged lanes run together")
        .forms(&[
            form(0x91b, &[P_IN.optional()]).on(SINCE_HOPPER),
        ]),
    CONTROL.pushes(Token::Sync).op("SSY", "push the address where diverged lanes will meet")
        .telltale(Generation::Maxwell),
    CONTROL.pushes(Token::Break).op("PBK", "push the address that a break goes to")
        .telltale(Generation::Maxwell),
    CONTROL.pushes(Token::Continue).op("PCNT", "push the address that a continue goes to"),
    CONTROL.pushes(Token::Return).op("PRET", "push the address that a return goes to"),
    CONTROL.pushes(Token::LongJump).op("PLONGJMP", "push the address that a long jump goes to"),
    FENCE.goes(Transfer::Names).op("PEXIT", "push the address of code to run at exit"),
    CONTROL.goes(Transfer::Pop(Token::Sync)).op("SYNC", "go to the address that SSY pushed, and reconverge")
        .telltale(Generation::Maxwell),
    CONTROL.goes(Transfer::Pop(Token::Break)).op("BRK", "go to the address that PBK pushed"),
    CONTROL.goes(Transfer::Pop(Token::Continue)).op("CONT", "go to the address that PCNT pushed"),
    CONTROL.goes(Transfer::Pop(Token::LongJump)).op("LONGJMP", "go to the address that PLONGJMP pushed"),
];
