//! The list of an input's kernels, and how to pick from it.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHasher;

use super::binary::nvidia::cubin::Cubin;
use super::entry::{Entry, Origin};
use super::error::LoadError;
use super::folder::configuration::FailedBuild;
use super::hash::content_hash;
use super::launch::edits::LaunchEdits;
use super::launch::project::Project;
use super::listing::amd::index::Index;
use super::listing::section::Section;
use crate::model::{Target, base_name, demangle};

#[derive(Clone, Debug)]
pub struct Module {
    pub name: Arc<str>,
    pub kernels: Vec<Arc<Entry>>,
    /// The last kernel lacks the line that should close it.
    pub is_cut_short: bool,
    /// Kernels of one name are builds of one kernel, the newest first.
    pub is_folder: bool,
    /// For a report, a hash of its first launch, which stays the same while the profiler adds more.
    pub first_launch: Option<u64>,
    /// Some of its machine code could not be read, and a warning says which.
    pub lacks_code: bool,
    /// llvm-objdump could not decode all of it.
    pub has_refused_words: bool,
    /// What was left out, and why.
    pub warnings: Vec<String>,
    /// Of a sweep.
    pub failed_builds: Vec<FailedBuild>,
    /// What `key` would be with no project file.
    pub code_key: u64,
}

impl Module {
    pub(super) fn empty(name: &str) -> Module {
        Module {
            name: name.into(),
            kernels: Vec::new(),
            is_cut_short: false,
            is_folder: false,
            first_launch: None,
            lacks_code: false,
            has_refused_words: false,
            warnings: Vec::new(),
            failed_builds: Vec::new(),
            code_key: 0,
        }
    }

    /// `edits` go by a kernel's name without template arguments.
    pub fn with_edits(&self, edits: &BTreeMap<String, LaunchEdits>) -> Module {
        let mut module = self.clone();
        for entry in module.kernels.iter_mut().filter(|_| !edits.is_empty()) {
            if let Some(edits) = edits.get(&base_name(&entry.name)) {
                let entry = Arc::make_mut(entry);
                entry.key = content_hash((entry.key, edits));
                entry.edits = edits.clone();
            }
        }
        module
    }

    /// Makes each kernel a new build where the project file has changed.
    pub fn under(mut self, project: Option<&Project>) -> Module {
        self.code_key = self.key();
        for (entry, project) in self
            .kernels
            .iter_mut()
            .filter_map(|it| Some((it, project?)))
        {
            Arc::make_mut(entry).key = content_hash((entry.key, project.key));
        }
        self
    }

    /// Notes that some machine code could not be read.
    pub(super) fn leave_out(&mut self, warning: String) {
        self.warnings.push(warning);
        self.lacks_code = true;
    }

    /// Takes in the kernels and the warnings of a part of the input.
    pub(super) fn append(&mut self, part: Module) {
        self.kernels.extend(part.kernels);
        self.warnings.extend(part.warnings);
        self.lacks_code |= part.lacks_code;
        self.is_cut_short |= part.is_cut_short;
        self.has_refused_words |= part.has_refused_words;
    }

    /// Joins the parts of one input, each with its name. One that cannot be read is left out with a
    /// warning. Where no part has a kernel, the error is that of the first.
    pub(super) fn of_parts(
        name: &str,
        parts: impl IntoIterator<Item = (String, Result<Module, LoadError>)>,
    ) -> Result<Module, LoadError> {
        let mut module = Module::empty(name);
        let mut first_error = None;
        for (name, part) in parts {
            match part {
                Ok(part) => module.append(part),
                Err(error) if error.stops_all_work() => return Err(error),
                Err(error) => {
                    // Nobody misses the code that they have not asked for.
                    if !matches!(error, LoadError::NoSuchArchitecture { .. }) {
                        module.append(Module::left_out(&name, &error));
                    }
                    first_error = first_error.or(Some(error));
                }
            }
        }
        match first_error {
            Some(error) if module.kernels.is_empty() => Err(error),
            _ => Ok(module),
        }
    }

    /// No kernels, and a warning for why a part of an input has none.
    pub(super) fn left_out(name: &str, error: &LoadError) -> Module {
        let mut module = Module::empty(name);
        module.warnings.push(format!("{name} is left out: {error}"));
        module.lacks_code = error.may_hide_kernels();
        module
    }

    /// False where a verdict on its kernels would not hold for the whole input.
    pub fn is_whole(&self) -> bool {
        !self.lacks_code && !self.is_cut_short
    }

    pub(super) fn of_cubin(name: &str, cubin: Cubin) -> Module {
        let mut module = Module::empty(name);
        let cubin = Arc::new(cubin);
        for (position, function) in cubin.functions.iter().enumerate() {
            let code_key = content_hash((function.code_key, &function.resources));
            let key = content_hash((code_key, cubin.line_key));
            let origin = Origin::Cubin {
                cubin: cubin.clone(),
                function: position,
            };
            module.kernels.push(Arc::new(Entry {
                size: cubin.instruction_count(function),
                registers: function.resources.registers,
                code_key,
                ..Entry::new(&module.name, &function.name, cubin.target, key, origin)
            }));
        }
        module
    }

