//! The rules of the source's layout: who may import whom, and who may look at assembly text.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use cubinscope::isa;
use cubinscope::load::folder::files_under;
use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::checkers::source_files::SourceFile;
use crate::support::{COMPILED, Outcome, in_repository, read, unpacked};

/// The library's files, without their unit tests.
fn library() -> Vec<SourceFile> {
    let root = in_repository("src");
    let mut files = Vec::new();
    for (path, _) in files_under(&root) {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        if let Some(module) = name.strip_suffix(".rs")
            && !["lib", "main"].contains(&module)
        {
            let text = std::fs::read_to_string(&path).unwrap();
            files.push(SourceFile::parse(module, &text));
        }
    }
    assert!(files.len() > 100);
    files
}

fn made_up(files: &[(&str, &str)]) -> Vec<SourceFile> {
    let parse = |(module, text): &(&str, &str)| SourceFile::parse(module, text);
    files.iter().map(parse).collect()
}

/// For each file, the other files that it names. An item that a file re-exports counts as its own.
fn imports(files: &[SourceFile]) -> BTreeMap<&str, BTreeSet<&str>> {
    let modules: BTreeSet<&str> = files.iter().map(|file| file.module.as_str()).collect();
    let mut imports = BTreeMap::new();
    for file in files {
        let mut imported = BTreeSet::new();
        for path in &file.paths {
            // The longest start of the path that is a file.
            let starts = path.match_indices('/').map(|(end, _)| &path[..end]);
            let mut longest_first = starts.chain([path.as_str()]).rev();
            imported.extend(longest_first.find_map(|start| modules.get(start)));
        }
        imported.remove(file.module.as_str());
        imports.insert(file.module.as_str(), imported);
    }
    imports
}

fn top_module(module: &str) -> &str {
    module.split('/').next().unwrap()
}

/// The imports from a module that comes later in `order`.
fn upward_imports(files: &[SourceFile], order: &[&str]) -> Vec<String> {
    let layer = |module| {
        order
            .iter()
            .position(|&it| it == top_module(module))
            .unwrap()
    };
    let mut found = Vec::new();
    for (module, imported) in imports(files) {
        for other in imported {
            if layer(other) > layer(module) {
                found.push(format!("{module} uses {other}"));
            }
        }
    }
    found
}

fn declared_modules() -> Vec<&'static str> {
    let lines = include_str!("../../src/lib.rs").lines();
    lines
        .filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'))
        .collect()
}

#[test]
fn a_module_uses_only_those_declared_before_it() {
    let order = declared_modules();
    assert_eq!(upward_imports(&library(), &order), [""; 0]);

    let upside_down = made_up(&[("model/inst", "use crate::{tui::App};"), ("tui", "")]);
    assert_eq!(
        upward_imports(&upside_down, &order),
        ["model/inst uses tui"]
    );
}

/// The groups of files in which each leads to every other, and that do not lie in one folder.
fn circles(files: &[SourceFile]) -> Vec<Vec<&str>> {
    let imports = imports(files);
    let mut graph = DiGraph::<&str, ()>::new();
    let nodes: BTreeMap<&str, _> = imports.keys().map(|&it| (it, graph.add_node(it))).collect();
    for (module, imported) in &imports {
        for other in imported {
            graph.add_edge(nodes[module], nodes[other], ());
        }
    }
    let mut circles = Vec::new();
    for component in tarjan_scc(&graph) {
        let folder = |&node: &NodeIndex| graph[node].rsplit_once('/').map(|(folder, _)| folder);
        let folders: BTreeSet<_> = component.iter().map(folder).collect();
        if folders.len() > 1 {
            let mut circle: Vec<&str> = component.iter().map(|&node| graph[node]).collect();
            circle.sort_unstable();
            circles.push(circle);
        }
    }
    circles
}

#[test]
fn no_circle_of_imports_leaves_its_folder() {
    assert_eq!(circles(&library()), [[""; 0]; 0]);
}

