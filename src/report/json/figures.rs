//! The figures of a kernel as a whole, which every command's line has.

use serde::Serialize;

use crate::analysis::Certainty;
use crate::analysis::registers::occupancy;
use crate::explain::{figures, peak, ptx};
use crate::rules::Checked;
use crate::words::caveats;

#[derive(Serialize)]
pub struct Figures {
    registers: Option<u32>,
    accumulator_registers: Option<u32>,
    scalar_registers: Option<u32>,
    scalar_spills: Option<u32>,
    peak: Option<u16>,
    peak_needed: Option<u16>,
    spill_store_bytes: Option<u32>,
    spill_load_bytes: Option<u32>,
    spill_slots: Option<u16>,
    spills_inferred: Option<bool>,
    stack_bytes: Option<u32>,
    shared_bytes: Option<u32>,
    dynamic_shared_bytes: Option<u32>,
    block_size: Option<u32>,
    occupancy: Option<Occupancy>,
    register_budgets: Option<Vec<u32>>,
    ptx_virtual_registers: Option<usize>,
    debug_build: Option<&'static str>,
    caveats: Vec<&'static str>,
}

impl Figures {
    pub fn of(analysis: &Checked) -> Figures {
        let figures = figures::Figures::of(analysis);
        let kernel = &analysis.kernel;
        let resources = &kernel.resources;
        Figures {
            registers: figures.registers,
            accumulator_registers: resources.accumulators,
            scalar_registers: resources.scalars,
            scalar_spills: resources.scalar_spills,
            peak: figures.peak.map(|it| it.live),
            peak_needed: figures.peak.map(|it| it.needed),
            spill_store_bytes: figures.spills.map(|it| it.store_bytes),
            spill_load_bytes: figures.spills.map(|it| it.load_bytes),
            spill_slots: figures.spills.map(|it| it.slots),
            spills_inferred: figures.spills.map(|it| it.is_inferred),
            stack_bytes: resources.stack_bytes,
            shared_bytes: resources.shared_bytes,
            dynamic_shared_bytes: resources.dynamic_shared_bytes,
            block_size: resources.block_size,
            occupancy: figures.occupancy.as_ref().map(Occupancy::of),
            register_budgets: kernel.is_decoded().then(|| peak::budgets(analysis)),
            ptx_virtual_registers: ptx::virtual_registers(kernel),
            debug_build: analysis.debug_build.map(|certainty| match certainty {
                Certainty::Stated => "stated",
                Certainty::Likely => "likely",
            }),
            caveats: kernel
                .caveats
                .iter()
                .copied()
                .map(caveats::sentence)
                .collect(),
        }
    }

    /// For a line that also has the results of the searches that run on demand.
    pub fn with_all_caveats(analysis: &Checked) -> Figures {
        Figures {
            caveats: analysis
                .all_caveats()
                .into_iter()
                .map(caveats::sentence)
                .collect(),
            ..Figures::of(analysis)
        }
    }
}

#[derive(Serialize)]
struct Occupancy {
    percent: u32,
    warps: u32,
    max_warps: u32,
    blocks: Option<u32>,
    limit: &'static str,
    is_ceiling: bool,
    next_registers: Option<u32>,
    next_percent: Option<u32>,
}

impl Occupancy {
    fn of(occupancy: &occupancy::Occupancy) -> Occupancy {
        Occupancy {
            percent: occupancy.now.percent(),
            warps: occupancy.now.warps,
            max_warps: occupancy.now.max_warps,
            blocks: occupancy.now.blocks,
            limit: occupancy.now.limit.name(),
            is_ceiling: occupancy.is_ceiling(),
            next_registers: occupancy.next_step.map(|step| step.registers),
            next_percent: occupancy.next_step.map(|step| step.residency.percent()),
        }
    }
}
