//! Lists the kernels of executables, libraries, objects, archives and fat binaries.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::contents::{Contents, Item};
use super::cubin::Cubin;
use super::storage::{Buffers, Packed, Storage};
use crate::load::binary::host::CudaSection;
use crate::load::context::Context;
use crate::load::entry::Entry;
use crate::load::error::LoadError;
use crate::load::input::Input;
use crate::load::module::Module;
use crate::load::tools::compile::{self, PtxBuild};
use crate::model::Target;

/// How many payloads are listed between two reports of progress.
const PROGRESS_STEP: usize = 256;

type Kernels = Vec<Arc<Entry>>;

/// The kernels of the cubin with number N are in the module `name#N`.
pub fn open(
    context: &Context,
    name: &str,
    input: Input,
    sections: &[CudaSection],
) -> Result<Module, LoadError> {
    let contents = Contents::read(context, &Arc::new(input), sections)?;
    let mut module = Module::empty(name);
    module.kernels = list_cubins(context, name, &contents)?;
    if !module.kernels.is_empty() {
        module.warnings.extend(ptx_only_warning(context, &contents));
    } else if let Some(wanted) = context.options.arch {
        add_compiled_ptx(context, &mut module, &contents, wanted)?;
    }
    if module.kernels.is_empty() {
        return Err(why_no_kernels(contents, context.options.arch));
    }
    for (ir, count) in &contents.only_ir {
        module.warnings.push(format!(
            "objects with only {ir} are left out ({count}); they have no machine code until linked or run"
        ));
    }
    if let Some(cause) = contents.unknown_entries {
        let warning = LoadError::UnknownEntries(cause.into());
        module.leave_out(warning.to_string());
    }
    Ok(module)
}

fn is_wanted(context: &Context, cubin: &Item) -> bool {
    let arch = context.options.arch;
    arch.is_none_or(|chip| cubin.member.target.is_meant_for(chip))
}

/// Tells of the source files that have PTX for the driver to compile, and no cubin that is listed.
fn ptx_only_warning(context: &Context, contents: &Contents) -> Option<String> {
    let arch = context.options.arch;
    let suitable = contents
        .ptx
        .iter()
        .filter(|ptx| arch.is_none_or(|it| compiles_for(ptx.member.target, it)));
    let mut files: BTreeSet<usize> = suitable.map(|ptx| ptx.fat_binary).collect();
    for cubin in contents.cubins.iter().filter(|it| is_wanted(context, it)) {
        files.remove(&cubin.fat_binary);
    }
    let chip = arch.map_or(String::new(), |chip| format!(" for {chip}"));
    (!files.is_empty()).then(|| {
        format!(
            "source files with PTX and no cubin{chip} are left out ({})",
            files.len()
        )
    })
}

/// Decompresses the cubins one at a time on each core, and keeps only the lists of their kernels.
fn list_cubins(context: &Context, name: &str, contents: &Contents) -> Result<Kernels, LoadError> {
    let is_wanted = |cubin: &&Item| is_wanted(context, cubin);
    let wanted: Vec<&Item> = contents.cubins.iter().filter(is_wanted).collect();
    let payloads: Vec<&[&Item]> = wanted
        .chunk_by(|one, next| one.shares_payload_with(next))
        .collect();
    let started = AtomicUsize::new(0);
    let lists: Result<Vec<Kernels>, LoadError> = payloads
        .par_iter()
        .map_init(Buffers::default, |buffers, cubins| {
            context.check_cancelled()?;
            let count = started.fetch_add(1, Ordering::Relaxed) + 1;
            if count.is_multiple_of(PROGRESS_STEP) {
                context.report(format!(
                    "listing kernels: {}%",
                    100 * count / payloads.len()
                ));
            }
            list_payload(name, cubins, buffers)
        })
        .collect();
    Ok(lists?.into_iter().flatten().collect())
}

/// `cubins` are all in one payload.
fn list_payload(name: &str, cubins: &[&Item], buffers: &mut Buffers) -> Result<Kernels, LoadError> {
    let (payload, plain) = Packed::open(&cubins[0].input, &cubins[0].stored, buffers)?;
    let payload = Arc::new(payload);
    let mut kernels = Kernels::new();
    for item in cubins {
        let range = item.member.bytes.clone();
        let bytes = &plain[range.clone()];
        let storage = Storage::Packed {
            payload: payload.clone(),
            range,
        };
        let mut cubin = Cubin::list(bytes, storage).map_err(|error| LoadError::InCubin {
            number: item.number,
            error: error.into(),
        })?;
        if item.member.target == Target::Sm(cubin.target.sm().unwrap_or(0), Some('f')) {
            cubin.target = item.member.target;
        }
        kernels.extend(Module::of_cubin(&format!("{name}#{}", item.number), cubin).kernels);
    }
    Ok(kernels)
}

