//! Opens AMD assembly: a compiler's or a disassembler's listing, a hand-written source, or a paste.

use std::path::{Path, PathBuf};

use super::source::{self, Source};
use super::{comments, index};
use crate::load::context::Context;
use crate::load::error::LoadError;
use crate::load::module::Module;
use crate::load::tools::assembler;

/// `path` is the text's file, if it has one. Adds the files that it includes to `depends_on`.
pub fn open(
    context: &Context,
    name: &str,
    text: &str,
    path: Option<&Path>,
    depends_on: &mut Vec<PathBuf>,
) -> Result<Module, LoadError> {
    // This is the target of the kernels for which the text states none.
    let arch = context.options.arch.filter(|arch| arch.is_amd());
    let text = comments::strip(text)?;
    let path = path.map(std::path::absolute).transpose()?;
    let path = path.as_deref();
    match source::read(&text, path.and_then(Path::to_str))? {
        Source::Plain(text) => {
            let index = index::of(&text, None, arch);
            Ok(Module::of_amd(name, text, index))
        }
        Source::NeedsAssembler { number, statement } => {
            let result = match index::first_target(&text).or(arch) {
                Some(target) => assembler::open(context, name, &text, path, target, depends_on),
                None => Err(LoadError::NoChip),
            };
            result.map_err(|error| match error {
                LoadError::NoChip
                | LoadError::AssemblerTooOld(_)
                | LoadError::NoTool(_)
                | LoadError::ToolTooOld { .. } => LoadError::NeedsAssembler {
                    number,
                    statement,
                    cause: Box::new(error),
                },
                error => error,
            })
        }
    }
}
