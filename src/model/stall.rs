//! Why a warp was not issuing when the profiler sampled it.

use strum::VariantArray;

use super::name::Name;

/// Reasons that have the same kind of cure. A bar of samples has a colour for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum StallGroup {
    /// Waiting for global, local or texture memory.
    LongScoreboard,
    /// Waiting for shared memory, or for another unit of variable latency.
    ShortScoreboard,
    /// A pipe or a queue is full.
    Throttled,
    /// Waiting for other warps, or for asynchronous work.
    Synchronising,
    /// Fixed delays, and fetching instructions.
    Other,
    /// No stall: the warp issued, or could have.
    Ready,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// One that goes through the L1 cache: global, local or texture memory.
    LongOperation,
    ShortOperation,
    Barrier,
    Fence,
    LastStores,
}

/// A reason by Nsight Compute's name for it, such as `long_scoreboard`. A newer profiler may have
/// reasons that are not in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StallReason(Name);

/// A reason's name, what the source page's CSV calls it after `stall_` where that differs, and its group.
#[rustfmt::skip]
const ROWS: &[(&str, &str, StallGroup)] = {
    use StallGroup::{LongScoreboard, Other, Ready, ShortScoreboard, Synchronising, Throttled};
    &[
        ("long_scoreboard", "long_sb", LongScoreboard),
        ("short_scoreboard", "short_sb", ShortScoreboard),
        ("lg_throttle", "lg", Throttled),
        ("mio_throttle", "mio", Throttled),
        ("tex_throttle", "tex", Throttled),
        ("math_pipe_throttle", "math", Throttled),
        ("dispatch_stall", "dispatch", Throttled),
        ("barrier", "", Synchronising),
        ("membar", "", Synchronising),
        ("warpgroup_arrive", "gmma", Synchronising),
        ("sleeping", "sleep", Synchronising),
        ("drain", "", Synchronising),
        ("wait", "", Other),
        ("branch_resolving", "", Other),
        ("no_instructions", "no_inst", Other),
        ("imc_miss", "imc", Other),
        ("misc", "", Other),
        ("not_selected", "", Ready),
        ("selected", "", Ready),
        // These are AMD's.
        ("waitcnt", "", LongScoreboard),
        ("pipe_stall", "", Throttled),
        ("workgroup_barrier", "", Synchronising),
    ]
};

impl StallReason {
    pub fn named(name: &str) -> StallReason {
        StallReason(Name::new(name))
    }

    /// The reason that a CSV column counts, from what follows `stall_` in its title.
    pub fn of_column(title: &str) -> StallReason {
        match ROWS.iter().find(|&&(_, column, _)| column == title) {
            Some((name, ..)) if !title.is_empty() => StallReason::named(name),
            _ => StallReason::named(title),
        }
    }

    pub fn name(self) -> &'static str {
        self.0.as_str()
    }

    pub fn group(self) -> StallGroup {
        let row = ROWS.iter().find(|&&(name, ..)| name == self.name());
        row.map_or(StallGroup::Other, |&(.., group)| group)
    }

    /// What the warp waits for, where that is another instruction.
    pub fn awaits(self) -> Option<Awaited> {
        match self.name() {
            "long_scoreboard" | "waitcnt" => Some(Awaited::LongOperation),
            "short_scoreboard" => Some(Awaited::ShortOperation),
            "barrier" => Some(Awaited::Barrier),
            "membar" => Some(Awaited::Fence),
            "drain" => Some(Awaited::LastStores),
            _ => None,
        }
    }
}

/// Samples by their reason, the commonest first. A reason with no sample is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stalls(Vec<Stall>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stall {
    pub reason: StallReason,
    pub samples: u64,
}

impl Stalls {
    pub const NONE: Stalls = Stalls(Vec::new());

    pub fn add(&mut self, reason: StallReason, samples: u64) {
        if samples == 0 {
            return;
        }
        match self.0.iter_mut().find(|stall| stall.reason == reason) {
            Some(stall) => stall.samples = stall.samples.saturating_add(samples),
            None => self.0.push(Stall { reason, samples }),
        }
        self.0
            .sort_by_key(|stall| (std::cmp::Reverse(stall.samples), stall.reason.name()));
    }

    pub fn add_all(&mut self, other: &Stalls) {
        for stall in other.iter() {
            self.add(stall.reason, stall.samples);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Stall> + '_ {
        self.0.iter().copied()
    }

    /// The reasons that have at least a twentieth of the samples.
    pub fn main(&self) -> impl Iterator<Item = Stall> + '_ {
        let least = self.total().div_ceil(20);
        self.iter().take_while(move |stall| stall.samples >= least)
    }

    pub fn largest_group(&self) -> Option<StallGroup> {
        let groups = self.iter().map(|stall| stall.reason.group());
        groups.max_by_key(|&group| self.in_group(group))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of(&self, reason: StallReason) -> u64 {
        let found = self.iter().find(|stall| stall.reason == reason);
        found.map_or(0, |stall| stall.samples)
    }

    pub fn in_group(&self, group: StallGroup) -> u64 {
        let mut samples: u64 = 0;
        for stall in self.iter() {
            if stall.reason.group() == group {
                samples = samples.saturating_add(stall.samples);
            }
        }
        samples
    }

    pub fn total(&self) -> u64 {
        let samples = self.iter().map(|stall| stall.samples);
        samples.fold(0, u64::saturating_add)
    }
}
