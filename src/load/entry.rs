//! What is known of a kernel before its instructions are read.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::binary::nvidia::cubin::{Cubin, Function};
use super::binary::nvidia::disassembly;
use super::folder::configuration::Configuration;
use super::hash::content_hash;
use super::launch::Launch;
use super::launch::edits::LaunchEdits;
use super::listing::amd::index::Files;
use super::listing::section::Section;
use super::options::Options;
use super::profile::code::ProfiledCode;
use super::profile::recording::Recording;
use crate::model::{Declared, Target};

#[derive(Clone, Debug)]
pub struct Entry {
    pub module: Arc<str>,
    pub name: String,
    pub target: Target,
    /// Instructions, with the padding.
    pub size: usize,
    pub registers: Option<u32>,
    pub launch: Launch,
    /// Tells the builds of a Triton kernel apart.
    pub configuration: Option<Configuration>,
    /// Its parameters, where Triton's IR has them.
    pub(super) declared: Vec<Declared>,
    /// Its file, where Triton's IR lies beside that.
    pub(super) triton_binary: Option<PathBuf>,
    /// They win over all else that is said of its launch.
    pub edits: LaunchEdits,
    /// When its file was written, for a kernel in a folder.
    pub built: Option<SystemTime>,
    /// Equal where reading gives an equal kernel. The profile is no part of it.
    pub key: u64,
    /// Equal where the machine code is, whatever its source lines.
    pub code_key: u64,
    /// What a profiler measured when this code ran. `Loader::profile` reads the counts.
    pub recording: Option<Arc<Recording>>,
    pub(super) origin: Origin,
}

/// Where a kernel's instructions are to be read from.
#[derive(Clone, Debug)]
pub(super) enum Origin {
    Sass {
        text: Arc<String>,
        section: Box<Section>,
    },
    Amd {
        text: Arc<String>,
        section: Box<Section>,
        files: Arc<Files>,
    },
    Cubin {
        cubin: Arc<Cubin>,
        /// A position in `Cubin::functions`.
        function: usize,
    },
    Profile(Arc<ProfiledCode>),
    /// A report tells of its launch, and does not hold its cubin.
    LeftOutOfReport,
}

impl Entry {
    pub(super) fn new(
        module: &Arc<str>,
        name: &str,
        target: Target,
        key: u64,
        origin: Origin,
    ) -> Entry {
        Entry {
            module: module.clone(),
            name: name.into(),
            target,
            size: 0,
            registers: None,
            launch: Launch::default(),
            configuration: None,
            declared: Vec::new(),
            triton_binary: None,
            edits: LaunchEdits::default(),
            built: None,
            key,
            code_key: key,
            recording: None,
            origin,
        }
    }

    /// Whether both have the same kernel and the same profile.
    pub fn is_same_as(&self, other: &Entry) -> bool {
        self.key == other.key && self.recording_key() == other.recording_key()
    }

    /// Whether both are builds of one kernel, for one chip and with one configuration.
    pub fn is_build_of(&self, other: &Entry) -> bool {
        self.name == other.name
            && self.target == other.target
            && self.configuration == other.configuration
    }

    pub fn recording_key(&self) -> Option<u64> {
        self.recording.as_ref().map(|recording| recording.key)
    }

    /// Occupancy depends on the launch, so the keys change with it.
    pub(super) fn set_launch(&mut self, launch: Launch) {
        self.launch = launch;
        self.key = content_hash((self.key, launch));
        self.code_key = content_hash((self.code_key, launch));
    }

    pub fn has_code(&self) -> bool {
        !matches!(self.origin, Origin::LeftOutOfReport)
    }

    /// The time of all its launches in a report.
    pub fn total_duration_ns(&self) -> Option<u64> {
        self.recording.as_ref()?.totals.duration_ns
    }

    pub fn launch_failed(&self) -> bool {
        let recording = self.recording.as_ref();
        recording.is_some_and(|recording| recording.totals.has_failed)
    }

    /// The same kernel once for each of its launches in a report; empty for any other input.
    pub fn single_launches(&self) -> Vec<Arc<Entry>> {
        let mut singles = Vec::new();
        for recording in self.recording.iter().flat_map(|it| it.split()) {
            singles.push(Arc::new(Entry {
                recording: Some(Arc::new(recording)),
                ..self.clone()
            }));
        }
        singles
    }

    /// The cubin that the kernel lies in, if it does, and its function there.
    pub(super) fn in_cubin(&self) -> Option<(&Arc<Cubin>, &Function)> {
        match &self.origin {
            Origin::Cubin { cubin, function } => Some((cubin, &cubin.functions[*function])),
            _ => None,
        }
    }

    /// The files that the line info of its cubin names.
    pub fn source_files(&self) -> Vec<PathBuf> {
        self.in_cubin()
            .map(|(cubin, _)| cubin.source_files())
            .unwrap_or_default()
    }

    /// Reading it takes a run of a vendor's tool, which is best shared with other kernels.
    pub fn needs_tool(&self, options: &Options) -> bool {
        self.in_cubin().is_some() && disassembly::needs_listing(self.target, options)
    }
}
