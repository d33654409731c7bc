//! Runs the traces on one multiprocessor, an issue at a time, and notes why each warp waited.

use std::collections::VecDeque;
use std::sync::Arc;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use strum::EnumCount;

use super::barriers::{Barriers, Key, Ticket};
use super::memory::{Memory, Usage};
use super::model::Setup;
use super::ops::{Gate, Kind, Ops};
use super::requests::Detail;
use super::scheduler::{Candidate, NEVER, Scheduler};
use super::trace::WarpTrace;
use super::what_if::Relief;
use crate::analysis::flow::cfg::Cfg;
use crate::analysis::flow::loops::Loops;
use crate::interrupt;
use crate::isa::{After, Duty};
use crate::machine::SCHEDULERS;
use crate::model::timeline::Reason;
use crate::model::timeline::{Issue, Timeline};
use crate::model::{Counter, InstId, LoopId};

// In cycles. Those that name no source are fitted.
const NEW_BLOCK: u64 = 250;
const BRANCH_TAKEN: u64 = 6;
const BRANCH_NOT_TAKEN: u64 = 2;
/// A barrier takes a cycle more for each warp.
const BARRIER_LATENCY: u64 = 30;
const SFU_LATENCY: u64 = 18;
const SLOW_DOUBLE_LATENCY: u64 = 24;
const TEXTURE_LATENCY: u64 = 200;
/// A function that is not in view.
const UNSEEN_CALL: u64 = 60;
/// For each instruction of a loop that the instruction cache cannot hold.
const FETCH: u64 = 4;
/// Between two accesses of one scheduler.
const ACCESS_GAP: f64 = 4.0;
// From the configurations of FlashGPU-Sim, and for the commit from SemiAnalysisAI/microbench-blackwell.
const MBARRIER_LATENCY: u64 = 36;
const WARPGROUP_LATENCY: u64 = 65;
const COMMIT_LATENCY: u64 = 80;
const QUEUED_MMAS: u64 = 5;

const COUNTERS: usize = 7;
/// How many operations back a counted wait can look.
const HISTORY: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// All waits for the scheduler count as `NotSelected`, and the timeline stays empty.
    TimeAlone,
    Reasons,
}

/// What the simulation found.
pub struct Run {
    pub executed: IndexVec<InstId, u32>,
    /// The cycles of all warps. `Selected`, `Wait` and `Drain` stand at the instruction that causes them.
    pub stalls: IndexVec<InstId, [f32; Reason::COUNT]>,
    pub usage: IndexVec<InstId, Usage>,
    /// The cycles and the operations of the MMAs on tensor memory.
    pub tensor_work: FxHashMap<InstId, (f64, f64)>,
    /// When each block ended, the earliest first.
    pub block_ends: Vec<u64>,
    /// The cycles for each instruction while the multiprocessor had all its blocks, where those were staggered.
    pub steady_pace: Option<f64>,
    pub timeline: Arc<Timeline>,
    /// For the instructions of a loop that was cut very short, `executed` and `stalls` when the first warp left it.
    /// After that, one block's epilogue slows the others, which in the real launch holds for few of their iterations.
    pub before_epilogue: FxHashMap<InstId, (u32, [f32; Reason::COUNT])>,
}

#[derive(Clone, Copy)]
struct Pending {
    end: u64,
    reason: Reason,
}

struct Warp<'a> {
    trace: &'a WarpTrace,
    /// A position in `Multiprocessor::blocks`.
    slot: usize,
    /// Counts the blocks from 1, in the order in which they start.
    block_number: u64,
    /// A what-if leaves this execution of its next instruction out.
    is_left_out: bool,
    next: InstId,
    end_of_block: InstId,
    blocks_entered: usize,
    details_used: usize,
    last_issue: u64,
    /// The cycles for which its next gate had been shut, at its last issue.
    shut_before: u64,
    counters: [Pending; COUNTERS],
    history: [VecDeque<Pending>; COUNTERS],
    copies_end: u64,
    stores_end: u64,
    /// The barrier that it has arrived at and not passed, and whether it may go on with arithmetic.
    waits_at: Option<(Ticket, bool)>,
    last_arrival: Option<Ticket>,
    /// What its next instruction waits for longest.
    waited_for: Reason,
    /// Until when its stall count holds it.
    free_at: u64,
}

