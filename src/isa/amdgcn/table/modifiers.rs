//! The words that can follow an instruction's operands.

use super::row::{Path, Row};
use crate::model::Unit;

#[rustfmt::skip]
const MEMORY_FLAGS: [&str; 22] = [
    "glc", "slc", "dlc", "scc", "nt", "sc0", "sc1", "nv", "swz", "offen", "idxen", "addr64", "lds", "gds",
    "scale_offset", "tfe", "lwe", "unorm", "da", "r128", "a16", "d16",
];
const EXPORT_FLAGS: [&str; 4] = ["done", "compr", "vm", "row_en"];
#[rustfmt::skip]
const VECTOR_FLAGS: [&str; 6] = [
    "clamp", "high", "row_mirror", "row_half_mirror", "matrix_a_reuse", "matrix_b_reuse",
];

#[rustfmt::skip]
const SETTINGS: [&str; 56] = [
    "offset", "offset0", "offset1", "inst_offset", "format", "dfmt", "nfmt", "dmask", "dim", "th", "scope",
    "op_sel", "op_sel_hi", "neg_lo", "neg_hi", "neg", "mul", "div", "byte_sel", "bitop3", "scale_sel",
    "quad_perm", "row_shl", "row_shr", "row_ror", "wave_shl", "wave_rol", "wave_shr", "wave_ror", "row_bcast",
    "row_share", "row_xmask", "row_newbcast", "row_mask", "bank_mask", "bound_ctrl", "fi", "dpp8",
    "dst_sel", "dst_unused", "src0_sel", "src1_sel",
    "wait_exp", "wait_vdst", "wait_va_vdst", "wait_vm_vsrc",
    "cbsz", "abid", "blgp", "index_key", "matrix_a_fmt", "matrix_b_fmt", "matrix_a_scale", "matrix_b_scale",
    "matrix_a_scale_fmt", "matrix_b_scale_fmt",
];

/// Whether an instruction of this row can have the flag. `noglc` switches `glc` off.
pub fn is_flag(word: &str, row: &Row) -> bool {
    let flags: &[&str] = match row.unit {
        _ if row.path == Path::Export => &EXPORT_FLAGS,
        Unit::Memory | Unit::Texture => &MEMORY_FLAGS,
        Unit::Control | Unit::Uniform | Unit::Unknown => &[],
        _ => &VECTOR_FLAGS,
    };
    flags.contains(&word.strip_prefix("no").unwrap_or(word))
}

pub fn is_setting(name: &str) -> bool {
    SETTINGS.contains(&name)
}

/// Whether a word is a flag or a setting, even though a comma stands before it.
pub fn is_modifier(word: &str, row: &Row) -> bool {
    match word.split_once(':') {
        Some((name, _)) => is_setting(name),
        None => is_flag(word, row),
    }
}
