//! Random programs, with their meaning spelled out apart from the product's.

use std::fmt::Write;

use proptest::prelude::*;

/// R2 to R9 are 2 to 9, and P0 to P2 are 100 to 102.
pub type Name = u8;
pub const NAMES: [Name; 11] = [2, 3, 4, 5, 6, 7, 8, 9, 100, 101, 102];

pub fn spell(name: Name) -> String {
    if name >= 100 {
        format!("P{}", name - 100)
    } else {
        format!("R{name}")
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    /// With one of the spellings of a copy.
    Copy(Name, Name, usize),
    Set(Name, u32),
    Mix(Name, Name, Name),
    /// Writes a pair, from a register and a pair.
    Wide(Name, Name, Name),
    Compare(Name, Name, Name),
    Store(Name),
    /// To a position in the whole program.
    Branch(usize),
    Call(usize),
    Return,
    Exit,
    Nothing,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub guard: Option<(Name, bool)>,
    pub op: Op,
}

impl Step {
    /// Without the guard.
    pub fn reads(self) -> Vec<Name> {
        match self.op {
            Op::Copy(_, a, _) | Op::Store(a) => vec![a],
            Op::Mix(_, a, b) | Op::Compare(_, a, b) => vec![a, b],
            Op::Wide(_, a, pair) => vec![a, pair, pair + 1],
            _ => vec![],
        }
    }

    pub fn writes(self) -> Vec<Name> {
        match self.op {
            Op::Copy(to, ..) | Op::Set(to, _) | Op::Mix(to, ..) | Op::Compare(to, ..) => vec![to],
            Op::Wide(to, ..) => vec![to, to + 1],
            _ => vec![],
        }
    }
}

pub fn listing(program: &[Step]) -> String {
    let mut text = String::from("code for sm_86\nFunction : random\n");
    for (at, step) in program.iter().enumerate() {
        let guard = step.guard.map_or(String::new(), |(name, value)| {
            format!("@{}{} ", if value { "" } else { "!" }, spell(name))
        });
        let body = match step.op {
            Op::Copy(to, from, spelling) => {
                let forms = [
                    "MOV #, $",
                    "IMAD.MOV.U32 #, RZ, RZ, $",
                    "IADD3 #, $, RZ, RZ",
                    "LOP3.LUT #, RZ, $, RZ, 0xfc, !PT",
                ];
                forms[spelling]
                    .replace('#', &spell(to))
                    .replace('$', &spell(from))
            }
            Op::Set(to, value) => format!("MOV R{to}, {value:#x}"),
            Op::Mix(to, a, b) => format!("IMAD R{to}, R{a}, 0x9e3779b1, R{b}"),
            Op::Wide(to, a, pair) => format!("IMAD.WIDE.U32 R{to}, R{a}, 0x85ebca6b, R{pair}"),
            Op::Compare(to, a, b) => format!("ISETP.LT.U32.AND {}, PT, R{a}, R{b}, PT", spell(to)),
            Op::Store(from) => format!("STS [RZ], R{from}"),
            Op::Branch(to) => format!("BRA {:#x}", 16 * to),
            Op::Call(to) => format!("CALL.REL.NOINC {:#x}", 16 * to),
            Op::Return => "RET.REL.NODEC R20 0x0".into(),
            Op::Exit => "EXIT".into(),
            Op::Nothing if matches!(program[at + 1].op, Op::Call(_)) => {
                format!("MOV R20, {:#x}", 16 * (at + 2))
            }
            Op::Nothing => "NOP".into(),
        };
        writeln!(text, "/*{:04x}*/ {guard}{body} ;", 16 * at).unwrap();
    }
    text + "......\n"
}

fn guard() -> impl Strategy<Value = Option<(Name, bool)>> {
    proptest::option::weighted(0.4, (100..103_u8, any::<bool>()))
}

fn arithmetic() -> impl Strategy<Value = Op> {
    let (reg, pair) = (|| 2..10_u8, || (1..5_u8).prop_map(|half| 2 * half));
    prop_oneof![
        4 => (reg(), reg(), 0..4_usize).prop_map(|(to, from, spelling)| Op::Copy(to, from, spelling)),
        1 => (reg(), 0..2_u32).prop_map(|(to, value)| Op::Set(to, value)),
        2 => (reg(), reg(), reg()).prop_map(|(to, a, b)| Op::Mix(to, a, b)),
        1 => (pair(), reg(), pair()).prop_map(|(to, a, pair)| Op::Wide(to, a, pair)),
        2 => reg().prop_map(Op::Store),
    ]
}

/// No branches, and no predicate is written.
pub fn straight() -> impl Strategy<Value = Vec<Step>> {
    let steps = proptest::collection::vec(
        (guard(), arithmetic()).prop_map(|(guard, op)| Step { guard, op }),
        1..30,
    );
    steps.prop_map(|steps| {
        [
            steps,
            vec![Step {
                guard: None,
                op: Op::Exit,
            }],
        ]
        .concat()
    })
}

/// A kernel and up to `most_subroutines` subroutines, each of which calls only later ones. All code is reachable.
pub fn branching(most_subroutines: usize) -> impl Strategy<Value = Vec<Step>> {
    let op = prop_oneof![
        10 => arithmetic(),
        2 => (100..103_u8, 2..10_u8, 2..10_u8).prop_map(|(to, a, b)| Op::Compare(to, a, b)),
        2 => (0..100_usize).prop_map(Op::Branch),
        1 => (0..100_usize).prop_map(Op::Call),
    ];
    let body = proptest::collection::vec(
        (guard(), op).prop_map(|(guard, op)| Step { guard, op }),
        2..20,
    );
    proptest::collection::vec(body, 1..=1 + most_subroutines).prop_map(|mut bodies| {
        let count = bodies.len();
        bodies[0].extend((1..count).map(|callee| Step {
            guard: None,
            op: Op::Call(callee - 1),
        }));
        for (own, body) in bodies.iter_mut().enumerate() {
            let expand = |step: Step| match step.op {
                Op::Call(_) if own + 1 == count => vec![],
                Op::Call(pick) => vec![
                    Step {
                        guard: None,
                        op: Op::Nothing,
                    },
                    Step {
                        op: Op::Call(own + 1 + pick % (count - own - 1)),
                        ..step
                    },
                ],
                Op::Branch(_) => vec![Step {
                    guard: step.guard.or(Some((100, true))),
                    ..step
                }],
                _ => vec![step],
            };
            *body = body
                .iter()
                .copied()
                .flat_map(expand)
                .chain([Step {
                    guard: None,
                    op: if own == 0 { Op::Exit } else { Op::Return },
                }])
                .collect();
        }
        let starts: Vec<usize> = (0..count)
            .map(|own| bodies[..own].iter().map(Vec::len).sum())
            .collect();
        let place = |own: usize, step: Step| match step.op {
            Op::Branch(pick) => Step {
                op: Op::Branch(starts[own] + pick % bodies[own].len()),
                ..step
            },
            Op::Call(callee) => Step {
                op: Op::Call(starts[callee]),
                ..step
            },
            _ => step,
        };
        bodies
            .iter()
            .enumerate()
            .flat_map(|(own, body)| body.iter().map(move |&step| place(own, step)))
            .collect()
    })
}

/// Where control goes from a step that runs, with the return points that are then on the stack.
pub fn go_on(program: &[Step], at: usize, stack: &[usize]) -> Option<(usize, Vec<usize>)> {
    match program[at].op {
        Op::Exit => None,
        Op::Return => stack
            .split_last()
            .map(|(&back, rest)| (back, rest.to_vec())),
        Op::Call(to) => Some((to, [stack, &[at + 1]].concat())),
        Op::Branch(to) => Some((to, stack.to_vec())),
        _ => Some((at + 1, stack.to_vec())),
    }
}
