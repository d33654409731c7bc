//! The launch that is evaluated: what is known of it, and samples for the rest.

use super::basis::Basis;
use super::masks::Mask;
use super::path::{Location, Path};
use super::value::Value;
use crate::analysis::facts::Facts;
use crate::isa;
use crate::machine::{AmdFamily, Banks};
use crate::model::{
    BlockShape, Caveat, Extent, Grid, Input, Kernel, LaneSet, Op, RegFile, SearchLimit, WARP_LANES,
};

/// Stands in for each parameter and for the grid's sizes. It is aligned, and no smaller than a block.
pub const SAMPLE: u32 = 1024;
/// The high halves of generic addresses in shared and in local memory. No parameter has such a sample.
pub const SHARED_WINDOW: u32 = 0x7f01_0000;
pub const LOCAL_WINDOW: u32 = 0x7f02_0000;
const STACK_TOP: u32 = 0x00ff_fc00;
const ASSUMED_THREADS: u32 = 256;
const LAUNCH_BANK: u8 = 0;
const LITERAL_BANK: u8 = 2;
const WORD_BYTES: u32 = 4;

/// Why the analyses of lanes do not cover a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uncovered {
    /// It is not known how the LDS of this chip serves its waves.
    Amd,
    BeforeVolta,
    Caveat(Caveat),
}

pub fn uncovered(facts: &Facts) -> Option<Uncovered> {
    /// The walk recurses into loops, and no real kernel nests them deeper than this.
    const DEEPEST_NEST: usize = 32;

    let kernel = &facts.kernel;
    let is_nvidia = !kernel.target.is_amd();
    let caveat = if Banks::of(kernel).is_none() {
        return Some(Uncovered::Amd);
    } else if is_nvidia && kernel.target.is_before_volta() {
        return Some(Uncovered::BeforeVolta);
    } else if is_nvidia && !kernel.target.is_listed() {
        Caveat::UnlistedChip
    } else if is_nvidia && kernel.target.chip().constants.is_none() {
        Caveat::NoArchitecture
    } else if kernel.extent == Extent::Fragment || facts.cfg.blocks.is_empty() {
        // It lacks the code that its values come from.
        Caveat::Fragment
    } else if facts.loops.all.iter().any(|it| it.depth > DEEPEST_NEST) {
        Caveat::Limit(SearchLimit::LoopNest)
    } else {
        return None;
    };
    Some(Uncovered::Caveat(caveat))
}

pub fn covers(facts: &Facts) -> bool {
    uncovered(facts).is_none()
}

/// `None` where the kernel is not evaluated.
pub fn evaluated_block(facts: &Facts) -> Option<BlockShape> {
    covers(facts).then(|| block_shape(&facts.kernel))?
}

/// The block's shape as it is stated, or else as the code suggests it.
fn block_shape(kernel: &Kernel) -> Option<BlockShape> {
    if kernel.resources.block_shape.is_some() {
        return kernel.resources.block_shape;
    }
    // HIP gives a kernel with no launch bounds the largest, which says nothing.
    let is_telling = |&it: &u32| it < BlockShape::MOST_THREADS || !kernel.target.is_amd();
    let bound = kernel.resources.block_size.filter(is_telling);
    let threads = bound.unwrap_or(ASSUMED_THREADS);
    let row = WARP_LANES as u32;
    let rows = (threads / row).max(1);
    BlockShape::new(match isa::thread_axes(kernel) {
        [_, false, false] => [threads, 1, 1],
        [true, true, _] => [row.min(threads), rows, 1],
        [true, false, true] => [row.min(threads), 1, rows],
        [false, true, _] => [1, threads, 1],
        [false, false, true] => [1, 1, threads],
    })
}

/// The lanes of one of a kernel's warps or waves.
pub fn width_of(kernel: &Kernel) -> usize {
    Banks::of(kernel).map_or(WARP_LANES, Banks::lanes)
}

pub fn warps_in(kernel: &Kernel, block: BlockShape) -> u32 {
    block.threads().div_ceil(width_of(kernel) as u32)
}

/// The highest index that a block has along any axis.
pub fn last_block(kernel: &Kernel) -> u32 {
    grid_sizes(kernel).into_iter().fold(1, u32::max) - 1
}

fn grid_sizes(kernel: &Kernel) -> [u32; 3] {
    kernel.resources.grid.map_or([SAMPLE; 3], Grid::sizes)
}

/// One warp of one block.
pub struct Warp<'a> {
    kernel: &'a Kernel,
    shape: BlockShape,
    /// `BLOCK_SHAPE` where the shape is assumed.
    shape_basis: Basis,
    /// Along each axis on which the grid is that long.
    block_index: u32,
    /// What each parameter that is not given is taken to be.
    pub sample: u32,
    pub is_first: bool,
    pub banks: Banks,
    thread_index: [Value; 3],
    lane: Value,
    /// All of them, but in the last warp of a block that does not fill it.
    lanes: LaneSet,
}

