//! The rows of a launch that the user can change.

use crate::estimate::Assumption;
use crate::load::{Field, LaunchEdits};
use crate::model::{Kernel, base_name};
use crate::session::{Analysed, Session};
use crate::words::lanes::parameter;

pub struct LaunchRow {
    pub field: Field,
    pub label: String,
    pub value: String,
    pub is_assumed: bool,
}

pub fn edits_of(kernel: &Analysed, session: &Session) -> LaunchEdits {
    session
        .launch_edits
        .get(&base_name(&kernel.entry.name))
        .cloned()
        .unwrap_or_default()
}

/// Pointers and structs have no row.
pub fn of(analysed: &Analysed) -> Vec<LaunchRow> {
    let kernel = &analysed.analysis().kernel;
    let resources = &kernel.resources;
    let launch = analysed
        .estimate()
        .and_then(Result::ok)
        .map(|it| &it.launch);
    let row = |field, label: &str, given: Option<String>, assumed: Option<String>| LaunchRow {
        field,
        label: label.into(),
        is_assumed: given.is_none(),
        value: given.or(assumed).unwrap_or_else(|| "?".into()),
    };
    let stated_grid = launch
        .filter(|it| it.has_stated_grid())
        .map(|it| it.grid)
        .or(resources.grid);
    let stated_gpu = resources
        .gpu
        .filter(|_| launch.is_none_or(|it| !it.assumptions.contains(&Assumption::Gpu)));
    let mut rows = vec![
        row(
            Field::Gpu,
            "GPU",
            stated_gpu.map(|it| it.name.to_string()),
            launch.map(|it| it.gpu_name.to_string()),
        ),
        row(
            Field::Grid,
            "grid",
            stated_grid.map(|it| it.to_string()),
            launch.map(|it| it.grid.to_string()),
        ),
        row(
            Field::Block,
            "block",
            resources.block_shape.map(|it| it.to_string()),
            analysed.analysis().lanes.block.map(|it| it.to_string()),
        ),
        row(
            Field::SharedBytes,
            "shared bytes",
            resources.dynamic_shared_bytes.map(|it| it.to_string()),
            Some("0".into()),
        ),
    ];
    for (position, param) in resources.params.iter().enumerate() {
        let is_number = match resources.declared.get(position) {
            Some(declared) => !declared.is_pointer,
            // Triton adds pointers of its own at the end. With no declaration, 8 bytes are taken for a pointer.
            None => {
                resources.declared.is_empty()
                    && (param.size < 8 || given(kernel, position).is_some())
            }
        };
        if is_number && param.size <= 8 {
            let assumed = launch.map(|it| it.sample.to_string());
            rows.push(row(
                Field::Parameter(position),
                &parameter(kernel, position),
                given(kernel, position),
                assumed,
            ));
        }
    }
    rows
}

fn given(kernel: &Kernel, position: usize) -> Option<String> {
    let argument = kernel
        .resources
        .arguments
        .iter()
        .rfind(|it| it.index == position && it.offset == 0)?;
    Some(argument.float.map_or(argument.value.to_string(), |bits| {
        format!("{:?}", f64::from_bits(bits))
    }))
}
