//! The launch that is estimated: what is given of it, and assumptions for the rest.

use super::counts::Counts;
use super::result::NoEstimate;
use super::survey::{has_output, output_bytes};
use super::walk::Code;
use crate::analysis::Analysis;
use crate::analysis::registers::occupancy::registers_named;
use crate::analysis::values::lanes::{self, Basis, Uncovered};
use crate::isa;
use crate::machine::{GpuRow, MemorySystem};
use crate::model::{
    BlockShape, Caveat, GpuFigures, Grid, Kernel, MeasuredLaunch, Name, Profile, Space, WARP_LANES,
};

/// What an integer parameter is taken to be: the side of a matrix, or else the length of a vector.
const SIDE: u32 = 4096;
const LENGTH: u32 = SIDE * SIDE;
/// An assumed grid writes a matrix of floats with that side, within these limits.
const ASSUMED_OUTPUT_BYTES: f64 = 4.0 * LENGTH as f64;
const FEWEST_BLOCKS: f64 = 512.0;
const MOST_BLOCKS: f64 = 65_536.0;
/// A launch of fewer warps' instructions than this says more of the launch's overhead than of the code.
const LEAST_INSTRUCTIONS: f64 = 2e6;

/// What a report tells of a kernel's own launches. None of it is a time, a stall or traffic.
#[derive(Clone, Debug, Default)]
pub struct Given<'a> {
    pub launches: Vec<&'a MeasuredLaunch>,
    /// It is a function that the launched kernel calls.
    pub is_callee: bool,
    /// Only its executed counts are read.
    pub profile: Option<&'a Profile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    Gpu,
    Block,
    Grid,
    /// The integer parameters that are not given are this.
    Parameters(u32),
    /// The same, but only for addresses, since a report has the counts.
    Strides(u32),
    NoDynamicShared,
}

impl Assumption {
    pub fn decides_work(&self) -> bool {
        matches!(
            self,
            Assumption::Block | Assumption::Grid | Assumption::Parameters(_)
        )
    }
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub gpu_name: Name,
    pub figures: GpuFigures,
    pub memory: MemorySystem,
    pub grid: Grid,
    pub block: BlockShape,
    /// How many blocks a multiprocessor holds at once.
    pub resident_blocks: u32,
    pub most_warps: u32,
    pub shared_bytes: u32,
    pub assumptions: Vec<Assumption>,
    /// The counts of the instructions are a report's.
    pub is_measured: bool,
    /// What each parameter that is not given is taken to be.
    pub sample: u32,
}

/// One word of the kernel's parameters.
pub struct Word {
    pub number: u32,
    pub may_be_pointer: bool,
}

