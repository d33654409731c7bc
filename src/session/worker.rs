//! The work that runs off the UI thread.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::analysed::{Analysed, Comparison, Shown};
use super::message::{Loaded, Message, Outcome};
use super::program::{self, Program};
use super::settings::{Input, Settings};
use super::triggers::Edit;
use crate::interrupt;
use crate::load::{Cache, Entry, LoadError, Loader, Module, Options, Project};
use crate::model::Gpu;
use crate::process::{self, Cancel, Printed};
use crate::rules::Checked;
use crate::watch::Watcher;

pub struct LoadRequest {
    /// A shell command to run first.
    pub build: Option<String>,
    /// Is told of the other files that went into the input, such as headers.
    pub watcher: Option<Watcher>,
    /// Another input to read as well.
    pub baseline: Option<PathBuf>,
    /// Nothing is shown yet, so a part of the input is better than none.
    pub wants_parts: bool,
}

pub struct OpenRequest {
    pub entry: Arc<Entry>,
    /// The kernel to compare it with.
    pub baseline: Option<Arc<Entry>>,
    /// The kernel in view, where its cursor is to be carried over.
    pub replacing: Option<Arc<Analysed>>,
    /// Kernels that need not be analysed again.
    pub known: Vec<Arc<Analysed>>,
}

/// What the jobs of a session share.
pub struct Worker {
    pub settings: Settings,
    pub cache: Cache,
    /// Those of the settings, with the project file as it was last read.
    options: Mutex<Arc<Options>>,
    send: Box<dyn Fn(Message) + Send + Sync>,
    /// Held while a build runs, since a cancelled build must be gone before the next one starts.
    build_lock: Mutex<()>,
    /// The same for opening a kernel, so that quick saves never take the memory of several analyses.
    open_lock: Mutex<()>,
}

impl Worker {
    pub fn new(settings: Settings, send: Box<dyn Fn(Message) + Send + Sync>) -> Worker {
        Worker {
            options: Mutex::new(Arc::new(settings.options.clone())),
            settings,
            cache: Cache::default(),
            send,
            build_lock: Mutex::new(()),
            open_lock: Mutex::new(()),
        }
    }

    /// Watches the input and the build's sources. `None` where the input cannot change, or the
    /// user wants no watching.
    pub fn start_watching(self: &Arc<Worker>) -> Option<Watcher> {
        let Input::Path(input) = &self.settings.input else {
            return None;
        };
        if !self.settings.watch {
            return None;
        }
        let mut paths = vec![input.clone()];
        paths.extend_from_slice(&self.settings.build_on);
        paths.extend(
            self.settings
                .options
                .project
                .as_ref()
                .map(|it| it.path.clone()),
        );
        let worker = self.clone();
        Some(Watcher::start(paths, move |changes| {
            let changes = changes.into_iter();
            let edits = changes.map(|change| Edit::of(change, &worker.settings));
            (worker.send)(Message {
                job: None,
                outcome: Outcome::FilesChanged(edits.collect()),
            });
        }))
    }

    /// Sends the session a message in the name of `job`.
    pub fn report(&self, job: &Cancel, outcome: Outcome) {
        (self.send)(Message {
            job: Some(job.clone()),
            outcome,
        });
    }

    pub fn options(&self) -> Arc<Options> {
        self.options.lock().clone()
    }

    /// Tells whether source would now be compiled for another chip.
    pub fn build_for(&self, gpu: Option<Gpu>) -> bool {
        let mut options = self.options.lock();
        let before = options.arch_to_build();
        Arc::make_mut(&mut options).launch.gpu = gpu.or(self.settings.options.launch.gpu);
        options.arch_to_build() != before
    }

    /// The explorer may have saved one where there was none.
    fn read_project_again(&self, watcher: Option<&Watcher>) -> Result<(), LoadError> {
        let project = match (&self.settings.options.project, &self.settings.input) {
            (Some(project), _) => Project::read(&project.path).map(Some),
            (None, Input::Path(input)) => Project::find(input),
            (None, Input::Fixed { .. }) => return Ok(()),
        };
        let project = project.map_err(|it| LoadError::Launch(it.to_string()))?;
        if let Some((watcher, project)) = watcher.zip(project.as_ref()) {
            watcher.add(
                std::slice::from_ref(&project.path),
                SystemTime::now() + Duration::from_secs(1),
            );
        }
        Arc::make_mut(&mut self.options.lock()).project = project.map(Arc::new);
        Ok(())
    }

    /// Lends `work` a loader whose progress goes to the session.
    pub fn with_loader<T>(&self, cancel: &Cancel, work: impl FnOnce(&Loader) -> T) -> T {
        let progress = |text| self.report(cancel, Outcome::Progress(text));
        work(&Loader {
            options: &self.options(),
            cache: &self.cache,
            cancel,
            progress: &progress,
        })
    }

