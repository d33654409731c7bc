//! Which tables of distances hold for each design. `latency_table` says how to read them.
//!
//! From Turing on, the figures are NVIDIA's own, which Mesa's NAK compiler carries for sm_75, sm_80 and
//! sm_100. Where ptxas always leaves more, a cell is a range up to that. The other designs have only
//! what ptxas leaves.

use std::sync::OnceLock;

use strum::{EnumCount, VariantArray};

use super::latency_table::Table;

const GROUPS: &str = include_str!("latencies/groups.txt");
const KEPLER: &str = include_str!("latencies/kepler.txt");
const MAXWELL: &str = include_str!("latencies/maxwell.txt");
const TURING: &str = include_str!("latencies/turing.txt");
const AMPERE: &str = include_str!("latencies/ampere.txt");
const HOPPER: &str = include_str!("latencies/hopper.txt");
const BLACKWELL: &str = include_str!("latencies/blackwell.txt");
const SHARED_FP64: &str = include_str!("latencies/shared_fp64.txt");
const DUAL_ALU: &str = include_str!("latencies/dual_alu.txt");
const SM_107: &str = include_str!("latencies/sm_107.txt");
const SM_120: &str = include_str!("latencies/sm_120.txt");

/// Chips that keep the same distances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, VariantArray)]
pub enum Design {
    Kepler,
    Maxwell,
    Turing,
    Ampere,
    Hopper,
    Sm100,
    Sm103,
    Sm107,
    Sm120,
    /// For code that names no chip, and may be for any from Volta on.
    AnySinceVolta,
}

/// A design's distances.
#[derive(Debug)]
pub struct Latencies {
    pub table: Table,
    /// By `Key::row`.
    pub longest_minima: Vec<u8>,
}

impl Design {
    pub fn latencies(self) -> &'static Latencies {
        static PARSED: [OnceLock<Latencies>; Design::COUNT] = [const { OnceLock::new() }; _];
        PARSED[self as usize].get_or_init(|| {
            let table = self.table();
            Latencies {
                longest_minima: table.longest_minima(),
                table,
            }
        })
    }

    fn table(self) -> Table {
        Table::parse(match self {
            Design::Kepler => &[GROUPS, KEPLER],
            Design::Maxwell => &[GROUPS, MAXWELL],
            Design::Turing => &[GROUPS, TURING],
            Design::Ampere => &[GROUPS, AMPERE],
            Design::Hopper => &[GROUPS, AMPERE, HOPPER],
            Design::Sm100 => &[GROUPS, AMPERE, HOPPER, BLACKWELL],
            Design::Sm103 => &[GROUPS, AMPERE, HOPPER, BLACKWELL, SHARED_FP64],
            Design::Sm107 => &[GROUPS, AMPERE, HOPPER, BLACKWELL, DUAL_ALU, SM_107],
            Design::Sm120 => &[
                GROUPS,
                AMPERE,
                HOPPER,
                BLACKWELL,
                DUAL_ALU,
                SHARED_FP64,
                SM_120,
            ],
            Design::AnySinceVolta => return any_since_volta(),
        })
    }
}

fn any_since_volta() -> Table {
    use Design::*;
    let mut table = Turing.table();
    for design in [Ampere, Hopper, Sm100, Sm103, Sm107, Sm120] {
        table.widen(&design.table());
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::nvidia::distances::{LONGEST_AFTER_MMA, LONGEST_AFTER_OTHERS};
    use crate::machine::nvidia::latency_table::Key;
    use crate::model::TimingClass;
    use crate::model::{Hazard, RegFile};

    #[test]
    fn every_cell_is_in_order_and_within_the_distance_that_is_searched() {
        use TimingClass::*;
        let mut keys = Vec::new();
        for file in RegFile::all() {
            for hazard in Hazard::ALL {
                for &earlier in TimingClass::VARIANTS {
                    for &later in TimingClass::VARIANTS {
                        keys.push(Key {
                            file,
                            hazard,
                            earlier,
                            later,
                        });
                    }
                }
            }
        }
        for design in Design::VARIANTS {
            for &key in &keys {
                let longest = match key.earlier {
                    Mma884 | Mma88 | Mma1x | Mma2x | Dmma | Wgmma => LONGEST_AFTER_MMA,
                    _ => LONGEST_AFTER_OTHERS,
                };
                if let Some(cell) = design.latencies().table.get(key) {
                    assert!(
                        cell.plain.minimum <= cell.plain.enough,
                        "{design:?} {cell:?}"
                    );
                    assert!(cell.guarded.enough <= longest, "{design:?} {cell:?}");
                }
            }
        }
    }
}
