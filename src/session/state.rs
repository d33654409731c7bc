//! The state of a session, and what its owner can ask of it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use super::analysed::Analysed;
use super::jobs::Jobs;
use super::message::{Message, Outcome};
use super::program::Run;
use super::settings::{Input, Settings};
use super::survey::{Find, STAGES, Stage};
use super::triggers::Triggers;
use super::worker::{LoadRequest, OpenRequest, Worker};
use crate::estimate::{Change, Digest};
use crate::explain::figures::Figures;
use crate::explain::ranking::{self, Standing};
use crate::explain::verdict::Rates;
use crate::load::{Entry, LaunchEdits, Module, Project};
use crate::watch::Watcher;

/// The figures of the kernel in view, as one build left them.
#[derive(Clone, Debug)]
pub struct Build {
    pub number: usize,
    pub since_start: Duration,
    pub name: String,
    pub figures: Figures,
    /// Its `Entry::key`.
    pub(super) key: u64,
    pub estimated_ns: Option<f64>,
    pub rates: Option<Rates>,
    /// Since its baseline.
    pub change: Option<Change>,
}

/// What the user has chosen to compare with, in place of the build before.
#[derive(Clone, Debug)]
pub enum Baseline {
    /// Each kernel is compared with its counterpart in this build.
    Module(Arc<Module>),
    /// Every kernel is compared with this one.
    Kernel(Arc<Entry>),
}

/// How far `Session::module` is trusted.
///
/// A compiler may be halfway through writing the file, so a list of kernels that reads well does
/// not yet prove a build good. A new build is `Pending` until a kernel of it has been opened, and
/// only an accepted build is ever compared with. Where no kernel is in view, as at the start, a
/// new build is accepted at once.
///
/// ```text
/// Empty --first load--> Accepted --a new build loads--> Pending
///                          ^                               |
///                          +--its kernel opens, or the-----+
///                             accepted build comes back
/// ```
#[derive(Clone, Debug)]
pub(super) enum ModuleState {
    /// Nothing has been read yet.
    Empty,
    Accepted {
        /// The build that was accepted before this one.
        previous: Option<Arc<Module>>,
    },
    Pending {
        /// The last accepted build, from which the kernel in view comes.
        accepted: Arc<Module>,
        /// The build that was accepted before that one.
        previous: Option<Arc<Module>>,
    },
}

pub struct Session {
    pub(super) worker: Arc<Worker>,
    pub(super) jobs: Jobs,
    watcher: Option<Watcher>,
    pub(super) triggers: Triggers,
    pub(super) started: Instant,

    /// The kernels of the newest build that has been read.
    pub module: Option<Arc<Module>>,
    /// The same without `launch_edits`.
    pub(super) as_loaded: Option<Module>,
    /// What the user has changed of each kernel's launch, by its name without template arguments.
    pub launch_edits: BTreeMap<String, LaunchEdits>,
    /// The same, as they were last saved to the project file.
    pub saved_launch_edits: BTreeMap<String, LaunchEdits>,
    /// They have been saved since the last load.
    pub(super) has_just_saved: bool,
    pub(super) state: ModuleState,
    pub baseline: Option<Baseline>,
    /// The kernels of `Settings::baseline`.
    pub other: Option<Arc<Module>>,

    pub(super) in_view: Option<Arc<Analysed>>,
    /// What the kernel in view is compared with.
    pub(super) compared_with: Option<Arc<Analysed>>,
    /// The kernel that the user has asked for, while it is read.
    pub wanted: Option<Arc<Entry>>,
    /// The kernels that were used last, the latest first. Going back to one takes no analysis.
    pub(super) recent: VecDeque<Arc<Analysed>>,
    /// By `Entry::key`; `None` for a kernel that cannot be read.
    pub figures: FxHashMap<u64, Option<Figures>>,
    /// By `Entry::key`, for the builds that have a configuration and an estimate.
    pub(super) digests: FxHashMap<u64, Digest>,
    /// The same for those that are ranked.
    pub standings: FxHashMap<u64, Standing>,
    /// The running load has given a part of the list, whose figures need not wait for the rest.
    pub(super) is_growing: bool,
    /// The search through all kernels, if the user has started one.
    pub find: Option<Find>,
    /// That of the last survey that was started.
    pub(super) survey_stage: Stage,
    /// The oldest first.
    pub builds: VecDeque<Build>,

    /// Of `Settings::program`.
    pub run: Option<Run>,
    /// The files in which an edit runs it again.
    pub(super) program_sources: BTreeSet<PathBuf>,

    /// Why what is shown is not what is on disk.
    pub fault: Option<String>,
    /// How the running load is getting on.
    pub progress: Option<String>,
}

