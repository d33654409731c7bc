//! Runs nvdisasm on chosen kernels of a cubin, and keeps its text by the kernels' content.

use std::io::Write;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cubin::{Cubin, Function};
use super::{Entry, LoadError, Options, Origin, decode_text, sass_index};
use crate::process::{self, Cancel};

/// nvdisasm does tens of thousands of instructions a second, so this is ample on a loaded machine.
fn time_limit(instructions: usize) -> Duration {
    Duration::from_secs(30 + instructions as u64 / 1000)
}

#[derive(Debug, Default)]
pub struct Disassemblies(Mutex<FxHashMap<u64, Arc<str>>>);

impl Disassemblies {
    fn texts(&self) -> MutexGuard<'_, FxHashMap<u64, Arc<str>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Forgets all but these kernels.
    pub fn retain<'a>(&self, entries: impl Iterator<Item = &'a Arc<Entry>>) {
        let keys: FxHashSet<u64> = entries
            .filter_map(|entry| match &entry.origin {
                Origin::Cubin(cubin, index) => Some(cubin.functions[*index].code_key),
                Origin::Listing(..) => None,
            })
            .collect();
        self.texts().retain(|key, _| keys.contains(key));
    }

    pub(super) fn text(
        &self,
        cubin: &Cubin,
        function: &Function,
        options: &Options,
        cancel: &Cancel,
    ) -> Result<Arc<str>, LoadError> {
        self.fill(cubin, &[function], options, cancel)?;
        self.texts()
            .get(&function.code_key)
            .cloned()
            .ok_or_else(|| LoadError::NotDisassembled(function.name.clone()))
    }

    pub(super) fn fill(
        &self,
        cubin: &Cubin,
        functions: &[&Function],
        options: &Options,
        cancel: &Cancel,
    ) -> Result<(), LoadError> {
        let is_missing = |function: &&Function| !self.texts().contains_key(&function.code_key);
        let missing: Vec<&Function> = functions.iter().copied().filter(is_missing).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let text = disassemble(cubin, &missing, options, cancel)?;
        let keys: FxHashMap<&str, u64> =
            missing.iter().map(|function| (&*function.name, function.code_key)).collect();
        for section in sass_index::sections(&text) {
            if let Some(&key) = keys.get(&*section.name) {
                self.texts().insert(key, text[section.body].into());
            }
        }
        Ok(())
    }
}

fn disassemble(
    cubin: &Cubin,
    functions: &[&Function],
    options: &Options,
    cancel: &Cancel,
) -> Result<String, LoadError> {
    // The compiler rewrites its output in place, so the tool gets a private copy.
    let mut copy = tempfile::Builder::new().suffix(".cubin").tempfile_in(process::scratch_folder()?)?;
    copy.write_all(&cubin.bytes)?;
    let symbols: Vec<String> = functions.iter().map(|function| function.symbol.to_string()).collect();
    let limit = time_limit(functions.iter().map(|function| cubin.instruction_count(function)).sum());
    let tools = options.nvdisasm.clone().map_or_else(|| process::cuda_tools("nvdisasm"), |named| vec![named]);
    // Each toolkit knows a different span of architectures, so another may succeed where one fails.
    let mut first_failure = None;
    for tool in tools {
        let mut command = Command::new(&tool);
        command.args(["-c", "-fun", &symbols.join(",")]).arg(copy.path());
        let output = process::run(&mut command, Some(limit), cancel)?;
        if output.status.success() {
            return Ok(decode_text(output.stdout));
        }
        let complaint = process::complaint(&output);
        first_failure.get_or_insert(LoadError::ToolFailed { tool: tool.display().to_string(), complaint });
    }
    Err(first_failure.unwrap_or(LoadError::NoDisassembler))
}
