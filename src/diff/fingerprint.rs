//! Hashes each instruction with the def-use graph around it.
//!
//! This is colour refinement, as in the Weisfeiler-Leman test: each round hashes an instruction
//! together with the hashes that its neighbours had in the round before. A kernel may have
//! hundreds of `FFMA R, R, R, R`, but few that also have the same neighbours three steps out.

use index_vec::{IndexVec, index_vec};

use super::graph::{Edge, Graph, Towards};
use super::nodes::hash;
use crate::model::InstId;

/// How many steps along edges a fingerprint can see.
const ROUNDS: usize = 3;

/// A hash for each instruction. Instructions with equal hashes look alike.
pub type Fingerprints = IndexVec<InstId, u64>;

/// Several sets of fingerprints, from those that see the furthest to those of the shape alone.
pub fn finest_first(graph: &Graph, edges: &[Edge]) -> Vec<Fingerprints> {
    let mut shapes = Fingerprints::new();
    let mut with_loop_depth = Fingerprints::new();
    for (at, node) in graph.nodes.iter_enumerated() {
        shapes.push(node.shape);
        with_loop_depth.push(hash((node.shape, graph.analysis.loop_depth(at))));
    }

    let mut levels = vec![shapes];
    let mut finest = with_loop_depth;
    for _ in 0..ROUNDS {
        let finer = refine(&finest, edges);
        levels.push(finest);
        finest = finer;
    }
    levels.push(finest);
    levels.reverse();
    levels
}

/// Fingerprints that see one step further.
fn refine(known: &Fingerprints, edges: &[Edge]) -> Fingerprints {
    // The neighbours' hashes are summed, so that their order plays no part.
    let mut sums = index_vec![0_u64; known.len()];
    for &Edge { def, user, label } in edges {
        sums[user] = sums[user].wrapping_add(hash((Towards::Def, label, known[def])));
        sums[def] = sums[def].wrapping_add(hash((Towards::User, label, known[user])));
    }
    known
        .indices()
        .map(|at| hash((known[at], sums[at])))
        .collect()
}
