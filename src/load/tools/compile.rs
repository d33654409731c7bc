//! Turns CUDA source and PTX into a cubin, and HIP source into a listing, with line info.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Tool;
use super::scratch::Scratch;
use crate::load::context::{Context, Failure};
use crate::load::error::LoadError;
use crate::load::listing::text::before;
use crate::model::Target;

/// What a compiler says where another toolkit may do better.
const WRONG_TOOLKIT: [&str; 5] = [
    "invalid target ID",
    "Unsupported gpu architecture",
    "Unsupported .version",
    "Unsupported .target",
    "option 'gpu-name'",
];

/// Runs a compiler with its temporary files in `folder`, and returns what it made.
fn run(
    context: &Context,
    tool: Tool,
    folder: &Scratch,
    add_input: impl Fn(&mut Command),
) -> Result<Vec<u8>, LoadError> {
    context.report(format!("compiling with {}", tool.name()));
    let flags = &context.options.compiler_flags;
    if flags.iter().any(|flag| names_output(flag)) {
        return Err(LoadError::OutputFlag);
    }
    let cubin = folder.path().join("out.cubin");
    let add_args = |command: &mut Command| {
        command.env("TMPDIR", folder.path());
        let line_info = if tool == Tool::Hipcc {
            "-gline-tables-only"
        } else {
            "-lineinfo"
        };
        command.args([line_info, "-o"]).arg(&cubin);
        add_input(command);
        command.args(flags);
    };
    let result = context.try_copies(tool, None, add_args, |_, output| {
        let error = LoadError::build_failed(tool.name(), output);
        let message = error.to_string();
        if WRONG_TOOLKIT.iter().any(|words| message.contains(words)) {
            Failure::TryNext(error)
        } else {
            Failure::Final(error)
        }
    });
    folder.check_room()?;
    result?;
    Ok(fs::read(cubin)?)
}

fn names_output(flag: &str) -> bool {
    matches!(before(flag, "="), "-o" | "--output-file")
}

/// The cubins of a `.cu` file. nvcc makes that of CUDA Tile's kernels in a run of its own.
///
/// Adds the file's headers to `depends_on`, even where that fails.
pub fn cuda(
    context: &Context,
    source: &Path,
    depends_on: &mut Vec<PathBuf>,
) -> Result<Vec<Vec<u8>>, LoadError> {
    let flags = &context.options.compiler_flags;
    let has_flag = |name: &str| {
        flags
            .iter()
            .any(|flag| flag.trim_start_matches('-') == name)
    };
    let mut cubins = Vec::new();
    if !has_flag("tile-only") {
        cubins.push(cuda_as(context, source, "-cubin", depends_on)?);
    }
    if has_flag("tile-only") || (has_flag("enable-tile") && !has_flag("simt-only")) {
        cubins.push(cuda_as(context, source, "-tilecubin", depends_on)?);
    }
    Ok(cubins)
}

fn cuda_as(
    context: &Context,
    source: &Path,
    mode: &str,
    depends_on: &mut Vec<PathBuf>,
) -> Result<Vec<u8>, LoadError> {
    let arch = context
        .options
        .arch_to_build()
        .map(|it| format!("-arch={it}"));
    with_headers(
        context,
        Tool::Nvcc,
        source,
        &Vec::from_iter([mode].into_iter().chain(arch.as_deref())),
        depends_on,
    )
}

/// The listing of a `.hip` file, for one chip. Adds its headers to `depends_on`.
pub fn hip(
    context: &Context,
    source: &Path,
    depends_on: &mut Vec<PathBuf>,
) -> Result<Vec<u8>, LoadError> {
    let arch = context
        .options
        .arch
        .map(|it| format!("--offload-arch={it}"));
    if arch.is_none()
        && !context
            .options
            .compiler_flags
            .iter()
            .any(|it| it.starts_with("--offload-arch"))
    {
        return Err(LoadError::NoChip);
    }
    let flags = ["-x", "hip", "-O3", "--cuda-device-only", "-S"]
        .into_iter()
        .chain(arch.as_deref());
    with_headers(
        context,
        Tool::Hipcc,
        source,
        &Vec::from_iter(flags),
        depends_on,
    )
}

