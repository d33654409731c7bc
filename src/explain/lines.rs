//! Which instructions each line of the source or of the PTX became.

use std::collections::BTreeMap;
use std::sync::Arc;

use index_vec::IndexVec;

use super::profile::hot::Total;
use crate::analysis::Analysis;
use crate::analysis::flow::frames::FrameShift;
use crate::model::{Access, IdRange, InstId, Intermediate, Kernel, Profile, RegSet, SourceLine};

/// A text whose lines are counted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Ptx,
    Ttgir,
    /// A source file, as it is inlined at one chain of call sites. A function that is inlined
    /// twice is counted separately for each.
    Source {
        file: Arc<str>,
        /// The innermost first; empty for the kernel's own code.
        callers: Vec<SourceLine>,
    },
}

impl Scope {
    /// `None` for the source, and where the kernel has no such text.
    pub fn intermediate<'a>(&self, kernel: &'a Kernel) -> Option<&'a Intermediate> {
        match self {
            Scope::Ptx => kernel.ptx.as_ref(),
            Scope::Ttgir => kernel.ttgir.as_ref(),
            Scope::Source { .. } => None,
        }
    }

    /// The line of this scope that an instruction comes from, if it comes from one.
    fn line_of(&self, kernel: &Kernel, at: InstId) -> Option<u32> {
        match self {
            Scope::Ptx | Scope::Ttgir => self.intermediate(kernel)?.lines[at],
            Scope::Source { file, callers } => {
                let (line, own_callers) =
                    chain_to_depth(kernel, at, callers.len()).split_first()?;
                (line.file == *file && own_callers == callers).then_some(line.line)
            }
        }
    }
}

/// The inline chain of an instruction, without what lies more than `depth` calls deep.
fn chain_to_depth(kernel: &Kernel, at: InstId, depth: usize) -> &[SourceLine] {
    let chain = kernel.source_of(at);
    &chain[chain.len().saturating_sub(depth + 1)..]
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    pub scope: Scope,
    /// Counted from 1.
    pub line: u32,
}

/// An instruction, then those above it from the nearest on, and then those below it.
fn outwards_from(kernel: &Kernel, at: InstId) -> impl Iterator<Item = InstId> {
    let upwards = IdRange::up_to(at + 1).iter().rev();
    upwards.chain(IdRange::new(at + 1, kernel.insts.len_idx()))
}

/// The instruction itself or, where it has no source line, the nearest that has one.
pub fn nearest_with_source(kernel: &Kernel, at: InstId) -> Option<InstId> {
    if kernel.sources.is_empty() {
        return None;
    }
    outwards_from(kernel, at).find(|&near| !kernel.source_of(near).is_empty())
}

/// The source line that names an instruction. An instruction without a line takes that of a neighbour.
pub fn source_near(analysis: &Analysis, at: InstId, shift: FrameShift) -> Option<Position> {
    let near = nearest_with_source(&analysis.kernel, at)?;
    let depth = analysis.frames().depth_of(analysis, near, shift);
    let (line, callers) = chain_to_depth(&analysis.kernel, near, depth).split_first()?;
    Some(Position {
        scope: Scope::Source {
            file: line.file.clone(),
            callers: callers.to_vec(),
        },
        line: line.line,
    })
}

/// An instruction's line of PTX or of TTGIR. An instruction without a line takes that of a neighbour.
pub fn intermediate_near(kernel: &Kernel, at: InstId, scope: Scope) -> Option<Position> {
    let lines = &scope.intermediate(kernel)?.lines;
    let line = outwards_from(kernel, at).find_map(|near| lines[near])?;
    Some(Position { scope, line })
}

/// What one line became.
#[derive(Clone, Debug)]
pub struct LineCounts {
    /// The first of its instructions.
    pub first: InstId,
    pub insts: usize,
    /// The most registers that are live at any of its instructions.
    pub peak: u16,
    pub writes: RegSet,
    /// Has no counts without a profile.
    pub measured: Total,
}

/// The counts for each line of one scope.
#[derive(Debug)]
pub struct Lines {
    pub scope: Scope,
    /// By line number, for the lines that have code.
    pub counts: BTreeMap<u32, LineCounts>,
    /// The line of each instruction that belongs to the scope.
    pub line_of: IndexVec<InstId, Option<u32>>,
}

impl Lines {
    pub fn of(analysis: &Analysis, profile: Option<&Profile>, scope: Scope) -> Lines {
        let kernel = &analysis.kernel;
        let insts = kernel.inst_ids().iter();
        let line_of: IndexVec<InstId, _> = insts.map(|at| scope.line_of(kernel, at)).collect();
        let mut counts = BTreeMap::new();
        for at in kernel.code() {
            let Some(line) = line_of[at] else { continue };
            let of_line = counts.entry(line).or_insert(LineCounts {
                first: at,
                insts: 0,
                peak: 0,
                writes: RegSet::EMPTY,
                measured: Total::default(),
            });
            of_line.insts += 1;
            of_line.peak = of_line.peak.max(analysis.liveness.pressure[at].live);
            let written = kernel.insts[at].writes().flat_map(Access::regs);
            of_line.writes.extend(written);
            if let Some(profile) = profile {
                of_line.measured.add(profile.at(at));
            }
        }
        Lines {
            scope,
            counts,
            line_of,
        }
    }
}
