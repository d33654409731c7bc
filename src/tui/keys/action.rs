//! All that the user can ask for with a key. `bindings` says what each action means.

use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Down,
    Up,
    HalfDown,
    HalfUp,
    PageDown,
    PageUp,
    Top,
    Bottom,
}

impl Motion {
    /// The row that it leads to from row `at`. There are `count` rows, and `page` are in view.
    pub fn apply(self, at: usize, count: usize, page: usize) -> usize {
        let page = page.max(1);
        let last = count.saturating_sub(1);
        let row = match self {
            Motion::Down => at + 1,
            Motion::Up => at.saturating_sub(1),
            Motion::HalfDown => at + page.div_ceil(2),
            Motion::HalfUp => at.saturating_sub(page.div_ceil(2)),
            Motion::PageDown => at + page,
            Motion::PageUp => at.saturating_sub(page),
            Motion::Top => 0,
            Motion::Bottom => last,
        };
        row.min(last)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Next,
    Previous,
}

impl Direction {
    /// The neighbour of position `at` among `count`, going round at either end.
    pub fn step(self, at: usize, count: usize) -> usize {
        match self {
            Direction::Next if at + 1 >= count => 0,
            Direction::Next => at + 1,
            Direction::Previous if at == 0 => count.saturating_sub(1),
            Direction::Previous => at - 1,
        }
    }

    /// The neighbour of `current` among `choices`, going round at either end. Where `current` is
    /// none of them, that is the first or the last choice.
    pub fn choose<T: Copy + PartialEq>(self, choices: &[T], current: Option<T>) -> Option<T> {
        let position = choices.iter().position(|&choice| Some(choice) == current);
        match (position, self) {
            (Some(position), _) => Some(choices[self.step(position, choices.len())]),
            (None, Direction::Next) => choices.first().copied(),
            (None, Direction::Previous) => choices.last().copied(),
        }
    }

    /// The neighbouring variant of an enum, going round at either end.
    pub fn cycle<T: Copy + PartialEq + VariantArray>(self, current: T) -> T {
        self.choose(T::VARIANTS, Some(current)).unwrap_or(current)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    Block(Direction),
    MainLoop,
    /// One of the costs that the overview names, counted from 0.
    Worst(usize),
    Follow,
    Back,
    Search,
    Match(Direction),
    GoTo,
    Pick(Direction),
    Writer,
    Reader,
    Producer,
    Waiter,
    Peak,
    Finding(Direction),
    Pairs,
    Pair(Direction),
    NarrowPairs,
    Mark,
    Blocker(Direction),
    Pane(Direction),
    Zoom,
    Fold,
    Columns,
    Source,
    /// `Next` goes into inlined calls.
    Frame(Direction),
    Launch,
    Timeline,
    Lists,
    Leftovers,
    Details,
    Kernels,
    Find,
    Reverse,
    Architecture,
    Diff,
    Change(Direction),
    Pin,
    Reload,
    Copy,
    Theme,
    Help,
    Cancel,
    Repaint,
    Suspend,
    Quit,
}
