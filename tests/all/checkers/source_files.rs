//! Reads from a file of Rust what the tests of the structure need. It goes by tokens, so it also
//! sees inside macros.

use std::collections::BTreeMap;

use proc_macro2::{TokenStream, TokenTree};

#[derive(Default)]
pub struct SourceFile {
    /// `isa/sass/flow` for `src/isa/sass/flow.rs`.
    pub module: String,
    /// Each path that it names, from the root of the crate: `model/Inst/new`.
    pub paths: Vec<String>,
    /// The fields and methods that it uses.
    pub members: Vec<String>,
    pub strings: Vec<String>,
    /// The path that each imported name stands for.
    imported: BTreeMap<String, String>,
}

impl SourceFile {
    /// Leaves out comments, attributes and the unit tests at the end.
    pub fn parse(module: &str, text: &str) -> SourceFile {
        let code = text.split("#[cfg(test)]").next().unwrap();
        let mut file = SourceFile {
            module: module.into(),
            ..SourceFile::default()
        };
        file.read_code(code.parse().unwrap());
        file
    }

    fn read_code(&mut self, stream: TokenStream) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = after;
            match first {
                TokenTree::Ident(word) if word == "use" => {
                    let end = rest.iter().position(|it| is(it, ';')).unwrap_or(0);
                    self.read_import(Vec::new(), &rest[..end]);
                    rest = &rest[end..];
                }
                TokenTree::Ident(word) => {
                    let mut segments = vec![word.to_string()];
                    while let [one, two, TokenTree::Ident(next), after @ ..] = rest
                        && is(one, ':')
                        && is(two, ':')
                    {
                        segments.push(next.to_string());
                        rest = after;
                    }
                    if segments.len() > 1 {
                        self.paths.push(self.resolve(&segments));
                    }
                }
                TokenTree::Punct(mark) => match (mark.as_char(), rest) {
                    // An attribute, which is also what a doc comment becomes.
                    ('#', [TokenTree::Group(_), after @ ..]) => rest = after,
                    ('#', [_bang, TokenTree::Group(_), after @ ..]) => rest = after,
                    ('.', [TokenTree::Ident(member), ..]) => self.members.push(member.to_string()),
                    _ => {}
                },
                TokenTree::Group(group) => self.read_code(group.stream()),
                TokenTree::Literal(literal) => {
                    if let Some((_, quoted)) = literal.to_string().split_once('"')
                        && let Some((string, _)) = quoted.rsplit_once('"')
                    {
                        self.strings.push(string.into());
                    }
                }
            }
        }
    }

    /// Reads `a::b`, `a::b as c` or `a::{b, c::d}`, which stands after `segments`.
    fn read_import(&mut self, mut segments: Vec<String>, tokens: &[TokenTree]) {
        let mut alias = None;
        for token in tokens {
            match token {
                TokenTree::Group(group) => {
                    let list: Vec<TokenTree> = group.stream().into_iter().collect();
                    for item in list.split(|it| is(it, ',')).filter(|it| !it.is_empty()) {
                        self.read_import(segments.clone(), item);
                    }
                    return;
                }
                TokenTree::Ident(word) if word == "as" => {
                    alias = tokens.last().map(ToString::to_string);
                    break;
                }
                TokenTree::Ident(word) => segments.push(word.to_string()),
                _ => {}
            }
        }
        let path = self.resolve(&segments);
        let own_name = path.rsplit('/').next().unwrap().to_string();
        self.imported
            .insert(alias.unwrap_or(own_name), path.clone());
        self.paths.push(path);
    }

    /// A path into another crate comes out as one below this file, where no file is.
    fn resolve(&self, segments: &[String]) -> String {
        let mut path: Vec<&str> = self.module.split('/').collect();
        for (position, segment) in segments.iter().enumerate() {
            match segment.as_str() {
                "crate" => path.clear(),
                "super" => _ = path.pop(),
                "self" => {}
                name => match self.imported.get(name) {
                    Some(import) if position == 0 => path = import.split('/').collect(),
                    _ => path.push(name),
                },
            }
        }
        path.join("/")
    }
}

fn is(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(mark) if mark.as_char() == wanted)
}
