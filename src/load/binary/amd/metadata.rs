//! What a compiler records about each AMD kernel: a note in a code object, or text in a listing.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::descriptor::Descriptor;
use crate::isa::amdgcn::number;
use crate::load::listing::section::Section;
use crate::load::listing::text::before;
use crate::model::{BlockShape, Param, Resources, Target};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct KernelMetadata {
    #[serde(rename = ".name")]
    name: String,
    /// That of the descriptor. `name` is the kernel's in its source language, which may be another.
    #[serde(rename = ".symbol")]
    symbol: String,
    /// With the accumulators.
    #[serde(rename = ".vgpr_count")]
    vectors: Option<u32>,
    #[serde(rename = ".agpr_count")]
    accumulators: Option<u32>,
    #[serde(rename = ".sgpr_count")]
    scalars: Option<u32>,
    #[serde(rename = ".sgpr_spill_count")]
    scalar_spills: Option<u32>,
    #[serde(rename = ".group_segment_fixed_size")]
    shared_bytes: Option<u32>,
    #[serde(rename = ".max_flat_workgroup_size")]
    block_size: Option<u32>,
    #[serde(rename = ".wavefront_size")]
    wave_size: Option<u32>,
    #[serde(rename = ".reqd_workgroup_size")]
    block_shape: Vec<u32>,
    #[serde(rename = ".args")]
    arguments: Vec<Argument>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Argument {
    #[serde(rename = ".offset")]
    offset: u32,
    #[serde(rename = ".size")]
    size: u32,
    /// It starts with `hidden_` for those that the runtime adds.
    #[serde(rename = ".value_kind")]
    kind: String,
}

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<KernelMetadata>,
}

#[derive(Debug, Default)]
pub struct Metadata {
    by_name: FxHashMap<String, KernelMetadata>,
    /// By the kernel's name.
    pub descriptors: FxHashMap<String, Descriptor>,
}

impl Metadata {
    /// Takes a code object's note. One that cannot be read leaves the figures unknown.
    pub fn add_note(&mut self, message_pack: &[u8]) {
        if let Ok(note) = rmp_serde::from_slice::<Note>(message_pack) {
            for kernel in note.kernels {
                self.add_kernel(kernel);
            }
        }
    }

    fn add_kernel(&mut self, kernel: KernelMetadata) {
        let name = kernel.symbol.strip_suffix(".kd").unwrap_or(&kernel.name);
        self.by_name.insert(name.into(), kernel);
    }

    /// Takes the same note as a listing prints it. Each kernel's keys stand at one depth and the
    /// items of its lists deeper, so no YAML parser is needed.
    pub fn add_yaml(&mut self, yaml: &str) {
        let mut kernels: Vec<Map<String, Value>> = Vec::new();
        let mut kernel_depth = None;
        let mut last_key = "";
        for line in yaml.split(['\n', '\r']) {
            let field = line.trim_start_matches([' ', '\t', '-']);
            let depth = line.len() - field.len();
            let starts_item = line[..depth].contains('-');
            if starts_item && field.starts_with('.') && *kernel_depth.get_or_insert(depth) == depth
            {
                kernels.push(Map::new());
            }
            let Some(kernel) = kernels.last_mut() else {
                continue;
            };
            if kernel_depth == Some(depth)
                && let Some((key, value)) = key_and_value(field)
            {
                last_key = key;
                let is_list = matches!(key, ".args" | ".reqd_workgroup_size");
                kernel.insert(
                    key.into(),
                    if is_list {
                        Value::Array(Vec::new())
                    } else {
                        value
                    },
                );
            } else if kernel_depth < Some(depth)
                && let Some(Value::Array(items)) = kernel.get_mut(last_key)
            {
                add_to_list(items, field, starts_item);
            }
        }
        for fields in kernels {
            if let Ok(kernel) = serde_json::from_value::<KernelMetadata>(fields.into()) {
                self.add_kernel(kernel);
            }
        }
    }

    /// Takes a line of a kernel's descriptor.
    pub fn add_directive(&mut self, kernel: &str, name: &str, value: &str) {
        let descriptor = self.descriptors.entry(kernel.into());
        let descriptor = descriptor.or_insert_with(Descriptor::in_source);
        descriptor.add_directive(name, value.parse().ok());
    }

    /// The narrowest of any kernel. A function runs in the waves of the kernels that call it.
    pub fn wave_size(&self) -> Option<u32> {
        let described = self.descriptors.values().filter_map(|it| it.wave_size);
        let noted = self.by_name.values().filter_map(|it| it.wave_size);
        described.min().or(noted.min())
    }

    /// Completes the resources that the listing's comments have told, and holds them to the descriptor.
    pub fn apply(&self, section: &mut Section) {
        let target = section.target.unwrap_or(Target::Gfx(None));
        let resources = &mut section.resources;
        resources.wave_size = self.wave_size();
        if let Some(kernel) = self.by_name.get(&section.name) {
            kernel.fill_in(resources, target);
        }
        if let Some(descriptor) = self.descriptors.get(&section.name) {
            descriptor.correct(resources, target);
        }
    }
}

impl KernelMetadata {
    fn fill_in(&self, resources: &mut Resources, target: Target) {
        let mut vectors = self.vectors;
        let mut accumulators = self.accumulators;
        if target.has_unified_accumulators() && vectors.is_some() {
            // Where the note does not count them apart, they are still in its total.
            let count = *accumulators.get_or_insert(0);
            vectors = vectors.map(|all| all.saturating_sub(count));
        }
        resources.registers = resources.registers.or(vectors);
        resources.accumulators = resources.accumulators.or(accumulators);
        resources.scalars = resources.scalars.or(self.scalars);
        resources.scalar_spills = self.scalar_spills;
        resources.shared_bytes = resources.shared_bytes.or(self.shared_bytes);
        resources.block_size = self.block_size;
        resources.block_shape = self.block_shape[..]
            .try_into()
            .ok()
            .and_then(BlockShape::new);
        let own = self
            .arguments
            .iter()
            .filter(|it| !it.kind.starts_with("hidden_"));
        resources.params = own
            .map(|&Argument { offset, size, .. }| Param { offset, size })
            .collect();
        let sizes = self
            .arguments
            .iter()
            .find(|it| it.kind == "hidden_group_size_x");
        resources.wave_start.block_size_offset = sizes.map(|it| it.offset);
        resources.wave_size = self.wave_size.or(resources.wave_size);
    }
}

/// Takes a number, or a field of an item.
fn add_to_list(items: &mut Vec<Value>, field: &str, starts_item: bool) {
    let Some((key, value)) = key_and_value(field) else {
        return items.extend(number(field.trim()).map(Value::from));
    };
    if starts_item {
        items.push(Map::new().into());
    }
    if let Some(Value::Object(item)) = items.last_mut() {
        item.insert(key.into(), value);
    }
}

/// Reads `.vgpr_count: 12`, which a comment may follow.
fn key_and_value(field: &str) -> Option<(&str, Value)> {
    let (key, text) = field.split_once(':')?;
    let text = text.split(['#', ';']).next()?;
    let text = before(text, "//").trim().trim_matches(['\'', '"']);
    let value = match number(text) {
        Some(number) => Value::from(number),
        None => Value::from(text),
    };
    Some((key.trim_ascii_end(), value))
}
