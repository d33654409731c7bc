//! What a code object's symbols tell: where its functions start, and each kernel's descriptor.

use object::read::elf::{ElfFile64, ElfSymbol64};
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;

use super::descriptor::Descriptor;
use crate::load::error::LoadError;
use crate::model::Target;

/// The type of a kernel's symbol in a code object v2.
const STT_AMDGPU_HSA_KERNEL: u8 = 10;

#[derive(Default)]
pub struct Symbols {
    /// Of the symbols at one address, llvm-objdump prints any one, which may be a plain label. So
    /// this has the function's name for each symbol at its entry, by that symbol's name and address.
    functions: FxHashMap<(String, u64), String>,
    pub descriptors: FxHashMap<String, Descriptor>,
}

impl Symbols {
    pub fn of(bytes: &[u8], target: Target) -> Result<Symbols, LoadError> {
        let file = ElfFile64::<LE>::parse(bytes)?;
        let all = || file.symbols().chain(file.dynamic_symbols());
        let mut symbols = Symbols::default();
        for symbol in all() {
            let name = symbol.name().unwrap_or_default();
            let content = || content_from(&file, &symbol);
            if let Some(kernel) = name.strip_suffix(".kd") {
                let descriptor = content().and_then(|it| Descriptor::of_symbol(it, target));
                symbols
                    .descriptors
                    .extend(descriptor.map(|it| (kernel.into(), it)));
            } else if symbol.elf_symbol().st_type().0 == STT_AMDGPU_HSA_KERNEL {
                let descriptor = content().and_then(|it| Descriptor::of_header(it, target));
                symbols
                    .descriptors
                    .extend(descriptor.map(|it| (name.into(), it)));
            }
        }

        let mut entries = FxHashMap::default();
        for symbol in all() {
            let name = symbol.name().unwrap_or_default();
            let place = (symbol.section_index(), symbol.address());
            if symbols.descriptors.contains_key(name) {
                entries.insert(place, name);
            } else if symbol.kind() == SymbolKind::Text && !symbol.is_undefined() {
                entries.entry(place).or_insert(name);
            }
        }
        for symbol in all() {
            if let Some(&function) = entries.get(&(symbol.section_index(), symbol.address())) {
                let key = (symbol.name().unwrap_or_default().into(), symbol.address());
                symbols.functions.insert(key, function.into());
            }
        }
        Ok(symbols)
    }

    pub fn has_functions(&self) -> bool {
        !self.functions.is_empty()
    }

    /// The function that starts where llvm-objdump has printed this label, if one does.
    pub fn function_at(&self, label: &str, address: u64) -> Option<&str> {
        let function = self.functions.get(&(label.into(), address))?;
        Some(function)
    }
}

/// The bytes from a symbol to the end of its section.
fn content_from<'a>(file: &ElfFile64<'a, LE>, symbol: &ElfSymbol64<LE>) -> Option<&'a [u8]> {
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    let offset = symbol.address().checked_sub(section.address())?;
    section.data().ok()?.get(usize::try_from(offset).ok()?..)
}
