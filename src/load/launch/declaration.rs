//! The names of a kernel's parameters and constants. A cubin has none, so they are read from its source.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::expression::{self, is_in_name};
use crate::load::error::LoadError;
use crate::load::file::read_source;
use crate::model::{Declared, Kernel, base_name, demangle};

/// A constant may be defined by others, to this depth.
const DEEPEST_DEFINITION: usize = 4;

static COMMENTS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"//[^\n]*|(?s:/\*.*?\*/)").ok());

pub struct Declaration<'a> {
    symbol: String,
    file: Option<Arc<str>>,
    compiler_flags: &'a [String],
    /// Those of a Triton kernel, which has no such source.
    from_ir: &'a [Declared],
    source: OnceCell<Option<Source>>,
}

struct Source {
    /// Without comments.
    text: String,
    parameters: Vec<Declared>,
    template_parameters: Vec<String>,
}

impl<'a> Declaration<'a> {
    pub fn of(
        kernel: &Kernel,
        from_ir: &'a [Declared],
        compiler_flags: &'a [String],
    ) -> Declaration<'a> {
        Declaration {
            symbol: kernel.name.clone(),
            file: kernel
                .sources
                .first()
                .and_then(|chain| Some(chain.last()?.file.clone())),
            compiler_flags,
            from_ir,
            source: OnceCell::new(),
        }
    }

    fn source(&self) -> Option<&Source> {
        self.source
            .get_or_init(|| Source::read(Path::new(&**self.file.as_ref()?), &self.symbol))
            .as_ref()
    }

    /// Empty where they are not known.
    pub fn parameters(&self) -> &[Declared] {
        match self.from_ir {
            [] => self.source().map_or(&[], |it| &it.parameters),
            from_ir => from_ir,
        }
    }

    pub fn position_of(&self, name: &str) -> Result<Option<usize>, LoadError> {
        if self.from_ir.is_empty() && self.source().is_none() {
            return Err(LoadError::Launch(format!(
                "the parameter `{name}` cannot be placed, since the source of {} was not found; build with -lineinfo, or give its position",
                base_name(&self.symbol)
            )));
        }
        Ok(self.parameters().iter().position(|it| it.name == name))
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
        let text = COMMENTS
            .as_ref()?
            .replace_all(&read_source(path)?, " ")
            .into_owned();
        let base = base_name(symbol);
        let name = base.rsplit("::").next()?;
        let mentions = text.match_indices(name).filter_map(|(start, _)| {
            let (before, after) = (&text[..start], &text[start + name.len()..]);
            let head = before.rsplit([';', '{', '}']).next()?;
            let list = after.trim_start().strip_prefix('(')?;
            (!before.ends_with(is_in_name)).then_some((head, list))
        });
        // A macro may hide `__global__`. A function is declared before it is called.
        let marked = mentions.clone().find(|it| it.0.contains("__global__"));
        let (head, list) = marked.or_else(|| mentions.clone().next())?;
        let declared = |item: &str| Declared {
            name: name_in(item),
            is_pointer: item.contains(['*', '[']),
            lacks_hint: false,
        };
        let parameters = items(list)
            .into_iter()
            .filter(|it| !it.trim().is_empty())
            .map(declared)
            .collect();
        let template = head
            .rsplit_once("template")
            .and_then(|(_, it)| it.trim_start().strip_prefix('<'));
        let template_parameters = template.map_or(Vec::new(), |it| {
            items(it).into_iter().map(name_in).collect()
        });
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

/// The name that an item of a list of parameters declares.
fn name_in(item: &str) -> String {
    // The name of a pointer to an array stands in brackets.
    let declared = item
        .split(['=', '['])
        .next()
        .unwrap_or(item)
        .trim_end_matches([')', ' ', '\t', '\r', '\n']);
    declared
        .rsplit(|it| !is_in_name(it))
        .next()
        .unwrap_or_default()
        .into()
}
