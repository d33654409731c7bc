//! The loops and roles of a kernel, in `dump --json`. Blocks and loops are named by their first address.

use serde::Serialize;

use super::findings::Source;
use super::predicted::Pipes;
use crate::analysis::Analysis;
use crate::analysis::flow::frames::FrameShift;
use crate::analysis::flow::roles::WarpRole;
use crate::analysis::schedule::bounds::Limit;
use crate::model::{BlockId, InstId, LoopId};

#[derive(Serialize)]
pub struct Structure<'a> {
    loops: Vec<Loop<'a>>,
    main_loop: Option<u32>,
    roles: Vec<Role>,
}

impl Structure<'_> {
    pub fn of(analysis: &Analysis) -> Structure<'_> {
        let ids = analysis.loops.all.indices();
        let mut loops: Vec<Loop> = ids.map(|id| Loop::of(analysis, id)).collect();
        loops.sort_by_key(|it| it.header);
        let roles = analysis.roles().all.iter();
        Structure {
            loops,
            main_loop: analysis
                .structure
                .main_loop
                .map(|id| loop_addr(analysis, id)),
            roles: roles.map(|role| Role::of(analysis, role)).collect(),
        }
    }
}

fn block_addr(analysis: &Analysis, id: BlockId) -> u32 {
    analysis.kernel.insts[analysis.cfg.blocks[id].insts.start].addr
}

fn loop_addr(analysis: &Analysis, id: LoopId) -> u32 {
    block_addr(analysis, analysis.loops.all[id].header)
}

#[derive(Serialize)]
struct Loop<'a> {
    header: u32,
    blocks: Vec<u32>,
    parent: Option<u32>,
    kind: &'static str,
    source: Option<Source<'a>>,
    pipes: Option<Pipes>,
    bound: Option<&'static str>,
    cycles: Option<u64>,
    /// The instructions of the recurrence, where that is the bound.
    chain: Option<Vec<u32>>,
}

impl Loop<'_> {
    fn of(analysis: &Analysis, id: LoopId) -> Loop<'_> {
        let blocks = analysis.structure.blocks(id).into_iter();
        let line = analysis
            .frames()
            .line_of_loop(analysis, id, FrameShift::NONE);
        let bound = analysis.bound(id);
        let chain = match bound.map(|it| &it.limit) {
            Some(Limit::Recurrence(chain)) => Some(&chain.insts),
            _ => None,
        };
        let addr = |&at: &InstId| analysis.kernel.insts[at].addr;
        Loop {
            pipes: bound.map(|it| Pipes(it.least)),
            bound: bound
                .filter(|it| !it.has_unknown_work)
                .map(|it| it.limit.name()),
            cycles: bound.map(|it| it.cycles),
            chain: chain.map(|insts| insts.iter().map(addr).collect()),
            header: loop_addr(analysis, id),
            blocks: blocks.map(|block| block_addr(analysis, block)).collect(),
            parent: analysis.loops.all[id]
                .parent
                .map(|it| loop_addr(analysis, it)),
            kind: analysis.structure.bodies[id].kind.name(),
            source: line.map(Source::of),
        }
    }
}

#[derive(Serialize)]
struct Role {
    entry: u32,
    register_budget: Option<u32>,
    peak: Option<u16>,
    main_loop: Option<u32>,
}

impl Role {
    fn of(analysis: &Analysis, role: &WarpRole) -> Role {
        Role {
            entry: block_addr(analysis, role.entry),
            register_budget: role.register_budget,
            peak: analysis
                .kernel
                .is_decoded()
                .then_some(analysis.liveness.pressure[role.peak_at].live),
            main_loop: role.main_loop.map(|id| loop_addr(analysis, id)),
        }
    }
}
