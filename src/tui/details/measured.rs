//! Sentences about what a profiler measured at an instruction, or in a block or a loop.

use crate::analysis::Analysis;
use crate::explain::profile::hot::{Measured, Total};
use crate::model::{Heat, InstId, StallReason};
use crate::theme::Role;
use crate::tui::text::{Styled, stall_symbol, styled};
use crate::words::causes::{meaning, meaning_at};
use crate::words::measured::{
    executions, main_stalls, share, traffic, wasteful_traffic, whole_launch,
};
use crate::words::text::count;

pub fn of_instruction(analysis: &Analysis, measured: &Measured, at: InstId) -> Vec<Styled> {
    let heat = measured.profile.at(at);
    let mut sentences = Vec::new();
    let mut parts = Vec::new();
    if let Some(samples) = heat.samples.filter(|&samples| samples > 0) {
        let share = share(samples, measured.launch.weight());
        parts.push(match measured.is_estimate {
            true => format!("{share} of the samples"),
            false => format!("{} ({share})", count(samples, measured.profile.unit())),
        });
    }
    parts.extend(executions(heat.executed, heat).filter(|_| !measured.is_estimate));
    parts.extend(traffic(heat));
    if !parts.is_empty() && at < analysis.kernel.padding_from {
        let role = match wasteful_traffic(heat) {
            Some(_) => Role::Warning,
            None => Role::Text,
        };
        sentences.push(styled(
            role,
            format!("{}: {}.", label(measured), parts.join("; ")),
        ));
    }
    sentences.extend(waits_for_it(measured, at));
    sentences.extend(explained_stalls(heat, |reason| {
        meaning_at(analysis, at, reason)
    }));
    sentences
}

fn label(measured: &Measured) -> &'static str {
    if measured.is_estimate {
        "Estimated"
    } else {
        "Measured"
    }
}

/// `31% of all samples wait for it.`
fn waits_for_it(measured: &Measured, at: InstId) -> Option<Styled> {
    let charge = measured.blame.charges[at];
    if charge.waited_for == 0
        || (charge.is_split && charge.waited_for < measured.launch.weight() / 100)
    {
        return None;
    }
    let share = share(charge.waited_for, measured.launch.weight());
    let whole = whole_launch(measured);
    let text = if charge.is_split {
        format!("Its part of the waits that it shares with others is {share} of {whole}.")
    } else {
        format!("{share} of {whole} wait for it.")
    };
    Some(styled(Role::Memory, text))
}

/// A line for each main reason, after its symbol in the bars.
fn explained_stalls(heat: &Heat, meaning: impl Fn(StallReason) -> &'static str) -> Vec<Styled> {
    let mut sentences = Vec::new();
    for stall in heat.stalls.main() {
        let symbol = stall_symbol(stall.reason.group());
        let text = format!(
            "{} {} {}: {}.",
            symbol.shape,
            share(stall.samples, heat.stalls.total()),
            stall.reason.name(),
            meaning(stall.reason)
        );
        sentences.push(styled(symbol.role, text));
    }
    sentences
}

/// ` Measured: 62% of all samples (80% wait, 20% selected); executed 4096 times with 32 lanes.`
pub fn of_part(total: &Total, measured: &Measured) -> String {
    let share = share(total.heat.weight(), measured.launch.weight());
    let mut text = format!(
        " {}: {share} of {}",
        label(measured),
        whole_launch(measured)
    );
    if let Some(stalls) = main_stalls(&total.heat) {
        text += &format!(" ({stalls})");
    }
    if let Some(executions) = executions(total.runs, &total.heat).filter(|_| !measured.is_estimate)
    {
        text += &format!("; {executions}");
    }
    text + "."
}

/// The reasons of the whole launch, each with its explanation.
pub fn of_launch(measured: &Measured) -> Vec<Styled> {
    explained_stalls(&measured.launch, meaning)
}
