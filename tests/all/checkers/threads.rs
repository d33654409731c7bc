//! Random programs on integers, and a plain interpreter that runs them one thread at a time.
//! It follows PTX's definitions, and shares nothing with the product's evaluator.

use std::fmt::Write;

use proptest::prelude::*;

/// Programs work on R2 to R9 and P0 to P2. R10 counts the turns of a loop, with P3.
pub const FIRST: usize = 2;
pub const LAST: usize = 9;
const COUNTER: usize = 10;
const COUNTER_TEST: usize = 3;

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Set {
        to: usize,
        number: u32,
    },
    Add {
        to: usize,
        a: usize,
        minus: usize,
        number: u32,
    },
    MultiplyAdd {
        to: usize,
        a: usize,
        factor: u32,
        c: usize,
    },
    ShiftAdd {
        to: usize,
        a: usize,
        b: usize,
        bits: u32,
    },
    ShiftRight {
        to: usize,
        a: usize,
        bits: u32,
        is_signed: bool,
    },
    Logic {
        to: usize,
        a: usize,
        mask: u32,
        c: usize,
        table: u8,
    },
    Least {
        to: usize,
        a: usize,
        b: usize,
    },
    CountBits {
        to: usize,
        a: usize,
    },
    Select {
        to: usize,
        a: usize,
        b: usize,
        by: usize,
    },
    IsLess {
        to: usize,
        a: usize,
        number: u32,
        is_signed: bool,
    },
    /// Skips some of the steps that follow.
    Skip {
        steps: usize,
    },
    /// Goes back to the start of the loop.
    Repeat {
        start: usize,
    },
    Count,
    TestCount {
        turns: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// A predicate, and the value that lets the step run.
    pub guard: Option<(usize, bool)>,
    pub op: Op,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub steps: Vec<Step>,
}

/// The instructions that give the registers their first values, in `Thread::new`'s order.
const PROLOGUE: [&str; 13] = [
    "S2R R2, SR_TID.X",
    "S2R R3, SR_TID.Y",
    "S2R R4, SR_LANEID",
    "MOV R5, c[0x0][0x160]",
    "MOV R6, 0x7",
    "IMAD.SHL.U32 R7, R2, 0x4, RZ",
    "MOV R8, RZ",
    "MOV R9, R4",
    "MOV R10, RZ",
    "ISETP.LT.U32.AND P0, PT, R4, 0x10, PT",
    "ISETP.LT.U32.AND P1, PT, R6, 0x10, PT",
    "ISETP.LT.U32.AND P2, PT, R5, 0x10, PT",
    "NOP",
];

impl Program {
    /// The position of a step among the kernel's instructions.
    pub fn inst_of(step: usize) -> usize {
        PROLOGUE.len() + step
    }

    /// `ending` follows the steps. Then every register is read, so that all stay live.
    pub fn body(&self, ending: &[String]) -> String {
        let mut lines: Vec<String> = PROLOGUE.map(String::from).into();
        for (position, step) in self.steps.iter().enumerate() {
            lines.push(self.spell(position, step));
        }
        lines.extend_from_slice(ending);
        lines.extend((FIRST..=LAST).map(|reg| format!("STS [RZ], R{reg}")));
        lines.push("EXIT".into());
        let mut text = String::new();
        for (position, line) in lines.iter().enumerate() {
            writeln!(text, "/*{:04x}*/ {line} ;", 16 * position).unwrap();
        }
        text
    }

    fn after_skip(&self, position: usize, steps: usize) -> usize {
        // Nothing jumps into a loop, or out of it.
        let is_end_of_loop =
            |at: usize| matches!(self.steps[at].op, Op::Count | Op::TestCount { .. });
        let target = (position + 1 + steps).min(self.steps.len());
        (position + 1..target)
            .find(|&at| is_end_of_loop(at))
            .unwrap_or(target)
    }

