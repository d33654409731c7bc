//! The sentences of the costs whose remedy depends on their pattern.

use super::lanes;
use super::text::{capitalised, list};
use crate::analysis::Analysis;
use crate::analysis::registers::occupancy::registers_named;
use crate::analysis::values::lanes::layouts::{Fix, Layout, Remedy};
use crate::analysis::values::lanes::{Basis, Memory, Prediction};
use crate::isa::Division;
use crate::model::{InstId, Kernel};
use crate::rules::{Coalescing, Function, OnStack, Serialiser};

fn waste(analysis: &Analysis, prediction: &Prediction, memory: Memory) -> String {
    let mut message = lanes::cost(&analysis.kernel, prediction, memory);
    let mut samples = prediction.pattern;
    // The length of a block of one row changes nothing within a warp.
    if analysis
        .lanes
        .block
        .is_some_and(|it| it.sizes()[0] == it.threads())
    {
        samples -= Basis::BLOCK_SHAPE;
    }
    if memory == Memory::Shared && prediction.is_waste_shown {
        message += ", and about as many for nearly all values of the parameters";
        samples -= Basis::SAMPLES;
    }
    let mut assumed = analysis.lanes.block.map_or(Vec::new(), |block| {
        lanes::samples_in(&analysis.kernel, samples, block)
    });
    assumed.extend(lanes::unmeasured_banking(&analysis.kernel, prediction));
    if !assumed.is_empty() {
        message += &format!(", assuming that {}", assumed.join(" and "));
    }
    message
}

pub fn uncoalesced(analysis: &Analysis, prediction: &Prediction, remedy: Coalescing) -> String {
    let advice = match remedy {
        _ if prediction.rests_on_guess() => "If that stride is one element, nothing is wasted",
        Coalescing::SwapThreadIndices => "Swap the roles of threadIdx.x and threadIdx.y",
        Coalescing::TileInShared => {
            "Other accesses need the lanes as they are, so pass this one through a tile in shared memory"
        }
        Coalescing::WalkTogether => {
            "Each thread walks a row of its own; let the lanes of a warp walk one row together"
        }
        Coalescing::SplitStructs => {
            "Keep each field in an array of its own, or move whole elements with wider accesses"
        }
        Coalescing::Unknown => "Give neighbouring lanes neighbouring elements",
    };
    format!("{}. {advice}", waste(analysis, prediction, Memory::Global))
}

pub fn bank_conflict(analysis: &Analysis, at: InstId, prediction: &Prediction) -> String {
    if analysis.are_fixes_pending() {
        return format!(
            "{}. A fix is being looked for",
            waste(analysis, prediction, Memory::Shared)
        );
    }
    let array = analysis.shared_array_of(at);
    let advice = match array.map(|it| (&it.remedy, it.element_bytes)) {
        _ if prediction.example.extra_source_lines() > 0 => {
            "Let neighbouring lanes copy whole lines of 128 bytes".into()
        }
        Some((Remedy::Proved(fixes), element_bytes)) => {
            let ways: Vec<String> = fixes
                .iter()
                .rev()
                .map(|it| fix(analysis, it, element_bytes))
                .collect();
            let outcome = match fixes[0].left {
                0.0 => "no conflict is left".into(),
                left => format!("{:.0}% of the excess is left", (100.0 * left).ceil()),
            };
            format!(
                "{}, in all accesses to this array of {element_bytes}-byte elements; then {outcome}",
                capitalised(&ways.join(", or "))
            )
        }
        Some((Remedy::NeitherHelps, _)) => {
            "Neither a padding nor a swizzle helps; change which lane takes which element".into()
        }
        Some((&Remedy::Unknown(other), _)) if !prediction.pattern.contains(Basis::SCALED) => {
            format!(
                "No fix is proved, since the addresses of the {} are not certain",
                analysis.kernel.mention(other)
            )
        }
        Some((Remedy::UsedInBulk, _)) => {
            "A bulk copy or an MMA uses the array too, so pick among the swizzles of its descriptor"
                .into()
        }
        _ => {
            "No fix is proved, since the length of a row is not known; pass it with --param".into()
        }
    };
    format!("{}. {advice}", waste(analysis, prediction, Memory::Shared))
}

