//! Why an input cannot be read. The caller puts the file's name before each message.

use std::path::Path;
use std::process::Output;

use super::tools::Tool;
use crate::model::Target;
use crate::process::ToolError;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error(
        "the temporary folder {} cannot be written: {cause}; make room there, or set TMPDIR",
        folder.display()
    )]
    Scratch {
        folder: std::path::PathBuf,
        cause: std::io::Error,
    },
    #[error("the file is empty")]
    Empty,
    #[error("cut short at byte {0}; is it still being written?")]
    Truncated(usize),
    #[error("the listing stops before its end; is it still being written?")]
    CutShort,
    #[error("too large: the limit for {what} is {limit}")]
    TooLarge {
        what: &'static str,
        limit: &'static str,
    },
    #[error("damaged ELF file: {0}")]
    Elf(#[from] object::Error),
    #[error("damaged ELF file: {0} lies outside it")]
    BadSection(&'static str),
    #[error("damaged ELF file: {0}")]
    DamagedElf(&'static str),
    #[error("damaged archive: the member at byte {0} is all zeros")]
    ZeroedMember(u64),
    #[error("a thin archive only names its members, so it must be opened as a file")]
    ThinArchiveWithNoPath,
    #[error("its .llvm.offloading section is damaged, or in a newer format")]
    DamagedOffloading,
    #[error("damaged archive: {0}")]
    Archive(object::Error),
    #[error("damaged fat binary at byte {offset}: {problem}")]
    DamagedFatBinary { offset: u64, problem: &'static str },
    #[error("cubin {number}: {error}")]
    InCubin {
        number: usize,
        error: Box<LoadError>,
    },
    #[error("entries of an unknown kind in its fat binary are left out: {0}")]
    UnknownEntries(Box<LoadError>),
    #[error("the file has changed since it was opened; open it again")]
    Changed,
    #[error(
        "it holds only {0}, which becomes machine code when it is linked or run; open the linked \
         program, or compile with code=sm_XX too"
    )]
    OnlyIr(&'static str),
    #[error("no cubin for {wanted}; it holds {present}. The PTX needs compiling, but {cause}")]
    PtxNeedsCompiler {
        wanted: Target,
        present: String,
        cause: Box<LoadError>,
    },
    #[error(
        "this is a CPU binary with no GPU code in it, unless as bitcode that is yet to be linked"
    )]
    CpuBinary,
    #[error(
        "it holds only PTX, which is compiled at run time; pass --arch, such as --arch {0}, to compile it with ptxas"
    )]
    OnlyPtx(String),
    #[error("this is a stylesheet in the Sass language, not NVIDIA's SASS machine code")]
    Stylesheet,
    #[error(
        "no GPU machine code found; expected a GPU binary, or a listing from a disassembler or a compiler"
    )]
    NotGpuCode,
    #[error(
        "its offload bundle is damaged, cut short, or compressed with something other than Zstandard"
    )]
    DamagedBundle,
    #[error(
        "this is not a source page or a report from Nsight Compute; write a report with `ncu --set full -o NAME`"
    )]
    NotProfile,
    #[error("damaged report at byte {offset}: {problem}")]
    DamagedReport { offset: u64, problem: &'static str },
    #[error("the cubin at byte {offset} of the report: {error}")]
    InReportedCubin { offset: u64, error: Box<LoadError> },
    #[error(
        "this report has format version {found}, and only version {known} is known; export it with \
         `ncu --import REPORT --page source --csv`, and open that"
    )]
    ReportVersion { found: u32, known: u32 },
    #[error("damaged Zstandard data: {0}")]
    DamagedZstandard(std::io::Error),
    #[error(
        "it is compressed with Zstandard, and is no report from Nsight Compute; unpack it first"
    )]
    CompressedNotReport,
    #[error("this trace of rocprofv3 cannot be shown: {0}")]
    Trace(String),
    #[error("this report holds no kernel launch")]
    NoLaunches,
    #[error("none of its launches both ran and has its machine code in the report")]
    NothingRan,
    #[error("the report has no machine code for {0}; profile without `--import-sass no`")]
    LeftOutOfReport(String),
    #[error(
        "nvdisasm cannot read it as Nsight Compute stored it before release 2022.2; leave --decoder out"
    )]
    LoadedCubin,
    #[error("nothing was counted for each instruction; profile with `ncu --set full`")]
    NoCounters,
    #[error("{0}")]
    Launch(String),
    #[error("it was measured on other code for {0}; profile this build again")]
    OtherCode(String),
    #[error("it has none of these kernels")]
    OtherKernels,
    #[error(
        "this is a binary file of no known kind; expected a GPU binary, a profiler's report, or text"
    )]
    UnknownBinary,
    #[error("it holds SPIR-V or bitcode, which becomes machine code only when it is linked or run")]
    NotMachineCode,
    #[error("line {number}: `{statement}` needs LLVM's assembler, but {cause}")]
    NeedsAssembler {
        number: usize,
        statement: String,
        cause: Box<LoadError>,
    },
    #[error("the source names no chip; pass --arch, such as --arch gfx942")]
    NoChip,
    #[error("line {number}: {complaint}, says {tool}: {statement}")]
    NotAssembled {
        number: usize,
        tool: String,
        complaint: String,
        statement: String,
    },
    #[error(
        "{tool} is too old for {chip}; install a newer LLVM or ROCm, or name one with --{}",
        kind.name()
    )]
    ToolTooOld {
        kind: Tool,
        tool: String,
        chip: String,
    },
    #[error(
        "{0} is too old to keep source lines; install a newer LLVM or ROCm, or name one with --llvm-mc"
    )]
    AssemblerTooOld(String),
    #[error("the rows of {kernel} {problem}; is the export cut short, or was it filtered?")]
    IncompleteExport {
        kernel: String,
        problem: &'static str,
    },
    #[error("a /* comment or a .macro is never closed")]
    Unclosed,
    #[error("leave -o out of the compiler's flags, since the cubin goes to a temporary file")]
    OutputFlag,
    #[error("its ZIP archive cannot be read: {0}")]
    Zip(#[from] zip::result::ZipError),
    #[error("no member of this archive holds GPU machine code")]
    EmptyZip,
    #[error(
        "a script is never run by opening it. To follow the kernels that it builds: cubinscope run -- python SCRIPT"
    )]
    Script,
    #[error(
        "it holds no kernels, since a template makes no code until it has an instance; launch it, or add a line \
         such as `template __global__ void kernel<128>(float *);`"
    )]
    OnlyTemplates,
    #[error("it holds no kernels")]
    NoKernels,
    /// With the reason why a file was left out, if one was.
    #[error("no GPU binaries in this folder{}", after_semicolon(.0))]
    EmptyFolder(Option<String>),
    #[error("no code for {wanted}; it holds {present}")]
    NoSuchArchitecture { wanted: Target, present: String },
    #[error("no kernel matches `{pattern}`; `cubinscope summary` lists them")]
    NoSuchKernel { pattern: String },
    #[error("line {number}: {problem}: {text}")]
    Line {
        number: usize,
        problem: &'static str,
        text: String,
    },
    #[error("{} not found. {}", .0.name(), .0.advice())]
    NoTool(Tool),
    #[error("{0}")]
    Tool(#[from] ToolError),
    #[error("{tool} failed: {complaint}")]
    ToolFailed { tool: String, complaint: String },
    #[error("{failure}. No nvdisasm that was found knows {target}; the one in {toolkit} does")]
    UnknownArchitecture {
        failure: Box<LoadError>,
        target: Target,
        toolkit: &'static str,
    },
    #[error("the disassembler printed no code, or only part of it, for {0}")]
    NotDisassembled(String),
    #[error("damaged ELF file: the code of {0} ends in the middle of an instruction")]
    PartialInstruction(String),
    #[error(
        "the compiler passes file names to a shell, so a path with $, `, \" or \\ in it is not compiled"
    )]
    UnsafeName,
    #[error("{}: {error}", path.display())]
    Within {
        path: std::path::PathBuf,
        error: Box<LoadError>,
    },
    #[error("{command} failed:\n{output}")]
    BuildFailed { command: String, output: String },
}

