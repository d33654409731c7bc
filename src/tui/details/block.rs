//! Sentences about a block and the loops around it.

use super::measured;
use crate::analysis::Analysis;
use crate::analysis::flow::frames::FrameShift;
use crate::analysis::flow::roles::WarpRole;
use crate::diff::Change;
use crate::explain::mix::Mix;
use crate::model::{BlockId, LoopId};
use crate::report::changes::{describe_counts, describe_opcodes, describe_waits};
use crate::session::{Analysed, Comparison};
use crate::theme::Role;
use crate::tui::text::{Styled, styled};
use crate::words;
use crate::words::kernel::{block_exits, live_figure, loop_title_in, role_title};
use crate::words::text::count;

/// Loops further out than this are left out.
const MAX_LOOPS: usize = 4;

/// The figures of a block, and then those of each loop around it.
pub fn describe(
    kernel: &Analysed,
    comparison: Option<&Comparison>,
    id: BlockId,
    shift: FrameShift,
) -> Vec<Styled> {
    let analysis = kernel.analysis();
    let exits = block_exits(analysis, id);
    let mut of_block = format!(
        "bb{id} {exits}: {}",
        describe_mix(analysis, &kernel.mixes.blocks[id])
    );
    if let Some(dominator) = analysis.dominator(id) {
        of_block += &format!(" Dominated by bb{dominator}.");
    }
    if let Some(measured) = kernel.heat() {
        of_block += &measured::of_part(&measured.blocks[id], measured);
    }
    let mut sentences = vec![styled(Role::Text, of_block)];
    for around in analysis.loops.around(id).take(MAX_LOOPS) {
        let title = loop_title_in(analysis, around, shift);
        let mut mix = describe_mix(analysis, &kernel.mixes.loops[around]);
        if let Some(measured) = kernel.heat() {
            mix += &measured::of_part(&measured.loops[around], measured);
        }
        sentences.push(styled(Role::Branch, format!("In the {title}: {mix}")));
        let bound = words::bounds::sentence(analysis, around);
        sentences.extend(bound.map(|it| styled(Role::Text, it)));
        if let Some(comparison) = comparison {
            let notes = loop_change_notes(comparison, around);
            if !notes.is_empty() {
                sentences.push(styled(Role::Warning, notes.join("; ") + "."));
            }
        }
    }
    if let Some(position) = analysis.roles().position_of(id) {
        let role = &analysis.roles().all[position];
        sentences.insert(1, styled(Role::Tensor, describe_role(analysis, role)));
    }
    sentences
}

/// `Only some warps run this: MMAs, epilogue. Their peak is 158 of the 232 registers that setmaxnreg gives them.`
fn describe_role(analysis: &Analysis, role: &WarpRole) -> String {
    let peak = live_figure(analysis, analysis.liveness.pressure[role.peak_at].live);
    let of_budget = match role.register_budget {
        Some(budget) => format!(" of the {budget} registers that setmaxnreg gives them"),
        None => " registers".into(),
    };
    let title = role_title(analysis, role);
    format!("Only some warps run this: {title}. Their peak is {peak}{of_budget}.")
}

/// `9 instructions (8 fma, 1 mem), 20 cycles of stalls, peak 31 (30 needed).`
fn describe_mix(analysis: &Analysis, mix: &Mix) -> String {
    let mut text = format!("{} ({})", count(mix.insts, "instruction"), mix.describe());
    if let Some(cycles) = mix.cycles {
        text += &format!(", {}", count(cycles, "cycle") + " of stalls");
    }
    let [live, needed] =
        [mix.pressure.live, mix.pressure.needed].map(|it| live_figure(analysis, it));
    format!("{text}, peak {live} ({needed} needed).")
}

/// How a loop differs from the baseline: in its rows, its opcodes and its waits.
pub fn loop_change_notes(comparison: &Comparison, id: LoopId) -> Vec<String> {
    let change = &comparison.loops[id];
    let mut notes = Vec::new();
    if change.old.is_none() {
        notes.push("new loop".into());
    } else if change.counts.any_at_least(Change::Control) {
        notes.push(describe_counts(change.counts, Change::Control));
    }
    notes.extend(describe_opcodes(change));
    notes.extend(describe_waits(change));
    notes
}
