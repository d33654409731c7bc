//! Gives a kernel its launch: by the edits in the explorer, else by the flags, else by the project file, else by a report or Triton's metadata.

use super::Launch;
use super::assignment::{Assignment, Number};
use super::declaration::Declaration;
use crate::load::entry::Entry;
use crate::load::error::LoadError;
use crate::load::options::Options;
use crate::model::Kernel;

pub fn apply(kernel: &mut Kernel, entry: &Entry, options: &Options) -> Result<(), LoadError> {
    let mut flags = options.compiler_flags.clone();
    flags.extend(entry.configuration.iter().flat_map(|it| it.define_flags()));
    let declaration = Declaration::of(kernel, &entry.declared, &flags);
    let edited = entry.edits.assignments();
    let table = options
        .project
        .as_ref()
        .and_then(|project| project.table_for(&entry.name));
    let assignments: Vec<&Assignment> = table
        .iter()
        .flat_map(|it| &it.params)
        .chain(&options.arguments)
        .chain(&edited)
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
    if let Some(project) = &options.project {
        let allowed = project.limits_for(&entry.name).allow;
        resources.allowed = allowed.iter().map(|it| it.name()).collect();
    }
    if !entry.declared.is_empty() || declaration.parameters().len() == resources.params.len() {
        resources.declared = declaration.parameters().to_vec();
    }
    for launch in [
        entry.launch,
        from_project,
        options.launch,
        entry.edits.launch(),
    ] {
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