fn after_semicolon(reason: &Option<String>) -> String {
    match reason {
        Some(reason) => format!("; {reason}"),
        None => String::new(),
    }
}

/// Why a line of either vendor's listing is refused.
pub const DIFF_MARKER: &str =
    "it has a diff's marker; open one side, or give both to `cubinscope diff`";

/// How much of a bad line an error quotes.
const MAX_QUOTED_CHARS: usize = 120;

impl LoadError {
    /// Whether the other parts of an input would fail too.
    pub(super) fn stops_all_work(&self) -> bool {
        matches!(
            self,
            LoadError::Tool(ToolError::Cancelled) | LoadError::Scratch { .. }
        )
    }

    /// False where a binary was read to its end, and has no machine code to show.
    pub(super) fn may_hide_kernels(&self) -> bool {
        !matches!(
            self,
            LoadError::NoKernels
                | LoadError::NoSuchArchitecture { .. }
                | LoadError::OnlyPtx(_)
                | LoadError::OnlyIr(_)
                | LoadError::NotMachineCode
                | LoadError::CpuBinary
        )
    }

    /// An error in the line that holds byte `offset` of `text`.
    pub(super) fn at_line(text: &str, offset: usize, problem: &'static str) -> LoadError {
        let line_start = text[..offset].rfind(['\n', '\r']).map_or(0, |end| end + 1);
        let (before, rest) = text.split_at(line_start);
        let line_end = if text.contains('\n') { '\n' } else { '\r' };
        let line = rest.split(['\n', '\r']).next().unwrap_or_default();
        let words: Vec<&str> = line.split_ascii_whitespace().collect();
        LoadError::Line {
            number: before.matches(line_end).count() + 1,
            problem,
            text: words.join(" ").chars().take(MAX_QUOTED_CHARS).collect(),
        }
    }