impl Session {
    /// Starts to build, read and watch the input. `send` is called from other threads.
    pub fn start(settings: Settings, send: impl Fn(Message) + Send + Sync + 'static) -> Session {
        let worker = Arc::new(Worker::new(settings, Box::new(send)));
        let mut session = Session {
            jobs: Jobs::default(),
            watcher: worker.start_watching(),
            triggers: Triggers::new(&worker.settings),
            worker,
            started: Instant::now(),
            module: None,
            as_loaded: None,
            launch_edits: BTreeMap::new(),
            saved_launch_edits: BTreeMap::new(),
            has_just_saved: false,
            state: ModuleState::Empty,
            baseline: None,
            other: None,
            in_view: None,
            compared_with: None,
            wanted: None,
            recent: VecDeque::new(),
            figures: FxHashMap::default(),
            digests: FxHashMap::default(),
            standings: FxHashMap::default(),
            is_growing: false,
            find: None,
            survey_stage: STAGES[0],
            builds: VecDeque::new(),
            run: None,
            program_sources: BTreeSet::new(),
            fault: None,
            progress: None,
        };
        session.rebuild();
        session
    }

    pub fn settings(&self) -> &Settings {
        &self.worker.settings
    }

    /// As it was last read.
    pub fn project(&self) -> Option<Arc<Project>> {
        self.worker.options().project.clone()
    }

    /// Whether the kernels come with the launches of a profiler's report.
    pub fn has_launches(&self) -> bool {
        self.module
            .as_ref()
            .is_some_and(|it| it.first_launch.is_some())
    }

    pub fn is_sweep(&self) -> bool {
        self.settings().options.sweep.is_some()
    }

    /// Whether the list has builds to rank.
    pub fn has_configurations(&self) -> bool {
        let mut kernels = self.module.iter().flat_map(|it| &it.kernels);
        kernels.any(|it| it.configuration.is_some() && !it.target.is_amd())
    }

    pub(super) fn rank(&mut self) {
        let Some(module) = self.module.as_ref().filter(|_| !self.digests.is_empty()) else {
            return;
        };
        // The newest build of each configuration comes first, and stands for it.
        let mut seen = FxHashSet::default();
        let newest = module
            .kernels
            .iter()
            .filter(|it| seen.insert((&it.name, it.target, &it.configuration)));
        let builds: Vec<_> = newest
            .filter_map(|it| Some((&**it, Some(*self.digests.get(&it.key)?))))
            .collect();
        let standings = builds.iter().zip(ranking::standings(&builds));
        self.standings = standings
            .filter_map(|((entry, _), it)| Some((entry.key, it?)))
            .collect();
    }

    pub fn is_watching(&self) -> bool {
        self.watcher.is_some()
    }

    /// A source that may have been saved too late for the build in view.
    pub fn source_in_doubt(&self) -> Option<&PathBuf> {
        self.triggers.in_doubt.as_ref()
    }

    /// Whether a job runs that the user waits for.
    pub fn is_busy(&self) -> bool {
        self.jobs.load.is_running() || self.jobs.open.is_running()
    }

    /// Whether no job runs at all.
    pub fn is_idle(&self) -> bool {
        !self.is_busy()
            && !self.jobs.program.is_running()
            && !self.jobs.survey.is_running()
            && !self.jobs.estimate.is_running()
    }

    pub(super) fn is_pending(&self) -> bool {
        matches!(self.state, ModuleState::Pending { .. })
    }

    /// The last build that was accepted.
    pub(super) fn accepted(&self) -> Option<&Arc<Module>> {
        match &self.state {
            ModuleState::Empty => None,
            ModuleState::Accepted { .. } => self.module.as_ref(),
            ModuleState::Pending { accepted, .. } => Some(accepted),
        }
    }

    /// The last build that was accepted before `self.module`. A profiler writes its report a launch
    /// at a time, and the start of a report is not the run before it.
    pub(super) fn build_before(&self) -> Option<&Arc<Module>> {
        match &self.state {
            ModuleState::Empty => None,
            ModuleState::Accepted { previous } => previous.as_ref(),
            ModuleState::Pending { accepted, previous } => {
                if self.module.as_ref()?.is_same_run_as(accepted) {
                    previous.as_ref()
                } else {
                    Some(accepted)
                }
            }
        }
    }

    /// Stops loading and opening.
    pub fn cancel(&mut self) {
        if self.jobs.load.is_running() || self.is_pending() {
            self.fault = Some("cancelled".into());
        }
        self.jobs.load.stop();
        self.jobs.open.stop();
        self.wanted = None;
        self.progress = None;
        self.triggers.cancel_build();
    }

