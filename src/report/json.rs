//! The JSON lines, which scripts rely on: fields may be added, but never changed or removed.

use serde::{Serialize, Serializer};

use crate::analysis::Analysis;
use crate::analysis::liveness::Live;
use crate::model::{Counter, Finding, InstId, Kernel, RegSet, demangle};

const SCHEMA: u32 = 1;

/// What every command's line starts with.
#[derive(Serialize)]
pub struct Identity<'a> {
    schema: u32,
    module: &'a str,
    name: &'a str,
    demangled: String,
    arch: Option<String>,
}

impl<'a> Identity<'a> {
    pub fn of(module: &'a str, kernel: &'a Kernel) -> Identity<'a> {
        Identity {
            schema: SCHEMA,
            module,
            name: &kernel.name,
            demangled: demangle(&kernel.name),
            arch: kernel.target.name(),
        }
    }
}

#[derive(Serialize)]
struct Figures {
    registers: Option<u32>,
    peak: u16,
    peak_needed: u16,
    spill_store_bytes: Option<u32>,
    spill_load_bytes: Option<u32>,
    caveats: Vec<&'static str>,
}

impl Figures {
    fn of(analysis: &Analysis) -> Figures {
        Figures {
            registers: analysis.kernel.resources.registers,
            peak: analysis.liveness.peak.live,
            peak_needed: analysis.liveness.peak.needed,
            spill_store_bytes: None,
            spill_load_bytes: None,
            caveats: analysis.kernel.caveats.iter().map(|caveat| caveat.text()).collect(),
        }
    }
}

struct Names(RegSet);

impl Serialize for Names {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        static NAMES: std::sync::LazyLock<Vec<String>> =
            std::sync::LazyLock::new(|| RegSet::ALL.iter().map(|reg| reg.to_string()).collect());
        serializer.collect_seq(self.0.iter().map(|reg| &NAMES[reg.index()]))
    }
}

#[derive(Serialize)]
struct Control {
    stall: u8,
    r#yield: bool,
    write: Option<usize>,
    read: Option<usize>,
    wait: Vec<usize>,
}

#[derive(Serialize)]
struct Source<'a> {
    file: &'a str,
    line: u32,
}

#[derive(Serialize)]
struct Instruction<'a> {
    addr: u32,
    text: &'a str,
    defs: Names,
    uses: Names,
    live: Names,
    needed: Names,
    control: Option<Control>,
    dual_issued: Option<bool>,
    source: Vec<Source<'a>>,
}

impl<'a> Instruction<'a> {
    fn of(kernel: &'a Kernel, at: InstId, row: Live) -> Instruction<'a> {
        let inst = &kernel.insts[at];
        let is_known =
            inst.control.is_some() || kernel.target.generation().is_some() && !kernel.target.has_dual_issue();
        Instruction {
            addr: inst.addr,
            text: &inst.text,
            defs: Names(inst.defs()),
            uses: Names(inst.uses()),
            live: Names(row.live),
            needed: Names(row.needed),
            control: inst.control.map(|control| Control {
                stall: control.stall,
                r#yield: control.yields,
                write: control.write.map(Counter::index),
                read: control.read.map(Counter::index),
                wait: control.waits().map(Counter::index).collect(),
            }),
            dual_issued: is_known.then(|| inst.dual_issued()),
            source: kernel
                .source_of(at)
                .iter()
                .map(|place| Source { file: &place.file, line: place.line })
                .collect(),
        }
    }
}

struct Instructions<'a>(&'a Analysis);

impl Serialize for Instructions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.rows().map(|(at, row)| Instruction::of(&self.0.kernel, at, row)))
    }
}

#[derive(Serialize)]
struct Block {
    first: u32,
    last: u32,
    succs: Vec<u32>,
    dominator: Option<u32>,
    loop_depth: usize,
}

#[derive(Serialize)]
struct Pair {
    first: u32,
    second: u32,
    swap: &'static str,
    dual: &'static str,
    saving: Option<u32>,
}

#[derive(Serialize)]
struct FindingLine<'a> {
    kind: &'static str,
    addr: u32,
    related: Vec<u32>,
    message: &'a str,
}

fn findings<'a>(kernel: &Kernel, findings: &'a [Finding]) -> Vec<FindingLine<'a>> {
    let line = |finding: &'a Finding| FindingLine {
        kind: finding.kind.name(),
        addr: kernel.insts[finding.at].addr,
        related: finding.related.iter().map(|&at| kernel.insts[at].addr).collect(),
        message: &finding.message,
    };
    findings.iter().map(line).collect()
}

/// JSON escapes the C0 controls, but not the other characters that a terminal obeys.
pub fn line(value: &impl Serialize) -> String {
    let mut text = serde_json::to_string(value).unwrap_or_default();
    if text.bytes().any(|byte| byte >= 0x7f) {
        let escape = |c: char| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
        text = text.chars().map(escape).collect();
    }
    text + "\n"
}

pub fn dump(module: &str, analysis: &Analysis) -> String {
    #[derive(Serialize)]
    struct Dump<'a> {
        #[serde(flatten)]
        identity: Identity<'a>,
        #[serde(flatten)]
        figures: Figures,
        addr_unit: &'static str,
        instructions: Instructions<'a>,
        blocks: Vec<Block>,
        pairs: Vec<Pair>,
        findings: Vec<FindingLine<'a>>,
    }
    let Analysis { kernel, cfg, loops, .. } = analysis;
    let addr = |at: InstId| kernel.insts[at].addr;
    let start = |block: usize| addr(cfg.blocks[block].insts.start);
    let blocks = cfg.blocks.iter().enumerate().map(|(id, block)| Block {
        first: start(id),
        last: addr(block.last()),
        succs: block.succs.iter().copied().map(start).collect(),
        dominator: loops.dominator(id).map(start),
        loop_depth: loops.depth(id),
    });
    let pairs = analysis.pairs().iter().map(|pair| Pair {
        first: addr(pair.first),
        second: addr(pair.first + 1),
        swap: pair.swap.name(),
        dual: if pair.dual { "possible" } else { "no" },
        saving: pair.saving,
    });
    line(&Dump {
        identity: Identity::of(module, kernel),
        figures: Figures::of(analysis),
        addr_unit: if kernel.addrs_are_indices { "index" } else { "byte" },
        instructions: Instructions(analysis),
        blocks: blocks.collect(),
        pairs: pairs.collect(),
        findings: findings(kernel, &analysis.findings),
    })
}

pub fn summary(module: &str, analysis: &Analysis) -> String {
    #[derive(Serialize)]
    struct Summary<'a> {
        #[serde(flatten)]
        identity: Identity<'a>,
        instructions: usize,
        #[serde(flatten)]
        figures: Figures,
        findings: usize,
    }
    line(&Summary {
        identity: Identity::of(module, &analysis.kernel),
        instructions: analysis.kernel.insts.len(),
        figures: Figures::of(analysis),
        findings: analysis.findings.len(),
    })
}