    fn spell(&self, position: usize, step: &Step) -> String {
        let branch_to = |step: usize| format!("BRA {:#x}", 16 * Program::inst_of(step));
        let sign =
            |is_signed: bool, spelled: &'static str| if is_signed { spelled } else { ".U32" };
        let text = match step.op {
            Op::Set { to, number } => format!("MOV R{to}, {number:#x}"),
            Op::Add {
                to,
                a,
                minus,
                number,
            } => format!("IADD3 R{to}, R{a}, {number:#x}, -R{minus}"),
            Op::MultiplyAdd { to, a, factor, c } => format!("IMAD R{to}, R{a}, {factor:#x}, R{c}"),
            Op::ShiftAdd { to, a, b, bits } => format!("LEA R{to}, R{a}, R{b}, {bits:#x}"),
            Op::ShiftRight {
                to,
                a,
                bits,
                is_signed,
            } => {
                format!(
                    "SHF.R{}.HI R{to}, RZ, {bits:#x}, R{a}",
                    sign(is_signed, ".S32")
                )
            }
            Op::Logic {
                to,
                a,
                mask,
                c,
                table,
            } => {
                format!("LOP3.LUT R{to}, R{a}, {mask:#x}, R{c}, {table:#x}, !PT")
            }
            Op::Least { to, a, b } => format!("IMNMX.U32 R{to}, R{a}, R{b}, PT"),
            Op::CountBits { to, a } => format!("POPC R{to}, R{a}"),
            Op::Select { to, a, b, by } => format!("SEL R{to}, R{a}, R{b}, P{by}"),
            Op::IsLess {
                to,
                a,
                number,
                is_signed,
            } => {
                format!(
                    "ISETP.LT{}.AND P{to}, PT, R{a}, {number:#x}, PT",
                    sign(is_signed, "")
                )
            }
            Op::Skip { steps } => branch_to(self.after_skip(position, steps)),
            Op::Repeat { start } => branch_to(start),
            Op::Count => format!("IADD3 R{COUNTER}, R{COUNTER}, 0x1, RZ"),
            Op::TestCount { turns } => {
                format!("ISETP.LT.U32.AND P{COUNTER_TEST}, PT, R{COUNTER}, {turns:#x}, PT")
            }
        };
        match step.guard {
            None => text,
            Some((predicate, true)) => format!("@P{predicate} {text}"),
            Some((predicate, false)) => format!("@!P{predicate} {text}"),
        }
    }

