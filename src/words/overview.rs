//! The answers of the first screen: what bounds the main loop, where the registers go, and what costs most.

use super::kernel::{debug_note, loop_place};
use super::measured::{share, whole_launch};
use super::text::{capitalised, count};
use super::{bounds, causes, caveats, findings};
use crate::analysis::Analysis;
use crate::analysis::flow::frames::FrameShift;
use crate::analysis::registers::tensor_memory::{ALL_COLUMNS, TensorMemory};
use crate::explain::findings::measured_cost;
use crate::explain::overview::{self, Worst};
use crate::explain::peak::{self, groups};
use crate::explain::profile::hot::Measured;
use crate::explain::verdict::Performance;
use crate::rules::{Checked, Finding, FindingKind, Rank};

/// `Limited by L1, at 97% of its peak. Main loop at gemm.cu:31.` With no limit, the loop's bound stands for it.
pub fn limit_and_main_loop(
    analysis: &Analysis,
    measured: Option<&Measured>,
    performance: &Performance,
    shift: FrameShift,
) -> String {
    match super::estimate::limit(performance) {
        Some(limit) if analysis.structure.main_loop.is_none() => limit,
        Some(limit) => format!("{limit} {}.", main_loop(analysis, measured, shift)),
        None if !analysis.kernel.is_decoded() => {
            "The main loop is not known, since some words could not be decoded.".into()
        }
        None => main_loop(analysis, measured, shift) + &bound_of_main_loop(analysis, shift),
    }
}

fn main_loop(analysis: &Analysis, measured: Option<&Measured>, shift: FrameShift) -> String {
    let Some(id) = analysis.structure.main_loop else {
        return "No loop does work".into();
    };
    let mut text = format!("Main loop at {}", loop_place(analysis, id, shift));
    if let Some(measured) = measured.filter(|it| it.launch.weight() > 0) {
        let share = share(measured.loops[id].heat.weight(), measured.launch.weight());
        text += &format!(", with {share} of {}", whole_launch(measured));
    }
    if analysis.kernel.sources.is_empty() {
        text += " (no line info)";
    }
    text
}

/// `: at least 512 cycles an iteration, bound by the tensor cores.`
fn bound_of_main_loop(analysis: &Analysis, shift: FrameShift) -> String {
    let mut text = match analysis
        .structure
        .main_loop
        .map(|id| bounds::headline(analysis, id))
    {
        None => ".".into(),
        Some(Some(headline)) => format!(": {headline}."),
        Some(None) => ". The rates of this chip's pipes are not known.".to_string(),
    };
    if let Some(other) = overview::slower_loop_of_role(analysis)
        && let Some(headline) = bounds::headline(analysis, other)
    {
        let place = loop_place(analysis, other, shift);
        text += &format!(" Another role's loop, at {place}, needs {headline}.");
    }
    text
}

/// `Peak of 158 registers: 128 accumulators (k.py:19), 30 others.`
pub fn registers(analysis: &Analysis, at_peak: &[peak::Value], shift: FrameShift) -> String {
    if !analysis.kernel.is_decoded() {
        return "The peak of registers is not known.".into();
    }
    let mut text = format!("Peak of {}", count(analysis.liveness.peak.live, "register"));
    if let Some(id) = analysis.structure.main_loop
        && !analysis
            .loops
            .contains(id, analysis.cfg.block_of(analysis.liveness.peak_at))
    {
        text += ", outside the main loop";
    }
    let groups = groups::of(analysis, at_peak, shift);
    if !groups.is_empty() {
        text += &format!(": {}", super::peak::sentence(&groups));
    }
    if let Some(columns) = tensor_memory(analysis.tensor_memory()) {
        text += &format!(". Tensor memory: {columns}");
    }
    text + "."
}

pub fn cost(
    analysis: &Analysis,
    measured: Option<&Measured>,
    worst: &Worst,
    shift: FrameShift,
) -> String {
    match (worst, measured) {
        (
            Worst::Found {
                finding,
                of_its_kind,
            },
            _,
        ) => found(analysis, measured, finding, *of_its_kind, shift),
        (Worst::Measured(cause), Some(measured)) => {
            causes::sentence(analysis, measured, cause) + "."
        }
        (Worst::Measured(_), None) => String::new(),
    }
}