    pub(super) fn too_old(kind: Tool, tool: &Path, target: Target) -> LoadError {
        LoadError::ToolTooOld {
            kind,
            tool: tool.display().to_string(),
            chip: target.name().unwrap_or("this chip".into()),
        }
    }

    /// Quotes what a failed command printed, or its exit status where it printed nothing.
    pub fn build_failed(command: &str, output: &Output) -> LoadError {
        let printed = strip_ansi_escapes::strip([&*output.stdout, &output.stderr].concat());
        let printed = String::from_utf8_lossy(&printed);
        let output = if printed.trim().is_empty() {
            output.status.to_string()
        } else {
            printed.trim_end().into()
        };
        LoadError::BuildFailed {
            command: command.into(),
            output,
        }
    }

    pub(super) fn no_such_architecture(
        wanted: Target,
        present: impl IntoIterator<Item = impl ToString>,
    ) -> LoadError {
        let names: Vec<String> = present.into_iter().map(|it| it.to_string()).collect();
        LoadError::NoSuchArchitecture {
            wanted,
            present: names.join(", "),
        }
    }

    /// Says what a text is that holds no instructions.
    pub(super) fn not_code(text: &str) -> LoadError {
        const LINES_TO_LOOK_AT: usize = 200;
        if text.lines().take(LINES_TO_LOOK_AT).any(is_stylesheet_line) {
            LoadError::Stylesheet
        } else if text.trim().is_empty() {
            LoadError::Empty
        } else {
            LoadError::NotGpuCode
        }
    }
}

/// Stylesheets in the Sass language share the extension `.sass`.
fn is_stylesheet_line(line: &str) -> bool {
    const STARTS: [&str; 9] = [
        "@import",
        "@use",
        "@mixin",
        "color:",
        "margin",
        "padding",
        "font-",
        "background",
        "display:",
    ];
    let line = line.trim();
    let sets_variable = line.starts_with('$') && line.contains(": ");
    sets_variable || STARTS.iter().any(|start| line.starts_with(start))
}
