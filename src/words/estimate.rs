//! Sentences about an estimate of time, and about how it changed from one build to the next.

use super::bounds::pipe_words;
use super::caveats;
use super::text::{count, list};
use crate::estimate::{Assumption, Bottleneck, Change, Estimate, Guess, NoEstimate, Unit, Verdict};
use crate::model::{Kernel, Pipe};

/// `2.6 ms`, with the two digits that an estimate is good for.
pub fn time(ns: f64) -> String {
    let (value, unit) = [(1e9, "s"), (1e6, "ms"), (1e3, "us")]
        .into_iter()
        .find(|&(size, _)| ns >= size)
        .map_or((ns, "ns"), |(size, unit)| (ns / size, unit));
    format!("{} {unit}", two_digits(value))
}

fn two_digits(value: f64) -> String {
    let exponent = value.max(1e-3).log10().floor() as i32 - 1;
    let step = 10_f64.powi(exponent);
    format!(
        "{:.*}",
        (-exponent).max(0) as usize,
        (value / step).round() * step
    )
}

/// `about 2.6 ms on the RTX 4060`
pub fn headline(estimate: &Estimate) -> String {
    format!(
        "about {} on the {}",
        time(estimate.ns()),
        estimate.launch.gpu_name.as_str()
    )
}

/// `0.83 of 15 TFLOP/s` and `210 of 272 GB/s`, where the kernel does any such work.
pub fn throughputs(estimate: &Estimate) -> Vec<String> {
    let mut phrases = Vec::new();
    if estimate.flops > 0.0 && estimate.peak_flops_per_s > 0.0 {
        let [achieved, peak] = [
            estimate.flops / estimate.ns() / 1e3,
            estimate.peak_flops_per_s / 1e12,
        ]
        .map(two_digits);
        phrases.push(format!("{achieved} of {peak} TFLOP/s"));
    }
    if estimate.dram_bytes > 0.0 {
        let achieved = two_digits(estimate.dram_bytes / estimate.ns());
        phrases.push(format!(
            "{achieved} of {} GB/s",
            estimate.launch.figures.dram_gb_per_s
        ));
    }
    phrases
}

fn unit_words(unit: Unit) -> &'static str {
    match unit {
        Unit::Pipe(Pipe::Issue) => "instruction issue",
        Unit::Pipe(pipe) => pipe_words(pipe),
        Unit::L1 => "the L1 cache",
        Unit::L2 => "the L2 cache",
        Unit::Dram => "DRAM",
        Unit::Atomics => "atomics on a few addresses",
    }
}

/// `Limited by L1, at 97% of what it can do.`
pub fn limit(estimate: &Estimate) -> String {
    let launch = &estimate.launch;
    let (unit, share) = estimate.busy.first().map_or(("", 0.0), |&(unit, share)| {
        (unit_words(unit), 100.0 * share)
    });
    let mut text = match estimate.bottleneck {
        Bottleneck::Unit(_) => format!("Limited by {unit}, at {share:.0}% of capacity"),
        Bottleneck::Launch => "Limited by the overhead of the launch".into(),
        Bottleneck::Latency => {
            format!("Limited by latency: the busiest unit is {unit}, at {share:.0}%")
        }
    };
    let multiprocessors = u64::from(launch.figures.multiprocessors);
    if launch.grid.blocks() < multiprocessors {
        text += &format!(
            "; the grid has {} for {multiprocessors} multiprocessors",
            count(launch.grid.blocks(), "block")
        );
    } else if estimate.bottleneck == Bottleneck::Latency && launch.grid.blocks() < launch.wave() {
        text += &format!(
            "; the grid has {} blocks, where {} would fit at once",
            launch.grid.blocks(),
            launch.wave()
        );
    }
    text + "."
}

/// `dram 85%, l2 40%, issue 22%`
pub fn busy_units(estimate: &Estimate) -> String {
    let notable = estimate.busy.iter().filter(|&&(_, share)| share >= 0.05);
    let figures: Vec<String> = notable
        .map(|(unit, share)| format!("{} {:.0}%", unit.name(), 100.0 * share))
        .collect();
    figures.join(", ")
}

