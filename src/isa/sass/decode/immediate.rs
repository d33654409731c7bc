//! Reads the immediate in a word's wide slot: an integer, a float, or a pair of short floats.

use super::operand::{Reader, WIDE_SLOT};
use crate::isa::sass::table::chips::{Chips, VOLTA};
use crate::isa::sass::table::form::{Immediate, bits};
use crate::isa::sass::text::print;
use crate::model::{Operand, Value};

impl Reader {
    pub fn add_immediate(&mut self, kind: Immediate) {
        let all = self.word.unsigned(bits(WIDE_SLOT, 32)) as u32;
        let high = (all >> 16) as u16;
        let low = all as u16;
        match kind {
            Immediate::Unsigned => self.operands.push(Operand::from_integer(all.into())),
            Immediate::Signed => self
                .operands
                .push(Operand::from_integer((all as i32).into())),
            Immediate::Float => self.add_float(widen(all, SINGLE)),
            Immediate::Double => {
                let number = f64::from_bits(u64::from(all) << 32);
                self.operands
                    .push(Operand::new(Value::Float(tidy_nan(number))));
            }
            Immediate::HalfPair => {
                self.add_float(widen(high.into(), HALF));
                self.add_float(widen(low.into(), HALF));
            }
            Immediate::BfloatPair => {
                self.add_float(widen(high.into(), BFLOAT));
                self.add_float(widen(low.into(), BFLOAT));
            }
        }
    }

    fn add_float(&mut self, mut number: f64) {
        // The last nvdisasm that knows these chips calls every NaN of 32 bits or fewer quiet.
        if number.is_nan() && VOLTA.and(Chips::SM_101).contains(self.chip) {
            number = print::QUIET_NAN.copysign(number);
        }
        self.operands.push(Operand::new(Value::Float(number)));
    }
}

/// The sizes of a float's fields, in bits.
#[derive(Clone, Copy)]
struct FloatFormat {
    exponent: u32,
    fraction: u32,
}

const SINGLE: FloatFormat = FloatFormat {
    exponent: 8,
    fraction: 23,
};
const HALF: FloatFormat = FloatFormat {
    exponent: 5,
    fraction: 10,
};
const BFLOAT: FloatFormat = FloatFormat {
    exponent: 8,
    fraction: 7,
};

/// The double of the same value. A cast would not do, since it makes a signalling NaN quiet.
fn widen(encoded: u32, format: FloatFormat) -> f64 {
    let fraction = encoded & ((1 << format.fraction) - 1);
    let all_ones = (1 << format.exponent) - 1;
    let exponent = (encoded >> format.fraction) & all_ones;
    let is_negative = encoded >> (format.fraction + format.exponent) == 1;
    let is_quiet = fraction >> (format.fraction - 1) == 1;
    // The value of the fraction's lowest bit.
    let unit =
        |exponent: u32| 2_f64.powi(exponent as i32 - (all_ones / 2 + format.fraction) as i32);
    let magnitude = match exponent {
        0 => f64::from(fraction) * unit(1),
        _ if exponent < all_ones => f64::from(fraction | 1 << format.fraction) * unit(exponent),
        _ if fraction == 0 => f64::INFINITY,
        _ if is_quiet => print::QUIET_NAN,
        _ => print::SIGNALLING_NAN,
    };
    if is_negative { -magnitude } else { magnitude }
}

/// Drops a NaN's payload, which no listing shows, so that the operand equals the one read from text.
fn tidy_nan(number: f64) -> f64 {
    if !number.is_nan() {
        number
    } else if number.to_bits() & print::QUIET_BIT != 0 {
        print::QUIET_NAN.copysign(number)
    } else {
        print::SIGNALLING_NAN.copysign(number)
    }
}
