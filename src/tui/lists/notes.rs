//! The sentences above a list.

use super::kind::ListKind;
use crate::analysis::flow::frames::FrameShift;
use crate::analysis::registers::occupancy::Occupancy;
use crate::explain::peak::groups;
use crate::explain::peak::{self, Overhead};
use crate::explain::verdict::Performance;
use crate::report::hot::no_samples_note;
use crate::rules::Rank;
use crate::session::Analysed;
use crate::words;
use crate::words::kernel::{debug_note, occupancy_note};
use crate::words::measured::{elsewhere_note, whole_launch};
use crate::words::text::count;

pub fn of_list(
    kind: ListKind,
    kernel: &Analysed,
    item_count: usize,
    shift: FrameShift,
) -> Vec<String> {
    let analysis = kernel.analysis();
    let is_empty = item_count == 0;
    let mut notes = Vec::new();
    match kind {
        ListKind::Loads | ListKind::Pairs | ListKind::Peak | ListKind::Spills
            if !analysis.kernel.is_decoded() =>
        {
            notes.push("Some words could not be decoded, so this is not known in full.".into());
        }
        ListKind::Loads if is_empty => notes.push("No loop has a load.".into()),
        ListKind::Loads => {
            let unit = crate::words::schedule::distance_unit(&analysis.kernel);
            notes.push(format!("Distances are in {unit}s, on the shortest path."));
        }
        ListKind::Pairs if is_empty => {
            notes.push("No swap of neighbours is known to save a stall.".into());
        }
        ListKind::Pairs => notes.push(
            "Savings are static estimates, in stall cycles. The main loop's come first.".into(),
        ),
        ListKind::Findings => {
            notes.extend(debug_note(analysis));
            if is_empty {
                notes.push("No findings.".into());
            } else if analysis.findings.iter().any(|it| it.price.is_some()) {
                notes.push(
                    "Each saving is estimated, by simulating the launch without the cost.".into(),
                );
            } else if kernel.measured().is_none() {
                notes.push("The costliest come first, by a rough estimate.".into());
            }
            notes.extend(words::caveats::unchecked_notes(
                analysis,
                &[Rank::Fault, Rank::Cost],
            ));
            notes.extend(words::caveats::inapplicable_notes(analysis));
        }
        ListKind::Leftovers => {
            notes.push(if is_empty {
                "No minor cost, and no waste of the compiler's, was found.".into()
            } else {
                "Minor costs, and waste that the compiler left and the source cannot remove.".into()
            });
            notes.extend(words::caveats::unchecked_notes(analysis, &[Rank::Leftover]));
        }
        ListKind::Peak => notes = of_peak(kernel, shift),
        ListKind::Spills if is_empty => notes.push("Nothing spills.".into()),
        ListKind::Spills if analysis.spills.is_inferred => {
            notes.push("Inferred from stack slots; the input has no marks.".into());
        }
        ListKind::Hot => notes = of_hot(kernel),
        ListKind::Spills | ListKind::Counts | ListKind::Builds => {}
    }
    notes
}

fn of_hot(kernel: &Analysed) -> Vec<String> {
    const NOTHING_COUNTED: &str =
        "Nothing was counted for each instruction; profile with `ncu --set full`.";
    let Some(measured) = kernel.heat() else {
        let note = match kernel.entry.recording {
            Some(_) => NOTHING_COUNTED,
            None => "There is no profile; pass one with --profile.",
        };
        return vec![note.into()];
    };
    let mut notes = vec![format!("Shares of {}.", whole_launch(measured))];
    if !measured.launch.stalls.is_empty() && kernel.analysis().kernel.has_control_codes() {
        notes.push("A wait counts for what it waits for; ~ is a split estimate.".into());
    }
    if let Some(Ok(estimate)) = kernel.estimate().filter(|_| measured.is_estimate) {
        notes.extend(words::estimate::limit(&Performance::of(
            None,
            Some(estimate),
        )));
    }
    if measured.is_estimate && kernel.entry.recording.is_some() {
        notes.push(NOTHING_COUNTED.into());
    }
    notes.extend(no_samples_note(measured).map(String::from));
    notes.extend(elsewhere_note(measured));
    notes
}

fn of_peak(kernel: &Analysed, shift: FrameShift) -> Vec<String> {
    let analysis = kernel.analysis();
    let groups = groups::of(analysis, &kernel.peak_values, shift);
    let live = count(analysis.liveness.peak.live, "register");
    let addr = analysis.kernel.addr_text(analysis.liveness.peak_at);
    let mut notes = vec![
        format!(
            "{live} are live at {addr}: {}.",
            words::peak::sentence(&groups)
        ),
        "In a group, the best to drop come first.".into(),
    ];
    notes.extend(peak::overheads(analysis).iter().map(describe_overhead));
    if let Some(occupancy) = Occupancy::of(analysis) {
        notes.push(occupancy_note(analysis, &occupancy));
    }
    notes
}

fn describe_overhead(overhead: &Overhead) -> String {
    match overhead {
        Overhead::Gaps { named, unused } => format!(
            "The code spans {named} registers, {unused} more than the peak: the allocator leaves gaps, as for aligned vectors and banks."
        ),
        Overhead::Budgets(budgets) => {
            let budgets: Vec<String> = budgets.iter().map(u32::to_string).collect();
            let budgets = budgets.join(" or ");
            format!("The allocation is only the launch's; setmaxnreg then gives warps {budgets}.")
        }
        Overhead::Unnamed { count, cause } => {
            let cause = cause.description();
            format!("{count} more are allocated and never named: {cause}.")
        }
    }
}
