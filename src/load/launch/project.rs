//! The project file, `cubinscope.toml`, which keeps launches and limits. It may come with someone else's repository,
//! so it holds no command and names no tool.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::assignment::Assignment;
use super::{Launch, expression};
use crate::config::{self, ConfigError};
use crate::load::error::LoadError;
use crate::load::hash::content_hash;
use crate::machine::GpuRow;
use crate::model::{BlockShape, Gpu, Grid, base_name, demangle};
use crate::rules::FindingKind;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: Option<IgnoredAny>,
    gpu: Option<Spanned<String>>,
    #[serde(default)]
    deny: Vec<Spanned<String>>,
    #[serde(default)]
    allow: Vec<Spanned<String>>,
    #[serde(default)]
    kernel: Vec<KernelInFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct KernelInFile {
    name: String,
    #[serde(default)]
    params: BTreeMap<String, Spanned<toml::Value>>,
    block: Option<Vec<Size>>,
    grid: Option<Vec<Size>>,
    shared_bytes: Option<Size>,
    #[serde(default)]
    deny: Vec<Spanned<String>>,
    #[serde(default)]
    allow: Vec<Spanned<String>>,
    max_registers: Option<u32>,
    max_spill_bytes: Option<u32>,
}

/// What `check` holds a kernel to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub deny: Vec<FindingKind>,
    /// Their findings step back, as minor ones do.
    pub allow: Vec<FindingKind>,
    pub max_registers: Option<u32>,
    /// Stores and reloads together.
    pub max_spill_bytes: Option<u32>,
}

impl Limits {
    /// These, and what a more general place says of the rest.
    pub fn over(&self, general: &Limits) -> Limits {
        let joined = |own: &[FindingKind], others: &[FindingKind], overruled: &[FindingKind]| {
            let others = others.iter().filter(|it| !overruled.contains(it));
            own.iter().chain(others).copied().collect()
        };
        Limits {
            deny: joined(&self.deny, &general.deny, &self.allow),
            allow: joined(&self.allow, &general.allow, &self.deny),
            max_registers: self.max_registers.or(general.max_registers),
            max_spill_bytes: self.max_spill_bytes.or(general.max_spill_bytes),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a whole number, or an expression in quotes"
)]
enum Size {
    Number(u32),
    Expression(String),
}

#[derive(Debug)]
pub struct Project {
    pub path: PathBuf,
    pub gpu: Option<Gpu>,
    /// Changes with what the file says, and not with its comments or its layout.
    pub key: u64,
    /// For all kernels.
    limits: Limits,
    tables: Vec<Table>,
}

/// One `[[kernel]]`.
#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    pub name: String,
    pub params: Vec<Assignment>,
    limits: Limits,
    block: Option<Vec<Size>>,
    grid: Option<Vec<Size>>,
    shared_bytes: Option<Size>,
}

impl Project {
    pub const FILE_NAME: &str = "cubinscope.toml";

    /// The nearest one at or above the input, or else the working folder.
    pub fn find(input: &Path) -> Result<Option<Project>, ConfigError> {
        let starts = [input, Path::new(".")].map(|it| path::absolute(it).unwrap_or_default());
        let mut candidates = starts
            .iter()
            .flat_map(|it| it.ancestors())
            .map(|it| it.join(Project::FILE_NAME));
        candidates
            .find(|it| it.is_file())
            .map(|it| Project::read(&it))
            .transpose()
    }

    pub fn read(path: &Path) -> Result<Project, ConfigError> {
        let text = config::read_text(path).map_err(|it| it.to_string());
        let project = text.and_then(|text| Project::parse(path, &text));
        project.map_err(|problem| ConfigError {
            path: path.into(),
            problem,
        })
    }

