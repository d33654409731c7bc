//! Finds where each function of an AMD listing starts and ends, without reading its instructions.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::line::{Line, classify, ends_flow, split_first_word};
use crate::isa::amdgcn::{is_filler, is_opcode};
use crate::load::binary::amd::metadata::Metadata;
use crate::load::binary::amd::symbols::Symbols;
use crate::load::listing::section::Section;
use crate::load::listing::text::lines;
use crate::model::{Resources, Target};

/// The source files that `.loc` names by number.
pub type Files = FxHashMap<u32, Arc<str>>;

pub struct Index {
    pub sections: Vec<Section>,
    pub files: Files,
}

/// With the symbols of the object that was disassembled, exactly its functions start a section.
/// `arch` is the target of the kernels for which the text states none.
pub fn of(text: &str, symbols: Option<&Symbols>, arch: Option<Target>) -> Index {
    let mut scan = Scan::new(text, symbols);
    for (span, line) in lines(text) {
        scan.add_line(span, line);
    }
    scan.finish(arch)
}

/// The first chip that a source names.
pub fn first_target(text: &str) -> Option<Target> {
    lines(text).find_map(|(_, line)| match classify(line) {
        Line::Directive {
            name, arguments, ..
        } => target_in_directive(name, arguments),
        _ if line.starts_with("amdhsa.target") => stated_target(line),
        _ => None,
    })
}

/// How a listing uses its labels, which tells those that start a function from the rest.
#[derive(Default)]
struct LabelUses<'a> {
    /// Declared by `.type NAME,@function`, or by a descriptor.
    functions: FxHashSet<&'a str>,
    branch_targets: FxHashSet<&'a str>,
}

impl<'a> LabelUses<'a> {
    fn of(text: &'a str) -> LabelUses<'a> {
        let mut uses = LabelUses::default();
        for (_, line) in lines(text) {
            // A long jump adds its label to the program counter.
            if !["branch", "s_add", "@function", "hsa_kernel"]
                .iter()
                .any(|it| line.contains(it))
            {
                continue;
            }
            match classify(line) {
                Line::Directive {
                    name: ".type",
                    arguments,
                    ..
                } => {
                    if let Some((name, kind)) = arguments.rsplit_once(',')
                        && kind.contains("function")
                    {
                        uses.functions.insert(name.trim_matches(['"', ' ', '\t']));
                    }
                }
                Line::Directive {
                    name: ".amdhsa_kernel" | ".amdgpu_hsa_kernel",
                    arguments,
                    ..
                } => {
                    uses.functions.insert(arguments.trim_matches('"'));
                }
                Line::Instruction { text, .. } => {
                    let operands = text.split([' ', '\t', ',']).skip(1);
                    // A relocation names a function, which is called.
                    for operand in operands.filter(|it| !it.contains('@')) {
                        uses.branch_targets
                            .extend(operand.split(['-', '+', '(', ')']));
                    }
                }
                _ => {}
            }
        }
        uses
    }
}

/// The listing for one chip. Those of a bundle follow each other, with the same names in each.
#[derive(Default)]
struct Chip {
    /// The position of its first section.
    first_section: usize,
    target: Option<Target>,
    metadata: Metadata,
}

/// The state of one pass over the lines.
struct Scan<'a> {
    text: &'a str,
    symbols: Option<&'a Symbols>,
    labels: LabelUses<'a>,
    earlier_sections: Vec<Section>,
    section: Section,
    earlier_chips: Vec<Chip>,
    chip: Chip,
    files: Files,
    /// Lines still belong to `section`.
    is_open: bool,
    /// Control does not run on past the last instruction.
    has_ended: bool,
    /// The kernel that the descriptor describes, while the scan is inside one.
    described_kernel: Option<String>,
    /// Where the block of YAML starts, while the scan is inside one.
    yaml_start: Option<usize>,
}

