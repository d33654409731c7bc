//! Turns the truth table of a LOP3 or a PLOP3 into a Boolean expression.
//!
//! A table is a byte with one bit for each combination of the three inputs. Applying an expression
//! to the bytes in `INPUTS` gives its table, so `0xf0 & 0xcc` is the table of `a & b`.

use std::sync::LazyLock;

use super::print;
use crate::isa::sass::table::row::Row;
use crate::model::{Inst, Operand};

/// The truth tables of the three inputs themselves.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// The outermost step of an expression. Its parts are named by their tables.
#[derive(Clone, Copy)]
enum Term {
    Constant(bool),
    Input(usize),
    Not(u8),
    Binary { operator: char, left: u8, right: u8 },
}

/// The easiest expression to read that is known for each table.
struct Shortest {
    terms: [Term; 256],
    costs: [u32; 256],
}

impl Shortest {
    fn term(&self, table: u8) -> Term {
        self.terms[usize::from(table)]
    }

    fn cost(&self, table: u8) -> u32 {
        self.costs[usize::from(table)]
    }

    /// Keeps the term if it is cheaper than the known one, and tells whether it was.
    fn offer(&mut self, table: u8, term: Term, cost: u32) -> bool {
        if cost >= self.cost(table) {
            return false;
        }
        self.terms[usize::from(table)] = term;
        self.costs[usize::from(table)] = cost;
        true
    }
}

/// Found by combining the known expressions until none improves.
static SHORTEST: LazyLock<Shortest> = LazyLock::new(|| {
    const NOT_FOUND: u32 = u32::MAX / 4;
    const NOT_COST: u32 = 4;
    const AND_OR_COST: u32 = 10;
    /// People read AND and OR more easily than XOR, which breaks ties.
    const XOR_COST: u32 = 11;
    let mut best = Shortest {
        terms: [Term::Constant(false); 256],
        costs: [NOT_FOUND; 256],
    };
    best.offer(0, Term::Constant(false), 0);
    best.offer(0xff, Term::Constant(true), 0);
    for (input, table) in INPUTS.into_iter().enumerate() {
        best.offer(table, Term::Input(input), 0);
    }
    let mut improved = true;
    while improved {
        improved = false;
        for left in 0..=u8::MAX {
            for right in 0..=left {
                let parts_cost = best.cost(left) + best.cost(right);
                let binary = |operator| Term::Binary {
                    operator,
                    left,
                    right,
                };
                improved |= best.offer(!left, Term::Not(left), best.cost(left) + NOT_COST);
                improved |= best.offer(left & right, binary('&'), parts_cost + AND_OR_COST);
                improved |= best.offer(left | right, binary('|'), parts_cost + AND_OR_COST);
                improved |= best.offer(left ^ right, binary('^'), parts_cost + XOR_COST);
            }
        }
    }
    best
});

/// `outer` is the operator that takes this expression as an operand.
fn spell(table: u8, names: &[String], outer: Option<char>) -> String {
    match SHORTEST.term(table) {
        Term::Constant(true) => "~0".into(),
        Term::Constant(false) => "0".into(),
        Term::Input(input) => names[input].clone(),
        Term::Not(inner) => format!("~{}", spell(inner, names, Some('~'))),
        Term::Binary {
            operator,
            left,
            right,
        } => {
            let left = spell(left, names, Some(operator));
            let right = spell(right, names, Some(operator));
            if outer.is_none_or(|outer| outer == operator) {
                format!("{left} {operator} {right}")
            } else {
                format!("({left} {operator} {right})")
            }
        }
    }
}

/// The table with one input fixed: the rows where it has that value are copied over the others.
fn restrict(table: u8, input: usize, value: bool) -> u8 {
    let rows_where_true = INPUTS[input];
    // From a row where the input is false to the same row with it true.
    let distance = 4 >> input;
    let kept = if value {
        (table & rows_where_true) >> distance
    } else {
        table & !rows_where_true
    };
    kept | (kept << distance)
}

/// The value of every bit of an operand, where that is fixed.
fn fixed_bits(operand: &Operand) -> Option<bool> {
    if operand.is_zero_register() && operand.is_plain() {
        return Some(false);
    }
    operand.fixed_truth()
}

pub fn expression(inst: &Inst, row: &Row) -> Option<String> {
    let results = match row.name {
        "PLOP3" => 2,
        "LOP3" if inst.operands.first()?.is_predicate() => 2,
        "LOP3" => 1,
        _ => return None,
    };
    let (inputs, rest) = inst.operands.get(results..)?.split_at_checked(3)?;
    let mut table = u8::try_from(rest.first()?.integer()?).ok()?;
    let mut names = Vec::new();
    for (input, operand) in inputs.iter().enumerate() {
        if let Some(value) = fixed_bits(operand) {
            table = restrict(table, input, value);
        }
        let marks = operand.marks_on_value();
        let mut name = String::new();
        print::operand(&Operand { marks, ..*operand }, &mut name);
        names.push(name);
    }
    Some(match (row.name, table) {
        ("PLOP3", 0) => "false".into(),
        ("PLOP3", 0xff) => "true".into(),
        _ => spell(table, &names, None),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::sass::table::opcodes;
    use crate::isa::sass::text::parse;

    fn evaluate(table: u8) -> u8 {
        match SHORTEST.term(table) {
            Term::Constant(true) => 0xff,
            Term::Constant(false) => 0,
            Term::Input(input) => INPUTS[input],
            Term::Not(inner) => !evaluate(inner),
            Term::Binary {
                operator,
                left,
                right,
            } => match operator {
                '&' => evaluate(left) & evaluate(right),
                '|' => evaluate(left) | evaluate(right),
                _ => evaluate(left) ^ evaluate(right),
            },
        }
    }

    #[test]
    fn every_term_computes_its_table() {
        assert!((0..=255).all(|table| evaluate(table) == table));
    }

    #[test]
    fn expressions_name_the_operands() {
        for (text, expected) in [
            ("LOP3.LUT R0, R1, 0x1f, RZ, 0xc0, !PT", "R1 & 0x1f"),
            (
                "LOP3.LUT P0, RZ, R1.reuse, R2, R3, 0xf8, !PT",
                "R1 | (R2 & R3)",
            ),
            ("LOP3.LUT R0, RZ, R2, RZ, 0x33, !PT", "~R2"),
            ("ULOP3.LUT UR4, UR5, UR6, URZ, 0xfe, !UPT", "UR5 | UR6"),
            ("PLOP3.LUT P0, PT, PT, PT, UP0, 0x80, 0x0", "UP0"),
            ("PLOP3.LUT P0, PT, PT, PT, PT, 0x8, 0x0", "false"),
        ] {
            let inst = parse::instruction(0, text);
            let found = expression(&inst, opcodes::row(inst.opcode));
            assert_eq!(found.as_deref(), Some(expected), "{text}");
        }
    }
}
