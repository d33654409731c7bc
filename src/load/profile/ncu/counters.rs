//! Decodes what a launch counted at each instruction.

use std::sync::Arc;

use prost::{DecodeError, Message};

use super::blocks::undecodable;
use super::launch::ReportedLaunch;
use super::messages::{self, Metric};
use super::metric_names::{Counter, MetricNames};
use crate::load::error::LoadError;
use crate::load::hash::content_hash;
use crate::load::input::Input;
use crate::load::listing::sass::layout;
use crate::model::{Heat, Profile, Target};

/// A report that has been listed, and from which counters can still be read.
#[derive(Debug)]
pub struct Report {
    pub(super) input: Input,
    pub(super) names: MetricNames,
}

/// One function's part in one launch.
#[derive(Clone, Debug)]
pub struct Run {
    pub(super) report: Arc<Report>,
    pub launch: Arc<ReportedLaunch>,
    /// Where the function lay in the GPU's memory; `None` where the report does not tell.
    pub(super) address: Option<u64>,
    pub(super) target: Target,
    /// The function's instructions, with the padding.
    pub(super) size: usize,
}

impl Run {
    pub fn has_counters(&self) -> bool {
        self.launch.has_counters && self.address.is_some()
    }

    /// Has no counts where `has_counters` is false.
    pub fn profile(&self) -> Result<Profile, LoadError> {
        let (Some(address), Some(generation)) = (self.address, self.target.generation()) else {
            return Ok(Profile::default());
        };
        let mut buffer = Vec::new();
        let bytes = self.launch.bytes.clone();
        let encoded = self.report.input.read(bytes, &mut buffer)?;
        if content_hash(encoded) != self.launch.hash {
            return Err(LoadError::Changed);
        }
        let function = Function {
            address,
            offsets: layout::addresses(generation, self.size),
        };
        decode(encoded, &self.report.names, &function)
            .map_err(|_| undecodable(self.launch.bytes.start))
    }
}

struct Function {
    address: u64,
    /// Of each instruction, ascending.
    offsets: Vec<u32>,
}

impl Function {
    /// Which of its instructions lies at an address in memory.
    fn position_of(&self, address: u64) -> Option<usize> {
        let offset = u32::try_from(address.checked_sub(self.address)?).ok()?;
        self.offsets.binary_search(&offset).ok()
    }
}

fn decode(
    encoded: &[u8],
    names: &MetricNames,
    function: &Function,
) -> Result<Profile, DecodeError> {
    let metrics = names.pick(messages::Launch::decode(encoded)?.metrics)?;
    let mut heats = vec![Heat::default(); function.offsets.len()];
    let mut elsewhere = Heat::default();
    for (&counter, metric) in &metrics.counters {
        // A report leaves most zeros out.
        for heat in &mut heats {
            add(heat, counter, 0);
        }
        for instance in Metric::decode(&**metric)?.instances {
            let Some(count) = instance.value.and_then(|value| value.count()) else {
                continue;
            };
            let address = instance.key.and_then(|key| key.count());
            match address.and_then(|address| function.position_of(address)) {
                Some(position) => add(&mut heats[position], counter, count),
                None => add(&mut elsewhere, counter, count),
            }
        }
    }
    // Before release 2021.2, the samples come only by their reason.
    let has_reasons = (metrics.counters.keys()).any(|it| matches!(it, Counter::Stalled(_)));
    if has_reasons {
        for heat in heats.iter_mut().chain([&mut elsewhere]) {
            heat.samples = heat.samples.or(Some(heat.stalls.total()));
        }
    }
    let mut profile = Profile::new(heats);
    profile.elsewhere = elsewhere;
    Ok(profile)
}

fn add(heat: &mut Heat, counter: Counter, count: u64) {
    let total: &mut u64 = match counter {
        Counter::Stalled(reason) => return heat.stalls.add(reason, count),
        Counter::Samples => heat.samples.get_or_insert(0),
        Counter::Executed => heat.executed.get_or_insert(0),
        Counter::Threads => heat.threads.get_or_insert(0),
        // An instruction that did not touch such memory has no traffic at all.
        _ if count == 0 => return,
        Counter::Sectors => &mut heat.sectors.get_or_insert_default().actual,
        Counter::Wavefronts => &mut heat.wavefronts.get_or_insert_default().actual,
        Counter::IdealSectors => heat.sectors.get_or_insert_default().ideal.get_or_insert(0),
        Counter::IdealWavefronts => {
            let wavefronts = heat.wavefronts.get_or_insert_default();
            wavefronts.ideal.get_or_insert(0)
        }
    };
    *total = total.saturating_add(count);
}
