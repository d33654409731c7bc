//! Which sector or bank each lane of an access hits.

use std::collections::BTreeSet;

use crate::analysis::Analysis;
use crate::analysis::values::lanes::Memory;
use crate::machine::{BANK_BYTES, Request, SECTOR_BYTES};
use crate::model::{InstId, lanes_in};

/// Of the predicted request that wastes the most.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Footprint {
    pub memory: Memory,
    /// Each active lane's first bank, or its sector, counted among those that are touched.
    pub hits: Vec<Option<usize>>,
    /// For each bank, the words that it has to give. For each sector, the bytes that are used.
    pub loads: Vec<u32>,
    /// The load that fills a bar.
    pub full_load: u32,
}

pub fn footprints(analysis: &Analysis, at: InstId) -> Vec<Footprint> {
    let global = analysis.lanes.at(at, Memory::Global);
    let shared = analysis.lanes.at(at, Memory::Shared);
    let mut footprints = Vec::from_iter(global.map(|it| in_sectors(&it.example)));
    footprints.extend(shared.map(|it| in_banks(&it.example)));
    footprints
}

fn in_sectors(request: &Request) -> Footprint {
    let addresses: BTreeSet<u32> = request
        .active_lanes()
        .map(|it| request.addresses[it])
        .collect();
    let mut sectors = Vec::new();
    let mut loads = Vec::new();
    for address in addresses {
        if sectors.last() != Some(&(address / SECTOR_BYTES)) {
            sectors.push(address / SECTOR_BYTES);
            loads.push(0);
        }
        loads[sectors.len() - 1] += request.bytes;
    }
    let mut hits = vec![None; request.addresses.len()];
    for lane in request.active_lanes() {
        hits[lane] = sectors
            .binary_search(&(request.addresses[lane] / SECTOR_BYTES))
            .ok();
    }
    Footprint {
        memory: Memory::Global,
        hits,
        loads,
        full_load: SECTOR_BYTES,
    }
}

fn in_banks(request: &Request) -> Footprint {
    /// So that an access with no conflict is a low line.
    const LEAST_FULL_LOAD: u32 = 8;
    let phases = request.phases();
    let mut hits = vec![None; request.addresses.len()];
    let mut loads = vec![0; phases.banks as usize];
    // Only lanes of one phase conflict, so a bank's load is that of its busiest phase.
    for lanes in phases.lanes {
        let mut words = BTreeSet::new();
        for lane in lanes_in(lanes) {
            let first = request.addresses[lane] / BANK_BYTES;
            hits[lane] = Some((first % phases.banks) as usize);
            words.extend(first..first + request.bytes.div_ceil(BANK_BYTES));
        }
        for (bank, load) in loads.iter_mut().enumerate() {
            let in_bank = words
                .iter()
                .filter(|&&word| word % phases.banks == bank as u32);
            *load = (in_bank.count() as u32).max(*load);
        }
    }
    Footprint {
        memory: Memory::Shared,
        hits,
        full_load: loads.iter().copied().fold(LEAST_FULL_LOAD, u32::max),
        loads,
    }
}
