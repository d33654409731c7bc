//! The lines that cuda-gdb and rocgdb both print for `disassemble` and `x/i`.

use super::text::after;

pub struct DebuggerAddress {
    pub address: u64,
    /// From the start of the function.
    pub offset: u32,
}

/// `=> 0x0000000202156410 <+16>:` at the start, and what follows. An arrow marks where the thread
/// stands, and `*>` the instruction that faulted.
pub fn split_address(line: &str) -> Option<(DebuggerAddress, &str)> {
    let line = line.trim_start_matches(['=', '*', '>', ' ', '\t']);
    let (digits, rest) = line.strip_prefix("0x")?.split_once(" <")?;
    let (symbol, rest) = rest.split_once(">:")?;
    // `x/i` prints no offset at a function's first instruction.
    let offset = match symbol.rsplit_once('+') {
        Some((_, offset)) => offset.parse().ok()?,
        None => 0,
    };
    let address = u64::from_str_radix(digits, 16).ok()?;
    Some((DebuggerAddress { address, offset }, rest.trim_ascii_start()))
}

/// The name in the line that opens a function.
pub fn function_name(line: &str) -> Option<&str> {
    after(line, "Dump of assembler code for function")?.strip_suffix(':')
}
