//! Reads an instruction's text into its opcode, operands, flags and settings.

use smallvec::SmallVec;

use super::split::{self, Word};
use super::{operands, print, registers};
use crate::isa::amdgcn::table::row::{Path, Traits, WaitsFor};
use crate::isa::amdgcn::table::{modifiers, opcodes};
use crate::model::{Encoding, Inst, Marks, Modifiers, Operand, Setting, Style};

/// Takes text with single spaces. `scratch` is reused from call to call, and its content is lost.
pub fn instruction(addr: u32, text: &str, scratch: &mut String) -> Inst {
    let mut inst = match split::vopd_halves(text) {
        Some((first, second)) => vopd_line(operation(addr, first), operation(addr, second)),
        None => operation(addr, text),
    };
    scratch.clear();
    print::instruction(&inst, scratch);
    if scratch != text {
        inst.spelling = Some(text.into());
    }
    inst
}

/// The opcode that is shown for words that llvm-objdump could not decode.
pub const UNDECODED: &str = ".long";

/// An unknown instruction that shows its words, as an assembler would take them.
pub fn undecoded(addr: u32, encoding: &Encoding) -> Inst {
    let as_operand = |&word: &u32| Operand::from_integer(word.into());
    let operands = encoding.0.iter().map(as_operand).collect();
    Inst::new(addr, opcodes::named(UNDECODED), Modifiers::NONE, operands)
}

/// The line has the opcode of its first half and the operands of both.
fn vopd_line(first: Inst, second: Inst) -> Inst {
    let mut opcode = first.opcode;
    if second.opcode.row.is_none() {
        opcode.row = None;
    }
    let operands = [&*first.operands, &*second.operands].concat();
    let mut line = Inst::new(first.addr, opcode, Modifiers::NONE, operands.into());
    line.issue.dual = true;
    line.halves = Some(Box::new([first, second]));
    line
}

fn operation(addr: u32, text: &str) -> Inst {
    let (name, words) = split::operation(text);
    let mut opcode = opcodes::named(name);
    let row = opcodes::row(opcode);
    let mut fields = Fields::default();
    for (position, word) in words.enumerate() {
        if row.waits_for == WaitsFor::Operands && fields.add_wait_counts(&word) {
            continue;
        }
        // Commas part the operands, and after the last of them spaces part the modifiers.
        let is_first_operand = position == 0 && !row.has(Traits::NO_OPERANDS);
        let follows_export_target = position == 1 && row.path == Path::Export;
        // The assembler lets a comma stand before a modifier too.
        let is_in_operand_place = is_first_operand || follows_export_target || word.follows_comma;
        let is_operand = is_in_operand_place
            && (registers::whole(word.text).is_some() || !modifiers::is_modifier(word.text, row));
        if is_operand || names_register(word.text) {
            fields.add_operand(&word);
        } else {
            fields.add_modifier(word.text);
        }
    }
    if fields.has_unreadable_register {
        opcode.row = None;
    }
    let flags = Modifiers::new(&fields.flags);
    let mut inst = Inst::new(addr, opcode, flags, fields.operands.as_slice().into());
    inst.settings = fields.settings.as_slice().into();
    inst.issue.dual = name.starts_with(opcodes::DUAL_PREFIX);
    inst
}

/// A register is an operand even with no comma before it, as in `exp mrt0 v0, v1, v2, v3`.
fn names_register(word: &str) -> bool {
    /// With no comma, these are flags: an image's 16-bit address, and a cache policy of gfx90a.
    const FLAGS: [&str; 2] = ["a16", "scc"];
    !FLAGS.contains(&word) && !registers::mentions(word).is_empty()
}

/// What the words of one operation have given so far.
#[derive(Default)]
struct Fields {
    operands: SmallVec<[Operand; 6]>,
    settings: SmallVec<[Setting; 4]>,
    /// Each with a space before it.
    flags: String,
    flag_count: u8,
    /// Such as `v3000` or `v[tmp+1]`.
    has_unreadable_register: bool,
}

impl Fields {
    fn add_operand(&mut self, word: &Word) {
        let text = word.text;
        let position = self.operands.len();
        if let Some(operand) = operands::immediate(text).or_else(|| operands::register(text)) {
            self.operands.push(operand);
        } else if let Some(list) = operands::register_list(text) {
            self.operands.extend(list);
        } else {
            self.operands.push(operands::other(text));
            self.add_registers_inside(text);
        }
        if position > 0 && !word.follows_comma {
            self.operands[position].style |= Style::NO_COMMA;
        }
    }