fn set_bits(mut mask: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

pub struct Multiprocessor<'a> {
    cfg: &'a Cfg,
    loops: &'a Loops,
    /// Until a warp leaves it.
    shortened_loop: Option<LoopId>,
    ops: &'a Ops,
    /// The warps of each block that it gets.
    traces: &'a [Vec<WarpTrace>],
    memory: Memory<'a>,
    schedulers: [Scheduler; SCHEDULERS as usize],
    /// The warps of a slot lie together.
    warps: Vec<Option<Box<Warp<'a>>>>,
    warps_per_block: usize,
    blocks: Vec<Barriers>,
    blocks_started: usize,
    /// `None` where only the time is wanted.
    issues: Option<Vec<Issue>>,
    issued: usize,
    /// The blocks that it starts with.
    first_wave: usize,
    /// When the last of those first issued, and how many instructions had by then.
    full_from: (u64, usize),
    constants_free: u64,
    tensor_free: u64,
    run: Run,
}

impl<'a> Multiprocessor<'a> {
    pub fn run(setup: &Setup<'a>, wanted: Wanted) -> Run {
        let &Setup { launch, ops, .. } = setup;
        let traces = setup.simulated_blocks();
        let slots = traces.len().min(launch.resident_blocks as usize);
        let warps_per_block = launch.warps_per_block() as usize;
        let mut this = Multiprocessor {
            cfg: &setup.code.analysis.cfg,
            loops: &setup.code.analysis.loops,
            shortened_loop: setup.traces.shortened_loop.filter(|_| slots > 1),
            ops,
            traces,
            memory: Memory::new(setup),
            schedulers: Default::default(),
            warps: std::iter::repeat_with(|| None)
                .take(slots * warps_per_block)
                .collect(),
            warps_per_block,
            blocks: std::iter::repeat_with(Barriers::default)
                .take(slots)
                .collect(),
            blocks_started: 0,
            issues: (wanted == Wanted::Reasons).then(Vec::new),
            issued: 0,
            first_wave: slots,
            full_from: (0, 0),
            constants_free: 0,
            tensor_free: 0,
            run: Run {
                executed: index_vec![0; ops.len()],
                stalls: index_vec![[0.0; Reason::COUNT]; ops.len()],
                usage: IndexVec::new(),
                tensor_work: FxHashMap::default(),
                block_ends: Vec::new(),
                steady_pace: None,
                timeline: Arc::default(),
                before_epilogue: FxHashMap::default(),
            },
        };
        for number in 0..this.warps.len() {
            this.schedulers[number % SCHEDULERS as usize]
                .candidates
                .push(Candidate::IDLE);
        }
        // After many waves, the blocks on a multiprocessor are in different phases of their work.
        let is_staggered =
            setup.launch.blocks_on_busiest() > traces.len() as u64 && traces.len() >= 2 * slots;
        let length = |warp: &WarpTrace| {
            warp.blocks
                .iter()
                .map(|&it| this.cfg.blocks[it].insts.len() as u64)
                .sum::<u64>()
        };
        let gap = traces[0].iter().map(length).sum::<u64>() / u64::from(SCHEDULERS);
        for slot in 0..slots {
            this.start_block(slot, if is_staggered { slot as u64 * gap } else { 0 });
        }
        this.schedulers.iter_mut().for_each(Scheduler::pick);
        for step in 0_u32.. {
            if step % 4096 == 0 {
                interrupt::check();
            }
            let earliest = this
                .schedulers
                .iter()
                .enumerate()
                .min_by_key(|(_, it)| it.next.0);
            match earliest.map(|(number, it)| (number, it.next)) {
                Some((number, (time, position))) if time != NEVER => {
                    this.issue(position * SCHEDULERS as usize + number, time);
                    this.schedulers[number].pick();
                }
                _ if this.break_deadlock() => {}
                _ => break,
            }
        }
        this.run.steady_pace = this.run.steady_pace.filter(|_| is_staggered);
        this.run.timeline = Arc::new(Timeline(this.issues.unwrap_or_default()));
        this.run.usage = this.memory.usage;
        this.run.block_ends.sort_unstable();
        this.run
    }

