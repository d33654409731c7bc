//! Builds a source file once for each combination of some defines and register limits.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use super::combinations::Sweep;
use super::context::Context;
use super::error::LoadError;
use super::file::display_name;
use super::folder::configuration::{Configuration, FailedBuild};
use super::hash::content_hash;
use super::module::Module;
use super::open;

/// Compiles on all cores. `grown` gets the builds so far, each time that there is one more.
pub(super) fn build(
    context: &Context,
    source: &Path,
    sweep: &Sweep,
    depends_on: &mut Vec<PathBuf>,
    grown: &dyn Fn(Module),
) -> Result<Module, LoadError> {
    let next = AtomicUsize::new(0);
    let (sender, results) = mpsc::channel();
    let mut done: Vec<Option<Result<Module, LoadError>>> =
        sweep.builds.iter().map(|_| None).collect();
    thread::scope(|scope| {
        // Threads of its own only wait for compilers, and leave rayon's to the estimates.
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            let (sender, next) = (sender.clone(), &next);
            scope.spawn(move || {
                while let position = next.fetch_add(1, Ordering::Relaxed)
                    && let Some(configuration) = sweep.builds.get(position)
                {
                    let mut headers = Vec::new();
                    let result = build_one(context, source, configuration, &mut headers);
                    if sender.send((position, result, headers)).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);
        context.report(format!("built 0 of {}", done.len()));
        for (count, (position, result, headers)) in results.into_iter().enumerate() {
            depends_on.extend(headers);
            done[position] = Some(match result {
                Err(error @ (LoadError::BuildFailed { .. } | LoadError::NoKernels)) => Err(error),
                // Any other error would stop every build.
                result => Ok(result?),
            });
            context.report(format!("built {} of {}", count + 1, done.len()));
            grown(joined(source, sweep, &done));
        }
        Ok::<_, LoadError>(())
    })?;
    depends_on.sort();
    depends_on.dedup();
    let module = joined(source, sweep, &done);
    match done.into_iter().flatten().next() {
        Some(Err(first)) if module.kernels.is_empty() => Err(first),
        _ => Ok(module),
    }
}

fn build_one(
    context: &Context,
    source: &Path,
    configuration: &Configuration,
    headers: &mut Vec<PathBuf>,
) -> Result<Module, LoadError> {
    let mut options = context.options.clone();
    options.compiler_flags.extend(configuration.define_flags());
    options.compiler_flags.extend(
        configuration
            .max_registers
            .map(|it| format!("-maxrregcount={it}")),
    );
    let context = Context {
        options: &options,
        cancel: context.cancel,
        progress: &|_| {},
    };
    let mut module = open::cuda_source(&context, source, headers)?;
    for entry in &mut module.kernels {
        let entry = Arc::make_mut(entry);
        // Two builds with the same code can still be launched differently.
        entry.key = content_hash((entry.key, configuration));
        entry.configuration = Some(configuration.clone());
    }
    if module.kernels.is_empty() {
        Err(LoadError::NoKernels)
    } else {
        Ok(module)
    }
}

fn joined(source: &Path, sweep: &Sweep, done: &[Option<Result<Module, LoadError>>]) -> Module {
    let mut module = Module::empty(&display_name(source));
    module.is_folder = true;
    for (configuration, result) in sweep.builds.iter().zip(done) {
        match result {
            None => {}
            Some(Ok(part)) => module.append(part.clone()),
            Some(Err(error)) => {
                let text = error.to_string();
                let first_error = text
                    .lines()
                    .find(|it| it.contains("error") || it.contains("fatal"));
                module.failed_builds.push(FailedBuild {
                    configuration: configuration.clone(),
                    error: first_error.unwrap_or(&text).trim().into(),
                });
            }
        }
    }
    module
}
