//! Sentences about an estimate of time, and about how it changed from one build to the next.

use super::bounds::pipe_words;
use super::caveats;
use super::measured::duration;
use super::text::{count, list};
use crate::estimate::{Assumption, Change, Estimate, Guess, NoEstimate, Verdict};
use crate::explain::ranking::{SHORTLIST, Standing};
use crate::explain::verdict::Performance;
use crate::model::{Bottleneck, Resource};
use crate::model::{Kernel, Pipe};

/// `2.6 ms`, with the two digits that an estimate is good for.
pub fn time(ns: f64) -> String {
    let (value, unit) = [(1e9, "s"), (1e6, "ms"), (1e3, "us")]
        .into_iter()
        .find(|&(size, _)| ns >= size)
        .map_or((ns, "ns"), |(size, unit)| (ns / size, unit));
    format!("{} {unit}", two_digits(value))
}

/// `~2.6 ms`, with a `?` where it rests on a guess.
pub fn ranked_time(standing: &Standing) -> String {
    let mark = if standing.digest.is_guess { "?" } else { "" };
    standing
        .ns
        .map_or("?".into(), |ns| format!("~{}{mark}", time(ns)))
}

pub fn shortlist_note() -> String {
    format!(
        "Time those ranked up to {SHORTLIST} on a GPU, since the estimates cannot tell close builds apart"
    )
}

pub fn two_digits(value: f64) -> String {
    let exponent = value.max(1e-3).log10().floor() as i32 - 1;
    let step = 10_f64.powi(exponent);
    format!(
        "{:.*}",
        (-exponent).max(0) as usize,
        (value / step).round() * step
    )
}

/// `2.7 ms measured, about 2.6 ms estimated, on the RTX 4060, 8.1x as fast as before; 0.83 of 15 TFLOP/s.`
pub fn headline(performance: &Performance, change: Option<&Change>) -> Option<String> {
    let measured = performance
        .measured_ns
        .map(|it| format!("{} measured", duration(it)));
    let mut text = match (measured, performance.estimate) {
        (None, None) => return None,
        (Some(measured), None) => measured,
        (Some(measured), Some(it)) => format!("{measured}, about {} estimated,", time(it.ns())),
        (None, Some(it)) => format!("Estimated: about {}", time(it.ns())),
    };
    let gpu = performance
        .estimate
        .map(|it| it.launch.gpu_name)
        .or(performance.measured.and_then(|it| Some(it.gpu?.name)));
    if let Some(gpu) = gpu {
        text += &format!(" on the {gpu}");
    }
    if let Some(change) = change.filter(|_| performance.measured_ns.is_none()) {
        text += &format!(", {}", verdict(change));
    }
    Some([vec![text], throughputs(performance)].concat().join("; ") + ".")
}

/// `0.83 of 15 TFLOP/s` and `210 of 272 GB/s`, where the kernel does any such work.
pub fn throughputs(performance: &Performance) -> Vec<String> {
    let mut phrases = Vec::new();
    let (Some(estimate), Some(rates)) = (performance.estimate, performance.rates()) else {
        return phrases;
    };
    if rates.flops_per_s > 0.0 && estimate.peak_flops_per_s > 0.0 {
        let [achieved, peak] =
            [rates.flops_per_s, estimate.peak_flops_per_s].map(|it| two_digits(it / 1e12));
        phrases.push(format!("{achieved} of {peak} TFLOP/s"));
    }
    if rates.dram_bytes_per_s > 0.0 {
        let achieved = two_digits(rates.dram_bytes_per_s / 1e9);
        phrases.push(format!(
            "{achieved} of {} GB/s",
            estimate.launch.figures.dram_gb_per_s
        ));
    }
    phrases
}

fn resource_words(resource: Resource) -> &'static str {
    match resource {
        Resource::Pipe(Pipe::Issue) => "instruction issue",
        Resource::Pipe(pipe) => pipe_words(pipe),
        Resource::L1 => "L1",
        Resource::L2 => "L2",
        Resource::Dram => "DRAM",
        Resource::Atomics => "atomics on a few addresses",
    }
}