    fn start_block(&mut self, slot: usize, time: u64) {
        let Some(traces) = self.traces.get(self.blocks_started) else {
            return;
        };
        self.blocks_started += 1;
        self.blocks[slot] = Barriers::default();
        self.blocks[slot].live_warps = traces.len() as u32;
        for (position, trace) in traces.iter().enumerate() {
            // Blocks start at different schedulers, or one would get every first warp.
            let number = slot * self.warps_per_block
                + (position + self.blocks_started) % self.warps_per_block;
            let insts = self.cfg.blocks[trace.blocks[0]].insts;
            self.warps[number] = Some(Box::new(Warp {
                trace,
                slot,
                block_number: self.blocks_started as u64,
                next: insts.start,
                end_of_block: trace.end_of(0, insts),
                is_left_out: false,
                blocks_entered: 1,
                details_used: 0,
                last_issue: time,
                shut_before: 0,
                counters: [Pending {
                    end: 0,
                    reason: Reason::ShortScoreboard,
                }; COUNTERS],
                history: Default::default(),
                copies_end: 0,
                stores_end: 0,
                waits_at: None,
                last_arrival: None,
                waited_for: Reason::Wait,
                free_at: time,
            }));
            self.schedulers[number % SCHEDULERS as usize]
                .send_to_back(number / SCHEDULERS as usize);
            self.prepare(number);
        }
        self.schedulers.iter_mut().for_each(Scheduler::pick);
    }

    /// Works out when a warp's next instruction has all that it waits for, and charges the time until then.
    fn prepare(&mut self, number: usize) {
        let Some(warp) = &mut self.warps[number] else {
            return;
        };
        let op = &self.ops[warp.next];
        let stalls = &mut self.run.stalls[warp.next];
        let mut ready = warp.free_at;
        let mut longest = (0, Reason::Wait);
        let is_at_mbarrier = warp
            .waits_at
            .is_some_and(|(it, _)| matches!(it.key, Key::Mbarrier(_)));
        let mut wait_for = |Pending { end, reason }| {
            if end > ready {
                if end - ready > longest.0 {
                    longest = (end - ready, reason);
                }
                stalls[reason as usize] += (end - ready) as f32;
                ready = end;
            }
        };
        let scheduler = &mut self.schedulers[number % SCHEDULERS as usize];
        let candidate = &mut scheduler.candidates[number / SCHEDULERS as usize];
        if let Some((ticket, defers)) = warp.waits_at
            && !(defers && op.is_arithmetic)
        {
            let Some(end) = self.blocks[warp.slot].end_of(ticket) else {
                candidate.ready = NEVER;
                return;
            };
            warp.waits_at = None;
            wait_for(match ticket.key {
                Key::Named(_) => Pending {
                    end: end + BARRIER_LATENCY + self.warps_per_block as u64,
                    reason: Reason::Barrier,
                },
                Key::Mbarrier(_) => Pending {
                    end: end + MBARRIER_LATENCY,
                    reason: Reason::LongScoreboard,
                },
            });
        }
        if op.misses_cache {
            wait_for(Pending {
                end: warp.free_at + FETCH,
                reason: Reason::NoInstructions,
            });
        }
        if op.waits != 0 {
            for reason in [
                Reason::LongScoreboard,
                Reason::ShortScoreboard,
                Reason::Barrier,
            ] {
                let waited = set_bits(op.waits).map(|it| warp.counters[it]);
                waited
                    .filter(|it| it.reason == reason)
                    .for_each(&mut wait_for);
            }
        }
        if let Some((counter, allowed)) = op.counted_wait {
            warp.history[usize::from(counter)]
                .iter()
                .skip(allowed.into())
                .copied()
                .for_each(&mut wait_for);
        }
        // A profile counts a wait at an mbarrier as one for memory, but it is for another warp or a copy.
        warp.waited_for = if is_at_mbarrier {
            Reason::Barrier
        } else {
            longest.1
        };
        warp.is_left_out = op
            .relief
            .is_some_and(|it| it.leaves_out(warp.blocks_entered, number));
        let gates = if warp.is_left_out {
            [Gate::Open; 2]
        } else {
            [op.gates[0].0, op.gates[1].0]
        };
        warp.shut_before = scheduler.shut_cycles[gates[0] as usize];
        *candidate = Candidate { ready, gates };
    }

