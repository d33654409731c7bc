//! The `estimate` of a kernel, and of the change between two builds.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::estimate::{self, SAMPLES};
use crate::model::{InstId, Kernel};
use crate::words;

#[derive(Serialize)]
pub struct Estimate {
    cycles: u64,
    ns: u64,
    gpu: &'static str,
    grid: [u32; 3],
    block: [u32; 3],
    limit: &'static str,
    busy: BTreeMap<&'static str, f64>,
    flops: u64,
    dram_bytes: u64,
    stalls: BTreeMap<&'static str, f64>,
    is_guess: bool,
    assumes: Vec<String>,
}

impl Estimate {
    pub fn of(kernel: &Kernel, estimate: &estimate::Estimate) -> Estimate {
        let stalls = estimate.profile.launch_total().stalls;
        Estimate {
            cycles: estimate.cycles.round() as u64,
            ns: estimate.ns().round() as u64,
            gpu: estimate.launch.gpu_name.as_str(),
            grid: estimate.launch.grid.sizes(),
            block: estimate.launch.block.sizes(),
            limit: estimate.bottleneck.name(),
            busy: estimate
                .busy
                .iter()
                .map(|&(unit, share)| (unit.name(), rounded(share)))
                .collect(),
            flops: estimate.flops.round() as u64,
            dram_bytes: estimate.dram_bytes.round() as u64,
            stalls: stalls
                .iter()
                .map(|it| (it.reason.name(), share(it.samples)))
                .collect(),
            is_guess: estimate.is_guess(),
            assumes: words::estimate::assumptions(kernel, estimate),
        }
    }
}

#[derive(Serialize)]
pub struct Share {
    share: f64,
}

impl Share {
    pub fn of(estimate: &estimate::Estimate, at: InstId) -> Share {
        Share {
            share: share(estimate.profile.at(at).samples.unwrap_or(0)),
        }
    }
}

#[derive(Serialize)]
pub struct Verdict {
    verdict: &'static str,
    ratio: Option<f64>,
    is_guess: bool,
}

impl Verdict {
    pub fn of(old: &estimate::Estimate, new: &estimate::Estimate) -> Verdict {
        let change = estimate::Change::between(old, new);
        Verdict {
            verdict: change.verdict().name(),
            ratio: change.ratio.map(rounded),
            is_guess: old.is_guess() || new.is_guess(),
        }
    }
}

fn share(samples: u64) -> f64 {
    samples as f64 / SAMPLES as f64
}

fn rounded(number: f64) -> f64 {
    (number * 1e4).round() / 1e4
}