/// Compiles, for each source file, the newest of its PTX that suits `wanted`.
fn add_compiled_ptx(
    context: &Context,
    module: &mut Module,
    contents: &Contents,
    wanted: Target,
) -> Result<(), LoadError> {
    let mut chosen = Vec::new();
    for versions in contents
        .ptx
        .chunk_by(|one, next| one.fat_binary == next.fat_binary)
    {
        let suitable = versions
            .iter()
            .filter(|ptx| compiles_for(ptx.member.target, wanted));
        if let Some(newest) = suitable.max_by_key(|ptx| ptx.member.target) {
            chosen.push(newest);
        }
    }
    let lists: Result<Vec<Kernels>, LoadError> = chosen
        .par_iter()
        .map(|ptx| compile_ptx(context, &module.name, ptx, wanted))
        .collect();
    let present = contents.architectures_besides(wanted).join(", ");
    let lists = lists.map_err(|error| match error {
        LoadError::NoTool(_) => LoadError::PtxNeedsCompiler {
            wanted,
            present: present.clone(),
            cause: error.into(),
        },
        other => other,
    })?;
    module.kernels = lists.concat();
    // The driver would prefer the cubin of an older chip of the same generation, if there is one.
    if !contents.cubins.is_empty() {
        module.warnings.push(format!(
            "no cubin for {wanted}, so this is its PTX as ptxas compiles it; it holds {present}"
        ));
    }
    Ok(())
}

/// PTX compiles for its own chip and for all later ones, unless a suffix ties it to its own chip
/// (`a`) or to the later ones of its family (`f`).
fn compiles_for(ptx: Target, wanted: Target) -> bool {
    match ptx {
        Target::Sm(own, None) => Some(own) <= wanted.sm(),
        _ => ptx.is_meant_for(wanted),
    }
}

fn compile_ptx(
    context: &Context,
    name: &str,
    ptx: &Item,
    wanted: Target,
) -> Result<Kernels, LoadError> {
    let mut buffers = Buffers::default();
    let (_, plain) = Packed::open(&ptx.input, &ptx.stored, &mut buffers)?;
    let text = String::from_utf8_lossy(&plain[ptx.member.bytes.clone()]);
    let arch = match (ptx.member.target, wanted) {
        // ptxas refuses PTX with a suffix for a target that has none.
        (Target::Sm(_, suffix @ Some(_)), Target::Sm(number, None | Some('f'))) => {
            Target::Sm(number, suffix)
        }
        _ => wanted,
    };
    let build = PtxBuild {
        arch: Some(arch),
        is_relocatable: ptx.is_relocatable,
    };
    let name = format!("{name}#{}", ptx.number);
    let cubin = compile::ptx(context, &name, text.trim_end_matches('\0'), build)?;
    Ok(Module::of_cubin(&name, Cubin::parse(cubin)?).kernels)
}

fn why_no_kernels(contents: Contents, arch: Option<Target>) -> LoadError {
    if let Some(cause) = contents.unknown_entries {
        return LoadError::UnknownEntries(cause.into());
    }
    if let Some(ir) = contents.only_ir.keys().next()
        && contents.cubins.is_empty()
        && contents.ptx.is_empty()
    {
        return LoadError::OnlyIr(ir);
    }
    let Some(wanted) = arch else {
        return match contents.ptx.first() {
            Some(ptx) => LoadError::OnlyPtx(ptx.member.target.to_string()),
            None => LoadError::NoKernels,
        };
    };
    let present = contents.architectures_besides(wanted);
    let was_compiled = contents
        .ptx
        .iter()
        .any(|ptx| compiles_for(ptx.member.target, wanted));
    let has_cubin = contents
        .cubins
        .iter()
        .any(|it| it.member.target.is_meant_for(wanted));
    if present.is_empty() || was_compiled || has_cubin {
        LoadError::NoKernels
    } else {
        LoadError::no_such_architecture(wanted, present)
    }
}
