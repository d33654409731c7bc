//! Starts the explorer.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};

use super::args::{Look, View};
use crate::config::{self, Config, ConfigError};
use crate::load::{self, LoadError};
use crate::process;
use crate::session::{Input, Settings};
use crate::theme::{Depth, Theme};
use crate::tui::keys::Keymap;
use crate::tui::{self, Preferences};

const DEMO_CUBIN: &[u8] = include_bytes!("../../assets/demo/demo.cubin");
const DEMO_SOURCE: &str = include_str!("../../assets/demo/demo.cu");

/// The built-in sample and its source.
pub fn demo() -> (Input, &'static str) {
    (demo_input(), DEMO_SOURCE)
}

fn demo_input() -> Input {
    Input::Fixed {
        name: "demo".into(),
        bytes: DEMO_CUBIN.into(),
    }
}

pub fn run(view: View, config: &Config) -> anyhow::Result<()> {
    let mut preferences = preferences(&view.look, config)?;
    preferences.built_in_source = view.demo.then_some(DEMO_SOURCE);
    ensure!(
        io::stdout().is_terminal(),
        "the explorer needs a terminal; `cubinscope dump FILE` prints the listing as text"
    );
    // A mistyped path would otherwise go unnoticed.
    for path in &view.build_on {
        path.metadata()
            .with_context(|| path.display().to_string())?;
    }
    let name = match &view.file {
        Some(path) => path.display().to_string(),
        None => "the sample".to_string(),
    };
    let settings = Settings {
        options: view.choice.options(
            view.file.as_deref().unwrap_or(".".as_ref()),
            &view.compiler_flags,
            config,
        )?,
        input: input(view.file).with_context(|| name.clone())?,
        patterns: view.choice.kernel,
        watch: !view.look.no_watch,
        build: view.build,
        build_on: view.build_on,
        baseline: view.baseline,
        program: None,
    };
    start(settings, preferences, name)
}

/// An error is blamed on `name`.
pub fn start(settings: Settings, preferences: Preferences, name: String) -> anyhow::Result<()> {
    process::remember_start_folder();
    tui::run(settings, preferences).map_err(|error| match error {
        LoadError::Within { path, error } => anyhow!(error).context(path.display().to_string()),
        error => anyhow!(error).context(name),
    })
}

/// The sample where no file is named.
fn input(file: Option<PathBuf>) -> Result<Input, LoadError> {
    match file {
        None => Ok(demo_input()),
        // A pipe can be read only once, and is read before the screen is taken over.
        Some(path) if is_stream(&path) => Ok(Input::Fixed {
            name: load::display_name(&path),
            bytes: load::read_bytes(&path)?.into(),
        }),
        Some(path) => Ok(Input::Path(path)),
    }
}

/// Whether a path names standard input, a pipe or a device.
fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
        || path
            .metadata()
            .is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// The explorer's colours and keys. The command line overrides the config file.
pub fn preferences(look: &Look, config: &Config) -> anyhow::Result<Preferences> {
    for path in &look.source_dir {
        path.metadata()
            .with_context(|| path.display().to_string())?;
    }
    let depth = look.colours.unwrap_or_else(Depth::from_environment);
    let theme_folder = config::folder().map(|folder| folder.join("themes"));
    let themes = Theme::all(theme_folder.as_deref(), depth)?;
    let theme = match look.theme.as_ref().or(config.theme.as_ref()) {
        Some(name) => find_theme(&themes, name)?,
        None => 0,
    };
    let keymap = Keymap::new(&config.keys).map_err(|problem| ConfigError {
        path: config::path(),
        problem,
    })?;
    // crossterm reads NO_COLOR too, and would overrule --colours.
    crossterm::style::force_color_output(true);
    Ok(Preferences {
        keymap,
        themes,
        theme,
        ascii: look.ascii || config.ascii || locale_is_ascii(),
        mouse: config.mouse.unwrap_or(true),
        source_folders: look.source_dir.clone(),
        built_in_source: None,
    })
}

/// The position of the theme of this name.
fn find_theme(themes: &[Theme], name: &str) -> anyhow::Result<usize> {
    let names: Vec<&str> = themes.iter().map(|theme| theme.name.as_str()).collect();
    match names.iter().position(|known| *known == name) {
        Some(position) => Ok(position),
        None => bail!("there is no theme `{name}`; there are {}", names.join(", ")),
    }
}

/// Whether the locale names a character set other than UTF-8.
fn locale_is_ascii() -> bool {
    for variable in ["LC_ALL", "LC_CTYPE", "LANG"] {
        let locale = std::env::var(variable).unwrap_or_default();
        if !locale.is_empty() {
            return !locale.to_lowercase().replace('-', "").contains("utf8");
        }
    }
    // With no locale set, as is common over SSH and in containers, the terminal is nearly always
    // UTF-8.
    false
}
