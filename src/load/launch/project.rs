//! The project file, `cubinscope.toml`, which keeps launches. It may come with someone else's repository,
//! so it holds no command and names no tool.

use std::path::{self, Path, PathBuf};

use serde::Deserialize;

use super::assignment::Assignment;
use super::{Launch, expression};
use crate::config::{self, ConfigError};
use crate::load::error::LoadError;
use crate::machine::GpuRow;
use crate::model::{BlockShape, Gpu, Grid, base_name, demangle};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    gpu: Option<String>,
    #[serde(default)]
    kernel: Vec<KernelInFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct KernelInFile {
    name: String,
    #[serde(default)]
    params: toml::Table,
    block: Option<Vec<Size>>,
    grid: Option<Vec<Size>>,
    shared_bytes: Option<Size>,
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
    tables: Vec<Table>,
}

/// One `[[kernel]]`.
#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    pub name: String,
    pub params: Vec<Assignment>,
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
        let Some(path) = candidates.find(|it| it.is_file()) else {
            return Ok(None);
        };
        Project::read(&path)
            .map(Some)
            .map_err(|problem| ConfigError { path, problem })
    }

    fn read(path: &Path) -> Result<Project, String> {
        let file: File = config::parse(&config::read_text(path).map_err(|it| it.to_string())?)?;
        let find_gpu = |name: String| {
            GpuRow::named(&name).ok_or(format!(
                "gpu: there is no `{name}`; `cubinscope gpus` lists them"
            ))
        };
        let mut tables = Vec::new();
        for kernel in file.kernel {
            let assignment = |(name, value): (&String, &toml::Value)| {
                let number = value
                    .as_integer()
                    .map(|it| it.to_string())
                    .or(value.as_float().map(|it| format!("{it:?}")));
                format!("{name}={}", number.unwrap_or_default())
                    .parse()
                    .map_err(|problem| format!("params: {name}: {problem}"))
            };
            tables.push(Table {
                path: path.into(),
                params: kernel
                    .params
                    .iter()
                    .map(assignment)
                    .collect::<Result<_, String>>()?,
                name: kernel.name,
                block: kernel.block,
                grid: kernel.grid,
                shared_bytes: kernel.shared_bytes,
            });
        }
        Ok(Project {
            path: path.into(),
            gpu: file.gpu.map(find_gpu).transpose()?.map(GpuRow::gpu),
            tables,
        })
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