    /// The state of a thread each time that it comes to a step, and last at the program's end.
    pub fn trace(&self, mut thread: Thread) -> Vec<Thread> {
        let mut states = vec![thread];
        while let Some(step) = self.steps.get(thread.at) {
            let runs = step
                .guard
                .is_none_or(|(predicate, value)| thread.p[predicate] == value);
            thread.at = match step.op {
                Op::Skip { steps } if runs => self.after_skip(thread.at, steps),
                Op::Repeat { start } if runs => start,
                op => {
                    if runs {
                        thread.execute(op);
                    }
                    thread.at + 1
                }
            };
            states.push(thread);
        }
        states
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Thread {
    /// The step that it has come to.
    pub at: usize,
    pub r: [u32; COUNTER + 1],
    pub p: [bool; COUNTER_TEST + 1],
}

impl Thread {
    /// A thread of a block's first warp.
    pub fn new(lane: u32, block_width: u32, parameter: u32) -> Thread {
        let x = lane % block_width;
        let y = lane / block_width;
        Thread {
            at: 0,
            r: [0, 0, x, y, lane, parameter, 7, 4 * x, 0, lane, 0],
            p: [lane < 16, true, parameter < 16, false],
        }
    }

    pub fn turn(&self) -> u32 {
        self.r[COUNTER]
    }

    fn execute(&mut self, op: Op) {
        let Thread { r, p, .. } = self;
        match op {
            Op::Set { to, number } => r[to] = number,
            Op::Add {
                to,
                a,
                minus,
                number,
            } => r[to] = r[a].wrapping_add(number).wrapping_sub(r[minus]),
            Op::MultiplyAdd { to, a, factor, c } => {
                r[to] = r[a].wrapping_mul(factor).wrapping_add(r[c])
            }
            Op::ShiftAdd { to, a, b, bits } => r[to] = (r[a] << bits).wrapping_add(r[b]),
            Op::ShiftRight {
                to,
                a,
                bits,
                is_signed: true,
            } => r[to] = (r[a] as i32 >> bits) as u32,
            Op::ShiftRight {
                to,
                a,
                bits,
                is_signed: false,
            } => r[to] = r[a] >> bits,
            Op::Logic {
                to,
                a,
                mask,
                c,
                table,
            } => {
                let mut result = 0;
                for bit in 0..32 {
                    let row = 4 * (r[a] >> bit & 1) + 2 * (mask >> bit & 1) + (r[c] >> bit & 1);
                    result |= (u32::from(table) >> row & 1) << bit;
                }
                r[to] = result;
            }
            Op::Least { to, a, b } => r[to] = r[a].min(r[b]),
            Op::CountBits { to, a } => r[to] = r[a].count_ones(),
            Op::Select { to, a, b, by } => r[to] = if p[by] { r[a] } else { r[b] },
            Op::IsLess {
                to,
                a,
                number,
                is_signed: true,
            } => p[to] = (r[a] as i32) < number as i32,
            Op::IsLess {
                to,
                a,
                number,
                is_signed: false,
            } => p[to] = r[a] < number,
            Op::Count => r[COUNTER] += 1,
            Op::TestCount { turns } => p[COUNTER_TEST] = r[COUNTER] < turns,
            Op::Skip { .. } | Op::Repeat { .. } => {}
        }
    }
}

fn reg() -> impl Strategy<Value = usize> {
    FIRST..=LAST
}

fn step() -> impl Strategy<Value = Step> {
    let number = || 0..40_u32;
    let arithmetic = prop_oneof![
        (reg(), number()).prop_map(|(to, number)| Op::Set { to, number }),
        (reg(), reg(), reg(), number()).prop_map(|(to, a, minus, number)| Op::Add {
            to,
            a,
            minus,
            number
        }),
        (reg(), reg(), number(), reg()).prop_map(|(to, a, factor, c)| Op::MultiplyAdd {
            to,
            a,
            factor,
            c
        }),
        (reg(), reg(), reg(), 1..8_u32).prop_map(|(to, a, b, bits)| Op::ShiftAdd {
            to,
            a,
            b,
            bits
        }),
        (reg(), reg(), 1..7_u32, any::<bool>()).prop_map(|(to, a, bits, is_signed)| {
            Op::ShiftRight {
                to,
                a,
                bits,
                is_signed,
            }
        }),
        (reg(), reg(), 0..256_u32, reg(), any::<u8>()).prop_map(|(to, a, mask, c, table)| {
            Op::Logic {
                to,
                a,
                mask,
                c,
                table,
            }
        }),
        (reg(), reg(), reg()).prop_map(|(to, a, b)| Op::Least { to, a, b }),
        (reg(), reg()).prop_map(|(to, a)| Op::CountBits { to, a }),
        (reg(), reg(), reg(), 0..3_usize).prop_map(|(to, a, b, by)| Op::Select { to, a, b, by }),
        (0..3_usize, reg(), number(), any::<bool>()).prop_map(|(to, a, number, is_signed)| {
            Op::IsLess {
                to,
                a,
                number,
                is_signed,
            }
        }),
    ];
    let guard = || (0..3_usize, any::<bool>());
    prop_oneof![
        6 => (prop::option::weighted(0.25, guard()), arithmetic).prop_map(|(guard, op)| Step { guard, op }),
        1 => (guard(), 1..6_usize).prop_map(|(guard, steps)| Step { guard: Some(guard), op: Op::Skip { steps } }),
    ]
}

/// Guarded arithmetic and forward branches.
pub fn without_loops() -> impl Strategy<Value = Program> {
    prop::collection::vec(step(), 1..24).prop_map(|steps| Program { steps })
}

/// The same, with a loop in the middle that all threads go round equally often.
pub fn with_a_loop() -> impl Strategy<Value = Program> {
    let part = || prop::collection::vec(step(), 0..8);
    (part(), part(), part(), 1..5_u32).prop_map(|(mut steps, body, after, turns)| {
        let start = steps.len();
        let plain = |op| Step { guard: None, op };
        steps.push(plain(Op::Count));
        steps.extend(body);
        steps.push(plain(Op::TestCount { turns }));
        steps.push(Step {
            guard: Some((COUNTER_TEST, true)),
            op: Op::Repeat { start },
        });
        steps.extend(after);
        Program { steps }
    })
}
