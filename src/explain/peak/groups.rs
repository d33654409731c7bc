//! Sums the values at the peak up in a few groups, by what they are for and by their source line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Value;
use super::purpose::Purpose;
use crate::analysis::Analysis;
use crate::analysis::flow::frames::FrameShift;
use crate::model::SourceLine;

/// A group has at least this many registers, and at least one in this many of them all.
const LEAST_REGISTERS: usize = 2;
const LEAST_PART: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupName {
    pub purpose: Purpose,
    /// `None` for values from several lines.
    pub line: Option<SourceLine>,
    /// The opcode of their writers, for values that have neither a purpose nor a line to go by.
    pub written_by: Option<&'static str>,
}

impl GroupName {
    const OTHERS: GroupName = GroupName {
        purpose: Purpose::Other,
        line: None,
        written_by: None,
    };

    pub fn is_others(&self) -> bool {
        *self == GroupName::OTHERS
    }
}

#[derive(Clone, Debug)]
pub struct Group {
    pub name: GroupName,
    /// In the order in which they were given.
    pub values: Vec<Value>,
}

impl Group {
    /// Registers or spill slots.
    pub fn size(&self) -> usize {
        self.values.iter().map(|value| value.places.len()).sum()
    }
}

/// The largest purpose comes first, with its largest group first. The others and the spill slots come last.
pub fn of(analysis: &Analysis, values: &[Value], shift: FrameShift) -> Vec<Group> {
    let least = LEAST_REGISTERS.max(usize::from(analysis.liveness.peak.live) / LEAST_PART);
    let mut names = Vec::new();
    for value in values {
        let line = match (value.purpose, value.named_by) {
            (Purpose::Address | Purpose::Spilled, _) | (_, None) => None,
            (_, Some(at)) => analysis.frames().line_of(analysis, at, shift).cloned(),
        };
        let purpose = value.purpose;
        let writer = value
            .named_by
            .filter(|_| purpose == Purpose::Other && line.is_none());
        let written_by = writer.map(|at| analysis.kernel.insts[at].name());
        names.push(GroupName {
            purpose,
            line,
            written_by,
        });
    }
    // A group that is too small loses its line and, if it is still too small, its purpose.
    merge_small(values, &mut names, least, |name| name.line = None);
    merge_small(values, &mut names, least, |name| {
        if name.purpose != Purpose::Spilled {
            *name = GroupName::OTHERS;
        }
    });

    let mut by_name: BTreeMap<GroupName, Vec<Value>> = BTreeMap::new();
    let mut purpose_sizes: BTreeMap<Purpose, usize> = BTreeMap::new();
    for (name, value) in names.into_iter().zip(values) {
        if !name.is_others() {
            *purpose_sizes.entry(name.purpose).or_default() += value.places.len();
        }
        by_name.entry(name).or_default().push(value.clone());
    }
    let mut groups: Vec<Group> = by_name
        .into_iter()
        .map(|(name, values)| Group { name, values })
        .collect();
    groups.sort_by_key(|group| {
        let name = &group.name;
        (
            name.purpose == Purpose::Spilled,
            name.is_others(),
            Reverse(purpose_sizes.get(&name.purpose)),
            name.purpose,
            name.line.is_none(),
            Reverse(group.size()),
        )
    });
    groups
}

/// Renames each value whose name is shared by fewer than `least` places.
fn merge_small(
    values: &[Value],
    names: &mut [GroupName],
    least: usize,
    rename: impl Fn(&mut GroupName),
) {
    let mut sizes: BTreeMap<GroupName, usize> = BTreeMap::new();
    for (name, value) in names.iter().zip(values) {
        *sizes.entry(name.clone()).or_default() += value.places.len();
    }
    for name in names {
        if sizes[name] < least {
            rename(name);
        }
    }
}
