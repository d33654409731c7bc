//! What an instruction does, in plain words.

use crate::isa::amdgcn::table::opcodes;
use crate::isa::amdgcn::table::row::Row;
use crate::model::Inst;

pub fn explain(inst: &Inst) -> Vec<String> {
    let mut sentences = Vec::new();
    for operation in inst.written_operations() {
        // A VOPD line is unknown as a whole where one half is.
        let row = match inst.opcode.row {
            Some(_) => opcodes::row(operation.opcode),
            None => &Row::UNKNOWN,
        };
        let name = opcodes::bare_name(operation.opcode);
        sentences.push(format!("{name}: {}.", row.help));
    }
    if inst.dual_issued() {
        sentences.push("The two issue together (VOPD), and both read before either writes.".into());
    }
    sentences
}
