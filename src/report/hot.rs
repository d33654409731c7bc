//! Where a profiled kernel spends its time, by cause.

use crate::analysis::Analysis;
use crate::estimate::Estimate;
use crate::explain::profile::blame::Cause;
use crate::explain::profile::hot::Measured;
use crate::explain::verdict::Performance;
use crate::load::{Entry, Recording};
use crate::words;
use crate::words::kernel::labelled_name;
use crate::words::measured::{elsewhere_note, launch_note, main_stalls, share, whole_launch};
use crate::words::text::{count, printable_lines};

/// Further causes are only counted, as are those with less than one part in `LEAST_PART`.
const MAX_CAUSES: usize = 8;
const LEAST_PART: u64 = 100;

/// One kernel, with a blank line after it.
pub fn text(
    entry: &Entry,
    analysis: &Analysis,
    measured: &Measured,
    estimate: Option<&Estimate>,
) -> String {
    let recording = entry.recording.as_deref();
    let mut notes = Vec::new();
    notes.extend(recording.and_then(launch_note));
    if let Some(estimate) = estimate {
        let performance = Performance::of(None, Some(estimate));
        notes.extend(words::estimate::headline(&performance, None));
        notes.extend(words::estimate::limit(&performance));
        notes.extend(words::estimate::assumptions_sentence(
            &analysis.kernel,
            estimate,
        ));
        notes.extend(main_stalls(&measured.launch).map(|it| format!("Estimated samples: {it}.")));
    } else if let (Some(samples), Some(stalls)) =
        (measured.launch.samples, main_stalls(&measured.launch))
    {
        notes.push(format!(
            "{}: {stalls}.",
            count(samples, measured.profile.unit())
        ));
    }
    notes.extend(elsewhere_note(measured));
    notes.extend(no_samples_note(measured).map(String::from));

    let mut lines = vec![labelled_name(entry)];
    lines.extend(notes.iter().map(|note| format!("  {note}")));
    let total = measured.launch.weight();
    let causes = &measured.blame.causes;
    let notable = causes.partition_point(|cause| cause.weight >= total.div_ceil(LEAST_PART));
    let (shown, rest) = causes.split_at(notable.min(MAX_CAUSES));
    for cause in shown {
        lines.push(format!(
            "  {}",
            words::causes::sentence(analysis, measured, cause)
        ));
        if let Some(source) = recording.and_then(|it| source_text(it, analysis, cause)) {
            lines.push(format!("      {source}"));
        }
    }
    if !rest.is_empty() {
        let weight = rest.iter().fold(0, |sum, it| it.weight.saturating_add(sum));
        lines.push(format!(
            "  {} of {} have {}",
            share(weight, total),
            whole_launch(measured),
            count(rest.len(), "smaller cause")
        ));
    }
    printable_lines(&lines) + "\n"
}

/// Says why no stall is shown, where none is.
pub fn no_samples_note(measured: &Measured) -> Option<&'static str> {
    match measured.launch.samples {
        None => Some("No samples were taken; `ncu --set full` takes them."),
        Some(0) => Some("The launch was too short for any sample."),
        Some(_) => None,
    }
}

/// The line of the kernel's own source that a cause lies on, where the report holds the file.
fn source_text(recording: &Recording, analysis: &Analysis, cause: &Cause) -> Option<String> {
    let place = analysis.kernel.source_of(cause.insts[0]).last()?;
    let text = recording.source_text(&place.file)?;
    let line = text.lines().nth((place.line as usize).checked_sub(1)?)?;
    Some(format!(
        "{} | {}",
        place.line,
        line.trim().replace('\t', " ")
    ))
}
