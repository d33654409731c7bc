//! Exchanges between the lanes of a warp.

use super::operands::Builder;
use crate::model::{Arithmetic, Input, Op, Sign, Step};

const LAST_LANE: u32 = 31;

/// `SHFL.BFLY P0, R0, value, lane, bounds`, as PTX defines `shfl.sync`.
pub fn shuffle(inst: &mut Builder) -> Option<()> {
    let value = inst.source(0)?;
    let named = inst.source(1)?;
    let Input::Number(bounds) = inst.source(2)? else {
        return None;
    };
    // The bits of a lane's number that name its segment of the warp, and the limit inside a segment.
    let segment_bits = bounds >> 8 & LAST_LANE;
    let limit_in_segment = bounds & LAST_LANE & !segment_bits;
    let mode = *inst.inst.modifiers.spellings().first()?;

    let code = &mut inst.code;
    let named = code.and(named, Input::Number(LAST_LANE));
    let segment = if segment_bits == 0 {
        Input::ZERO
    } else {
        code.and(Input::Lane, Input::Number(segment_bits))
    };
    let wanted = match mode {
        "UP" => code.binary(Op::Subtract, Input::Lane, named),
        "DOWN" => code.binary(Op::Add, Input::Lane, named),
        "BFLY" => code.xor(Input::Lane, named),
        "IDX" => {
            let in_segment = code.and(named, Input::Number(!segment_bits));
            code.binary(Op::Add, segment, in_segment)
        }
        _ => return None,
    };
    let limit = code.binary(Op::Add, segment, Input::Number(limit_in_segment));
    let is_outside = match mode {
        "UP" => code.binary(Op::Less(Sign::Signed), wanted, limit),
        "IDX" if limit_in_segment | segment_bits == LAST_LANE => Input::ZERO,
        _ => code.binary(Op::Less(Sign::Signed), limit, wanted),
    };
    let lane = code.select(is_outside, Input::Lane, wanted);
    let result = code.push(Step::FromLane { value, lane });
    let is_inside = code.not(is_outside);
    inst.write(result);
    inst.write_predicate(0, is_inside);
    Some(())
}

/// `VOTE.ANY R0, P0, P1`
pub fn vote(inst: &mut Builder) -> Option<()> {
    let predicate = inst.predicate(0)?;
    let ballot = inst.code.push(Step::Ballot(predicate));
    inst.write(ballot);
    let in_any = |code: &mut Arithmetic| code.binary(Op::Less(Sign::Unsigned), Input::ZERO, ballot);
    let in_all = |code: &mut Arithmetic| {
        let active = code.push(Step::Ballot(Input::ONE));
        code.binary(Op::Equal, ballot, active)
    };
    let outcome = if inst.has("ANY") {
        in_any(&mut inst.code)
    } else if inst.has("ALL") {
        in_all(&mut inst.code)
    } else if inst.has("EQ") {
        // The lanes agree where it holds in all of them or in none.
        let (in_any, in_all) = (in_any(&mut inst.code), in_all(&mut inst.code));
        inst.code.binary(Op::Equal, in_any, in_all)
    } else {
        return None;
    };
    inst.write_predicate(0, outcome);
    Some(())
}

fn first_active_lane(code: &mut Arithmetic) -> Input {
    let active = code.push(Step::Ballot(Input::ONE));
    let reversed = code.unary(Op::ReverseBits, active);
    let from_top = code.unary(Op::HighestBit, reversed);
    code.binary(Op::Subtract, Input::Number(LAST_LANE), from_top)
}

/// `R2UR UR4, R0`. Compilers use it only on values that all lanes share.
pub fn from_first_lane(inst: &mut Builder) -> Option<()> {
    inst.allow(&["BROADCAST"])?;
    let value = inst.source(0)?;
    let lane = first_active_lane(&mut inst.code);
    let result = inst.code.push(Step::FromLane { value, lane });
    inst.write(result);
    Some(())
}

/// `ELECT P0, URZ, PT`. Which lane the hardware picks is not documented, and changes no cost.
pub fn elect(inst: &mut Builder) -> Option<()> {
    if inst.predicate(0)? != Input::ONE {
        return None;
    }
    let lane = first_active_lane(&mut inst.code);
    let is_elected = inst.code.binary(Op::Equal, Input::Lane, lane);
    inst.write_predicate(0, is_elected);
    Some(())
}
