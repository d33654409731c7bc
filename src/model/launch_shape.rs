//! How a kernel is launched, which its code does not tell.

use std::fmt;
use std::str::FromStr;

use super::name::Name;

/// The threads of a block along x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockShape([u32; 3]);

impl BlockShape {
    pub const MOST_THREADS: u32 = 1024;

    /// `None` for a block that no GPU could run.
    pub fn new(sizes: [u32; 3]) -> Option<BlockShape> {
        let [x, y, z] = sizes;
        let threads = x.checked_mul(y)?.checked_mul(z)?;
        let is_possible = (1..=BlockShape::MOST_THREADS).contains(&threads);
        is_possible.then_some(BlockShape(sizes))
    }

    pub fn sizes(self) -> [u32; 3] {
        self.0
    }

    pub fn threads(self) -> u32 {
        self.0.iter().product()
    }
}

impl FromStr for BlockShape {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<BlockShape, Self::Err> {
        let shape = sizes_in(text).and_then(BlockShape::new);
        shape.ok_or("expected up to three sizes, such as 32,8, with 1 to 1024 threads in all")
    }
}

impl fmt::Display for BlockShape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_sizes(f, self.0)
    }
}

/// The blocks of a launch along x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid([u32; 3]);

impl Grid {
    pub const ONE_BLOCK: Grid = Grid([1; 3]);

    /// `None` for a grid that no GPU could run.
    pub fn new(sizes: [u32; 3]) -> Option<Grid> {
        let [x, y, z] = sizes;
        let fits = |size: u32, bits: u32| (1..1 << bits).contains(&size);
        (fits(x, 31) && fits(y, 16) && fits(z, 16)).then_some(Grid(sizes))
    }

    pub fn sizes(self) -> [u32; 3] {
        self.0
    }

    pub fn blocks(self) -> u64 {
        self.0.iter().map(|&size| u64::from(size)).product()
    }

    /// The index of a block from its number in the order of launch, in which x runs fastest.
    pub fn index_of(self, number: u64) -> [u32; 3] {
        let [x, y, z] = self.0.map(u64::from);
        [number % x, number / x % y, number / x / y % z].map(|it| it as u32)
    }
}

impl FromStr for Grid {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Grid, Self::Err> {
        let grid = sizes_in(text).and_then(Grid::new);
        grid.ok_or(
            "expected up to three sizes, such as 32,8, with the first from 1 to 2147483647 and the others from 1 to 65535",
        )
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_sizes(f, self.0)
    }
}

/// Reads `256`, `32,8`, `32x8` or `8,8,4`.
fn sizes_in(text: &str) -> Option<[u32; 3]> {
    let mut sizes = [1; 3];
    for (axis, size) in text.split([',', 'x']).enumerate() {
        *sizes.get_mut(axis)? = size.trim().parse().ok()?;
    }
    Some(sizes)
}

/// `256` or `32x8`
fn write_sizes(f: &mut fmt::Formatter, sizes: [u32; 3]) -> fmt::Result {
    match sizes {
        [x, 1, 1] => write!(f, "{x}"),
        [x, y, 1] => write!(f, "{x}x{y}"),
        [x, y, z] => write!(f, "{x}x{y}x{z}"),
    }
}

/// The card that runs a kernel, whose chip may be a later one than the code was compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gpu {
    /// `RTX 4090`
    pub name: Name,
    /// 86 for sm_86.
    pub sm: u16,
    pub is_geforce: bool,
    /// `None` where a report does not tell.
    pub figures: Option<GpuFigures>,
}

/// None of these is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GpuFigures {
    pub multiprocessors: u32,
    pub clock_mhz: u32,
    pub dram_gb_per_s: u32,
    pub l2_kib: u32,
    pub l2_slices: u32,
}

/// What the user passes for one of a kernel's parameters, or for a field of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    /// Counted from 0, as in PTX.
    pub index: usize,
    /// The bits of the double that was typed, where `value` holds those of a float.
    pub float: Option<u64>,
    /// In bytes, within a struct.
    pub offset: u32,
    /// A float's bits.
    pub value: i64,
}