impl Launch {
    /// Assumes what is not given.
    pub(super) fn settle<'a>(self, code: &Code, given: &Given<'a>) -> (Launch, Counts<'a>) {
        let kernel = &code.analysis.kernel;
        let mut launch = self;
        let profile = given
            .profile
            .filter(|it| it.launch_total().executed > Some(0))
            .filter(|_| {
                given
                    .launches
                    .iter()
                    .all(|it| it.block == launch.block.sizes())
            });
        if let Some(profile) = profile
            && kernel.resources.grid.is_none()
            && launch.has_stated_grid()
        {
            launch.is_measured = true;
            let blocks = given
                .launches
                .iter()
                .filter_map(|it| Grid::new(it.grid))
                .map(|it| it.blocks() as f64);
            let counts = Counts::measured(
                code,
                profile,
                blocks.sum::<f64>() * f64::from(launch.warps_per_block()),
            );
            launch.fit_sample_to(code, counts.instructions(code));
            launch.note_assumed_strides(code);
            return (launch, counts);
        }
        let counts = if launch.has_stated_grid() {
            launch.fit_sample_to_grid(code)
        } else {
            launch.assume_grid(code)
        };
        let with_other_sample = Launch {
            sample: launch.sample / 3,
            ..launch.clone()
        };
        if !(counts.follows_parameters && counts.differ_in(code, &with_other_sample)) {
            launch.note_assumed_strides(code);
        } else {
            launch
                .assumptions
                .push(Assumption::Parameters(launch.sample));
        }
        (launch, counts)
    }

    /// All that takes no walk through the code. A grid that is not stated is one block for now.
    pub fn as_given(analysis: &Analysis, given: &Given) -> Result<Launch, NoEstimate> {
        check_is_covered(analysis)?;
        if given.is_callee {
            return Err(NoEstimate::NotAKernel);
        }
        let kernel = &analysis.kernel;
        let chip = kernel.running_chip();
        let mut assumptions = Vec::new();
        let stated = kernel
            .resources
            .gpu
            .and_then(|gpu| Some((gpu.name, gpu.figures?)));
        let (gpu_name, mut figures) = stated.unwrap_or_else(|| {
            assumptions.push(Assumption::Gpu);
            let row = GpuRow::like(chip.chip().sm.unwrap_or(0));
            (Name::new(row.name), row.figures)
        });
        if let Some(launch) = given
            .launches
            .first()
            .filter(|it| it.gpu == kernel.resources.gpu)
        {
            figures.clock_mhz = launch.clock_mhz.unwrap_or(figures.clock_mhz);
        }
        let block = analysis.lanes.block.ok_or(NoEstimate::Chip)?;
        let mut resources = kernel.resources.clone();
        if resources.block_shape.is_none() {
            assumptions.push(Assumption::Block);
        }
        let uses_shared = kernel
            .insts
            .iter()
            .any(|it| it.effect.writes() == Some(Space::Shared));
        if uses_shared
            && resources.dynamic_shared_bytes.is_none()
            && resources.shared_bytes.unwrap_or(0) == 0
        {
            assumptions.push(Assumption::NoDynamicShared);
        }
        resources.block_size = Some(block.threads());
        let registers = resources
            .registers
            .unwrap_or_else(|| registers_named(analysis));
        let residency = chip
            .residency(registers, &resources)
            .ok_or(NoEstimate::Chip)?;
        let grid = resources
            .grid
            .or_else(|| Grid::new(given.launches.first()?.grid));
        if grid.is_none() {
            assumptions.push(Assumption::Grid);
        }
        let shared = [resources.shared_bytes, resources.dynamic_shared_bytes];
        Ok(Launch {
            gpu_name,
            figures,
            memory: chip.memory_system(),
            grid: grid.unwrap_or(Grid::ONE_BLOCK),
            block,
            resident_blocks: residency
                .blocks
                .filter(|&it| it > 0)
                .ok_or(NoEstimate::DoesNotFit)?,
            most_warps: residency.max_warps,
            shared_bytes: shared.into_iter().flatten().sum::<u32>() + chip.reserved_shared_bytes(),
            assumptions,
            is_measured: false,
            sample: SIDE,
        })
    }

    pub fn has_stated_grid(&self) -> bool {
        !self.assumptions.contains(&Assumption::Grid)
    }

    pub fn warps_per_block(&self) -> u32 {
        self.block.threads().div_ceil(WARP_LANES as u32)
    }

    /// The blocks that the busiest multiprocessor runs.
    pub fn blocks_on_busiest(&self) -> u64 {
        self.grid
            .blocks()
            .div_ceil(self.figures.multiprocessors.into())
    }

    /// The blocks that run at once on the whole GPU.
    pub fn wave(&self) -> u64 {
        u64::from(self.resident_blocks) * u64::from(self.figures.multiprocessors)
    }

    /// In per cent of the warps that a multiprocessor can hold.
    pub fn occupancy(&self) -> u32 {
        (100 * self.resident_blocks * self.warps_per_block() + self.most_warps / 2)
            / self.most_warps
    }

    pub(super) fn parameter_word(&self, kernel: &Kernel, offset: u32) -> Word {
        let resources = &kernel.resources;
        if let Some(number) = resources.given_word(offset) {
            return Word {
                number,
                may_be_pointer: false,
            };
        }
        match resources.param_at(offset).filter(|(_, it)| it.size <= 8) {
            Some((_, param)) => Word {
                number: self.sample.unbounded_shr(8 * (offset - param.offset)),
                may_be_pointer: param.size == 8,
            },
            None => Word {
                number: self.sample,
                may_be_pointer: offset.is_multiple_of(8),
            },
        }
    }

    /// Notes the sample if some address rests on a parameter that is no pointer.
    fn note_assumed_strides(&mut self, code: &Code) {
        let params = &code.analysis.kernel.resources.params;
        let is_number = |index: usize| params.get(index).is_some_and(|it| it.size != 8);
        let mut bases = code
            .analysis
            .lanes
            .all()
            .map(|(.., prediction)| prediction.basis);
        if bases.any(|it| it.contains(Basis::FIELD) || it.parameters().any(is_number)) {
            self.assumptions.push(Assumption::Strides(self.sample));
        }
    }

    /// A report holds no parameters. Of the numbers that its counts suggest, takes the one that gives them best.
    fn fit_sample_to(&mut self, code: &Code, instructions: f64) {
        let ratio_with = |sample| {
            Counts::by_walking(
                code,
                &Launch {
                    sample,
                    ..self.clone()
                },
            )
            .instructions(code)
                / instructions
        };
        let ratio = ratio_with(SIDE);
        let mut best = (SIDE, ratio.ln().abs());
        let threads = self.grid.blocks() as f64 * f64::from(self.block.threads());
        for candidate in [
            f64::from(SIDE) / ratio,
            f64::from(SIDE) / ratio.sqrt(),
            threads,
        ] {
            const CLOSE_ENOUGH: f64 = 0.03;
            if best.1 > CLOSE_ENOUGH {
                let sample = (candidate.log2().round().clamp(5.0, 28.0)).exp2() as u32;
                let error = ratio_with(sample).ln().abs();
                if error + CLOSE_ENOUGH < best.1 {
                    best = (sample, error);
                }
            }
        }
        self.sample = best.0;
        // Rows that are shorter than the grid is wide would overlap.
        let width = u64::from(self.grid.sizes()[0]) * u64::from(self.block.sizes()[0]);
        if self.grid.blocks() > self.grid.sizes()[0].into() {
            self.sample = self
                .sample
                .max(width.next_multiple_of(32).min(LENGTH.into()) as u32);
        }
    }

    /// Takes the least sample with which the grid's last block writes something, and if it can be, a loop runs.
    fn fit_sample_to_grid<'a>(&mut self, code: &Code) -> Counts<'a> {
        let last = self.grid.sizes().map(|size| size - 1);
        let mut least = None;
        for bits in [12, 14, 16, 20, 24, 28] {
            self.sample = 1 << bits;
            if has_output(code, self, last) {
                let counts = Counts::by_walking(code, self);
                if !counts.skips_all_loops(code.analysis) || !counts.follows_parameters {
                    return counts;
                }
                least.get_or_insert(self.sample);
            }
        }
        self.sample = least.unwrap_or(SIDE);
        Counts::by_walking(code, self)
    }

    /// Takes a grid that writes the usual output, without the blocks that would have nothing to do.
    fn assume_grid<'a>(&mut self, code: &Code) -> Counts<'a> {
        let axes = isa::block_axes(&code.analysis.kernel);
        let with_sample = |sample: u32| {
            let mut launch = Launch {
                sample,
                ..self.clone()
            };
            launch.grid = spread(MOST_BLOCKS, axes);
            let output = output_bytes(code, &launch, [0; 3]);
            let blocks = if output > 0.0 {
                ASSUMED_OUTPUT_BYTES / output
            } else {
                0.0
            };
            launch.grid = spread(blocks.clamp(FEWEST_BLOCKS, MOST_BLOCKS), axes);
            if output > 0.0 {
                launch.drop_idle_blocks(code, axes);
            }
            let counts = Counts::by_walking(code, &launch);
            let warps = launch.grid.blocks() as f64 * f64::from(launch.warps_per_block());
            (counts.instructions(code) * warps, launch, counts)
        };
        let (instructions, mut launch, mut counts) = with_sample(SIDE);
        if instructions < LEAST_INSTRUCTIONS || counts.skips_all_loops(code.analysis) {
            // A vector's length makes no sense for the side of a matrix.
            const MOST_INSTRUCTIONS: f64 = 1e11;
            let as_vector = with_sample(LENGTH);
            if as_vector.0 <= MOST_INSTRUCTIONS {
                (_, launch, counts) = as_vector;
            }
        }
        *self = launch;
        counts
    }

    fn drop_idle_blocks(&mut self, code: &Code, axes: [bool; 3]) {
        for axis in (0..3).filter(|&axis| axes[axis]) {
            let mut sizes = self.grid.sizes();
            let mut last = [0; 3];
            while sizes[axis] > 1 {
                last[axis] = sizes[axis] - 1;
                if has_output(code, self, last) {
                    break;
                }
                sizes[axis] /= 2;
                self.grid = Grid::new(sizes).unwrap_or(self.grid);
            }
        }
    }
}

