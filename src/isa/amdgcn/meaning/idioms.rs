//! The instructions by which the compiler's expansions of slow operations can be told.

use crate::isa::facts::{Division, Idiom};
use crate::model::Inst;

/// Each by the start of its opcode, which may end in `_e32` or the like.
const IDIOMS: [(&str, Idiom); 7] = [
    ("v_rcp_iflag_f32", Idiom::Divides(Division::Integer)),
    ("v_div_fixup_f32", Idiom::Divides(Division::Float)),
    ("v_div_fixup_f64", Idiom::Divides(Division::Double)),
    ("v_mul_hi_u32", Idiom::MultipliesHigh),
    ("s_mul_hi_u32", Idiom::MultipliesHigh),
    ("v_cvt_f64_f32", Idiom::WidensFloat),
    ("v_cvt_f32_f64", Idiom::NarrowsDouble),
];

pub fn of(inst: &Inst) -> Option<Idiom> {
    let name = inst.name();
    let found = IDIOMS.iter().find(|(start, _)| name.starts_with(start));
    found.map(|&(_, idiom)| idiom)
}

/// Whether a loop's instructions take one lane's value, run for the lanes that share it, and go round for the rest.
pub fn is_waterfall<'a>(body: impl Iterator<Item = &'a Inst> + Clone) -> bool {
    let has = |start: &str| body.clone().any(|it| it.name().starts_with(start));
    let drops_those_lanes = body
        .clone()
        .any(|it| it.name().starts_with("s_xor") && it.changes_lanes());
    drops_those_lanes
        && has("v_readfirstlane")
        && has("s_and_saveexec")
        && body
            .last()
            .is_some_and(|it| it.name() == "s_cbranch_execnz")
}

/// What makes earlier stores visible before a release, and drops stale lines after an acquire.
pub fn writes_cache_back(inst: &Inst) -> bool {
    matches!(inst.name(), "buffer_wbl2" | "global_wb")
}

pub fn invalidates_cache(inst: &Inst) -> bool {
    matches!(inst.name(), "buffer_inv" | "buffer_invl2" | "global_inv")
}