    fn issue(&mut self, number: usize, now: u64) {
        let Some(mut warp) = self.warps[number].take() else {
            return;
        };
        let at = warp.next;
        let op = &self.ops[at];
        self.note_issue(number, &warp, now);
        if warp.block_number == self.first_wave as u64 && self.full_from.1 == 0 {
            self.full_from = (now, self.issued);
        }
        warp.free_at = now;
        if !warp.is_left_out {
            let position = number / SCHEDULERS as usize;
            let scheduler = &mut self.schedulers[number % SCHEDULERS as usize];
            scheduler.take_slot(now, (!op.yields).then_some(position), op.is_arithmetic);
            scheduler.send_to_back(position);
            warp.last_issue = now;
            warp.free_at += u64::from(op.stall);
            self.run.stalls[at][Reason::Selected as usize] += 1.0;
            self.run.stalls[at][Reason::Wait as usize] += f32::from(op.stall - 1);
        }
        let wakes_others = self.execute(number, &mut warp, now);
        let slot = warp.slot;
        if self.advance(&mut warp) {
            self.warps[number] = Some(warp);
            self.prepare(number);
            if wakes_others {
                self.wake(slot);
            }
        } else {
            self.exit(number, &warp, at);
        }
    }

    /// Charges the time for which the warp has been ready, and adds the issue to the timeline.
    fn note_issue(&mut self, number: usize, warp: &Warp, now: u64) {
        let scheduler = &self.schedulers[number % SCHEDULERS as usize];
        let position = number / SCHEDULERS as usize;
        let candidate = scheduler.candidates[position];
        let stalls = &mut self.run.stalls[warp.next];
        self.run.executed[warp.next] += 1;
        self.issued += 1;
        let Some(issues) = &mut self.issues else {
            stalls[Reason::NotSelected as usize] += (now - candidate.ready) as u32 as f32;
            return;
        };
        let mut longest = (Reason::NotSelected, 0.0);
        if now > candidate.ready {
            let shut = scheduler.shut_cycles[candidate.gates[0] as usize] - warp.shut_before;
            let shut_share = shut as f32 / (now - warp.last_issue) as f32;
            for (reason, cycles) in scheduler.reasons_for_wait(position, now, shut_share) {
                stalls[reason as usize] += cycles;
                if cycles > longest.1 {
                    longest = (reason, cycles);
                }
            }
        }
        issues.push(Issue {
            at: warp.next,
            warp: number as u8,
            free: warp.free_at as u32,
            ready: candidate.ready as u32,
            issued: now as u32,
            waited_for: warp.waited_for,
            held_by: longest.0,
        });
    }

