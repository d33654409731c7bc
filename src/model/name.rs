//! Words that many instructions share, each stored once.

use std::cell::RefCell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// An opcode's name, a keyword or a symbol. Equal names point to the same entry.
#[derive(Clone, Copy, Eq)]
pub struct Name(&'static Entry);

#[derive(PartialEq, Eq)]
struct Entry {
    /// What is hashed. An address would make the order of a hash table differ in every run.
    number: usize,
    text: &'static str,
    /// For a text that starts with a separator, the words between its separators.
    words: Vec<&'static str>,
}

static EMPTY_ENTRY: Entry = Entry {
    number: 0,
    text: "",
    words: Vec::new(),
};
/// Entries are never removed. Rebuilds of a kernel use the same names, so the table stops growing.
static NAMES: LazyLock<Mutex<FxHashMap<&'static str, Name>>> = LazyLock::new(Mutex::default);

thread_local! {
    /// The names that this thread has met, so that threads seldom wait for the lock.
    static SEEN: RefCell<FxHashMap<&'static str, Name>> = RefCell::default();
}

impl Name {
    pub const EMPTY: Name = Name(&EMPTY_ENTRY);

    pub fn new(text: &str) -> Name {
        if text.is_empty() {
            return Name::EMPTY;
        }
        SEEN.with_borrow_mut(|seen| {
            if let Some(&name) = seen.get(text) {
                return name;
            }
            let name = Name::find_or_add(text);
            seen.insert(name.as_str(), name);
            name
        })
    }

    fn find_or_add(text: &str) -> Name {
        let mut names = NAMES.lock();
        if let Some(&name) = names.get(text) {
            return name;
        }
        let text: &'static str = text.to_owned().leak();
        let words = match text.chars().next() {
            Some(separator @ ('.' | ' ')) => text.split(separator).skip(1).collect(),
            _ => Vec::new(),
        };
        let number = names.len() + 1;
        let name = Name(Box::leak(Box::new(Entry {
            number,
            text,
            words,
        })));
        names.insert(text, name);
        name
    }

    pub fn as_str(self) -> &'static str {
        self.0.text
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Name) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.number.hash(state);
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

/// The list of words that qualify an opcode or an operand, in their printed order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Modifiers(Name);

impl Modifiers {
    pub const NONE: Modifiers = Modifiers(Name::EMPTY);

    /// Each word comes after its separator: `.E.64` for NVIDIA, and ` glc slc` for AMD.
    pub fn new(spelled: &str) -> Modifiers {
        debug_assert!(spelled.is_empty() || spelled.starts_with(['.', ' ']));
        Modifiers(Name::new(spelled))
    }

    pub fn is_empty(self) -> bool {
        self == Modifiers::NONE
    }

    pub fn spellings(self) -> &'static [&'static str] {
        &self.0.0.words
    }

    pub fn has(self, word: &str) -> bool {
        self.spellings().contains(&word)
    }

    pub fn has_any(self, words: &[&str]) -> bool {
        self.spellings().iter().any(|own| words.contains(own))
    }

    /// With the separators.
    pub fn spelled(self) -> &'static str {
        self.0.as_str()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_agree_on_names() {
        let elsewhere = std::thread::spawn(|| Name::new("SR_TID.X")).join().unwrap();
        assert_eq!(Name::new("SR_TID.X"), elsewhere);
        assert_ne!(Name::new("SR_TID.Y"), elsewhere);
        assert_eq!(elsewhere.as_str(), "SR_TID.X");
    }

    #[test]
    fn modifiers_are_whole_words() {
        let modifiers = Modifiers::new(".E.U16");
        assert_eq!(modifiers.spellings(), ["E", "U16"]);
        assert!(modifiers.has("U16") && !modifiers.has("U"));
        assert!(Modifiers::new("").is_empty());
    }
}
