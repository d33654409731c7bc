//! Sentences about the lanes of a warp: what an access costs, how a register varies, whether a branch can diverge.

use crate::analysis::Analysis;
use crate::analysis::values::lanes::pattern::Pattern;
use crate::analysis::values::lanes::{Basis, Memory, Moment, Prediction, Reach, SAMPLE, Samples};
use crate::isa;
use crate::model::{BlockShape, InstId, Kernel, Reg, Space, lanes_in};

/// A clause for each memory that an instruction is predicted to use.
pub fn costs(analysis: &Analysis, at: InstId) -> Vec<String> {
    let mut clauses = Vec::new();
    for memory in [Memory::Global, Memory::Shared] {
        clauses.extend(
            analysis
                .lanes
                .at(at, memory)
                .map(|it| cost(&analysis.kernel, it, memory)),
        );
    }
    clauses
}

/// What all the predictions of an instruction take for granted.
pub fn assumptions(analysis: &Analysis, at: InstId) -> Vec<String> {
    let lanes = &analysis.lanes;
    let mut clauses = Vec::new();
    for memory in [Memory::Global, Memory::Shared] {
        let (Some(prediction), Some(block)) = (lanes.at(at, memory), lanes.block) else {
            continue;
        };
        for clause in assumed_by(&analysis.kernel, prediction, block) {
            if !clauses.contains(&clause) {
                clauses.push(clause);
            }
        }
    }
    clauses
}

/// `None` for an instruction that is no access, or in a kernel that is not evaluated.
pub fn access(analysis: &Analysis, at: InstId) -> Option<String> {
    analysis.lanes.block?;
    let costs = costs(analysis, at);
    if isa::has_unknown_banking(&analysis.kernel.insts[at]) {
        return Some("Its cost is unknown: no measurement shows how LDS serves it.".into());
    }
    if costs.is_empty() {
        let accesses = isa::memory_accesses(&analysis.kernel.insts[at]);
        accesses.iter().find(|it| it.space != Space::Local)?;
        return Some(
            "Its cost is unknown: the address depends on loaded data, or is not followed.".into(),
        );
    }
    let assumed = assuming(&assumptions(analysis, at));
    Some(format!("Predicted: {}{assumed}.", costs.join("; ")))
}

fn assuming(clauses: &[String]) -> String {
    match clauses {
        [] => String::new(),
        [only] => format!(", assuming that {only}"),
        [others @ .., last] => format!(", assuming that {} and {last}", others.join(", ")),
    }
}

/// `None` for an instruction that is no conditional branch.
pub fn branch(analysis: &Analysis, at: InstId) -> Option<&'static str> {
    Some(match analysis.uniformity()?.may_diverge(analysis, at)? {
        true => "It may diverge.",
        false => "It cannot diverge: all lanes take the same path.",
    })
}

/// How a register differs from lane to lane, after an instruction that writes it and else before.
pub fn register(analysis: &Analysis, samples: &Samples, at: InstId, reg: Reg) -> Option<String> {
    let moment = if analysis.kernel.insts[at].writes_reg(reg) {
        Moment::After
    } else {
        Moment::Before
    };
    let block = analysis.lanes.block?;
    if analysis.kernel.target.is_amd() && reg.is_one_for_all_lanes() {
        return None;
    }
    let uniformity = analysis.uniformity();
    if uniformity.is_some_and(|it| it.is_uniform(analysis, at, reg, moment)) {
        return Some("It is uniform: all lanes hold the same.".into());
    }
    let Some(sample) = samples.of_register(analysis, at, reg, moment) else {
        return Some("It may differ from lane to lane, in a way that is not known.".into());
    };
    let active = lanes_in(sample.active);
    let how = if reg.file().is_predicate() {
        if sample.basis.contains(Basis::DATA) {
            "all lanes agree".to_string()
        } else {
            let holding = active.clone().filter(|&lane| sample.numbers[lane] != 0);
            format!(
                "it holds in {} of {} lanes",
                holding.count(),
                active.count()
            )
        }
    } else {
        pattern_words(
            &analysis.kernel,
            Pattern::of(&sample.numbers, active),
            sample.pattern,
            "",
        )
    };
    let assumed = assuming(&samples_in(&analysis.kernel, sample.pattern, block));
    let warp = if analysis.kernel.target.is_amd() {
        "wave"
    } else {
        "warp"
    };
    Some(format!("In the first {warp}, {how}{assumed}."))
}

/// `lanes are 4,096 bytes apart`, with `unit` as ` bytes`.
fn pattern_words(kernel: &Kernel, pattern: Pattern, basis: Basis, unit: &str) -> String {
    let apart = |gap: i32| {
        format!(
            "{}{unit} apart",
            distance(kernel, gap.unsigned_abs(), basis)
        )
    };
    match pattern {
        Pattern::OneLane => "one lane takes part".into(),
        Pattern::Stride(0) => "all lanes agree".into(),
        Pattern::Stride(stride) => format!("lanes are {}", apart(stride)),
        Pattern::Groups {
            lanes,
            stride: 0,
            jump,
        } => format!("groups of {lanes} lanes agree, and are {}", apart(jump)),
        Pattern::Groups {
            lanes,
            stride,
            jump: 0,
        } => format!("lanes are {}, and repeat after {lanes}", apart(stride)),
        Pattern::Groups {
            lanes,
            stride,
            jump,
        } => format!(
            "lanes are {} in groups of {lanes}, which are {}",
            apart(stride),
            apart(jump)
        ),
        Pattern::Irregular => "lanes follow no simple stride".into(),
    }
}

