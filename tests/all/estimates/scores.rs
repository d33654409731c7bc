//! The estimates against the times and the samples in a folder of Nsight Compute's reports.
//!
//!     CUBINSCOPE_REPORTS=FOLDER cargo test --release scores -- --ignored --nocapture
//!
//! With no folder, it takes the samples that come with Nsight Compute.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::Value;

use crate::support::run;
use crate::vendor::tools_folder;

/// A shorter launch is mostly overhead.
const SHORT_NS: f64 = 10_000.0;
const ENOUGH_SAMPLES: f64 = 500.0;

struct Score {
    /// The estimated time over the measured one.
    ratio: f64,
    is_short: bool,
    has_right_limit: Option<bool>,
    has_right_top_stall: Option<bool>,
}

fn largest(shares: impl Iterator<Item = (String, f64)>) -> Option<String> {
    shares.max_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
}

fn by_reason(stalls: &Value) -> impl Iterator<Item = (String, f64)> {
    let fields = stalls.as_object().into_iter().flatten();
    fields.map(|(reason, count)| (reason.clone(), count.as_f64().unwrap()))
}

/// `None` for a launch with no time, no executed counts or no estimate.
fn score(kernel: &Value) -> Option<Score> {
    let (launch, estimate) = (&kernel["launch"], &kernel["estimate"]);
    let instructions = kernel["instructions"].as_array()?;
    instructions
        .iter()
        .find(|it| it["executed"].as_u64() > Some(0))?;
    let measured_ns = launch["duration_ns"].as_f64()?;
    let mut samples: BTreeMap<String, f64> = BTreeMap::new();
    for (reason, count) in instructions.iter().flat_map(|it| by_reason(&it["stalls"])) {
        *samples.entry(reason).or_default() += count;
    }
    let has_samples = samples.values().sum::<f64>() >= ENOUGH_SAMPLES;
    Some(Score {
        ratio: estimate["ns"].as_f64()? / measured_ns,
        is_short: measured_ns < SHORT_NS,
        has_right_limit: launch["limit"].as_str().map(|it| estimate["limit"] == it),
        has_right_top_stall: has_samples
            .then(|| largest(samples.into_iter()) == largest(by_reason(&estimate["stalls"]))),
    })
}

fn median_error<'a>(scores: impl Iterator<Item = &'a Score>) -> f64 {
    let mut errors: Vec<f64> = scores.map(|it| (it.ratio - 1.0).abs()).collect();
    errors.sort_by(f64::total_cmp);
    errors.get(errors.len() / 2).copied().unwrap_or(f64::NAN)
}

fn share(answers: impl Iterator<Item = bool>) -> String {
    let answers: Vec<bool> = answers.collect();
    format!(
        "{} of {}",
        answers.iter().filter(|&&it| it).count(),
        answers.len()
    )
}

#[test]
#[ignore = "needs reports"]
fn the_estimates_are_close_to_what_was_measured() {
    let folder = std::env::var_os("CUBINSCOPE_REPORTS")
        .map_or_else(|| tools_folder().join("nsight"), PathBuf::from);
    let files = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter();
    let reports = files
        .map(|it| it.unwrap().into_path())
        .filter(|it| it.extension().is_some_and(|it| it == "ncu-rep"));
    let mut seen = BTreeSet::new();
    let mut scores = Vec::new();
    for report in reports {
        for kernel in run(["dump", "--json", report.to_str().unwrap()]).json() {
            // Each code counts once for a shape of launch on a GPU.
            let launch = &kernel["launch"];
            let code: Vec<&Value> = kernel["instructions"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| &it["text"])
                .collect();
            let identity = format!(
                "{code:?}{}{}{}",
                launch["grid"], launch["block"], launch["device"]
            );
            if let Some(score) = score(&kernel).filter(|_| seen.insert(identity)) {
                println!(
                    "{:5.2}  {}, launch {}",
                    score.ratio,
                    report.file_name().unwrap().display(),
                    launch["index"]
                );
                scores.push(score);
            }
        }
    }
    let (short, long): (Vec<&Score>, Vec<&Score>) = scores.iter().partition(|it| it.is_short);
    let median = median_error(long.iter().copied());
    println!(
        "median error of {} launches: {:.1}%",
        long.len(),
        100.0 * median
    );
    println!(
        "within 25%: {}",
        share(long.iter().map(|it| (it.ratio - 1.0).abs() <= 0.25))
    );
    println!(
        "within a factor of 2: {}",
        share(long.iter().map(|it| (0.5..=2.0).contains(&it.ratio)))
    );
    println!(
        "the same limit: {}",
        share(long.iter().filter_map(|it| it.has_right_limit))
    );
    println!(
        "the same top stall: {}",
        share(scores.iter().filter_map(|it| it.has_right_top_stall))
    );
    println!(
        "median error of {} under 10 us: {:.1}%",
        short.len(),
        100.0 * median_error(short.into_iter())
    );
    assert!(median < 0.15);
}
