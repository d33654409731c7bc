//! Works on many kernels over all cores, and hands the results on in order.
//!
//! Kernels are grouped into *shares*, each of which one core has disassembled in one run of the tool.
//! Shares are grouped into *rounds*, whose results are held in memory until the round ends.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use crate::load::{Cache, Entry, LoadError, Loader, Options};

/// Instructions for one run of nvdisasm: enough to repay its start, and few enough to bound memory.
const MAX_SHARE: usize = 150_000;

/// Consecutive kernels that one core reads together.
type Share<'a> = &'a [Arc<Entry>];

/// Turns each kernel into a result with `digest`, on any core. `digest` reads it with the loader that it is given.
/// The results go to `sink` in the order of `entries`.
pub fn for_each<T: Send, E: From<LoadError>>(
    entries: &[Arc<Entry>],
    loader: &Loader,
    digest: impl Fn(&Loader, &Entry) -> Result<T, LoadError> + Sync,
    mut sink: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let total = instruction_count(entries);
    let is_long = total > MAX_SHARE || entries.iter().any(|it| it.needs_tool(loader.options));
    let mut done = 0;
    for round in rounds(shares(entries, loader.options)) {
        if is_long {
            (loader.progress)(format!("reading kernels: {}%", 100 * done / total.max(1)));
        }
        done += round
            .iter()
            .map(|share| instruction_count(share))
            .sum::<usize>();
        // The largest go first, so that no core is left with one at the end.
        let mut by_size: Vec<usize> = (0..round.len()).collect();
        by_size.sort_by_key(|&position| Reverse(instruction_count(round[position])));
        let by_position: BTreeMap<usize, Result<Vec<T>, LoadError>> = by_size
            .into_iter()
            .par_bridge()
            .map(|position| (position, digest_share(round[position], loader, &digest)))
            .collect();
        // The results may go to the same terminal.
        (loader.progress)(String::new());
        for results in by_position.into_values() {
            for result in results? {
                sink(result)?;
            }
        }
    }
    Ok(())
}

fn digest_share<T: Send>(
    share: Share,
    loader: &Loader,
    digest: &(impl Fn(&Loader, &Entry) -> Result<T, LoadError> + Sync),
) -> Result<Vec<T>, LoadError> {
    // With a cache of its own, the share's disassembly is freed as soon as it is done.
    let loader = Loader {
        cache: &Cache::default(),
        progress: &|_| {},
        ..*loader
    };
    loader.prepare(share)?;
    share
        .par_iter()
        .map(|entry| digest(&loader, entry))
        .collect()
}

fn instruction_count(entries: &[Arc<Entry>]) -> usize {
    entries.iter().map(|entry| entry.size).sum()
}

/// Splits the kernels into shares of about one size, the same number for each core.
/// A kernel that needs no tool has nothing to gain from company, so it ends its share.
fn shares<'a>(entries: &'a [Arc<Entry>], options: &Options) -> Vec<Share<'a>> {
    let total = instruction_count(entries);
    let cores = rayon::current_num_threads();
    let shares_per_core = total.div_ceil(MAX_SHARE * cores).max(1);
    let goal = total.div_ceil(shares_per_core * cores);

    let mut shares = Vec::new();
    let mut start = 0;
    let mut size = 0;
    for (position, entry) in entries.iter().enumerate() {
        size += entry.size;
        let is_last = position + 1 == entries.len();
        if size >= goal || !entry.needs_tool(options) || is_last {
            shares.push(&entries[start..=position]);
            start = position + 1;
            size = 0;
        }
    }
    shares
}

/// Ends each round as soon as every core has had work, and there was enough of it to repay the wait.
fn rounds(shares: Vec<Share>) -> Vec<Vec<Share>> {
    let mut rounds = Vec::new();
    let mut round = Vec::new();
    let mut size = 0;
    for share in shares {
        round.push(share);
        size += instruction_count(share);
        if round.len() >= rayon::current_num_threads() && size >= MAX_SHARE {
            rounds.push(round);
            round = Vec::new();
            size = 0;
        }
    }
    if !round.is_empty() {
        rounds.push(round);
    }
    rounds
}
