//! Operand widths of texture and surface instructions, from their geometry and modes.

use super::lists::{Widths, data_registers, listed_operands, pair_if};
use crate::isa::sass::table::row::{Row, Traits};
use crate::machine::Features;
use crate::model::{Inst, Modifiers, Operand, RegFile, Target};

#[derive(Clone, Copy)]
struct Geometry {
    dimensions: u8,
    is_array: bool,
}

impl Geometry {
    fn parse(name: &str) -> Option<Geometry> {
        let (dimensions, is_array) = match name {
            "1D" | "1D_BUFFER" => (1, false),
            "2D" | "RECT" => (2, false),
            "3D" | "CUBE" => (3, false),
            "ARRAY_1D" | "1D_ARRAY" => (1, true),
            "ARRAY_2D" | "2D_ARRAY" => (2, true),
            "ARRAY_3D" | "ARRAY_CUBE" => (3, true),
            _ => return None,
        };
        Some(Geometry {
            dimensions,
            is_array,
        })
    }

    /// With the array index.
    fn coordinates(self) -> u8 {
        if self.is_array {
            self.dimensions + 1
        } else {
            self.dimensions
        }
    }
}

/// 3 for `RGB`; `None` for a word that is no list of channels.
fn channels(letters: &str) -> Option<u8> {
    let is_list = letters.bytes().all(|letter| b"RGBA".contains(&letter));
    is_list.then_some(letters.len().min(4) as u8)
}

/// Whether results come in two operands of at most two registers each.
pub fn has_two_results(row: &Row, target: Target) -> bool {
    !target.is_before_volta() || row.has(Traits::FREE_REGISTERS)
}

pub fn texture(inst: &Inst, row: &Row, target: Target) -> Widths {
    let mut geometry = Geometry {
        dimensions: 2,
        is_array: false,
    };
    // The mask of channels follows the geometry, and a query has no geometry.
    let mut mask = if row.name == "TXQ" {
        inst.operands.last()
    } else {
        None
    };
    for (position, operand) in inst.operands.iter().enumerate() {
        if let Some(found) = operand.keyword().and_then(Geometry::parse) {
            geometry = found;
            mask = inst.operands.get(position + 1);
            break;
        }
    }
    let mut widths = Widths::new(1, &source_vectors(inst.modifiers, row, geometry));
    widths.results = results(inst.modifiers, mask, has_two_results(row, target));

    // A uniform handle has a texture and a sampler, and stands after however many vectors there are.
    let has_short_handle = row.name == "TLD" && target.chip().has(Features::SHORT_FETCH_HANDLE);
    let result_operands = if has_two_results(row, target) { 2 } else { 1 };
    let sources = listed_operands(inst).skip(result_operands);
    for (width, operand) in widths.sources.iter_mut().zip(sources) {
        if operand
            .register()
            .is_some_and(|register| register.file == RegFile::Uniform)
        {
            *width = pair_if(!has_short_handle);
        }
    }
    widths
}

fn results(modifiers: Modifiers, mask: Option<&Operand>, is_split: bool) -> [u8; 2] {
    let components = match mask.and_then(Operand::integer) {
        Some(bits) => (bits & 0xf).count_ones() as u8,
        None => mask
            .and_then(Operand::keyword)
            .and_then(channels)
            .unwrap_or(4),
    };
    let per_register = if modifiers.has("F16") { 2 } else { 1 };
    let registers = |components: u8| components.div_ceil(per_register).max(1);
    if is_split {
        // The second operand takes the first two components.
        let in_second = components.min(2);
        [registers(components - in_second), registers(in_second)]
    } else {
        [registers(components), 1]
    }
}

/// How the coordinates, the handle and the modes' values are shared between the two source operands.
fn source_vectors(modifiers: Modifiers, row: &Row, geometry: Geometry) -> [u8; 2] {
    let coordinates = geometry.coordinates();
    let handle = if is_bindless(modifiers, row) { 1 } else { 0 };
    let modes: u8 = modifiers
        .spellings()
        .iter()
        .take(16)
        .map(|mode| mode_registers(mode))
        .sum();
    let total = coordinates + handle + modes;
    let vectors = match row.name {
        "TXQ" => [1 + handle, 1],
        // An array index leaves room for the offsets in its register.
        "TXD" if geometry.is_array && modifiers.has("AOFFI") => {
            [total - 1, 2 * geometry.dimensions]
        }
        "TXD" => [total, 2 * geometry.dimensions],
        "TLDS" if geometry.is_array => [1, 2],
        _ if modifiers.has("SCR") || row.has(Traits::FREE_REGISTERS) => {
            [total.div_ceil(2), total / 2]
        }
        _ => [coordinates, handle + modes],
    };
    vectors.map(|registers| registers.max(1))
}

/// The registers that a mode takes beside the coordinates: for a level, offsets, a depth or a sample.
fn mode_registers(mode: &str) -> u8 {
    match mode {
        "LL" | "LB" | "LLA" | "LBA" | "LC" | "AOFFI" | "DC" | "MS" => 1,
        "PTP" => 2,
        _ => 0,
    }
}

/// Whether the texture's handle is in a register.
fn is_bindless(modifiers: Modifiers, row: &Row) -> bool {
    let mut words = modifiers.spellings();
    // A gather names its channel first, so there a lone `.B` is blue.
    if matches!(row.name, "TLD4" | "TLD4S")
        && let Some(channel) = words.iter().position(|word| channels(word).is_some())
    {
        words = &words[channel + 1..];
    }
    words.contains(&"B")
}

/// `[result,] [coordinates], [data,] handle`
pub fn surface(modifiers: Modifiers, row: &Row) -> Widths {
    let words = modifiers.spellings();
    let geometry = words.iter().find_map(|word| Geometry::parse(word));
    let coordinates = geometry.map_or(1, Geometry::coordinates);
    let is_formatted = modifiers.has("P");
    let data = if is_formatted {
        words
            .iter()
            .find_map(|word| channels(word))
            .unwrap_or(4)
            .max(1)
    } else {
        data_registers(modifiers)
    };
    match row.name {
        "SULD" | "SUQUERY" => Widths::new(data, &[coordinates]),
        // The value to compare with comes before the new one.
        _ if modifiers.has("CAS") => Widths::new(data, &[coordinates, 2 * data]),
        _ => Widths::new(data, &[coordinates, data]),
    }
}