/// What replaces the index `i` of an element: `i + i / 32`, `i ^ ((i >> 5) & 31)`.
pub fn index_expression(layout: Layout, element_bytes: u32) -> String {
    match layout {
        Layout::Padded { row, padding } if padding == element_bytes => {
            format!("i + i / {}", row / element_bytes)
        }
        Layout::Padded { row, padding } => format!(
            "i + i / {} * {}",
            row / element_bytes,
            padding / element_bytes
        ),
        Layout::Swizzled {
            bits,
            lowest,
            shift,
        } => {
            format!(
                "i ^ ((i >> {shift}) & {})",
                ((1 << bits) - 1) << (lowest - element_bytes.ilog2())
            )
        }
    }
}

pub fn cute_swizzle(layout: Layout, element_bytes: u32) -> Option<String> {
    let Layout::Swizzled {
        bits,
        lowest,
        shift,
    } = layout
    else {
        return None;
    };
    Some(format!(
        "cute::Swizzle<{bits},{},{shift}>",
        lowest - element_bytes.ilog2()
    ))
}

fn fix(analysis: &Analysis, fix: &Fix, element_bytes: u32) -> String {
    let index = index_expression(fix.layout, element_bytes);
    let in_cute = cute_swizzle(fix.layout, element_bytes);
    let mut notes = Vec::from_iter(in_cute.filter(|_| !analysis.kernel.target.is_amd()));
    if fix.extra_bytes > 0 {
        notes.push(format!("{} bytes more", fix.extra_bytes));
        notes.extend(
            occupancies(analysis, fix).map(|[before, after]| match before == after {
                true => "same occupancy".into(),
                false => format!("occupancy {before}%→{after}%"),
            }),
        );
    }
    match fix.layout {
        Layout::Padded { row, padding } => {
            format!(
                "pad each row of {} by {} (index {index}; {})",
                row / element_bytes,
                padding / element_bytes,
                notes.join(", ")
            )
        }
        Layout::Swizzled { .. } if notes.is_empty() => format!("use the index {index}"),
        Layout::Swizzled { .. } => format!("use the index {index} ({})", notes.join(", ")),
    }
}

/// In per cent, without and with the bytes of a fix.
pub fn occupancies(analysis: &Analysis, fix: &Fix) -> Option<[u32; 2]> {
    let mut resources = analysis.kernel.resources.clone();
    resources.block_size = resources
        .block_size
        .or(Some(analysis.lanes.block?.threads()));
    let registers = resources
        .registers
        .unwrap_or_else(|| registers_named(analysis));
    let chip = analysis.kernel.running_chip();
    let before = chip.residency(registers, &resources)?.percent();
    resources.shared_bytes = Some(
        resources
            .shared_bytes
            .unwrap_or(0)
            .saturating_add(fix.extra_bytes),
    );
    Some([before, chip.residency(registers, &resources)?.percent()])
}

pub fn narrow(
    analysis: &Analysis,
    at: InstId,
    is_store: bool,
    is_shared: bool,
    bytes: u32,
    wide_bytes: Option<u32>,
) -> String {
    let verb = if is_store { "stores" } else { "loads" };
    let (what, advice) = match wide_bytes {
        Some(wide) => (
            format!(
                "each lane {verb} {wide} neighbouring bytes{} in {} requests, where one would do",
                if is_shared { " of shared memory" } else { "" },
                wide / bytes
            ),
            format!("If the pointer is aligned to {wide} bytes, use a vector type of that size"),
        ),
        None => (
            format!(
                "each lane {verb} only {} a request",
                super::text::count(bytes, "byte")
            ),
            "Give each thread 8 or 16 neighbouring bytes, in a vector type".into(),
        ),
    };
    let basis = analysis
        .lanes
        .at(at, Memory::Global)
        .map_or(Basis::empty(), |it| it.basis | it.lane_basis);
    let unhinted = analysis.kernel.resources.unhinted();
    let names: Vec<String> = unhinted
        .filter(|it| basis.contains(Basis::parameter(it.0)))
        .map(|it| it.1.name.clone())
        .collect();
    if names.is_empty() {
        return format!("{what}. {advice}");
    }
    format!(
        "{what}, since Triton has no hint of divisibility for {}. Pass multiples of 16, or say tl.multiple_of",
        list(&names)
    )
}

