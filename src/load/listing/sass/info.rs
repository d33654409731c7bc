//! Reads kernels' resources back from the data sections that nvdisasm prints beside the code.

use rustc_hash::FxHashMap;

use crate::isa::hex;
use crate::load::binary::nvidia::attributes::{self, Attribute};
use crate::load::listing::section::Section;
use crate::load::listing::text::{after, before};

/// What the data sections of one cubin say.
#[derive(Default)]
pub struct Info<'a> {
    section: DataSection<'a>,
    /// The attribute whose bytes are being read.
    record: Option<Record<'a>>,
    /// By function.
    records: FxHashMap<&'a str, Vec<Record<'a>>>,
    /// By function.
    shared_bytes: FxHashMap<&'a str, u64>,
    has_debug_section: bool,
    is_relocatable: bool,
}

/// The kind of section that lines belong to.
#[derive(Clone, Copy, Default)]
enum DataSection<'a> {
    /// `.nv.info`, in which each attribute names its function.
    SharedAttributes,
    /// `.nv.info.FUNCTION`
    AttributesOf(&'a str),
    /// `.nv.shared.FUNCTION`
    SharedMemoryOf(&'a str),
    #[default]
    Other,
}

/// One attribute. nvdisasm prints a comment, and then its bytes as data directives.
struct Record<'a> {
    function: Option<&'a str>,
    /// It is from the function's own section.
    is_own: bool,
    bytes: Vec<u8>,
}

impl<'a> Info<'a> {
    /// Takes the start of the section `name`.
    pub fn enter(&mut self, name: &'a str) {
        self.end_record();
        self.has_debug_section |= name == ".nv_debug_info_reg_sass";
        self.section = if name == ".nv.info" {
            DataSection::SharedAttributes
        } else if let Some(function) = name.strip_prefix(".nv.info.") {
            DataSection::AttributesOf(function)
        } else if let Some(function) = name.strip_prefix(".nv.shared.") {
            DataSection::SharedMemoryOf(function)
        } else {
            DataSection::Other
        };
    }

    pub fn add_line(&mut self, line: &'a str) {
        match self.section {
            DataSection::SharedAttributes => self.add_attribute_line(line, None),
            DataSection::AttributesOf(function) => self.add_attribute_line(line, Some(function)),
            DataSection::SharedMemoryOf(function) => {
                if let Some(size) = after(line, ".zero") {
                    let bytes = self.shared_bytes.entry(function).or_default();
                    *bytes = bytes.saturating_add(size.parse().unwrap_or(0));
                }
            }
            DataSection::Other => {
                if let Some(kind) = after(line, ".elftype") {
                    self.is_relocatable = kind.contains("ET_REL");
                }
            }
        }
    }

    fn add_attribute_line(&mut self, line: &'a str, owner: Option<&'a str>) {
        if line.starts_with("//-----") {
            self.end_record();
            self.record = Some(Record {
                function: owner,
                is_own: owner.is_some(),
                bytes: Vec::new(),
            });
        }
        if let Some(record) = &mut self.record {
            record.add_data(line);
        }
    }

    fn end_record(&mut self) {
        if let Some(record) = self.record.take()
            && let Some(function) = record.function
        {
            self.records.entry(function).or_default().push(record);
        }
    }

    /// Fills in the resources of the cubin's kernels.
    pub fn apply(mut self, sections: &mut [Section]) {
        self.end_record();
        for section in sections {
            let Some(records) = self.records.get(&*section.name) else {
                continue;
            };
            let resources = &mut section.resources;
            // A listing that prints the attributes prints every other section too.
            if let Some(target) = section.target {
                let bytes = self.shared_bytes.get(&*section.name).copied().unwrap_or(0);
                let bytes = attributes::static_shared_bytes(bytes, target, self.is_relocatable);
                resources.shared_bytes = Some(bytes);
                resources.is_relocatable = self.is_relocatable;
                resources.is_debug = Some(self.has_debug_section);
            }
            let mut own = Vec::new();
            for record in records {
                match Attribute::from_record(&record.bytes) {
                    Some(attribute) if record.is_own => own.push(attribute),
                    Some(attribute) => attributes::apply_shared(resources, attribute),
                    None => {}
                }
            }
            attributes::apply_own(resources, &own);
        }
    }
}

impl<'a> Record<'a> {
    /// Takes a line such as `/*0004*/ .word index@(walk)`. A value that is no number counts as 0.
    fn add_data(&mut self, line: &'a str) {
        let directive = match line.split_once("*/") {
            Some((_address, rest)) => rest.trim_ascii_start(),
            None => line,
        };
        let number = |text: &str| hex(text.trim_ascii()).unwrap_or(0);
        if let Some(values) = after(directive, ".byte") {
            self.bytes
                .extend(values.split(',').map(|it| number(it) as u8));
        } else if let Some(value) = after(directive, ".short") {
            self.bytes
                .extend((number(before(value, ",")) as u16).to_le_bytes());
        } else if let Some(value) = after(directive, ".word") {
            self.bytes
                .extend((number(before(value, ",")) as u32).to_le_bytes());
            if self.function.is_none()
                && let Some(name) = value.strip_prefix("index@(")
            {
                self.function = Some(name.strip_suffix(')').unwrap_or(name));
            }
        } else if directive.starts_with(".zero") {
            // It stands for the 16-bit value of an attribute that has none.
            self.bytes.extend([0, 0]);
        }
    }
}
