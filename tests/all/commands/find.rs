//! `find` must give what a grep of the instructions of `dump --json` gives.

use std::collections::BTreeMap;
use std::process::Stdio;

use cubinscope::isa::sass::{Decoder, Links, MachineCode, Relocation, WordSearch};
use cubinscope::model::{Name, Target};
use regex::Regex;
use serde_json::{Value, json};

use crate::support::{Folder, command, fixture, run, unpacked};

const CUBIN: &str = "tests/fixtures/walk.sm_86.cubin";

/// Everything; opcodes; guards; reuse flags; the labels of branches; a pattern that starts like a flag.
const PATTERNS: [&str; 6] = [
    ".",
    "(?i)^(ldg|global_load|undecoded)",
    r"^@!?P\d|exec",
    r"\.reuse|vcc",
    r"\.L\w*[13579]\)?$",
    "-0x|-1",
];

/// The lines that `find --json` must print for the lines of `dump --json`.
fn grep(dump: &[Value], pattern: &str) -> Vec<Value> {
    let regex = Regex::new(pattern).unwrap();
    let mut lines = Vec::new();
    for kernel in dump {
        let mut matches = Vec::new();
        for inst in kernel["instructions"].as_array().unwrap() {
            if regex.is_match(inst["text"].as_str().unwrap()) {
                matches.push(json!({"addr": inst["addr"], "text": inst["text"]}));
            }
        }
        if !matches.is_empty() {
            let mut line = json!({"matches": matches.len(), "instructions": matches});
            for field in ["schema", "module", "name", "demangled", "arch", "addr_unit"] {
                line[field] = kernel[field].clone();
            }
            lines.push(line);
        }
    }
    lines
}

#[test]
fn matches_are_those_of_the_dump_for_every_kind_of_input() {
    let folder = Folder::new();
    let mut paths = vec![
        folder.write("gfx1100.s", unpacked("amd/gfx1100.s.gz")),
        folder.write("pasted", "@P0 LDG.E R2,  [R4.64+-0x4];\nEXIT;\n"),
        folder.write("k.csv", crate::profiles::export()),
    ];
    for name in [
        "walk.sm_86.cubin",
        "walk.sm_52.cubin",
        "walk.sm_86.nvdisasm.sass",
        "walk.sm_52.cuobjdump.sass",
        "walk.gfx90a.s",
        "walk.gfx90a.objdump.s",
        "fat/zstd.fatbin",
        "fat/libwalk.a",
    ] {
        paths.push(fixture(name).display().to_string());
    }
    folder.write("builds/k.cubin", std::fs::read(CUBIN).unwrap());
    paths.push(folder.path("builds"));

    let mut matched = BTreeMap::new();
    for path in &paths {
        let dump = run(["dump", "--json", "--decoder", "built-in", path]);
        let dump = dump.passed().json();
        for pattern in PATTERNS {
            let expected = grep(&dump, pattern);
            let found = run(["find", "--json", "--decoder", "built-in", pattern, path]);
            assert_eq!(found.json(), expected, "{pattern} in {path}");
            let code = match (
                expected.is_empty(),
                found.err.contains("could not be decoded"),
            ) {
                (false, _) => 0,
                (true, false) => 1,
                (true, true) => 2,
            };
            assert_eq!(found.code, code, "{}", found.err);
            *matched.entry(pattern).or_insert(0) += expected.len();
        }
    }
    assert!(matched.values().all(|&count| count > 0), "{matched:?}");
}

/// The addresses in a kernel of these words at which the text has `wanted` in it. `None` if a word is refused.
fn search(
    memory: &mut WordSearch,
    arch: &str,
    words: &[u128],
    links: &Links,
    wanted: &str,
) -> Option<Vec<u32>> {
    let words: Vec<[u8; 16]> = words.iter().map(|word| word.to_le_bytes()).collect();
    let code = MachineCode {
        name: "k",
        words: &words,
        links,
    };
    let decoder = Decoder::of(Target::parse(arch).unwrap()).unwrap();
    let matches = memory.run(&code, decoder, |text| text.contains(wanted))?;
    Some(matches.iter().map(|found| found.addr).collect())
}

