//! Liveness against plain searches that share no code with the solver.

use std::collections::HashSet;

use cubinscope::model::{Reg, RegSet};
use proptest::prelude::*;

use crate::checkers::programs::{
    NAMES, Name, Op, Step, branching, go_on, listing, spell, straight,
};
use crate::support::{analyse, seeded};

fn has(regs: RegSet, name: Name) -> bool {
    regs.contains(Reg::parse(&spell(name)).unwrap())
}

/// A position, the return points on the stack, and the predicates' values where the search follows them.
type State = (usize, Vec<usize>, Option<u8>);

/// The states after one step, each with whether the step ran.
fn successors(program: &[Step], (at, stack, predicates): &State) -> Vec<(bool, Option<State>)> {
    let step = program[*at];
    let outcomes = match (step.guard, predicates) {
        (None, _) => vec![true],
        (Some(_), None) => vec![true, false],
        (Some((name, value)), Some(bits)) => vec![(bits >> (name - 100) & 1 == 1) == value],
    };
    let after = |runs: bool| match (step.op, *predicates) {
        _ if !runs => vec![Some((at + 1, stack.clone(), *predicates))],
        (Op::Compare(to, ..), Some(bits)) => [bits, bits ^ 1 << (to - 100)]
            .map(|bits| Some((at + 1, stack.clone(), Some(bits))))
            .into(),
        _ => vec![go_on(program, *at, stack).map(|(at, stack)| (at, stack, *predicates))],
    };
    outcomes
        .into_iter()
        .flat_map(|runs| after(runs).into_iter().map(move |state| (runs, state)))
        .collect()
}

fn reachable(program: &[Step], starts: Vec<State>) -> HashSet<State> {
    let (mut seen, mut pending) = (HashSet::new(), starts);
    while let Some(state) = pending.pop() {
        if seen.insert(state.clone()) {
            pending.extend(
                successors(program, &state)
                    .into_iter()
                    .filter_map(|(_, next)| next),
            );
        }
    }
    seen
}

fn is_read_before_written(program: &[Step], starts: Vec<State>, name: Name) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), starts);
    while let Some(state) = pending.pop() {
        let step = program[state.0];
        if !seen.insert(state.clone()) {
            continue;
        }
        for (runs, next) in successors(program, &state) {
            if step.guard.is_some_and(|(guard, _)| guard == name)
                || runs && step.reads().contains(&name)
            {
                return true;
            }
            pending.extend(next.filter(|_| !runs || !step.writes().contains(&name)));
        }
    }
    false
}

fn assignments() -> impl Iterator<Item = Option<u8>> {
    (0..8).map(Some)
}

/// For each position and name, whether it is written there or some path from there reads it first.
fn searched(
    program: &[Step],
    predicates: impl Iterator<Item = Option<u8>>,
) -> Vec<[bool; NAMES.len()]> {
    let states = reachable(
        program,
        predicates.map(|bits| (0, Vec::new(), bits)).collect(),
    );
    let here = |at: usize| {
        states
            .iter()
            .filter(|state| state.0 == at)
            .cloned()
            .collect::<Vec<_>>()
    };
    let row = |at: usize| {
        NAMES.map(|name| {
            program[at].writes().contains(&name) || is_read_before_written(program, here(at), name)
        })
    };
    (0..program.len()).map(row).collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn live_means_that_a_path_with_matched_returns_reads_it(program in branching(2)) {
        let (analysis, expected) = (analyse(&listing(&program)), searched(&program, [None].into_iter()));
        for (at, row) in analysis.rows() {
            let at = at.index();
            prop_assert_eq!(NAMES.map(|name| has(row.live, name)), expected[at], "at {}\n{}", at, listing(&program));
        }
    }

    #[test]
    fn needed_is_never_too_small(program in branching(2)) {
        let (analysis, expected) = (analyse(&listing(&program)), searched(&program, assignments()));
        for (at, row) in analysis.rows() {
            let at = at.index();
            prop_assert!((row.needed - row.live).is_empty());
            for (name, is_needed) in NAMES.into_iter().zip(expected[at]) {
                prop_assert!(has(row.needed, name) || !is_needed, "{} at {}\n{}", spell(name), at, listing(&program));
            }
        }
    }

    #[test]
    fn needed_is_exact_in_straight_code(program in straight()) {
        let (analysis, expected) = (analyse(&listing(&program)), searched(&program, assignments()));
        for (at, row) in analysis.rows() {
            let at = at.index();
            prop_assert_eq!(NAMES.map(|name| has(row.needed, name)), expected[at], "at {}\n{}", at, listing(&program));
        }
    }
}
