//! The files that Triton writes beside each binary, which tell its configuration and how it is launched.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::configuration::{self, Configuration};
use crate::load::file::read_source;
use crate::load::launch::Launch;
use crate::load::module::Module;
use crate::model::{BlockShape, Declared};

const DEFAULT_WARP_SIZE: u32 = 32;

/// The options that change the code, each with the values that Triton's releases have had as its default.
const OPTIONS: [(&str, &[&str]); 14] = [
    ("matrix_instr_nonkdim", &["0"]),
    ("waves_per_eu", &["0"]),
    ("kpack", &["1"]),
    ("schedule_hint", &["", "none"]),
    ("instruction_sched_variant", &["none"]),
    ("wgp_cu_mode", &["wgp"]),
    ("allow_flush_denorm", &["false"]),
    ("llvm_fn_attrs", &["", "[]"]),
    ("enable_fp_fusion", &["true"]),
    ("launch_pdl", &["false"]),
    ("ptx_options", &[]),
    ("sched4reg", &["false"]),
    ("clc", &["false"]),
    ("debug", &["false"]),
];

#[derive(Deserialize)]
struct Sidecar {
    num_warps: u32,
    /// Bytes of dynamic shared memory.
    shared: u32,
    num_stages: Option<u32>,
    num_ctas: Option<u32>,
    maxnreg: Option<u32>,
    warp_size: Option<u32>,
    /// Some versions of Triton state the warp size in here.
    target: Option<Value>,
    #[serde(flatten)]
    others: BTreeMap<String, Value>,
}

impl Sidecar {
    /// `None` also for a file of that name which is not Triton's.
    fn read(path: &Path) -> Option<Sidecar> {
        serde_json::from_str(&read_source(path)?).ok()
    }

    fn stated_warp_size(&self) -> Option<u32> {
        if self.warp_size.is_some() {
            return self.warp_size;
        }
        let size = self.target.as_ref()?.get("warp_size")?.as_u64()?;
        size.try_into().ok()
    }

    fn launch(&self) -> Launch {
        let warp_size = self.stated_warp_size().unwrap_or(DEFAULT_WARP_SIZE);
        let threads = self.num_warps.saturating_mul(warp_size);
        Launch {
            block: BlockShape::new([threads, 1, 1]),
            dynamic_shared_bytes: Some(self.shared),
            grid: None,
            gpu: None,
        }
    }

    /// Those that are not at their default: `kpack=2`.
    fn options(&self) -> impl Iterator<Item = String> {
        OPTIONS.iter().filter_map(|(name, defaults)| {
            let value = match self.others.get(*name)? {
                Value::Null => return None,
                Value::String(text) => text.clone(),
                value => value.to_string(),
            };
            (!defaults.contains(&value.as_str())).then(|| format!("{name}={value}"))
        })
    }

    fn configuration(&self, binary: &Path) -> (Configuration, Vec<Declared>) {
        let ttir = read_source(&binary.with_extension("ttir"));
        // Gluon starts one stage later, with layouts that its author has chosen.
        let is_gluon = ttir.is_none();
        let ir = ttir
            .or_else(|| read_source(&binary.with_extension("ttgir")))
            .unwrap_or_default();
        let mut variant =
            Vec::from_iter(is_gluon.then(|| configuration::layouts_in(&ir)).flatten());
        variant.extend(self.options());
        variant.extend(configuration::signature_in(&ir));
        let configuration = Configuration {
            defines: Vec::new(),
            warps: Some(self.num_warps),
            stages: self.num_stages,
            ctas: self.num_ctas.unwrap_or(1),
            max_registers: self.maxnreg,
            tile: configuration::tile_in(&ir),
            variant,
        };
        (configuration, configuration::declared_in(&ir))
    }
}

/// Gives the kernels of `binary` the launch that its sidecar states, where it has one.
pub fn apply(mut module: Module, binary: &Path, depends_on: &mut Vec<PathBuf>) -> Module {
    if module.kernels.is_empty() {
        return module;
    }
    let path = binary.with_extension("json");
    let Some(sidecar) = Sidecar::read(&path) else {
        return module;
    };
    depends_on.push(path);
    let launch = sidecar.launch();
    let (configuration, declared) = sidecar.configuration(binary);
    for entry in &mut module.kernels {
        let entry = Arc::make_mut(entry);
        entry.set_launch(launch);
        entry.triton_binary = Some(binary.into());
        entry.declared.clone_from(&declared);
        entry.configuration = Some(configuration.clone());
    }
    module
}
