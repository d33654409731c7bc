//! Lays a profile's counts over the same code from another file.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{export, ncu, trace};
use crate::load::cache::{Cache, CodePair};
use crate::load::context::Context;
use crate::load::entry::Entry;
use crate::load::error::LoadError;
use crate::load::file::display_name;
use crate::load::format::Format;
use crate::load::input::Input;
use crate::load::launch::Launch;
use crate::load::listing::text::decode_listing;
use crate::load::module::Module;
use crate::load::read;
use crate::model::{Grid, Inst, Kernel, Offset, Reg, RegFile, Value, base_name};

/// A profiler may leave the padding out, so sizes can differ by this many instructions.
const MAX_PADDING: usize = 32;

/// Gives each profiled kernel's counts to the kernels of `module` that have its name and its code.
pub fn lay_over(
    context: &Context,
    cache: &Cache,
    mut module: Module,
    path: &Path,
) -> Result<Module, LoadError> {
    let in_profile = |error| LoadError::Within {
        path: path.into(),
        error: Box::new(error),
    };
    let profile = open(context, path).map_err(in_profile)?;
    // A kernel that ran with several shapes of block takes the launches that ran longest.
    let mut measured_kernels: Vec<&Arc<Entry>> = profile.kernels.iter().collect();
    measured_kernels.retain(|entry| entry.has_code() && !entry.launch_failed());
    measured_kernels.sort_by_key(|entry| Reverse(entry.total_duration_ns()));

    let names: Vec<String> = module
        .kernels
        .iter()
        .map(|it| base_name(&it.name))
        .collect();
    let mut given: FxHashMap<usize, &Entry> = FxHashMap::default();
    let mut edited: BTreeMap<usize, &Entry> = BTreeMap::new();
    for measured in measured_kernels {
        let name = base_name(&measured.name);
        for (position, entry) in module.kernels.iter().enumerate() {
            if names[position] != name {
                continue;
            }
            // A report has the whole symbol, so there another instance of a template is no namesake,
            // unless the profiled one is gone.
            if measured.in_cubin().is_some() && entry.name != measured.name {
                if module.kernels.iter().all(|it| it.name != measured.name)
                    && names.iter().filter(|it| **it == name).count() == 1
                {
                    edited.entry(position).or_insert(measured);
                }
                continue;
            }
            if was_measured_on(context, cache, measured, entry)? {
                given.entry(position).or_insert(measured);
            } else {
                edited.entry(position).or_insert(measured);
            }
        }
    }
    // Of the instances of a template, only those in place of the profiled one are its later builds.
    let is_unclaimed = |measured: &Entry| !given.values().any(|it| it.name == measured.name);
    edited.retain(|position, measured| !given.contains_key(position) && is_unclaimed(measured));
    if given.is_empty() && edited.is_empty() {
        return Err(in_profile(LoadError::OtherKernels));
    }
    for (position, measured) in edited {
        let launch = launch_of(measured)
            .ok_or_else(|| in_profile(LoadError::OtherCode(measured.name.clone())))?;
        Arc::make_mut(&mut module.kernels[position]).set_launch(launch);
        let warning = format!(
            "{} is of an earlier build of {}, so only its launch and its GPU are used",
            profile.name, names[position]
        );
        if !module.warnings.contains(&warning) {
            module.warnings.push(warning);
        }
    }
    let has_counts = !given.is_empty();
    for (position, measured) in given {
        let entry = Arc::make_mut(&mut module.kernels[position]);
        entry.recording = measured.recording.clone();
        if measured.launch != Launch::default() {
            entry.set_launch(measured.launch);
        }
    }
    module.first_launch = profile.first_launch.filter(|_| has_counts);
    for warning in &profile.warnings {
        module.warnings.push(format!("{}: {warning}", profile.name));
    }
    Ok(module)
}

/// What a later build takes over from a report: all but the counts. `None` for an export, which has only those.
fn launch_of(measured: &Entry) -> Option<Launch> {
    let first = measured.recording.as_ref()?.launches().next()?;
    let mut launch = Launch {
        grid: Grid::new(first.grid),
        ..measured.launch
    };
    if let Some(figures) = launch.gpu.as_mut().and_then(|it| it.figures.as_mut()) {
        figures.clock_mhz = first.clock_mhz.unwrap_or(figures.clock_mhz);
    }
    Some(launch)
}

/// Lists a report, an export or a trace.
fn open(context: &Context, path: &Path) -> Result<Module, LoadError> {
    let name = display_name(path);
    if path.is_dir() {
        return trace::open_files(&name, &trace::files_in(path), None);
    }
    let input = Input::open(path)?;
    match input.format()? {
        Format::Report => ncu::list::open(context, &name, input),
        Format::Zstandard => ncu::list::open_compressed(context, &name, input),
        _ => match decode_listing(input.into_bytes()?) {
            text if trace::is_trace(&text) => trace::open(&name, &text, Some(path), None),
            text => export::open(&name, &text, None),
        },
    }
}

