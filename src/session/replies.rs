//! What a session does with each message from its jobs and its watcher.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::analysed::{Analysed, Shown};
use super::follow;
use super::jobs::Job;
use super::message::{Loaded, Message, Outcome, Update};
use super::state::{Baseline, Build, ModuleState, Session};
use super::survey::Learnt;
use super::triggers::Edit;
use crate::load::{Entry, LoadError, Module};
use crate::process::Cancel;

/// The length of `Session::builds`.
const KEPT_BUILDS: usize = 50;
/// The length of `Session::recent`.
const KEPT_KERNELS: usize = 6;

impl Session {
    /// Takes in a message, and returns what the owner has to do about it, if anything.
    pub fn handle(&mut self, message: Message) -> Option<Update> {
        if message.job.as_ref().is_some_and(Cancel::is_cancelled) {
            return None;
        }
        match message.outcome {
            Outcome::Progress(text) => self.progress = Some(text),
            Outcome::FilesChanged(edits) => self.on_files_changed(&edits),
            Outcome::BuildEnded { has_succeeded } => self.triggers.end_build(has_succeeded),
            Outcome::Surveyed(results) => {
                self.jobs.survey = Job::Idle;
                self.on_surveyed(results);
                self.rank();
                return Some(Update::Surveyed);
            }
            Outcome::Estimated(estimates) => {
                for (kernel, estimated) in estimates {
                    kernel.estimated.get_or_init(|| estimated);
                }
                self.note_estimate_of_build();
                self.start_pricing();
                return Some(Update::Estimated);
            }
            Outcome::Priced(prices) => {
                self.jobs.estimate = Job::Idle;
                for (kernel, priced) in prices {
                    kernel.priced.get_or_init(|| priced);
                }
                return Some(Update::Estimated);
            }
            Outcome::Printed(output) => self.run.as_mut()?.output = output,
            Outcome::ProgramEnded(status) => {
                self.jobs.program = Job::Idle;
                let run = self.run.as_mut()?;
                run.end = Some(match status {
                    Ok(status) => (status.success(), status.to_string()),
                    Err(error) if self.module.is_none() => {
                        return Some(Update::Fatal(error.into()));
                    }
                    Err(error) => (false, error.to_string()),
                });
                let named = run.files_in_traceback().collect();
                self.watch_sources(named);
                self.worker.cache.distrust_folder();
                self.start_loading(None);
            }
            // Until the pattern's kernel has been built, there is nothing to show.
            Outcome::Grown(part) if part.select(&self.settings().patterns).is_err() => {}
            Outcome::Grown(input) => {
                self.is_growing = true;
                return self.on_loaded(Loaded {
                    input,
                    baseline: None,
                    sources: BTreeSet::new(),
                });
            }
            Outcome::Loaded(result) => {
                self.jobs.load = Job::Idle;
                self.progress = None;
                let update = match result {
                    Ok(loaded) => self.on_loaded(*loaded),
                    Err(error) => self.on_load_failed(error),
                };
                if self.triggers.is_build_due() {
                    self.rebuild();
                }
                return update;
            }
            Outcome::Opened(result) => {
                self.jobs.open = Job::Idle;
                self.wanted = None;
                match result {
                    Ok(shown) => return self.on_opened(shown),
                    Err(error) => self.fault = Some(error.to_string()),
                }
            }
        }
        None
    }

    fn on_surveyed(&mut self, results: Vec<(u64, Learnt)>) {
        for (key, learnt) in results {
            match learnt {
                Learnt::Figures(figures, digest) => {
                    self.digests.extend(digest.map(|it| (key, *it)));
                    self.figures.insert(key, figures);
                }
                Learnt::Hits(hits) => {
                    if let Some(find) = &mut self.find {
                        find.hits.insert(key, hits);
                    }
                }
            }
        }
    }

    fn on_files_changed(&mut self, edits: &[Edit]) {
        let mut paths = edits.iter().map(|edit| &edit.change.path);
        self.worker.cache.note_changed_files(paths.clone().cloned());
        if paths.clone().any(|it| self.program_sources.contains(it)) {
            self.rebuild();
        }
        if self.triggers.note_edits(edits) {
            self.rebuild();
            return;
        }
        let input_changed = paths.any(|path| !self.triggers.is_watched_for_build(path));
        // A running build reads the input anyway when it ends.
        if input_changed && !self.triggers.is_building() {
            self.start_loading(None);
        }
    }

