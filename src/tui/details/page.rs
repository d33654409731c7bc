//! The text of the page of all details.

use super::{block, fault, lanes, measured};
use crate::explain::names::tree;
use crate::isa;
use crate::model::demangle;
use crate::theme::Role;
use crate::tui::state::State;
use crate::tui::text::{Styled, styled};
use crate::tui::view::View;
use crate::words;
use crate::words::kernel::kernel_notes;
use crate::words::measured::{change_phrases, elsewhere_note, launch_note};

/// Any fault and warnings, and then all about the open kernel or the one that is selected.
pub fn sentences(state: &State) -> Vec<Styled> {
    let mut sentences = Vec::new();
    if let Some(fault) = &state.session.fault {
        sentences.extend(fault::lines(fault));
    }
    if let Some((title, lines)) =
        fault::output(&state.session).filter(|_| state.shown_view().is_none())
    {
        sentences.push(styled(Role::Title, title));
        sentences.extend(lines);
    }
    if let Some(module) = &state.session.module {
        for warning in &module.warnings {
            sentences.push(styled(Role::Warning, warning));
        }
    }
    if let Some(view) = state.shown_view() {
        let blank_line = styled(Role::Text, "");
        sentences.extend(of_instruction(view));
        sentences.push(blank_line.clone());
        sentences.extend(of_block(view));
        sentences.push(blank_line);
        sentences.extend(of_kernel(view));
    } else if let Some(entry) = state.picker.selected() {
        let origin = format!("{} in {}", entry.name, entry.module);
        sentences.extend(name_as_tree(&entry.name));
        sentences.push(styled(Role::Dim, origin));
        let launches = entry.recording.as_deref().and_then(launch_note);
        sentences.extend(launches.map(|note| styled(Role::Text, note)));
    }
    sentences
}

fn of_instruction(view: &View) -> Vec<Styled> {
    let kernel = &view.analysis().kernel;
    let addr = kernel.addr_text(view.cursor);
    let text = isa::shown_text(kernel, view.cursor);
    let mut sentences = vec![styled(Role::Title, format!("{addr}  {text}"))];
    let inst = &kernel.insts[view.cursor];
    for (verb, regs) in [("Reads", inst.uses()), ("Writes", inst.defs())] {
        if !regs.is_empty() {
            sentences.push(styled(Role::Text, format!("{verb} {regs}.")));
        }
    }
    sentences.extend_from_slice(&view.details.sentences);
    sentences.extend(lanes::tables(view.analysis(), view.cursor));
    sentences
}

/// The cursor's block and the loops around it.
pub fn of_block(view: &View) -> Vec<Styled> {
    let id = view.analysis().cfg.block_of(view.cursor);
    block::describe(&view.kernel, view.comparison.as_deref(), id, view.shift)
}

fn of_kernel(view: &View) -> Vec<Styled> {
    let symbol = &view.analysis().kernel.name;
    let mut sentences = Vec::new();
    for note in kernel_notes(view.analysis()) {
        sentences.push(styled(Role::Text, note));
    }
    let launches = view.kernel.entry.recording.as_deref().and_then(launch_note);
    sentences.extend(launches.map(|note| styled(Role::Text, note)));
    let estimated = match view.kernel.estimate() {
        Some(Ok(estimate)) => Vec::from_iter(words::estimate::assumptions_sentence(
            &view.analysis().kernel,
            estimate,
        )),
        Some(Err(why)) => vec![words::estimate::why_none(why)],
        None => Vec::new(),
    };
    sentences.extend(estimated.into_iter().map(|it| styled(Role::Text, it)));
    if let Some(measured) = view.kernel.heat() {
        sentences.extend(elsewhere_note(measured).map(|note| styled(Role::Text, note)));
        sentences.extend(measured::of_launch(measured));
    }
    sentences.extend(of_measured_change(view));
    sentences.push(styled(Role::Text, ""));
    sentences.extend(name_as_tree(symbol));
    if demangle(symbol) != *symbol {
        sentences.push(styled(Role::Dim, symbol));
    }
    sentences
}

fn name_as_tree(symbol: &str) -> Vec<Styled> {
    let mut lines = Vec::new();
    for line in tree::lines(&demangle(symbol)) {
        let role = if lines.is_empty() {
            Role::Title
        } else {
            Role::Text
        };
        lines.push(styled(role, line));
    }
    lines
}

/// How the time and the stalls differ from the baseline's, where both were measured.
pub fn of_measured_change(view: &View) -> Option<Styled> {
    let parts = change_phrases(&view.comparison.as_ref()?.measured);
    let text = format!("Since the baseline: {}.", parts.join("; "));
    (!parts.is_empty()).then(|| styled(Role::Accent, text))
}