    /// Runs the user's build command, if there is one, and then reads the input again.
    pub fn rebuild(&mut self) {
        if let Some(program) = self.settings().program.clone() {
            self.run = Some(Run::new());
            self.fault = None;
            self.watch_sources(program.words.iter().map(PathBuf::from).collect());
            let worker = self.worker.clone();
            return self
                .jobs
                .program
                .start(move |cancel| worker.run_program(&program, cancel));
        }
        self.worker.cache.distrust_folder();
        let build = self.settings().build.clone();
        if build.is_some() {
            self.triggers.start_build();
        }
        self.start_loading(build);
    }

    pub(super) fn watch_sources(&mut self, files: BTreeSet<PathBuf>) {
        if let (Some(program), Some(run), Some(watcher)) =
            (&self.worker.settings.program, &self.run, &self.watcher)
        {
            let new = files
                .into_iter()
                .filter(|it| !self.program_sources.contains(it));
            let sources = program.own_sources(new, run.started);
            // None has been saved since the run started.
            watcher.add(
                &Vec::from_iter(sources.iter().cloned()),
                SystemTime::now() + Duration::from_secs(1),
            );
            self.program_sources.extend(sources);
        }
    }

    /// Why what is shown is not what the sources say: a load or the program has failed.
    pub fn failure(&self) -> Option<Cow<'_, str>> {
        /// A traceback ends in its cause.
        const LAST_LINES: usize = 8;
        let Some(Run {
            output,
            end: Some((false, how)),
            ..
        }) = &self.run
        else {
            return self.fault.as_deref().map(Cow::from);
        };
        let lines: Vec<&str> = output.lines().collect();
        let last_lines = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
        Some(format!("the program failed ({how}):\n{last_lines}").into())
    }

    /// Reads the input again, after running the shell command `build`.
    pub(super) fn start_loading(&mut self, build: Option<String>) {
        self.jobs.survey.stop();
        let baseline = match self.other {
            None => self.settings().baseline.clone(),
            Some(_) => None,
        };
        let request = LoadRequest {
            build,
            watcher: self.watcher.clone(),
            baseline,
            wants_parts: self.module.is_none(),
        };
        self.is_growing = false;
        let worker = self.worker.clone();
        self.jobs.load.start(move |cancel| {
            let loaded = worker.load(request, cancel);
            worker.report(cancel, Outcome::Loaded(loaded.map(Box::new)));
        });
    }

    /// Starts to read a kernel that the user has asked for.
    pub fn open(&mut self, entry: Arc<Entry>) {
        self.start_opening(entry, None);
    }

    /// `replacing` is the kernel in view, where its cursor is to be carried over.
    pub(super) fn start_opening(&mut self, entry: Arc<Entry>, replacing: Option<Arc<Analysed>>) {
        self.jobs.survey.stop();
        self.wanted = match replacing {
            None => Some(entry.clone()),
            Some(_) => None,
        };
        let request = OpenRequest {
            baseline: self
                .baseline_of(&entry)
                .or_else(|| self.configuration_before(&entry, replacing.as_deref()?)),
            entry,
            replacing,
            known: self.recent.iter().cloned().collect(),
        };
        let worker = self.worker.clone();
        self.jobs.open.start(move |cancel| {
            let shown = worker.open(request, cancel);
            worker.report(cancel, Outcome::Opened(shown));
        });
    }

    /// Shows a kernel with another launch, as if it were a new build. Source is compiled again only for another chip.
    pub fn edit_launch(&mut self, name: String, edits: LaunchEdits) {
        let is_source = matches!(&self.settings().input, Input::Path(path) if path.extension().is_some_and(|it| it == "cu"));
        let needs_build = is_source && self.worker.build_for(edits.launch().gpu);
        self.launch_edits.insert(name, edits);
        if needs_build {
            return self.start_loading(None);
        }
        if let (Some(loaded), Some(accepted)) = (&self.as_loaded, self.accepted().cloned()) {
            let module = Arc::new(loaded.with_edits(&self.launch_edits));
            if module.key() != accepted.key() {
                self.on_new_build(module, accepted);
            }
        }
    }

    pub fn note_saved_launch(&mut self, name: String, edits: LaunchEdits) {
        self.saved_launch_edits.insert(name, edits);
        self.has_just_saved = true;
    }

    /// Sets what kernels are compared with, and compares the kernel in view again. With `None`,
    /// that is the build before.
    pub fn pin(&mut self, baseline: Option<Baseline>) {
        self.baseline = baseline;
        if self.jobs.open.is_running() || self.is_pending() {
            return;
        }
        if let Some(kernel) = self.in_view.clone() {
            self.start_opening(kernel.entry.clone(), Some(kernel));
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Some(watcher) = &self.watcher {
            watcher.stop();
        }
    }
}