fn addresses_with(wanted: &str, words: &[u128], links: &Links) -> Vec<u32> {
    search(&mut WordSearch::default(), "sm_86", words, links, wanted).unwrap()
}

#[test]
fn what_is_remembered_hides_no_refused_word() {
    let mut memory = WordSearch::default();
    let no_links = Links::default();
    let mut is_read = |arch, word| search(&mut memory, arch, &[word], &no_links, "EXIT").is_some();
    // `UMOV UR4, 0x0`. Volta has no uniform registers.
    let uniform_move = 0x000fe20000000000_0000000000047882;
    assert!(is_read("sm_86", uniform_move));
    assert!(!is_read("sm_70", uniform_move));
    assert!(!is_read("sm_70", 0));
}

#[test]
fn a_word_that_did_not_match_can_match_in_another_place() {
    let branch_to_itself = 0x000fc0000383ffff_fffffff000007947;
    let no_links = Links::default();
    assert_eq!(
        addresses_with(".L_x_1", &[branch_to_itself; 3], &no_links),
        [0x10]
    );

    let move_zero = 0x000fe20000000f00_0000000000047802;
    let relocation = Relocation {
        kind: 56,
        symbol: Name::new("table"),
        symbol_addr: None,
        addend: None,
    };
    let links = Links {
        relocations: [(0x10, relocation)].into(),
        ..Links::default()
    };
    assert_eq!(addresses_with("table", &[move_zero; 3], &links), [0x10]);
    assert_eq!(addresses_with("0x0", &[move_zero; 3], &links), [0, 0x20]);
}

#[test]
fn text_and_counts() {
    let demo = "assets/demo/demo.sass";
    let instructions = run(["find", "STL|SHFL", demo]).passed().out;
    let counts = run(["find", "--count", "STL|SHFL", demo]).passed().out;
    insta::assert_snapshot!("find", instructions + &counts);

    let mut expected = run(["find", "--json", "LDG", CUBIN]).json().remove(0);
    expected.as_object_mut().unwrap().remove("instructions");
    let counted = run(["find", "--json", "--count", "LDG", CUBIN]).json();
    assert_eq!(counted, [expected]);
}

#[test]
fn a_bad_expression_exits_two_and_names_the_problem() {
    let outcome = run(["find", "LDG(", CUBIN]);
    assert_eq!((outcome.code, &*outcome.out), (2, ""));
    assert!(outcome.err.contains("`LDG(`: unclosed group"));
}

#[test]
fn words_that_stay_undecoded_bring_a_warning() {
    let find = |path: &str| run(["find", "--decoder", "built-in", "EXIT", path]);
    let whole = find(CUBIN).passed();
    assert_eq!(whole.err, "");

    let old_chip = find("tests/fixtures/walk.sm_52.cubin");
    assert_eq!(old_chip.code, 2);
    assert!(old_chip.err.contains("matches may be missing"));

    // No instruction is all ones. The other words of the kernel are still searched.
    let mut bytes = std::fs::read(CUBIN).unwrap();
    let nop = 0x000fc00000000000_0000000000007918_u128.to_le_bytes();
    let start = memchr::memmem::find(&bytes, &nop).unwrap();
    bytes[start..start + nop.len()].fill(0xff);
    let folder = Folder::new();
    let damaged = find(&folder.write("walk.sm_86.cubin", bytes)).passed();
    assert_eq!(damaged.out, whole.out);
    assert!(damaged.err.contains("1 kernel could not be decoded"));
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    for (pattern, code) in [(".", 0), ("absent", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command()
            .args(["find", pattern, CUBIN])
            .stdout(Stdio::from(writer))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(code));
        assert!(output.stderr.is_empty());
    }
}