impl<'a> Warp<'a> {
    pub fn new(kernel: &'a Kernel, shape: BlockShape, number: u32, block_index: u32) -> Warp<'a> {
        let shape_basis = match kernel.resources.block_shape {
            Some(_) => Basis::empty(),
            None => Basis::BLOCK_SHAPE,
        };
        let [x, y, z] = shape.sizes();
        let width = width_of(kernel);
        let first_thread = number * width as u32;
        let thread = |lane: usize| (first_thread + lane as u32).min(shape.threads() - 1);
        let along = |(step, size): (u32, u32)| {
            Value::by_lane(
                width,
                |lane| thread(lane) / step % size,
                Basis::POSITION,
                shape_basis,
            )
        };
        let lanes = (shape.threads() - first_thread).min(width as u32);
        let exact = Basis::empty();
        Warp {
            kernel,
            shape,
            shape_basis,
            block_index,
            sample: SAMPLE,
            banks: Banks::of(kernel).unwrap_or(Banks::Nvidia),
            is_first: number == 0 && block_index == 0,
            thread_index: [(1, x), (x, y), (x * y, z)].map(along),
            lane: Value::by_lane(width, |lane| lane as u32, exact, exact),
            lanes: !LaneSet::MAX.unbounded_shl(lanes),
        }
    }

    /// All its lanes at the kernel's entry. An AMD wave finds its indices and its arguments in registers.
    pub fn start(&self) -> Path {
        let mut path = Path::new(self.banks.lanes(), self.lanes);
        let Some(family) = self.kernel.target.amd_family() else {
            return path;
        };
        path.set_mask(Mask {
            bits: self.lanes,
            basis: Basis::empty(),
        });
        let start = self.kernel.resources.wave_start;
        let mut set = |file: RegFile, number: Option<u16>, value: Value| {
            if let Some(reg) = number.and_then(|it| file.reg(it)) {
                path.set(Location::Reg(reg), value);
            }
        };
        let number = |number| Value::uniform(number, Basis::empty());
        set(RegFile::Scalar, start.arguments, number(0));
        for (axis, reg) in (0..).zip(start.block_index) {
            set(RegFile::Scalar, reg, self.read(Input::BlockIndex(axis)));
        }
        let indices = &self.thread_index[..=usize::from(start.last_thread_axis.min(2))];
        if family == AmdFamily::Gfx10 {
            for (axis, index) in (0..).zip(indices) {
                set(RegFile::Vector, Some(axis), index.clone());
            }
        } else {
            // They are packed into v0, with ten bits for each.
            let packed = indices.iter().rev().fold(number(0), |higher, index| {
                let raised = Value::apply(Op::ShiftLeft, &higher, &number(10), &number(0));
                Value::apply(Op::Add, &raised, index, &number(0))
            });
            set(RegFile::Vector, Some(0), packed);
        }
        path
    }

    /// The value of an input that is no register and no step.
    pub fn read(&self, input: Input) -> Value {
        match input {
            Input::Number(number) => Value::uniform(number, Basis::empty()),
            Input::ThreadIndex(axis) => self.thread_index[usize::from(axis)].clone(),
            Input::Lane => self.lane.clone(),
            Input::BlockIndex(axis) => {
                let last = grid_sizes(self.kernel)[usize::from(axis)] - 1;
                Value::uniform(self.block_index.min(last), Basis::POSITION)
            }
            Input::ClusterRank => Value::uniform(0, Basis::empty()),
            Input::SharedWindow => Value::uniform(SHARED_WINDOW, Basis::empty()),
            Input::Constant { bank, offset } => {
                let known = match bank {
                    LAUNCH_BANK => self.launch_constant(offset),
                    LITERAL_BANK => self.literal(offset),
                    _ => None,
                };
                known.unwrap_or(Value::UNKNOWN_UNIFORM)
            }
            Input::Unknown => Value::UNKNOWN_UNIFORM,
            Input::Reg(_) | Input::Step(_) | Input::FirstActiveLane => Value::UNKNOWN,
        }
    }

    fn literal(&self, offset: u32) -> Option<Value> {
        let bytes = self.kernel.resources.literals.get(offset as usize..)?;
        let number = u32::from_le_bytes(*bytes.first_chunk()?);
        Some(Value::uniform(number, Basis::empty()))
    }

    fn launch_constant(&self, offset: u32) -> Option<Value> {
        if self.kernel.target.is_amd() {
            return Some(self.amd_argument(offset));
        }
        let layout = self.kernel.target.chip().constants?;
        if offset >= layout.params {
            return Some(self.parameter(offset));
        }
        if let Some(axis) = layout.block_axis(offset) {
            return Some(Value::uniform(self.shape.sizes()[axis], self.shape_basis));
        }
        if layout.grid_axis(offset).is_some() {
            return Some(Value::uniform(SAMPLE, Basis::GRID));
        }
        let is_high_half = !offset.is_multiple_of(2 * WORD_BYTES);
        let pair = Some(offset & !WORD_BYTES);
        let number = if offset == layout.stack_top {
            STACK_TOP
        } else if pair != layout.shared_window && pair != layout.local_window {
            return None;
        } else if !is_high_half {
            0
        } else if pair == layout.shared_window {
            SHARED_WINDOW
        } else {
            LOCAL_WINDOW
        };
        Some(Value::uniform(number, Basis::empty()))
    }

    fn amd_argument(&self, offset: u32) -> Value {
        let [x, y, z] = self.shape.sizes();
        let sizes = self.kernel.resources.wave_start.block_size_offset;
        match sizes.map(|it| offset.wrapping_sub(it)) {
            Some(0) => Value::uniform(y << 16 | x, self.shape_basis),
            Some(WORD_BYTES) => Value::uniform(z, self.shape_basis),
            _ => self.parameter(offset),
        }
    }

    fn parameter(&self, offset: u32) -> Value {
        let resources = &self.kernel.resources;
        if let Some(number) = resources.given_word(offset) {
            return Value::uniform(number, Basis::empty());
        }
        match resources
            .param_at(offset)
            .filter(|(_, it)| it.size <= 2 * WORD_BYTES)
        {
            Some((index, param)) => Value::uniform(
                self.sample.unbounded_shr(8 * (offset - param.offset)),
                Basis::parameter(index),
            ),
            None => Value::uniform(self.sample, Basis::FIELD),
        }
    }
}
