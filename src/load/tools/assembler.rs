//! Sends a source through LLVM's assembler, and keeps the line that each instruction comes from.
//!
//! The assembler gets a private copy, with the included files written out. Before each statement
//! stands a marker: a relocation that changes nothing, whose addend numbers the statement's line.
//! Debug info would give no line to raw words, and the wrong one to included and repeated code.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Output;

use super::Tool;
use super::objdump::is_too_old;
use super::scratch::Scratch;
use crate::load::binary::amd::code_object;
use crate::load::context::{BASE_TIME_LIMIT, Context};
use crate::load::error::LoadError;
use crate::load::file::read_bytes;
use crate::load::listing::amd::comments;
use crate::load::listing::amd::line::{
    self, Line, assignment, classify, split_comment, split_first_word,
};
use crate::load::listing::amd::nesting::{Enclosure, Nesting};
use crate::load::listing::text::{decode_listing, leading_number, lines};
use crate::load::module::Module;
use crate::model::{SourceLine, Target};
use crate::process::{self, Printed};

const MARKER: &str = "R_AMDGPU_NONE";
const COPY_NAME: &str = "source.s";
const MAX_LINES: usize = 8_000_000;

/// Takes text without block comments, and the absolute path of its file, if it has one.
/// Adds the files that it includes to `depends_on`, even where the result is an error.
pub fn open(
    context: &Context,
    name: &str,
    text: &str,
    path: Option<&Path>,
    target: Target,
    depends_on: &mut Vec<PathBuf>,
) -> Result<Module, LoadError> {
    let mut copy = PrivateCopy {
        folder: match path.and_then(Path::parent) {
            Some(folder) => folder.into(),
            None => std::env::current_dir()?,
        },
        is_marked: path.is_some() && !line::has_line_info(text),
        ..PrivateCopy::default()
    };
    let added = copy.add_file(text, path.unwrap_or(Path::new(name)));
    depends_on.extend(copy.included.iter().cloned());
    added?;
    context.report(format!("assembling for {target}"));
    let object = assemble(context, &copy, target)?;
    if copy.is_marked {
        code_object::open_marked(context, name, &object, |text| copy.with_lines(text))
    } else {
        code_object::open(context, name, &object)
    }
}

/// Where a line of the private copy comes from.
struct Origin {
    place: SourceLine,
    is_included: bool,
    is_in_macro: bool,
}

#[derive(Default)]
struct PrivateCopy {
    /// The source's own folder.
    folder: PathBuf,
    is_marked: bool,
    text: String,
    /// For each line of `text`.
    origins: Vec<Origin>,
    nesting: Nesting,
    /// The files that are being written out, the outermost first.
    open_files: Vec<PathBuf>,
    included: Vec<PathBuf>,
}

impl PrivateCopy {
    fn add_file(&mut self, text: &str, path: &Path) -> Result<(), LoadError> {
        let file: std::sync::Arc<str> = path.to_string_lossy().into();
        self.open_files.push(path.into());
        for (number, line) in (1..).zip(text.lines()) {
            let (code, _) = split_comment(line.trim_ascii());
            let (word, rest) = split_first_word(code);
            let place = self.nesting.advance(word, rest);
            let source_line = SourceLine {
                file: file.clone(),
                line: number,
            };
            if word == ".include"
                && let Some(included) = self.find_included(rest.trim_matches('"'), path)
            {
                let text = comments::strip(&decode_listing(read_bytes(&included)?))?;
                self.add_file(&text, &included)?;
                continue;
            }
            // LLVM no longer takes these two of code object v2, and they make no code.
            if word.starts_with(".hsa_code_object_") {
                continue;
            }
            let may_make_code = matches!(place, Enclosure::Code | Enclosure::MacroBody)
                || (place == Enclosure::Data && !word.starts_with('.'));
            if self.is_marked && may_make_code && !code.is_empty() && assignment(code).is_none() {
                let marker = format!(".reloc ., {MARKER}, {}", self.origins.len() + 1);
                self.add_line(&marker, source_line.clone(), place)?;
            }
            self.add_line(line, source_line, place)?;
        }
        self.open_files.pop();
        Ok(())
    }

    fn add_line(
        &mut self,
        line: &str,
        origin: SourceLine,
        place: Enclosure,
    ) -> Result<(), LoadError> {
        if self.origins.len() >= MAX_LINES {
            return Err(LoadError::TooLarge {
                what: "a source with all that it includes",
                limit: "4 million lines",
            });
        }
        self.text.push_str(line);
        self.text.push('\n');
        self.origins.push(Origin {
            place: origin,
            is_included: self.open_files.len() > 1,
            is_in_macro: place == Enclosure::MacroBody,
        });
        Ok(())
    }

    /// Looks beside the including file, beside the source, and in the working folder. `None` leaves
    /// the directive to the assembler, which complains only if no `.if` skips it.
    fn find_included(&mut self, name: &str, including: &Path) -> Option<PathBuf> {
        let beside = including.with_file_name("").join(name);
        let candidates = [beside.clone(), self.folder.join(name), PathBuf::from(name)];
        let found = candidates.iter().find(|candidate| candidate.is_file());
        // A file that is missing is watched too, since writing it mends the source.
        let path = std::path::absolute(found.unwrap_or(&beside)).ok()?;
        if !self.included.contains(&path) {
            self.included.push(path.clone());
        }
        let is_open = |file: &PathBuf| file.canonicalize().ok() == path.canonicalize().ok();
        (found.is_some() && !self.open_files.iter().any(is_open)).then_some(path)
    }

