//! Lists the kernels that a report's launches ran.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::blocks::{self, Contents};
use super::counters::{Report, Run};
use super::launch::ReportedLaunch;
use super::metric_names::MetricNames;
use super::modules::{Modules, ReportedModule};
use crate::load::context::Context;
use crate::load::entry::{Entry, Origin};
use crate::load::error::LoadError;
use crate::load::hash::content_hash;
use crate::load::input::Input;
use crate::load::launch::Launch;
use crate::load::module::Module;
use crate::load::profile::recording::{Part, Recording, SourceTexts};
use crate::model::BlockShape;
use crate::model::Target;

pub fn open_compressed(context: &Context, name: &str, input: Input) -> Result<Module, LoadError> {
    open(context, name, blocks::decompress(&input.into_bytes()?)?)
}

/// The launches of one function with one block and one amount of shared memory make one entry.
pub fn open(context: &Context, name: &str, input: Input) -> Result<Module, LoadError> {
    let contents = Contents::of(&input)?;
    if contents.launches.is_empty() {
        return Err(LoadError::NoLaunches);
    }
    let report = Arc::new(Report {
        input,
        names: MetricNames::of(&contents.strings),
    });
    let launches = read_launches(context, &report, &contents)?;

    let modules = Modules::read(context, name, &report.input, &contents.sources)?;
    let no_module = ReportedModule::default();
    let mut groups = Groups::default();
    for launch in &launches {
        let module = modules.of(launch).unwrap_or(&no_module);
        groups.add_launch(name, &report, launch, module);
    }

    let durations = launches.iter().filter_map(|it| it.measured.duration_ns);
    let report_duration_ns = durations.fold(0, u64::saturating_add);
    let mut module = Module::empty(name);
    for group in groups.in_order {
        module.kernels.push(group.into_entry(report_duration_ns));
    }
    module.first_launch = Some(launches[0].hash);
    module.warnings = warnings(&module, &contents);
    Ok(module)
}

fn read_launches(
    context: &Context,
    report: &Report,
    contents: &Contents,
) -> Result<Vec<Arc<ReportedLaunch>>, LoadError> {
    let read = |(index, bytes): (usize, &Range<u64>)| {
        context.check_cancelled()?;
        ReportedLaunch::read(&report.input, &report.names, index, bytes.clone()).map(Arc::new)
    };
    contents.launches.par_iter().enumerate().map(read).collect()
}

/// The launches of one function.
struct Group {
    function: Entry,
    part: Part,
    runs: Vec<Run>,
    sources: Arc<SourceTexts>,
}

impl Group {
    fn into_entry(self, report_duration_ns: u64) -> Arc<Entry> {
        let recording = Recording::of_runs(self.runs, self.part, self.sources, report_duration_ns);
        Arc::new(Entry {
            recording: Some(Arc::new(recording)),
            ..self.function
        })
    }
}

#[derive(Default)]
struct Groups {
    /// By their first launch.
    in_order: Vec<Group>,
    /// A position in `in_order`, by the entry's key.
    by_key: FxHashMap<u64, usize>,
}

impl Groups {
    /// Adds the launch to the group of its kernel, and to those of the functions that it can call.
    fn add_launch(
        &mut self,
        report_name: &str,
        report: &Arc<Report>,
        launch: &Arc<ReportedLaunch>,
        module: &ReportedModule,
    ) {
        let run_of = |function: &Entry, address| Run {
            report: report.clone(),
            launch: launch.clone(),
            address,
            target: function.target,
            size: function.size,
        };
        let mut kernel_address = None;
        let mut callees = Vec::new();
        for &address in &launch.function_addresses {
            match module.function_at(address) {
                Some(function) if function.name == launch.name => kernel_address = Some(address),
                Some(function) => callees.push((function, address)),
                // The driver's own functions, such as printf, lie in no cubin of the report.
                None => {}
            }
        }
        let kernel = match module.function_named(&launch.name) {
            Some(kernel) => Entry::clone(kernel),
            None => without_code(report_name, &launch.name),
        };
        let run = run_of(&kernel, kernel_address);
        self.add(kernel, Part::Kernel, run, module);
        for (callee, address) in callees {
            let run = run_of(callee, Some(address));
            self.add(Entry::clone(callee), Part::Callee, run, module);
        }
    }

    fn add(&mut self, mut function: Entry, part: Part, run: Run, module: &ReportedModule) {
        let measured = &run.launch.measured;
        function.set_launch(Launch {
            block: BlockShape::new(measured.block),
            grid: None,
            gpu: measured.gpu,
            dynamic_shared_bytes: measured.dynamic_shared_bytes,
        });
        let position = *self
            .by_key
            .entry(function.key)
            .or_insert(self.in_order.len());
        if position == self.in_order.len() {
            self.in_order.push(Group {
                function,
                part,
                runs: Vec::new(),
                sources: Arc::default(),
            });
        }
        let group = &mut self.in_order[position];
        group.runs.push(run);
        group.sources = module.sources.clone();
    }
}

/// Stands for a kernel whose cubin the report leaves out.
fn without_code(report_name: &str, kernel_name: &str) -> Entry {
    Entry::new(
        &report_name.into(),
        kernel_name,
        Target::Unnamed(None),
        content_hash(kernel_name),
        Origin::LeftOutOfReport,
    )
}

fn warnings(module: &Module, contents: &Contents) -> Vec<String> {
    let mut failed = 0;
    let mut without_code = 0;
    let mut without_counters = 0;
    for entry in &module.kernels {
        let Some(recording) = &entry.recording else {
            continue;
        };
        if recording.part == Part::Callee {
            continue;
        }
        if recording.totals.has_failed {
            failed += recording.totals.count;
        } else if !entry.has_code() {
            without_code += recording.totals.count;
        } else if !recording.has_counters() {
            without_counters += recording.totals.count;
        }
    }
    let all = contents.launches.len();
    let of_all = |count: usize| match all {
        1 => "its launch".to_string(),
        _ => format!("{count} of its {all} launches"),
    };
    let mut warnings = Vec::new();
    if without_counters > 0 {
        warnings.push(format!(
            "nothing was counted for each instruction in {}; profile with `ncu --set full`, or add \
             `--section SourceCounters`",
            of_all(without_counters)
        ));
    }
    if without_code > 0 {
        let launches = of_all(without_code);
        let remedy = "profile without `--import-sass no`";
        warnings.push(format!("it has no machine code for {launches}; {remedy}"));
    }
    if failed > 0 {
        warnings.push(format!("{} failed, and measured nothing", of_all(failed)));
    }
    if contents.other_results > 0 {
        warnings.push(format!(
            "ranges and graphs that were profiled as a whole are left out ({} of them)",
            contents.other_results
        ));
    }
    warnings
}
