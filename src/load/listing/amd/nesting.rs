//! Follows which block and which kind of section each line of an AMD source lies in.

use rustc_hash::FxHashSet;

use super::expression::leading_word;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Enclosure {
    Code,
    Data,
    MacroBody,
    /// The fields of `.amdhsa_kernel`, or of the older `.amd_kernel_code_t`.
    Descriptor,
    /// YAML.
    Metadata,
}

#[derive(Default)]
pub struct Nesting {
    macro_names: FxHashSet<String>,
    macro_depth: usize,
    /// A descriptor or the metadata, while the lines are inside one.
    block: Option<Enclosure>,
    is_in_data: bool,
    /// What `.popsection` or `.previous` goes back to.
    was_in_data: bool,
    /// The text names its sections. A paste from Compiler Explorer has data but no such directives.
    pub has_sections: bool,
}

impl Nesting {
    /// Takes the first word of a statement and the rest, and returns the place of that statement.
    pub fn advance(&mut self, word: &str, rest: &str) -> Enclosure {
        let place = self.place();
        if !word.starts_with('.') {
            return place;
        }
        match word.to_ascii_lowercase().as_str() {
            directive if directive.starts_with(".end_amd") => self.block = None,
            _ if self.block.is_some() => {}
            ".amdhsa_kernel" | ".amd_kernel_code_t" => self.block = Some(Enclosure::Descriptor),
            ".amdgpu_metadata" | ".amdgpu_pal_metadata" | ".amd_amdgpu_hsa_metadata" => {
                self.block = Some(Enclosure::Metadata);
            }
            ".macro" => {
                self.macro_names.insert(leading_word(rest).into());
                self.macro_depth += 1;
            }
            ".endm" | ".endmacro" => self.macro_depth = self.macro_depth.saturating_sub(1),
            _ if self.macro_depth > 0 => {}
            ".text" | ".hsatext" => self.enter_section(false),
            ".data" | ".rodata" | ".bss" => self.enter_section(true),
            ".section" | ".pushsection" => {
                let is_code = rest.trim_start_matches('"').starts_with(".text")
                    || rest.contains("\"ax")
                    || rest.contains("#execinstr");
                self.enter_section(!is_code);
            }
            ".popsection" | ".previous" => self.enter_section(self.was_in_data),
            ".amdgcn_target" => self.has_sections = true,
            _ => {}
        }
        place
    }

    pub fn is_macro(&self, word: &str) -> bool {
        self.macro_names.contains(leading_word(word))
    }

    pub fn is_in_macro(&self) -> bool {
        self.macro_depth > 0
    }

    fn place(&self) -> Enclosure {
        match self.block {
            Some(block) => block,
            None if self.is_in_macro() => Enclosure::MacroBody,
            None if self.is_in_data => Enclosure::Data,
            None => Enclosure::Code,
        }
    }

    fn enter_section(&mut self, is_data: bool) {
        self.was_in_data = self.is_in_data;
        self.is_in_data = is_data;
        self.has_sections = true;
    }
}
