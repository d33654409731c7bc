//! Ranks loads by how little time they have before something waits for them, or by measured cost.

use std::cmp::Reverse;

use super::profile::hot::Measured;
use crate::analysis::Analysis;
use crate::analysis::schedule::scoreboard::links::{self, Load};

/// The loads in loops: the deepest loops first, and within each the loads that are waited for
/// soonest. With a profile, the loads anywhere that have a cost come before them, by that cost.
///
/// `movement::room_above` tells what keeps one of them from being issued earlier.
pub fn ranked(analysis: &Analysis, measured: Option<&Measured>) -> Vec<Load> {
    let cost_of = |at| measured.map_or(0, |measured| measured.blame.cost_of(at));
    let mut loads = links::loads_among(analysis, |at| {
        analysis.loop_depth(at) > 0 || cost_of(at) > 0
    });
    loads.sort_by_key(|load| {
        let around = load.in_loop.map(|id| &analysis.loops.all[id]);
        let cycles_to_wait = match load.first_wait {
            Some(link) => link.cycles,
            None => u32::MAX,
        };
        (
            Reverse(cost_of(load.at)),
            Reverse(around.map(|it| it.depth)),
            around.map(|it| it.header),
            cycles_to_wait,
            load.at,
        )
    });
    loads
}
