//! Reads and colours source files and PTX, off the UI thread.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use crate::load::read_source;
use crate::process::Cancel;
use crate::theme::syntax::{Highlighter, Spans};

/// Where the text of a file comes from.
pub enum TextOrigin {
    Disk,
    /// A profiler's report, which imported it.
    Report(Arc<str>),
    /// The PTX that the kernel's cubin carries.
    Ptx(Arc<str>),
}

/// A file arrives plain at first, and again with its colours.
pub struct SourceFile {
    /// `None` where the file was not found, and empty while it is being read.
    pub lines: Option<Arc<Vec<String>>>,
    /// The colours of each line; empty until all are known.
    pub spans: Vec<Spans>,
    /// When it was last written, for a file on disk.
    pub saved: Option<SystemTime>,
    is_complete: bool,
}

impl SourceFile {
    fn uncoloured(lines: Option<Arc<Vec<String>>>) -> SourceFile {
        SourceFile {
            lines,
            spans: Vec::new(),
            saved: None,
            is_complete: false,
        }
    }
}

/// What the thread that reads a file sends.
pub struct SourceReply {
    name: Arc<str>,
    file: SourceFile,
    job: Cancel,
}

/// Where the text of a file can be found, and how a thread sends it back.
struct Reader {
    folders: Vec<PathBuf>,
    built_in: Option<&'static str>,
    send: Box<dyn Fn(SourceReply) + Send + Sync>,
}

pub struct SourceFiles {
    reader: Arc<Reader>,
    by_name: FxHashMap<Arc<str>, SourceFile>,
    /// Shared by all the threads that read for the current build.
    job: Cancel,
}

impl SourceFiles {
    /// `send` is called from other threads. Its replies have to be passed to `receive`.
    pub fn new(
        folders: Vec<PathBuf>,
        built_in: Option<&'static str>,
        send: impl Fn(SourceReply) + Send + Sync + 'static,
    ) -> SourceFiles {
        SourceFiles {
            reader: Arc::new(Reader {
                folders,
                built_in,
                send: Box::new(send),
            }),
            by_name: FxHashMap::default(),
            job: Cancel::default(),
        }
    }

    pub fn get(&self, name: &str) -> Option<&SourceFile> {
        self.by_name.get(name)
    }

    pub fn is_idle(&self) -> bool {
        self.by_name.values().all(|file| file.is_complete)
    }

    /// Drops every file, since after a rebuild they may have changed too.
    pub fn forget(&mut self) {
        self.job.cancel();
        self.job = Cancel::default();
        self.by_name.clear();
    }

    pub fn receive(&mut self, reply: SourceReply) {
        if !reply.job.is_cancelled() {
            self.by_name.insert(reply.name, reply.file);
        }
    }

    /// Starts to read a file, unless it has been asked for before.
    pub fn request(&mut self, name: &Arc<str>, origin: TextOrigin) {
        if self.by_name.contains_key(name) {
            return;
        }
        let still_empty = SourceFile::uncoloured(Some(Arc::default()));
        self.by_name.insert(name.clone(), still_empty);
        let reader = self.reader.clone();
        let name = name.clone();
        let job = self.job.clone();
        std::thread::spawn(move || reader.read(&name, &origin, &job));
    }
}

impl Reader {
    fn read(&self, name: &Arc<str>, origin: &TextOrigin, job: &Cancel) {
        let mut saved = None;
        let lines = match (origin, self.built_in) {
            (TextOrigin::Report(text) | TextOrigin::Ptx(text), _) => Some(split_lines(text)),
            (TextOrigin::Disk, Some(text)) => Some(split_lines(text)),
            (TextOrigin::Disk, None) => self.find(name).and_then(|path| {
                saved = path.metadata().and_then(|file| file.modified()).ok();
                Some(split_lines(&read_source(&path)?))
            }),
        };
        let send = |file| {
            (self.send)(SourceReply {
                name: name.clone(),
                file,
                job: job.clone(),
            });
        };
        send(SourceFile {
            saved,
            ..SourceFile::uncoloured(lines.clone())
        });

        let grammar = if matches!(origin, TextOrigin::Ptx(_)) {
            "PTX"
        } else if name.ends_with(".py") {
            "Python"
        } else {
            "C++"
        };
        let spans = match &lines {
            Some(lines) => highlight(lines, grammar, job),
            None => Vec::new(),
        };
        send(SourceFile {
            lines,
            spans,
            saved,
            is_complete: true,
        });
    }

    /// The path as it was compiled, or else its longest tail that lies under one of the folders.
    fn find(&self, name: &str) -> Option<PathBuf> {
        if is_readable(Path::new(name)) {
            return Some(name.into());
        }
        let mut parts: Vec<&str> = name.split(['/', '\\']).collect();
        parts.retain(|part| !part.is_empty());
        for skipped in 0..parts.len() {
            let tail = parts[skipped..].join("/");
            for folder in &self.folders {
                let path = folder.join(&tail);
                if is_readable(&path) {
                    return Some(path);
                }
            }
        }
        None
    }
}

fn is_readable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file())
}

fn split_lines(text: &str) -> Arc<Vec<String>> {
    let lines = text.lines().map(|line| line.replace('\t', "    "));
    Arc::new(lines.collect())
}

/// The colours of each line, or of the first few if the job is cancelled.
fn highlight(lines: &[String], grammar: &str, job: &Cancel) -> Vec<Spans> {
    let mut highlighter = Highlighter::new(grammar);
    let mut spans = Vec::new();
    for line in lines {
        if job.is_cancelled() {
            break;
        }
        spans.push(highlighter.line(line));
    }
    spans
}