fn found(
    analysis: &Analysis,
    measured: Option<&Measured>,
    finding: &Finding,
    of_its_kind: usize,
    shift: FrameShift,
) -> String {
    let line = match shift {
        FrameShift::NONE => finding.line.as_ref(),
        _ => analysis.frames().line_of(analysis, finding.at, shift),
    };
    let mut place = match line {
        _ if finding.kind().is_of_launch() => String::new(),
        Some(line) => format!(" at {line}"),
        None => format!(" at {}", analysis.kernel.addr_text(finding.at)),
    };
    let is_all_spills = finding.kind() == FindingKind::Spill
        && (of_its_kind > 1 || finding.price.is_some_and(|it| it.findings > 1));
    if of_its_kind > 1 && !is_all_spills {
        place += &format!(", and {} more", of_its_kind - 1);
    }
    let kind = finding.kind().name();
    let (what, fix) = match findings::what_and_fix(analysis, finding) {
        _ if is_all_spills => (
            where_spills_lie(analysis),
            Some("Keep fewer values live, or allow more registers".into()),
        ),
        parts => parts,
    };
    let blamed = blamed(finding, measured).map_or(String::new(), |it| format!("; {it}"));
    match (findings::price(finding), fix) {
        (Some(price), Some(fix)) => format!(
            "{}{place}: {fix}. {kind}: {what}{blamed}.",
            capitalised(&price)
        ),
        (Some(price), None) => format!("{}{place}: {kind}: {what}{blamed}.", capitalised(&price)),
        (None, Some(fix)) => format!("{kind}{place}: {what}{blamed}. {fix}."),
        (None, None) => format!("{kind}{place}: {what}{blamed}."),
    }
}

/// The share of a profile that a finding is to blame for.
pub fn blamed(finding: &Finding, measured: Option<&Measured>) -> Option<String> {
    let measured = measured.filter(|_| !finding.kind().is_of_launch())?;
    Some(format!(
        "{} of {}",
        share(measured_cost(measured, finding), measured.launch.weight()),
        whole_launch(measured)
    ))
}

/// `14 stores and reloads, 7 of them in the main loop`
fn where_spills_lie(analysis: &Analysis) -> String {
    let all = &analysis.spills.all;
    let text = format!("{} stores and reloads", all.len());
    let Some(main_loop) = analysis.structure.main_loop else {
        return text;
    };
    let blocks = all.iter().map(|spill| analysis.cfg.block_of(spill.at));
    let (inside, outside): (Vec<_>, Vec<_>) =
        blocks.partition(|&block| analysis.loops.contains(main_loop, block));
    let in_other_loops = outside
        .into_iter()
        .filter(|&block| analysis.loops.depth(block) > 0);
    match (inside.len(), in_other_loops.count()) {
        (0, 0) => format!("{text}, none of them in a loop"),
        (inside, 0) => format!("{text}, {inside} of them in the main loop"),
        (inside, others) => {
            format!("{text}, {inside} of them in the main loop and {others} in other loops")
        }
    }
}

/// Where a profile's causes are all that is listed, none of which says what to change.
pub fn remedy_beside(worst: &[Worst], performance: &Performance) -> Option<&'static str> {
    let has_only_causes =
        !worst.is_empty() && worst.iter().all(|it| matches!(it, Worst::Measured(_)));
    super::estimate::usual_remedy(performance).filter(|_| has_only_causes)
}

/// What stands in place of the costs where there are none.
pub fn no_costs(checked: &Checked, performance: &Performance) -> String {
    if let Some(note) = debug_note(checked) {
        return note;
    }
    if let Some(sentence) = super::estimate::little_to_gain(performance) {
        return sentence;
    }
    let advice =
        super::estimate::usual_remedy(performance).map_or(String::new(), |it| format!(" {it}"));
    let minor = checked.findings.iter().filter(|it| it.is_minor()).count();
    match caveats::unchecked_notes(checked, &[Rank::Cost]).join(" ") {
        _ if !checked.kernel.is_decoded() => {
            "Costs are not known, since some words could not be decoded.".into()
        }
        unchecked if minor > 0 => format!(
            "No cost would save much; {} can be listed with the leftovers.{advice} {unchecked}",
            count(minor, "minor one")
        )
        .trim_end()
        .into(),
        unchecked if unchecked.is_empty() => {
            format!("No spill, wasteful access or other cost was found in the code.{advice}")
        }
        unchecked => format!("No cost was found.{advice} {unchecked}"),
    }
}

/// `256 of 512 columns`
fn tensor_memory(memory: TensorMemory) -> Option<String> {
    match memory {
        TensorMemory::Unused => None,
        TensorMemory::Columns(columns) => Some(format!("{columns} of {ALL_COLUMNS} columns")),
        TensorMemory::UnknownSize => Some("an unknown number of columns".into()),
    }
}
