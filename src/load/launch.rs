//! How a kernel is launched: by the flags, else by the project file, else by a report or Triton's metadata.

mod declaration;
mod expression;
mod project;

use std::str::FromStr;

use self::declaration::Declaration;
pub use self::project::Project;
use super::entry::Entry;
use super::error::LoadError;
use super::options::{Launch, Options};
use crate::model::{Argument, Kernel};

/// `3=4096`, `N=4096`, `alpha=0.5`, or for the field at byte 16 of a struct, `params+16=64`.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// A name, or a position counted from 0.
    parameter: String,
    offset: u32,
    value: Number,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Number {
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
    fn argument(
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
            value: match self.value {
                Number::Integer(integer) => integer,
                Number::Float(float) if is_double(index) => float.to_bits() as i64,
                Number::Float(float) => (float as f32).to_bits().into(),
            },
        }))
    }
}

pub fn apply(kernel: &mut Kernel, entry: &Entry, options: &Options) -> Result<(), LoadError> {
    let declaration = Declaration::of(kernel, &options.compiler_flags);
    let table = options
        .project
        .as_ref()
        .and_then(|project| project.table_for(&entry.name));
    let assignments: Vec<&Assignment> = table
        .iter()
        .flat_map(|it| &it.params)
        .chain(&options.arguments)
        .collect();
    let mut arguments = Vec::new();
    for assignment in &assignments {
        arguments.extend(assignment.argument(kernel, &declaration)?);
    }
    let value_of = |name: &str| {
        let by_position = declaration
            .position_of(name)
            .ok()
            .flatten()
            .map(|it| it.to_string());
        let is_it = |it: &&&Assignment| {
            it.offset == 0 && (it.parameter == name || Some(&it.parameter) == by_position.as_ref())
        };
        match assignments.iter().rfind(is_it).map(|it| it.value) {
            Some(Number::Integer(integer)) => Some(integer as f64),
            Some(Number::Float(float)) => Some(float),
            None => declaration.constant(name),
        }
    };
    let mut from_project = match table {
        Some(table) => table.launch(&entry.name, &value_of)?,
        None => Launch::default(),
    };
    from_project.gpu = options.project.as_ref().and_then(|it| it.gpu);

    let resources = &mut kernel.resources;
    resources.arguments = arguments;
    for launch in [entry.launch, from_project, options.launch] {
        if let Some(block) = launch.block {
            resources.block_shape = Some(block);
            resources.block_size = Some(block.threads());
        }
        resources.grid = launch.grid.or(resources.grid);
        resources.gpu = launch
            .gpu
            .filter(|_| !kernel.target.is_amd())
            .or(resources.gpu);
        resources.dynamic_shared_bytes = launch
            .dynamic_shared_bytes
            .or(resources.dynamic_shared_bytes);
    }
    Ok(())
}