    /// Hands the instruction to its unit. Tells whether it has ended the phase of a barrier.
    fn execute(&mut self, number: usize, warp: &mut Warp, now: u64) -> bool {
        let at = warp.next;
        let op = &self.ops[at];
        let trace = warp.trace;
        let detail = match trace.details.get(warp.details_used) {
            Some((of, detail)) if op.has_detail && *of == at => {
                warp.details_used += 1;
                detail
            }
            _ => &Detail::Skipped,
        };
        if warp.is_left_out {
            if matches!(op.relief, Some(Relief::Merged(_))) {
                // Its data comes along with that of another execution.
                self.memory.access(at, op, detail, now as f64);
            }
            return false;
        }
        let scheduler = &mut self.schedulers[number % SCHEDULERS as usize];
        if matches!(op.kind, Kind::Plain | Kind::Branch) {
            for (gate, cycles) in op.gates.into_iter().filter(|&(_, cycles)| cycles > 0) {
                scheduler.shut(gate, now, now + u64::from(cycles));
            }
            // Most instructions are done with that.
            if op.signals_read.is_none() && op.signals_done.is_none() {
                return false;
            }
        }
        let short = |end| Pending {
            end,
            reason: Reason::ShortScoreboard,
        };
        let mut read = short(now + 8);
        let mut done = short(now + u64::from(op.latency));
        let mut has_ended_phase = false;
        let (gate, cycles) = op.gates[0];
        let cycles = u64::from(cycles);
        match op.kind {
            Kind::Plain | Kind::Branch => {}
            Kind::Sfu | Kind::SlowDouble | Kind::Texture => {
                let start = scheduler.unit_free[gate as usize].max(now + 2);
                scheduler.unit_free[gate as usize] = start + cycles.max(4);
                scheduler.enqueue(gate, now, start);
                read = short(start + 4);
                done = match op.kind {
                    Kind::Sfu => short(start + cycles + SFU_LATENCY),
                    Kind::SlowDouble => {
                        short(start + cycles / u64::from(SCHEDULERS) + SLOW_DOUBLE_LATENCY)
                    }
                    _ => Pending {
                        end: start + TEXTURE_LATENCY,
                        reason: Reason::LongScoreboard,
                    },
                };
            }
            Kind::Load { .. } | Kind::Store | Kind::Atomic | Kind::Shuffle => {
                (read, done) = self.access(number, warp, detail, now)
            }
            Kind::UnseenCall => {
                warp.free_at += UNSEEN_CALL;
                self.run.stalls[at][Reason::Wait as usize] += UNSEEN_CALL as f32;
            }
            Kind::Duty(Duty::WarpgroupMma) => {
                let end = scheduler.unit_free[Gate::Mma as usize].max(now + 8) + cycles;
                scheduler.unit_free[Gate::Mma as usize] = end;
                scheduler.shut(Gate::Mma, now, end.saturating_sub(QUEUED_MMAS * cycles));
                // Profiles show a wait for these as one at a barrier.
                done = Pending {
                    end: end + WARPGROUP_LATENCY,
                    reason: Reason::Barrier,
                };
            }
            Kind::Duty(duty) => has_ended_phase = self.perform(duty, detail, warp, now, &mut done),
        }
        self.memory.usage[at].latency += done.end.saturating_sub(now) as f64;
        if let Some(Relief::Overlapped(together)) = op.relief {
            done.end = now + done.end.saturating_sub(now) / u64::from(together);
        }
        for (counter, pending) in [(op.signals_read, read), (op.signals_done, done)] {
            if let Some(counter) = counter.map(usize::from) {
                if pending.end > warp.counters[counter].end {
                    warp.counters[counter] = pending;
                }
                let is_counted = counter == Counter::WARPGROUP.index() || op.kind != Kind::Plain;
                if is_counted {
                    warp.history[counter].truncate(HISTORY - 1);
                    warp.history[counter].push_front(pending);
                }
            }
        }
        has_ended_phase
    }