/// A clause for each assumption and each guess.
pub fn assumptions(kernel: &Kernel, estimate: &Estimate) -> Vec<String> {
    let launch = &estimate.launch;
    let mut clauses = Vec::new();
    for assumption in &launch.assumptions {
        clauses.push(match assumption {
            Assumption::Gpu => format!("the GPU is the {} (--gpu)", launch.gpu_name.as_str()),
            Assumption::Block => format!("a block is {} threads (--block-size)", launch.block),
            Assumption::Grid => format!("the grid is {} blocks (--grid)", launch.grid),
            Assumption::Parameters(sample) => format!("integer parameters are {sample} (--param)"),
            Assumption::Strides(sample) => {
                format!("integer parameters in addresses are {sample} (--param)")
            }
            Assumption::NoDynamicShared => {
                "a block has no dynamic shared memory (--shared-bytes)".into()
            }
        });
    }
    for guess in &estimate.guesses {
        clauses.push(match *guess {
            Guess::Branch(at) => format!(
                "the {}, whose condition is not known, runs both sides or 16 iterations",
                kernel.mention(at)
            ),
            Guess::Address(at) => format!(
                "the addresses of the {}, which are not known, are regular",
                kernel.mention(at)
            ),
            Guess::Size(at) => format!(
                "the {}, whose size is not in the code, is of a usual size",
                kernel.mention(at)
            ),
            Guess::NoWork(at) => format!(
                "the main loop, from the {}, does not run",
                kernel.mention(at)
            ),
            Guess::Call(at) => format!(
                "the function of the {}, which is not followed, is short",
                kernel.mention(at)
            ),
        });
    }
    if !launch.memory.is_confirmed {
        clauses.push(format!(
            "{} is like the chips on which the model was measured",
            kernel.running_chip()
        ));
    }
    clauses
}

/// The time with the throughputs, what limits it, and what it assumes.
pub fn summary(kernel: &Kernel, estimate: &Estimate) -> Vec<String> {
    let figures = [vec![headline(estimate)], throughputs(estimate)].concat();
    let mut sentences = vec![
        format!("Estimated: {}.", figures.join("; ")),
        limit(estimate),
    ];
    sentences.extend(assumptions_sentence(kernel, estimate));
    sentences
}

/// `The estimate assumes that the grid is 64x64 blocks (--grid).`
fn assumptions_sentence(kernel: &Kernel, estimate: &Estimate) -> Option<String> {
    let clauses = assumptions(kernel, estimate);
    (!clauses.is_empty()).then(|| format!("The estimate assumes that {}.", list(&clauses)))
}

pub fn why_none(why: NoEstimate) -> String {
    let reason = match why {
        NoEstimate::Chip => "this chip has no model of time; NVIDIA's from sm_70 on do, and --gpu or --arch builds source for one".into(),
        NoEstimate::Code(caveat) => {
            return format!(
                "There is no estimate of time. {}",
                caveats::sentence(caveat)
            );
        }
        NoEstimate::NotAKernel => "it is a function that a kernel calls".to_string(),
        NoEstimate::DoesNotFit => {
            "a block of this size needs more than a multiprocessor has; check --block-size".into()
        }
        NoEstimate::WrongGpu => "the GPU is older than the chip that the code is for".into(),
    };
    format!("There is no estimate of time, since {reason}.")
}

/// `about 1.8x as fast`
pub fn verdict(change: &Change) -> String {
    match (change.verdict(), change.ratio) {
        (Verdict::Faster, Some(ratio)) => format!("about {}x as fast", two_digits(1.0 / ratio)),
        (Verdict::Slower, Some(ratio)) => format!("about {}x as slow", two_digits(ratio)),
        (_, Some(_)) => "no clear difference".into(),
        (_, None) => "not the same work, so no verdict".into(),
    }
}

/// `limit l1→dram` and `occupancy 31%→75%`, where they have changed.
pub fn causes(change: &Change) -> Vec<String> {
    let mut phrases = Vec::new();
    let [before, after] = change.bottlenecks.map(Bottleneck::name);
    if before != after {
        phrases.push(format!("limit {before}→{after}"));
    }
    let [before, after] = change.occupancies;
    if before != after {
        phrases.push(format!("occupancy {before}%→{after}%"));
    }
    phrases
}
