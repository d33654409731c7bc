//! Single registers of every file, numbered densely so that a set of them is a few words.

use std::fmt;

use strum::{EnumCount, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumCount, VariantArray)]
pub enum RegFile {
    General,
    Uniform,
    Predicate,
    UniformPredicate,
    Convergence,
    ConditionCode,
    Vector,
    Accumulator,
    Scalar,
    /// AMD's VCC, EXEC, SCC and M0.
    WaveState,
}

/// How the registers of a file are spelled.
enum Names {
    Numbered { prefix: &'static str, count: u16 },
    Listed(&'static [&'static str]),
}

/// Where each file starts in the dense numbering, and where the last one ends.
const STARTS: [u16; RegFile::COUNT + 1] = {
    let mut starts = [0; RegFile::COUNT + 1];
    let mut file = 0;
    while file < RegFile::COUNT {
        starts[file + 1] = starts[file] + RegFile::VARIANTS[file].size();
        file += 1;
    }
    starts
};

/// The file of each register in the dense numbering.
static FILE_OF: [RegFile; Reg::COUNT] = {
    let mut files = [RegFile::General; Reg::COUNT];
    let mut file = 0;
    let mut index = 0;
    while index < Reg::COUNT {
        if index == STARTS[file + 1] as usize {
            file += 1;
        }
        files[index] = RegFile::VARIANTS[file];
        index += 1;
    }
    files
};

impl RegFile {
    const fn names(self) -> Names {
        const fn numbered(prefix: &'static str, count: u16) -> Names {
            Names::Numbered { prefix, count }
        }
        match self {
            RegFile::General => numbered("R", 255),
            RegFile::Uniform => numbered("UR", 80),
            RegFile::Predicate => numbered("P", 7),
            RegFile::UniformPredicate => numbered("UP", 7),
            RegFile::Convergence => numbered("B", 16),
            RegFile::ConditionCode => Names::Listed(&["CC"]),
            RegFile::Vector => numbered("v", 1024),
            RegFile::Accumulator => numbered("a", 256),
            RegFile::Scalar => numbered("s", 106),
            RegFile::WaveState => {
                Names::Listed(&["vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "scc", "m0"])
            }
        }
    }

    pub fn all() -> impl Iterator<Item = RegFile> {
        RegFile::VARIANTS.iter().copied()
    }

    pub const fn size(self) -> u16 {
        match self.names() {
            Names::Numbered { count, .. } => count,
            Names::Listed(names) => names.len() as u16,
        }
    }

    /// `None` past the end of the file.
    pub const fn reg(self, number: u16) -> Option<Reg> {
        let start = STARTS[self as usize];
        let end = STARTS[self as usize + 1];
        if number < end - start {
            Some(Reg(start + number))
        } else {
            None
        }
    }

    pub const fn first(self) -> Reg {
        Reg(STARTS[self as usize])
    }

    /// What stands before a register's number; `None` where each has a name of its own.
    pub fn prefix(self) -> Option<&'static str> {
        match self.names() {
            Names::Numbered { prefix, .. } => Some(prefix),
            Names::Listed(_) => None,
        }
    }

    /// Whether it holds one value for the whole of an NVIDIA warp.
    pub fn is_uniform(self) -> bool {
        matches!(self, RegFile::Uniform | RegFile::UniformPredicate)
    }

    /// Whether AMD's EXEC decides which of its lanes are written.
    pub fn is_masked(self) -> bool {
        matches!(self, RegFile::Vector | RegFile::Accumulator)
    }

    pub fn is_predicate(self) -> bool {
        matches!(self, RegFile::Predicate | RegFile::UniformPredicate)
    }

    /// The register of this file that has the name, in either case.
    fn find(self, name: &str) -> Option<Reg> {
        match self.names() {
            Names::Numbered { prefix, .. } => {
                let (head, digits) = name.split_at_checked(prefix.len())?;
                if !head.eq_ignore_ascii_case(prefix) {
                    return None;
                }
                self.reg(digits.parse().ok()?)
            }
            Names::Listed(names) => {
                let number = names
                    .iter()
                    .position(|known| known.eq_ignore_ascii_case(name))?;
                self.reg(number as u16)
            }
        }
    }
}

/// One 32-bit register, or one predicate.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u16);

impl Reg {
    pub const COUNT: usize = STARTS[RegFile::COUNT] as usize;
    pub const CC: Reg = RegFile::ConditionCode.first();
    /// The low half of the mask.
    pub const VCC: Reg = RegFile::WaveState.first();
    /// The low half of the mask.
    pub const EXEC: Reg = Reg::VCC.plus(2);
    pub const SCC: Reg = Reg::VCC.plus(4);
    pub const M0: Reg = Reg::VCC.plus(5);

    /// Position in the dense numbering, for side tables of `Reg::COUNT` entries.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    pub(super) fn from_index(index: usize) -> Reg {
        debug_assert!(index < Reg::COUNT);
        Reg(index as u16)
    }

    pub fn file(self) -> RegFile {
        FILE_OF[self.index()]
    }

    /// Whether all lanes of a warp or a wave share it.
    pub fn is_one_for_all_lanes(self) -> bool {
        self.file().is_uniform() || matches!(self.file(), RegFile::Scalar | RegFile::WaveState)
    }

    /// Whether it is a half of AMD's mask of lanes.
    pub fn is_exec(self) -> bool {
        self == Reg::EXEC || self == Reg::EXEC.plus(1)
    }

    /// 4 for `R4`.
    pub fn number(self) -> u16 {
        self.0 - STARTS[self.file() as usize]
    }

    /// The register this many places on, which the caller knows to be in the same file.
    pub const fn plus(self, places: u8) -> Reg {
        Reg(self.0 + places as u16)
    }

    /// This register and those that follow it, `count` in all.
    pub fn run(self, count: u8) -> impl Iterator<Item = Reg> + Clone {
        (self.0..self.0 + u16::from(count)).map(Reg)
    }

    /// Reads a register's name in either case.
    pub fn parse(name: &str) -> Option<Reg> {
        RegFile::all().find_map(|file| file.find(name))
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.file().names() {
            Names::Numbered { prefix, .. } => write!(f, "{prefix}{}", self.number()),
            Names::Listed(names) => f.write_str(names[usize::from(self.number())]),
        }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_register_reads_back_from_its_name() {
        for reg in (0..Reg::COUNT).map(Reg::from_index) {
            assert_eq!(Reg::parse(&reg.to_string()), Some(reg));
        }
    }

    #[test]
    fn constants_are_not_registers() {
        for name in ["RZ", "PT", "URZ", "R255", "P7", "R", ""] {
            assert_eq!(Reg::parse(name), None, "{name}");
        }
    }
}
