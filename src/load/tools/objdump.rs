//! Runs llvm-objdump on a code object, and finds the copy of it that reads the most.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use super::Tool;
use super::scratch::Scratch;
use crate::load::binary::amd::unused_fields::{self, Undecoded};
use crate::load::context::{BASE_TIME_LIMIT, Context};
use crate::load::error::LoadError;
use crate::load::listing::amd::line::{Line, classify, encoding_in};
use crate::load::listing::text::{decode_text, lines};
use crate::model::Target;
use crate::process::{self, Printed, ToolError};

pub struct Disassembly {
    pub text: String,
    pub tool: PathBuf,
    pub undecoded: Vec<Undecoded>,
}

/// Tries each copy until one decodes every word. `flags` come on top of `--disassemble`.
pub fn disassemble(
    context: &Context,
    object: &[u8],
    target: Target,
    flags: &[&str],
) -> Result<Disassembly, LoadError> {
    let mut best: Option<Disassembly> = None;
    let mut first_error = None;
    for tool in context.copies_of(Tool::LlvmObjdump) {
        let run = Run {
            context,
            tool: &tool,
            target,
            flags,
        };
        match run.until_settled(object) {
            Ok(found) if found.undecoded.is_empty() => return Ok(found),
            Ok(found) => {
                let is_better = |best: &Disassembly| found.undecoded.len() < best.undecoded.len();
                if best.as_ref().is_none_or(is_better) {
                    best = Some(found);
                }
            }
            Err(error @ LoadError::Tool(ToolError::Cancelled | ToolError::Hung { .. })) => {
                return Err(error);
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    best.ok_or(first_error.unwrap_or(LoadError::NoTool(Tool::LlvmObjdump)))
}

/// Whether one of LLVM's tools says that it does not know the chip. Some say so and go on, or crash.
pub fn is_too_old(output: &Output) -> bool {
    let printed = String::from_utf8_lossy(&output.stderr);
    ["is not a recognized processor", "can't find target"]
        .iter()
        .any(|complaint| printed.contains(complaint))
}

struct Run<'a> {
    context: &'a Context<'a>,
    tool: &'a Path,
    target: Target,
    flags: &'a [&'a str],
}

impl Run<'_> {
    /// A word that is not decoded throws the disassembler out of step, which can hide the next such word.
    fn until_settled(&self, object: &[u8]) -> Result<Disassembly, LoadError> {
        const MOST_RUNS: usize = 8;
        let mut found = self.once(object)?;
        let family = self.target.amd_family();
        if found.undecoded.is_empty() || !family.is_some_and(|it| it.has_register_banks()) {
            return Ok(found);
        }
        let mut object = object.to_vec();
        for _ in 1..MOST_RUNS {
            if !unused_fields::fill_in(&mut object, &found.undecoded) {
                break;
            }
            found = self.once(&object)?;
        }
        Ok(found)
    }

    fn once(&self, object: &[u8]) -> Result<Disassembly, LoadError> {
        /// Far below llvm-objdump's speed, even on a loaded machine.
        const MIN_BYTES_PER_SECOND: u64 = 100_000;
        let folder = Scratch::new()?;
        folder.write("input", object)?;
        let mut command = Command::new(self.tool);
        command
            .current_dir(folder.path())
            .arg("--disassemble")
            .args(self.flags)
            .arg("./input");
        let allowance = Duration::from_secs(object.len() as u64 / MIN_BYTES_PER_SECOND);
        let limit = Some(BASE_TIME_LIMIT + allowance);
        let output = process::run(&mut command, Printed::Result, limit, self.context.cancel)?;
        if is_too_old(&output) {
            return Err(LoadError::too_old(
                Tool::LlvmObjdump,
                self.tool,
                self.target,
            ));
        }
        if !output.status.success() {
            return Err(LoadError::ToolFailed {
                tool: self.tool.display().to_string(),
                complaint: process::complaint(&output),
            });
        }
        let text = decode_text(output.stdout);
        Ok(Disassembly {
            undecoded: undecoded_in(&text),
            tool: self.tool.into(),
            text,
        })
    }
}

fn undecoded_in(text: &str) -> Vec<Undecoded> {
    let mut undecoded = Vec::new();
    for (_, line) in lines(text) {
        if line.trim_ascii_start().starts_with(".long")
            && let Line::Instruction {
                address: Some(address),
                comment,
                ..
            } = classify(line)
            && let Some(&word) = encoding_in(comment).0.first()
        {
            undecoded.push(Undecoded { address, word });
        }
    }
    undecoded
}
