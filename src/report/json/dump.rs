//! The line of `dump --json`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Arc, LazyLock};

use serde::{Serialize, Serializer};

use super::counters::Counters;
use super::estimate::{Estimate, Share};
use super::figures::Figures;
use super::findings::{Finding, Source, Unchecked, findings, inline_chain, unchecked};
use super::launch::SingleLaunch;
use super::line::{Identity, addr_unit, to_line, write_line};
use super::predicted::Predictions;
use super::structure::Structure;
use crate::analysis::Analysis;
use crate::analysis::registers::liveness::Live;
use crate::estimate;
use crate::isa::{self, Dual};
use crate::load::Recording;
use crate::model::{self, BlockId, Counter, Inst, InstId, Kernel, Profile, RegSet};
use crate::report::subject::Subject;
use crate::rules::Checked;

#[derive(Serialize)]
struct DumpLine<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    #[serde(flatten)]
    launch: SingleLaunch<'a>,
    #[serde(flatten)]
    figures: Figures,
    estimate: Option<Estimate>,
    addr_unit: &'static str,
    instructions: Instructions<'a>,
    blocks: Vec<Block>,
    #[serde(flatten)]
    structure: Structure<'a>,
    pairs: Vec<Pair>,
    findings: Vec<Finding<'a>>,
    unchecked: Vec<Unchecked>,
}

pub fn dump(subject: &mut Subject) -> String {
    to_line(&Dump::of(subject).line())
}

/// All that a kernel's line is made from. The line has kilobytes for each instruction, and this has not.
pub struct Dump {
    module: String,
    analysis: Checked,
    recording: Option<Arc<Recording>>,
    profile: Option<Arc<Profile>>,
    estimate: Option<estimate::Estimate>,
}

impl Dump {
    pub fn of(subject: &mut Subject) -> Dump {
        let analysis = subject.analysis.analysis.clone();
        let (estimate, _) = rayon::join(|| subject.estimate().ok(), || analysis.pairs());
        Dump {
            estimate,
            module: subject.module.to_string(),
            analysis: subject.analysis.clone(),
            recording: subject.recording.clone(),
            profile: subject.measured.as_ref().map(|it| it.profile.clone()),
        }
    }

    pub fn write(&self, out: impl Write) -> io::Result<()> {
        write_line(out, &self.line())
    }

    fn line(&self) -> DumpLine<'_> {
        let (analysis, kernel) = (&self.analysis, &self.analysis.kernel);
        let (profile, estimate) = (self.profile.as_deref(), self.estimate.as_ref());
        DumpLine {
            identity: Identity::of(&self.module, kernel),
            launch: SingleLaunch::of(self.recording.as_deref()),
            figures: Figures::with_all_caveats(analysis),
            estimate: estimate.map(|it| Estimate::of(kernel, it)),
            addr_unit: addr_unit(kernel.addrs_are_indices),
            instructions: Instructions {
                analysis,
                profile,
                estimate,
            },
            blocks: blocks(analysis),
            structure: Structure::of(analysis),
            pairs: pairs(analysis),
            findings: findings(analysis),
            unchecked: unchecked(analysis),
        }
    }
}

/// A list of every instruction. Each has four register sets, so it is built only as it is written.
struct Instructions<'a> {
    analysis: &'a Analysis,
    profile: Option<&'a Profile>,
    estimate: Option<&'a estimate::Estimate>,
}

impl Serialize for Instructions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Instructions {
            analysis,
            profile,
            estimate,
        } = *self;
        let rows = analysis.rows();
        serializer.collect_seq(
            rows.map(|(at, row)| Instruction::of(analysis, profile, estimate, at, row)),
        )
    }
}

#[derive(Serialize)]
struct Instruction<'a> {
    addr: u32,
    text: Cow<'a, str>,
    defs: Option<RegisterNames>,
    uses: Option<RegisterNames>,
    live: Option<RegisterNames>,
    needed: Option<RegisterNames>,
    control: Option<Control>,
    /// On AMD, for each counter that is waited on, how many operations may stay pending.
    #[serde(skip_serializing_if = "Option::is_none")]
    waits: Option<BTreeMap<String, u8>>,
    #[serde(flatten)]
    counters: Option<Counters>,
    dual_issued: Option<bool>,
    #[serde(flatten)]
    predictions: Predictions,
    estimate: Option<Share>,
    source: Vec<Source<'a>>,
}