    /// When an access has read its sources, and when it ends.
    fn access(
        &mut self,
        number: usize,
        warp: &mut Warp,
        detail: &Detail,
        now: u64,
    ) -> (Pending, Pending) {
        let at = warp.next;
        let op = &self.ops[at];
        let gate = op.gates[0].0;
        let scheduler = &mut self.schedulers[number % SCHEDULERS as usize];
        // While this one waits for its scheduler's turn, L1 serves the others, so it is not held meanwhile.
        let (served, end) = self.memory.access(at, op, detail, now as f64 + 2.0);
        let start = served.max(scheduler.next_access);
        let end = end + (start - served);
        let reason = match detail {
            Detail::Cached { .. } => Reason::LongScoreboard,
            _ => Reason::ShortScoreboard,
        };
        scheduler.next_access = start + ACCESS_GAP;
        scheduler.enqueue(gate, now, start as u64);
        let end = (end as u64).max(now);
        match op.kind {
            Kind::Load { is_copy: true, .. } => warp.copies_end = warp.copies_end.max(end),
            Kind::Store | Kind::Atomic if reason == Reason::LongScoreboard => {
                warp.stores_end = warp.stores_end.max(end)
            }
            _ => {}
        }
        (
            Pending {
                end: start as u64 + 8,
                reason,
            },
            Pending { end, reason },
        )
    }

    /// Tells whether the duty has ended the phase of a barrier.
    fn perform(
        &mut self,
        duty: Duty,
        detail: &Detail,
        warp: &mut Warp,
        now: u64,
        done: &mut Pending,
    ) -> bool {
        let at = warp.next;
        let barriers = &mut self.blocks[warp.slot];
        match (duty, detail) {
            (Duty::Barrier { waits, defers, .. }, &Detail::Barrier { number, warps }) => {
                // It passes through the queue to memory, behind the accesses before it.
                let (ticket, has_ended) = barriers.arrive(
                    Key::Named(number),
                    warps,
                    1,
                    now.max(self.memory.l1_free as u64),
                );
                warp.waits_at = waits.then_some((ticket, defers));
                return has_ended;
            }
            (Duty::Fence { is_beyond_block }, _) => {
                let seen = if is_beyond_block {
                    self.memory.fence(warp.stores_end.max(now) as f64) as u64
                } else {
                    now + BARRIER_LATENCY
                };
                self.run.stalls[at][Reason::Membar as usize] +=
                    seen.saturating_sub(warp.free_at) as f32;
                warp.free_at = warp.free_at.max(seen);
            }
            (Duty::CloseCopyGroup, _) => {
                *done = Pending {
                    end: warp.copies_end.max(done.end),
                    reason: Reason::LongScoreboard,
                }
            }
            (_, &Detail::Constants { different }) => {
                let different = if self.ops[at].relief == Some(Relief::Uncontended) {
                    1
                } else {
                    different
                };
                self.constants_free = self.constants_free.max(now)
                    + if different > 1 {
                        2 * u64::from(different)
                    } else {
                        1
                    };
                done.end += self.constants_free - now;
            }
            (_, &Detail::Initialise { address, count }) => barriers.initialise(address, count),
            (_, &Detail::Wait { address, parity }) => {
                let by_parity = parity.map(|it| barriers.ticket_by_parity(address, it));
                warp.waits_at = by_parity
                    .or(warp.last_arrival)
                    .map(|ticket| (ticket, false));
            }
            (
                Duty::Arrive { after, .. },
                &Detail::Arrive {
                    address,
                    count,
                    bytes,
                },
            ) => {
                let time = match after {
                    After::Nothing if bytes > 0 => {
                        self.memory.bulk_load(at, now as f64, bytes) as u64
                    }
                    After::Nothing => now,
                    After::Copies => warp.copies_end.max(now),
                    After::Mmas => self.tensor_free.max(now) + COMMIT_LATENCY,
                };
                let (ticket, has_ended) = barriers.arrive(Key::Mbarrier(address), 0, count, time);
                warp.last_arrival = Some(ticket);
                return has_ended;
            }
            (_, &Detail::Mma { cycles, flops }) => {
                self.tensor_free = self.tensor_free.max(now) + u64::from(cycles);
                let work = self.run.tensor_work.entry(at).or_default();
                *work = (work.0 + f64::from(cycles), work.1 + f64::from(flops));
            }
            _ => {}
        }
        false
    }

