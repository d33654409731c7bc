//! Moves of the cursor that follow the code. Each returns what the user should be told, if anything.

use crate::analysis::Analysis;
use crate::analysis::registers::def_use;
use crate::diff::Change;
use crate::explain::flow;
use crate::explain::movement::Movement;
use crate::explain::pairs::PairFilter;
use crate::explain::waits::WaitLinks;
use crate::model::{IdRange, InstId};
use crate::rules::Checked;
use crate::tui::keys::{Action, Direction};
use crate::tui::search::Query;
use crate::tui::view::{JumpTargets, View};
use crate::words::text::count;

type Notice = Option<String>;

/// `search` is what the user last searched for.
pub fn act(view: &mut View, search: Option<&Query>, action: Action) -> Notice {
    match action {
        Action::Back => go_back(view),
        Action::Block(direction) => {
            to_block(view, direction);
            None
        }
        Action::MainLoop => {
            view.show_main_loop();
            view.shows_overview = true;
            None
        }
        Action::Worst(position) => to_worst(view, position),
        Action::Match(direction) => to_match(view, search, direction),
        Action::Change(direction) => to_change(view, direction),
        Action::Finding(direction) => {
            to_next_where(view, direction, "No findings.", |analysis, at| {
                let findings = analysis.findings_in(IdRange::single(at));
                findings.iter().any(|finding| analysis.is_notable(finding))
            })
        }
        Action::Follow if view.rows.fold_around(view.cursor).is_some() => {
            view.rows.unfold(view.cursor);
            None
        }
        Action::Follow => to_target(view, action, "This is no branch.", |view| {
            flow::destinations(view.analysis(), view.cursor)
        }),
        Action::Writer => to_target(view, action, "Nothing writes it before this.", writers),
        Action::Reader => to_target(view, action, "Nothing reads it after this.", readers),
        Action::Producer => to_target(view, action, "This waits for nothing in view.", |view| {
            WaitLinks::of(view.analysis(), view.cursor).all_producers()
        }),
        Action::Waiter => to_target(view, action, "Nothing in view waits for this.", |view| {
            WaitLinks::of(view.analysis(), view.cursor).all_waiters()
        }),
        Action::Blocker(direction) => {
            to_target(view, action, "Only the block's edge stops it.", |view| {
                Vec::from_iter(blocker(view, direction))
            })
        }
        _ => None,
    }
}

pub fn to_pair(view: &mut View, filter: PairFilter, direction: Direction) -> Notice {
    let if_none = format!("There are no {}.", filter.words());
    to_next_where(view, direction, &if_none, |analysis, at| {
        filter.pair_at(analysis, at).is_some()
    })
}

fn to_worst(view: &mut View, position: usize) -> Notice {
    let Some(worst) = view.kernel.worst().get(position) else {
        let found = count(view.kernel.worst().len(), "cost");
        return Some(format!("The overview names {found}."));
    };
    view.jump_to(worst.at());
    None
}

fn go_back(view: &mut View) -> Notice {
    let Some(at) = view.history.pop() else {
        return Some("Nowhere to go back to.".into());
    };
    view.move_to(at);
    None
}

/// Moves to the nearest start of a block. From within a block, the previous start is its own.
fn to_block(view: &mut View, direction: Direction) {
    let cfg = &view.analysis().cfg;
    let id = match direction {
        Direction::Next => cfg.block_of(view.cursor) + 1,
        Direction::Previous => cfg.block_of(view.cursor.previous().unwrap_or(view.cursor)),
    };
    if let Some(block) = cfg.blocks.get(id) {
        view.move_to(block.insts.start);
    }
}

pub fn to_match(view: &mut View, search: Option<&Query>, direction: Direction) -> Notice {
    let Some(search) = search else {
        return Some("Nothing is searched for yet.".into());
    };
    let pattern = search.pattern()?;
    let if_none = format!("No match for {}.", search.as_str());
    to_next_where(view, direction, &if_none, |analysis, at| {
        pattern.matches(&analysis.kernel, at)
    })
}

/// Jumps to a block such as `bb7`, or to an address in hex.
pub fn to_address_or_block(view: &mut View, text: &str) -> Notice {
    if text.is_empty() {
        return None;
    }
    let analysis = view.analysis();
    let Some(at) = find_address_or_block(analysis, text) else {
        let last_addr = analysis.kernel.addr_text(analysis.kernel.insts.last_idx());
        let last_block = analysis.cfg.blocks.last_idx();
        return Some(format!(
            "There is no {text}: addresses are hex and end at {last_addr}, and blocks at bb{last_block}."
        ));
    };
    view.jump_to(at);
    None
}

