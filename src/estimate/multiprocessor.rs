//! Runs the traces on one multiprocessor, an issue at a time, and notes why each warp waited.
//!
//! A scheduler keeps its warp until that yields or has to wait, and then takes the one that has waited longest.

use std::collections::VecDeque;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use strum::EnumCount;

use super::barriers::{Barriers, Key, Ticket};
use super::launch::Launch;
use super::memory::{Memory, SHARED_LATENCY, Usage};
use super::ops::{Gate, Kind, Op, Reason};
use super::sharing::Sharing;
use super::trace::{Detail, Traces, WarpTrace};
use crate::analysis::flow::cfg::Cfg;
use crate::interrupt;
use crate::isa::{After, Duty};
use crate::machine::SCHEDULERS;
use crate::model::{Counter, InstId};

// In cycles. Those that name no source are fitted.
const NEW_BLOCK: u64 = 150;
const BRANCH_TAKEN: u64 = 6;
const BRANCH_NOT_TAKEN: u64 = 2;
const BARRIER_LATENCY: u64 = 24;
const COLD_CONSTANT: u64 = 550;
const SFU_LATENCY: u64 = 18;
const SLOW_DOUBLE_LATENCY: u64 = 24;
const TEXTURE_LATENCY: u64 = 200;
/// A function that is not in view.
const UNSEEN_CALL: u64 = 60;
/// For each instruction of a loop that the instruction cache cannot hold.
const FETCH: u64 = 4;
/// Between two accesses of one scheduler.
const ACCESS_GAP: f64 = 4.0;
/// The issue slots that arithmetic loses to the dispatcher, in 256ths for each instruction.
const LOST_SLOTS: u32 = 28;
// From the configurations of FlashGPU-Sim, and for the commit from SemiAnalysisAI/microbench-blackwell.
const MBARRIER_LATENCY: u64 = 36;
const WARPGROUP_LATENCY: u64 = 65;
const COMMIT_LATENCY: u64 = 80;
const QUEUED_MMAS: u64 = 5;

const NEVER: u64 = u64::MAX;
const COUNTERS: usize = 7;
/// How many operations back a counted wait can look.
const HISTORY: usize = 16;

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
    /// Until when its stall count holds it.
    free_at: u64,
}

/// What a scheduler looks at to pick a warp.
#[derive(Clone, Copy)]
struct Candidate {
    ready: u64,
    last_issue: u64,
    gates: [Gate; 2],
}

#[derive(Default)]
struct Scheduler {
    /// By the warp's number over `SCHEDULERS`.
    candidates: Vec<Candidate>,
    now: u64,
    kept: Option<usize>,
    /// The next issue and its candidate.
    next: (u64, usize),
    opens_at: [u64; Gate::COUNT],
    shut_cycles: [u64; Gate::COUNT],
    /// When each entry of a queue leaves it.
    queues: [VecDeque<u64>; Gate::COUNT],
    /// When the unit behind a queue is free.
    unit_free: [u64; Gate::COUNT],
    next_access: f64,
    lost_slots: u32,
    /// The slots that it has lost so far.
    dispatch_cycles: u64,
}

impl Scheduler {
    fn can_issue_at(&self, candidate: &Candidate) -> u64 {
        let [first, second] = candidate.gates.map(|gate| self.opens_at[gate as usize]);
        candidate.ready.max(self.now).max(first).max(second)
    }

    fn pick(&mut self) {
        if let Some(kept) = self.kept
            && self.can_issue_at(&self.candidates[kept]) == self.now
        {
            self.next = (self.now, kept);
            return;
        }
        let mut best = (NEVER, NEVER, 0);
        for (position, candidate) in self.candidates.iter().enumerate() {
            if candidate.ready <= best.0 {
                best = best.min((self.can_issue_at(candidate), candidate.last_issue, position));
            }
        }
        self.next = (best.0, best.2);
    }

    fn shut(&mut self, gate: Gate, now: u64, until: u64) {
        self.shut_cycles[gate as usize] += until.saturating_sub(now + 1);
        self.opens_at[gate as usize] = until;
    }

