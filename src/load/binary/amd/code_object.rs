//! AMD code objects, read through llvm-objdump.

use object::LittleEndian as LE;
use object::read::elf::{FileHeader, SectionHeader};

use super::metadata::Metadata;
use super::symbols::Symbols;
use crate::load::binary::elf::{self, Header};
use crate::load::context::Context;
use crate::load::error::LoadError;
use crate::load::listing::amd::{comments, index};
use crate::load::module::Module;
use crate::load::tools::objdump;
use crate::model::Target;

/// The type of the ELF note that describes the kernels.
const METADATA_NOTE: u32 = 32;

/// The low byte of an ELF header's flags, and the chip that it stands for.
#[rustfmt::skip]
const MACHINES: [(u32, u16); 45] = [
    (0x28, 0x801), (0x29, 0x802), (0x2a, 0x803), (0x2b, 0x810), (0x2c, 0x900),
    (0x2d, 0x902), (0x2e, 0x904), (0x2f, 0x906), (0x30, 0x908), (0x31, 0x909),
    (0x32, 0x90c), (0x33, 0x1010), (0x34, 0x1011), (0x35, 0x1012), (0x36, 0x1030),
    (0x37, 0x1031), (0x38, 0x1032), (0x39, 0x1033), (0x3c, 0x805), (0x3d, 0x1035),
    (0x3e, 0x1034), (0x3f, 0x90a), (0x40, 0x940), (0x41, 0x1100), (0x42, 0x1013),
    (0x43, 0x1150), (0x44, 0x1103), (0x45, 0x1036), (0x46, 0x1101), (0x47, 0x1102),
    (0x48, 0x1200), (0x4a, 0x1151), (0x4b, 0x941), (0x4c, 0x942), (0x4e, 0x1201),
    (0x4f, 0x950), (0x55, 0x1152), (0x58, 0x1153), (0x57, 0x1154), (0x49, 0x1250),
    (0x5a, 0x1251), (0x5d, 0x1170), (0x5e, 0x1171), (0x5c, 0x1172), (0x50, 0x1310),
];

#[rustfmt::skip]
const GENERIC_MACHINES: [(u32, &str); 9] = [
    (0x51, "gfx9-generic"), (0x5f, "gfx9-4-generic"), (0x52, "gfx10-1-generic"),
    (0x53, "gfx10-3-generic"), (0x54, "gfx11-generic"), (0x62, "gfx11-7-generic"),
    (0x59, "gfx12-generic"), (0x5b, "gfx12-5-generic"), (0x63, "gfx13-generic"),
];

pub fn target_of(bytes: &[u8]) -> Result<Target, LoadError> {
    let machine = Header::parse(bytes)?.e_flags(LE).0 & 0xff;
    let generic = GENERIC_MACHINES.iter().find(|(known, _)| *known == machine);
    if let Some(target) = generic.and_then(|(_, name)| Target::parse(name)) {
        return Ok(target);
    }
    let row = MACHINES.iter().find(|(known, _)| *known == machine);
    Ok(Target::Gfx(row.map(|&(_, chip)| chip)))
}

pub fn open(context: &Context, name: &str, bytes: &[u8]) -> Result<Module, LoadError> {
    open_with(context, name, bytes, "--line-numbers", |text| text)
}

/// Opens an object whose relocations mark source lines. `add_lines` turns them into line info.
pub fn open_marked(
    context: &Context,
    name: &str,
    bytes: &[u8],
    add_lines: impl FnOnce(&str) -> String,
) -> Result<Module, LoadError> {
    open_with(context, name, bytes, "--reloc", |text| add_lines(&text))
}

fn open_with(
    context: &Context,
    name: &str,
    bytes: &[u8],
    flag: &str,
    rewrite: impl FnOnce(String) -> String,
) -> Result<Module, LoadError> {
    elf::check_length(bytes)?;
    let target = target_of(bytes)?;
    let symbols = Symbols::of(bytes, target)?;
    let mut metadata = metadata_of(bytes)?;
    metadata.descriptors.clone_from(&symbols.descriptors);

    let mut flags = vec![flag];
    // An instruction's word does not tell how wide its masks are.
    if metadata.wave_size() == Some(64) && target.amd_family().is_some_and(|it| it.is_rdna()) {
        flags.push("--mattr=+wavefrontsize64");
    }
    context.report(format!("disassembling for {target}"));
    let found = objdump::disassemble(context, bytes, target, &flags)?;
    let mut text = rewrite(found.text);
    if text.contains("/*") {
        text = comments::strip(&text)?;
    }

    let mut index = index::of(
        &text,
        symbols.has_functions().then_some(&symbols),
        Some(target),
    );
    for section in &mut index.sections {
        section.is_from_tool = true;
        section.is_cut_short = false;
        metadata.apply(section);
    }
    let mut module = Module::of_amd(name, text, index);
    if !found.undecoded.is_empty() {
        module.has_refused_words = true;
        module.warnings.push(format!(
            "{} could not decode {} of the words for {target}; it may be too old for this object",
            found.tool.display(),
            found.undecoded.len()
        ));
    }
    Ok(module)
}

/// Whether a listing is for an object's chip, and has a function for each of its kernels.
pub fn has_kernels_of(bytes: &[u8], listing: &Module) -> bool {
    let Ok(target) = target_of(bytes) else {
        return false;
    };
    let is_listed = |name: &String| {
        listing
            .kernels
            .iter()
            .any(|it| it.name == *name && it.target == target)
    };
    Symbols::of(bytes, target).is_ok_and(|symbols| symbols.descriptors.keys().all(is_listed))
}

fn metadata_of(bytes: &[u8]) -> Result<Metadata, LoadError> {
    let mut metadata = Metadata::default();
    for section in Header::parse(bytes)?.sections(LE, bytes)?.iter() {
        let Some(notes) = section.notes(LE, bytes)? else {
            continue;
        };
        for note in notes.map_while(Result::ok) {
            if note.n_type(LE).0 == METADATA_NOTE {
                metadata.add_note(note.desc());
            }
        }
    }
    Ok(metadata)
}
