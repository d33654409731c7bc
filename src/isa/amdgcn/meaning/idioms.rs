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
