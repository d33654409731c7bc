//! The header's second row: the kernel's figures, and how they changed since the baseline.

use unicode_width::UnicodeWidthStr;

use crate::analysis::registers::tensor_memory::{ALL_COLUMNS, TensorMemory};
use crate::estimate::Verdict;
use crate::explain::figures::{FigureChange, FigureChanges, Figures};
use crate::theme::Role;
use crate::tui::canvas::RowWriter;
use crate::tui::text::{Styled, styled};
use crate::tui::view::View;
use crate::words;
use crate::words::kernel::{occupancy_figure, scalar_spills, spill_words};
use crate::words::measured::duration;
use crate::words::text::{count, or_unknown};

/// The cells between two groups of figures.
const GAP: usize = 2;

pub fn put(out: &mut RowWriter, view: &View) {
    put_groups(out, figure_groups(view));
}

/// Where room runs out, groups are dropped in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    EstimatedThroughput,
    UnchangedSize,
    NextOccupancy,
    Throughput,
    Findings,
    Caveats,
    OtherRegisters,
    OccupancyAndChangedSize,
    SpillsAndDebug,
    CostChanges,
    Registers,
    Time,
}

/// Texts that are shown or dropped together.
struct Group {
    priority: Priority,
    parts: Vec<Styled>,
}

impl Group {
    fn plain(priority: Priority, role: Role, text: impl Into<String>) -> Group {
        Group {
            priority,
            parts: vec![styled(role, text)],
        }
    }

    /// A value between two labels, with any change since the baseline: `peak 38→40 (37 needed)`.
    fn figure(
        priority: Priority,
        before: &str,
        value: String,
        change: FigureChange,
        after: &str,
    ) -> Group {
        let mut parts = vec![styled(Role::Dim, before)];
        let role = |difference: i64| {
            if difference < 0 {
                Role::Good
            } else {
                Role::Fault
            }
        };
        match change.difference() {
            None => parts.push(styled(Role::Title, value)),
            Some(difference) if value.split(' ').next() == Some(&or_unknown(change.after)) => {
                parts.push(styled(Role::Dim, format!("{}→", or_unknown(change.before))));
                parts.push(styled(role(difference), value));
            }
            // It is the change of a sum, of which the value shows the parts.
            Some(difference) => {
                let sum = styled(role(difference), format!(" ({difference:+} in all)"));
                parts.extend([styled(Role::Title, value), sum]);
            }
        }
        parts.push(styled(Role::Dim, after));
        Group { priority, parts }
    }

    fn width(&self) -> usize {
        self.parts.iter().map(|part| part.text.width()).sum()
    }
}

/// For a figure that is not compared between builds.
const NO_CHANGE: FigureChange = FigureChange {
    before: None,
    after: None,
};

/// From left to right.
fn figure_groups(view: &View) -> Vec<Group> {
    let analysis = view.analysis();
    let figures = &view.kernel.figures;
    let changes = match &view.comparison {
        Some(comparison) => FigureChanges::between(&comparison.old.figures, figures),
        None => FigureChanges::default(),
    };
    let mut groups = Vec::from_iter(time_group(view));
    if groups.is_empty() {
        groups = estimate_groups(view);
    } else if let Some(Ok(estimate)) = view.kernel.estimate() {
        let text = format!("estimated ~{}", words::estimate::time(estimate.ns()));
        groups.push(Group::plain(Priority::Throughput, Role::Dim, text));
    }
    groups.extend(register_groups(view, changes));

    let occupancy = occupancy_figure(figures);
    groups.push(Group::figure(
        Priority::OccupancyAndChangedSize,
        "occupancy ",
        occupancy,
        NO_CHANGE,
        "",
    ));
    if figures
        .occupancy
        .as_ref()
        .is_some_and(|it| it.now.warps == 0)
    {
        groups.push(Group::plain(Priority::Time, Role::Fault, "cannot launch"));
    }
    groups.extend(launch_groups(view));
    if let Some(occupancy) = &figures.occupancy
        && let Some(step) = occupancy.next_step
    {
        let text = format!("{}% at {} regs", step.residency.percent(), step.registers);
        groups.push(Group::plain(Priority::NextOccupancy, Role::Dim, text));
    }

    if figures.spill_bytes() != Some(0) || changes.spill_bytes.difference().is_some() {
        groups.push(Group::figure(
            Priority::SpillsAndDebug,
            "",
            spill_words(figures),
            changes.spill_bytes,
            "",
        ));
    }
    if let Some(text) = scalar_spills(analysis) {
        groups.push(Group::plain(Priority::SpillsAndDebug, Role::Warning, text));
    }

    groups.extend(stack_group(figures, changes));
    groups.extend(cost_change_groups(view));

    let priority = match changes.instructions.difference() {
        Some(_) => Priority::OccupancyAndChangedSize,
        None => Priority::UnchangedSize,
    };
    let size = figures.unpadded.to_string();
    groups.push(Group::figure(
        priority,
        "",
        size,
        changes.instructions,
        " insts",
    ));

    if let Some(findings @ 1..) = view.kernel.notable_count() {
        let text = count(findings, "finding");
        groups.push(Group::plain(Priority::Findings, Role::Warning, text));
    }
    if analysis.debug_build.is_some() {
        let text = "debug build: use -lineinfo, not -G";
        groups.push(Group::plain(Priority::SpillsAndDebug, Role::Warning, text));
    }
    if let caveats @ 1.. = analysis.all_caveats().len() {
        let text = count(caveats, "caveat");
        groups.push(Group::plain(Priority::Caveats, Role::Warning, text));
    }
    groups
}

