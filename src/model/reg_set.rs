//! A set of registers, with one bit for each.

use std::array;
use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

use super::reg::{Reg, RegFile};
use super::target::Vendor;

const WORDS: usize = Reg::COUNT.div_ceil(64);

/// `|`, `&` and `-` give the union, the intersection and the difference.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegSet([u64; WORDS]);

impl RegFile {
    pub const fn regs(self) -> RegSet {
        self.range(0, self.size())
    }

    /// The registers numbered from `start` up to, but not including, `end`.
    pub const fn range(self, start: u16, end: u16) -> RegSet {
        let mut set = RegSet::EMPTY;
        let mut number = start;
        while number < end {
            if let Some(reg) = self.reg(number) {
                set.insert(reg);
            }
            number += 1;
        }
        set
    }
}

impl RegSet {
    pub const EMPTY: RegSet = RegSet([0; WORDS]);
    pub const ALL: RegSet = {
        let mut set = RegSet([u64::MAX; WORDS]);
        let spare_bits = WORDS * 64 - Reg::COUNT;
        set.0[WORDS - 1] >>= spare_bits;
        set
    };
    /// The files of which EXEC decides which lanes are written.
    pub const MASKED: RegSet = RegFile::Vector.regs().union(RegFile::Accumulator.regs());
    /// The files that count towards register pressure.
    pub const PRESSURE: RegSet = RegFile::General.regs().union(RegSet::MASKED);

    pub const PREDICATES: RegSet = RegFile::Predicate
        .regs()
        .union(RegFile::UniformPredicate.regs());

    /// As `|`, for constants.
    pub const fn union(mut self, other: RegSet) -> RegSet {
        let mut word = 0;
        while word < WORDS {
            self.0[word] |= other.0[word];
            word += 1;
        }
        self
    }

    pub const fn insert(&mut self, reg: Reg) {
        self.0[reg.index() / 64] |= 1 << (reg.index() % 64);
    }

    pub fn remove(&mut self, reg: Reg) {
        self.0[reg.index() / 64] &= !(1 << (reg.index() % 64));
    }

    /// As `|=`, and tells whether any of them is new.
    pub fn grow(&mut self, other: &RegSet) -> bool {
        let is_news = !(*other - *self).is_empty();
        if is_news {
            *self |= *other;
        }
        is_news
    }

    pub fn contains(&self, reg: Reg) -> bool {
        self.0[reg.index() / 64] & (1 << (reg.index() % 64)) != 0
    }

    pub fn is_empty(&self) -> bool {
        // With no early exit, this loop is vectorised.
        let mut any = 0;
        for word in self.0 {
            any |= word;
        }
        any == 0
    }

    pub fn len(&self) -> usize {
        let mut count = 0;
        for word in self.0 {
            // Most words are empty, and counting bits is slow on the baseline x86-64.
            if word != 0 {
                count += word.count_ones() as usize;
            }
        }
        count
    }

    /// How many registers count towards register pressure in the union of some sets of one vendor's, which is not made.
    pub fn pressure_in<const N: usize>(sets: [&RegSet; N], vendor: Vendor) -> u16 {
        const GENERAL_WORDS: usize = (RegFile::General.size() as usize).div_ceil(64);
        let union = |word: usize| sets.iter().fold(0, |bits, set| bits | set.0[word]);
        let counted = |word: usize| (union(word) & RegSet::PRESSURE.0[word]).count_ones();
        match vendor {
            Vendor::Nvidia => (0..GENERAL_WORDS).map(counted).sum::<u32>() as u16,
            Vendor::Amd => (RegSet(array::from_fn(union)) & RegSet::PRESSURE).len() as u16,
        }
    }

    /// How many members come before a register.
    pub fn count_below(&self, reg: Reg) -> usize {
        let own_word = reg.index() / 64;
        let lower_bits = (1 << (reg.index() % 64)) - 1;
        let mut count = (self.0[own_word] & lower_bits).count_ones();
        for word in &self.0[..own_word] {
            count += word.count_ones();
        }
        count as usize
    }

    /// In ascending order.
    pub fn iter(self) -> impl Iterator<Item = Reg> {
        Members {
            left: self,
            word: 0,
        }
    }
}

struct Members {
    left: RegSet,
    /// The words before this one are empty.
    word: usize,
}

impl Iterator for Members {
    type Item = Reg;

    fn next(&mut self) -> Option<Reg> {
        while *self.left.0.get(self.word)? == 0 {
            self.word += 1;
        }
        let lowest_bit = self.left.0[self.word].trailing_zeros() as usize;
        let reg = Reg::from_index(64 * self.word + lowest_bit);
        self.left.remove(reg);
        Some(reg)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: RegSet) {
        for word in 0..WORDS {
            self.0[word] |= other.0[word];
        }
    }
}

impl BitAndAssign for RegSet {
    fn bitand_assign(&mut self, other: RegSet) {
        for word in 0..WORDS {
            self.0[word] &= other.0[word];
        }
    }
}

impl SubAssign for RegSet {
    fn sub_assign(&mut self, other: RegSet) {
        for word in 0..WORDS {
            self.0[word] &= !other.0[word];
        }
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    fn sub(self, other: RegSet) -> RegSet {
        RegSet(array::from_fn(|word| self.0[word] & !other.0[word]))
    }
}

impl Extend<Reg> for RegSet {
    fn extend<I: IntoIterator<Item = Reg>>(&mut self, regs: I) {
        // Over nested iterators, which is what callers pass, this is much faster than a `for` loop.
        regs.into_iter().for_each(|reg| self.insert(reg));
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> RegSet {
        let mut set = RegSet::EMPTY;
        set.extend(regs);
        set
    }
}

/// Prints runs compactly: `R0 R4-R7 P1`.
impl fmt::Display for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let regs: Vec<Reg> = self.iter().collect();
        let are_consecutive = |a: &Reg, b: &Reg| {
            a.plus(1) == *b && a.file() == b.file() && a.file().prefix().is_some()
        };
        let mut separator = "";
        for run in regs.chunk_by(are_consecutive) {
            match run {
                [first, second] => write!(f, "{separator}{first} {second}")?,
                [first, .., last] => write!(f, "{separator}{first}-{last}")?,
                _ => write!(f, "{separator}{}", run[0])?,
            }
            separator = " ";
        }
        Ok(())
    }
}

impl fmt::Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{{{self}}}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_full_set_holds_each_register_once() {
        assert_eq!(RegSet::ALL.len(), Reg::COUNT);
        assert!(RegSet::ALL.iter().map(Reg::index).eq(0..Reg::COUNT));
    }

    #[test]
    fn runs_stop_at_the_end_of_a_file() {
        let names = ["R0", "R4", "R5", "R6", "R254", "UR0", "UR1"];
        let set: RegSet = names.into_iter().filter_map(Reg::parse).collect();
        assert_eq!(set.to_string(), "R0 R4-R6 R254 UR0 UR1");
    }
}