    /// The entries are fitted.
    fn enqueue(&mut self, gate: Gate, now: u64, leaves_at: u64) {
        let entries = match gate {
            Gate::GlobalQueue => 12,
            Gate::SharedQueue => 8,
            _ => 4,
        };
        let queue = &mut self.queues[gate as usize];
        queue.push_back(leaves_at);
        if queue.len() >= entries
            && let Some(oldest) = queue.pop_front()
        {
            self.shut(gate, now, oldest);
        }
    }
}

pub struct Multiprocessor<'a> {
    cfg: &'a Cfg,
    ops: &'a IndexVec<InstId, Op>,
    traces: &'a Traces,
    memory: Memory<'a>,
    schedulers: [Scheduler; SCHEDULERS as usize],
    /// The warps of a slot lie together.
    warps: Vec<Option<Box<Warp<'a>>>>,
    warps_per_block: usize,
    blocks: Vec<Barriers>,
    blocks_started: usize,
    /// When each line of constants is in the cache.
    constants: FxHashMap<u32, u64>,
    constants_free: u64,
    tensor_free: u64,
    run: Run,
}

impl<'a> Multiprocessor<'a> {
    pub fn run(
        cfg: &'a Cfg,
        launch: &Launch,
        ops: &'a IndexVec<InstId, Op>,
        traces: &'a Traces,
        sharing: &'a Sharing,
    ) -> Run {
        let slots = traces.blocks.len().min(launch.resident_blocks as usize);
        let warps_per_block = launch.warps_per_block() as usize;
        let mut this = Multiprocessor {
            cfg,
            ops,
            traces,
            memory: Memory::new(launch, sharing),
            schedulers: Default::default(),
            warps: std::iter::repeat_with(|| None)
                .take(slots * warps_per_block)
                .collect(),
            warps_per_block,
            blocks: std::iter::repeat_with(Barriers::default)
                .take(slots)
                .collect(),
            blocks_started: 0,
            constants: FxHashMap::default(),
            constants_free: 0,
            tensor_free: 0,
            run: Run {
                executed: index_vec![0; ops.len()],
                stalls: index_vec![[0.0; Reason::COUNT]; ops.len()],
                usage: IndexVec::new(),
                tensor_work: FxHashMap::default(),
                block_ends: Vec::new(),
            },
        };
        let idle = Candidate {
            ready: NEVER,
            last_issue: 0,
            gates: [Gate::Open; 2],
        };
        for number in 0..this.warps.len() {
            this.schedulers[number % SCHEDULERS as usize]
                .candidates
                .push(idle);
        }
        for slot in 0..slots {
            this.start_block(slot, 0);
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
        this.run.usage = this.memory.usage;
        this.run.block_ends.sort_unstable();
        this.run
    }

    fn start_block(&mut self, slot: usize, time: u64) {
        let Some(traces) = self.traces.blocks.get(self.blocks_started) else {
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
                next: insts.start,
                end_of_block: insts.end,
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
                free_at: time,
            }));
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
        let mut wait_for = |Pending { end, reason }| {
            if end > ready {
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
                    end: end + BARRIER_LATENCY,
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
                let waited = (0..COUNTERS)
                    .filter(|it| op.waits >> it & 1 == 1)
                    .map(|it| warp.counters[it]);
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
        if let Some(line) = op.constant_line {
            let end = *self
                .constants
                .entry(line)
                .or_insert(warp.free_at + COLD_CONSTANT);
            wait_for(Pending {
                end,
                reason: Reason::ImcMiss,
            });
        }
        let gates = op.gates.map(|(gate, _)| gate);
        warp.shut_before = scheduler.shut_cycles[gates[0] as usize];
        *candidate = Candidate {
            ready,
            last_issue: warp.last_issue,
            gates,
        };
    }

    fn issue(&mut self, number: usize, now: u64) {
        let Some(mut warp) = self.warps[number].take() else {
            return;
        };
        let at = warp.next;
        let op = &self.ops[at];
        self.charge_wait_for_scheduler(number, &warp, now);
        let scheduler = &mut self.schedulers[number % SCHEDULERS as usize];
        scheduler.now = now + 1;
        scheduler.kept = (!op.yields).then_some(number / SCHEDULERS as usize);
        if op.is_arithmetic {
            scheduler.lost_slots += LOST_SLOTS;
            if scheduler.lost_slots >= 256 {
                scheduler.lost_slots -= 256;
                scheduler.now += 1;
                scheduler.dispatch_cycles += 1;
            }
        }
        warp.last_issue = now;
        warp.free_at = now + u64::from(op.stall);
        self.run.executed[at] += 1;
        self.run.stalls[at][Reason::Selected as usize] += 1.0;
        self.run.stalls[at][Reason::Wait as usize] += f32::from(op.stall - 1);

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

    /// Splits the time from being ready to issuing by how long the gate was shut meanwhile.
    fn charge_wait_for_scheduler(&mut self, number: usize, warp: &Warp, now: u64) {
        let scheduler = &self.schedulers[number % SCHEDULERS as usize];
        let candidate = scheduler.candidates[number / SCHEDULERS as usize];
        if now <= candidate.ready {
            return;
        }
        let waited = (now - candidate.ready) as f32;
        let gate = candidate.gates[0];
        let shut = (scheduler.shut_cycles[gate as usize] - warp.shut_before) as f32
            / (now - warp.last_issue) as f32;
        let surely_shut = if scheduler.now <= candidate.ready {
            waited
        } else {
            0.0
        };
        let throttled = (waited * shut).clamp(surely_shut, waited);
        let dispatch = (waited - throttled) * scheduler.dispatch_cycles as f32 / now as f32;
        let stalls = &mut self.run.stalls[warp.next];
        stalls[gate.reason() as usize] += throttled;
        stalls[Reason::DispatchStall as usize] += dispatch;
        stalls[Reason::NotSelected as usize] += waited - throttled - dispatch;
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
        let scheduler = &mut self.schedulers[number % SCHEDULERS as usize];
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
            Kind::Plain | Kind::Branch => {
                for (gate, cycles) in op.gates.into_iter().filter(|&(_, cycles)| cycles > 0) {
                    scheduler.shut(gate, now, now + u64::from(cycles));
                }
            }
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
        let (gate, scheduler_cycles) = op.gates[0];
        let least = f64::from(scheduler_cycles) / f64::from(SCHEDULERS);
        let scheduler = &mut self.schedulers[number % SCHEDULERS as usize];
        let memory = &mut self.memory;
        let earliest = scheduler.next_access.max(now as f64 + 2.0);
        let mut reason = Reason::ShortScoreboard;
        let (start, end) = match *detail {
            Detail::Cached {
                ref lines,
                l1_cycles,
                is_local,
                crowd,
            } => {
                let lines = &self.traces.lines[lines.start as usize..lines.end as usize];
                let cycles = least.max(l1_cycles.into());
                let is_load = matches!(op.kind, Kind::Load { .. });
                let start = memory.take_l1(earliest.max(memory.admits(!is_load)), cycles);
                memory.usage[at].l1 += cycles;
                reason = Reason::LongScoreboard;
                (
                    start,
                    match op.kind {
                        Kind::Load { bypasses_l1, .. } => {
                            memory.load(at, start, lines, is_local, bypasses_l1)
                        }
                        Kind::Atomic => memory.atomic(at, start, lines, crowd),
                        _ => memory.store(at, start, lines, is_local),
                    },
                )
            }
            _ => {
                let cycles = match *detail {
                    Detail::Shared { wavefronts } => least.max(wavefronts.into()),
                    _ => least,
                };
                let start = memory.take_l1(earliest, cycles);
                let usage = &mut memory.usage[at];
                *if gate == Gate::GlobalQueue {
                    &mut usage.l1
                } else {
                    &mut usage.shared
                } += cycles;
                (start, start + cycles + SHARED_LATENCY - 2.0)
            }
        };
        scheduler.next_access = start + ACCESS_GAP;
        scheduler.enqueue(gate, now, start as u64);
        let end = end as u64;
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
        let insts = self.cfg.blocks[block].insts;
        let delay = match self.ops[at].kind {
            _ if insts.start != warp.next => BRANCH_TAKEN,
            Kind::Branch => BRANCH_NOT_TAKEN,
            _ => 0,
        };
        self.run.stalls[at][Reason::BranchResolving as usize] += delay as f32;
        warp.free_at += delay;
        warp.blocks_entered += 1;
        (warp.next, warp.end_of_block) = (insts.start, insts.end);
        true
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