#[test]
fn a_circle_is_found_however_its_imports_are_written() {
    let with_last = |last| {
        made_up(&[
            ("a", "mod b; mod c; pub use b::B;"),
            ("a/b", "use super::c::{self, C};"),
            ("a/c", last),
            ("d", "pub mod e;"),
            ("d/e", "use crate::a::B;"),
        ])
    };
    for closing in [
        "use super::B;",
        "use crate::{d, a::{self as top}};",
        "fn f() { println!(\"{}\", crate::a::B); }",
        "use crate::d as other; fn f() { other::e::g() }",
    ] {
        let files = with_last(closing);
        assert_eq!(circles(&files)[0][..3], ["a", "a/b", "a/c"], "{closing}");
    }
    for harmless in [
        "use super::b::B;",
        "/// See [`super::B`].\npub(super) struct C;",
        "#[cfg(test)]\nmod tests { use crate::a::B; }",
    ] {
        assert!(circles(&with_last(harmless)).is_empty(), "{harmless}");
    }
}

/// The modules that read assembly text.
const READERS: [&str; 2] = ["isa", "load"];
/// The modules that show it or search it.
const VIEWERS: [&str; 2] = ["report", "tui"];
/// The functions that print an instruction.
const PRINTERS: [&str; 4] = [
    "isa/text",
    "isa/shown_text",
    "isa/mnemonic",
    "isa/register_span",
];
/// What only a reader needs: the vendors' own modules, and the tools of a parser.
const FOR_READERS: [&str; 4] = ["isa/sass", "isa/amdgcn", "isa/hex", "isa/normalise"];
/// The fields and methods of `model` that give the spelling of a part of an instruction.
const SPELLINGS: [&str; 8] = [
    "spelling",
    "spelled",
    "spellings",
    "word",
    "keyword",
    "setting",
    "suffixes",
    "has_any",
];

/// `model` prints the names of registers. These are also parts of mnemonics.
const REGISTER_FILES: [&str; 3] = ["CC", "UP", "UR"];

/// Words of the screen that are also parts of mnemonics.
const HARDWARE: [&str; 2] = ["GPU", "L2"];

/// Every mnemonic of the fixtures, and every register range or constant bank up to its bracket.
fn assembly_words() -> BTreeSet<String> {
    let mut amd = Vec::new();
    for chip in ["gfx90a", "gfx942", "gfx1100", "gfx1200"] {
        amd.extend(read(unpacked(&format!("amd/{chip}.s.gz"))).unwrap());
    }
    let mut words = BTreeSet::new();
    for kernel in COMPILED.iter().map(|analysis| &analysis.kernel).chain(&amd) {
        for inst in &kernel.insts {
            words.insert(isa::mnemonic(inst));
            for operand in isa::text(inst).split(' ') {
                if let Some((before, _)) = operand.split_once('[') {
                    words.insert(format!("{}[", before.trim_start_matches('-')));
                }
            }
        }
    }
    words
}

/// Whether a string is there to be matched with assembly: `"LDG"`, `"32I"`, `"v_dual_"` or `"c["`.
fn is_assembly(string: &str, words: &BTreeSet<String>) -> bool {
    let has_letter = string.contains(char::is_alphabetic);
    let is_plain_word = string
        .chars()
        .all(|it| it.is_lowercase() || it.is_numeric());
    string.len() > 1 && has_letter && !is_plain_word && words.iter().any(|it| it.contains(string))
}

/// Where code outside the readers takes an instruction for its text.
fn looks_into_text(files: &[SourceFile], words: &BTreeSet<String>) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for file in files {
        let module = &file.module;
        let top = top_module(module);
        if READERS.contains(&top) {
            continue;
        }
        for path in &file.paths {
            let is_printer = PRINTERS.contains(&path.as_str());
            let is_for_readers = FOR_READERS.iter().any(|start| path.starts_with(start));
            if is_for_readers || (is_printer && !VIEWERS.contains(&top)) {
                found.insert(format!("{module} uses {path}"));
            }
        }
        for member in &file.members {
            if SPELLINGS.contains(&member.as_str()) && top != "model" {
                found.insert(format!("{module} uses .{member}"));
            }
        }
        for string in &file.strings {
            let names_register = module == "model/reg" && REGISTER_FILES.contains(&string.as_str());
            let names_hardware =
                ["tui", "words"].contains(&top) && HARDWARE.contains(&string.as_str());
            if is_assembly(string, words) && !names_register && !names_hardware {
                found.insert(format!("{module} has {string:?}"));
            }
        }
    }
    found
}

