//! The user's settings, from `config.toml` in the XDG place.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The version of config and theme files that this release reads. A file may leave it out.
const FORMAT: i64 = 1;

#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct ConfigError {
    pub path: PathBuf,
    pub problem: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub theme: Option<String>,
    pub ascii: bool,
    pub mouse: Option<bool>,
    /// For each action that is named, the keys that replace its own.
    pub keys: BTreeMap<String, Vec<String>>,
    /// For each tool that is named, the program to run.
    pub tools: BTreeMap<String, PathBuf>,
}

/// `$XDG_CONFIG_HOME/cubinscope`, or else `~/.config/cubinscope`.
pub fn folder() -> Option<PathBuf> {
    let base = match env::var_os("XDG_CONFIG_HOME").map(PathBuf::from) {
        // The XDG specification says to ignore a relative path.
        Some(path) if path.is_absolute() => path,
        _ => env::home_dir()
            .filter(|home| home.is_absolute())?
            .join(".config"),
    };
    Some(base.join("cubinscope"))
}

/// Where the config file is, or would be.
pub fn path() -> PathBuf {
    folder().unwrap_or_default().join("config.toml")
}

/// Reads TOML after its `format` has been checked, since a newer one may not fit `T`.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let mut table = toml::from_str::<toml::Table>(text).map_err(|error| error.to_string())?;
    if let Some(format) = table.remove("format")
        && format.as_integer() != Some(FORMAT)
    {
        return Err(format!(
            "format {format} is not known to this release, which reads format {FORMAT}"
        ));
    }
    table
        .try_into::<T>()
        .map_err(|error| error.to_string().trim_end().replace('\n', " "))
}

/// Reads a file as UTF-8, or as its byte order mark says, since some editors write one.
pub fn read_text(path: &Path) -> io::Result<String> {
    let bytes = fs::read(path)?;
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}

impl Config {
    /// Reads the user's file, or gives the defaults where there is none.
    pub fn load() -> Result<Config, ConfigError> {
        if folder().is_none() {
            return Ok(Config::default());
        }
        let path = path();
        let config = match read_text(&path) {
            Ok(text) => parse(&text),
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Ok(Config::default()),
                _ => Err(error.to_string()),
            },
        };
        config.map_err(|problem| ConfigError { path, problem })
    }
}
