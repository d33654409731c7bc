//! The text of each kind of row, with a cell for each of `ListKind::headings`.

use super::list::Item;
use crate::analysis::Analysis;
use crate::analysis::flow::frames::FrameShift;
use crate::analysis::registers::def_use::Location;
use crate::analysis::schedule::scoreboard::links::Load;
use crate::analysis::schedule::swaps::pairs::Pair;
use crate::explain::findings::measured_cost;
use crate::explain::movement;
use crate::explain::peak::Value;
use crate::explain::peak::groups::Group;
use crate::explain::profile::blame::Cause;
use crate::explain::profile::hot::Measured;
use crate::explain::spills::{Region, SpillTotal};
use crate::isa;
use crate::model::{InstId, RegSet, short_name};
use crate::rules::{Checked, Finding};
use crate::session::{Analysed, Build};
use crate::words;
use crate::words::kernel::{loop_title_in, occupancy_figure, spill_figure};
use crate::words::measured::{mean, share, short_count};
use crate::words::text::or_unknown;

/// Some cells take a search through the kernel, so this is asked only for the rows in view.
pub fn of_item(item: &Item, kernel: &Analysed, shift: FrameShift) -> Vec<String> {
    let analysis = kernel.analysis();
    let samples = if matches!(item, Item::Cause(_)) {
        kernel.heat()
    } else {
        kernel.measured()
    };
    let mut cells = match samples {
        Some(measured) => measured_cells(item, analysis, measured),
        None => Vec::new(),
    };
    cells.extend(static_cells(item, analysis, shift));
    cells
}

/// The cells that come from a profile, which stand first.
fn measured_cells(item: &Item, analysis: &Checked, measured: &Measured) -> Vec<String> {
    let cost_of = |at| share(measured.blame.cost_of(at), measured.launch.weight());
    match item {
        Item::Load(load) => vec![cost_of(load.at)],
        Item::Finding(position) => vec![share(
            measured_cost(measured, &analysis.findings[*position]),
            measured.launch.weight(),
        )],
        Item::Pair(pair) => {
            let executed = measured.profile.at(pair.first).executed;
            vec![or_unknown(executed.map(short_count))]
        }
        Item::Cause(cause) => of_cause(cause, analysis, measured),
        Item::Counted(at) => of_counted(*at, analysis, measured),
        Item::Group { .. } | Item::Value(_) | Item::Spills(_) | Item::Build(_) => Vec::new(),
    }
}

fn static_cells(item: &Item, analysis: &Checked, shift: FrameShift) -> Vec<String> {
    match item {
        Item::Load(load) => of_load(load, analysis, shift),
        Item::Pair(pair) => of_pair(pair, analysis),
        Item::Finding(position) => of_finding(&analysis.findings[*position], analysis),
        Item::Group { group, is_open } => of_group(group, *is_open),
        Item::Value(value) => of_value(value, analysis, shift),
        Item::Spills(total) => of_spills(total, analysis, shift),
        Item::Cause(_) | Item::Counted(_) => Vec::new(),
        Item::Build(build) => of_build(build),
    }
}

fn of_load(load: &Load, analysis: &Analysis, shift: FrameShift) -> Vec<String> {
    let kernel = &analysis.kernel;
    let to_wait = match load.first_wait {
        Some(link) if link.crosses_back_edge => format!("{} (wraps)", link.cycles),
        Some(link) => link.cycles.to_string(),
        None => "?".into(),
    };
    let room = movement::room_above(analysis, load.at);
    let blocker = match &room.blocker {
        Some(blocker) => format!(
            "{} ({})",
            kernel.mention(blocker.at),
            words::schedule::blocker(kernel, blocker)
        ),
        None => "the block's start".into(),
    };
    vec![
        to_wait,
        kernel.mention(load.at),
        line_of(analysis, Some(load.at), shift),
        load.in_loop
            .map_or("-".into(), |id| loop_title_in(analysis, id, shift)),
        format!("{} up: {blocker}", room.places),
    ]
}