    /// Keeps what is on the screen. Only a first load that no edit can mend ends the program.
    fn on_load_failed(&mut self, error: LoadError) -> Option<Update> {
        if self.run.is_some() && matches!(error, LoadError::EmptyFolder(_)) {
            return None;
        }
        let edit_can_mend = self.is_watching()
            && matches!(
                error,
                LoadError::BuildFailed { .. }
                    | LoadError::EmptyFolder(_)
                    | LoadError::OnlyTemplates
            );
        let is_first_try = self.module.is_none() && self.fault.is_none();
        if is_first_try && !edit_can_mend {
            return Some(Update::Fatal(error));
        }
        self.fault = Some(error.to_string());
        None
    }

    fn on_loaded(&mut self, loaded: Loaded) -> Option<Update> {
        self.watch_sources(loaded.sources);
        // A program may have yet to build the kernel that is asked for.
        if self.run.is_some()
            && self.module.is_none()
            && loaded.input.select(&self.settings().patterns).is_err()
        {
            return None;
        }
        // A file that was whole and is now cut short is most likely still being written.
        let was_whole = self.module.as_ref().is_some_and(|old| !old.is_cut_short);
        if was_whole && loaded.input.is_cut_short {
            return self.on_load_failed(LoadError::CutShort);
        }
        if let Some(baseline) = loaded.baseline {
            let baseline = Arc::new(baseline);
            self.baseline = Some(Baseline::Module(baseline.clone()));
            self.other = Some(baseline);
        }
        // A kernel that could not be read gets another try, since the file may have been half written.
        self.figures.retain(|_, figures| figures.is_some());
        if let Some(find) = &mut self.find {
            find.hits.retain(|_, hits| !hits.is_partial);
        }
        let module = Arc::new(loaded.input.with_edits(&self.launch_edits));
        let has_same_code =
            self.as_loaded.as_ref().map(|it| it.code_key) == Some(loaded.input.code_key);
        let is_only_saved = std::mem::take(&mut self.has_just_saved) && has_same_code;
        self.as_loaded = Some(loaded.input);
        match self.accepted().cloned() {
            None => Some(self.on_first_build(module)),
            Some(accepted) if accepted.key() == module.key() => Some(self.on_same_build()),
            // The project file now says what is in view already, so the build and its baseline stay.
            Some(accepted) if is_only_saved => {
                self.follow_into(module, accepted);
                Some(Update::Module)
            }
            Some(accepted) => {
                self.on_new_build(module, accepted);
                Some(Update::Module)
            }
        }
    }

    /// Accepts the build, and opens a kernel if the user's patterns leave no choice.
    fn on_first_build(&mut self, module: Arc<Module>) -> Update {
        self.module = Some(module.clone());
        self.accept();
        let chosen = match module.select(&self.settings().patterns) {
            Ok(chosen) => chosen,
            Err(error) => return Update::Fatal(error),
        };
        if let Some(first) = chosen.first().filter(|_| !self.is_sweep()) {
            let are_builds_of_one_kernel =
                module.is_folder && chosen.iter().all(|entry| entry.name == first.name);
            if chosen.len() == 1 || are_builds_of_one_kernel {
                self.open(first.clone());
            }
        }
        Update::Module
    }

    /// The input holds the accepted build again, so a pending build is given up.
    fn on_same_build(&mut self) -> Update {
        self.fault = None;
        let ModuleState::Pending { accepted, previous } = self.state.clone() else {
            return Update::Surveyed;
        };
        self.jobs.open.stop();
        self.wanted = None;
        self.module = Some(accepted);
        self.state = ModuleState::Accepted { previous };
        Update::Module
    }

    /// Makes `module` the pending build, and follows the user's kernel into it.
    pub(super) fn on_new_build(&mut self, module: Arc<Module>, accepted: Arc<Module>) {
        if let ModuleState::Accepted { previous } = self.state.clone() {
            self.state = ModuleState::Pending {
                accepted: accepted.clone(),
                previous,
            };
        }
        self.follow_into(module, accepted);
    }

    fn follow_into(&mut self, module: Arc<Module>, accepted: Arc<Module>) {
        self.module = Some(module.clone());
        let (followed, replacing) = if let Some(wanted) = &self.wanted {
            (wanted.clone(), None)
        } else if let Some(in_view) = &self.in_view {
            (in_view.entry.clone(), Some(in_view.clone()))
        } else {
            self.accept();
            return;
        };
        match follow::successor(&followed, &accepted, &module) {
            Some(successor) => self.start_opening(successor, replacing),
            None => {
                let fault = "this kernel is not in the new build; F lists those that are";
                self.fault = Some(fault.into());
            }
        }
    }