pub fn cas_loop(is_shared: bool, is_emulated: bool) -> &'static str {
    match (is_emulated, is_shared) {
        (true, true) => {
            "shared memory has no atomic for this type, so it is a compare-and-swap loop. Add up within the warp first, or use 32-bit integers"
        }
        (true, false) => {
            "this chip has no atomic for this type, so it is a compare-and-swap loop. Use a 32-bit type, or pairs of halves"
        }
        (false, _) => {
            "an update is a compare-and-swap loop, which waits for memory in each try. Use a native atomic, if one does the same"
        }
    }
}

pub fn serial_loads(reason: Serialiser, rounds: Option<usize>) -> String {
    let what = match rounds {
        Some(rounds) => {
            format!("{rounds} independent loads are each waited for before the next starts")
        }
        None => "each iteration waits for its loads before the next one's start".into(),
    };
    let advice = match reason {
        Serialiser::Aliasing => {
            ", since a store between them may alias. Declare the pointers __restrict__, or load all before the first store"
        }
        Serialiser::Branches => {
            ", since each is behind a branch. Load all into registers first, and compute after"
        }
        Serialiser::NoUnrolling => ". Unroll the loop by 4, with its loads above its stores",
    };
    what + advice
}

pub fn slow_function(function: Function, instructions: usize) -> String {
    let (name, advice) = match function {
        Function::Power => (
            "an exact power",
            "Multiply a small power out, use exp2f with a logarithm from the host, or use __powf",
        ),
        Function::Trigonometric => (
            "an exact sine or cosine",
            "For small angles, and where fewer digits will do, use __sincosf",
        ),
    };
    format!("{name} takes about {instructions} instructions. {advice}")
}

pub fn local_memory(kernel: &Kernel, what: OnStack) -> String {
    if let OnStack::Parameter { bytes } = what {
        return format!(
            "each thread copies {bytes} bytes of the parameters to its stack, since their address is taken. \
             Declare the parameter const __grid_constant__"
        );
    }
    let what = if what == OnStack::IndexedArray {
        "an array is indexed by a variable, so it lives"
    } else {
        "an array or a struct lives"
    };
    let frame = match kernel.resources.stack_bytes {
        Some(bytes) if bytes > 0 => format!(", in a frame of {bytes} bytes"),
        _ => String::new(),
    };
    format!(
        "{what} in local memory{frame}, and each access costs as much as a global one. \
         Unroll until every index is a constant, or move it to shared memory"
    )
}

pub fn doubles(kernel: &Kernel, is_round_trip: bool, pipe_cycles: Option<u64>) -> String {
    let held = match pipe_cycles {
        Some(cycles) => format!(", which holds a pipe for {cycles} cycles here"),
        None => String::new(),
    };
    if is_round_trip {
        format!(
            "a float is widened to a double and narrowed again{held}. \
             Write constants as 0.5f, and call the float forms of functions"
        )
    } else {
        let chip = kernel.running_chip();
        format!("doubles are slow on {chip}{held}. Use floats where they are exact enough")
    }
}

pub fn slow_division(division: Division, instructions: u32) -> String {
    let (what, remedy) = match division {
        Division::Integer => (
            "an integer division or remainder by a variable takes up to",
            "Make the divisor a constant, or work out a multiplier and a shift once",
        ),
        Division::LongInteger => (
            "a 64-bit division or remainder by a variable takes up to",
            "Use 32-bit integers, or make the divisor a constant",
        ),
        Division::Float => (
            "an exact division of floats takes about",
            "Multiply by a reciprocal that is worked out once, or allow a fast, less exact division",
        ),
        Division::Double => (
            "a division of doubles takes about",
            "Multiply by a reciprocal that is worked out once",
        ),
    };
    format!("{what} {instructions} instructions. {remedy}")
}