    /// Turns the markers, which llvm-objdump prints after their instruction, into line info before it.
    fn with_lines(&self, disassembly: &str) -> String {
        let mut text = String::with_capacity(disassembly.len());
        let mut outside_macros: Option<&SourceLine> = None;
        let mut inside_macro: Option<&SourceLine> = None;
        let mut rows = lines(disassembly).map(|(_, row)| row).peekable();
        while let Some(row) = rows.next() {
            while let Some(relocation) = rows.next_if(|next| line::is_relocation(next)) {
                match self.marked_by(relocation) {
                    Some(origin) if origin.is_in_macro => inside_macro = Some(&origin.place),
                    Some(origin) => {
                        outside_macros = Some(&origin.place);
                        inside_macro = None;
                    }
                    None => {}
                }
            }
            if matches!(classify(row), Line::Instruction { .. }) {
                let chain = inside_macro.into_iter().chain(outside_macros);
                let places: Vec<String> =
                    chain.map(|it| format!("{}:{}", it.file, it.line)).collect();
                let _ = writeln!(text, "; {}", places.join(line::CALLED_FROM));
            }
            let _ = writeln!(text, "{row}");
        }
        text
    }

    /// Reads `0000000000000004: R_AMDGPU_NONE *ABS*+0x5`.
    fn marked_by(&self, relocation: &str) -> Option<&Origin> {
        let (_, addend) = relocation.split_once(MARKER)?.1.split_once("+0x")?;
        self.origins.get(usize::from_str_radix(addend, 16).ok()?)
    }

    /// The assembler's first error, at the line of the user's file.
    fn error_in(&self, tool: &Path, output: &Output) -> Option<LoadError> {
        let printed = String::from_utf8_lossy(&output.stderr);
        let mut from_error = printed.lines().skip_while(|it| !it.contains(": error: "));
        let (_, complaint) = from_error.clone().next()?.split_once(": error: ")?;
        // An error in a macro is followed by a note on each use that led there.
        let number: usize = from_error
            .find_map(|it| leading_number(it.strip_prefix(COPY_NAME)?.strip_prefix(':')?))?;
        let position = number.checked_sub(1)?;
        let origin = self.origins.get(position)?;
        let (statement, _) = split_comment(self.text.lines().nth(position)?.trim_ascii());
        let error = LoadError::NotAssembled {
            number: origin.place.line as usize,
            tool: tool.display().to_string(),
            complaint: complaint.into(),
            statement: statement.into(),
        };
        if !origin.is_included {
            return Some(error);
        }
        Some(LoadError::Within {
            path: PathBuf::from(&*origin.place.file),
            error: Box::new(error),
        })
    }
}

/// Tries each copy of the assembler. An error in the source tells more than that one copy is too old.
fn assemble(context: &Context, copy: &PrivateCopy, target: Target) -> Result<Vec<u8>, LoadError> {
    let folder = Scratch::new()?;
    folder.write(COPY_NAME, &copy.text)?;
    let mut first_error = None;
    let mut too_old = None;
    for tool in context.copies_of(Tool::LlvmMc) {
        let mut command = std::process::Command::new(&tool);
        command
            .current_dir(folder.path())
            .args(flags(&copy.text, target))
            .arg("-I")
            .arg(&copy.folder)
            .args(["-filetype=obj", "-o", "object", COPY_NAME]);
        let output = process::run(
            &mut command,
            Printed::Log,
            Some(BASE_TIME_LIMIT),
            context.cancel,
        )?;
        if is_too_old(&output) {
            too_old.get_or_insert(LoadError::too_old(Tool::LlvmMc, &tool, target));
        } else if refuses_markers(&output) {
            too_old.get_or_insert(LoadError::AssemblerTooOld(tool.display().to_string()));
        } else if output.status.success() {
            return read_bytes(&folder.path().join("object"));
        } else if first_error.is_none() {
            first_error = Some(
                copy.error_in(&tool, &output)
                    .unwrap_or(LoadError::ToolFailed {
                        tool: tool.display().to_string(),
                        complaint: process::complaint(&output),
                    }),
            );
        }
    }
    Err(first_error
        .or(too_old)
        .unwrap_or(LoadError::NoTool(Tool::LlvmMc)))
}

/// The markers are no part of the user's source, so an error in one is the assembler's.
fn refuses_markers(output: &Output) -> bool {
    let printed = String::from_utf8_lossy(&output.stderr);
    let mut from_error = printed.lines().skip_while(|it| !it.contains(": error: "));
    from_error
        .nth(1)
        .is_some_and(|statement| statement.contains(MARKER))
}

/// The assembler's options must agree with what the source says of its target.
fn flags(text: &str, target: Target) -> Vec<String> {
    let mut triple = "amdgcn-amd-amdhsa";
    let mut features = Vec::new();
    for (_, line) in lines(text) {
        let (code, _) = split_comment(line.trim_ascii());
        match split_first_word(code) {
            // Only this triple still takes the descriptor of code object v2.
            (".amd_kernel_code_t", _) => triple = "amdgcn-mesa-mesa3d",
            (".amdgpu_pal_metadata", _) => triple = "amdgcn-amd-amdpal",
            (".amdhsa_wavefront_size32", "0") | (".wavefront_size:", "64") => {
                features.push("+wavefrontsize64".to_string());
            }
            (".amdgcn_target", name) => {
                for feature in name.trim_matches('"').split(':').skip(1) {
                    let sign = if feature.ends_with('-') { '-' } else { '+' };
                    features.push(format!("{sign}{}", feature.trim_end_matches(['+', '-'])));
                }
            }
            _ => {}
        }
    }
    features.dedup();
    vec![
        format!("-triple={triple}"),
        format!("-mcpu={target}"),
        format!("-mattr={}", features.join(",")),
    ]
}
