//! Sentences about the order of instructions: what can move, and what waits for what.

use super::phrases::listed;
use crate::analysis::Analysis;
use crate::analysis::schedule::scoreboard::links::Link;
use crate::analysis::schedule::swaps::pairs::Pair;
use crate::analysis::schedule::swaps::window::{Dependence, Verdict};
use crate::explain::movement::{Movement, Room};
use crate::explain::waits::WaitLinks;
use crate::isa::Dual;
use crate::model::{Event, InstId, Kernel, Wait};
use crate::theme::Role;
use crate::tui::text::{Styled, styled};
use crate::words;
use crate::words::text::count;

/// What keeps the two instructions of a verdict in their order.
pub fn dependences_of(verdict: &Verdict) -> &[Dependence] {
    match verdict {
        Verdict::Safe | Verdict::Retime(_) | Verdict::Unknown => &[],
        Verdict::Blocked(dependences) => dependences,
        Verdict::Dependent(dependence) => std::slice::from_ref(dependence),
    }
}

/// Whether the cursor's instruction can trade places with the marked one, and if not, why.
pub fn verdict(kernel: &Kernel, mark: InstId, verdict: &Verdict) -> Vec<Styled> {
    let marked = kernel.mention(mark);
    let mut sentences = vec![match verdict {
        Verdict::Safe => styled(
            Role::Good,
            format!("Independent of {marked}: they can trade places."),
        ),
        Verdict::Retime(retiming) => {
            let first = kernel.mention(retiming.first);
            let second = kernel.mention(retiming.second);
            let why = words::schedule::obstacle(kernel, retiming.obstacle, &first, &second);
            styled(
                Role::Warning,
                format!("Independent of {marked}, but a swap needs retiming: {why}."),
            )
        }
        Verdict::Unknown => styled(
            Role::Pair,
            format!(
                "Independent of {marked} and of all between; {}.",
                words::schedule::why_unknown(kernel)
            ),
        ),
        Verdict::Blocked(_) => styled(
            Role::Warning,
            format!("Independent of {marked}, but they cannot trade places:"),
        ),
        Verdict::Dependent(_) => styled(Role::Fault, format!("Not independent of {marked}:")),
    }];
    for dependence in dependences_of(verdict) {
        for reason in words::schedule::reasons(kernel, dependence) {
            sentences.push(styled(Role::Text, reason));
        }
    }
    sentences
}

/// `Can move up 2, to the block's edge; down 0, to FADD at 0130 (read after write of R4).`
pub fn movement(kernel: &Kernel, movement: &Movement) -> Styled {
    let describe = |room: &Room| match &room.blocker {
        Some(blocker) => format!(
            "{}, to {} ({})",
            room.places,
            kernel.mention(blocker.at),
            words::schedule::blocker(kernel, blocker)
        ),
        None => format!("{}, to the block's edge", room.places),
    };
    let up = describe(&movement.up);
    let down = describe(&movement.down);
    let mut text = format!("Can move up {up}; down {down}.");
    let needs_retiming = |room: &Room| room.places_if_retimed > room.places;
    if !movement.is_timed {
        text += " That goes by dependences alone.";
    } else if needs_retiming(&movement.up) || needs_retiming(&movement.down) {
        text += &format!(
            " If retimed: {} up, {} down.",
            movement.up.places_if_retimed, movement.down.places_if_retimed
        );
    }
    styled(Role::Pair, text)
}

/// What swapping an instruction with the next would take and bring.
pub fn pair(analysis: &Analysis, pair: &Pair) -> Styled {
    let kernel = &analysis.kernel;
    let mut role = Role::Pair;
    let mut text = format!(
        "With the next, {}",
        words::schedule::swap(&analysis.kernel, pair)
    );
    if let Some(cycles) = pair.saving
        && pair.saves()
    {
        role = Role::Saving;
        let saving = count(cycles, "stall cycle");
        text += &format!("; it would save {saving} (static estimate)");
    }
    if kernel.target.has_dual_issue() && kernel.insts[pair.first].dual_issued() {
        text += "; they are dual-issued";
    } else {
        match pair.dual {
            Dual::Possible => text += "; they could be dual-issued",
            Dual::Blocked(rule) => text += &format!("; they could be dual-issued, but {rule}"),
            Dual::No => {}
        }
    }
    styled(role, text + ".")
}

/// What an instruction waits for, and then what waits for it.
pub fn waits(kernel: &Kernel, at: InstId, links: &WaitLinks) -> Vec<Styled> {
    let inst = &kernel.insts[at];
    let mut sentences = Vec::new();
    for wait in &inst.scoreboard.waits {
        sentences.push(describe_wait(kernel, wait, links));
    }
    if inst.drains() && at < kernel.padding_from {
        let drains = "Stall 0 with a yield drains the pipeline before the next instruction.";
        sentences.push(drains.into());
    }
    for event in [Event::Done, Event::SourcesRead] {
        sentences.extend(describe_waiters(kernel, at, event, links));
    }
    let sentences = sentences.into_iter();
    sentences.map(|text| styled(Role::Barrier, text)).collect()
}

/// One wait of an instruction, with the operations that it is for.
fn describe_wait(kernel: &Kernel, wait: &Wait, links: &WaitLinks) -> String {
    let mut text = format!("Waits on {}", wait.counter);
    if wait.allowed > 0 {
        text += &format!(", leaving {}", wait.allowed);
    }
    let producers = links.producers_on(wait.counter);
    if producers.is_empty() {
        return text + ": nothing in view is pending there.";
    }
    let producers = listed(&producers, |link| {
        let mut producer = kernel.mention(link.op);
        if link.event == Event::SourcesRead {
            producer += " reading its sources";
        }
        format!("{producer} ({})", distance(kernel, link, "earlier"))
    });
    format!("{text}: {producers}.")
}

/// The instructions that wait for one event of an instruction, if there are any.
fn describe_waiters(
    kernel: &Kernel,
    at: InstId,
    event: Event,
    links: &WaitLinks,
) -> Option<String> {
    let waiters = links.waiters_for(event);
    let counter = waiters.first()?.counter;
    let mut text = if event == Event::SourcesRead {
        format!("Its sources are waited for on {counter}")
    } else {
        format!("Waited for on {counter}")
    };
    if !kernel.insts[at].scoreboard.signalled().contains(counter) {
        text += ", which a later operation in its queue sets,";
    }
    let waiters = listed(&waiters, |link| {
        let waiter = kernel.mention(link.waiter);
        format!("{waiter} ({})", distance(kernel, link, "later"))
    });
    Some(format!("{text} by {waiters}."))
}

/// `12 cycles later, round the loop`
fn distance(kernel: &Kernel, link: &Link, earlier_or_later: &str) -> String {
    let distance = count(link.cycles, words::schedule::distance_unit(kernel));
    if link.crosses_back_edge {
        format!("{distance} {earlier_or_later}, round the loop")
    } else {
        format!("{distance} {earlier_or_later}")
    }
}