impl<'a> Instruction<'a> {
    fn of(
        analysis: &'a Analysis,
        profile: Option<&Profile>,
        estimate: Option<&estimate::Estimate>,
        at: InstId,
        row: Live,
    ) -> Instruction<'a> {
        let kernel = &analysis.kernel;
        let inst = &kernel.insts[at];
        let is_decoded = !isa::is_undecoded(inst);
        Instruction {
            addr: inst.addr,
            text: isa::text(inst),
            defs: is_decoded.then(|| RegisterNames(inst.defs())),
            uses: is_decoded.then(|| RegisterNames(inst.uses())),
            live: kernel.is_decoded().then_some(RegisterNames(row.live)),
            needed: kernel.is_decoded().then_some(RegisterNames(row.needed)),
            control: inst.control().map(Control::of),
            waits: kernel.target.is_amd().then(|| allowed_by_counter(inst)),
            counters: profile.map(|profile| Counters::of(profile.at(at))),
            dual_issued: dual_issued(kernel, inst),
            predictions: Predictions::of(analysis, at),
            estimate: estimate.map(|it| Share::of(it, at)),
            source: inline_chain(kernel, at),
        }
    }
}

fn allowed_by_counter(inst: &Inst) -> BTreeMap<String, u8> {
    let waits = inst.scoreboard.waits.iter();
    waits
        .map(|wait| (wait.counter.to_string(), wait.allowed))
        .collect()
}

/// `None` where the chip may have dual issue, and the listing does not show the control codes.
fn dual_issued(kernel: &Kernel, inst: &Inst) -> Option<bool> {
    let chip_has_none = kernel.target.generation().is_some() && !kernel.target.has_dual_issue();
    (inst.scoreboard.is_known || chip_has_none).then(|| inst.dual_issued())
}

/// A set of registers as a list of their names, which `write_line` takes ready-made.
struct RegisterNames(RegSet);

impl Serialize for RegisterNames {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Names are most of a dump, so each is formatted only once. None needs escaping.
        static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
            RegSet::ALL
                .iter()
                .map(|reg| format!(",\"{reg}\""))
                .collect()
        });
        let mut items = Vec::with_capacity(8 * self.0.len());
        for reg in self.0.iter() {
            items.extend_from_slice(NAMES[reg.index()].as_bytes());
        }
        serializer.serialize_bytes(items.strip_prefix(b",").unwrap_or_default())
    }
}

#[derive(Serialize)]
struct Control {
    stall: u8,
    #[serde(rename = "yield")]
    yields: bool,
    write: Option<usize>,
    read: Option<usize>,
    wait: Vec<usize>,
}

impl Control {
    fn of(control: model::Control) -> Control {
        Control {
            stall: control.stall,
            yields: control.yields,
            write: control.write.map(Counter::index),
            read: control.read.map(Counter::index),
            wait: control.wait.iter().map(Counter::index).collect(),
        }
    }
}

/// Blocks are named by the address of their first instruction.
#[derive(Serialize)]
struct Block {
    first: u32,
    last: u32,
    succs: Vec<u32>,
    dominator: Option<u32>,
    loop_depth: usize,
}

fn blocks(analysis: &Analysis) -> Vec<Block> {
    let insts = &analysis.kernel.insts;
    let start_addr = |id: BlockId| insts[analysis.cfg.blocks[id].insts.start].addr;
    let mut blocks = Vec::new();
    for (id, block) in analysis.cfg.blocks.iter_enumerated() {
        blocks.push(Block {
            first: start_addr(id),
            last: insts[block.last()].addr,
            succs: block.succs.iter().copied().map(start_addr).collect(),
            dominator: analysis.dominator(id).map(start_addr),
            loop_depth: analysis.loops.depth(id),
        });
    }
    blocks
}

#[derive(Serialize)]
struct Pair {
    first: u32,
    second: u32,
    swap: &'static str,
    dual: &'static str,
    saving: Option<u32>,
}

fn pairs(analysis: &Analysis) -> Vec<Pair> {
    let insts = &analysis.kernel.insts;
    let mut pairs = Vec::new();
    for pair in analysis.pairs() {
        pairs.push(Pair {
            first: insts[pair.first].addr,
            second: insts[pair.first + 1].addr,
            swap: pair.swap.name(),
            dual: if pair.dual == Dual::Possible {
                "possible"
            } else {
                "no"
            },
            saving: pair.saving,
        });
    }
    pairs
}
