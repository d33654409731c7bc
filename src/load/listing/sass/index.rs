//! Finds where each kernel of a SASS listing starts and ends, without reading its instructions.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::info::Info;
use super::line::{self, Line};
use super::paste;
use super::stretches::{self, Stretch};
use crate::isa::sass;
use crate::load::error::DIFF_MARKER;
use crate::load::listing::debugger;
use crate::load::listing::section::Section;
use crate::load::listing::text::{after, before, leading_number, lines};
use crate::model::Target;

pub fn sections(text: &str) -> Vec<Section> {
    let mut scan = Scan::default();
    for stretch in stretches::of(text) {
        scan.add_stretch(text, stretch);
    }
    scan.finish_cubin();
    let mut sections = scan.sections;
    if sections
        .iter()
        .all(|it| !it.is_named || it.instructions == 0)
    {
        return paste::sections(text, scan.target);
    }
    sections.retain(|section| section.instructions > 0 || section.is_cut_short);
    sections
}

/// The state of one pass over the lines. A listing may print several cubins, one after another.
#[derive(Default)]
struct Scan<'a> {
    sections: Vec<Section>,
    /// Lines still belong to the last section.
    is_open: bool,
    /// The labels that nvdisasm's `.size` lines expect in the open section, and that have not come.
    end_labels: FxHashSet<&'a str>,
    target: Option<Target>,
    /// The position of the current cubin's first section.
    cubin_start: usize,
    info: Info<'a>,
}

impl<'a> Scan<'a> {
    fn add_stretch(&mut self, text: &'a str, stretch: Stretch) {
        if self.is_open
            && let Some(addresses) = stretch.addresses
            && let Some(section) = self.sections.last_mut()
        {
            section.body.end = stretch.bytes.end;
            section.instructions += addresses;
            return;
        }
        let start = stretch.bytes.start;
        for (span, line) in lines(&text[stretch.bytes]) {
            let line = line::unindented(line).trim_ascii_end();
            self.add_line(start + span.start..start + span.end, line);
        }
    }

    fn add_line(&mut self, span: Range<usize>, line: &'a str) {
        let addresses = stretches::addresses_in(line);
        if addresses.is_none() {
            // `nvdisasm -plr` draws life ranges after this mark.
            self.add_structure(before(line, "// |").trim_ascii_end(), span.end);
        }
        // Code may also stand before the first header, or after a kernel's closing line.
        if !self.is_open && is_surely_code(line) {
            let mut fragment = Section::fragment(self.target);
            fragment.body = span.clone();
            self.sections.push(fragment);
            self.is_open = true;
        }
        let section = match self.sections.last_mut() {
            Some(section) if self.is_open => section,
            _ => return self.info.add_line(line),
        };
        section.body.end = span.end;
        if let Some(addresses) = addresses {
            section.instructions += addresses;
            return;
        }
        match line::classify(line) {
            Line::Instruction(_) | Line::Broken(_) => section.instructions += 1,
            Line::Label(name) if self.end_labels.contains(name) => {
                self.end_labels.remove(name);
                section.is_cut_short = !self.end_labels.is_empty();
            }
            _ => {}
        }
    }

    /// Takes a line that may open, close or describe a section.
    fn add_structure(&mut self, line: &'a str, next_line: usize) {
        if let Some(header) = Header::parse(line) {
            self.close();
            let mut section = Section::at(header.name, self.target, next_line);
            // It counts as cut short until its closing line comes.
            section.is_cut_short = header.expects_closing_line;
            self.sections.push(section);
            self.is_open = true;
        } else if let Some(name) = elf_section_name(line) {
            self.close();
            self.info.enter(name);
        } else if is_closing_line(line) {
            self.close();
        } else if let Some(target) = stated_target(line) {
            self.set_target(target, line);
        } else if self.is_open
            && let Some(section) = self.sections.last_mut()
        {
            if let Some(count) = stated_registers(line) {
                section.resources.registers = Some(count);
            }
            if let Some((_, count)) = line.split_once("SHF_BARRIERS=") {
                section.resources.barriers = leading_number(count);
            }
            if let Some(label) = end_label(line) {
                self.end_labels.insert(label);
            }
        }
    }

    /// A target right after a kernel's header is that kernel's. Any other starts a new cubin.
    fn set_target(&mut self, target: Target, line: &str) {
        // The flags repeat the number, but not always the suffix. Only a fat binary's header names a family.
        let may_lack_suffix = line.contains(".headerflags")
            || (matches!(self.target, Some(Target::Sm(_, Some('f'))))
                && !line.starts_with(FAT_BINARY_ARCH));
        let is_repeat = may_lack_suffix && self.target.and_then(Target::sm) == target.sm();
        if !is_repeat {
            self.target = Some(target);
        }
        match self.sections.last_mut() {
            Some(section) if self.is_open && section.instructions == 0 => {
                section.target = self.target;
            }
            _ => self.finish_cubin(),
        }
    }

