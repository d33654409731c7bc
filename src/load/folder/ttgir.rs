//! Finds the operation of Triton's GPU IR that each instruction comes from.
//!
//! The IR gives each operation a line and a column of the source, and the PTX gives the same to its instructions. Of
//! the operations at one place, an instruction takes one that does its kind of work, inside a loop if it is in one.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::isa;
use crate::load::file::read_source;
use crate::load::listing::text::{before, leading_number};
use crate::model::{Inst, InstId, Intermediate, Kernel, Space, file_name};

/// A file's name, a line and a column.
type Place<'a> = (&'a str, u32, u32);

/// A name may stand for another, to this depth.
const DEEPEST_ALIAS: usize = 16;

/// The IR beside a cubin of Triton's, with each instruction's line in it.
pub fn beside(binary: &Path, kernel: &Kernel) -> Option<Intermediate> {
    let ptx_lines = &kernel.ptx.as_ref()?.lines;
    let ir = read_source(&binary.with_extension("ttgir"))?;
    // The PTX that a cubin carries has lost its `.loc` lines.
    let ptx = read_source(&binary.with_extension("ptx"))?;
    let (places, operations) = (places_in_ptx(&ptx), operations_by_place(&ir));
    let loops = spans_of_loops(kernel);
    let line_of = |(at, inst): (InstId, &Inst)| {
        let place = places
            .get(ptx_lines[at]?.checked_sub(1)? as usize)?
            .as_ref()?;
        let is_in_loop = loops.iter().any(|it| it.contains(&at));
        let words = words_for(inst);
        let fit = |it: &&Operation| {
            (
                words.iter().any(|word| it.name.contains(word)),
                it.is_in_loop == is_in_loop,
                !it.makes_no_code(),
            )
        };
        Some(operations.get(place)?.iter().max_by_key(fit)?.line)
    };
    let lines = kernel.insts.iter_enumerated().map(line_of).collect();
    Some(Intermediate {
        text: Arc::from(&*ir),
        lines,
    })
}

struct Operation<'a> {
    /// Counted from 1.
    line: u32,
    name: &'a str,
    is_in_loop: bool,
}

impl Operation<'_> {
    fn makes_no_code(&self) -> bool {
        [
            "splat",
            "broadcast",
            "expand_dims",
            "constant",
            "yield",
            "commit_group",
            "dealloc",
        ]
        .iter()
        .any(|it| self.name.ends_with(it))
    }
}

/// Parts of the names of the operations that can become this instruction.
fn words_for(inst: &Inst) -> &'static [&'static str] {
    match (inst.effect.reads(), inst.effect.writes()) {
        _ if isa::is_mma(inst) => &["dot", "mma"],
        (Some(Space::Shared), None) => &["local_load", "convert_layout", "reduce"],
        (None, Some(Space::Shared)) => &["local_alloc", "local_store", "convert_layout", "reduce"],
        (Some(_), _) => &["tt.load", "copy", "atomic"],
        (None, Some(_)) => &["tt.store", "copy"],
        (None, None) => &["arith.", "math.", "addptr"],
    }
}

/// From the target of each backward branch to that branch.
fn spans_of_loops(kernel: &Kernel) -> Vec<std::ops::RangeInclusive<InstId>> {
    let branches = kernel
        .insts
        .iter_enumerated()
        .filter_map(|(at, inst)| Some(*inst.flow.targets.first()?..=at));
    branches.filter(|it| it.start() < it.end()).collect()
}

fn operations_by_place(ir: &str) -> FxHashMap<Place<'_>, Vec<Operation<'_>>> {
    let definitions = ir.lines().filter(|it| it.starts_with("#loc"));
    let aliases: FxHashMap<&str, &str> = definitions
        .filter_map(|it| it.split_once(" = loc("))
        .collect();
    let mut operations: FxHashMap<_, Vec<_>> = FxHashMap::default();
    // The indents of the loops that are open.
    let mut loops = Vec::new();
    for (position, line) in ir
        .lines()
        .enumerate()
        .filter(|(_, it)| !it.starts_with('#'))
    {
        let indent = line.len() - line.trim_start().len();
        loops.retain(|&it| it < indent);
        let after_results = line
            .split_once(" = ")
            .filter(|_| line.trim_start().starts_with('%'))
            .map_or(line, |it| it.1);
        let name = before(after_results.trim_start(), " ");
        if let Some(place) = line
            .rsplit_once(" loc(")
            .and_then(|(_, it)| resolve(it, &aliases))
        {
            operations.entry(place).or_default().push(Operation {
                line: position as u32 + 1,
                name,
                is_in_loop: !loops.is_empty(),
            });
        }
        if name == "scf.for" || name == "scf.while" {
            loops.push(indent);
        }
    }
    operations
}

/// Reads `"k.py":8:12)`, `#loc2)`, `"x"(#loc6))` or `callsite(#loc3 at #loc4))`, of which the callee counts.
fn resolve<'a>(mut location: &'a str, aliases: &FxHashMap<&str, &'a str>) -> Option<Place<'a>> {
    for _ in 0..DEEPEST_ALIAS {
        if let Some((file, numbers)) = location.split_once("\":") {
            let (line, column) = numbers.split_once(':')?;
            return Some((
                file_name(file.trim_start_matches('"')),
                line.parse().ok()?,
                leading_number(column)?,
            ));
        }
        let alias = location[location.find("#loc")?..]
            .split([')', ' ', ',', ']'])
            .next()?;
        location = aliases.get(alias)?;
    }
    None
}

/// For each line of the PTX, the place of the last `.loc` before it.
fn places_in_ptx(ptx: &str) -> Vec<Option<Place<'_>>> {
    let directives = ptx
        .lines()
        .filter_map(|it| it.trim_start().strip_prefix(".file"));
    let named = directives.filter_map(|it| it.split_once('"'));
    let files: FxHashMap<&str, &str> = named
        .map(|(number, path)| (number.trim(), file_name(before(path, "\""))))
        .collect();
    let read = |directive: &str| {
        let mut words = directive.split_whitespace();
        Some((
            *files.get(words.next()?)?,
            words.next()?.parse().ok()?,
            leading_number(words.next()?)?,
        ))
    };
    let mut place = None;
    let mut places = Vec::new();
    for line in ptx.lines() {
        if let Some(directive) = line
            .trim_start()
            .strip_prefix(".loc")
            .filter(|it| it.starts_with([' ', '\t']))
        {
            place = read(directive);
        }
        places.push(place);
    }
    places
}
