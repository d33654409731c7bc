//! What can limit a launch, whether it is measured or estimated.

use super::pipe::Pipe;

/// A resource is the bottleneck from this share of the time, and else the launch's overhead from this.
const BUSY_FROM: f64 = 0.6;
const OVERHEAD_FROM: f64 = 0.4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    Pipe(Pipe),
    L1,
    L2,
    Dram,
    Atomics,
}

impl Resource {
    /// As the JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Resource::Pipe(pipe) => pipe.name(),
            Resource::L1 => "l1",
            Resource::L2 => "l2",
            Resource::Dram => "dram",
            Resource::Atomics => "atomics",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottleneck {
    Busy(Resource),
    Latency,
    Launch,
}

impl Bottleneck {
    /// `busy` has the busiest first. All are shares of the time.
    pub fn of(busy: &[(Resource, f64)], overhead: f64) -> Bottleneck {
        match busy.first() {
            Some(&(resource, share)) if share > BUSY_FROM => Bottleneck::Busy(resource),
            _ if overhead > OVERHEAD_FROM => Bottleneck::Launch,
            _ => Bottleneck::Latency,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Bottleneck::Busy(Resource::Pipe(Pipe::AluHeavy)) => Pipe::Alu.name(),
            Bottleneck::Busy(unit) => unit.name(),
            Bottleneck::Latency => "latency",
            Bottleneck::Launch => "launch",
        }
    }
}
