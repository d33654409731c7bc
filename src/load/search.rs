//! Finds the instructions whose text matches a regular expression, with no analysis.

use parking_lot::Mutex;
use regex::{Regex, RegexBuilder};

use super::binary::nvidia::disassembly::decoder_for;
use super::cache::Cache;
use super::context::Context;
use super::entry::Entry;
use super::error::LoadError;
use super::read;
use crate::isa::sass::WordSearch;
use crate::isa::{self, Match};
use crate::model::Kernel;

#[derive(Debug, thiserror::Error)]
#[error("bad regular expression `{pattern}`: {problem}")]
pub struct BadRegex {
    pattern: String,
    pub problem: String,
}

/// One regular expression, which any number of threads may search for at once.
#[derive(Debug)]
pub struct Search {
    regex: Regex,
    /// A thread takes one of these for each kernel, and then puts it back.
    idle_searchers: Mutex<Vec<Searcher>>,
}

#[derive(Debug)]
struct Searcher {
    /// A copy, since threads that share one wait for each other.
    regex: Regex,
    word_search: WordSearch,
}

/// What a search has found in one kernel.
#[derive(Debug, Default)]
pub struct Found {
    /// By ascending address.
    pub matches: Vec<Match>,
    /// See `Kernel::addrs_are_indices`.
    pub addrs_are_indices: bool,
    /// Some words could not be decoded, so more may match.
    pub is_partial: bool,
}

impl Search {
    pub fn new(pattern: &str) -> Result<Search, BadRegex> {
        Search::build(pattern, &RegexBuilder::new(pattern))
    }

    /// Ignores case unless the pattern has a capital letter, as `less -i` does.
    pub fn with_smart_case(pattern: &str) -> Result<Search, BadRegex> {
        let has_capital = pattern.contains(char::is_uppercase);
        Search::build(
            pattern,
            RegexBuilder::new(pattern).case_insensitive(!has_capital),
        )
    }

    fn build(pattern: &str, builder: &RegexBuilder) -> Result<Search, BadRegex> {
        match builder.build() {
            Ok(regex) => Ok(Search {
                regex,
                idle_searchers: Mutex::default(),
            }),
            Err(error) => {
                // The lines before the last only repeat the pattern.
                let message = error.to_string();
                let problem = message.lines().last().unwrap_or_default();
                Err(BadRegex {
                    pattern: pattern.into(),
                    problem: problem.trim_start_matches("error: ").into(),
                })
            }
        }
    }

    pub fn regex(&self) -> &Regex {
        &self.regex
    }

    pub(super) fn in_kernel(
        &self,
        context: &Context,
        cache: &Cache,
        entry: &Entry,
    ) -> Result<Found, LoadError> {
        let idle = self.idle_searchers.lock().pop();
        let mut searcher = idle.unwrap_or_else(|| Searcher {
            regex: self.regex.clone(),
            word_search: WordSearch::default(),
        });
        let found = match searcher.in_words(context, entry)? {
            Some(matches) => Found {
                matches,
                ..Found::default()
            },
            None => searcher.in_instructions(&read::kernel(context, cache, entry)?),
        };
        self.idle_searchers.lock().push(searcher);
        Ok(found)
    }
}

impl Searcher {
    /// The quick way. `None` unless the kernel is in a cubin, and the built-in decoder reads all of it.
    fn in_words(
        &mut self,
        context: &Context,
        entry: &Entry,
    ) -> Result<Option<Vec<Match>>, LoadError> {
        let Some((cubin, function)) = entry.in_cubin() else {
            return Ok(None);
        };
        let Some(decoder) = decoder_for(cubin.target, context.options) else {
            return Ok(None);
        };
        let bytes = cubin.bytes()?;
        let code = cubin.machine_code(function, &bytes[function.code.clone()])?;
        let is_match = |text: &str| self.regex.is_match(text);
        Ok(self.word_search.run(&code, decoder, is_match))
    }

    fn in_instructions(&self, kernel: &Kernel) -> Found {
        let mut matches = Vec::new();
        for inst in &kernel.insts {
            let text = isa::text(inst);
            if self.regex.is_match(&text) {
                matches.push(Match {
                    addr: inst.addr,
                    text: text.into_owned(),
                });
            }
        }
        Found {
            matches,
            addrs_are_indices: kernel.addrs_are_indices,
            is_partial: !kernel.is_decoded(),
        }
    }
}
