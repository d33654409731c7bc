//! The stretch of a simulation or a trace that shows one iteration of a loop, on the scheduler of a warp that runs it.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::analysis::Analysis;
use crate::machine::SCHEDULERS;
use crate::model::timeline::{Issue, Timeline};
use crate::model::{InstId, LoopId};

pub struct Stretch {
    /// `None` for the whole life of a warp.
    pub of_loop: Option<LoopId>,
    pub cycles: Range<u32>,
    /// The first is the one whose iteration it is. Then come the others of its scheduler, and one of each
    /// role that those lack.
    pub warps: Vec<WarpRow>,
    /// Those of all warps of the scheduler within `cycles`, in the order of time.
    pub issues: Vec<Issue>,
}

pub struct WarpRow {
    pub number: u8,
    /// A position in `Roles::all`.
    pub role: Option<usize>,
    is_on_scheduler: bool,
    pub issues: Vec<Issue>,
}

impl Stretch {
    /// For the innermost working loop around an instruction. `None` where no simulated warp comes there.
    pub fn around(analysis: &Analysis, timeline: &Timeline, at: InstId) -> Option<Stretch> {
        let issues = &timeline.0;
        let visits: Vec<usize> = (0..issues.len())
            .filter(|&it| issues[it].at == at)
            .collect();
        // The middle of the simulation is furthest from its cold start and its thin end. But only some
        // iterations are simulated, so by then a role that runs ahead may have ended.
        let mut best: Option<Stretch> = None;
        for part in [2, 4, 16, 64, usize::MAX] {
            let stretch = Stretch::at_issue(analysis, issues, *visits.get(visits.len() / part)?);
            best = stretch
                .into_iter()
                .chain(best)
                .max_by_key(Stretch::role_count);
            if best.as_ref()?.of_loop.is_none()
                || best.as_ref()?.role_count() >= analysis.roles().all.len()
            {
                break;
            }
        }
        best
    }

    fn role_count(&self) -> usize {
        BTreeSet::from_iter(self.warps.iter().filter_map(|it| it.role)).len()
    }

    fn at_issue(analysis: &Analysis, issues: &[Issue], position: usize) -> Option<Stretch> {
        let of_loop = Stretch::loop_around(analysis, issues[position].at);
        let warp = issues[position].warp;
        let start = of_loop.map_or(InstId::FIRST, |id| analysis.loop_start(id));
        let is_own = |it: &&Issue| it.warp == warp;
        let first = issues[..=position]
            .iter()
            .rev()
            .filter(is_own)
            .find(|it| it.at == start)?;
        // Subroutines lie after the kernel's own code, and belong to the iteration that calls them.
        let first_callee = analysis.cfg.blocks.iter().filter_map(|it| it.callee).min();
        let is_inside = |it: &&Issue| {
            let block = analysis.cfg.block_of(it.at);
            it.at != start
                && of_loop.is_none_or(|id| {
                    analysis.loops.contains(id, block)
                        || first_callee.is_some_and(|callee| block >= callee)
                })
        };
        let last = issues[position + 1..]
            .iter()
            .filter(is_own)
            .take_while(is_inside)
            .last()
            .unwrap_or(&issues[position]);
        let cycles = first.free..last.issued + 1;

        let is_on_scheduler = |other: u8| u32::from(other ^ warp) % SCHEDULERS == 0;
        let has_roles = !analysis.roles().all.is_empty();
        let mut by_warp: Vec<Vec<Issue>> = vec![Vec::new(); usize::from(u8::MAX) + 1];
        let mut on_scheduler = Vec::new();
        let later = &issues[issues.partition_point(|it| it.issued < cycles.start)..];
        for issue in later.iter().filter(|it| it.free < cycles.end) {
            if is_on_scheduler(issue.warp) || has_roles {
                by_warp[usize::from(issue.warp)].push(*issue);
            }
            if is_on_scheduler(issue.warp) && issue.issued < cycles.end {
                on_scheduler.push(*issue);
            }
        }
        let role_of = |it: &Issue| analysis.roles().position_of(analysis.cfg.block_of(it.at));
        let row = |(number, issues): (u8, Vec<Issue>)| WarpRow {
            number,
            role: issues.iter().take_while(|_| has_roles).find_map(role_of),
            is_on_scheduler: is_on_scheduler(number),
            issues,
        };
        let numbered = (0..=u8::MAX).zip(by_warp).filter(|it| !it.1.is_empty());
        let mut rows: Vec<WarpRow> = numbered.map(row).collect();
        rows.sort_by_key(|it| (it.number != warp, !it.is_on_scheduler));
        let mut warps: Vec<WarpRow> = Vec::new();
        for row in rows {
            let has_new_role = row.role.is_some() && warps.iter().all(|it| it.role != row.role);
            if has_new_role {
                // Where rows run out, each role still has one.
                warps.insert(warps.len().min(1), row);
            } else if row.is_on_scheduler {
                warps.push(row);
            }
        }
        Some(Stretch {
            of_loop,
            cycles,
            warps,
            issues: on_scheduler,
        })
    }

    pub fn loop_around(analysis: &Analysis, at: InstId) -> Option<LoopId> {
        analysis
            .loops
            .around(analysis.cfg.block_of(at))
            .find(|&id| analysis.structure.is_working(id))
    }

    /// Whether it serves for another instruction too.
    pub fn shows(&self, analysis: &Analysis, at: InstId) -> bool {
        self.of_loop == Stretch::loop_around(analysis, at) && self.own_issue_of(at).is_some()
    }

    pub fn own_issue_of(&self, at: InstId) -> Option<&Issue> {
        self.warps
            .first()?
            .issues
            .iter()
            .find(|it| it.at == at && self.cycles.contains(&it.issued))
    }

    /// The cycles in which the scheduler idles, among the first few after each issue of an instruction.
    pub fn idle_after(&self, at: InstId, cycles: u32) -> u32 {
        let own = self.issues.iter().filter(|it| it.at == at);
        let after = own.flat_map(|it| it.issued + 1..=it.issued + cycles);
        let is_idle = |cycle: &u32| {
            self.issues
                .binary_search_by_key(cycle, |it| it.issued)
                .is_err()
        };
        after.filter(is_idle).count() as u32
    }
}
