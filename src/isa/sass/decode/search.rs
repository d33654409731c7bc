//! Searches machine code by the text of its instructions, without making a kernel of it.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::decoder::Decoder;
use super::machine_code::MachineCode;
use crate::isa::sass::text::print;
use crate::isa::text::Match;
use crate::model::InstId;

/// 2 MB. A table with room for every word of a large cubin would save only a sixth of the decoding.
const SLOTS: usize = 1 << 17;

/// What one search has learnt. Compiled code repeats itself, so most words need not be decoded again.
#[derive(Debug)]
pub struct WordSearch {
    /// The `Decoder::text_key` of words that do not match wherever they lie. A key's hash picks its
    /// slot, where it takes the place of the key before.
    misses: Vec<u128>,
}

impl Default for WordSearch {
    fn default() -> WordSearch {
        WordSearch {
            misses: vec![0; SLOTS],
        }
    }
}

impl WordSearch {
    /// The instructions whose text `is_match`. `None` if the decoder refuses a word.
    pub fn run(
        &mut self,
        code: &MachineCode,
        decoder: &Decoder,
        is_match: impl Fn(&str) -> bool,
    ) -> Option<Vec<Match>> {
        let is_known_miss = |misses: &[u128], at: InstId| {
            let key = decoder.text_key(code.word(at));
            misses[slot_of(key)] == key && !code.is_linked(at)
        };
        // In a loop of their own, the look-ups wait for memory together and not one after another.
        let candidates: Vec<InstId> = (0..code.words.len())
            .map(InstId::new)
            .filter(|&at| !is_known_miss(&self.misses, at))
            .collect();

        let mut matches = Vec::new();
        let mut scratch = String::new();
        let mut text = String::new();
        for at in candidates {
            // The word may have come earlier in this kernel.
            if is_known_miss(&self.misses, at) {
                continue;
            }
            // An instruction is large, so it is borrowed where it lies and never moved.
            let mut decoded = code.decode_unlinked(decoder, at, &mut scratch);
            let decoded = decoded.as_mut()?;
            code.link_in_place(decoded)?;
            text.clear();
            print::instruction(&decoded.inst, &mut text);
            if is_match(&text) {
                matches.push(Match {
                    addr: decoded.inst.addr,
                    text: text.clone(),
                });
            } else if !code.is_linked(at) && decoded.target.is_none() {
                let key = decoder.text_key(code.word(at));
                self.misses[slot_of(key)] = key;
            }
        }
        Some(matches)
    }
}

fn slot_of(key: u128) -> usize {
    FxBuildHasher.hash_one(key) as usize % SLOTS
}