impl<'a> Scan<'a> {
    fn new(text: &'a str, symbols: Option<&'a Symbols>) -> Scan<'a> {
        Scan {
            text,
            symbols,
            labels: match symbols {
                Some(_) => LabelUses::default(),
                None => LabelUses::of(text),
            },
            earlier_sections: Vec::new(),
            section: Section::fragment(None),
            earlier_chips: Vec::new(),
            chip: Chip::default(),
            files: Files::default(),
            is_open: true,
            has_ended: true,
            described_kernel: None,
            yaml_start: None,
        }
    }

    fn add_line(&mut self, span: Range<usize>, line: &'a str) {
        if let Some(start) = self.yaml_start {
            if line.trim_ascii().starts_with(".end_amd") {
                let yaml = &self.text[start..span.start];
                self.chip.target = self.chip.target.or(stated_target(yaml));
                self.chip.metadata.add_yaml(yaml);
                self.yaml_start = None;
            }
            return;
        }
        match classify(line) {
            Line::Label { name, address } => self.add_label(name, address, span.start),
            Line::Instruction { text, .. } => self.add_instruction(text, span.start),
            Line::Broken(_) => self.add_instruction(line, span.start),
            Line::Directive {
                name, arguments, ..
            } => self.add_directive(name, arguments, span.end),
            Line::Comment(comment) if comment.starts_with("llvm-mc") => {
                self.chip.target = self.chip.target.or(stated_target(comment));
            }
            Line::Comment(comment) => note_resource(&mut self.section.resources, comment),
            _ => {}
        }
        if self.is_open {
            self.section.body.end = span.end;
            self.section.target = self.section.target.or(self.chip.target);
        }
    }

    fn add_label(&mut self, label: &str, address: Option<u64>, line_start: usize) {
        if let Some(name) = self.function_at(label, address) {
            self.start_section(Section::at(&name, self.chip.target, line_start));
        } else if self.symbols.is_none()
            && (label.starts_with(".Lfunc_end") || label.ends_with("_symend") || label == ".text")
        {
            self.is_open = false;
        }
    }

    fn start_section(&mut self, next: Section) {
        let finished = std::mem::replace(&mut self.section, next);
        self.earlier_sections.push(finished);
        self.is_open = true;
    }

    /// The name of the function that starts at a label, if one does. In a listing that declares no
    /// functions, one starts at a label that nothing branches or falls into.
    fn function_at(&self, label: &str, address: Option<u64>) -> Option<String> {
        /// Kernels start at a multiple of this, behind padding that may look like code.
        const KERNEL_ALIGNMENT: u64 = 256;
        if let Some(symbols) = self.symbols {
            return Some(symbols.function_at(label, address?)?.into());
        }
        if self.labels.functions.contains(label) {
            return Some(label.into());
        }
        let is_aligned = address.is_some_and(|it| it.is_multiple_of(KERNEL_ALIGNMENT));
        let is_compiled = address.is_some() && label.starts_with("_Z");
        let is_entry = if self.labels.functions.is_empty() {
            self.has_ended || is_aligned || is_compiled
        } else {
            !self.is_open
        };
        let is_function =
            is_entry && !is_local(label) && !self.labels.branch_targets.contains(label);
        is_function.then(|| label.into())
    }

    fn add_instruction(&mut self, text: &str, line_start: usize) {
        let is_data = text.starts_with(".long");
        if is_data && self.symbols.is_none() && (self.section.instructions == 0 || !self.is_open) {
            return;
        }
        if !self.is_open {
            let mut fragment = Section::fragment(self.chip.target);
            fragment.body = line_start..line_start;
            self.start_section(fragment);
        }
        let is_padding = self.has_ended && is_filler(text);
        self.has_ended = is_padding || ends_flow(text);
        self.section.instructions += 1;
    }

    fn add_directive(&mut self, name: &str, arguments: &'a str, next_line: usize) {
        match name {
            ".amdgcn_target" | ".hsa_code_object_isa" => {
                if self.chip.target.is_some() {
                    self.earlier_chips.push(std::mem::take(&mut self.chip));
                    // The current section is still the last of the chip before.
                    self.chip.first_section = self.earlier_sections.len() + 1;
                }
                self.chip.target = target_in_directive(name, arguments);
            }
            ".amdgpu_metadata" | ".amdgpu_pal_metadata" | ".amd_amdgpu_hsa_metadata" => {
                self.yaml_start = Some(next_line);
                self.is_open = false;
            }
            ".amdhsa_kernel" => self.described_kernel = Some(arguments.trim_matches('"').into()),
            ".amd_kernel_code_t" => self.described_kernel = Some(self.section.name.clone()),
            ".end_amdhsa_kernel" | ".end_amd_kernel_code_t" => self.described_kernel = None,
            ".file" => {
                if let Some((number, path)) = numbered_file(arguments) {
                    self.files.insert(number, path);
                }
            }
            _ => {
                if let Some(kernel) = &self.described_kernel {
                    self.chip.metadata.add_directive(kernel, name, arguments);
                }
            }
        }
    }

    /// Whether the text stops before the tool that wrote it would have.
    fn is_cut_short(&self) -> bool {
        let has = |words: &str| memmem::find(self.text.as_bytes(), words.as_bytes()).is_some();
        let is_in_function = self.is_open && self.section.instructions > 0;
        if self.yaml_start.is_some() || self.described_kernel.is_some() {
            true
        } else if has("; -- Begin function") && has("-amdhsa-") && has(".amdgcn_target") {
            // LLVM's compiler ends with the metadata of all kernels.
            !has(".end_amdgpu_metadata")
        } else if has("file format elf64-amdgpu") {
            let is_from_user = self.symbols.is_none();
            is_from_user && is_in_function && (!self.has_ended || self.branches_past_end())
        } else {
            is_in_function && !self.labels.functions.is_empty() && !self.has_ended
        }
    }

    /// Whether llvm-objdump's comment on a branch, `<kernel+0x54>`, names a place after the last line.
    fn branches_past_end(&self) -> bool {
        let mut addresses = Vec::new();
        let mut farthest = 0;
        for (_, line) in lines(&self.text[self.section.body.clone()]) {
            let Line::Instruction {
                address, comment, ..
            } = classify(line)
            else {
                continue;
            };
            addresses.extend(address);
            let target = comment
                .strip_suffix('>')
                .and_then(|it| it.rsplit_once("+0x"));
            if let Some((_, offset)) =
                target.filter(|(before, _)| before.ends_with(&self.section.name))
            {
                farthest = farthest.max(u64::from_str_radix(offset, 16).unwrap_or(0));
            }
        }
        let span = addresses.last().zip(addresses.first());
        span.is_some_and(|(last, first)| farthest > last.saturating_sub(*first))
    }

    fn finish(self, arch: Option<Target>) -> Index {
        let is_cut_short = self.is_cut_short();
        let mut sections = self.earlier_sections;
        sections.push(self.section);
        let mut chips = self.earlier_chips;
        chips.push(self.chip);
        for (position, section) in sections.iter_mut().enumerate() {
            let chips_begun = chips.partition_point(|chip| chip.first_section <= position);
            let chip = &chips[chips_begun - 1];
            section.target = section.target.or(chip.target).or(arch);
            chip.metadata.apply(section);
        }
        sections.retain(|section| section.instructions > 0);
        let has_others = sections.len() > 1;
        sections.retain(|section| !is_padding(self.text, section, has_others));
        if let Some(last) = sections.last_mut() {
            last.is_cut_short = is_cut_short;
        }
        Index {
            sections,
            files: self.files,
        }
    }
}