/// Beside spills, which have a figure of their own, it is the first to make room.
fn stack_group(figures: &Figures, changes: FigureChanges) -> Option<Group> {
    let bytes = figures.stack_bytes?;
    let has_changed = changes.stack_bytes.difference().is_some();
    let priority = if figures.spill_bytes() > Some(0) {
        Priority::UnchangedSize
    } else {
        Priority::SpillsAndDebug
    };
    let value = format!("{bytes} B");
    (bytes > 0 || has_changed)
        .then(|| Group::figure(priority, "stack ", value, changes.stack_bytes, ""))
}

/// The costs that came or went since the baseline, and how the main loop's bound moved.
fn cost_change_groups(view: &View) -> Vec<Group> {
    let Some(comparison) = &view.comparison else {
        return Vec::new();
    };
    let role = |is_gain: bool| if is_gain { Role::Good } else { Role::Fault };
    let mut groups = Vec::new();
    let costs = comparison.costs(&view.kernel);
    for change in &costs.kinds {
        let text = words::bounds::kind_change(change);
        groups.push(Group::plain(
            Priority::CostChanges,
            role(change.is_gain()),
            text,
        ));
    }
    if let Some(change) = &costs.bound {
        // A bound is no time, so this is no gain or loss.
        let text = words::bounds::bound_change(change);
        groups.push(match change.for_same_work() {
            Some(_) => Group::plain(Priority::CostChanges, Role::Text, text),
            None => Group::plain(Priority::NextOccupancy, Role::Dim, text),
        });
    }
    groups
}

/// The time of a launch, and how it has changed: `84.5 us -12%`.
fn time_group(view: &View) -> Option<Group> {
    let totals = &view.kernel.entry.recording.as_ref()?.totals;
    if totals.has_failed {
        return Some(Group::plain(
            Priority::Time,
            Role::Fault,
            "the launch failed",
        ));
    }
    let mut group = Group::plain(
        Priority::Time,
        Role::Title,
        duration(totals.mean_duration_ns()?),
    );
    if let Some(change) = view.comparison.as_ref().and_then(|it| it.measured.time) {
        let percent = change.percent().round();
        if percent != 0.0 {
            let role = if percent < 0.0 {
                Role::Good
            } else {
                Role::Fault
            };
            group.parts.push(styled(role, format!(" {percent:+}%")));
        }
    }
    Some(group)
}

