//! Which lists there are, and their columns.

use strum::{IntoStaticStr, VariantArray};

use crate::session::Analysed;

/// In the order of the tabs, which show these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
pub enum ListKind {
    Findings,
    /// The causes of a profile's samples.
    Hot,
    Loads,
    Pairs,
    Peak,
    Spills,
    /// Its instructions, as the profiler counted them.
    Counts,
    /// The findings that the other lists and the margin leave out.
    Leftovers,
    Builds,
}

pub struct Heading {
    pub title: &'static str,
    pub width: Width,
}

#[derive(Clone, Copy)]
pub enum Width {
    /// So many cells, with the space between this column and the next.
    AtLeast(usize),
    /// For a source line, which keeps its number where its file is cut. With no line info it takes no room.
    OfLine,
    RestOfRow,
}

fn column(title: &'static str, width: usize) -> Heading {
    Heading {
        title,
        width: Width::AtLeast(width),
    }
}

fn line_column() -> Heading {
    Heading {
        title: "line",
        width: Width::OfLine,
    }
}

fn rest(title: &'static str) -> Heading {
    Heading {
        title,
        width: Width::RestOfRow,
    }
}

impl ListKind {
    pub fn title(self) -> &'static str {
        self.into()
    }

    /// The tabs that a kernel has.
    pub fn all_for(kernel: &Analysed) -> Vec<ListKind> {
        let mut kinds = ListKind::VARIANTS.to_vec();
        if kernel.measured().is_none() {
            kinds.retain(|&kind| kind != ListKind::Counts);
        }
        kinds
    }

    pub fn first_for(kernel: &Analysed) -> ListKind {
        match kernel.measured() {
            Some(_) if kernel.analysis().notable_count() == 0 => ListKind::Hot,
            _ => ListKind::Findings,
        }
    }

    /// With a profile, the lists that it ranks start with a column for the measured cost.
    pub fn headings(self, kernel: &Analysed) -> Vec<Heading> {
        let mut headings = self.own_headings();
        if kernel.measured().is_some() {
            match self {
                ListKind::Loads => headings.insert(0, column("cost", 6)),
                ListKind::Findings | ListKind::Leftovers => {
                    headings.insert(0, column("samples", 8))
                }
                ListKind::Pairs => headings.insert(0, column("runs", 7)),
                _ => {}
            }
        }
        headings
    }

    fn own_headings(self) -> Vec<Heading> {
        match self {
            ListKind::Loads => vec![
                column("to wait", 8),
                column("load", 14),
                line_column(),
                column("loop", 18),
                rest("the dependence that holds it down"),
            ],
            ListKind::Pairs => vec![
                column("saves", 6),
                column("depth", 6),
                column("pair", 26),
                rest("swap"),
            ],
            ListKind::Findings | ListKind::Leftovers => vec![
                column("saves", 6),
                column("at", 7),
                column("kind", 23),
                rest(""),
            ],
            ListKind::Peak => vec![
                column("value", 20),
                line_column(),
                column("written by", 16),
                column("next use", 16),
                rest(""),
            ],
            ListKind::Spills => vec![column("stores", 9), column("reloads", 9), rest("where")],
            ListKind::Hot => vec![column("share", 6), column("reason", 17), rest("")],
            ListKind::Counts => vec![
                column("samples", 10),
                column("executed", 12),
                column("lanes", 6),
                column("at", 7),
                rest(""),
            ],
            ListKind::Builds => vec![
                column("build", 6),
                column("after", 8),
                column("regs", 5),
                column("peak", 5),
                column("insts", 7),
                column("spills", 12),
                column("occ", 6),
                column("time", 9),
                rest(""),
            ],
        }
    }
}