    fn on_opened(&mut self, shown: Shown) -> Option<Update> {
        let kernel = shown.kernel.clone();
        if let Some(carry) = &shown.carry
            && carry.old.is_whole()
            && !kernel.is_whole()
        {
            self.fault = Some(LoadError::CutShort.to_string());
            return None;
        }
        // A folder grows by other kernels and other configurations too.
        let is_folder = self.module.as_ref().is_some_and(|it| it.is_folder);
        let is_as_it_was = is_folder
            && self
                .in_view
                .as_ref()
                .is_some_and(|it| it.entry.key == kernel.entry.key);
        if (self.is_pending() && !is_as_it_was) || self.builds.is_empty() {
            self.record_build(&kernel);
        }
        self.accept();
        if let Some(comparison) = &shown.comparison {
            self.remember(&comparison.old);
        }
        self.remember(&kernel);
        let figures = Some(kernel.figures.clone());
        // The survey also estimates a build that is to be ranked.
        if kernel.entry.configuration.is_none() {
            self.figures.insert(kernel.entry.key, figures);
        }
        self.in_view = Some(kernel);
        self.compared_with = shown.comparison.as_ref().map(|it| it.old.clone());
        self.start_estimating();
        Some(Update::Shown(shown))
    }

    /// The kernel in view, and its baseline.
    fn shown_where(&self, holds: fn(&Analysed) -> bool) -> Vec<Arc<Analysed>> {
        let shown = self.in_view.iter().chain(&self.compared_with);
        shown.filter(|it| holds(it)).cloned().collect()
    }

    fn start_estimating(&mut self) {
        let kernels = self.shown_where(|it| it.estimate().is_none());
        self.start_working_out(move || {
            Outcome::Estimated(
                kernels
                    .into_iter()
                    .map(|it| (it.clone(), it.work_out_estimate()))
                    .collect(),
            )
        });
    }

    fn start_pricing(&mut self) {
        let kernels = self.shown_where(|it| !it.is_priced());
        self.start_working_out(move || {
            Outcome::Priced(
                kernels
                    .into_iter()
                    .map(|it| (it.clone(), it.work_out_prices()))
                    .collect(),
            )
        });
    }

    fn start_working_out(&mut self, work: impl FnOnce() -> Outcome + Send + 'static) {
        let worker = self.worker.clone();
        self.jobs.estimate.start(move |cancel| {
            if let Ok(outcome) = cancel.interrupting(work) {
                worker.report(cancel, outcome);
            }
        });
    }

    fn note_estimate_of_build(&mut self) {
        if let Some(kernel) = &self.in_view
            && let Some(build) = self
                .builds
                .back_mut()
                .filter(|it| it.key == kernel.entry.key && it.estimated_ns.is_none())
        {
            build.estimated_ns = kernel.estimate().and_then(|it| Some(it.ok()?.ns()));
            build.rates = kernel.performance().rates();
            build.change = self
                .compared_with
                .as_ref()
                .and_then(|old| kernel.change_since(old));
        }
    }

    /// Takes `self.module` as a good build.
    fn accept(&mut self) {
        self.fault = None;
        let previous = match &self.state {
            ModuleState::Accepted { .. } => return,
            ModuleState::Empty => None,
            ModuleState::Pending { .. } => self.build_before().cloned(),
        };

        // Only the kernels of these three builds can still be shown, so the rest is forgotten.
        let mut kept: Vec<&Arc<Entry>> = Vec::new();
        for module in [&self.module, &previous, &self.other].into_iter().flatten() {
            kept.extend(&module.kernels);
        }
        let kept_keys: FxHashSet<u64> = kept.iter().map(|entry| entry.key).collect();
        self.worker.cache.retain(&kept);
        self.figures.retain(|key, _| kept_keys.contains(key));
        self.digests.retain(|key, _| kept_keys.contains(key));
        if let Some(find) = &mut self.find {
            find.hits.retain(|key, _| kept_keys.contains(key));
        }

        self.state = ModuleState::Accepted { previous };
        self.rank();
    }

    /// Adds a row to the history of builds.
    fn record_build(&mut self, kernel: &Analysed) {
        let number = self.builds.back().map_or(1, |last| last.number + 1);
        self.builds.push_back(Build {
            number,
            since_start: self.started.elapsed(),
            name: kernel.entry.name.clone(),
            figures: kernel.figures.clone(),
            key: kernel.entry.key,
            estimated_ns: None,
            rates: None,
            change: None,
        });
        if self.builds.len() > KEPT_BUILDS {
            self.builds.pop_front();
        }
    }

    /// Puts a kernel first among the recent ones.
    fn remember(&mut self, kernel: &Arc<Analysed>) {
        self.recent
            .retain(|known| !known.entry.is_same_as(&kernel.entry));
        self.recent.push_front(kernel.clone());
        self.recent.truncate(KEPT_KERNELS);
    }
}
