//! The sentence that tells of one cause of a profile's samples.

use super::kernel::role_title;
use super::measured::{share, wasteful_traffic, whole_launch};
use crate::analysis::Analysis;
use crate::analysis::schedule::scoreboard::links;
use crate::explain::profile::blame::{Cause, Relation};
use crate::explain::profile::hot::Measured;
use crate::isa::{self, BarrierUse};
use crate::model::StallReason;
use crate::model::{Awaited, Event, Heat, Inst, InstId, Kernel, StallGroup, Unit};

/// `31% of all samples wait for the LDG at k.cu:42`
pub fn sentence(analysis: &Analysis, measured: &Measured, cause: &Cause) -> String {
    let share = share(cause.weight, measured.launch.weight());
    let about = if cause.split_weight > 0 { "about " } else { "" };
    let predicate = predicate(analysis, measured, cause);
    format!("{about}{share} of {} {predicate}", whole_launch(measured))
}

/// What follows "31% of all samples".
pub fn predicate(analysis: &Analysis, measured: &Measured, cause: &Cause) -> String {
    let subject = subject(analysis, cause);
    let Some(reason) = cause.reason else {
        return format!("are at {subject}");
    };
    let mut words = match (cause.relation, reason.awaits()) {
        (Relation::Own, _) => format!(
            "are at {subject}: {}",
            meaning_at(analysis, cause.insts[0], reason)
        ),
        (_, Some(Awaited::Barrier | Awaited::Fence)) => format!("wait at {subject}"),
        (_, Some(Awaited::LastStores)) => format!("wait at the exit for {subject}"),
        (Relation::WaitedFor(Event::SourcesRead), _) => {
            format!("wait to reuse a source register of {subject}")
        }
        (Relation::WaitedFor(Event::Done), _) => awaited(analysis, cause, &subject),
    };
    let may_be_due_to_traffic = !matches!(reason.group(), StallGroup::Other | StallGroup::Ready);
    if may_be_due_to_traffic && let Some(traffic) = traffic(analysis, measured, cause) {
        words += &format!("; {traffic}");
    }
    words
}

/// The cause's instructions that have the opcode of the costliest.
fn like_the_costliest(kernel: &Kernel, cause: &Cause) -> Vec<InstId> {
    let opcode = kernel.insts[cause.insts[0]].opcode;
    let mut alike = cause.insts.clone();
    alike.retain(|&at| kernel.insts[at].opcode == opcode);
    alike
}

/// `the LDG at k.cu:42`, `8 LDGs and 1 more at k.cu:42`, or `40 instructions in bb2`.
fn subject(analysis: &Analysis, cause: &Cause) -> String {
    /// More instructions than this are named by an opcode only if most have it.
    const FEW: usize = 4;

    let kernel = &analysis.kernel;
    let costliest = cause.insts[0];
    let all = cause.insts.len();
    let place = match kernel.source_of(costliest) {
        [] if all == 1 => format!("at {}", kernel.addr_text(costliest)),
        [] => format!("in bb{}", analysis.cfg.block_of(costliest)),
        [line] => format!("at {line}"),
        [innermost, .., outermost] => format!("at {innermost} in {outermost}"),
    };
    let alike = like_the_costliest(kernel, cause).len();
    if all > FEW && alike * 2 < all {
        return format!("{all} instructions {place}");
    }
    let name = kernel.insts[costliest].name();
    let mut insts = match alike {
        1 => format!("the {name}"),
        _ => format!("{alike} {name}s"),
    };
    if alike < all {
        insts += &format!(" and {} more", all - alike);
    }
    format!("{insts} {place}")
}

/// An arrival stands for the role that makes it.
fn awaited(analysis: &Analysis, cause: &Cause, subject: &str) -> String {
    let at = cause.insts[0];
    let role = analysis.roles().position_of(analysis.cfg.block_of(at));
    let title = role.map(|it| role_title(analysis, &analysis.roles().all[it]));
    match (isa::barrier_use(&analysis.kernel.insts[at]), title) {
        (Some(BarrierUse::Copy), _) => format!("wait at an mbarrier for the data of {subject}"),
        (Some(BarrierUse::Arrive), Some(title)) => format!(
            "wait at an mbarrier for the role that does {title}, which arrives with {subject}"
        ),
        (Some(BarrierUse::Arrive), None) => {
            format!("wait at an mbarrier for other warps, which arrive with {subject}")
        }
        _ => format!("wait for {subject}"),
    }
}

