//! The table of contents of a file with fat binaries: its cubins and its PTX, numbered as cuobjdump
//! numbers them. Nothing is decompressed to make it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::elf::Elf;
use super::fatbin::{self, Compression, FatBinary, Kind, Member, Stored};
use crate::load::binary::host::CudaSection;
use crate::load::context::Context;
use crate::load::error::LoadError;
use crate::load::input::Input;
use crate::load::tools::cuobjdump;
use crate::model::Target;

/// Bounds the time that a small file of highly compressed entries can take.
const MAX_PLAIN_BYTES: u64 = 64 << 30;

/// A cubin or a PTX file.
#[derive(Clone, Debug)]
pub struct Item {
    /// From 1, in the order of the file. Cubins and PTX are counted apart.
    pub number: usize,
    pub member: Member,
    /// The payload that it is in, and the input that holds the payload.
    pub stored: Stored,
    pub input: Arc<Input>,
    /// The position of its fat binary, which stands for one source file.
    pub fat_binary: usize,
    pub is_relocatable: bool,
}

impl Item {
    pub fn shares_payload_with(&self, other: &Item) -> bool {
        Arc::ptr_eq(&self.input, &other.input) && self.stored.bytes == other.stored.bytes
    }
}

#[derive(Debug, Default)]
pub struct Contents {
    pub cubins: Vec<Item>,
    pub ptx: Vec<Item>,
    /// For each kind of IR, how many fat binaries hold that and nothing else.
    pub only_ir: BTreeMap<&'static str, usize>,
    /// Why entries of an unknown kind are left out, if any are.
    pub unknown_entries: Option<LoadError>,
}

impl Contents {
    pub fn read(
        context: &Context,
        input: &Arc<Input>,
        sections: &[CudaSection],
    ) -> Result<Contents, LoadError> {
        let mut fat_binaries = Vec::new();
        for section in sections {
            fat_binaries.extend(fatbin::in_section(input, section)?);
        }
        let payloads = fat_binaries.iter().flat_map(|it| &it.payloads);
        let plain_bytes: u64 = payloads.map(|it| it.stored.plain_bytes as u64).sum();
        if plain_bytes > MAX_PLAIN_BYTES {
            return Err(LoadError::TooLarge {
                what: "the GPU code of one file, after decompression,",
                limit: "64 GiB",
            });
        }
        let mut contents = Contents::default();
        for (position, fat_binary) in fat_binaries.iter().enumerate() {
            contents.add(context, input, fat_binary, position)?;
        }
        Ok(contents)
    }

    fn add(
        &mut self,
        context: &Context,
        input: &Arc<Input>,
        fat_binary: &FatBinary,
        position: usize,
    ) -> Result<(), LoadError> {
        let item = |input: &Arc<Input>, stored: &Stored, member: &Member| Item {
            number: 0,
            member: member.clone(),
            stored: stored.clone(),
            input: input.clone(),
            fat_binary: position,
            is_relocatable: fat_binary.is_relocatable,
        };
        let mut items = Vec::new();
        for payload in &fat_binary.payloads {
            for member in &payload.members {
                items.push(item(input, &payload.stored, member));
            }
        }
        if fat_binary.has_unknown_entry {
            if let Some(cubins) = self.extract(context, input, fat_binary)? {
                // cuobjdump has extracted the cubins that are known here too.
                items.retain(|item| item.member.kind != Kind::Cubin);
                for cubin in cubins {
                    let (stored, member) = as_plain_payload(&cubin)?;
                    items.push(item(&Arc::new(Input::Memory(cubin)), &stored, &member));
                }
            }
        } else if items.is_empty()
            && let Some(ir) = fat_binary.ir
        {
            *self.only_ir.entry(ir).or_default() += 1;
        }
        for mut item in items {
            let list = match item.member.kind {
                Kind::Cubin => &mut self.cubins,
                Kind::Ptx => &mut self.ptx,
            };
            item.number = list.len() + 1;
            list.push(item);
        }
        Ok(())
    }

    /// The cubins that cuobjdump finds in a fat binary. Where it is missing or fails, the result
    /// is `None` and the reason is noted, since the entries that are known are still of use.
    fn extract(
        &mut self,
        context: &Context,
        input: &Input,
        fat_binary: &FatBinary,
    ) -> Result<Option<Vec<Vec<u8>>>, LoadError> {
        if matches!(self.unknown_entries, Some(LoadError::NoTool(_))) {
            return Ok(None);
        }
        context.report("extracting device code with cuobjdump".into());
        let mut buffer = Vec::new();
        let bytes = input.read(fat_binary.bytes.clone(), &mut buffer)?;
        match cuobjdump::cubins(context, bytes) {
            Ok(cubins) => Ok(Some(cubins)),
            Err(error) => {
                context.check_cancelled()?;
                self.unknown_entries = Some(error);
                Ok(None)
            }
        }
    }

    /// `sm_75`, `sm_90a`, `PTX for sm_80`: all that there is, but for the cubins for
    /// `absent`, which have turned out to hold no kernel.
    pub fn architectures_besides(&self, absent: Target) -> Vec<String> {
        let targets = |items: &[Item]| -> BTreeSet<Target> {
            items.iter().map(|item| item.member.target).collect()
        };
        let mut names = Vec::new();
        for target in targets(&self.cubins) {
            if !target.is_meant_for(absent) {
                names.push(target.to_string());
            }
        }
        for target in targets(&self.ptx) {
            names.push(format!("PTX for {target}"));
        }
        names
    }
}

/// Describes a cubin on its own as if it were a payload that is not compressed.
fn as_plain_payload(cubin: &[u8]) -> Result<(Stored, Member), LoadError> {
    let stored = Stored {
        bytes: 0..cubin.len() as u64,
        compression: Compression::None,
        plain_bytes: cubin.len(),
    };
    let member = Member {
        kind: Kind::Cubin,
        target: Elf::parse(cubin)?.target()?,
        bytes: 0..cubin.len(),
    };
    Ok((stored, member))
}
