//! The peak in a sentence.

use super::text::count;
use crate::explain::peak::groups::Group;
use crate::explain::peak::purpose::Purpose;

/// `128 accumulators (k.py:19), 64 (k.py:11), 38 addresses, 23 others`
pub fn sentence(groups: &[Group]) -> String {
    let mut parts = Vec::new();
    let mut purpose_before = None;
    for group in groups {
        let name = &group.name;
        parts.push(match &name.line {
            Some(line) if purpose_before == Some(name.purpose) => {
                format!("{} ({line})", group.size())
            }
            None if name.written_by.is_some() => counted(group),
            None if purpose_before == Some(name.purpose) && !name.is_others() => {
                format!("{} (other lines)", group.size())
            }
            Some(line) => format!("{} ({line})", counted(group)),
            None if groups.len() == 1 && name.is_others() => count(group.size(), "value"),
            None => counted(group),
        });
        purpose_before = Some(name.purpose);
    }
    parts.join(", ")
}

/// `128 accumulators`
pub fn counted(group: &Group) -> String {
    let size = group.size();
    if let Some(opcode) = group.name.written_by {
        return format!("{size} from {opcode}");
    }
    match group.name.purpose {
        Purpose::Accumulator => count(size, "accumulator"),
        Purpose::MmaOperand => count(size, "MMA operand"),
        Purpose::Address => format!("{size} addresses"),
        Purpose::Loaded => format!("{size} loaded"),
        Purpose::Other if group.name.is_others() => count(size, "other"),
        Purpose::Other => format!("{size} computed"),
        Purpose::Spilled => count(size, "spill slot"),
    }
}
