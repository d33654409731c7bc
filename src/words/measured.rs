//! Phrases about what a profiler measured, which the reports and the explorer share.

use super::text::count;
use crate::explain::profile::change::{MeasuredChange, TimeChange};
use crate::explain::profile::hot::Measured;
use crate::load::{Part, Recording};
use crate::model::{Heat, Traffic};

/// `31%`, and `<1%` for a share that rounds to nothing but is not.
pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.005 {
        "<1%".into()
    } else {
        format!("{:.0}%", share * 100.0)
    }
}

pub fn share(part: u64, whole: u64) -> String {
    percent(part as f64 / whole.max(1) as f64)
}

/// A number to three digits, with the unit of its size. Each unit is a thousand of the one before.
fn in_thousands(number: u64, units: &[&str]) -> String {
    let mut scaled = number as f64;
    let mut unit = 0;
    while scaled >= 999.5 && unit + 1 < units.len() {
        scaled /= 1000.0;
        unit += 1;
    }
    let decimals = if unit == 0 || scaled >= 99.95 {
        0
    } else if scaled >= 9.995 {
        1
    } else {
        2
    };
    format!("{scaled:.decimals$}{}", units[unit])
}

/// `84.5 us`
pub fn duration(nanoseconds: u64) -> String {
    in_thousands(nanoseconds, &[" ns", " us", " ms", " s"])
}

/// `2.05M`
pub fn short_count(number: u64) -> String {
    in_thousands(number, &["", "k", "M", "G", "T", "P", "E"])
}

/// `256` or `32x8`; `various` where launches differ in it.
pub fn shape(sizes: Option<[u32; 3]>) -> String {
    match sizes {
        None => "various".into(),
        Some([x, 1, 1]) => x.to_string(),
        Some([x, y, 1]) => format!("{x}x{y}"),
        Some([x, y, z]) => format!("{x}x{y}x{z}"),
    }
}

/// `3 launches`, or `launch 7`.
pub fn launches_title(recording: &Recording) -> Option<String> {
    let first = recording.launches().next()?;
    Some(match recording.totals.count {
        1 => format!("launch {}", first.index),
        count => format!("{count} launches"),
    })
}

/// `84.5 us each, 45% of the report's time`
pub fn time_words(recording: &Recording) -> Option<String> {
    let mean = duration(recording.totals.mean_duration_ns()?);
    let each = if recording.totals.count > 1 {
        " each"
    } else {
        ""
    };
    let share = percent(recording.share_of_time()?);
    Some(format!("{mean}{each}, {share} of the report's time"))
}

/// All that a report says of a function's launches; `None` for an export, which says nothing.
pub fn launch_note(recording: &Recording) -> Option<String> {
    let totals = &recording.totals;
    let mut title = launches_title(recording)?;
    if recording.part == Part::Callee {
        title = format!("a callee in {title}");
    }
    if totals.has_failed {
        return Some(format!("Nothing was measured, since {title} failed."));
    }
    if let Some(device) = &recording.launches().next()?.device {
        title += &format!(" on {device}");
    }
    let mut parts = vec![
        format!("grid {}", shape(totals.grid)),
        format!("block {}", shape(totals.block)),
    ];
    parts.extend(time_words(recording));
    for (name, figure) in [
        ("achieved occupancy", totals.achieved_occupancy),
        ("compute throughput", totals.compute_throughput),
        ("memory throughput", totals.memory_throughput),
    ] {
        if let Some(figure) = figure {
            parts.push(format!("{name} {figure:.0}%"));
        }
    }
    Some(format!("Measured as {title}: {}.", parts.join(", ")))
}

/// What shares are shares of: `all samples`.
pub fn whole_launch(measured: &Measured) -> &'static str {
    match measured.launch.samples {
        Some(_) if measured.is_estimate => "the estimated samples",
        Some(_) if measured.profile.counts_cycles => "the traced cycles",
        Some(_) => "all samples",
        None => "all executed instructions",
    }
}

/// Says how much of a launch lies outside this function, if any does.
pub fn elsewhere_note(measured: &Measured) -> Option<String> {
    let weight = measured.profile.elsewhere.weight();
    let share = share(weight, measured.launch.weight());
    let whole = whole_launch(measured);
    (weight > 0).then(|| format!("{share} of {whole} lie in other functions of the launch."))
}

