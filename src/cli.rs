//! Arguments, and the wiring of each command.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Args, Parser, Subcommand};

use crate::analysis::Analysis;
use crate::load::{self, Entry, Module};
use crate::model::Target;
use crate::process;
use crate::report::words::printable;
use crate::report::{batch, dot, json, listing, summary};

/// A terminal explorer for GPU machine code
#[derive(Debug, Parser)]
#[command(version, args_conflicts_with_subcommands = true, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Print a row of figures for each kernel
    Summary {
        #[command(flatten)]
        input: Input,
        /// Print a line of JSON for each kernel
        #[arg(long)]
        json: bool,
    },
    /// Print the annotated listing
    Dump {
        #[command(flatten)]
        input: Input,
        /// Print a line of JSON for each kernel
        #[arg(long)]
        json: bool,
        /// Print each kernel's control-flow graph for Graphviz
        #[arg(long, conflicts_with = "json")]
        dot: bool,
    },
}

#[derive(Debug, Args)]
struct Input {
    /// A cubin or a listing; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    choice: Choice,
}

#[derive(Debug, Args)]
struct Choice {
    /// An exact symbol, or part of a mangled or demangled name; may be repeated
    #[arg(long, short, value_name = "PATTERN")]
    kernel: Vec<String>,
    /// Pick this architecture, or name that of a listing which states none
    #[arg(long, value_parser = parse_target)]
    arch: Option<Target>,
    /// The nvdisasm to run, in place of the one on PATH or in the CUDA folder
    #[arg(long, value_name = "PATH")]
    nvdisasm: Option<PathBuf>,
}

impl Choice {
    fn options(&self) -> load::Options {
        load::Options { arch: self.arch, nvdisasm: self.nvdisasm.clone() }
    }
}

fn parse_target(name: &str) -> Result<Target, &'static str> {
    Target::parse(name).ok_or("expected a name such as sm_86 or sm_90a")
}

pub fn main() -> ExitCode {
    let result = run(Cli::parse());
    process::clean_up();
    let is_closed_pipe = |error: &anyhow::Error| {
        error.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe)
    };
    match result {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            // The library's messages include their causes, so only a context is put before them.
            let parts: Vec<String> = error.chain().take(2).map(ToString::to_string).collect();
            let _ = writeln!(io::stderr(), "cubinscope: {}", printable(&parts.join(": ")));
            ExitCode::from(2)
        }
    }
}

fn run(cli: Cli) -> anyhow::Result<ExitCode> {
    match cli.command {
        Some(Command::Summary { input, json: true }) => {
            print(&input, "", |entry, it| json::summary(&entry.module, it))
        }
        Some(Command::Summary { input, .. }) => print(&input, &summary::heading(), |_, it| summary::row(it)),
        Some(Command::Dump { input, json: true, .. }) => {
            print(&input, "", |entry, it| json::dump(&entry.module, it))
        }
        Some(Command::Dump { input, dot: true, .. }) => print(&input, "", |_, it| dot::graph(it)),
        Some(Command::Dump { input, .. }) => print(&input, "", |entry, it| listing::dump(&entry.module, it)),
        None => Ok(()),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn print(
    input: &Input,
    heading: &str,
    render: impl Fn(&Entry, &Analysis) -> String + Sync,
) -> anyhow::Result<()> {
    let options = input.choice.options();
    let mut heading = Some(heading);
    let mut print_all = || -> anyhow::Result<()> {
        let entries = Module::open(&input.file, &options)?.select(&input.choice.kernel)?;
        batch::for_each(
            &entries,
            &options,
            |entry, analysis| render(entry, &analysis),
            |text| Ok(write!(io::stdout(), "{}{text}", heading.take().unwrap_or_default())?),
        )
    };
    print_all().with_context(|| input.file.display().to_string())
}
