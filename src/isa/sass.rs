//! NVIDIA's machine code, from Fermi to Blackwell.

pub mod decode;
pub(super) mod meaning;
pub(super) mod table;
pub mod text;

pub use self::decode::decoder::Decoder;
pub use self::decode::link::{Links, Relocation, with_own_labels, without_loaded_address};
pub use self::decode::machine_code::{DecodedCode, MachineCode};
pub use self::decode::search::WordSearch;
pub use self::meaning::convention::ABI;
pub use self::meaning::kernel::from_listing;

pub fn is_opcode(name: &str) -> bool {
    table::opcodes::find(name).is_some()
}
