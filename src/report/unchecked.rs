//! Sums up, over all kernels of a file, what `check` could not check.

use std::mem::{Discriminant, discriminant};

use crate::model::{Caveat, short_name};
use crate::rules::{Checked, Doubt, FindingKind, Gap};
use crate::words::caveats;
use crate::words::text::count;

/// A gap without its instructions, which differ from kernel to kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reason {
    Caveat(Caveat),
    Doubt(Doubt),
    Chip(Discriminant<Gap>),
}

/// The kernels in which some kinds were not checked in full, for one reason.
#[derive(Debug)]
struct Group {
    reason: Reason,
    kinds: Vec<FindingKind>,
    kernels: usize,
    /// The first of the kernels, and the reason as it holds there.
    kernel: String,
    why: String,
}

#[derive(Debug, Default)]
pub struct Unchecked {
    groups: Vec<Group>,
}

impl Unchecked {
    /// The gaps of one kernel in the kinds that are wanted.
    pub fn of(checked: &Checked, is_wanted: impl Fn(FindingKind, Gap) -> bool) -> Unchecked {
        let kernel = &checked.kernel;
        let mut groups: Vec<Group> = Vec::new();
        for (kind, coverage) in checked.unchecked() {
            for &gap in coverage.gaps().iter().filter(|&&gap| is_wanted(kind, gap)) {
                let reason = match gap {
                    Gap::Caveat(caveat) => Reason::Caveat(caveat),
                    Gap::At { doubt, .. } => Reason::Doubt(doubt),
                    Gap::Amd | Gap::BeforeSm(_) | Gap::NoEstimate | Gap::NoGrid => {
                        Reason::Chip(discriminant(&gap))
                    }
                };
                let why = caveats::gap(kernel, gap);
                match groups.iter_mut().find(|group| group.why == why) {
                    Some(group) => group.kinds.push(kind),
                    None => groups.push(Group {
                        reason,
                        kinds: vec![kind],
                        kernels: 1,
                        kernel: format!("{} for {}", short_name(&kernel.name), kernel.target),
                        why,
                    }),
                }
            }
        }
        Unchecked { groups }
    }

    pub fn add(&mut self, other: Unchecked) {
        for new in other.groups {
            let mut groups = self.groups.iter_mut();
            match groups.find(|it| it.reason == new.reason && it.kinds == new.kinds) {
                Some(group) => group.kernels += new.kernels,
                None => self.groups.push(new),
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// `missing-wait was not checked in full in gemm for sm_86 and 3 other kernels: the listing has no control codes`
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.groups.iter().map(|group| {
            let verb = if group.kinds.len() == 1 {
                "was"
            } else {
                "were"
            };
            let others = match group.kernels - 1 {
                0 => String::new(),
                others => format!(", nor in {}", count(others, "other kernel")),
            };
            let kinds = caveats::kind_names(&group.kinds);
            format!(
                "{kinds} {verb} not checked in full in {}{others}: {}",
                group.kernel, group.why
            )
        })
    }
}
