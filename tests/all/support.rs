//! What the tests and the benchmark share: fixtures, loading, and running the real binary.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use cubinscope::load::{Cache, LoadError, Loader, Options};
use cubinscope::model::{Kernel, Profile};
use cubinscope::process::Cancel;
use cubinscope::rules::Checked;
use cubinscope::rules::FindingKind;
use cubinscope::session::{Input, Settings};
use cubinscope::theme::{Depth, Theme};
use cubinscope::tui::Preferences;
use cubinscope::tui::keys::Keymap;
use proptest::test_runner::{Config, RngSeed};

pub const DEMO: &str = include_str!("../../assets/demo/demo.sass");

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn fixture(name: &str) -> PathBuf {
    in_repository("tests/fixtures").join(name)
}

pub fn fixture_text(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

/// The text of a gzipped fixture.
pub fn unpacked(name: &str) -> String {
    let file = std::fs::File::open(fixture(name)).unwrap();
    std::io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap()
}

/// A cubin whose first instruction has another stall, and so another content.
pub fn cubin_with_stall(stall: u8) -> Vec<u8> {
    let mut bytes = std::fs::read(fixture("walk.sm_86.cubin")).unwrap();
    let listing = fixture_text("walk.sm_86.cuobjdump.sass");
    let word = u64::from_str_radix(&listing.split("/* 0x").nth(1).unwrap()[..16], 16).unwrap();
    let field = bytes
        .windows(8)
        .position(|bytes| bytes == word.to_le_bytes())
        .unwrap()
        + 13;
    bytes[field] = bytes[field] & !0x1e | stall << 1;
    bytes
}

/// Settings for a property test that tries the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5a55),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn with_loader<T>(options: &Options, work: impl FnOnce(&Loader) -> T) -> T {
    work(&Loader {
        options,
        cache: &Cache::default(),
        cancel: &Cancel::default(),
        progress: &|_| {},
    })
}

/// A kernel, with its profile if it has one.
pub type Profiled = (Kernel, Option<Arc<Profile>>);

/// Reads every kernel of an input.
pub fn read_profiled(
    bytes: impl Into<Vec<u8>>,
    options: &Options,
) -> Result<Vec<Profiled>, LoadError> {
    with_loader(options, |loader| {
        let module = loader.open_bytes("input", bytes.into())?;
        loader.prepare(&module.kernels)?;
        let mut kernels = Vec::new();
        for entry in &module.kernels {
            kernels.push((loader.read(entry)?, loader.profile(entry)?));
        }
        Ok(kernels)
    })
}

/// The same without the profiles.
pub fn read_with(bytes: impl Into<Vec<u8>>, options: &Options) -> Result<Vec<Kernel>, LoadError> {
    let kernels = read_profiled(bytes, options)?;
    Ok(kernels.into_iter().map(|(kernel, _)| kernel).collect())
}

pub fn read(bytes: impl Into<Vec<u8>>) -> Result<Vec<Kernel>, LoadError> {
    read_with(bytes, &Options::default())
}

pub fn analyse_all(text: &str) -> Vec<Checked> {
    read(text).unwrap().into_iter().map(Checked::of).collect()
}

/// The first kernel of a listing.
pub fn analyse(text: &str) -> Checked {
    analyse_all(text).remove(0)
}

/// A whole kernel from bare lines.
pub fn kernel_of(arch: &str, body: &str) -> Checked {
    analyse(&format!("code for {arch}\nFunction : k\n{body}\n......\n"))
}

/// The positions of the instructions with a finding of this kind.
pub fn found(analysis: &Checked, kind: FindingKind) -> Vec<usize> {
    analysis
        .findings
        .iter()
        .filter(|finding| finding.kind() == kind)
        .map(|finding| finding.at.index())
        .collect()
}

/// nvdisasm's listings of the coverage kernels, with encodings and life ranges.
pub static LIFE_RANGES: LazyLock<Vec<String>> = LazyLock::new(|| {
    ["50", "70", "75", "86", "90a", "100a", "120a"]
        .map(|sm| unpacked(&format!("life-ranges/sm_{sm}.txt.gz")))
        .into()
});

/// Every kernel that ptxas compiled for the fixtures.
pub static COMPILED: LazyLock<Vec<Checked>> = LazyLock::new(|| {
    LIFE_RANGES
        .iter()
        .map(String::as_str)
        .chain([DEMO])
        .flat_map(analyse_all)
        .collect()
});

/// A session that only reads its input, once.
pub fn settings(input: Input) -> Settings {
    Settings::of(input, Options::default())
}

pub fn preferences() -> Preferences {
    let (themes, keymap) = (
        Theme::all(None, Depth::True).unwrap(),
        Keymap::new(&Default::default()).unwrap(),
    );
    Preferences {
        themes,
        theme: 0,
        keymap,
        ascii: false,
        mouse: true,
        source_folders: Vec::new(),
        built_in_source: None,
    }
}

/// The exit code, standard output and standard error of a program.
pub struct Outcome {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let out = String::from_utf8(output.stdout).unwrap();
        let err = String::from_utf8(output.stderr).unwrap();
        let Some(code) = output.status.code() else {
            panic!("{}: {err}", output.status)
        };
        Outcome { code, out, err }
    }

    /// Asserts that the exit code is 0.
    pub fn passed(self) -> Outcome {
        assert_eq!(self.code, 0, "{}{}", self.out, self.err);
        self
    }

    /// The output, as a line of JSON for each kernel.
    pub fn json(&self) -> Vec<serde_json::Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

/// The real binary, away from the user's own settings.
pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cubinscope"));
    command
        .env("XDG_CONFIG_HOME", fixture("no-such-folder"))
        .current_dir(in_repository("."));
    command
}

pub fn run<S: AsRef<OsStr>>(args: impl IntoIterator<Item = S>) -> Outcome {
    Outcome::of(command().args(args))
}

/// A temporary folder, which goes when it is dropped.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    /// Writes a file, with the folders above it, and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        std::fs::create_dir_all(self.0.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// A shell writes the script, so that no thread of this process holds it open when another runs it.
    pub fn script(&self, name: &str, body: &str) -> String {
        let text = self.write(&format!("{name}.txt"), format!("#!/bin/sh\n{body}\n"));
        Outcome::of(Command::new("install").args(["-m", "755", &text, &self.path(name)])).passed();
        self.path(name)
    }
}