    pub(super) fn of_sass(name: &str, text: String, sections: &[Section]) -> Module {
        Module::of_listing(
            name,
            text,
            sections,
            Target::Unnamed(None),
            |text, section| Origin::Sass { text, section },
        )
    }

    pub(super) fn of_amd(name: &str, text: String, index: Index) -> Module {
        let files = Arc::new(index.files);
        Module::of_listing(
            name,
            text,
            &index.sections,
            Target::Gfx(None),
            |text, section| Origin::Amd {
                text,
                section,
                files: files.clone(),
            },
        )
    }

    /// A kernel for each section. `unstated` is the target of those that name none.
    fn of_listing(
        name: &str,
        text: String,
        sections: &[Section],
        unstated: Target,
        origin: impl Fn(Arc<String>, Box<Section>) -> Origin + Sync,
    ) -> Module {
        let mut module = Module::empty(name);
        let text = Arc::new(text);
        let entry = |section: &Section| {
            let body = &text[section.body.clone()];
            let key = content_hash((body, &section.name, &section.resources, section.target));
            let target = section.target.unwrap_or(unstated);
            let origin = origin(text.clone(), Box::new(section.clone()));
            Arc::new(Entry {
                size: section.instructions,
                registers: section
                    .resources
                    .registers
                    .map(|it| target.vector_registers(it, &section.resources)),
                ..Entry::new(&module.name, &section.name, target, key, origin)
            })
        };
        module.kernels = sections.par_iter().map(entry).collect();
        module.is_cut_short = sections.last().is_some_and(|last| last.is_cut_short);
        module
    }

    /// Equal where one module can stand in for the other: their kernels and profiles are all
    /// equal, and kernels that are read from a file on demand lie at the same places in it.
    pub fn key(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.failed_builds
            .iter()
            .for_each(|it| it.error.hash(&mut hasher));
        for entry in &self.kernels {
            let place = entry.in_cubin().and_then(|(cubin, _)| cubin.place_key());
            (entry.key, entry.recording_key(), place).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Whether both have their profile from one run of the profiler, and list the same kernels
    /// as far as the shorter goes.
    pub fn is_same_run_as(&self, other: &Module) -> bool {
        let mut side_by_side = self.kernels.iter().zip(&other.kernels);
        self.first_launch.is_some()
            && self.first_launch == other.first_launch
            && side_by_side.all(|(one, other)| one.name == other.name)
    }

    /// The distinct architectures, oldest first.
    pub fn targets(&self) -> Vec<Target> {
        let targets: BTreeSet<Target> = self.kernels.iter().map(|entry| entry.target).collect();
        targets.into_iter().collect()
    }

    /// False for a build in a folder that a later one of the same configuration has replaced.
    pub fn is_newest(&self, entry: &Entry) -> bool {
        let newest = self.kernels.iter().find(|it| it.is_build_of(entry));
        entry.configuration.is_none() || newest.is_none_or(|it| it.key == entry.key)
    }

    /// In a folder, the build of a kernel that came before this one, with the same configuration.
    pub fn build_before(&self, entry: &Entry) -> Option<&Arc<Entry>> {
        if !self.is_folder {
            return None;
        }
        let builds = self.kernels.iter().filter(|it| it.is_build_of(entry));
        builds.skip_while(|it| it.key != entry.key).nth(1)
    }

    /// A plain number such as `sm_103` keeps all that is meant for that chip. One with a suffix keeps
    /// just its own code, if there is any.
    pub(super) fn keep_architecture(&mut self, wanted: Target) -> Result<(), LoadError> {
        let present = self.targets();
        if matches!(wanted, Target::Sm(_, Some(_))) && present.contains(&wanted) {
            self.kernels.retain(|entry| entry.target == wanted);
        } else {
            self.kernels
                .retain(|entry| entry.target.is_meant_for(wanted));
        }
        if self.kernels.is_empty() {
            return Err(LoadError::no_such_architecture(wanted, present));
        }
        Ok(())
    }

    /// The positions of the kernels whose symbol is `pattern`. Where there is none, of those that
    /// have it in their mangled or demangled name.
    pub fn matching(&self, pattern: &str) -> Vec<usize> {
        let exact = self.positions(|name| name == pattern);
        if !exact.is_empty() {
            return exact;
        }
        self.positions(|name| name.contains(pattern) || demangle(name).contains(pattern))
    }

    fn positions(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<usize> {
        (0..self.kernels.len())
            .filter(|&position| is_wanted(&self.kernels[position].name))
            .collect()
    }

    /// The kernels that any pattern matches, in their own order. No pattern picks all.
    pub fn select(&self, patterns: &[String]) -> Result<Vec<Arc<Entry>>, LoadError> {
        if patterns.is_empty() {
            return Ok(self.kernels.clone());
        }
        let mut chosen = BTreeSet::new();
        for pattern in patterns {
            let found = self.matching(pattern);
            if found.is_empty() {
                return Err(LoadError::NoSuchKernel {
                    pattern: pattern.clone(),
                });
            }
            chosen.extend(found);
        }
        Ok(chosen.iter().map(|&at| self.kernels[at].clone()).collect())
    }
}
