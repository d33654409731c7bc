//! What the user changes of a launch in the explorer, and how that is saved to the project file.

use std::collections::BTreeMap;
use std::path::Path;

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value};

use super::Launch;
use super::assignment::{Assignment, Number};
use crate::config;
use crate::machine::{GPUS, GpuRow};
use crate::model::{BlockShape, Declared, Grid};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Field {
    Gpu,
    Grid,
    Block,
    SharedBytes,
    /// By its position.
    Parameter(usize),
}

/// Each as it was typed, which is as its flag takes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LaunchEdits(BTreeMap<Field, String>);

impl LaunchEdits {
    pub fn get(&self, field: Field) -> Option<&String> {
        self.0.get(&field)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// An empty text takes an edit back. The error says what is expected.
    pub fn set(&mut self, field: Field, text: &str) -> Result<(), String> {
        let text = text.trim();
        match field {
            _ if text.is_empty() => {
                self.0.remove(&field);
                return Ok(());
            }
            Field::Gpu => GpuRow::named(text).map(drop).ok_or_else(|| {
                let keys: Vec<&str> = GPUS.iter().map(|it| it.key).collect();
                format!("expected one of {}", keys.join(", "))
            })?,
            Field::Grid => text.parse::<Grid>().map(drop)?,
            Field::Block => text.parse::<BlockShape>().map(drop)?,
            Field::SharedBytes => text
                .parse::<u32>()
                .map(drop)
                .or(Err("expected a number of bytes"))?,
            Field::Parameter(_) => format!("0={text}")
                .parse::<Assignment>()
                .map(drop)
                .or(Err("expected a number"))?,
        }
        self.0.insert(field, text.into());
        Ok(())
    }

    pub fn launch(&self) -> Launch {
        let text = |field| self.0.get(&field);
        Launch {
            gpu: text(Field::Gpu)
                .and_then(|it| GpuRow::named(it))
                .map(GpuRow::gpu),
            grid: text(Field::Grid).and_then(|it| it.parse().ok()),
            block: text(Field::Block).and_then(|it| it.parse().ok()),
            dynamic_shared_bytes: text(Field::SharedBytes).and_then(|it| it.parse().ok()),
        }
    }

    fn parameters(&self) -> impl Iterator<Item = (usize, &String)> {
        self.0.iter().filter_map(|(field, text)| match field {
            Field::Parameter(position) => Some((*position, text)),
            _ => None,
        })
    }

    pub(super) fn assignments(&self) -> Vec<Assignment> {
        self.parameters()
            .filter_map(|(position, text)| format!("{position}={text}").parse().ok())
            .collect()
    }

    /// Writes the edits into a project file, of which all else stays as it is, comments too. `table` names
    /// the kernel's `[[kernel]]`, which is added if there is none.
    pub fn save(&self, path: &Path, table: &str, declared: &[Declared]) -> Result<(), String> {
        let text = match path.exists() {
            true => config::read_text(path).map_err(|it| it.to_string())?,
            false => "format = 1\n".into(),
        };
        let mut file: DocumentMut = text
            .parse()
            .map_err(|it: toml_edit::TomlError| it.message().to_string())?;
        if let Some(row) = self.0.get(&Field::Gpu).and_then(|it| GpuRow::named(it)) {
            replace(&mut file["gpu"], row.key.into());
        }
        if self.0.keys().any(|&it| it != Field::Gpu) {
            let tables = file["kernel"].or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
            let tables = tables
                .as_array_of_tables_mut()
                .ok_or("`kernel` is no list of [[kernel]] tables")?;
            let has_name = |it: &Table| it.get("name").and_then(Item::as_str) == Some(table);
            if !tables.iter().any(has_name) {
                tables.push(Table::from_iter([("name", table)]));
            }
            if let Some(own) = tables.iter_mut().find(|it| has_name(it)) {
                self.write_into(own, declared);
            }
        }
        let mut saved = file.to_string();
        if text.contains("\r\n") {
            saved = saved.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        std::fs::write(path, saved).map_err(|it| it.to_string())
    }

    fn write_into(&self, table: &mut Table, declared: &[Declared]) {
        let launch = self.launch();
        for (key, sizes) in [
            ("grid", launch.grid.map(Grid::sizes)),
            ("block", launch.block.map(BlockShape::sizes)),
        ] {
            if let Some(sizes) = sizes {
                let axes = 1 + sizes.iter().rposition(|&it| it > 1).unwrap_or(0);
                replace(
                    &mut table[key],
                    Array::from_iter(sizes[..axes].iter().map(|&it| i64::from(it))).into(),
                );
            }
        }
        if let Some(bytes) = launch.dynamic_shared_bytes {
            replace(&mut table["shared-bytes"], i64::from(bytes).into());
        }
        for ((position, _), assignment) in self.parameters().zip(self.assignments()) {
            let params = table["params"].or_insert(InlineTable::new().into());
            let by_position = position.to_string();
            let name = declared
                .get(position)
                .map(|it| &it.name)
                .filter(|_| params.get(&by_position).is_none());
            let value = match assignment.value {
                Number::Integer(integer) => integer.into(),
                Number::Float(float) => float.into(),
            };
            replace(&mut params[name.unwrap_or(&by_position)], value);
        }
    }
}

/// Keeps the comment after the old value.
fn replace(item: &mut Item, mut value: Value) {
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = value.into();
}
