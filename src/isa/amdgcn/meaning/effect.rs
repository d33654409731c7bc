//! What an instruction's modifiers and operands change in the effect that its row gives it.

use crate::isa::amdgcn::table::row::{Row, Traits};
use crate::isa::amdgcn::text::operands::UNTRACKED_REGISTERS;
use crate::model::{Effect, Inst, Operand, SettingValue, Space};

pub fn of(inst: &Inst, row: &Row) -> Effect {
    match row.effect {
        Effect::Load(_) if inst.modifiers.has("lds") => Effect::Copy(Space::Global, Space::Shared),
        // Scalar memory is read-only as long as no load asks to see other waves' stores.
        Effect::Load(Space::ReadOnly) if is_scoped(inst) => Effect::OrderedLoad(Space::Global),
        Effect::Load(space) if is_scoped(inst) => Effect::OrderedLoad(space),
        Effect::None if is_dpp(inst, row) => Effect::Collective,
        // Nothing crosses such a write, and it is never called dead.
        Effect::None | Effect::Load(Space::ReadOnly) if writes_untracked(inst, row) => {
            Effect::Pinned
        }
        effect => effect,
    }
}

/// Whether it is an atomic that puts the old value in a register.
///
/// In LDS the opcode says so. Elsewhere one bit does, which is spelled `glc`, from gfx940 on `sc0`, and
/// on gfx12 as a hint that ends in `RETURN`. The `RT` of `TH_ATOMIC_CASCADE_RT` means "regular temporal".
pub fn is_returning_atomic(inst: &Inst, row: &Row) -> bool {
    if !matches!(row.effect, Effect::Atomic(_)) {
        return false;
    }
    let opcode_returns = row.has(Traits::RETURNS) || !row.has(Traits::NO_RESULT);
    let hint = inst.setting("th").and_then(SettingValue::word);
    opcode_returns
        || inst.modifiers.has_any(&["glc", "sc0"])
        || hint.is_some_and(|hint| hint.ends_with("_RETURN"))
}

/// Whether a source comes from another lane. The name may leave out `_dpp` where a modifier tells.
pub fn is_dpp(inst: &Inst, row: &Row) -> bool {
    const LANE_PATTERNS: [&str; 4] = ["quad_perm", "row_", "wave_", "dpp8"];
    let is_pattern = |name: &str| LANE_PATTERNS.iter().any(|start| name.starts_with(start));
    row.has(Traits::DPP)
        || inst
            .modifiers
            .spellings()
            .iter()
            .any(|flag| is_pattern(flag))
        || inst.settings.iter().any(|it| is_pattern(it.name.as_str()))
}

fn is_scoped(inst: &Inst) -> bool {
    inst.modifiers.has_any(&["glc", "sc0", "sc1"]) || inst.setting("scope").is_some()
}

fn writes_untracked(inst: &Inst, row: &Row) -> bool {
    let Some(result) = inst.operands.first().and_then(Operand::keyword) else {
        return false;
    };
    !row.has(Traits::NO_RESULT) && UNTRACKED_REGISTERS.iter().any(|it| result.starts_with(it))
}
