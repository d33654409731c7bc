//! Asks the system for file events, and turns them into hints of where to look.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use crate::load::folder::is_passed_over;

/// A watched folder, and where it really lies.
#[derive(Clone, PartialEq, Eq)]
struct Tree {
    root: PathBuf,
    real_path: PathBuf,
    inode: u64,
}

impl Tree {
    fn of(root: &Path) -> Option<Tree> {
        let metadata = fs::metadata(root).ok().filter(fs::Metadata::is_dir)?;
        Some(Tree {
            root: root.into(),
            real_path: fs::canonicalize(root).ok()?,
            inode: metadata.ino(),
        })
    }

    /// An event's path as a scan of the root would spell it. `None` for one that a scan would skip.
    fn place_of(&self, path: &Path) -> Option<PathBuf> {
        let below = path.strip_prefix(&self.real_path).ok()?;
        (!below.iter().any(is_passed_over)).then(|| self.root.join(below))
    }
}

/// Where the system gives no events, or a folder cannot be watched, polling is left.
pub struct Events {
    wake: SyncSender<()>,
    /// The files and folders inside the trees that events have named.
    hints: Arc<Mutex<BTreeSet<PathBuf>>>,
    /// Events arrive for as long as these are kept.
    around_roots: Option<RecommendedWatcher>,
    inside_trees: Option<RecommendedWatcher>,
    trees: Vec<Tree>,
}

impl Events {
    /// Sends on `wake` when something happens.
    pub fn new(wake: SyncSender<()>) -> Events {
        Events {
            wake,
            hints: Arc::default(),
            around_roots: None,
            inside_trees: None,
            trees: Vec::new(),
        }
    }

    /// Watches the folders that hold the roots. That is quick, and is needed again after each change,
    /// since a watch ends when its folder is replaced.
    pub fn watch_around(&mut self, roots: &BTreeSet<PathBuf>) {
        self.around_roots = self.subscribe(|_| {});
        if let Some(watcher) = &mut self.around_roots {
            for folder in folders_above(roots) {
                let _ = watcher.watch(&folder, RecursiveMode::NonRecursive);
            }
        }
    }

    /// The places that may have changed since the last call: each root that is no folder, and what
    /// events have named inside the others. A folder that is new or replaced is named as a whole.
    pub fn take_hints(&mut self, roots: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let mut hints = std::mem::take(&mut *self.hints.lock());
        let mut trees = Vec::new();
        let mut is_any_replaced = false;
        for root in roots {
            match Tree::of(root) {
                Some(tree) => {
                    // A new folder can have the inode of the old one, whose removal is an event.
                    is_any_replaced |= hints.contains(root);
                    trees.push(tree);
                }
                None => {
                    hints.insert(root.clone());
                }
            }
        }
        if is_any_replaced || trees != self.trees {
            hints.extend(trees.iter().map(|tree| tree.root.clone()));
            self.watch_inside(trees);
        }
        hints
    }

    /// This takes a system call for each subfolder.
    fn watch_inside(&mut self, trees: Vec<Tree>) {
        self.trees = trees.clone();
        let hints = self.hints.clone();
        self.inside_trees = self.subscribe(move |event| {
            let mut hints = hints.lock();
            for tree in &trees {
                if event.need_rescan() {
                    hints.insert(tree.root.clone());
                }
                hints.extend(event.paths.iter().filter_map(|path| tree.place_of(path)));
            }
        });
        if let Some(watcher) = &mut self.inside_trees {
            for tree in &self.trees {
                let _ = watcher.watch(&tree.real_path, RecursiveMode::Recursive);
            }
        }
    }

    fn subscribe(&self, note: impl Fn(Event) + Send + 'static) -> Option<RecommendedWatcher> {
        // The default mask has file opens, so that each reload would be an event.
        let config = notify::Config::default()
            .with_event_kinds(EventKindMask::CORE)
            .with_follow_symlinks(false);
        let wake = self.wake.clone();
        let on_event = move |event: notify::Result<Event>| {
            if let Ok(event) = event {
                note(event);
            }
            let _ = wake.try_send(());
        };
        RecommendedWatcher::new(on_event, config).ok()
    }
}

/// The nearest folder that exists above each root and, for a link, above its target too.
///
/// A watch follows an inode, so a file that is replaced must be watched through its folder.
fn folders_above(roots: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    for root in roots {
        let places = [path::absolute(root), fs::canonicalize(root)];
        for place in places.into_iter().flatten() {
            if let Some(folder) = place.ancestors().skip(1).find(|above| above.is_dir()) {
                folders.insert(folder.to_path_buf());
            }
        }
    }
    folders
}