/// `Limited by L1, at 97% of its peak.`
pub fn limit(performance: &Performance) -> Option<String> {
    let limit = performance.limit()?;
    let &(resource, share) = limit.busy.first()?;
    let about = if limit.is_measured { "" } else { "~" };
    let share = performance
        .near_peak()
        .filter(|it| it.0 == Resource::Dram)
        .map_or(share, |it| it.1);
    let (resource, share) = (
        resource_words(resource),
        format!("{about}{:.0}%", 100.0 * share),
    );
    let mut text = match limit.bottleneck {
        Bottleneck::Busy(_) => format!("Limited by {resource}, at {share} of its peak"),
        Bottleneck::Launch => "Limited by the overhead of the launch".into(),
        Bottleneck::Latency => {
            format!("Limited by latency: nothing is busier than {resource}, at {share}")
        }
    };
    if let Some(launch) = performance
        .estimate
        .map(|it| &it.launch)
        .filter(|it| it.has_stated_grid())
    {
        let (blocks, multiprocessors) = (
            launch.grid.blocks(),
            u64::from(launch.figures.multiprocessors),
        );
        if blocks < multiprocessors {
            text += &format!(
                "; the grid has {} for {multiprocessors} multiprocessors",
                count(blocks, "block")
            );
        } else if limit.bottleneck == Bottleneck::Latency && blocks < launch.wave() {
            text += &format!(
                "; the grid has {blocks} blocks, where {} would fit at once",
                launch.wave()
            );
        } else if limit.bottleneck == Bottleneck::Latency {
            text += &format!(", with {}% occupancy", launch.occupancy());
        }
    }
    Some(text + ".")
}

/// `It runs at 92% of DRAM's bandwidth; little is left to gain.`
pub fn little_to_gain(performance: &Performance) -> Option<String> {
    let limit = performance.limit()?;
    if limit.bottleneck == Bottleneck::Launch {
        return Some("It is too short for its code to matter. Fuse it with another kernel, or launch it in a graph.".into());
    }
    let (resource, share) = performance.near_peak()?;
    let about = if limit.is_measured { "" } else { "~" };
    let peak = if resource == Resource::Dram {
        "DRAM's bandwidth"
    } else {
        "the peak FLOP/s"
    };
    Some(format!(
        "It runs at {about}{:.0}% of {peak}; little is left to gain.",
        100.0 * share
    ))
}

/// What eases a limit where no single instruction is at fault.
pub fn usual_remedy(performance: &Performance) -> Option<&'static str> {
    Some(match performance.limit()?.bottleneck {
        Bottleneck::Busy(Resource::L1 | Resource::Pipe(Pipe::Shared | Pipe::Lsu)) => {
            "To load less, give each thread several results, so that it uses a loaded value again from a register."
        }
        Bottleneck::Busy(Resource::L2 | Resource::Dram) => {
            "To move fewer bytes, use larger tiles or narrower types, or fuse kernels."
        }
        Bottleneck::Busy(Resource::Pipe(Pipe::Issue | Pipe::Alu | Pipe::AluHeavy)) => {
            "To issue less, take index arithmetic and tests out of the loop, or give each thread more results."
        }
        Bottleneck::Latency => {
            "To hide latency, keep more loads in flight in each thread, or more warps resident."
        }
        Bottleneck::Busy(_) | Bottleneck::Launch => return None,
    })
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
    clauses.extend(guesses(kernel, estimate));
    clauses
}

/// What the estimate takes for granted that no launch could tell it.
pub fn guesses(kernel: &Kernel, estimate: &Estimate) -> Vec<String> {
    let launch = &estimate.launch;
    let mut clauses = Vec::new();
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

/// `The estimate assumes that the grid is 64x64 blocks (--grid).`
pub fn assumptions_sentence(kernel: &Kernel, estimate: &Estimate) -> Option<String> {
    let clauses = assumptions(kernel, estimate);
    (!clauses.is_empty()).then(|| format!("The estimate assumes that {}.", list(&clauses)))
}

pub fn why_none(why: NoEstimate) -> String {
    let reason = match why {
        NoEstimate::Chip => "only NVIDIA's chips from sm_70 on have a model of time; CUDA source is built for one with --gpu or --arch".into(),
        NoEstimate::Code(caveat) => {
            return format!(
                "There is no estimate of time. {}",
                caveats::sentence(caveat)
            );
        }
        NoEstimate::NotAKernel => "it is a function that a kernel calls".to_string(),
        NoEstimate::DoesNotFit => {
            "the launch would fail: a block of this size needs more registers or shared memory than a multiprocessor has".into()
        }
        NoEstimate::WrongGpu => "the GPU is older than the chip that the code is for".into(),
    };
    format!("There is no estimate of time, since {reason}.")
}

/// `about 1.8x as fast`
pub fn verdict(change: &Change) -> String {
    let text = match (change.verdict(), change.ratio) {
        (Verdict::Faster, Some(ratio)) => format!("about {}x as fast", two_digits(1.0 / ratio)),
        (Verdict::Slower, Some(ratio)) => format!("about {}x as slow", two_digits(ratio)),
        (_, Some(_)) => "no clear difference".into(),
        (_, None) if change.is_on_same_gpu => "work not known, so no verdict".into(),
        (_, None) => "another GPU, so no verdict".into(),
    };
    // Otherwise the two times would seem to say something else.
    match change.work {
        Some(work) if !(0.9..=1.1).contains(&work) => text + " for the same work",
        _ => text,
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
