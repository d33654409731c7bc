//! Fills in the fields that three of gfx1250's instructions do not use.
//!
//! AMD's own assembler leaves them at 0, and LLVM decodes a word only if they hold what LLVM would have
//! put there. The patterns are the difference between the two assemblers' words for the same operands.

use object::read::elf::ElfFile64;
use object::{LittleEndian as LE, Object, ObjectSection, SectionKind};

struct Pattern {
    /// The bits of the first word that tell the opcode, and their value.
    mask: u32,
    opcode: u32,
    /// What LLVM expects to be set in the first two words.
    unused: [u32; 2],
}

#[rustfmt::skip]
const PATTERNS: [Pattern; 4] = [
    // tensor_load_to_lds and tensor_store_from_lds: an image's mask, dimension and fifth address.
    Pattern { mask: 0xffbf_8000, opcode: 0xd031_0000, unused: [0x0040_0001, 0x7c00_0000] },
    // The scales before v_wmma_scale and v_wmma_scale16: a third source.
    Pattern { mask: 0xffff_0000, opcode: 0xcc35_0000, unused: [0, 0x0400_0000] },
    Pattern { mask: 0xffff_0000, opcode: 0xcc3a_0000, unused: [0, 0x0400_0000] },
    // v_wmma_f32_32x16x128_f4: op_sel_hi.
    Pattern { mask: 0xffff_0000, opcode: 0xcc88_0000, unused: [0x0000_4000, 0x1800_0000] },
];

/// A word that llvm-objdump could not decode.
pub struct Undecoded {
    pub address: u64,
    pub word: u32,
}

/// Changes the private copy of an object, and tells whether anything changed.
pub fn fill_in(object: &mut [u8], undecoded: &[Undecoded]) -> bool {
    let mut has_changed = false;
    for (offset, pattern) in places(object, undecoded).unwrap_or_default() {
        let unused = pattern.unused.map(u32::to_le_bytes);
        for (byte, bits) in object[offset..].iter_mut().zip(unused.as_flattened()) {
            has_changed |= *byte & bits != *bits;
            *byte |= bits;
        }
    }
    has_changed
}

/// Where each word that fits a pattern lies in the file.
fn places(object: &[u8], undecoded: &[Undecoded]) -> Option<Vec<(usize, &'static Pattern)>> {
    let file = ElfFile64::<LE>::parse(object).ok()?;
    let mut places = Vec::new();
    for section in file.sections().filter(|it| it.kind() == SectionKind::Text) {
        let (start, _) = section.file_range()?;
        let code = section.data().ok()?;
        for &Undecoded { address, word } in undecoded {
            let offset = address.wrapping_sub(section.address()) as usize;
            // Before an object is linked, all its sections start at 0.
            let is_here = code
                .get(offset..)
                .is_some_and(|rest| rest.starts_with(&word.to_le_bytes()));
            if is_here && let Some(pattern) = PATTERNS.iter().find(|it| word & it.mask == it.opcode)
            {
                places.push((start as usize + offset, pattern));
            }
        }
    }
    Some(places)
}
