//! The command line, from which the help, the completions and the man page all come.
//!
//! clap turns the doc comments of these types and their fields into the help.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::config::{self, Config, ConfigError};
use crate::load::{Assignment, DecoderChoice, Define, Launch, Options, Project, Tool};
use crate::machine::GpuRow;
use crate::model::{BlockShape, Gpu, Grid, Target};
use crate::rules::FindingKind;
use crate::theme::Depth;

/// A terminal explorer for GPU machine code
#[derive(Debug, Parser)]
#[command(
    name = "cubinscope",
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
pub struct Cli {
    #[command(subcommand)]
    pub(super) command: Option<Command>,
    #[command(flatten)]
    pub(super) view: View,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Explore a file, and follow it as it is rebuilt (the default)
    View(View),
    /// Print a row of figures for each kernel
    Summary {
        #[command(flatten)]
        input: Input,
        /// Print a line of JSON for each kernel
        #[arg(long)]
        json: bool,
    },
    /// Print each kernel's estimated time, its main loop, where its registers go and its worst costs
    Overview {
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
        /// Also print minor costs and the compiler's leftovers, such as redundant copies
        #[arg(long)]
        leftovers: bool,
    },
    /// Compare two builds; exit 0 if they are the same, and 1 if not
    Diff(Diff),
    /// Print findings; exit 1 if a limit is broken, and 2 if one could not be checked
    Check(Check),
    /// Print the instructions that match a regular expression; exit 1 if there is none
    Find(Find),
    /// Print what the samples of a profile, or else of an estimate, wait for
    Hot {
        #[command(flatten)]
        input: Input,
        /// Print a line of JSON for each kernel
        #[arg(long)]
        json: bool,
    },
    /// Run a program, follow the kernels that it compiles, and run it again when a source is saved
    Run(Run),
    /// Build each combination of some defines, or take the builds in a folder, and rank them by estimated time
    Sweep(Sweep),
    /// Print what a kind of finding means, with an example and its fix; with no kind, list them all
    Explain {
        #[arg(value_parser = finding_kind())]
        kind: Option<FindingKind>,
    },
    /// Print the GPUs that --gpu knows
    Gpus,
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Debug, Args)]
pub struct View {
    /// A GPU binary, a listing, an ncu report, a thread trace, a .cu, .hip or PTX file to compile, or a folder; `-` is standard input
    #[arg(required_unless_present = "demo")]
    pub file: Option<PathBuf>,
    /// Explore the built-in sample, which needs no CUDA
    #[arg(long, conflicts_with_all = ["file", "build"])]
    pub demo: bool,
    /// A shell command that makes FILE, run at the start and when a --build-on path changes
    #[arg(long, value_name = "COMMAND")]
    pub build: Option<String>,
    /// A source file, or a folder of them, for --build; may be repeated
    #[arg(long, value_name = "PATH", requires = "build")]
    pub build_on: Vec<PathBuf>,
    /// Compare with this file, in place of the build before
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    #[command(flatten)]
    pub look: Look,
    #[command(flatten)]
    pub choice: Choice,
    /// Flags for nvcc, ptxas or hipcc, where FILE is source
    #[arg(last = true)]
    pub compiler_flags: Vec<String>,
}

// The options of each command that starts the explorer.
#[derive(Debug, Args)]
pub struct Look {
    /// Do not reload when the file changes
    #[arg(long)]
    pub no_watch: bool,
    /// Where to look for sources that have moved; may be repeated
    #[arg(long, value_name = "FOLDER")]
    pub source_dir: Vec<PathBuf>,
    /// dark, light, colour-blind, or one of your own
    #[arg(long, value_name = "NAME")]
    pub theme: Option<String>,
    /// How many colours to use, where TERM and COLORTERM do not tell
    #[arg(long, alias = "colors", value_name = "DEPTH")]
    pub colours: Option<Depth>,
    /// Draw with ASCII only
    #[arg(long)]
    pub ascii: bool,
}