fn with_headers(
    context: &Context,
    tool: Tool,
    source: &Path,
    flags: &[&str],
    depends_on: &mut Vec<PathBuf>,
) -> Result<Vec<u8>, LoadError> {
    // An absolute path cannot be taken for a flag. This also reports a missing file at once.
    let source = fs::canonicalize(source)?;
    // nvcc and hipcc hand file names to a shell, between double quotes.
    if source.to_string_lossy().contains(['$', '`', '"', '\\']) {
        return Err(LoadError::UnsafeName);
    }
    let folder = Scratch::new()?;
    let rule = folder.path().join("headers.d");
    let cubin = run(context, tool, &folder, |command| {
        command.args(flags).args(["-MMD", "-MT", "cubin", "-MF"]);
        command.arg(&rule).arg(&source);
    });
    depends_on.extend(prerequisites(&fs::read_to_string(rule).unwrap_or_default()));
    if let Err(LoadError::BuildFailed { output, .. }) = &cubin {
        let flags = &context.options.compiler_flags;
        depends_on.extend(places_of_missing_header(output, flags));
    }
    cubin
}

/// Where a header that was not found may yet appear: under an `-I`, or beside the file that
/// includes it.
fn places_of_missing_header(errors: &str, flags: &[String]) -> Vec<PathBuf> {
    let missing = errors.lines().find_map(|line| {
        line.strip_suffix(": No such file or directory")?
            .split_once(": fatal error: ")
    });
    let Some((includer, header)) = missing else {
        return Vec::new();
    };
    let mut places = Vec::new();
    let mut flags = flags.iter().map(String::as_str);
    while let Some(flag) = flags.next() {
        let folder = match flag {
            "-I" => flags.next(),
            _ => flag.strip_prefix("-I"),
        };
        if let Some(folder) = folder {
            places.push(Path::new(folder).join(header));
        }
    }
    places.push(Path::new(includer).with_file_name(header));
    places
}

/// The files after the colon of a make rule.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let (_, files) = rule.split_once(':').unwrap_or_default();
    // No path holds a zero byte, so one can stand for a space inside a name.
    let files = files.replace("\\\n", " ").replace("\\ ", "\0");
    files
        .split_whitespace()
        .map(|name| name.replace('\0', " ").into())
        .collect()
}

/// What `.target` names, where the text opens as PTX does: with its version and its target.
fn ptx_target_name(text: &str) -> Option<&str> {
    const LINES_TO_LOOK_AT: usize = 1000;
    let is_comment = |line: &str| line.is_empty() || line.starts_with(['/', '*']);
    let lines = text.lines().take(LINES_TO_LOOK_AT).map(str::trim);
    let mut directives = lines.filter(|line| !is_comment(line));
    if !directives.next()?.starts_with(".version") {
        return None;
    }
    let arguments = directives.next()?.strip_prefix(".target")?;
    arguments.trim_start().split([' ', '\t', ',']).next()
}

pub fn is_ptx(text: &str) -> bool {
    ptx_target_name(text).is_some()
}

/// The architecture that PTX was written for.
pub fn ptx_target(text: &str) -> Option<Target> {
    Target::parse(ptx_target_name(text)?)
}

#[derive(Clone, Copy)]
pub struct PtxBuild {
    pub arch: Option<Target>,
    /// It may call functions that are in other files.
    pub is_relocatable: bool,
}

/// Compiles PTX. `name` is what its errors call the file.
pub fn ptx(
    context: &Context,
    name: &str,
    text: &str,
    build: PtxBuild,
) -> Result<Vec<u8>, LoadError> {
    let folder = Scratch::new()?;
    let copy = folder.write("in.ptx", text)?;
    let mut cubin = run(context, Tool::Ptxas, &folder, |command| {
        command.arg(&copy);
        if build.is_relocatable {
            command.arg("--compile-only");
        }
        if let Some(arch) = build.arch {
            command.arg(format!("-arch={arch}"));
        }
    });
    // Errors should name the user's file, not our copy of it.
    if let Err(LoadError::BuildFailed { output, .. }) = &mut cubin {
        *output = output.replace(&*copy.to_string_lossy(), name);
    }
    cubin
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_lists_its_files_with_their_spaces() {
        let rule = "cubin : /src/k.cu \\\n    /src/my\\ tiles/tile.cuh\n";
        assert_eq!(
            prerequisites(rule),
            [Path::new("/src/k.cu"), Path::new("/src/my tiles/tile.cuh")]
        );
    }

    #[test]
    fn a_missing_header_is_looked_for_wherever_it_may_appear() {
        let errors = "/src/k.cu:1:10: fatal error: new.cuh: No such file or directory\ncompilation terminated.";
        let places = places_of_missing_header(errors, &["-Ia", "-O3", "-I", "b"].map(String::from));
        assert_eq!(
            places,
            ["a/new.cuh", "b/new.cuh", "/src/new.cuh"].map(Path::new)
        );
    }

    #[test]
    fn only_text_that_opens_as_ptx_is_ptx() {
        assert_eq!(
            ptx_target("// made\n\n.version 8.0\n.target sm_80, debug\n"),
            Target::parse("sm_80")
        );
        assert!(!is_ptx("Fatbin ptx code:\n.version 8.0\n.target sm_80\n"));
    }
}
