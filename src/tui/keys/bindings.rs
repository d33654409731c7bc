//! The one table of keys, which drives dispatch, the hints and the help.

use super::action::Direction::{Next, Previous};
use super::action::{Action, Motion};

pub struct Binding {
    pub action: Action,
    /// What the config file calls the action.
    pub name: &'static str,
    /// Separated by spaces.
    keys: &'static str,
    /// Empty where the action shares a line of the help with the one before it.
    pub help: &'static str,
}

impl Binding {
    pub fn default_keys(&self) -> impl Iterator<Item = &'static str> {
        self.keys.split(' ')
    }
}

/// A section of the help page.
pub struct Group {
    pub title: &'static str,
    pub bindings: &'static [Binding],
}

pub fn all_bindings() -> impl Iterator<Item = &'static Binding> {
    GROUPS.iter().flat_map(|group| group.bindings)
}

const fn bind(
    keys: &'static str,
    action: Action,
    name: &'static str,
    help: &'static str,
) -> Binding {
    Binding {
        action,
        name,
        keys,
        help,
    }
}

#[rustfmt::skip]
pub const GROUPS: &[Group] = &[
    Group { title: "Move", bindings: &[
        bind("j Down", Action::Move(Motion::Down), "down", "down, up"),
        bind("k Up", Action::Move(Motion::Up), "up", ""),
        bind("^d", Action::Move(Motion::HalfDown), "half-down", "half a page down, up"),
        bind("^u", Action::Move(Motion::HalfUp), "half-up", ""),
        bind("Space PgDn ^f", Action::Move(Motion::PageDown), "page-down", "a page down, up"),
        bind("b PgUp ^b", Action::Move(Motion::PageUp), "page-up", ""),
        bind("g Home", Action::Move(Motion::Top), "top", "first, last row"),
        bind("G End", Action::Move(Motion::Bottom), "bottom", ""),
        bind("]", Action::Block(Next), "next-block", "next, previous block"),
        bind("[", Action::Block(Previous), "previous-block", ""),
        bind("M", Action::MainLoop, "main-loop", "main loop and overview"),
        bind("1", Action::Worst(0), "first-cost", "the three worst costs"),
        bind("2", Action::Worst(1), "second-cost", ""),
        bind("3", Action::Worst(2), "third-cost", ""),
        bind("Enter", Action::Follow, "follow", "follow a branch; open"),
        bind("H ^o Backspace", Action::Back, "back", "go back"),
        bind("/", Action::Search, "search", "search; filter kernels"),
        bind("n", Action::Match(Next), "next-match", "next, previous match"),
        bind("N", Action::Match(Previous), "previous-match", ""),
        bind(":", Action::GoTo, "go-to", "go to an address or bbN"),
    ] },
    Group { title: "Registers and waits", bindings: &[
        bind("l Right", Action::Pick(Next), "pick-next", "pick a register; (un)fold"),
        bind("h Left", Action::Pick(Previous), "pick-previous", ""),
        bind("<", Action::Writer, "writer", "go to its writers, readers"),
        bind(">", Action::Reader, "reader", ""),
        bind("w", Action::Producer, "producer", "what this waits for"),
        bind("W", Action::Waiter, "waiter", "what waits for this"),
        bind("P", Action::Peak, "peak", "the peak, explained"),
        bind("e", Action::Finding(Next), "next-finding", "next, previous finding"),
        bind("E", Action::Finding(Previous), "previous-finding", ""),
    ] },
    Group { title: "Pairs", bindings: &[
        bind("p", Action::Pairs, "pairs", "show pairs and the window"),
        bind(";", Action::NarrowPairs, "narrow-pairs", "only safe, only saving ones"),
        bind(".", Action::Pair(Next), "next-pair", "next, previous pair"),
        bind(",", Action::Pair(Previous), "previous-pair", ""),
        bind("m", Action::Mark, "mark", "mark, to judge against"),
        bind("{", Action::Blocker(Previous), "blocker-above", "what stops it: above, below"),
        bind("}", Action::Blocker(Next), "blocker-below", ""),
    ] },
    Group { title: "Panes", bindings: &[
        bind("Tab", Action::Pane(Next), "next-pane", "next, previous pane or list"),
        bind("BackTab", Action::Pane(Previous), "previous-pane", ""),
        bind("z", Action::Zoom, "zoom", "zoom the pane"),
        bind("Z", Action::Fold, "fold", "fold runs; list launches"),
        bind("c", Action::Columns, "columns", "columns: values, registers"),
        bind("s", Action::Source, "source", "source, TTGIR, PTX"),
        bind("+ =", Action::Frame(Next), "frame-in", "inlined callees, callers"),
        bind("-", Action::Frame(Previous), "frame-out", ""),
        bind("v", Action::Launch, "launch", "the launch; the timeline"),
        bind("T", Action::Timeline, "timeline", ""),
        bind("L", Action::Lists, "lists", "findings…; minor ones"),
        bind("x", Action::Leftovers, "leftovers", ""),
        bind("i", Action::Details, "details", "all details, and caveats"),
    ] },
    Group { title: "Kernels and builds", bindings: &[
        bind("F", Action::Kernels, "kernels", "kernels; h l sort them"),
        bind("f", Action::Find, "find", "search all kernels"),
        bind("o", Action::Reverse, "reverse", "reverse their order"),
        bind("a", Action::Architecture, "architecture", "one architecture's kernels"),
        bind("D", Action::Diff, "diff", "the diff, side by side"),
        bind(")", Action::Change(Next), "next-change", "next, previous change"),
        bind("(", Action::Change(Previous), "previous-change", ""),
        bind("B", Action::Pin, "baseline", "pin or unpin a baseline"),
        bind("r", Action::Reload, "reload", "build and reload"),
    ] },
    Group { title: "General", bindings: &[
        bind("y", Action::Copy, "copy", "copy, from the mark if any"),
        bind("t", Action::Theme, "theme", "next theme"),
        bind("? F1", Action::Help, "help", "this help"),
        bind("Esc", Action::Cancel, "cancel", "close or cancel"),
        bind("^l", Action::Repaint, "repaint", "repaint; suspend"),
        bind("^z", Action::Suspend, "suspend", ""),
        bind("q ^c", Action::Quit, "quit", "quit"),
    ] },
];
