//! The barriers of one block: the sixteen named ones, and its mbarriers in shared memory.

use rustc_hash::FxHashMap;

/// Each goes through phases. One ends when enough have arrived, at the time of the last of them.
#[derive(Clone, Copy, Debug, Default)]
struct Barrier {
    needed: u32,
    arrived: u32,
    latest_arrival: u64,
    phases_done: u32,
    last_end: u64,
}

impl Barrier {
    fn end_phase(&mut self) {
        self.arrived = 0;
        self.phases_done += 1;
        self.last_end = self.latest_arrival;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Named(u8),
    /// By its address.
    Mbarrier(u32),
}

/// What a warp waits for: the end of a phase, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub key: Key,
    phase: u32,
}

#[derive(Debug, Default)]
pub struct Barriers {
    all: FxHashMap<Key, Barrier>,
    /// The warps that have not exited, for which a named barrier with no count waits.
    pub live_warps: u32,
    pub last_exit: u64,
}

impl Barriers {
    pub fn initialise(&mut self, address: u32, needed: u32) {
        self.all.insert(
            Key::Mbarrier(address),
            Barrier {
                needed,
                ..Barrier::default()
            },
        );
    }

    /// `needed` is for a named barrier, and 0 for all live warps. Tells whether the phase has ended.
    pub fn arrive(&mut self, key: Key, needed: u32, count: u32, time: u64) -> (Ticket, bool) {
        let barrier = self.all.entry(key).or_default();
        let ticket = Ticket {
            key,
            phase: barrier.phases_done,
        };
        barrier.arrived = barrier.arrived.saturating_add(count);
        barrier.latest_arrival = barrier.latest_arrival.max(time);
        let needed = match key {
            Key::Named(_) => {
                barrier.needed = needed;
                if needed == 0 { self.live_warps } else { needed }
            }
            Key::Mbarrier(_) => barrier.needed.max(1),
        };
        let has_ended = barrier.arrived >= needed;
        if has_ended {
            barrier.end_phase();
        }
        (ticket, has_ended)
    }

    /// A wait for the latest phase with this parity. On a new mbarrier, that of parity 1 has ended.
    pub fn ticket_by_parity(&self, address: u32, parity: bool) -> Ticket {
        let key = Key::Mbarrier(address);
        let current = self.all.get(&key).map_or(0, |it| it.phases_done);
        let is_current = (current % 2 == 1) == parity;
        Ticket {
            key,
            phase: if is_current {
                current
            } else {
                current.wrapping_sub(1)
            },
        }
    }

    /// `None` while the phase is open.
    pub fn end_of(&self, ticket: Ticket) -> Option<u64> {
        let barrier = self.all.get(&ticket.key).copied().unwrap_or_default();
        (barrier.phases_done != ticket.phase).then_some(barrier.last_end)
    }

    /// A warp has exited, so those at a named barrier may be all that are left.
    pub fn leave(&mut self, time: u64) {
        self.live_warps -= 1;
        for (key, barrier) in &mut self.all {
            if matches!(key, Key::Named(_))
                && barrier.needed == 0
                && barrier.arrived >= self.live_warps.max(1)
            {
                barrier.latest_arrival = barrier.latest_arrival.max(time);
                barrier.end_phase();
            }
        }
    }

    pub fn has_arrivals(&self, ticket: Ticket) -> bool {
        self.all.get(&ticket.key).is_some_and(|it| it.arrived > 0)
    }

    /// Ends a phase for which no more will arrive, as where a loop was cut short or other blocks of a
    /// cluster take part. Later phases then take no more arrivals than this one had.
    pub fn force(&mut self, ticket: Ticket, time: u64) {
        let barrier = self.all.entry(ticket.key).or_default();
        if barrier.arrived > 0 && matches!(ticket.key, Key::Mbarrier(_)) {
            barrier.needed = barrier.arrived;
        }
        barrier.latest_arrival = barrier.latest_arrival.max(time);
        barrier.end_phase();
    }
}