    /// Moves a warp on to its next instruction, if its trace has one.
    fn advance(&mut self, warp: &mut Warp) -> bool {
        let at = warp.next;
        warp.next += 1;
        if warp.next < warp.end_of_block {
            return true;
        }
        let Some(&block) = warp.trace.blocks.get(warp.blocks_entered) else {
            return false;
        };
        if let Some(id) = self.shortened_loop
            && self
                .loops
                .contains(id, warp.trace.blocks[warp.blocks_entered - 1])
            && !warp.trace.blocks[warp.blocks_entered..]
                .iter()
                .any(|&it| self.loops.contains(id, it))
        {
            self.note_end_of_loop(id);
        }
        let insts = self.cfg.blocks[block].insts;
        let delay = match self.ops[at].kind {
            _ if warp.is_left_out => 0,
            _ if insts.start != warp.next => BRANCH_TAKEN,
            Kind::Branch => BRANCH_NOT_TAKEN,
            _ => 0,
        };
        self.run.stalls[at][Reason::BranchResolving as usize] += delay as f32;
        warp.free_at += delay;
        warp.blocks_entered += 1;
        (warp.next, warp.end_of_block) = (
            insts.start,
            warp.trace.end_of(warp.blocks_entered - 1, insts),
        );
        true
    }

    fn note_end_of_loop(&mut self, id: LoopId) {
        let Run {
            executed, stalls, ..
        } = &self.run;
        let inside = executed
            .indices()
            .filter(|&at| executed[at] > 0 && self.loops.contains(id, self.cfg.block_of(at)));
        self.run.before_epilogue = inside.map(|at| (at, (executed[at], stalls[at]))).collect();
        self.shortened_loop = None;
    }

    fn exit(&mut self, number: usize, warp: &Warp, at: InstId) {
        let scheduler = &mut self.schedulers[number % SCHEDULERS as usize];
        scheduler.candidates[number / SCHEDULERS as usize].ready = NEVER;
        let end = warp.free_at.max(warp.stores_end);
        self.run.stalls[at][Reason::Drain as usize] += (end - warp.free_at) as f32;
        let barriers = &mut self.blocks[warp.slot];
        barriers.leave(warp.last_issue);
        barriers.last_exit = barriers.last_exit.max(end);
        if barriers.live_warps > 0 {
            return self.wake(warp.slot);
        }
        let end = barriers.last_exit;
        self.run.block_ends.push(end);
        let (since, issued_before) = self.full_from;
        if self.blocks_started == self.traces.len() && self.issued > issued_before {
            let pace = end.saturating_sub(since) as f64 / (self.issued - issued_before) as f64;
            self.run.steady_pace.get_or_insert(pace);
        }
        self.start_block(warp.slot, end + NEW_BLOCK);
    }

    /// Has the warps of a block that wait at a barrier look at it again.
    fn wake(&mut self, slot: usize) {
        for number in slot * self.warps_per_block..(slot + 1) * self.warps_per_block {
            let scheduler = &self.schedulers[number % SCHEDULERS as usize];
            if scheduler.candidates[number / SCHEDULERS as usize].ready == NEVER {
                self.prepare(number);
            }
        }
        self.schedulers.iter_mut().for_each(Scheduler::pick);
    }

    /// Where no warp can go on, lets those of one barrier in each block pass. False if all have exited.
    fn break_deadlock(&mut self) -> bool {
        let mut has_any = false;
        for slot in 0..self.blocks.len() {
            let warps = self.warps[slot * self.warps_per_block..][..self.warps_per_block]
                .iter()
                .flatten();
            let time = warps.clone().map(|it| it.last_issue).max().unwrap_or(0);
            let tickets = warps.filter_map(|it| Some(it.waits_at?.0));
            let is_mbarrier = |it: &Ticket| matches!(it.key, Key::Mbarrier(_));
            if let Some(ticket) =
                tickets.max_by_key(|it| (is_mbarrier(it), self.blocks[slot].has_arrivals(*it)))
            {
                self.blocks[slot].force(ticket, time);
                self.wake(slot);
                has_any = true;
            }
        }
        has_any
    }
}
