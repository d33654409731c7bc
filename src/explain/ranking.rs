//! The builds of one kernel in the order of their estimated times, for the same work.

use rustc_hash::FxHashMap;

use crate::estimate::Digest;
use crate::load::Entry;
use crate::model::base_name;

/// So many of the first are worth timing. On a public sweep, the fastest was among them.
pub const SHORTLIST: usize = 5;

#[derive(Clone, Copy, Debug)]
pub struct Standing {
    pub digest: Digest,
    /// For the work of the kernel's first build. `None` where it cannot be told how that compares.
    pub ns: Option<f64>,
    /// From 1, among the builds of its kernel. Identical builds have the same.
    pub rank: Option<usize>,
    /// The position of an earlier build with the same code and launch.
    pub same_as: Option<usize>,
}

/// Has a place for each of `builds`, which is empty for one with no estimate.
pub fn standings(builds: &[(&Entry, Option<Digest>)]) -> Vec<Option<Standing>> {
    let mut kernels: FxHashMap<_, Vec<(usize, Digest)>> = FxHashMap::default();
    for (position, (entry, digest)) in builds.iter().enumerate() {
        kernels
            .entry((base_name(&entry.name), entry.target))
            .or_default()
            .extend(digest.map(|it| (position, it)));
    }
    let mut standings = vec![None; builds.len()];
    for own in kernels.into_values() {
        let reference = own
            .iter()
            .map(|(_, it)| it)
            .find(|it| it.work_over(it).is_some());
        let mut firsts = FxHashMap::default();
        let mut standing = |&(position, digest): &(usize, Digest)| {
            let identity = (
                builds[position].0.code_key,
                digest.grid,
                digest.block,
                digest.ns.to_bits(),
            );
            let first = *firsts.entry(identity).or_insert(position);
            let ns = reference
                .and_then(|it| digest.work_over(it))
                .map(|work| digest.ns / work);
            (
                position,
                Standing {
                    digest,
                    ns,
                    rank: None,
                    same_as: (first != position).then_some(first),
                },
            )
        };
        let mut sorted: Vec<(usize, Standing)> = own.iter().map(&mut standing).collect();
        let order = |(position, it): &(usize, Standing)| {
            (
                it.ns.map_or(u64::MAX, f64::to_bits),
                it.same_as.unwrap_or(*position),
            )
        };
        sorted.sort_by_key(order);
        let mut rank = 0;
        for (position, standing) in sorted {
            rank += usize::from(standing.same_as.is_none());
            standings[position] = Some(Standing {
                rank: standing.ns.map(|_| rank),
                ..standing
            });
        }
    }
    standings
}