/// `bb7` is also a number in hex, and is taken for one where there is no such block.
fn find_address_or_block(analysis: &Analysis, text: &str) -> Option<InstId> {
    if let Some(digits) = text.strip_prefix("bb")
        && let Ok(number) = digits.parse::<usize>()
        && let Some(block) = analysis.cfg.blocks.raw.get(number)
    {
        return Some(block.insts.start);
    }
    let addr = u32::from_str_radix(text.trim_start_matches("0x"), 16).ok()?;
    analysis.kernel.at_or_after(addr)
}

/// Moves to the start of the next run of changed rows in the diff.
fn to_change(view: &mut View, direction: Direction) -> Notice {
    let diff = &view.comparison.as_ref()?.diff;
    // Rows that were only moved or retimed are worth a stop only if nothing else has changed.
    let least = if diff.counts.any_at_least(Change::Changed) {
        Change::Changed
    } else {
        Change::Control
    };
    let is_changed = |row: usize| diff.rows[row].change >= least;
    let starts_run = |row: usize| is_changed(row) && (row == 0 || !is_changed(row - 1));
    let from = view.diff_row;
    let Some(row) = find_next(from, diff.rows.len(), direction, starts_run) else {
        return Some("No changes.".into());
    };
    view.history.push(view.cursor);
    view.move_to_diff_row(row);
    notice_of_wrap(from, row, direction)
}

/// Jumps to the next instruction that `is_wanted`. `if_none` is the notice where there is none.
fn to_next_where(
    view: &mut View,
    direction: Direction,
    if_none: &str,
    is_wanted: impl Fn(&Checked, InstId) -> bool,
) -> Notice {
    let analysis = view.analysis();
    let from = view.cursor.index();
    let found = find_next(from, analysis.kernel.insts.len(), direction, |at| {
        is_wanted(analysis, InstId::new(at))
    });
    let Some(found) = found else {
        return Some(if_none.into());
    };
    view.jump_to(InstId::new(found));
    notice_of_wrap(from, found, direction)
}

/// The next of `count` positions that `is_wanted`, going round the end. `from` is tried last.
fn find_next(
    from: usize,
    count: usize,
    direction: Direction,
    is_wanted: impl Fn(usize) -> bool,
) -> Option<usize> {
    let mut at = from;
    for _ in 0..count {
        at = direction.step(at, count);
        if is_wanted(at) {
            return Some(at);
        }
    }
    None
}

fn notice_of_wrap(from: usize, to: usize, direction: Direction) -> Notice {
    let has_wrapped = match direction {
        Direction::Next => to <= from,
        Direction::Previous => to >= from,
    };
    has_wrapped.then(|| "Went round the end.".into())
}

/// Jumps to the first of the targets that `find_targets` gives. While the user stays on one of
/// several targets, the same action moves on to the next.
fn to_target(
    view: &mut View,
    action: Action,
    if_none: &str,
    find_targets: impl FnOnce(&mut View) -> Vec<InstId>,
) -> Notice {
    let targets = match view.jump_targets.take() {
        Some(mut targets) if targets.goes_on_with(action, view.cursor) => {
            targets.current = Direction::Next.step(targets.current, targets.all.len());
            let at = targets.all[targets.current];
            view.rows.unfold(at);
            view.move_to(at);
            targets
        }
        _ => {
            let all = find_targets(view);
            let Some(&first) = all.first() else {
                return Some(if_none.into());
            };
            view.jump_to(first);
            JumpTargets {
                action,
                all,
                current: 0,
            }
        }
    };
    let number = targets.current + 1;
    let count = targets.all.len();
    view.jump_targets = Some(targets);
    (count > 1).then(|| format!("{number} of {count}; the same key goes to the next."))
}

/// The writers of the picked register. With none picked, this picks the first source.
fn writers(view: &mut View) -> Vec<InstId> {
    let inst = &view.analysis().kernel.insts[view.cursor];
    let likely = inst.reads().chain(inst.writes()).next();
    view.picked = view.picked.or(likely.map(|access| access.first));
    match view.picked {
        Some(reg) => def_use::writers(view.analysis(), view.cursor, reg.into()),
        None => Vec::new(),
    }
}

/// The readers of the picked register. With none picked, this picks the result.
fn readers(view: &mut View) -> Vec<InstId> {
    let inst = &view.analysis().kernel.insts[view.cursor];
    let likely = inst.writes().chain(inst.reads()).next();
    view.picked = view.picked.or(likely.map(|access| access.first));
    match view.picked {
        Some(reg) => def_use::readers(view.analysis(), view.cursor, reg.into()),
        None => Vec::new(),
    }
}

/// What keeps the cursor's instruction from moving further.
fn blocker(view: &View, direction: Direction) -> Option<InstId> {
    let movement = Movement::of(view.analysis(), view.cursor);
    match direction {
        Direction::Next => movement.down.blocker_at(),
        Direction::Previous => movement.up.blocker_at(),
    }
}