/// A grid of about so many blocks, as wide along each axis that the kernel reads.
fn spread(blocks: f64, axes: [bool; 3]) -> Grid {
    let used: Vec<usize> = (0..3).filter(|&axis| axes[axis]).collect();
    let mut sizes = [1; 3];
    for doubling in 0..blocks.log2().round() as usize {
        let axis = used.get(doubling % used.len().max(1)).copied().unwrap_or(0);
        sizes[axis] = (2 * sizes[axis]).min(if axis == 0 { u32::MAX } else { 1 << 15 });
    }
    Grid::new(sizes).unwrap_or(Grid::ONE_BLOCK)
}

fn check_is_covered(analysis: &Analysis) -> Result<(), NoEstimate> {
    let kernel = &analysis.kernel;
    match lanes::uncovered(analysis) {
        _ if kernel.target.is_amd() => return Err(NoEstimate::Chip),
        Some(Uncovered::Amd | Uncovered::BeforeVolta) => return Err(NoEstimate::Chip),
        Some(Uncovered::Caveat(caveat)) => return Err(NoEstimate::Code(caveat)),
        None => {}
    }
    if let Some(&caveat) = [Caveat::Undecoded, Caveat::NoEncodings]
        .iter()
        .find(|it| kernel.caveats.contains(it))
    {
        return Err(NoEstimate::Code(caveat));
    }
    if kernel.running_chip().chip().sm < kernel.target.chip().sm {
        return Err(NoEstimate::WrongGpu);
    }
    if !kernel.running_chip().has_pipe_rates() {
        return Err(NoEstimate::Chip);
    }
    Ok(())
}
