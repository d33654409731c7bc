//! Analyses many kernels over all cores, and hands the results on in order.

use std::sync::Arc;

use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::load::{Cache, Entry, LoadError, Loader};

/// Instructions for one run of nvdisasm: enough to repay its start, and few enough to bound memory.
const MAX_SHARE: usize = 150_000;

/// Consecutive kernels that one core reads together.
fn shares(entries: &[Arc<Entry>]) -> Vec<&[Arc<Entry>]> {
    let total: usize = entries.iter().map(|entry| entry.size).sum();
    let cores = rayon::current_num_threads();
    let goal = total.div_ceil(total.div_ceil(MAX_SHARE * cores).max(1) * cores);
    let (mut shares, mut start, mut size) = (Vec::new(), 0, 0);
    for (at, entry) in entries.iter().enumerate() {
        size += entry.size;
        if size >= goal || !entry.needs_tool() || at + 1 == entries.len() {
            shares.push(&entries[start..=at]);
            (start, size) = (at + 1, 0);
        }
    }
    shares
}

/// A round's results are held in memory until it ends, so it ends once every core has had work.
fn rounds<'a>(shares: &'a [&'a [Arc<Entry>]]) -> impl Iterator<Item = &'a [&'a [Arc<Entry>]]> {
    let (mut count, mut size) = (0, 0);
    shares.split_inclusive(move |share| {
        (count, size) = (count + 1, size + share.iter().map(|entry| entry.size).sum::<usize>());
        let is_full = count >= rayon::current_num_threads() && size >= MAX_SHARE;
        (count, size) = if is_full { (0, 0) } else { (count, size) };
        is_full
    })
}

pub fn for_each<T: Send, E: From<LoadError>>(
    entries: &[Arc<Entry>],
    loader: &Loader,
    digest: impl Fn(&Entry, Analysis) -> T + Sync,
    mut sink: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    for round in rounds(&shares(entries)) {
        let digest_share = |share: &&[Arc<Entry>]| {
            let reader = Loader { cache: &Cache::default(), ..*loader };
            reader.prepare(share)?;
            share.par_iter().map(|entry| Ok(digest(entry, Analysis::of(reader.read(entry)?)))).collect()
        };
        let results: Vec<Result<Vec<T>, LoadError>> =
            round.par_iter().with_max_len(1).map(digest_share).collect();
        for result in results {
            result?.into_iter().try_for_each(&mut sink)?;
        }
    }
    Ok(())
}