/// `~2.6 ms RTX 4060`, the verdict since the baseline with its causes, and the throughputs.
fn estimate_groups(view: &View) -> Vec<Group> {
    let Some(Ok(estimate)) = view.kernel.estimate() else {
        return Vec::new();
    };
    let time = format!("~{}", words::estimate::time(estimate.ns()));
    let mut groups = vec![
        Group::plain(Priority::Time, Role::Text, time),
        Group::plain(
            Priority::Findings,
            Role::Dim,
            estimate.launch.gpu_name.as_str(),
        ),
    ];
    if let Some(change) = view
        .comparison
        .as_ref()
        .and_then(|it| view.kernel.change_since(&it.old))
    {
        let role = match change.verdict() {
            Verdict::Faster => Role::Good,
            Verdict::Slower => Role::Fault,
            Verdict::Unclear => Role::Dim,
        };
        groups.push(Group::plain(
            Priority::Time,
            role,
            words::estimate::verdict(&change),
        ));
        let causes = words::estimate::causes(&change).into_iter();
        groups.extend(
            causes.map(|it| Group::plain(Priority::OccupancyAndChangedSize, Role::Text, it)),
        );
    }
    let throughputs = words::estimate::throughputs(&view.kernel.performance()).into_iter();
    groups.extend(
        throughputs
            .map(|it| Group::plain(Priority::EstimatedThroughput, Role::Dim, format!("~{it}"))),
    );
    groups
}

/// What the profiler measured of the whole launch, in per cent of what the chip can do.
fn launch_groups(view: &View) -> Vec<Group> {
    let Some(recording) = &view.kernel.entry.recording else {
        return Vec::new();
    };
    let totals = &recording.totals;
    let mut groups = Vec::new();
    for (label, figure) in [
        ("achieved ", totals.achieved_occupancy),
        ("compute ", totals.compute_throughput),
        ("memory ", totals.memory_throughput),
    ] {
        if let Some(figure) = figure {
            let value = format!("{figure:.0}%");
            groups.push(Group::figure(
                Priority::Throughput,
                label,
                value,
                NO_CHANGE,
                "",
            ));
        }
    }
    groups
}

/// The registers that are allocated, the peak, and any budgets.
fn register_groups(view: &View, changes: FigureChanges) -> Vec<Group> {
    let figures = &view.kernel.figures;
    let resources = &view.analysis().kernel.resources;
    let allocated = or_unknown(figures.registers);
    let mut groups = vec![Group::figure(
        Priority::Registers,
        "",
        allocated,
        changes.registers,
        " regs",
    )];
    let accumulators = resources.accumulators.filter(|&count| count > 0);
    for (count, label) in [(accumulators, " agprs"), (resources.scalars, " sgprs")] {
        if let Some(count) = count {
            groups.push(Group::figure(
                Priority::OtherRegisters,
                "",
                count.to_string(),
                NO_CHANGE,
                label,
            ));
        }
    }

    let mut after_peak = String::new();
    if let Some(slots @ 1..) = figures.spills.map(|spills| spills.slots) {
        after_peak += &format!(" + {}", count(slots, "slot"));
    }
    if let Some(peak) = figures.peak.filter(|it| it.needed != it.live) {
        after_peak += &format!(" ({} needed)", peak.needed);
    }
    let peak = or_unknown(figures.peak_live());
    groups.push(Group::figure(
        Priority::Registers,
        "peak ",
        peak,
        changes.peak,
        &after_peak,
    ));

    if !view.kernel.budgets.is_empty() {
        let budgets: Vec<String> = view.kernel.budgets.iter().map(u32::to_string).collect();
        let text = format!("setmaxnreg {}", budgets.join("/"));
        groups.push(Group::plain(Priority::OtherRegisters, Role::Text, text));
    }
    if let TensorMemory::Columns(columns) = view.analysis().tensor_memory() {
        let value = format!("{columns}/{ALL_COLUMNS}");
        groups.push(Group::figure(
            Priority::OtherRegisters,
            "tmem ",
            value,
            NO_CHANGE,
            "",
        ));
    }
    groups
}

fn total_width(groups: &[Group]) -> usize {
    let gaps = groups.len().saturating_sub(1) * GAP;
    groups.iter().map(Group::width).sum::<usize>() + gaps
}

/// Drops groups until the rest fit. Among equals the rightmost goes first, and the first never goes.
fn put_groups(out: &mut RowWriter, mut groups: Vec<Group>) {
    while total_width(&groups) > out.room() {
        let from_the_right = (1..groups.len()).rev();
        match from_the_right.min_by_key(|&position| groups[position].priority) {
            Some(least) => groups.remove(least),
            None => break,
        };
    }
    for group in groups {
        for part in group.parts {
            out.put(&part.text, part.role);
        }
        out.skip(GAP);
    }
}