/// `62% long_scoreboard, 20% wait`, as shares of these samples, for the reasons that matter.
pub fn main_stalls(heat: &Heat) -> Option<String> {
    let mut parts = Vec::new();
    for stall in heat.stalls.main() {
        let share = share(stall.samples, heat.stalls.total());
        parts.push(format!("{share} {}", stall.reason.name()));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// `32`, or `7.5`.
pub fn mean(number: f64) -> String {
    let text = format!("{number:.1}");
    text.trim_end_matches(".0").into()
}

/// `executed 4096 times with 32 lanes`. `runs` is how often, and `heat` tells the lanes.
pub fn executions(runs: Option<u64>, heat: &Heat) -> Option<String> {
    Some(match (runs?, heat.lanes()) {
        (0, _) => "never executed".into(),
        (runs, None) => format!("executed {}", count(runs, "time")),
        (runs, Some(lanes)) => {
            format!(
                "executed {} with {} lanes",
                count(runs, "time"),
                mean(lanes)
            )
        }
    })
}

/// An instruction's traffic of each kind, with the name of its unit.
fn traffic_of(heat: &Heat) -> impl Iterator<Item = (Traffic, &'static str)> {
    let sectors = heat.sectors.map(|it| (it, "sectors"));
    sectors
        .into_iter()
        .chain(heat.wavefronts.map(|it| (it, "wavefronts")))
}

/// `32 sectors a request, where 4 would do`
fn traffic_words(traffic: Traffic, unit: &str, executed: u64) -> String {
    let each = |total: u64| mean(total as f64 / executed.max(1) as f64);
    let actual = each(traffic.actual);
    let unit = if actual == "1" {
        unit.trim_end_matches('s')
    } else {
        unit
    };
    match traffic.ideal.map(each) {
        None => format!("{actual} {unit} a request"),
        Some(ideal) if ideal == actual => format!("{actual} {unit} a request, which is ideal"),
        Some(ideal) => format!("{actual} {unit} a request, where {ideal} would do"),
    }
}

/// A phrase for the sectors of an access, and one for its wavefronts.
pub fn traffic(heat: &Heat) -> Vec<String> {
    let Some(executed) = heat.executed else {
        return Vec::new();
    };
    let words = |(traffic, unit)| traffic_words(traffic, unit, executed);
    traffic_of(heat).map(words).collect()
}

/// Like `traffic`, but only for a kind that is far above its ideal.
pub fn wasteful_traffic(heat: &Heat) -> Option<String> {
    let (traffic, unit) = traffic_of(heat).find(|(traffic, _)| traffic.is_wasteful())?;
    Some(traffic_words(traffic, unit, heat.executed?))
}

/// `120 samples (90% wait, 10% selected), executed 4096 times with 32 lanes`
pub fn heat_words(heat: &Heat) -> Option<String> {
    let mut parts = Vec::new();
    if let Some(samples) = heat.samples {
        parts.push(match main_stalls(heat) {
            Some(stalls) => format!("{} ({stalls})", count(samples, "sample")),
            None => count(samples, "sample"),
        });
    }
    parts.extend(executions(heat.executed, heat));
    parts.extend(traffic(heat));
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// A phrase for the time and one for the stalls, as far as both profiles have them.
pub fn change_phrases(change: &MeasuredChange) -> Vec<String> {
    let mut phrases = Vec::from_iter(change.time.map(time_change));
    phrases.extend(stall_changes(change));
    phrases
}

/// `time 524 us→127 us (-76%)`
fn time_change(change: TimeChange) -> String {
    let before = duration(change.before_ns);
    let after = duration(change.after_ns);
    format!("time {before}→{after} ({:+.0}%)", change.percent())
}

/// `share of samples: long_scoreboard 62%→31%, wait 5%→12%`, for the shares that changed notably.
fn stall_changes(change: &MeasuredChange) -> Option<String> {
    const LEAST_CHANGE: f64 = 0.02;
    const MAX_REASONS: usize = 5;
    if change.stalls.is_empty() {
        return None;
    }
    let mut parts = Vec::new();
    for stall in change.stalls.iter().take(MAX_REASONS) {
        if (stall.after - stall.before).abs() >= LEAST_CHANGE {
            let name = stall.reason.name();
            parts.push(format!(
                "{name} {}→{}",
                percent(stall.before),
                percent(stall.after)
            ));
        }
    }
    if parts.is_empty() {
        return Some("no stall's share of the samples changed by 2 points".into());
    }
    Some(format!("share of samples: {}", parts.join(", ")))
}