#[derive(Debug, Args)]
pub struct Run {
    /// Leave the builds in this folder, for `check`, `diff` or `sweep`
    #[arg(long, value_name = "FOLDER")]
    pub keep: Option<PathBuf>,
    #[command(flatten)]
    pub look: Look,
    #[command(flatten)]
    pub choice: Choice,
    /// The program and its arguments, such as `python train.py`
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Sweep {
    /// A .cu file, or a folder such as an autotuner's cache
    pub file: PathBuf,
    /// A define and the values to try; may be repeated
    #[arg(short = 'D', long = "define", value_name = "NAME=V1,V2")]
    pub defines: Vec<Define>,
    /// Limits on a thread's registers to try
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(16..=255))]
    pub max_registers: Vec<u32>,
    /// Print a line of JSON for each build of each kernel
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub look: Look,
    #[command(flatten)]
    pub choice: Choice,
    /// Flags for nvcc
    #[arg(last = true)]
    pub compiler_flags: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Input {
    /// A GPU binary, a listing, an ncu report, a thread trace, a .cu, .hip or PTX file to compile, or a folder; `-` is standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub choice: Choice,
    /// Flags for nvcc, ptxas or hipcc, where FILE is source
    #[arg(last = true)]
    pub compiler_flags: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Diff {
    /// The build before
    pub old: PathBuf,
    #[command(flatten)]
    pub new: Input,
    /// Compare this kernel of OLD, whatever its name, with each that --kernel picks
    #[arg(long, value_name = "PATTERN")]
    pub old_kernel: Option<String>,
    /// Count renamed registers as changes
    #[arg(long)]
    pub exact: bool,
    /// How to print the changes
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    pub format: DiffFormat,
    /// Print a line of JSON for each kernel
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
pub struct Check {
    #[command(flatten)]
    pub input: Input,
    /// Fail on findings of these kinds
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', value_parser = finding_kind())]
    pub deny: Vec<FindingKind>,
    /// Fail on a kernel with more registers
    #[arg(long, value_name = "N")]
    pub max_registers: Option<u32>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    pub format: CheckFormat,
    /// Also print minor costs and the compiler's leftovers, such as redundant copies
    #[arg(long)]
    pub leftovers: bool,
    /// Print a line of JSON for each kernel
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum DiffFormat {
    #[default]
    Text,
    /// A comment for a pull request
    Markdown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum CheckFormat {
    #[default]
    Text,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

#[derive(Debug, Args)]
pub struct Find {
    /// Matched against the text of each instruction, with its guard; `(?i)` ignores case
    #[arg(allow_hyphen_values = true)]
    pub regex: String,
    #[command(flatten)]
    pub input: Input,
    /// Print only how many instructions of each kernel match
    #[arg(long, short)]
    pub count: bool,
    /// Print a line of JSON for each kernel that has a match
    #[arg(long)]
    pub json: bool,
}

// The options that every command shares: which kernels to read, and how.
#[derive(Debug, Args)]
pub struct Choice {
    /// An exact symbol, or part of a mangled or demangled name; may be repeated
    #[arg(long, short, value_name = "PATTERN")]
    pub kernel: Vec<String>,
    /// Pick or compile for this architecture, or name that of a listing which states none
    #[arg(long, value_parser = parse_target)]
    arch: Option<Target>,
    /// The GPU for estimates of time; `cubinscope gpus` lists them
    #[arg(long, value_name = "NAME", value_parser = parse_gpu)]
    gpu: Option<Gpu>,
    /// The blocks of a launch, for estimates of time
    #[arg(long, value_name = "X[,Y[,Z]]")]
    grid: Option<Grid>,
    /// The shape of a block, for occupancy, the cost of accesses and estimates of time
    #[arg(long, value_name = "X[,Y[,Z]]")]
    block_size: Option<BlockShape>,
    /// The value of a parameter, by its name or its position from 0; `NAME+8` is a struct's field. May be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    param: Vec<Assignment>,
    /// Dynamic shared memory of a block, for occupancy
    #[arg(long, value_name = "BYTES")]
    shared_bytes: Option<u32>,
    /// What decodes a cubin's instructions
    #[arg(long, value_enum, default_value_t)]
    decoder: DecoderChoice,
    /// The nvdisasm to run, in place of the one on PATH or in the CUDA folder
    #[arg(long, value_name = "PATH")]
    nvdisasm: Option<PathBuf>,
    /// The cuobjdump to run
    #[arg(long, value_name = "PATH")]
    cuobjdump: Option<PathBuf>,
    /// The llvm-objdump to run, for AMD binaries
    #[arg(long, value_name = "PATH")]
    llvm_objdump: Option<PathBuf>,
    /// The llvm-mc to run, for AMD sources with macros or raw words
    #[arg(long, value_name = "PATH")]
    llvm_mc: Option<PathBuf>,
    /// Lay an Nsight Compute report, its source page as CSV, or a rocprofv3 thread trace over the code
    #[arg(long, value_name = "REPORT")]
    profile: Option<PathBuf>,
}

impl Choice {
    /// How to load the input. A tool that is named by a flag overrides that of the config file.
    pub fn options(
        &self,
        input: &Path,
        compiler_flags: &[String],
        config: &Config,
    ) -> Result<Options, ConfigError> {
        let launch = Launch {
            block: self.block_size,
            dynamic_shared_bytes: self.shared_bytes,
            grid: self.grid,
            gpu: self.gpu,
        };
        let mut options = Options {
            arch: self.arch,
            decoder: self.decoder,
            profile: self.profile.clone(),
            launch,
            arguments: self.param.clone(),
            project: Project::find(input)?.map(Arc::new),
            compiler_flags: compiler_flags.to_vec(),
            ..Options::default()
        };
        for (name, path) in &config.tools {
            let Some(tool) = Tool::ALL.into_iter().find(|tool| tool.name() == name) else {
                return Err(ConfigError {
                    path: config::path(),
                    problem: format!("tools: there is no tool `{name}`"),
                });
            };
            options.tools.insert(tool, path.clone());
        }
        let flags = [
            (Tool::Nvdisasm, &self.nvdisasm),
            (Tool::Cuobjdump, &self.cuobjdump),
            (Tool::LlvmObjdump, &self.llvm_objdump),
            (Tool::LlvmMc, &self.llvm_mc),
        ];
        for (tool, flag) in flags {
            if let Some(path) = flag {
                options.tools.insert(tool, path.clone());
            }
        }
        Ok(options)
    }
}

fn parse_gpu(name: &str) -> Result<Gpu, &'static str> {
    let row = GpuRow::named(name).ok_or("no such GPU; `cubinscope gpus` lists them")?;
    Ok(row.gpu())
}

fn parse_target(name: &str) -> Result<Target, &'static str> {
    Target::parse(name).ok_or("expected a name such as sm_86, sm_90a or gfx942")
}

/// Reads the name of a kind of finding, and gives clap the names for the help and completions.
fn finding_kind() -> impl TypedValueParser<Value = FindingKind> {
    let names = FindingKind::all().map(FindingKind::name);
    PossibleValuesParser::new(names).try_map(|name| FindingKind::named(&name).ok_or("no such kind"))
}
