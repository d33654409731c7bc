//! Runs nvdisasm on chosen kernels of a cubin, and keeps its text by the kernels' content.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Tool;
use super::bare_words;
use super::scratch::Scratch;
use crate::load::binary::nvidia::cubin::{Cubin, Function};
use crate::load::context::Context;
use crate::load::error::LoadError;
use crate::load::hash::content_hash;
use crate::load::listing::sass::index;
use crate::load::listing::text::decode_text;
use crate::model::Target;

/// The first SM number of each span, and a toolkit whose nvdisasm knows it.
const TOOLKITS: [(u16, &str); 7] = [
    (0, "CUDA 8"),
    (30, "CUDA 10"),
    (35, "CUDA 11"),
    (50, "CUDA 12"),
    (100, "CUDA 12.9 or later"),
    (110, "CUDA 13 or later"),
    (122, "a CUDA that is newer than 13.0"),
];

/// nvdisasm does tens of thousands a second, so this is ample on a loaded machine.
const MIN_INSTRUCTIONS_PER_SECOND: u64 = 1000;

/// Functions' texts, by `Function::code_key`.
type Texts = FxHashMap<u64, Arc<str>>;

/// A text for each word; `None` where nvdisasm does not know it either.
type WordTexts = Arc<[Option<String>]>;

#[derive(Debug, Default)]
pub struct Disassemblies {
    texts: Mutex<Texts>,
    /// What it printed for lists of bare words, by a hash of the chip and the list.
    words: Mutex<FxHashMap<u64, WordTexts>>,
}

impl Disassemblies {
    /// Forgets the text of all but these functions.
    pub fn retain<'a>(&self, functions: impl Iterator<Item = &'a Function>) {
        let kept: FxHashSet<u64> = functions.map(|function| function.code_key).collect();
        self.texts.lock().retain(|key, _| kept.contains(key));
    }

    /// A function's text, for which nvdisasm is run unless it is known.
    pub fn text(
        &self,
        context: &Context,
        cubin: &Cubin,
        function: &Function,
    ) -> Result<Arc<str>, LoadError> {
        if let Some(text) = self.texts.lock().get(&function.code_key) {
            return Ok(text.clone());
        }
        let texts = disassemble(context, cubin, &[function])?;
        let text = texts.get(&function.code_key).cloned();
        self.texts.lock().extend(texts);
        text.ok_or_else(|| LoadError::NotDisassembled(function.name.clone()))
    }

    /// The texts of 128-bit words, as if they were a program that starts at address 0.
    pub fn of_words(
        &self,
        context: &Context,
        target: Target,
        words: &[u128],
    ) -> Result<WordTexts, LoadError> {
        let key = content_hash((target, words));
        if let Some(texts) = self.words.lock().get(&key) {
            return Ok(texts.clone());
        }
        let texts: WordTexts = bare_words::disassemble(context, target, words)?.into();
        self.words.lock().insert(key, texts.clone());
        Ok(texts)
    }

    /// Disassembles, in one run, those of the functions whose text is not known yet.
    pub fn fill(
        &self,
        context: &Context,
        cubin: &Cubin,
        functions: &[&Function],
    ) -> Result<(), LoadError> {
        let mut missing = functions.to_vec();
        missing.retain(|function| !self.texts.lock().contains_key(&function.code_key));
        if !missing.is_empty() {
            let texts = disassemble(context, cubin, &missing)?;
            self.texts.lock().extend(texts);
        }
        Ok(())
    }
}

fn disassemble(
    context: &Context,
    cubin: &Cubin,
    functions: &[&Function],
) -> Result<Texts, LoadError> {
    let listing = run(context, cubin, functions)?;
    let keys_by_name: FxHashMap<&str, u64> = functions
        .iter()
        .map(|function| (&*function.name, function.code_key))
        .collect();
    let mut texts = Texts::default();
    for section in index::sections(&listing) {
        if let Some(&key) = keys_by_name.get(&*section.name) {
            texts.insert(key, listing[section.body].into());
        }
    }
    Ok(texts)
}

/// All that nvdisasm prints for these functions.
fn run(context: &Context, cubin: &Cubin, functions: &[&Function]) -> Result<String, LoadError> {
    // The compiler rewrites its output in place, so the tool gets a private copy.
    let folder = Scratch::new()?;
    let copy = folder.write("input.cubin", &*cubin.bytes()?)?;
    let symbols: Vec<String> = functions.iter().map(|it| it.symbol.to_string()).collect();
    let instructions: usize = functions.iter().map(|it| cubin.instruction_count(it)).sum();
    let allowance = Duration::from_secs(instructions as u64 / MIN_INSTRUCTIONS_PER_SECOND);
    let output = context.run(Tool::Nvdisasm, allowance, |command| {
        command.args(["-c", "-fun", &symbols.join(",")]).arg(&copy);
    });
    match output {
        Ok(output) => Ok(decode_text(output.stdout)),
        Err(failure) => Err(with_toolkit_advice(failure, cubin.target)),
    }
}

/// Where nvdisasm complains of the architecture, adds which toolkit knows it.
fn with_toolkit_advice(failure: LoadError, target: Target) -> LoadError {
    let LoadError::ToolFailed { complaint, .. } = &failure else {
        return failure;
    };
    let number = target.sm().unwrap_or(0);
    let is_about_target = complaint.contains(&format!("SM{number}"))
        || complaint.contains(&format!("sm_{number}"))
        || complaint.contains("architecture");
    match TOOLKITS.iter().rfind(|(first, _)| *first <= number) {
        Some((_, toolkit)) if is_about_target => LoadError::UnknownArchitecture {
            failure: failure.into(),
            target,
            toolkit,
        },
        _ => failure,
    }
}
