//! What a profiler measured, as a side table to a kernel.
//!
//! Nothing in a kernel or in its analysis depends on a profile, so any number of profiles can be
//! laid over code that has been read and analysed once.

use std::sync::Arc;

use index_vec::IndexVec;

use super::ids::{IdRange, InstId};
use super::stall::Stalls;
use super::timeline::Timeline;

/// What a profiler counted at an instruction, or in total at several. `None` where it did not
/// collect that.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Heat {
    pub samples: Option<u64>,
    /// The samples again, by their reason. Empty where the profiler gives no reasons.
    pub stalls: Stalls,
    /// How often a warp executed it.
    pub executed: Option<u64>,
    /// How often a thread executed it with its guard true.
    pub threads: Option<u64>,
    /// The 32-byte sectors of global memory that it asked for.
    pub sectors: Option<Traffic>,
    /// Its passes through shared memory.
    pub wavefronts: Option<Traffic>,
}

/// What accesses to memory cost, beside what they would with the best addresses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Traffic {
    pub actual: u64,
    pub ideal: Option<u64>,
}

impl Traffic {
    /// Whether it is at least half as much again as the ideal.
    pub fn is_wasteful(self) -> bool {
        self.ideal
            .is_some_and(|ideal| self.actual as f64 >= 1.5 * ideal as f64)
    }
}

/// Stands for an instruction that the profiler did not list.
static NOT_MEASURED: Heat = Heat {
    samples: None,
    stalls: Stalls::NONE,
    executed: None,
    threads: None,
    sectors: None,
    wavefronts: None,
};

impl Heat {
    pub fn add(&mut self, other: &Heat) {
        add_count(&mut self.samples, other.samples);
        self.stalls.add_all(&other.stalls);
        add_count(&mut self.executed, other.executed);
        add_count(&mut self.threads, other.threads);
        add_traffic(&mut self.sectors, other.sectors);
        add_traffic(&mut self.wavefronts, other.wavefronts);
    }

    /// The samples or, where there are none, the executed count.
    pub fn weight(&self) -> u64 {
        self.samples.or(self.executed).unwrap_or(0)
    }

    /// How many of a warp's 32 lanes were active, on average.
    pub fn lanes(&self) -> Option<f64> {
        let executed = self.executed.filter(|&count| count > 0)?;
        Some(self.threads? as f64 / executed as f64)
    }

    pub fn never_ran(&self) -> bool {
        self.executed == Some(0)
    }
}

/// The total stays `None` only where neither was collected.
fn add_count(total: &mut Option<u64>, count: Option<u64>) {
    if let Some(count) = count {
        *total = Some(total.unwrap_or(0).saturating_add(count));
    }
}

fn add_traffic(total: &mut Option<Traffic>, traffic: Option<Traffic>) {
    if let Some(traffic) = traffic {
        let total = total.get_or_insert_default();
        total.actual = total.actual.saturating_add(traffic.actual);
        add_count(&mut total.ideal, traffic.ideal);
    }
}

/// The counts of one launch of a function, or the sum of several launches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Profile {
    /// May end before the kernel does, since a profiler can leave the padding out.
    heats: IndexVec<InstId, Heat>,
    /// What the same launches counted in other functions, such as the kernel's callees.
    pub elsewhere: Heat,
    /// Its samples are the cycles of a thread trace.
    pub counts_cycles: bool,
    /// The waves of one SIMD, where a thread trace has their files.
    pub waves: Option<Arc<Timeline>>,
}

impl Profile {
    /// Takes the counts of each instruction, in address order.
    pub fn new(heats: impl IntoIterator<Item = Heat>) -> Profile {
        Profile {
            heats: heats.into_iter().collect(),
            ..Profile::default()
        }
    }

    /// Adds the counts of another launch of the same code.
    pub fn add_launch(&mut self, launch: &Profile) {
        if self.heats.len() < launch.heats.len() {
            self.heats.resize(launch.heats.len(), Heat::default());
        }
        for (at, total) in self.heats.iter_mut_enumerated() {
            total.add(launch.at(at));
        }
        self.elsewhere.add(&launch.elsewhere);
    }

    /// False where the profiler listed the code, and collected nothing for its instructions.
    pub fn has_counts(&self) -> bool {
        self.heats.iter().any(|heat| *heat != NOT_MEASURED)
    }

    /// What `Heat::samples` counts.
    pub fn unit(&self) -> &'static str {
        if self.counts_cycles {
            "cycle"
        } else {
            "sample"
        }
    }

    pub fn at(&self, at: InstId) -> &Heat {
        self.heats.get(at).unwrap_or(&NOT_MEASURED)
    }

    /// The instructions that the profiler listed.
    pub fn inst_ids(&self) -> IdRange<InstId> {
        IdRange::up_to(self.heats.len_idx())
    }

    pub fn total_of(&self, insts: IdRange<InstId>) -> Heat {
        let mut total = Heat::default();
        for at in insts {
            total.add(self.at(at));
        }
        total
    }

    /// All that the launches counted, in this function and in others. Shares are shares of this.
    pub fn launch_total(&self) -> Heat {
        let mut total = self.total_of(self.inst_ids());
        total.add(&self.elsewhere);
        total
    }
}
