//! `repeated-load`: many threads of a block load the same words, as in a matrix product with no tiles.

use rustc_hash::FxHashSet;

use crate::analysis::values::lanes::Memory;
use crate::analysis::values::lanes::surveys::Requests;
use crate::estimate::Relief;
use crate::isa;
use crate::model::{InstId, Space};
use crate::rules::context::{Context, Item};
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "repeated-load",
    rank: Rank::Cost,
    help: Help {
        summary: "The main loop loads each word of global memory in many threads of a block.",
        advice: "L1 serves the repeats, but each is a request, and the loop does little arithmetic for it. Load \
                 a tile once into shared memory, and let each thread work out several results from what it has \
                 in registers.",
        scope: "Kernels that have an estimate of time. Only a main loop that multiplies what it loads, and uses \
                 no shared memory, is judged.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_86",
            bad: "\
__global__ void product(const float *a, const float *b, float *c, int n) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}",
            good: "\
__global__ void __launch_bounds__(1024) product(const float *a, const float *b, float *c, int n) {
    __shared__ float ta[32][32], tb[32][32];
    int tx = threadIdx.x, ty = threadIdx.y, x = blockIdx.x * 32 + tx, y = blockIdx.y * 32 + ty;
    float sum = 0;
    for (int k = 0; k < n; k += 32) {
        ta[ty][tx] = a[y * n + k + tx];
        tb[ty][tx] = b[(k + ty) * n + x];
        __syncthreads();
        for (int j = 0; j < 32; j++) sum += ta[ty][j] * tb[j][tx];
        __syncthreads();
    }
    c[y * n + x] = sum;
}",
        },
    },
    hindered_by: &[],
    check,
};

const REPEATED_FROM: u32 = 8;
/// What a thread gets from one wide load of a tile, or from a few results in registers.
const REUSE: u8 = 4;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let launch = context.require_prices()?;
    let analysis = context.analysis;
    let insts = &analysis.kernel.insts;
    let Some(id) = analysis.structure.main_loop else {
        return Ok(Outcome::default());
    };
    let body = context.insts_of_loop(id);
    let loads: Vec<InstId> = body
        .clone()
        .filter(|&at| isa::is_global_load(&insts[at]))
        .collect();
    let products = body
        .clone()
        .filter(|&at| isa::is_multiply_add(&insts[at]))
        .count();
    // An access that is not coalesced has the first claim.
    let is_coalesced = |&at: &InstId| {
        analysis
            .lanes
            .at(at, Memory::Global)
            .is_some_and(|it| !it.is_wasteful())
    };
    let uses_shared = body
        .clone()
        .any(|at| insts[at].effect.reads() == Some(Space::Shared));
    if loads.len() < 2
        || !(loads.len() / 4..=loads.len()).contains(&products)
        || products == 0
        || uses_shared
        || !loads.iter().all(is_coalesced)
    {
        return Ok(Outcome::default());
    }
    let requests = Requests::of(analysis, Space::Global);
    let times = |at: InstId| {
        let own = requests.by_access.get(&at)?;
        let firsts = own
            .chunk_by(|one, other| one.0 == other.0)
            .map(|of_warp| &of_warp[0].1);
        let addresses: Vec<u32> = firsts
            .flat_map(|it| it.active_lanes().map(|lane| it.addresses[lane]))
            .collect();
        Some((addresses.len() / FxHashSet::from_iter(&addresses).len().max(1)) as u32)
    };
    let item = |&at: &InstId| {
        Some(Item {
            at,
            cycles: 1.0,
            detail: times(at).filter(|&it| it >= REPEATED_FROM)?,
        })
    };
    let Some(items) = loads.iter().map(item).collect::<Option<Vec<_>>>() else {
        return Ok(Outcome::default());
    };
    let least = items
        .iter()
        .map(|it| it.detail)
        .min()
        .unwrap_or(0)
        .min(launch.block.threads());
    let finding = context.cost(&items, Detail::RepeatedLoad { times: least });
    Ok(Outcome::of(vec![
        finding.relieved(Relief::Merged(REUSE)).tentative(),
    ]))
}
