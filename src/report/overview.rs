//! The answers of the first screen, as text.

use super::subject::Subject;
use crate::analysis::flow::frames::FrameShift;
use crate::explain::figures::Figures;
use crate::explain::verdict::Performance;
use crate::explain::{overview, peak};
use crate::load::Entry;
use crate::rules::Rank;
use crate::words::caveats;
use crate::words::estimate::{assumptions_sentence, headline, why_none};
use crate::words::kernel::occupancy_note;
use crate::words::kernel::{labelled_name, occupancy_figure, register_figure, spill_words};
use crate::words::measured::launch_note;
use crate::words::overview::{cost, limit_and_main_loop, no_costs, registers, remedy_beside};
use crate::words::text::{count, printable_lines};

/// One kernel, with a blank line after it.
pub fn text(entry: &Entry, subject: &mut Subject) -> String {
    let estimate = subject.estimate();
    let analysis = &subject.analysis;
    let measured = subject.measured.as_ref();
    let figures = Figures::of(analysis);
    let performance = Performance::of(subject.recording.as_deref(), estimate.as_ref().ok());
    let mut notes = Vec::from_iter(headline(&performance, None));
    if let Some(occupancy) = figures.occupancy.as_ref().filter(|it| it.now.warps == 0) {
        notes.push(occupancy_note(analysis, occupancy));
    }
    notes.push(limit_and_main_loop(
        analysis,
        measured,
        &performance,
        FrameShift::NONE,
    ));
    let worst = overview::worst(analysis, measured, &performance);
    for (position, item) in worst.iter().enumerate() {
        let sentence = cost(analysis, measured, item, FrameShift::NONE);
        notes.push(format!("{}. {sentence}", position + 1));
    }
    notes.extend(remedy_beside(&worst, &performance).map(String::from));
    if worst.is_empty() {
        notes.push(no_costs(analysis, &performance));
    }
    let values = peak::values(analysis, analysis.liveness.peak_at);
    notes.push(registers(analysis, &values, FrameShift::NONE));
    notes.push(format!(
        "{}, {}, {} registers, occupancy {}, {}.",
        analysis.kernel.target,
        count(figures.unpadded, "instruction"),
        register_figure(&analysis.kernel.resources),
        occupancy_figure(&figures),
        spill_words(&figures)
    ));
    notes.extend(subject.recording.as_deref().and_then(launch_note));
    match &estimate {
        Ok(estimate) => notes.extend(assumptions_sentence(&analysis.kernel, estimate)),
        Err(why) => notes.push(why_none(*why)),
    }
    if !worst.is_empty() && analysis.kernel.is_decoded() {
        notes.extend(caveats::unchecked_notes(analysis, &[Rank::Cost]));
    }
    for caveat in analysis.all_caveats() {
        notes.push(format!("Caveat: {}", caveats::sentence(caveat)));
    }
    let mut lines = vec![labelled_name(entry)];
    lines.extend(notes.iter().map(|note| format!("  {note}")));
    printable_lines(&lines) + "\n"
}
