//! What every loader needs beside its input, and how it runs a vendor's tool.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use super::error::LoadError;
use super::options::Options;
use super::tools::Tool;
use crate::process::{self, Cancel, Printed, ToolError};

/// How long a tool may take over the smallest input.
pub const BASE_TIME_LIMIT: Duration = Duration::from_secs(30);

pub struct Context<'a> {
    pub options: &'a Options,
    pub cancel: &'a Cancel,
    pub progress: &'a (dyn Fn(String) + Sync),
}

/// What the failure of one copy of a tool means for the other copies.
pub enum Failure {
    /// Another copy may succeed.
    TryNext(LoadError),
    /// The input is at fault, so every copy would fail.
    Final(LoadError),
}

impl Context<'_> {
    /// Tells the user how long work is getting on.
    pub fn report(&self, progress: String) {
        (self.progress)(progress);
    }

    /// An error once nobody wants the result any more.
    pub fn check_cancelled(&self) -> Result<(), LoadError> {
        if self.cancel.is_cancelled() {
            return Err(ToolError::Cancelled.into());
        }
        Ok(())
    }

    /// Runs each copy of a tool until one succeeds. `add_args` completes the command, and
    /// `allowance` is the time that the size of the input adds to the time limit.
    pub fn run(
        &self,
        tool: Tool,
        allowance: Duration,
        add_args: impl Fn(&mut Command),
    ) -> Result<Output, LoadError> {
        let limit = BASE_TIME_LIMIT + allowance;
        self.try_copies(tool, Some(limit), add_args, |copy, output| {
            Failure::TryNext(LoadError::ToolFailed {
                tool: copy.display().to_string(),
                complaint: process::complaint(output),
            })
        })
    }

    /// Each toolkit knows a different span of architectures, so one copy may succeed where another
    /// fails. Where all fail, the error is that of the first.
    pub fn try_copies(
        &self,
        tool: Tool,
        limit: Option<Duration>,
        add_args: impl Fn(&mut Command),
        judge_failure: impl Fn(&Path, &Output) -> Failure,
    ) -> Result<Output, LoadError> {
        let stdout = match tool {
            Tool::Nvcc | Tool::Ptxas | Tool::Hipcc => Printed::Log,
            _ => Printed::Result,
        };
        let mut first_error = None;
        for copy in self.copies_of(tool) {
            let mut command = Command::new(&copy);
            // nvcc looks for the host compiler itself.
            command.envs(process::absolute_path_variable().map(|path| ("PATH", path)));
            add_args(&mut command);
            let output = process::run(&mut command, stdout, limit, self.cancel)?;
            if output.status.success() {
                return Ok(output);
            }
            match judge_failure(&copy, &output) {
                Failure::TryNext(error) => first_error = first_error.or(Some(error)),
                Failure::Final(error) => return Err(error),
            }
        }
        Err(first_error.unwrap_or(LoadError::NoTool(tool)))
    }

    /// Who names an llvm-objdump most likely wants the assembler of the same LLVM.
    fn assembler_beside_objdump(&self) -> Option<PathBuf> {
        let objdump = process::named_tool(self.options.tools.get(&Tool::LlvmObjdump)?)?;
        let version = objdump
            .file_name()?
            .to_str()?
            .strip_prefix("llvm-objdump")?;
        which::which(objdump.with_file_name(format!("llvm-mc{version}"))).ok()
    }

    /// The copy that the user named or else every installed one, the preferred one first.
    pub fn copies_of(&self, tool: Tool) -> Vec<PathBuf> {
        if let Some(named) = self.options.tools.get(&tool) {
            Vec::from_iter(process::named_tool(named))
        } else if tool == Tool::LlvmObjdump {
            process::llvm_tools(tool.name())
        } else if tool == Tool::Hipcc {
            let mut copies = Vec::from_iter(process::named_tool(tool.name().as_ref()));
            copies.extend(process::llvm_tools("clang"));
            copies
        } else if tool == Tool::LlvmMc {
            let mut copies = Vec::from_iter(self.assembler_beside_objdump());
            copies.extend(process::llvm_tools(tool.name()));
            copies
        } else {
            process::cuda_tools(tool.name())
        }
    }
}
