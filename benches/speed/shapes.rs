//! Made-up kernels of any size, each hard in one way. They use every register.

/// Makes the listing of a kernel of a given size.
pub type Shape = fn(usize) -> String;

/// What the size counts, the size, and the shape.
pub const ALL: [(&str, usize, Shape); 9] = [
    ("instructions in a block", 100_000, one_block),
    ("instructions in a block", 1_000_000, one_block),
    ("blocks in small loops", 20_000, many_blocks),
    ("nested loops", 5_000, nest),
    ("cases of a jump table", 20_000, jump_table),
    ("calls", 10_000, calls),
    ("spills", 20_000, spills),
    ("spills between branches", 20_000, spills_between_branches),
    ("guarded loads and branches", 20_000, guarded_branches),
];

/// The work uses R8 to R254.
const FIRST_REGISTER: usize = 8;
const REGISTERS: usize = 247;
/// The work repeats its pattern after this many instructions, which share a source line.
const PERIOD: usize = 32;
const SOURCE_LINES: usize = 500;

#[derive(Default)]
struct Writer {
    text: String,
    /// How many instructions `work` has written.
    count: usize,
}

impl Writer {
    /// An instruction with the barrier that it waits on and the one that it sets, `-` for none.
    fn put(&mut self, wait: &str, write: &str, text: &str) {
        self.text += &format!("[B{wait:-<6}:R-:W{write}:-:S02] {text} ;\n");
    }

    /// An instruction with no barrier.
    fn plain(&mut self, text: &str) {
        self.put("-", "-", text);
    }

    fn label(&mut self, name: &str, number: usize) {
        self.text += &format!(".L_{name}_{number}:\n");
    }

    /// Products, with a guarded load, its wait, a copy and a compare in each period.
    fn work(&mut self, count: usize) {
        for _ in 0..count {
            let at = self.count;
            // Each operand goes through all the registers, at a stride of its own.
            let register = |stride: usize| FIRST_REGISTER + at * stride % REGISTERS;
            let result = register(1);
            let a = register(7);
            let b = register(31);
            match at % PERIOD {
                0 => {
                    let line = 1 + at / PERIOD % SOURCE_LINES;
                    self.text += &format!("//## File \"k.cu\", line {line}\n");
                    let offset = at % 4096 * 4;
                    self.put("0", "0", &format!("@P0 LDS R4, [R2+{offset:#x}]"));
                }
                8 => self.put("0", "-", &format!("@P0 FADD R{result}, R4, R{a}")),
                16 => self.plain(&format!("MOV R{result}, R{a}")),
                24 => {
                    let predicate = at / PERIOD % 3;
                    self.plain(&format!("FSETP.GT.AND P{predicate}, PT, R{a}, R{b}, PT"));
                }
                _ => self.plain(&format!("FFMA R{result}, R{a}, R{b}, R{result}")),
            }
            self.count += 1;
        }
    }

    fn finish(mut self) -> String {
        self.plain("EXIT");
        format!(".target sm_86\nFunction : k\n{}......\n", self.text)
    }
}

pub fn one_block(size: usize) -> String {
    let mut out = Writer::default();
    out.label("top", 0);
    out.work(size);
    out.plain("@P1 BRA `(.L_top_0)");
    out.finish()
}

/// Five instructions to a block, and four blocks to a loop, all inside one more loop.
pub fn many_blocks(size: usize) -> String {
    let mut out = Writer::default();
    out.label("all", 0);
    for turn in 0..size / 4 {
        let steps = [
            ("top", "@P1", "else"),
            ("then", "", "join"),
            ("else", "@P2", "join"),
            ("join", "@P2", "top"),
        ];
        for (own, guard, target) in steps {
            out.label(own, turn);
            out.work(4);
            out.plain(&format!("{guard} BRA `(.L_{target}_{turn})"));
        }
    }
    out.plain("@P1 BRA `(.L_all_0)");
    out.finish()
}

fn nest(size: usize) -> String {
    let mut out = Writer::default();
    for depth in 0..size {
        out.label("top", depth);
        out.work(4);
    }
    for depth in (0..size).rev() {
        out.work(4);
        out.plain(&format!("@P1 BRA `(.L_top_{depth})"));
    }
    out.finish()
}

fn jump_table(size: usize) -> String {
    let mut out = Writer::default();
    let targets: Vec<String> = (0..size).map(|case| format!(".L_case_{case}")).collect();
    out.label("top", 0);
    out.plain(&format!(
        "BRX R6 -0x10 (*\"BRANCH_TARGETS {}\"*)",
        targets.join(",")
    ));
    for case in 0..size {
        out.label("case", case);
        out.work(4);
        out.plain("BRA `(.L_join_0)");
    }
    out.label("join", 0);
    out.plain("@P1 BRA `(.L_top_0)");
    out.finish()
}

/// As where each division calls the one slow path.
fn calls(size: usize) -> String {
    let mut out = Writer::default();
    for _ in 0..size {
        out.work(8);
        out.plain("CALL.REL.NOINC `(.L_callee_0)");
    }
    out.plain("EXIT");
    out.label("callee", 0);
    out.work(40);
    out.plain("RET.REL.NODEC R6 `(k)");
    out.finish()
}

/// Loads and stores take turns. They go through the same stack slots, in different orders.
fn spills(size: usize) -> String {
    let mut out = Writer::default();
    out.label("top", 0);
    for at in 0..size {
        out.work(4);
        match at % 2 {
            0 => out.put("1", "1", &format!("LDL R5, [R1+{:#x}]", at * 7 % 500 * 2)),
            _ => out.put("1", "-", &format!("STL [R1+{:#x}], R5", (at - 1) % 500 * 2)),
        }
    }
    out.plain("@P1 BRA `(.L_top_0)");
    out.finish()
}

/// Each slot is stored in the first half and reloaded in the second, a block for each.
fn spills_between_branches(size: usize) -> String {
    let mut out = Writer::default();
    for at in 0..size {
        let offset = at % (size / 2) * 4;
        if at < size / 2 {
            out.put("1", "-", &format!("STL [R1+{offset:#x}], R5"));
        } else {
            out.put("1", "1", &format!("LDL R5, [R1+{offset:#x}]"));
        }
        out.plain(&format!("@P1 BRA `(.L_next_{at})"));
        out.work(1);
        out.label("next", at);
    }
    out.finish()
}

/// No branch tests the guard of its load, so every register is needed under a condition in every block.
fn guarded_branches(size: usize) -> String {
    let mut out = Writer::default();
    for at in 0..size {
        let loaded = FIRST_REGISTER + at % REGISTERS;
        let read = FIRST_REGISTER + at * 5 % REGISTERS;
        out.put("0", "0", &format!("@P{} LDS R{loaded}, [R2]", at % 7));
        out.plain(&format!("@P{} BRA `(.L_next_{at})", (at + 3) % 7));
        out.put("0", "-", &format!("FADD R4, R4, R{read}"));
        out.label("next", at);
    }
    out.finish()
}
