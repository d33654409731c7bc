//! Finds a kernel of one build in another, and the one to compare it with.

use std::sync::Arc;

use super::analysed::Analysed;
use super::state::{Baseline, Session};
use crate::diff::names::{self, KernelName};
use crate::load::{Entry, Module};

fn name_of(entry: &Entry) -> KernelName<'_> {
    KernelName {
        name: &entry.name,
        target: entry.target,
    }
}

/// Whether two kernels have the same name and are for the same chip.
fn is_namesake(one: &Entry, other: &Entry) -> bool {
    name_of(one) == name_of(other)
}

fn first_namesake<'a>(entry: &Entry, module: &'a Module) -> Option<&'a Arc<Entry>> {
    module.kernels.iter().find(|it| is_namesake(it, entry))
}

fn newest_build<'a>(entry: &Entry, folder: &'a Module) -> Option<&'a Arc<Entry>> {
    folder.kernels.iter().find(|it| it.is_build_of(entry))
}

/// Whether a folder has the kernel in other configurations too.
fn is_swept(entry: &Entry, folder: &Module) -> bool {
    let mut kernels = folder.kernels.iter();
    kernels.any(|it| is_namesake(it, entry) && it.configuration != entry.configuration)
}

/// The kernel of `to` that stands for `entry`, a kernel of `from`, going by their names.
pub fn counterpart(entry: &Entry, from: &Module, to: &Module) -> Option<Arc<Entry>> {
    // The builds of a sweep share a name, and only one of the same configuration is a fair match.
    if to.is_folder && entry.configuration.is_some() && first_namesake(entry, to).is_some() {
        return newest_build(entry, to).cloned();
    }
    // Static kernels of several files can share a name, so one from the same file comes first.
    // A report lists a kernel once for each way of launching it, so the same way comes next.
    let namesakes = to.kernels.iter().filter(|it| is_namesake(it, entry));
    let unlikeness = |it: &&Arc<Entry>| {
        let is_launched_otherwise = it.recording.is_some() && it.launch != entry.launch;
        (
            it.module != entry.module,
            is_launched_otherwise,
            it.launch_failed(),
        )
    };
    if let Some(namesake) = namesakes.min_by_key(unlikeness) {
        return Some(namesake.clone());
    }

    // The name has changed. The other kernels of `from` are paired too, so that `entry` does not
    // take the counterpart of one of them.
    let mut sought = vec![name_of(entry)];
    for other in &from.kernels {
        if !is_namesake(other, entry) {
            sought.push(name_of(other));
        }
    }
    let offered: Vec<_> = to.kernels.iter().map(|it| name_of(it)).collect();
    let position = names::pair(&offered, &sought)[0]?;
    Some(to.kernels[position].clone())
}

/// The kernel that takes the place of `entry` in the view, when the input changes from `from` to
/// `to`.
pub fn successor(entry: &Entry, from: &Module, to: &Module) -> Option<Arc<Entry>> {
    // A folder keeps old builds beside new ones, the newest first. The user may be looking at an
    // old one on purpose, so the view moves on only if a new one has appeared.
    // In a sweep it keeps to its configuration. Otherwise it follows one that is changed by hand.
    let newest_in = if is_swept(entry, from) {
        newest_build
    } else {
        first_namesake
    };
    if to.is_folder
        && let Some(newest) = newest_in(entry, to)
        && newest_in(entry, from).is_none_or(|was_newest| was_newest.key != newest.key)
    {
        return Some(newest.clone());
    }
    let successor = match unchanged(entry, to) {
        Some(unchanged) => unchanged.clone(),
        None => counterpart(entry, from, to)?,
    };
    Some(same_launch(entry, from, &successor).unwrap_or(successor))
}

/// Twins, which are equal in name and code, differ in the file that they come from.
fn unchanged<'a>(entry: &Entry, to: &'a Module) -> Option<&'a Arc<Entry>> {
    let same_code = to.kernels.iter().filter(|it| it.key == entry.key);
    same_code.min_by_key(|it| (it.name != entry.name, it.module != entry.module))
}

/// Where the user has picked one launch out of a kernel's repeats, the one of `successor` that has
/// its number.
fn same_launch(entry: &Entry, from: &Module, successor: &Entry) -> Option<Arc<Entry>> {
    let index = entry.recording.as_ref()?.first_index();
    if from.kernels.iter().any(|group| group.is_same_as(entry)) {
        return None;
    }
    let has_index =
        |it: &Arc<Entry>| it.recording.as_ref().map(|it| it.first_index()) == Some(index);
    successor.single_launches().into_iter().find(has_index)
}

impl Session {
    /// Where the user has changed the configuration by hand, the build that was in view is the one before.
    pub(super) fn configuration_before(
        &self,
        entry: &Entry,
        in_view: &Analysed,
    ) -> Option<Arc<Entry>> {
        if in_view.entry.key == entry.key {
            let before = self.compared_with.as_ref()?;
            return (before.entry.configuration != entry.configuration && self.is_pending())
                .then(|| before.entry.clone());
        }
        (in_view.entry.configuration != entry.configuration).then(|| in_view.entry.clone())
    }

    /// The kernel that `entry` is to be compared with.
    pub(super) fn baseline_of(&self, entry: &Entry) -> Option<Arc<Entry>> {
        let module = self.module.as_ref()?;
        match &self.baseline {
            Some(Baseline::Kernel(pinned)) => Some(pinned.clone()),
            Some(Baseline::Module(pinned)) => counterpart(entry, module, pinned),
            None => {
                // A folder keeps the old builds of a kernel beside the new one.
                if module.is_folder
                    && let Some(older) = module.build_before(entry)
                {
                    return Some(older.clone());
                }
                // The folder as it was before holds the same builds, and some that are newer than this.
                if module.is_folder && entry.configuration.is_some() {
                    let was_there = |it: &Arc<Entry>| it.key == entry.key;
                    if self.build_before()?.kernels.iter().any(was_there) {
                        return None;
                    }
                }
                counterpart(entry, module, self.build_before()?)
            }
        }
    }
}