    fn close(&mut self) {
        if let Some(section) = self.sections.last_mut() {
            section.is_cut_short = false;
        }
        self.is_open = false;
        self.end_labels.clear();
    }

    /// Hands the attributes that were printed to the kernels that they belong to.
    fn finish_cubin(&mut self) {
        self.is_open = false;
        std::mem::take(&mut self.info).apply(&mut self.sections[self.cubin_start..]);
        self.cubin_start = self.sections.len();
    }
}

/// Outside a kernel stand banners, data and PTX.
fn is_surely_code(line: &str) -> bool {
    match line::classify(line) {
        Line::Instruction(found) => {
            let is_known = line::opcode(found.text).is_some_and(sass::is_opcode);
            is_known && (found.address.is_some() || found.has_terminator)
        }
        Line::Broken(problem) => problem == DIFF_MARKER,
        _ => false,
    }
}

/// A line that opens a kernel.
struct Header<'a> {
    name: &'a str,
    /// Its dialect has a line that closes a kernel, so a listing without that line is cut short.
    expects_closing_line: bool,
}

impl Header<'_> {
    fn parse(line: &str) -> Option<Header<'_>> {
        // nvdisasm: `.section .text.NAME,"ax",@progbits`
        if let Some(rest) = after(line, ".section") {
            let rest = rest.strip_prefix(".text.")?;
            return Some(Header {
                name: rest.rsplit_once(",\"").map_or(rest, |(name, _)| name),
                expects_closing_line: true,
            });
        }
        // cuobjdump prints `Function : NAME`, and Triton `Function:NAME`.
        if let Some(rest) = line.strip_prefix("Function") {
            return Some(Header {
                name: after(rest.trim_ascii_start(), ":")?,
                expects_closing_line: rest.starts_with([' ', '\t']),
            });
        }
        // maxas, NVBit or cuda-gdb.
        let name = after(line, "# Kernel:")
            .or_else(|| Some(after(line, "inspecting ")?.rsplit_once(" - num instrs")?.0))
            .or_else(|| debugger::function_name(line))?;
        Some(Header {
            name,
            expects_closing_line: false,
        })
    }
}

/// `.nv.info` in `.section .nv.info,"",@"SHT_CUDA_INFO"`.
fn elf_section_name(line: &str) -> Option<&str> {
    // The space tells it from `.sectioninfo` and `.sectionflags`.
    let rest = line.strip_prefix(".section")?.strip_prefix([' ', '\t'])?;
    Some(before(rest.trim_ascii_start(), ","))
}

/// cuobjdump ends a kernel with a row of dots, which is longer than an ellipsis.
fn is_closing_line(line: &str) -> bool {
    let is_row_of_dots = line.starts_with(".....") && line.bytes().all(|byte| byte == b'.');
    is_row_of_dots || line.starts_with("Fatbin ") || line.starts_with("End of assembler")
}

/// How cuobjdump names the target of a fat binary's entry.
const FAT_BINARY_ARCH: &str = "arch =";

fn stated_target(line: &str) -> Option<Target> {
    let line = line.trim_start_matches(['/', ' ', '\t']);
    if let Some(flags) = after(line, ".headerflags") {
        let (_, rest) = flags.split_once("EF_CUDA_SM")?;
        let suffix = flags.contains("EF_CUDA_ACCELERATORS").then_some('a');
        return Some(Target::Sm(leading_number(rest)?, suffix));
    }
    let prefixes = ["code for", ".target", "# Arch:", FAT_BINARY_ARCH];
    let rest = prefixes.iter().find_map(|prefix| after(line, prefix))?;
    let name = rest.split([' ', '\t', ',']).next()?;
    Target::parse(name).filter(|target| !target.is_amd())
}

/// The count in maxas's `# RegCnt: 27`, or in nvdisasm's `SHI_REGISTERS=27`.
fn stated_registers(line: &str) -> Option<u32> {
    if let Some(count) = after(line, "# RegCnt:") {
        return leading_number(count);
    }
    let (_, count) = line.split_once("SHI_REGISTERS=")?;
    leading_number(count)
}

/// `.L_x_9` in `.size walk,(.L_x_9 - walk)`.
fn end_label(line: &str) -> Option<&str> {
    let (_, difference) = after(line, ".size")?.split_once(",(")?;
    let (label, _) = difference.split_once(" -")?;
    Some(label)
}
