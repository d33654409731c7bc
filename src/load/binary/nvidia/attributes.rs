//! The attributes in a cubin's `.nv.info` sections, from its bytes or from nvdisasm's print.

use std::collections::BTreeMap;

use crate::machine::Features;
use crate::model::{BlockShape, Param, Resources, Target};

/// Its payload starts with a symbol's index, which shifts as other kernels come and go.
pub const PARAM_BANK: u8 = 0x0a;
const PARAM: u8 = 0x17;
const LARGE_PARAM: u8 = 0x45;
const REGISTERS: u8 = 0x2f;
const FRAME_SIZE: u8 = 0x11;
const MAX_THREADS: u8 = 0x05;
const REQUIRED_THREADS: u8 = 0x10;
const BARRIERS: u8 = 0x4c;
const VIRTUAL_RESOURCES: u8 = 0x4a;
const TOOLKIT_VERSION: u8 = 0x37;
const BRANCH_TARGETS: u8 = 0x34;
const ANNOTATIONS: u8 = 0x55;

/// A record starts with a format byte, a code byte and a 16-bit value.
const HEADER_BYTES: usize = 4;
/// The format in which the value is the length of a payload that follows.
const SIZED: u8 = 4;

#[derive(Clone, Copy, Debug, Hash)]
pub struct Attribute<'a> {
    pub code: u8,
    pub payload: &'a [u8],
}

impl<'a> Attribute<'a> {
    /// One whole record, whose length is that of `bytes` whatever its header says.
    pub fn from_record(bytes: &'a [u8]) -> Option<Attribute<'a>> {
        let (header, rest) = bytes.split_first_chunk::<HEADER_BYTES>()?;
        let [format, code, value @ ..] = header;
        Some(Attribute {
            code: *code,
            payload: if *format == SIZED { rest } else { value },
        })
    }

    /// The records of a section, up to the first that is cut short.
    pub fn all(mut section: &'a [u8]) -> impl Iterator<Item = Attribute<'a>> {
        std::iter::from_fn(move || {
            let &[format, _code, low, high] = section.first_chunk()?;
            let mut length = HEADER_BYTES;
            if format == SIZED {
                length += usize::from(u16::from_le_bytes([low, high]));
            }
            Attribute::from_record(section.split_off(..length)?)
        })
    }

    /// One of the payload's 32-bit words.
    pub fn word(self, index: usize) -> Option<u32> {
        let (words, _) = self.payload.as_chunks();
        Some(u32::from_le_bytes(*words.get(index)?))
    }
}

/// Takes an attribute of the module-wide section, whose first word has named this function.
pub fn apply_shared(resources: &mut Resources, attribute: Attribute) {
    match attribute.code {
        REGISTERS => resources.registers = attribute.word(1),
        FRAME_SIZE => resources.stack_bytes = attribute.word(1),
        _ => {}
    }
}

/// Takes the attributes of a function's own section.
pub fn apply_own(resources: &mut Resources, attributes: &[Attribute]) {
    let all = || attributes.iter().copied();
    resources.block_size = all().filter_map(thread_limit).min();
    resources.block_shape = all().find_map(required_shape);
    // Older cubins keep this count in the flags of the code's section.
    resources.barriers = byte_of(attributes, BARRIERS).or(resources.barriers);
    resources.virtual_resources = byte_of(attributes, VIRTUAL_RESOURCES);
    if let Some(start) = all().find_map(start_of_params) {
        resources.params = all().filter_map(|it| param(it, start)).collect();
        resources.params.sort_by_key(|param| param.offset);
    }
}

/// The threads in a block, where the attribute gives its largest or its required shape.
fn thread_limit(attribute: Attribute) -> Option<u32> {
    if !matches!(attribute.code, MAX_THREADS | REQUIRED_THREADS) {
        return None;
    }
    let x = attribute.word(0)?;
    let y = attribute.word(1)?;
    let z = attribute.word(2)?;
    x.checked_mul(y)?.checked_mul(z)
}

fn required_shape(attribute: Attribute) -> Option<BlockShape> {
    if attribute.code != REQUIRED_THREADS {
        return None;
    }
    BlockShape::new([attribute.word(0)?, attribute.word(1)?, attribute.word(2)?])
}

/// The value of an attribute that is one byte.
fn byte_of(attributes: &[Attribute], code: u8) -> Option<u32> {
    let attribute = attributes.iter().find(|it| it.code == code)?;
    Some(u32::from(*attribute.payload.first()?))
}

/// The offset in constant bank 0 at which the parameters start.
fn start_of_params(attribute: Attribute) -> Option<u32> {
    if attribute.code != PARAM_BANK {
        return None;
    }
    // The upper half is the size of all parameters.
    Some(attribute.word(1)? & 0xffff)
}

/// Where the parameter lies that the attribute describes, if it describes one.
fn param(attribute: Attribute, start_of_params: u32) -> Option<Param> {
    // The size shares its word with flags, and the offset with the parameter's number.
    let size = match attribute.code {
        PARAM => attribute.word(2)? >> 18,
        LARGE_PARAM => attribute.word(2)? & 0xffff,
        _ => return None,
    };
    let offset = start_of_params + (attribute.word(1)? >> 16);
    Some(Param { offset, size })
}

/// From Hopper on, a kernel's section of shared memory includes the part that the system reserves,
/// once it is linked.
pub fn static_shared_bytes(section_bytes: u64, target: Target, is_relocatable: bool) -> u32 {
    let bytes = u32::try_from(section_bytes).unwrap_or(u32::MAX);
    if target.chip().has(Features::RESERVED_SHARED_IN_CUBIN) && !is_relocatable {
        bytes.saturating_sub(target.reserved_shared_bytes())
    } else {
        bytes
    }
}

/// CUDA 12.9 is known to mark spills, so from there on a kernel with no marks has none.
pub fn marks_spills(attributes: &[Attribute]) -> bool {
    const CUDA_12_9: u32 = 129;
    attributes
        .iter()
        .any(|attribute| attribute.code == TOOLKIT_VERSION && attribute.word(0) >= Some(CUDA_12_9))
}

/// The addresses that the compiler marked as spills and reloads, ascending.
pub fn spills(attributes: &[Attribute]) -> Vec<u32> {
    const SPILL_REFILL: u32 = 1;
    let mut spills = Vec::new();
    for list in attributes.iter().filter(|it| it.code == ANNOTATIONS) {
        // An annotation is a kind and an address. Another kind may have another length, so the
        // list cannot be read past one.
        let mut index = 0;
        while list.word(index) == Some(SPILL_REFILL)
            && let Some(addr) = list.word(index + 1)
        {
            spills.push(addr);
            index += 2;
        }
    }
    spills.sort_unstable();
    spills
}

/// The addresses that each indirect branch can go to, by the branch's own.
pub fn jump_tables(attributes: &[Attribute]) -> BTreeMap<u32, Vec<u32>> {
    /// A record is the branch's address, a word of flags and a count, and then the targets.
    const HEADER_WORDS: usize = 3;
    let mut tables = BTreeMap::new();
    for list in attributes.iter().filter(|it| it.code == BRANCH_TARGETS) {
        let mut start = 0;
        while let Some(branch) = list.word(start)
            && let Some(count) = list.word(start + 2)
        {
            let end = start + HEADER_WORDS + count as usize;
            let targets = (start + HEADER_WORDS..end).map_while(|index| list.word(index));
            tables.insert(branch, targets.collect());
            start = end;
        }
    }
    tables
}
