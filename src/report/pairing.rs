//! Pairs the kernels of two inputs.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diff::names::{self, KernelName};
use crate::load::Entry;

/// A kernel before and after. One side is `None` where it was added or removed.
#[derive(Clone)]
pub struct Pairing {
    pub old: Option<Arc<Entry>>,
    pub new: Option<Arc<Entry>>,
}

/// The new kernels in their order, and then the removed ones.
pub fn pair(old: &[Arc<Entry>], new: &[Arc<Entry>]) -> Vec<Pairing> {
    // For each new kernel, the position of its partner in `old`.
    // Static kernels of several files can share a name, so identical kernels find each other first.
    let mut partners = identical_partners(old, new);

    pair_builds_of_sweeps(old, new, &mut partners);

    // A build of a sweep that has no partner by now has none of its configuration.
    let swept = swept_names(old, new);
    let mut old_left = unpaired_old(old.len(), &partners);
    old_left.retain(|&position| !swept.contains(old[position].name.as_str()));
    let mut new_left: Vec<usize> = (0..new.len()).collect();
    new_left.retain(|&position| {
        partners[position].is_none() && !swept.contains(new[position].name.as_str())
    });
    let by_name = names::pair(&names_at(old, &old_left), &names_at(new, &new_left));
    for (position, partner) in new_left.into_iter().zip(by_name) {
        partners[position] = partner.map(|index| old_left[index]);
    }

    let mut pairings = Vec::new();
    for (entry, partner) in new.iter().zip(&partners) {
        pairings.push(Pairing {
            old: partner.map(|position| old[position].clone()),
            new: Some(entry.clone()),
        });
    }
    for position in unpaired_old(old.len(), &partners) {
        pairings.push(Pairing {
            old: Some(old[position].clone()),
            new: None,
        });
    }
    pairings
}

/// Gives each Triton build that lacks a partner the newest old build of its configuration.
fn pair_builds_of_sweeps(old: &[Arc<Entry>], new: &[Arc<Entry>], partners: &mut [Option<usize>]) {
    for (entry, partner) in new.iter().zip(partners) {
        if partner.is_none() && entry.configuration.is_some() {
            *partner = old.iter().position(|it| it.is_build_of(entry));
        }
    }
}

/// The kernels that either side has in more than one configuration.
fn swept_names<'a>(old: &'a [Arc<Entry>], new: &'a [Arc<Entry>]) -> FxHashSet<&'a str> {
    let mut swept = FxHashSet::default();
    for side in [old, new] {
        let mut first_seen = FxHashMap::default();
        for entry in side {
            if let Some(configuration) = &entry.configuration
                && *first_seen.entry(&entry.name).or_insert(configuration) != configuration
            {
                swept.insert(entry.name.as_str());
            }
        }
    }
    swept
}

/// For each new kernel, the position of an old one with the same name, configuration and code.
fn identical_partners(old: &[Arc<Entry>], new: &[Arc<Entry>]) -> Vec<Option<usize>> {
    let mut positions = FxHashMap::default();
    for (position, entry) in old.iter().enumerate() {
        positions.insert(
            (&entry.name, &entry.configuration, entry.code_key),
            position,
        );
    }
    new.iter()
        .map(|entry| positions.remove(&(&entry.name, &entry.configuration, entry.code_key)))
        .collect()
}

/// The positions of the old kernels that are no new kernel's partner.
fn unpaired_old(old_count: usize, partners: &[Option<usize>]) -> Vec<usize> {
    let mut is_paired = vec![false; old_count];
    for &position in partners.iter().flatten() {
        is_paired[position] = true;
    }
    (0..old_count)
        .filter(|&position| !is_paired[position])
        .collect()
}

fn names_at<'a>(entries: &'a [Arc<Entry>], positions: &[usize]) -> Vec<KernelName<'a>> {
    let mut names = Vec::new();
    for &position in positions {
        let entry = &entries[position];
        names.push(KernelName {
            name: &entry.name,
            target: entry.target,
        });
    }
    names
}