    /// Registers inside an operand that is not understood count as part of it.
    fn add_registers_inside(&mut self, text: &str) {
        for mention in registers::mentions(text) {
            match mention.operand {
                Some(mut operand) => {
                    operand.marks |= Marks::CONTINUES_LIST;
                    self.operands.push(operand);
                }
                None => self.has_unreadable_register = true,
            }
        }
    }

    /// Takes `vmcnt(0)`, `vmcnt(0)&lgkmcnt(0)` or a lone `&`. Returns false for any other word.
    fn add_wait_counts(&mut self, word: &Word) -> bool {
        let pieces = word.text.split('&').filter(|piece| !piece.is_empty());
        let counts: Option<SmallVec<[Operand; 2]>> = pieces.map(operands::wait_count).collect();
        let Some(counts) = counts else {
            return false;
        };
        for mut count in counts {
            count.style |= Style::NO_COMMA;
            self.operands.push(count);
        }
        true
    }

    fn add_modifier(&mut self, text: &str) {
        if let Some(setting) = operands::setting(text, self.flag_count) {
            self.settings.push(setting);
        } else {
            self.flags.push(' ');
            self.flags.push_str(text);
            self.flag_count = self.flag_count.saturating_add(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{SettingValue, Value};

    fn parsed(text: &str) -> Inst {
        instruction(0, text, &mut String::new())
    }

    #[test]
    fn llvms_spellings_are_printed_from_the_fields() {
        for text in [
            "v_fma_f32 v0, -|v1|, 0.15915494, -4.0 clamp mul:2",
            "v_add_f16_e64 v0.h, -|v1.l|, 0x3c01",
            "v_or_b32_sdwa v0, sext(v1), v2 dst_sel:DWORD src0_sel:BYTE_0",
            "v_mov_b32_dpp v0, v1 quad_perm:[1,0,3,2] row_mask:0xf bound_ctrl:1",
            "buffer_load_dword v1, v0, s[0:3], 0 offen offset:16 glc slc",
            "global_load_dword a1, v[2:3], off offset:-8",
            "buffer_inv sc0 sc1",
            "image_sample v[0:3], [v4, v9, v2], s[0:7], s[8:11] dmask:0xf a16",
            "exp mrt0 v0, v1, off, off done",
            "s_waitcnt vmcnt(2) lgkmcnt(0)",
            "s_and_b64 vcc, exec, -1",
            "s_add_u32 m0, src_vccz, src_scc",
            "s_add_u32 s4, s4, callee@rel32@lo+4",
            "s_add_u32 s4, s4, (.LBB0_3-.Lpost_getpc0)&4294967295",
            "s_getreg_b32 ttmp2, hwreg(HW_REG_MODE, 0, 4)",
            "s_cbranch_execz .LBB0_2",
            "v_dual_mov_b32 v0, 0 :: v_dual_fmaak_f32 v1, v2, v3, 0x40490fdb",
        ] {
            let inst = parsed(text);
            assert!(inst.opcode.row.is_some(), "{text}");
            assert_eq!(inst.spelling, None);
            let is_typed = |operand: &Operand| !matches!(operand.value, Value::Verbatim(_));
            assert!(inst.operands.iter().all(is_typed), "{text}");
        }
    }

    #[test]
    fn another_spelling_is_kept_and_means_the_same() {
        for (odd, usual) in [
            ("v_add_f32 v[0],neg(abs(v1)),v2", "v_add_f32 v0, -|v1|, v2"),
            ("v_accvgpr_read v0, acc3", "v_accvgpr_read v0, a3"),
            (
                "s_waitcnt vmcnt(0) & expcnt(1)",
                "s_waitcnt vmcnt(0) expcnt(1)",
            ),
        ] {
            assert_eq!(parsed(odd).spelling.as_deref(), Some(odd));
            assert_eq!(parsed(odd).operands, parsed(usual).operands);
        }
    }

    #[test]
    fn flags_and_settings_are_told_apart() {
        let inst = parsed("image_load v0, v1, s[0:7] dmask:0x3 a16 dim:SQ_RSRC_IMG_1D");
        assert_eq!(inst.operands.len(), 3);
        assert_eq!(inst.modifiers.spellings(), ["a16"]);
        assert_eq!(inst.setting("dmask"), Some(SettingValue::Integer(3)));
        assert_eq!(inst.setting("dim").unwrap().word(), Some("SQ_RSRC_IMG_1D"));
    }

    #[test]
    fn a_register_that_cannot_be_placed_makes_the_instruction_unknown() {
        for text in [
            "v_mov_b32 v3000, v1",
            "v_mov_b32 v0, -v[tmp+1]",
            "s_mov_b64 s[5:4], 0",
            "v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v[x], 0",
        ] {
            assert_eq!(parsed(text).opcode.row, None, "{text}");
        }
    }
}