    fn parse(path: &Path, text: &str) -> Result<Project, String> {
        let at = |offset: usize, problem: &str| {
            let line = 1 + text.bytes().take(offset).filter(|&it| it == b'\n').count();
            format!("line {line}: {problem}")
        };
        let located =
            |error: toml::de::Error| at(error.span().map_or(0, |it| it.start), error.message());
        let contents: toml::Table = toml::from_str(text).map_err(located)?;
        config::parse::<IgnoredAny>(text)?;
        let file: File = toml::from_str(text).map_err(located)?;

        let unknown = |name: &Spanned<String>, what: &str, command: &str| {
            at(
                name.span().start,
                &format!("there is no {what} `{name}`; `cubinscope {command}` lists them"),
            )
        };
        let kinds = |names: &[Spanned<String>]| -> Result<Vec<FindingKind>, String> {
            let kind = |name: &Spanned<String>| {
                FindingKind::named(name.as_ref()).ok_or_else(|| unknown(name, "kind", "explain"))
            };
            names.iter().map(kind).collect()
        };
        let limits = |deny: &[Spanned<String>], allow: &[Spanned<String>]| match allow
            .iter()
            .find(|it| deny.contains(it))
        {
            Some(both) => Err(at(
                both.span().start,
                &format!("`{both}` is both denied and allowed"),
            )),
            None => Ok(Limits {
                deny: kinds(deny)?,
                allow: kinds(allow)?,
                ..Limits::default()
            }),
        };
        let assignment = |(name, value): (&String, &Spanned<toml::Value>)| {
            let number = match value.as_ref() {
                toml::Value::Integer(integer) => integer.to_string(),
                toml::Value::Float(float) => format!("{float:?}"),
                _ => String::new(),
            };
            let fail = |problem| at(value.span().start, &format!("params: {name}: {problem}"));
            format!("{name}={number}").parse().map_err(fail)
        };
        let mut tables = Vec::new();
        for kernel in file.kernel {
            tables.push(Table {
                path: path.into(),
                params: kernel
                    .params
                    .iter()
                    .map(assignment)
                    .collect::<Result<_, String>>()?,
                limits: Limits {
                    max_registers: kernel.max_registers,
                    max_spill_bytes: kernel.max_spill_bytes,
                    ..limits(&kernel.deny, &kernel.allow)?
                },
                name: kernel.name,
                block: kernel.block,
                grid: kernel.grid,
                shared_bytes: kernel.shared_bytes,
            });
        }
        let gpu = |name: Spanned<String>| {
            GpuRow::named(name.as_ref()).ok_or_else(|| unknown(&name, "GPU", "gpus"))
        };
        Ok(Project {
            path: path.into(),
            gpu: file.gpu.map(gpu).transpose()?.map(GpuRow::gpu),
            key: content_hash(contents.to_string()),
            limits: limits(&file.deny, &file.allow)?,
            tables,
        })
    }

    pub fn limits_for(&self, symbol: &str) -> Limits {
        self.table_for(symbol)
            .map_or_else(|| self.limits.clone(), |it| it.limits.over(&self.limits))
    }

    /// The names of the tables that set a limit.
    pub fn limited_names(&self) -> impl Iterator<Item = &str> {
        let is_limited = |it: &&Table| {
            it.limits
                != Limits {
                    allow: it.limits.allow.clone(),
                    ..Limits::default()
                }
        };
        self.tables
            .iter()
            .filter(is_limited)
            .map(|it| it.name.as_str())
    }

    /// The first table with the kernel's very name, or else the first with a part of it.
    pub fn table_for(&self, symbol: &str) -> Option<&Table> {
        let (base, demangled) = (base_name(symbol), demangle(symbol));
        let exact = self
            .tables
            .iter()
            .find(|it| it.name == symbol || it.name == base);
        exact.or_else(|| {
            self.tables
                .iter()
                .find(|it| symbol.contains(&it.name) || demangled.contains(&it.name))
        })
    }
}

impl Table {
    pub fn launch(
        &self,
        symbol: &str,
        value_of: &dyn Fn(&str) -> Option<f64>,
    ) -> Result<Launch, LoadError> {
        let fail = |key: &str, problem: String| {
            LoadError::Launch(format!(
                "{}: the {key} of {}: {problem}",
                self.path.display(),
                base_name(symbol)
            ))
        };
        let evaluate = |key: &str, size: &Size| match size {
            Size::Number(number) => Ok(*number),
            Size::Expression(text) => {
                let value = expression::evaluate(text, value_of)
                    .map_err(|it| fail(key, format!("in `{text}`, {it}")))?;
                let is_whole = f64::from(value as u32) == value;
                is_whole.then_some(value as u32).ok_or_else(|| {
                    fail(
                        key,
                        format!("`{text}` is {value}; round it with ceil() or floor()"),
                    )
                })
            }
        };
        let axes = |key: &str, sizes: &[Size]| {
            let mut axes = [1; 3];
            for (axis, size) in sizes.iter().enumerate() {
                *axes
                    .get_mut(axis)
                    .ok_or_else(|| fail(key, "it has over three sizes".into()))? =
                    evaluate(key, size)?;
            }
            Ok::<_, LoadError>(axes)
        };
        let impossible = |key: &str, axes: [u32; 3]| fail(key, format!("no GPU can run {axes:?}"));
        let mut launch = Launch::default();
        if let Some(sizes) = &self.block {
            let axes = axes("block", sizes)?;
            launch.block = Some(BlockShape::new(axes).ok_or_else(|| impossible("block", axes))?);
        }
        if let Some(sizes) = &self.grid {
            let axes = axes("grid", sizes)?;
            launch.grid = Some(Grid::new(axes).ok_or_else(|| impossible("grid", axes))?);
        }
        launch.dynamic_shared_bytes = self
            .shared_bytes
            .as_ref()
            .map(|it| evaluate("shared-bytes", it))
            .transpose()?;
        Ok(launch)
    }
}