/// `32 sectors a request, where 4 would do`; `None` for accesses that are near their ideal.
fn traffic(analysis: &Analysis, measured: &Measured, cause: &Cause) -> Option<String> {
    let mut heat = Heat::default();
    for at in like_the_costliest(&analysis.kernel, cause) {
        heat.add(measured.profile.at(at));
    }
    wasteful_traffic(&heat)
}

/// A profiler has one name for waits on several units, and the code tells which it is.
pub fn meaning_at(analysis: &Analysis, at: InstId, reason: StallReason) -> &'static str {
    let waits_for_mmas = |it: InstId| isa::is_mma(&analysis.kernel.insts[it]);
    if reason.group() == StallGroup::Synchronising
        && links::producers(analysis, at)
            .iter()
            .any(|it| waits_for_mmas(it.op))
    {
        return "waiting for the warpgroup's MMAs to end";
    }
    if matches!(
        reason.awaits(),
        Some(Awaited::LongOperation | Awaited::ShortOperation)
    ) {
        let insts = &analysis.kernel.insts;
        let producers = links::producers(analysis, at);
        let all_are = |holds: fn(&Inst) -> bool| {
            !producers.is_empty() && producers.iter().all(|it| holds(&insts[it.op]))
        };
        if all_are(|it| it.unit == Unit::Double) {
            return "waiting for the few units that this chip has for doubles";
        } else if all_are(|it| isa::barrier_use(it).is_some())
            || isa::barrier_use(&insts[at]) == Some(BarrierUse::Wait)
        {
            return "waiting at an mbarrier, for a copy or for other warps";
        }
    }
    meaning(reason)
}

pub fn meaning(reason: StallReason) -> &'static str {
    match reason.name() {
        "long_scoreboard" => {
            "waiting for global, local or texture memory, an mbarrier, or slow doubles"
        }
        "short_scoreboard" => {
            "waiting for shared memory, a special function or another unit of variable latency"
        }
        "lg_throttle" => {
            "the queue to global and local memory is full; fewer and wider accesses help"
        }
        "mio_throttle" => {
            "the queue to shared memory and the special units is full; fewer and wider accesses help"
        }
        "tex_throttle" => {
            "the texture queue is full, which also carries FP64 on chips with slow doubles"
        }
        "math_pipe_throttle" => "the pipe that the instruction needs is busy",
        "dispatch_stall" => "the dispatcher held the instruction back, as over a register port",
        "barrier" => "waiting for the block's other warps at a barrier",
        "membar" => "waiting at a memory fence for earlier accesses to be seen",
        "warpgroup_arrive" => "waiting for the warpgroup to arrive, or for its MMAs to end",
        "sleeping" => "every thread of the warp sleeps, or has yielded",
        "drain" => "the warp has exited, and waits for its last stores",
        "wait" => "the fixed latency of the previous instruction",
        "branch_resolving" => "waiting for a branch's target to be worked out",
        "no_instructions" => {
            "waiting for the instruction to be fetched, as after a jump or a cache miss"
        }
        "imc_miss" => "a constant was not in the cache, as on the first read of a parameter",
        "misc" => "a stall for which the hardware gives no reason",
        "not_selected" => "ready to issue, while the scheduler took another warp",
        "selected" => "issuing, which is no stall",
        "waitcnt" => "waiting for accesses to end",
        "pipe_stall" => "the pipe or the queue that the instruction needs is busy",
        "workgroup_barrier" => "waiting for the workgroup's other waves at a barrier",
        "alu_dependency" => "waiting for the result of arithmetic",
        "internal" => "an instruction that the sequencer runs itself, such as s_nop",
        "issue_or_stall" => "issuing or stalled, which this trace does not tell apart",
        _ => "a reason that cubinscope does not know",
    }
}
