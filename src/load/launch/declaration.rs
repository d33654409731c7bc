//! The names of a kernel's parameters and constants. A cubin has none, so they are read from its source.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use regex::Regex;

use super::expression::{self, is_in_name};
use crate::load::error::LoadError;
use crate::load::file::read_bytes;
use crate::load::listing::text::decode_text;
use crate::model::{Kernel, base_name, demangle};

/// A constant may be defined by others, to this depth.
const DEEPEST_DEFINITION: usize = 4;

pub struct Declaration<'a> {
    symbol: String,
    file: Option<Arc<str>>,
    compiler_flags: &'a [String],
    /// It is read only when a name is asked for.
    source: OnceCell<Option<Source>>,
}

struct Source {
    /// Without comments.
    text: String,
    parameters: Vec<String>,
    template_parameters: Vec<String>,
}

impl<'a> Declaration<'a> {
    pub fn of(kernel: &Kernel, compiler_flags: &'a [String]) -> Declaration<'a> {
        Declaration {
            symbol: kernel.name.clone(),
            file: kernel
                .sources
                .first()
                .and_then(|chain| Some(chain.last()?.file.clone())),
            compiler_flags,
            source: OnceCell::new(),
        }
    }

    fn source(&self) -> Option<&Source> {
        self.source
            .get_or_init(|| Source::read(Path::new(&**self.file.as_ref()?), &self.symbol))
            .as_ref()
    }

    pub fn position_of(&self, name: &str) -> Result<Option<usize>, LoadError> {
        let source = self.source().ok_or_else(|| {
            LoadError::Launch(format!(
                "the parameter `{name}` cannot be placed, since the source of {} was not found; build with -lineinfo, or give its position",
                base_name(&self.symbol)
            ))
        })?;
        Ok(source.parameters.iter().position(|it| it == name))
    }

    /// A template argument, a `-D` flag, or a `#define` or a constant of the source that is defined once.
    pub fn constant(&self, name: &str) -> Option<f64> {
        self.constant_within(name, DEEPEST_DEFINITION)
    }

    fn constant_within(&self, name: &str, depth: usize) -> Option<f64> {
        let depth = depth.checked_sub(1)?;
        let text = self
            .template_argument(name)
            .or_else(|| self.flag(name))
            .or_else(|| self.definition(name))?;
        expression::evaluate(&text, &|name| self.constant_within(name, depth)).ok()
    }

    fn template_argument(&self, name: &str) -> Option<String> {
        let position = self
            .source()?
            .template_parameters
            .iter()
            .position(|it| it == name)?;
        let demangled = demangle(&self.symbol);
        let argument = *items(demangled.split_once('<')?.1).get(position)?;
        // A demangler spells numbers as `(unsigned int)128` or `128u`.
        Some(
            argument
                .rsplit(')')
                .next()?
                .trim()
                .trim_end_matches(['u', 'l'])
                .into(),
        )
    }

    fn flag(&self, name: &str) -> Option<String> {
        let value = |flag: &'a String| {
            flag.trim_start_matches("-D")
                .strip_prefix(name)?
                .strip_prefix('=')
        };
        self.compiler_flags
            .iter()
            .rev()
            .find_map(value)
            .map(String::from)
    }

    fn definition(&self, name: &str) -> Option<String> {
        let name = regex::escape(name);
        let pattern = format!(
            r"#\s*define\s+{name}[ \t]+([^\n]+)|\bconst(?:expr)?\b[^;(){{}}]*\b{name}\s*=([^;,>]+)[;,]"
        );
        let pattern = Regex::new(&pattern).ok()?;
        let mut values = pattern
            .captures_iter(&self.source()?.text)
            .filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str().trim()));
        let first = values.next()?;
        values.all(|it| it == first).then(|| first.into())
    }
}

impl Source {
    fn read(path: &Path, symbol: &str) -> Option<Source> {
        let bytes = path.is_file().then(|| read_bytes(path).ok())??;
        let comments = Regex::new(r"//[^\n]*|(?s:/\*.*?\*/)").ok()?;
        let text = comments.replace_all(&decode_text(bytes), " ").into_owned();
        let name = regex::escape(base_name(symbol).rsplit("::").next()?);
        let pattern =
            format!(r"(?:\btemplate\s*<([^;{{}}]*?))?\b__global__\b[^;{{}}]*?\b{name}\s*\(");
        let found = Regex::new(&pattern).ok()?.captures(&text)?;
        let parameters = names(&text[found.get(0)?.end()..]);
        let template_parameters = found.get(1).map_or(Vec::new(), |it| names(it.as_str()));
        Some(Source {
            parameters,
            template_parameters,
            text,
        })
    }
}

/// The items of a list whose opening bracket has been passed.
fn items(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let (mut depth, mut start) = (0, 0);
    for (position, letter) in text.char_indices() {
        match letter {
            '(' | '<' | '[' => depth += 1,
            ')' | '>' | ']' if depth > 0 => depth -= 1,
            ',' | ')' | '>' if depth == 0 => {
                items.push(&text[start..position]);
                start = position + 1;
                if letter != ',' {
                    break;
                }
            }
            _ => {}
        }
    }
    items
}

/// The name that each item of a list of parameters declares.
fn names(text: &str) -> Vec<String> {
    let name = |item: &str| {
        let declared = item.split(['=', '[']).next().unwrap_or(item).trim_end();
        declared
            .rsplit(|it| !is_in_name(it))
            .next()
            .unwrap_or_default()
            .to_string()
    };
    items(text).into_iter().map(name).collect()
}
