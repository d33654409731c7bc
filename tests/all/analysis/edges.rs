//! Holds the edges of the control-flow graph against `nvdisasm -bbcfg`.

use std::collections::{BTreeMap, BTreeSet};

use cubinscope::model::{FlowKind, InstId};
use cubinscope::rules::Checked;
use regex::Regex;

/// The instructions that can run next, with each call taken to return.
pub fn successors(analysis: &Checked, at: InstId) -> Vec<InstId> {
    let block = analysis.cfg.block_around(at);
    if at != block.last() {
        return vec![at + 1];
    }
    let next_blocks = block.succs.iter();
    next_blocks
        .map(|&next| analysis.cfg.blocks[next].insts.start)
        .collect()
}

/// From the address of a block's last instruction to the first addresses of its successors.
type Edges = BTreeMap<u32, BTreeSet<u32>>;

/// By the kernel's name. A subroutine has a cluster of its own, with a name that starts with `$`.
fn drawn_edges(dot: &str) -> BTreeMap<&str, Edges> {
    let address = Regex::new(r"(?:\\l|>)([0-9a-f]{4,}):").unwrap();
    let mut kernels = BTreeMap::new();
    for cluster in dot.split("subgraph \"cluster_").skip(1) {
        let mut spans = BTreeMap::new();
        let mut arrows = Vec::new();
        let mut node = "";
        for line in cluster.lines().skip(1) {
            let quoted: Vec<&str> = line.split('"').collect();
            if line.starts_with("[label") {
                let addresses = address
                    .captures_iter(line)
                    .map(|it| u32::from_str_radix(&it[1], 16).unwrap());
                let addresses: Vec<u32> = addresses.collect();
                spans.extend(
                    addresses
                        .first()
                        .zip(addresses.last())
                        .map(|(&first, &last)| (node, first..=last)),
                );
            } else if line.contains(" -> ") {
                arrows.push((quoted[1], quoted[3]));
            } else if line.starts_with('"') {
                node = quoted[1];
            }
        }
        let mut edges: Edges = spans
            .values()
            .map(|span| (*span.end(), BTreeSet::new()))
            .collect();
        for (from, to) in arrows {
            if let (Some(from), Some(to)) = (spans.get(from), spans.get(to)) {
                edges.entry(*from.end()).or_default().insert(*to.start());
            }
        }
        kernels.insert(cluster.split('"').next().unwrap(), edges);
    }
    kernels
}

/// Returns how many block ends were compared, and adds a line to `faults` for each that differs.
pub fn compare(analyses: &[Checked], dot: &str, faults: &mut Vec<String>) -> usize {
    let drawn = drawn_edges(dot);
    let mut compared = 0;
    for analysis in analyses {
        let kernel = &analysis.kernel;
        for (&addr, theirs) in drawn.get(kernel.name.as_str()).into_iter().flatten() {
            let at = kernel.at_or_after(addr).unwrap();
            // nvdisasm draws no edge from a return, and none from a call that it takes not to return.
            if matches!(
                kernel.insts[at].flow.kind,
                FlowKind::Call | FlowKind::Return
            ) {
                continue;
            }
            let ours: BTreeSet<u32> = successors(analysis, at)
                .into_iter()
                .map(|to| kernel.insts[to].addr)
                .collect();
            if ours != *theirs {
                faults.push(format!(
                    "{} {} {addr:#x}: edges {ours:x?}, nvdisasm {theirs:x?}",
                    kernel.target, kernel.name
                ));
            }
            compared += 1;
        }
    }
    compared
}
