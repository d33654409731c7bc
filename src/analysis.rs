//! What follows from a kernel's instructions. Each analysis is written once, for every vendor.
//!
//! `Facts` holds what every view needs, worked out at once in near-linear time. The passes read those
//! facts, and some search on demand for links between single instructions (writers, producers, windows).
//! `Analysis` holds the facts with the passes' results.

pub mod dataflow;
mod facts;
pub mod flow;
pub mod registers;
pub mod schedule;
pub mod values;

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use index_vec::IndexVec;

pub use self::facts::Facts;
use self::flow::frames::Frames;
use self::flow::roles::Roles;
use self::registers::tensor_memory::TensorMemory;
use self::schedule::bounds::{self, LoopBound};
use self::schedule::mbarriers::Mbarriers;
use self::schedule::swaps::pairs::{self, Pair};
use self::values::copies;
use self::values::lanes::Lanes;
use self::values::lanes::layouts::{self, SharedArray};
use self::values::uniformity::Uniformity;
use crate::interrupt;
use crate::model::{Caveat, InstId, Kernel, LoopId, Profile, SearchLimit};

/// Whether the compiler recorded a fact, or the code only suggests it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    Stated,
    Likely,
}

/// All that is known of one kernel.
#[derive(Debug)]
pub struct Analysis {
    pub facts: Facts,
    /// `None` for optimised code.
    pub debug_build: Option<Certainty>,
    pub lanes: Lanes,
    lazy: Lazy,
}

/// These are worked out on first use, since most commands never ask.
#[derive(Debug, Default)]
struct Lazy {
    pairs: OnceLock<Vec<Pair>>,
    roles: OnceLock<Roles>,
    frames: OnceLock<Frames>,
    bounds: OnceLock<IndexVec<LoopId, Option<LoopBound>>>,
    uniformity: OnceLock<Option<Uniformity>>,
    mbarriers: OnceLock<Mbarriers>,
    shared_arrays: OnceLock<Vec<SharedArray>>,
    proves_fixes_later: AtomicBool,
    tensor_memory: OnceLock<TensorMemory>,
}

/// Makes `analysis.cfg` short for `analysis.facts.cfg`, and lets an `&Analysis` stand for a `&Facts`.
impl Deref for Analysis {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.facts
    }
}

impl Analysis {
    pub fn of(kernel: Kernel) -> Analysis {
        Analysis::of_profiled(kernel, None)
    }

    /// A profile decides only which loop is the main one.
    pub fn of_profiled(kernel: Kernel, profile: Option<&Profile>) -> Analysis {
        Analysis::new(kernel, profile, |facts, _| Lanes::of(facts))
    }

    /// Meanwhile, another thread works out the pairs and the uniform values, which take about as long as the lanes.
    pub fn with_pairs(kernel: Kernel, profile: Option<&Profile>) -> Analysis {
        Analysis::new(kernel, profile, |facts, lazy| {
            let aside = || {
                lazy.pairs.get_or_init(|| pairs::of(facts));
                lazy.uniformity.get_or_init(|| Uniformity::of(facts));
            };
            interrupt::join(aside, || Lanes::of(facts))
        })
    }

    fn new(
        kernel: Kernel,
        profile: Option<&Profile>,
        lanes_of: fn(&Facts, &Lazy) -> Lanes,
    ) -> Analysis {
        let (mut facts, lazy) = (Facts::of(kernel), Lazy::default());
        if let Some(profile) = profile {
            facts.structure.main_loop =
                facts
                    .structure
                    .hottest_loop(&facts.cfg, &facts.loops, profile);
        }
        let lanes = lanes_of(&facts, &lazy);
        let limits = lanes.limits.iter().copied().map(Caveat::Limit);
        facts.kernel.caveats.extend(limits);
        Analysis {
            debug_build: debug_build(&facts.kernel),
            facts,
            lanes,
            lazy,
        }
    }

    /// The code that only some of a block's warps run.
    pub fn roles(&self) -> &Roles {
        self.lazy.roles.get_or_init(|| Roles::of(&self.facts))
    }

