//! Mutates real words, and holds all that the decoder accepts against `nvdisasm -b`. Compiled code
//! uses few values of each field, so this finds what millions of real words do not.
//!
//! CUBINSCOPE_SEED and CUBINSCOPE_MUTANTS (for each chip) make it search further.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::process::Command;

use cubinscope::isa;
use cubinscope::isa::sass::Decoder;
use cubinscope::model::Target;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rayon::prelude::*;

use crate::decoder::cubins::{CUBINS, newest_toolkit, printed_line};
use crate::support::{Folder, Outcome};
use crate::vendor::bin;

const NOP: u128 = 0x000f_c000_0000_0000_0000_0000_0000_7918;
/// Sets neither barrier. nvdisasm rejects a barrier on some opcodes, such as a write barrier on a store.
/// The decoder shows the barriers as they are, so nvdisasm gets each word without them.
const NO_BARRIERS: u128 = 0x3f << 110;
/// It also rejects a wait on some.
const WAIT_MASK: u128 = 0x3f << 116;
static ALL_BITS: Range<u32> = 0..128;
/// Most of a form's variety lies here, so half of all flips do.
static MODIFIER_BITS: Range<u32> = 58..92;
/// The first bits of the fields that usually hold a register.
const REGISTER_FIELDS: [u32; 4] = [16, 24, 32, 64];