    /// Builds the input if asked to, and reads its list of kernels.
    pub fn load(&self, request: LoadRequest, cancel: &Cancel) -> Result<Loaded, LoadError> {
        if let Some(command) = &request.build {
            self.build(command, request.watcher.as_ref(), cancel)?;
        }
        process::return_to_start_folder();
        self.read_project_again(request.watcher.as_ref())?;
        let started = SystemTime::now();
        self.with_loader(cancel, |loader| {
            let baseline = request.baseline.map(|path| open_baseline(loader, &path));
            let mut depends_on = Vec::new();
            let grown = |part: Module| {
                if request.wants_parts && !part.kernels.is_empty() {
                    self.report(
                        cancel,
                        Outcome::Grown(part.under(loader.options.project.as_deref())),
                    );
                }
            };
            let input = match &self.settings.input {
                Input::Path(path) => loader.open_growing(path, &mut depends_on, &grown),
                Input::Fixed { name, bytes } => loader
                    .open_bytes(name, bytes.to_vec())
                    .and_then(|module| loader.with_profile(module)),
            };
            // This comes before any error is returned: an edit to a header may be what mends it.
            if let Some(watcher) = &request.watcher {
                watcher.add(&depends_on, started);
            }
            let kernels = input
                .iter()
                .filter(|_| self.settings.program.is_some())
                .flat_map(|it| &it.kernels);
            Ok(Loaded {
                sources: kernels.flat_map(|it| it.source_files()).collect(),
                input: input?.under(loader.options.project.as_deref()),
                baseline: baseline.transpose()?,
            })
        })
    }

    /// Runs the program, and passes on what it prints.
    pub fn run_program(&self, program: &Program, cancel: &Cancel) {
        let _only_run = self.build_lock.lock();
        process::return_to_start_folder();
        let mut show =
            |output: &[u8]| self.report(cancel, Outcome::Printed(program::plain_text(output)));
        let status = program.run(cancel, &mut show);
        self.report(cancel, Outcome::ProgramEnded(status));
    }

    /// Runs the user's build command.
    fn build(
        &self,
        command: &str,
        watcher: Option<&Watcher>,
        cancel: &Cancel,
    ) -> Result<(), LoadError> {
        let _only_build = self.build_lock.lock();
        self.report(cancel, Outcome::Progress("building".into()));
        process::return_to_start_folder();
        let mut shell = Command::new("/bin/sh");
        let output = process::run(shell.args(["-c", command]), Printed::Log, None, cancel);
        // The build may have made the folder afresh.
        process::return_to_start_folder();
        // The session must hear of the files that the build wrote while the build still counts as
        // running. Otherwise it would take them for the user's edits, and build again.
        if let Some(watcher) = watcher {
            watcher.flush();
        }
        let has_succeeded = output.as_ref().is_ok_and(|it| it.status.success());
        self.report(cancel, Outcome::BuildEnded { has_succeeded });
        let output = output?;
        if has_succeeded {
            Ok(())
        } else {
            Err(LoadError::build_failed("the build", &output))
        }
    }

    /// Analyses a kernel, and compares it with its baseline and with the kernel that it replaces.
    pub fn open(&self, request: OpenRequest, cancel: &Cancel) -> Result<Shown, LoadError> {
        let _only_analysis = self.open_lock.lock();
        cancel.interrupting(|| {
            interrupt::check();
            self.analyse_and_compare(request, cancel)
        })?
    }

    fn analyse_and_compare(
        &self,
        request: OpenRequest,
        cancel: &Cancel,
    ) -> Result<Shown, LoadError> {
        let mut known = request.known;
        let kernel = self.analyse(request.entry, &known, cancel)?;
        known.push(kernel.clone());
        let carry = request.replacing.map(|old| Comparison::of(old, &kernel));

        let mut comparison = None;
        if let Some(baseline) = request.baseline {
            if let Some(carry) = &carry
                && carry.old.entry.is_same_as(&baseline)
            {
                comparison = Some(carry.clone());
            } else if let Ok(old) = self.analyse(baseline, &known, cancel) {
                comparison = Some(Comparison::of(old, &kernel));
            }
            // A baseline that cannot be read is no reason to withhold the new build.
        }
        Ok(Shown {
            kernel,
            comparison,
            carry,
        })
    }

    /// Reads and analyses a kernel, unless it is among `known`, with whatever profile.
    fn analyse(
        &self,
        entry: Arc<Entry>,
        known: &[Arc<Analysed>],
        cancel: &Cancel,
    ) -> Result<Arc<Analysed>, LoadError> {
        if let Some(analysed) = known.iter().find(|it| it.entry.is_same_as(&entry)) {
            if Arc::ptr_eq(&analysed.entry, &entry) {
                return Ok(analysed.clone());
            }
            // A twin shares the analysis, and keeps its own place in the list.
            return Ok(Arc::new(Analysed {
                entry,
                ..Analysed::clone(analysed)
            }));
        }
        let profile = self.with_loader(cancel, |loader| loader.profile(&entry))?;
        let has_same_main_loop = |it: &Checked| {
            let hottest = profile
                .as_ref()
                .map(|profile| it.structure.hottest_loop(&it.cfg, &it.loops, profile));
            hottest == Some(it.structure.main_loop)
        };
        if let Some(analysed) = known
            .iter()
            .find(|it| it.entry.key == entry.key && has_same_main_loop(it.analysis()))
        {
            return Ok(Arc::new(analysed.with_profile(entry, profile)));
        }
        let kernel = self.with_loader(cancel, |loader| loader.read(&entry))?;
        Ok(Arc::new(Analysed::of(entry, kernel, profile)))
    }
}

/// An error names the baseline's path, or else it would be blamed on the input.
fn open_baseline(loader: &Loader, path: &Path) -> Result<Module, LoadError> {
    loader
        .open(path, &mut Vec::new())
        .map_err(|error| LoadError::Within {
            path: path.to_path_buf(),
            error: error.into(),
        })
}