fn of_pair(pair: &Pair, analysis: &Analysis) -> Vec<String> {
    let first = analysis.kernel.mention(pair.first);
    let second = analysis.kernel.insts[pair.first + 1].name();
    let mut swap = words::schedule::swap(&analysis.kernel, pair);
    if pair.could_be_dual(analysis) {
        swap += "; could be dual-issued";
    }
    vec![
        or_unknown(pair.saving),
        analysis.loop_depth(pair.first).to_string(),
        format!("{first}, {second}"),
        swap,
    ]
}

fn of_finding(finding: &Finding, analysis: &Analysis) -> Vec<String> {
    vec![
        finding
            .price
            .map_or(String::new(), |it| words::findings::saving(it.saving)),
        analysis.kernel.addr_text(finding.at),
        finding.kind().name().into(),
        words::findings::fix_first(analysis, finding),
    ]
}

/// Empty with no line info.
fn line_of(analysis: &Analysis, at: Option<InstId>, shift: FrameShift) -> String {
    let line = at.and_then(|at| analysis.frames().line_of(analysis, at, shift));
    line.map(ToString::to_string).unwrap_or_default()
}

fn of_group(group: &Group, is_open: bool) -> Vec<String> {
    let mark = if is_open { '▼' } else { '▸' };
    let line = group.name.line.as_ref().map(ToString::to_string);
    let places = group.values.iter().flat_map(|value| &value.places);
    let regs: RegSet = places.filter_map(|place| place.reg()).collect();
    vec![
        format!("{mark} {}", words::peak::counted(group)),
        line.unwrap_or_default(),
        String::new(),
        String::new(),
        regs.to_string(),
    ]
}

fn of_value(value: &Value, analysis: &Analysis, shift: FrameShift) -> Vec<String> {
    let kernel = &analysis.kernel;
    let name = match value.places[0] {
        Location::Slot(slot) => format!("[{:#x}]", analysis.spills.slots[slot].offset),
        Location::Reg(_) => {
            let regs: RegSet = value.places.iter().filter_map(|it| it.reg()).collect();
            regs.to_string()
        }
    };
    let mention = |inst: Option<InstId>| match inst {
        Some(at) => kernel.mention(at),
        None => "-".into(),
    };
    vec![
        format!("  {name}"),
        line_of(analysis, value.named_by, shift),
        mention(value.writer),
        mention(value.next_use),
        value.kind.description().into(),
    ]
}

fn of_spills(total: &SpillTotal, analysis: &Analysis, shift: FrameShift) -> Vec<String> {
    let region = match &total.region {
        Region::OutsideLoops => "outside loops".into(),
        Region::Loop(id) => loop_title_in(analysis, *id, shift),
        Region::Line(line) => format!("line {line}"),
    };
    vec![
        format!("{} B", total.store_bytes),
        format!("{} B", total.load_bytes),
        region,
    ]
}

fn of_cause(cause: &Cause, analysis: &Analysis, measured: &Measured) -> Vec<String> {
    let about = if cause.split_weight > 0 { "~" } else { "" };
    vec![
        format!("{about}{}", share(cause.weight, measured.launch.weight())),
        cause.reason.map_or("-", |reason| reason.name()).into(),
        words::causes::predicate(analysis, measured, cause),
    ]
}

fn of_counted(at: InstId, analysis: &Analysis, measured: &Measured) -> Vec<String> {
    let heat = measured.profile.at(at);
    vec![
        or_unknown(heat.samples),
        or_unknown(heat.executed),
        or_unknown(heat.lanes().map(mean)),
        analysis.kernel.addr_text(at),
        isa::shown_text(&analysis.kernel, at),
    ]
}

fn of_build(build: &Build) -> Vec<String> {
    let seconds = build.since_start.as_secs();
    let figures = &build.figures;
    let verdict = build.change.as_ref().map(words::estimate::verdict);
    vec![
        build.number.to_string(),
        format!("{}:{:02}", seconds / 60, seconds % 60),
        or_unknown(figures.all_registers),
        or_unknown(figures.peak_live()),
        figures.unpadded.to_string(),
        spill_figure(figures),
        occupancy_figure(figures),
        build.estimated_ns.map_or(String::new(), |ns| {
            format!("~{}", words::estimate::time(ns))
        }),
        verdict
            .into_iter()
            .chain([short_name(&build.name)])
            .collect::<Vec<_>>()
            .join("  "),
    ]
}