/// `4,096`, or `4 * parameter 3` where the number comes from multiplying by the sample of that alone.
fn distance(kernel: &Kernel, number: u32, basis: Basis) -> String {
    let sampled = basis & Basis::SAMPLES;
    let factor = number / SAMPLE;
    let is_multiple = number.is_multiple_of(SAMPLE) && (1..SAMPLE).contains(&factor);
    if basis.contains(Basis::SCALED)
        && is_multiple
        && let Some(index) = sampled.parameters().next()
        && sampled == Basis::parameter(index)
    {
        return format!("{factor} * {}", parameter(kernel, index));
    }
    with_commas(number)
}

/// `width`, or where its name is not known, `parameter 3`.
pub fn parameter(kernel: &Kernel, index: usize) -> String {
    let declared = kernel
        .resources
        .declared
        .get(index)
        .filter(|it| !it.name.is_empty());
    declared.map_or_else(|| format!("parameter {index}"), |it| it.name.clone())
}

fn with_commas(number: u32) -> String {
    if number < 1000 {
        return number.to_string();
    }
    format!("{},{:03}", with_commas(number / 1000), number % 1000)
}

/// `32`, or `4.5` for a mean.
fn figure(mean: f64) -> String {
    ((mean * 10.0).round() / 10.0).to_string()
}

/// `lanes are 4,096 bytes apart: 32 sectors a request, where 4 would do`
pub fn cost(kernel: &Kernel, prediction: &Prediction, memory: Memory) -> String {
    let mut pattern = pattern_words(
        kernel,
        prediction.lane_pattern(),
        prediction.pattern,
        " bytes",
    );
    if prediction.example.extra_source_lines() > 0 {
        pattern += ", and lanes that write together read different cache lines";
    }
    let actual = figure(prediction.actual());
    let ideal = figure(prediction.ideal());
    let unit = match memory {
        Memory::Global => "sector",
        // To AMD, a wavefront is a wave.
        Memory::Shared if kernel.target.is_amd() => "LDS cycle",
        Memory::Shared => "wavefront",
    };
    let plural = if actual == "1" { "" } else { "s" };
    if actual == ideal {
        format!("{pattern}: {actual} {unit}{plural} a request, which is ideal")
    } else {
        format!("{pattern}: {actual} {unit}{plural} a request, where {ideal} would do")
    }
}

/// A clause for each thing that the figures take for granted.
fn assumed_by(kernel: &Kernel, prediction: &Prediction, block: BlockShape) -> Vec<String> {
    let mut clauses = samples_in(kernel, prediction.pattern | prediction.lane_basis, block);
    if (prediction.basis - prediction.pattern).intersects(Basis::SAMPLES | Basis::DATA) {
        clauses.push("its base is aligned".into());
    }
    if prediction.reach != Reach::Sampled {
        clauses.push("the lanes reach it together".into());
    }
    if prediction.pattern.contains(Basis::STRIDE_BY_POSITION) {
        let warps = if kernel.target.is_amd() {
            "waves"
        } else {
            "warps"
        };
        clauses.push(format!("all {warps} are like the few that were sampled"));
    }
    clauses.extend(unmeasured_banking(kernel, prediction));
    clauses
}

pub fn unmeasured_banking(kernel: &Kernel, prediction: &Prediction) -> Option<String> {
    let request = &prediction.example;
    let is_measured = request
        .banks
        .is_measured(kernel, request.kind, request.bytes);
    (!is_measured).then(|| "LDS serves it like the accesses that were measured".into())
}

/// A clause for each sample in a basis.
pub fn samples_in(kernel: &Kernel, basis: Basis, block: BlockShape) -> Vec<String> {
    let mut clauses = Vec::new();
    if basis.contains(Basis::BLOCK_SHAPE) {
        let group = if kernel.target.is_amd() {
            "workgroup"
        } else {
            "block"
        };
        clauses.push(format!("a {group} is {block} threads"));
    }
    for index in basis.parameters() {
        clauses.push(format!(
            "{} is a number such as {SAMPLE}",
            parameter(kernel, index)
        ));
    }
    if basis.contains(Basis::FIELD) {
        clauses.push(format!("each field of the parameters is {SAMPLE}"));
    }
    if basis.contains(Basis::GRID) {
        clauses.push(format!("the grid is {SAMPLE} blocks along each axis"));
    }
    if basis.contains(Basis::LOOP_END) {
        clauses.push("an earlier loop ends after a few iterations".into());
    }
    clauses
}