    /// The inlined frames that name loops and instructions.
    pub fn frames(&self) -> &Frames {
        self.lazy.frames.get_or_init(|| Frames::of(&self.facts))
    }

    pub fn mbarriers(&self) -> &Mbarriers {
        self.lazy
            .mbarriers
            .get_or_init(|| Mbarriers::of(&self.facts))
    }

    /// The array in shared memory that an access goes to, with what would remove its bank conflicts.
    pub fn shared_array_of(&self, at: InstId) -> Option<&SharedArray> {
        let arrays = self
            .lazy
            .shared_arrays
            .get_or_init(|| layouts::shared_arrays(&self.facts));
        arrays.iter().find(|it| it.accesses.contains(&at))
    }

    pub fn tensor_memory(&self) -> TensorMemory {
        *self
            .lazy
            .tensor_memory
            .get_or_init(|| TensorMemory::of(&self.facts))
    }

    /// Has `are_fixes_pending` hold until `shared_array_of` has been called.
    pub fn put_off_fixes(&self) {
        self.lazy.proves_fixes_later.store(true, Ordering::Relaxed);
    }

    /// Whether `shared_array_of` would hold up the screen, which a later job is to spare it.
    pub fn are_fixes_pending(&self) -> bool {
        self.lazy.proves_fixes_later.load(Ordering::Relaxed)
            && self.lazy.shared_arrays.get().is_none()
    }

    /// The kernel's caveats, with the limits that were reached by the searches which run on first use.
    pub fn all_caveats(&self) -> BTreeSet<Caveat> {
        let mut loops = self.loops.all.indices();
        let reached = [
            (
                SearchLimit::Divergence,
                Uniformity::covers(self) && self.uniformity().is_none(),
            ),
            (
                SearchLimit::Chain,
                loops.any(|id| self.bound(id).is_some_and(|it| it.is_chain_unknown)),
            ),
            (SearchLimit::WarpIndex, self.roles().is_cut_short),
            (SearchLimit::BarrierAddress, self.mbarriers().is_cut_short),
        ];
        let mut caveats = self.kernel.caveats.clone();
        for (limit, is_reached) in reached {
            if is_reached {
                caveats.insert(Caveat::Limit(limit));
            }
        }
        caveats
    }

    /// A lower bound on the time of one iteration; `None` where the chip's rates are not known.
    pub fn bound(&self, id: LoopId) -> Option<&LoopBound> {
        let bounds = self
            .lazy
            .bounds
            .get_or_init(|| bounds::of_loops(self, &self.lanes));
        bounds[id].as_ref()
    }

    /// `None` where nothing can be proved of the kernel's lanes.
    pub fn uniformity(&self) -> Option<&Uniformity> {
        self.lazy
            .uniformity
            .get_or_init(|| Uniformity::of(self))
            .as_ref()
    }

    /// The adjacent independent pairs, in address order.
    pub fn pairs(&self) -> &[Pair] {
        self.lazy.pairs.get_or_init(|| pairs::of(&self.facts))
    }

    /// The length of `pairs`, which takes no verdicts to tell.
    pub fn pair_count(&self) -> usize {
        pairs::count(&self.facts)
    }

    /// The pair that starts at an instruction.
    pub fn pair_at(&self, first: InstId) -> Option<&Pair> {
        let pairs = self.pairs();
        let index = pairs.binary_search_by_key(&first, |pair| pair.first).ok()?;
        Some(&pairs[index])
    }
}

/// Whether the kernel was compiled with `-G`. Optimised code has next to no self-copies, and
/// code from `-G` has one in about every tenth instruction.
fn debug_build(kernel: &Kernel) -> Option<Certainty> {
    const MIN_SELF_COPIES: usize = 4;
    const MAX_INSTS_PER_SELF_COPY: usize = 25;

    if let Some(is_debug) = kernel.resources.is_debug {
        return is_debug.then_some(Certainty::Stated);
    }
    let self_copies = kernel
        .insts
        .iter()
        .filter(|inst| copies::is_self_copy(inst));
    let threshold = MIN_SELF_COPIES.max(kernel.code().len() / MAX_INSTS_PER_SELF_COPY);
    (self_copies.count() >= threshold).then_some(Certainty::Likely)
}