fn setting(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

fn text_of(decoder: &Decoder, word: u128, position: usize) -> Option<String> {
    let decoded = decoder.decode(word, 16 * position as u32, &mut String::new())?;
    Some(isa::text(&decoded.inst).into())
}

/// An instruction's text without its guard and its numbers: `LDG.E.64 R, desc[UR][R.+]`.
fn spelling(text: &str) -> String {
    let mut words = text.split(' ').skip_while(|word| word.starts_with('@'));
    let mut spelling = words.next().unwrap().to_owned() + " ";
    let is_part_of_number = |c: &char| matches!(c, '0'..='9' | 'a'..='f' | 'x');
    spelling.extend(words.flat_map(str::chars).filter(|c| !is_part_of_number(c)));
    spelling
}

/// The words that mutants are made from: one for each spelling of each opcode. A mutant with a new
/// spelling joins them, so the search reaches forms that no compiler emits.
#[derive(Default)]
struct Parents {
    /// By the low 12 bits, so that a rare opcode is tried as often as a common one.
    by_opcode: BTreeMap<u16, Vec<u128>>,
    opcodes: Vec<u16>,
    spellings: BTreeSet<(u16, String)>,
}

impl Parents {
    fn offer(&mut self, word: u128, text: &str) {
        let opcode = word as u16 & 0xfff;
        if self.spellings.insert((opcode, spelling(text))) {
            if !self.by_opcode.contains_key(&opcode) {
                self.opcodes.push(opcode);
            }
            self.by_opcode.entry(opcode).or_default().push(word);
        }
    }

    fn pick(&self, random: &mut TestRng) -> u128 {
        one_of(&self.by_opcode[&one_of(&self.opcodes, random)], random)
    }
}

fn one_of<T: Copy>(items: &[T], random: &mut TestRng) -> T {
    items[random.next_u32() as usize % items.len()]
}

/// Flips one to three bits. Some also get a value that nvdisasm may spell specially, such as RZ or 1.
fn mutate(mut word: u128, random: &mut TestRng) -> u128 {
    for _ in 0..one_of(&[1, 2, 3], random) {
        let bits = one_of(&[&ALL_BITS, &MODIFIER_BITS], random);
        word ^= 1 << (bits.start + random.next_u32() % bits.len() as u32);
    }
    let mut set =
        |start: u32, mask: u128, value: u128| word = word & !(mask << start) | value << start;
    match random.next_u32() % 8 {
        0 => set(
            one_of(&REGISTER_FIELDS, random),
            0xff,
            one_of(&[0, 0x3f, 0xff], random),
        ),
        1 => {
            let power_of_two = 1 << (random.next_u32() % 32);
            let values = [0, 1, power_of_two, 0xffff_ffff, random.next_u32()];
            set(32, 0xffff_ffff, one_of(&values, random).into());
        }
        _ => {}
    }
    word
}

/// Distinct mutants that the decoder accepts. Their ancestors are the words of every chip, since a
/// form that is claimed for too many chips shows only on a word that this one never has.
fn accepted_mutants(
    decoder: &Decoder,
    real_words: &BTreeSet<u128>,
    count: usize,
    random: &mut TestRng,
) -> Vec<u128> {
    let mut parents = Parents::default();
    for &word in real_words {
        if let Some(text) = text_of(decoder, word, 0) {
            parents.offer(word, &text);
        }
    }
    let mut mutants = BTreeSet::new();
    while mutants.len() < count {
        let word = mutate(parents.pick(random), random);
        if let Some(text) = text_of(decoder, word, 0) {
            parents.offer(word, &text);
            mutants.insert(word);
        }
    }
    mutants.into_iter().collect()
}

/// For each word, nvdisasm's text or else what became of it.
fn nvdisasm_texts(target: Target, words: &[u128]) -> Vec<String> {
    let folder = Folder::new();
    let mut texts = vec!["no line".to_owned(); words.len()];
    let words: Vec<u128> = words
        .iter()
        .map(|word| word & !WAIT_MASK | NO_BARRIERS)
        .collect();
    let mut legal = words.clone();
    loop {
        let bytes: Vec<u8> = legal.iter().flat_map(|word| word.to_le_bytes()).collect();
        let chip = target.to_string().replace("sm_", "SM");
        let mut nvdisasm = Command::new(bin(newest_toolkit(target)).join("nvdisasm"));
        let outcome = Outcome::of(nvdisasm.args(["-b", &chip, &folder.write("words", bytes)]));
        if outcome.code == 0 {
            for line in outcome.out.lines().filter_map(printed_line) {
                let position = line.addr as usize / 16;
                if legal[position] == words[position] {
                    texts[position] = line.text;
                }
            }
            return texts;
        }
        // One illegal word stops all output, but the complaints give its address.
        let before = legal.clone();
        for complaint in outcome.err.lines() {
            if let Some((reason, rest)) = complaint.split_once(" at address 0x") {
                let position = usize::from_str_radix(&rest[..8], 16).unwrap() / 16;
                texts[position] = reason.into();
                legal[position] = NOP;
            }
        }
        assert!(legal != before, "{target}: {}", outcome.err);
    }
}

/// A line for each word on which the two disagree.
fn disagreements(target: Target, real_words: &BTreeSet<u128>) -> Vec<String> {
    let decoder = Decoder::of(target).unwrap();
    let mut seed = [0; 32];
    seed[..8].copy_from_slice(&(setting("CUBINSCOPE_SEED", 1) as u64).to_le_bytes());
    seed[8..10].copy_from_slice(&target.sm().unwrap().to_le_bytes());
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
    let count = setting("CUBINSCOPE_MUTANTS", 20_000);
    let words = accepted_mutants(decoder, real_words, count, &mut random);

    let mut faults = Vec::new();
    for (position, theirs) in nvdisasm_texts(target, &words).into_iter().enumerate() {
        let word = words[position];
        let ours = text_of(decoder, word, position).unwrap();
        if ours != theirs {
            faults.push(format!("{target} {word:032x}: {ours}  BUT  {theirs}"));
        }
    }
    faults
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn nvdisasm_reads_every_accepted_mutant_the_same() {
    let targets: BTreeSet<Target> = CUBINS.iter().map(|cubin| cubin.target).collect();
    let mut by_spelling = BTreeMap::new();
    for cubin in CUBINS.iter() {
        for line in cubin.lines() {
            by_spelling.insert((cubin.target, spelling(&line.text)), line.word);
        }
    }
    let real_words: BTreeSet<u128> = by_spelling.into_values().collect();
    let faults: Vec<String> = targets
        .par_iter()
        .flat_map(|&target| disagreements(target, &real_words))
        .collect();
    for fault in &faults {
        println!("{fault}");
    }
    assert_eq!(faults.len(), 0);
}