/// Whether the profiled kernel has the code of `entry`. The answer is kept, so that a new profile of
/// the same code reads neither again.
fn was_measured_on(
    context: &Context,
    cache: &Cache,
    measured: &Entry,
    entry: &Entry,
) -> Result<bool, LoadError> {
    if entry.size.abs_diff(measured.size) > MAX_PADDING {
        return Ok(false);
    }
    let pair = CodePair {
        profiled: measured.code_key,
        kernel: entry.code_key,
    };
    if let Some(&is_same) = cache.is_same_code.lock().get(&pair) {
        return Ok(is_same);
    }
    let profiled = read::kernel(context, cache, measured)?;
    let kernel = read::kernel(context, cache, entry)?;
    let is_same = has_same_code(&profiled, &kernel);
    cache.is_same_code.lock().insert(pair, is_same);
    Ok(is_same)
}

fn has_same_code(profiled: &Kernel, kernel: &Kernel) -> bool {
    let possible_lengths = kernel.padding_from.index()..=kernel.insts.len();
    let mut pairs = profiled.insts.iter().zip(&kernel.insts);
    possible_lengths.contains(&profiled.insts.len())
        && pairs.all(|(profiled, inst)| is_same_instruction(profiled, inst))
}

/// A profiler spells branch targets and descriptors in its own way, so the texts cannot be compared.
fn is_same_instruction(profiled: &Inst, inst: &Inst) -> bool {
    // The profiler printed `???`, which says nothing against the code being the same.
    if profiled.opcode.row.is_none() && profiled.operands.is_empty() {
        return true;
    }
    profiled.opcode == inst.opcode
        && profiled.modifiers == inst.modifiers
        && profiled.guard == inst.guard
        && named_registers(profiled) == named_registers(inst)
        && (names_symbol(inst) || immediates(profiled) == immediates(inst))
}

/// The general registers that stand in the text, in order.
fn named_registers(inst: &Inst) -> Vec<Reg> {
    inst.accesses
        .iter()
        .filter(|access| {
            matches!(access.first.file(), RegFile::General | RegFile::Vector)
                && access.operand.is_some()
        })
        .map(|access| access.first)
        .collect()
}

/// Where a listing has `32@lo(table)`, the profile has the address that the loader filled in.
fn names_symbol(inst: &Inst) -> bool {
    inst.operands.iter().any(|operand| {
        matches!(operand.value, Value::Symbol(_))
            || matches!(operand.offset(), Some(Offset::Symbol(_)))
    })
}

/// The immediates and the offsets of an instruction, unless they may be addresses of code.
fn immediates(inst: &Inst) -> Vec<i64> {
    let mut numbers = Vec::new();
    if inst.flow.ends_block() || !inst.flow.targets.is_empty() {
        return numbers;
    }
    for operand in &inst.operands {
        if let Some(number) = operand.integer() {
            numbers.push(number);
        } else if let Some(Offset::Bytes(offset)) = operand.offset() {
            numbers.push(offset.into());
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::load::options::Options;
    use crate::model::InstId;
    use crate::process::Cancel;

    fn export_of(first_inst: &str, executed: u64) -> String {
        format!("Address,Source,Instructions Executed\n0x0,{first_inst},{executed}\n0x10,EXIT,1\n")
    }

    #[test]
    fn a_new_profile_of_the_same_code_reads_no_kernel() {
        let context = Context {
            options: &Options::default(),
            cancel: &Cancel::default(),
            progress: &|_| {},
        };
        let file = tempfile::NamedTempFile::new().unwrap();
        let cache = Cache::default();
        let mut module = export::open("", &export_of("NOP", 1), None).unwrap();
        std::fs::write(&file, export_of("NOP", 2)).unwrap();
        lay_over(&context, &cache, module.clone(), file.path()).unwrap();

        // From here on, whatever reads the kernel finds other code.
        let other = export::open("", &export_of("YIELD", 1), None).unwrap();
        Arc::make_mut(&mut module.kernels[0]).origin = other.kernels[0].origin.clone();
        std::fs::write(&file, export_of("NOP", 3)).unwrap();
        assert!(lay_over(&context, &Cache::default(), module.clone(), file.path()).is_err());

        let module = lay_over(&context, &cache, module, file.path()).unwrap();
        let recording = module.kernels[0].recording.as_ref().unwrap();
        let profile = recording.profile(&context).unwrap().unwrap();
        assert_eq!(profile.at(InstId::FIRST).executed, Some(3));
    }
}
