//! The value of a parameter, as `--param` and the project file give it.

use std::str::FromStr;

use super::declaration::Declaration;
use super::expression;
use crate::load::error::LoadError;
use crate::model::{Argument, Kernel};

/// `3=4096`, `N=4096`, `alpha=0.5`, or for the field at byte 16 of a struct, `params+16=64`.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// A name, or a position counted from 0.
    pub(super) parameter: String,
    pub(super) offset: u32,
    pub(super) value: Number,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Integer(i64),
    Float(f64),
}

fn integer(text: &str) -> Option<i64> {
    match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

impl FromStr for Assignment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Assignment, Self::Err> {
        let read = || {
            let (place, value) = text.split_once('=')?;
            let (parameter, offset) = place.split_once('+').unwrap_or((place, "0"));
            let is_name = !parameter.is_empty() && parameter.chars().all(expression::is_in_name);
            let float = || {
                value
                    .parse()
                    .ok()
                    .filter(|it: &f64| it.is_finite())
                    .map(Number::Float)
            };
            Some(Assignment {
                parameter: is_name.then_some(parameter)?.into(),
                offset: integer(offset)?.try_into().ok()?,
                value: integer(value).map(Number::Integer).or_else(float)?,
            })
        };
        read().ok_or("expected NAME=NUMBER or INDEX=NUMBER, such as N=4096 or 3=4096; the first parameter is 0")
    }
}

impl Assignment {
    /// `None` for a name that this kernel lacks, as others of its file may have it.
    pub(super) fn argument(
        &self,
        kernel: &Kernel,
        declaration: &Declaration,
    ) -> Result<Option<Argument>, LoadError> {
        let index = match self.parameter.parse() {
            Ok(index) => Some(index),
            Err(_) => declaration.position_of(&self.parameter)?,
        };
        let is_double = |index: usize| {
            kernel
                .resources
                .params
                .get(index)
                .is_some_and(|it| it.size == 8)
        };
        Ok(index.map(|index| Argument {
            index,
            offset: self.offset,
            float: match self.value {
                Number::Float(float) => Some(float.to_bits()),
                Number::Integer(_) => None,
            },
            value: match self.value {
                Number::Integer(integer) => integer,
                Number::Float(float) if is_double(index) => float.to_bits() as i64,
                Number::Float(float) => (float as f32).to_bits().into(),
            },
        }))
    }
}
