//! Finds and decodes an instruction's control codes.

use crate::isa::listing::Listing;
use crate::model::{Control, Counter, CounterSet, Generation, Target};

/// From Volta on, the control codes start at this bit of the instruction.
const FIRST_BIT: u32 = 105;
/// On Maxwell and Pascal, one word holds the codes of three instructions.
const MAXWELL_BITS: u32 = 21;

/// Bytes from one control word to the next, where control codes have words of their own.
pub fn bundle_bytes(generation: Generation) -> Option<u32> {
    match generation {
        Generation::Kepler => Some(64),
        Generation::Maxwell => Some(32),
        _ => None,
    }
}

/// The codes inside a 128-bit instruction.
pub fn in_word(word: u128) -> Control {
    from_bits((word >> FIRST_BIT) as u64)
}

/// The codes of the instruction at `addr`, where the listing shows the word that holds them.
pub fn at(listing: &Listing, addr: u32) -> Option<Control> {
    let generation = listing.target.generation()?;
    let Some(bundle) = bundle_bytes(generation) else {
        if generation == Generation::Fermi {
            return None;
        }
        let high_word = listing.word(addr.checked_add(8)?)?;
        return Some(in_word(u128::from(high_word) << 64));
    };
    // The control word opens the bundle, and the instructions follow it.
    let word = listing.word(addr - addr % bundle)?;
    let slot = (addr % bundle / 8).checked_sub(1)?;
    if generation == Generation::Maxwell {
        return Some(with_dual_issue(from_bits(word >> (MAXWELL_BITS * slot))));
    }
    // sm_30 frames its seven bytes with a nibble on each side, and sm_32 on with two bits and six.
    let first_bit = if word & 0xf == 7 { 4 } else { 2 };
    from_kepler_byte((word >> (first_bit + 8 * slot)) as u8)
}

fn from_bits(bits: u64) -> Control {
    let field = |start: u32, width: u32| ((bits >> start) & ((1 << width) - 1)) as u8;
    Control {
        stall: field(0, 4),
        yields: field(4, 1) == 0,
        write: Counter::barrier(field(5, 3)),
        read: Counter::barrier(field(8, 3)),
        wait: CounterSet::from_bits(field(11, 6).into()),
        dual_issue: false,
    }
}

/// Where there is dual issue, an instruction that neither stalls nor yields issues with the next.
fn with_dual_issue(control: Control) -> Control {
    Control {
        dual_issue: control.stall == 0 && !control.yields,
        ..control
    }
}

/// Other values leave the timing to the hardware, so it is unknown.
fn from_kepler_byte(byte: u8) -> Option<Control> {
    let mut control = Control::default();
    match byte {
        0x04 => control.dual_issue = true,
        0x20..0x40 => control.stall = (byte & 0x1f) + 1,
        _ => return None,
    }
    Some(control)
}

/// The tools whose spelling of control codes is read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Notation {
    /// `B0-----:R-:W1:Y:S04`
    CuAssembler,
    /// `01:-:2:Y:4`, with a hexadecimal mask and barriers counted from 1.
    Maxas,
    /// `01:-:1:Y:4`, with a decimal mask.
    Triton,
}

/// Whether text starts with one of the notes that nvdisasm can print after the operands.
pub fn starts_with_note(text: &str) -> bool {
    match text.strip_prefix('?') {
        Some(name) => name.starts_with(|first: char| first.is_ascii_alphabetic()),
        None => ["&req=", "&rd=", "&wr="]
            .iter()
            .any(|key| text.starts_with(key)),
    }
}

/// Reads `&req={0,2} &rd=0x1 &wr=0x3 ?WAIT5_END_GROUP`. With no note of a stall, the bits are zero.
fn from_notes(text: &str) -> Option<Control> {
    let barrier = |number: &str| {
        let digits = number.trim_ascii().trim_start_matches("0x");
        Counter::barrier(digits.parse().ok()?)
    };
    let mut control = Control {
        yields: true,
        ..Control::default()
    };
    for note in text.split(['&', '?']).map(str::trim_ascii) {
        if let Some(list) = note.strip_prefix("req={") {
            let numbers = list.strip_suffix('}')?.split(',');
            control.wait = numbers.map(barrier).collect::<Option<CounterSet>>()?;
        } else if let Some(number) = note.strip_prefix("rd=") {
            control.read = Some(barrier(number)?);
        } else if let Some(number) = note.strip_prefix("wr=") {
            control.write = Some(barrier(number)?);
        } else if let Some(rest) = note.strip_prefix("trans").or(note.strip_prefix("WAIT")) {
            let cycles = rest.trim_end_matches("_END_GROUP");
            control.stall = cycles.parse().ok().filter(|&stall| stall < 16)?;
            control.yields = cycles != rest;
        }
    }
    Some(control)
}

/// Reads `wait:read:write:yield:stall`, or nvdisasm's notes.
pub fn from_notation(text: &str, target: Target) -> Option<Control> {
    if starts_with_note(text) {
        return from_notes(text);
    }
    // Older CuAssembler puts a reuse field first.
    let mut fields = text.rsplit([':']);
    let mut field = || fields.next();
    let [stall, yields, write, read, wait] = [field()?, field()?, field()?, field()?, field()?];
    let notation = if wait.starts_with('B') {
        Notation::CuAssembler
    } else if target.is_before_volta() {
        Notation::Maxas
    } else {
        Notation::Triton
    };
    let control = Control {
        stall: notation.stall(stall)?,
        yields: match yields {
            "Y" => true,
            "-" => false,
            _ => return None,
        },
        write: notation.barrier(write)?,
        read: notation.barrier(read)?,
        wait: notation.wait_mask(wait)?,
        dual_issue: false,
    };
    Some(if target.has_dual_issue() {
        with_dual_issue(control)
    } else {
        control
    })
}

impl Notation {
    fn stall(self, field: &str) -> Option<u8> {
        let cycles = match self {
            Notation::CuAssembler => field.strip_prefix('S')?.parse().ok()?,
            Notation::Maxas | Notation::Triton => u8::from_str_radix(field, 16).ok()?,
        };
        (cycles < 16).then_some(cycles)
    }

    /// `Some(None)` where the field names no barrier, and `None` where it cannot be read.
    fn barrier(self, field: &str) -> Option<Option<Counter>> {
        let digits = field.trim_start_matches(['R', 'W']);
        if digits == "-" {
            return Some(None);
        }
        let mut number: u8 = digits.parse().ok()?;
        if self == Notation::Maxas {
            number = number.checked_sub(1)?;
        }
        Some(Some(Counter::barrier(number)?))
    }

    fn wait_mask(self, field: &str) -> Option<CounterSet> {
        let radix = match self {
            Notation::CuAssembler => {
                let digits = field[1..].chars().filter(|&digit| digit != '-');
                return digits
                    .map(|digit| Counter::barrier(digit.to_digit(10)? as u8))
                    .collect();
            }
            Notation::Maxas => 16,
            Notation::Triton => 10,
        };
        let mask = u16::from_str_radix(&field.replace('-', "0"), radix).ok()?;
        (mask < 64).then_some(CounterSet::from_bits(mask))
    }
}