/// Whether a section only holds what fills the space before the first function.
fn is_padding(text: &str, section: &Section, has_others: bool) -> bool {
    let is_code = |line: &str| match classify(line) {
        Line::Instruction { text, .. } => {
            let is_known = is_opcode(split_first_word(text).0);
            is_known && !text.starts_with("s_code_end") && !(has_others && is_filler(text))
        }
        Line::Broken(_) => true,
        _ => false,
    };
    !section.is_named && !lines(&text[section.body.clone()]).any(|(_, line)| is_code(line))
}

fn target_in_directive(name: &str, arguments: &str) -> Option<Target> {
    match name {
        ".amdgcn_target" => stated_target(arguments),
        // `9, 0, 6, "AMD", "AMDGPU"`
        ".hsa_code_object_isa" => {
            let mut numbers = arguments.split(',').map(|it| it.trim().parse::<u8>().ok());
            let (major, minor, stepping) = (numbers.next()??, numbers.next()??, numbers.next()??);
            Target::parse(&format!("gfx{major}{minor}{stepping:x}"))
        }
        _ => None,
    }
}

/// `gfx90a` in `"amdgcn-amd-amdhsa--gfx90a:xnack-"` or `-mcpu=gfx90a`.
fn stated_target(text: &str) -> Option<Target> {
    let mark = text.find("-gfx").or(text.find("=gfx"))?;
    let mut words = text[mark + 1..].split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    Target::parse(words.next()?)
}

/// `.LBB0_1`, `L1`, `BB0_1`, `1` or `label_00A4`.
fn is_local(label: &str) -> bool {
    let number = label.strip_prefix("L").or(label.strip_prefix("BB"));
    let is_numbered = number
        .unwrap_or(label)
        .starts_with(|c: char| c.is_ascii_digit());
    is_numbered || label.starts_with('.') || label.starts_with("label_")
}

/// Takes a comment such as `NumVgprs: 12`, which LLVM prints after a function.
fn note_resource(resources: &mut Resources, comment: &str) {
    let Some((name, rest)) = comment.split_once(':') else {
        return;
    };
    let first_word = rest.split_whitespace().next().unwrap_or_default();
    let value = first_word.parse().ok();
    match name {
        "NumVgprs" => {
            resources.registers = value;
            // The listing has LLVM's comments, so it also has those that mark spills.
            resources.marks_spills = true;
        }
        "NumAgprs" => resources.accumulators = value,
        "NumSgprs" | "TotalNumSgprs" => resources.scalars = value,
        "NumVGPRsForWavesPerEU" => resources.reserved = value,
        "LDSByteSize" => resources.shared_bytes = value,
        _ => {}
    }
}

/// Reads `1 "/src" "k.hip"`, where the folder may be left out.
fn numbered_file(arguments: &str) -> Option<(u32, Arc<str>)> {
    let (number, rest) = arguments.split_once([' ', '\t'])?;
    // Every second piece lies between quotes.
    let quoted = rest.split('"').skip(1).step_by(2);
    let path: PathBuf = quoted.take(2).collect();
    Some((number.parse().ok()?, path.to_string_lossy().into()))
}
