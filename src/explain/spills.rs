//! Pairs spill stores with their reloads, says what was spilled, and totals the bytes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::analysis::Analysis;
use crate::analysis::flow::frames::FrameShift;
use crate::analysis::registers::def_use::{self, Wanted};
use crate::analysis::registers::spills::{Spill, SpillKind};
use crate::analysis::values::ssa::Definition;
use crate::model::{InstId, LoopId, RegSet, Role, SourceLine};

/// A kernel's spills share this many steps in the searches for their values' writers. Each of 4,000
/// spills can look through 25,000 instructions.
const SEARCH_EFFORT: usize = 100_000_000;

/// The reloads of a store, or the stores that a reload can see. Nearest first.
pub fn partners<'a>(analysis: &'a Analysis, spill: &Spill) -> &'a [InstId] {
    let spills = &analysis.spills;
    let position = spills.all.partition_point(|other| other.at < spill.at);
    &spills.partners(&analysis.kernel, &analysis.cfg)[position]
}

/// What a spill's slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpilledValue {
    pub lifetime: Lifetime,
    pub origin: Origin,
}

/// What a spilled value is to a loop that reloads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    Temporary,
    LoopInvariant,
    LoopCarried,
}

/// Where the data of a spill store comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Zero,
    Writer(InstId),
    Caller,
    /// The search ran out of steps.
    TooFar,
}

/// `None` for a reload that sees no store.
pub fn value(analysis: &Analysis, spill: &Spill) -> Option<SpilledValue> {
    let partners = partners(analysis, spill);
    let own = [spill.at];
    let (stores, reloads) = match spill.kind {
        SpillKind::Store => (&own[..], partners),
        SpillKind::Reload => (partners, &own[..]),
    };
    Some(SpilledValue {
        origin: origin(analysis, *stores.first()?),
        lifetime: lifetime(analysis, stores, reloads),
    })
}

fn lifetime(analysis: &Analysis, stores: &[InstId], reloads: &[InstId]) -> Lifetime {
    for &reload in reloads {
        let Some(in_loop) = analysis.loops.innermost(analysis.cfg.block_of(reload)) else {
            continue;
        };
        let is_in_loop = |at: &InstId| {
            let mut around = analysis.loops.around(analysis.cfg.block_of(*at));
            around.any(|id| id == in_loop)
        };
        match stores.iter().copied().filter(is_in_loop).max() {
            None => return Lifetime::LoopInvariant,
            Some(last_store) if last_store > reload => return Lifetime::LoopCarried,
            Some(_) => {}
        }
    }
    Lifetime::Temporary
}

fn origin(analysis: &Analysis, store: InstId) -> Origin {
    let kernel = &analysis.kernel;
    let data = kernel.insts[store].accesses.iter().find(|access| {
        access.role == Role::Read
            && RegSet::PRESSURE.contains(access.first)
            && Some(access.first) != kernel.target.stack_pointer()
    });
    // The zero register is the only data that counts as no read.
    let Some(data) = data else {
        return Origin::Zero;
    };
    match analysis.ssa().before(store, data.first) {
        Definition::Write(writer) => return Origin::Writer(writer),
        Definition::LiveIn => return Origin::Caller,
        Definition::Phi(_) => {}
    }
    let steps = SEARCH_EFFORT / analysis.spills.all.len();
    let found = def_use::search(
        analysis,
        store,
        data.first.into(),
        Wanted::NearestWriter,
        steps,
    );
    match found.insts.first() {
        Some(&writer) => Origin::Writer(writer),
        None if found.is_cut_short => Origin::TooFar,
        None => Origin::Caller,
    }
}

/// A part of a kernel whose spills are added up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Region {
    OutsideLoops,
    /// Without the loops inside it.
    Loop(LoopId),
    /// A source line, with all that is inlined there.
    Line(SourceLine),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpillTotal {
    pub region: Region,
    /// The first spill in the region.
    pub first: InstId,
    pub store_bytes: u32,
    pub load_bytes: u32,
}

/// The spills of each loop and of the code outside loops, the deepest first.
pub fn totals_by_loop(analysis: &Analysis) -> Vec<SpillTotal> {
    let mut totals = totals(analysis, |at| {
        let innermost = analysis.loops.innermost(analysis.cfg.block_of(at));
        Some(innermost.map_or(Region::OutsideLoops, Region::Loop))
    });
    totals.sort_by_key(|total| Reverse(analysis.loop_depth(total.first)));
    totals
}

/// The spills of each source line, the most bytes first.
pub fn totals_by_line(analysis: &Analysis, shift: FrameShift) -> Vec<SpillTotal> {
    let mut totals = totals(analysis, |at| {
        let line = analysis.frames().line_of(analysis, at, shift)?;
        Some(Region::Line(line.clone()))
    });
    totals.sort_by_key(|total| Reverse(total.store_bytes + total.load_bytes));
    totals
}

/// Adds each spill to the region of its instruction, if it has one.
fn totals(analysis: &Analysis, region_of: impl Fn(InstId) -> Option<Region>) -> Vec<SpillTotal> {
    let mut totals = BTreeMap::new();
    for spill in &analysis.spills.all {
        let Some(region) = region_of(spill.at) else {
            continue;
        };
        let total = totals.entry(region.clone()).or_insert(SpillTotal {
            region,
            first: spill.at,
            store_bytes: 0,
            load_bytes: 0,
        });
        match spill.kind {
            SpillKind::Store => total.store_bytes += spill.bytes,
            SpillKind::Reload => total.load_bytes += spill.bytes,
        }
    }
    totals.into_values().collect()
}