#[test]
fn only_isa_and_load_look_into_the_text_of_an_instruction() {
    let words = assembly_words();
    assert_eq!(looks_into_text(&library(), &words), BTreeSet::new());

    for (module, offence) in [
        ("analysis/a", "use crate::isa; fn f() { isa::text(inst) }"),
        ("diff/a", "use crate::isa::{self, shown_text};"),
        ("tui/a", "use crate::isa::sass::parse;"),
        ("explain/a", "fn f() { inst.spelling }"),
        ("machine/a", "fn f() { inst.modifiers.spellings() }"),
        ("machine/a", "fn f() { inst.modifiers.has(\"WIDE\") }"),
        ("model/a", "fn f() { inst.name().starts_with(\"v_dual_\") }"),
        ("model/a", "fn f() { inst.name().ends_with(\"32I\") }"),
        ("model/a", "const SLOW: [&str; 1] = [\"LDG\"];"),
        ("tui/a", "fn f() { text.contains(\"c[\") }"),
    ] {
        let found = looks_into_text(&made_up(&[(module, offence)]), &words);
        assert_eq!(found.len(), 1, "{offence}");
    }
}

/// Where a module that must only state facts has a string of several words.
fn sentences(files: &[SourceFile]) -> Vec<String> {
    /// These name a hazard as the tables of latencies do, or say how a flag is written.
    const TERMS: [&str; 2] = ["model/access", "model/launch_shape"];
    let mut found = Vec::new();
    for file in files {
        let module = file.module.as_str();
        if ["model", "analysis"].contains(&top_module(module)) && !TERMS.contains(&module) {
            let is_word = |it: &&str| it.len() > 1 && it.chars().all(char::is_alphabetic);
            let phrases = file
                .strings
                .iter()
                .filter(|it| it.split(' ').filter(is_word).count() > 1);
            found.extend(phrases.map(|it| format!("{module} has {it:?}")));
        }
    }
    found
}

#[test]
fn the_model_and_the_analyses_make_no_sentences() {
    assert_eq!(sentences(&library()), [""; 0]);
    let talkative = made_up(&[("analysis/a", "fn f() { format!(\"{reg} is not written\") }")]);
    assert_eq!(sentences(&talkative).len(), 1);
}

#[test]
fn the_manual_lists_the_modules_in_their_order() {
    let manual = std::fs::read_to_string(in_repository("docs/architecture.md")).unwrap();
    let (table, _) = manual.split_once("`tests/all/structure.rs`").unwrap();
    let first_cells = table
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once("` |"));
    let listed: Vec<&str> = first_cells
        .flat_map(|(names, _)| names.split("`, `"))
        .collect();
    assert_eq!(listed, declared_modules());
}

#[test]
fn each_file_that_the_manual_names_exists() {
    let manual = std::fs::read_to_string(in_repository("docs/architecture.md")).unwrap();
    let paths = manual
        .split('`')
        .skip(1)
        .step_by(2)
        .filter(|it| it.ends_with(".rs"));
    for path in paths {
        let is_under = |root: &&str| in_repository(root).join(path).exists();
        assert!([".", "src", "src/analysis"].iter().any(is_under), "{path}");
    }
}

/// `cargo install --git URL` refuses a repository in which two packages have binaries.
#[test]
fn only_one_package_has_a_binary() {
    let mut manifests = vec![in_repository("Cargo.toml")];
    for folder in ["benches", "scripts", "tests"] {
        for (path, _) in files_under(&in_repository(folder)) {
            if path.ends_with("Cargo.toml") {
                manifests.push(path);
            }
        }
    }
    assert!(manifests.len() > 1);
    let mut binaries = Vec::new();
    for manifest in manifests {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
        let metadata = Outcome::of(cargo.arg("--manifest-path").arg(manifest))
            .passed()
            .json();
        for target in metadata[0]["packages"][0]["targets"].as_array().unwrap() {
            if target["kind"][0] == "bin" {
                binaries.push(target["name"].clone());
            }
        }
    }
    assert_eq!(binaries, ["cubinscope"]);
}
