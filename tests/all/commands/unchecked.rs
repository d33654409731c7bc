//! A pass of `check` means that the denied kinds were checked: every rule, on every kind of input.

use std::collections::BTreeMap;
use std::fmt::Write;

use cubinscope::isa;
use cubinscope::model::{Inst, Kernel, Target};
use cubinscope::rules::{FindingKind, Language};
use serde_json::{Value, json};

use crate::inputs::dialects;
use crate::support::{Folder, Outcome, command, fixture, in_repository, read, run};
use crate::vendor;

/// Runs with no vendor's tool in reach.
fn bare(args: &[&str]) -> Outcome {
    Outcome::of(command().args(args).arg("--decoder=built-in"))
}

fn check(input: impl AsRef<[u8]>, flags: &[&str]) -> Outcome {
    let folder = Folder::new();
    bare(&[&["check", &folder.write("input", input)], flags].concat())
}

fn word(high: u64, low: u64, stall: u64, barrier: u64) -> u128 {
    let control = stall << 41 | 1 << 45 | barrier << 46 | 7 << 49;
    u128::from(high | control) << 64 | u128::from(low)
}

fn words_of(kernel: &Kernel) -> Vec<u8> {
    let words = kernel.insts.iter().map(|it| it.encoding.as_u128().unwrap());
    words.flat_map(u128::to_le_bytes).collect()
}

/// A cubin in which a kernel has these words from its instruction `at` on.
fn patched(cubin: &[u8], kernel: &Kernel, at: usize, words: &[u128]) -> Vec<u8> {
    let start = memchr::memmem::find(cubin, &words_of(kernel)).unwrap() + 16 * at;
    let new: Vec<u8> = words.iter().flat_map(|it| it.to_le_bytes()).collect();
    let mut cubin = cubin.to_vec();
    cubin[start..start + new.len()].copy_from_slice(&new);
    cubin
}

/// `walk`, with a start that has each fault and each leftover that no compiler makes.
fn with_seeded_faults() -> Vec<u8> {
    const NONE: u64 = 7;
    let words = [
        word(0x800, 0x0204_7984, 2, 0),                // LDS R4, [R2]
        word(0, 0x04_0405_7221, 1, NONE),              // FADD R5, R4, R4
        word(0, 0x05_0506_7221, 6, NONE),              // FADD R6, R5, R5
        word(0x07f1_e0ff, 0x04_0202_7210, 15, NONE),   // IADD3 R2, P0, R2, R4, RZ
        word(0x03f0_6270, 0x5c00_0200_7a0c, 15, NONE), // ISETP.GE.AND P0, PT, R2, c[0x0][0x170], PT
        word(0x007f_e4ff, 0x05_0303_7210, 6, NONE),    // IADD3.X R3, R3, R5, RZ, P0, !PT
        word(0xf00, 0x06_0006_7202, 6, NONE),          // MOV R6, R6
        word(0xf00, 0x06_0008_7202, 6, NONE),          // MOV R8, R6
        word(0x02, 0x04_080a_7223, 6, NONE),           // FFMA R10, R8, R4, R2
        word(0, 0x05_050c_7221, 6, NONE),              // FADD R12, R5, R5
        word(0x800, 0x0a_0300_7388, 6, NONE),          // STS [R3], R10
        word(0x0380_0000, 0x794d, 5, NONE),            // EXIT
    ];
    let cubin = std::fs::read(fixture("walk.sm_86.cubin")).unwrap();
    patched(&cubin, &read(&*cubin).unwrap()[0], 0, &words)
}

/// For each kind that needs no estimate, but for `unknown-instruction`, a cubin and the kernel in it that has such a finding.
fn seeds() -> BTreeMap<&'static str, (Vec<u8>, Kernel)> {
    let mut cubins = vec![with_seeded_faults()];
    for path in [
        "tests/fixtures/costs.sm_86.cubin",
        "tests/fixtures/costs.sm_90a.cubin",
        "assets/demo/demo.cubin",
    ] {
        cubins.push(std::fs::read(in_repository(path)).unwrap());
    }
    let mut seeds = BTreeMap::new();
    for cubin in cubins {
        let lines = check(&cubin, &["--json"]).passed().json();
        for (line, kernel) in lines.iter().zip(read(&*cubin).unwrap()) {
            for finding in line["findings"].as_array().unwrap() {
                let kind = FindingKind::named(finding["kind"].as_str().unwrap()).unwrap();
                let seed = || (cubin.clone(), kernel.clone());
                seeds.entry(kind.name()).or_insert_with(seed);
            }
        }
    }
    let needs_estimate =
        |kind| (FindingKind::ContendedAtomic..=FindingKind::LowOccupancy).contains(&kind);
    seeds.retain(|name, _| !FindingKind::named(name).is_some_and(needs_estimate));
    assert_eq!(
        seeds.len(),
        FindingKind::all().filter(|&it| !needs_estimate(it)).count() - 1,
        "{:?}",
        seeds.keys()
    );
    seeds
}

/// The text with each branch's target as an address.
fn text_of(kernel: &Kernel, inst: &Inst, base: u32) -> String {
    let text = isa::text(inst);
    match (text.split_once("`("), &*inst.flow.targets) {
        (Some((head, _)), &[target]) => format!("{head}{:#x}", base + kernel.insts[target].addr),
        (Some((head, _)), _) => format!("{head}0x0"),
        _ => text.into(),
    }
}

/// As cuobjdump prints it.
fn listing(kernel: &Kernel, arch: &str, has_words: bool) -> String {
    let mut text = format!("code for {arch}\nFunction : k\n");
    for inst in &kernel.insts {
        write!(text, "/*{:04x}*/ {} ;", inst.addr, text_of(kernel, inst, 0)).unwrap();
        if has_words {
            let word = inst.encoding.as_u128().unwrap();
            write!(
                text,
                " /* {:#018x} */\n/* {:#018x} */",
                word as u64,
                word >> 64
            )
            .unwrap();
        }
        text.push('\n');
    }
    text + "..........\n"
}

fn export(kernel: &Kernel) -> String {
    const BASE: u32 = 0x7000_0000;
    let mut text = "Address,Source\n".to_string();
    for inst in &kernel.insts {
        writeln!(
            text,
            "{:#x},\"{}\"",
            BASE + inst.addr,
            text_of(kernel, inst, BASE)
        )
        .unwrap();
    }
    text
}

/// The listing with 40 loops, one inside the other, behind its code.
fn with_deep_nest(kernel: &Kernel) -> String {
    const DEPTH: u32 = 40;
    let mut text = listing(kernel, &kernel.target.to_string(), false).replace("..........\n", "");
    let start = 16 * kernel.insts.len() as u32;
    let heads = (0..DEPTH).map(|_| "NOP".to_string());
    let latches = (0..DEPTH)
        .rev()
        .map(|depth| format!("@P0 BRA {:#x}", start + 16 * depth));
    for (line, position) in heads.chain(latches).chain(["EXIT".into()]).zip(0..) {
        writeln!(text, "/*{:04x}*/ {line} ;", start + 16 * position).unwrap();
    }
    text.replacen("EXIT", &format!("BRA {start:#x}"), 1) + "..........\n"
}

/// One kernel in every form that can be opened, each with the flags that it needs.
fn forms(cubin: &[u8], kernel: &Kernel) -> Vec<(String, Vec<u8>, Vec<String>)> {
    let arch = kernel.target.to_string();
    let pick = vec!["--kernel".to_string(), kernel.name.clone()];
    let mut unlisted = cubin.to_vec();
    let number = if cubin[8] < 8 { 48 } else { 49 };
    unlisted[number] = 130;
    let mut forms = vec![
        ("cubin".into(), cubin.to_vec(), pick.clone()),
        ("unlisted cubin".into(), unlisted, pick.clone()),
    ];
    for at in (0..kernel.code().len()).step_by(kernel.code().len() / 4) {
        let damaged = patched(cubin, kernel, at, &[u128::MAX]);
        forms.push((format!("undecoded word {at}"), damaged, pick.clone()));
    }
    let whole = listing(kernel, &arch, true);
    let mut texts = vec![
        ("cuobjdump", whole.clone()),
        ("cuobjdump with no words", listing(kernel, &arch, false)),
        ("unlisted chip", listing(kernel, "sm_130", true)),
        ("old chip", listing(kernel, "sm_61", false)),
        ("no chip", whole.split_once('\n').unwrap().1.into()),
        ("export", export(kernel)),
        ("nest past the limit", with_deep_nest(kernel)),
    ];
    if kernel.insts.iter().all(|it| it.flow.callee().is_none()) {
        texts.extend(dialects(kernel));
    }
    for (name, text) in texts {
        forms.push((name.into(), text.clone().into(), Vec::new()));
        if !text.starts_with("code for") {
            let flags = vec!["--arch".into(), arch.clone()];
            forms.push((format!("{name} with --arch"), text.into(), flags));
        }
    }
    forms
}

#[test]
fn no_seeded_fault_passes_in_any_form_of_nvidias_code() {
    let mut exits = BTreeMap::new();
    for (kind, (cubin, kernel)) in seeds() {
        for (form, input, flags) in forms(&cubin, &kernel) {
            let mut args = vec!["--deny", kind, "--json"];
            args.extend(flags.iter().map(String::as_str));
            let checked = check(input, &args);
            let case = format!("{kind} in {form}: {}", checked.err);
            match checked.code {
                1 => assert_ne!(checked.json()[0]["violations"], json!([]), "{case}"),
                2 => {
                    let line = checked.json().pop().expect(&case);
                    let unchecked = line["unchecked"].as_array().expect(&case);
                    let own = unchecked.iter().find(|it| it["kind"] == kind).expect(&case);
                    let why = own["why"].as_str().unwrap();
                    assert!(
                        checked.err.contains(why.split("; and ").next().unwrap()),
                        "{case}"
                    );
                }
                _ => panic!("it passed: {case}"),
            }
            assert!(form != "cubin" || checked.code == 1, "{case}");
            *exits.entry(checked.code).or_insert(0) += 1;
        }
    }
    println!("{exits:?}");
    assert!(exits[&1] > 100 && exits[&2] > 50, "{exits:?}");
}

#[test]
fn an_unknown_instruction_passes_in_no_form() {
    let cubin = std::fs::read(fixture("walk.sm_86.cubin")).unwrap();
    let kernel = read(&*cubin).unwrap().remove(0);
    for (form, input, flags) in forms(&cubin, &kernel).into_iter().skip(1) {
        let input = match String::from_utf8(input) {
            Ok(text) => text.replacen("MUFU.RCP", "FROB.RCP", 1).into(),
            Err(binary) => binary.into_bytes(),
        };
        // The instruction could be of any kind.
        for (kind, code) in [
            ("unknown-instruction", 1),
            ("spill", 2),
            ("missing-wait", 2),
        ] {
            let mut args = vec!["--deny", kind];
            args.extend(flags.iter().map(String::as_str));
            let checked = check(&input, &args);
            assert_eq!(checked.code, code, "{kind} in {form}: {}", checked.err);
        }
    }
}

/// Each kind that AMD's code can have, with the exit code that it gets on gfx942.
const AMD_SEEDS: [(&str, i32, &str); 15] = [
    ("missing-wait", 1, "ds_read_b32 v1, v0|ds_write_b32 v0, v1"),
    (
        "short-stall",
        1,
        "v_mfma_f32_4x4x1_16b_f32 v[0:3], v4, v5, v[0:3]|ds_write_b32 v6, v0",
    ),
    (
        "broken-carry",
        1,
        "s_add_u32 s0, s0, s2|s_and_b32 s4, s4, s5|s_addc_u32 s1, s1, s3",
    ),
    ("unknown-instruction", 1, "v_frob_b32 v1, v0"),
    (
        "uncoalesced-access",
        2,
        "v_lshlrev_b32 v0, 12, v0|global_store_dword v0, v1, s[0:1]",
    ),
    (
        "shared-bank-conflict",
        1,
        "v_lshlrev_b32 v0, 7, v0|ds_write_b32 v0, v1",
    ),
    (
        "spill",
        1,
        "scratch_store_dword off, v1, off|scratch_load_dword v1, off, off",
    ),
    (
        "local-memory",
        1,
        "scratch_store_dword v0, v1, off|scratch_load_dword v1, v2, off",
    ),
    (
        "double-precision",
        1,
        "v_cvt_f64_f32 v[2:3], v1|v_mul_f64 v[2:3], v[2:3], 0.5|v_cvt_f32_f64 v1, v[2:3]",
    ),
    (
        "slow-division",
        1,
        ".L0:|v_div_fixup_f32 v1, v1, v2, v3|s_cbranch_scc1 .L0",
    ),
    (
        "narrow-access",
        2,
        "v_lshlrev_b32 v0, 3, v0|global_store_dword v0, v1, s[0:1]|global_store_dword v0, v2, s[0:1] offset:4",
    ),
    ("self-copy", 1, "v_mov_b32 v1, v1"),
    ("redundant-copy", 1, "v_mov_b32 v2, v1|ds_write_b32 v0, v2"),
    ("dead-write", 1, "v_mov_b32 v2, 0"),
    (
        "register-bank-conflict",
        2,
        "v_fma_f32 v1, v0, v4, v8|ds_write_b32 v0, v1",
    ),
];

#[test]
fn no_seeded_fault_passes_in_amds_code() {
    for (kind, code, body) in AMD_SEEDS {
        let source = format!("k:\n{}\ns_endpgm\n", body.replace('|', "\n"));
        let checked = check(&source, &["--deny", kind, "--arch", "gfx942"]);
        assert_eq!(checked.code, code, "{kind}: {}", checked.err);
        for flags in [&["--arch", "gfx1100"][..], &["--arch", "gfx1399"], &[]] {
            let checked = check(&source, &[&["--deny", kind], flags].concat());
            assert!(
                checked.code == 1 || checked.err.contains("no verdict"),
                "{kind} {flags:?}"
            );
        }
    }
    // With no warpgroup MMAs, there is nothing to serialise.
    check("k:\ns_endpgm\n", &["--deny", "serialised-mma"]).passed();
}

#[test]
fn words_that_llvm_refused_leave_no_figure_and_no_pass() {
    let listing = "0000000000001000 <k>:
        s_mov_b32 s4, 2                // 000000001000: BE840082
        .long 0xd3ff0000               // 000000001004: D3FF0000
        s_endpgm                       // 000000001008: BF810000\n";
    for kind in FindingKind::all().map(FindingKind::name) {
        let checked = check(listing, &["--deny", kind, "--arch", "gfx1100", "--json"]);
        assert_ne!(checked.code, 0, "{kind}");
        assert_eq!(checked.json()[0]["spill_store_bytes"], Value::Null);
    }
    assert_eq!(check(listing, &["--max-registers", "8"]).code, 2);
}

#[test]
fn what_a_search_gave_up_on_does_not_pass() {
    let coded = |lines: &str| format!("code for sm_86\nFunction : k\n{lines}\n......\n");
    let plain = "[B------:R-:W-:-:S01]";
    // Each branch doubles the paths that lie within the latency of the first instruction.
    let mut forks = format!("{plain} ISETP.GE.AND P1, PT, R2, R3, PT ;\n");
    for fork in 0..12 {
        writeln!(
            forks,
            "[B------:R-:W-:-:S00] @P0 BRA b{fork} ;\n{plain} NOP ;\nb{fork}:"
        )
        .unwrap();
    }
    let load = "[B------:R-:W0:-:S02] LDS R40, [R2] ;";
    let exit = "[B------:R-:W-:-:S05] EXIT ;";
    for (kind, body, reason) in [
        ("short-stall", format!("{forks}{exit}"), "too many paths"),
        (
            "short-stall",
            format!("{load}\nNOP ;\n{exit}"),
            "stalls and waits of the NOP",
        ),
        (
            "missing-wait",
            format!("{load}\nFADD R5, R40, R40 ;\n{exit}"),
            "stalls and waits of the FADD",
        ),
        (
            "missing-wait",
            format!(
                "{load}\n{plain} CALL.ABS.NOINC `(vprintf) ;\n{plain} FADD R5, R40, R40 ;\n{exit}"
            ),
            "in flight at the CALL",
        ),
        (
            "missing-wait",
            format!("{load}\n{plain} BRX R4 -0x20 ;\n{plain} FADD R5, R40, R40 ;\n{exit}"),
            "in flight at the BRX",
        ),
    ] {
        let checked = check(coded(&body), &["--deny", kind]);
        assert_eq!(checked.code, 2, "{body}\n{}", checked.out);
        assert!(checked.err.contains(reason), "{}", checked.err);
    }
}

#[test]
fn an_address_that_depends_on_data_is_not_passed_as_coalesced() {
    let costs = "tests/fixtures/costs.sm_86.cubin";
    let deny = |kernel, kind| bare(&["check", costs, "--kernel", kernel, "--deny", kind]);
    let gather = deny("innocent", "uncoalesced-access");
    assert_eq!(gather.code, 2);
    assert!(
        gather.err.contains("depend on loaded data"),
        "{}",
        gather.err
    );
    deny("widened", "uncoalesced-access").passed();
    // It has no shared memory, so there is nothing to miss.
    deny("pairs", "shared-bank-conflict").passed();
}

#[test]
fn compiled_code_passes_in_full() {
    let faults = "missing-wait,short-stall,broken-carry,unknown-instruction,spill";
    for file in [
        "walk.sm_86.cubin",
        "walk.sm_86.nvdisasm.sass",
        "walk.sm_52.cuobjdump.sass",
    ] {
        let path = fixture(file);
        bare(&["check", path.to_str().unwrap(), "--deny", faults]).passed();
    }
    bare(&[
        "check",
        "tests/fixtures/walk.gfx90a.s",
        "--deny",
        "missing-wait,spill",
    ])
    .passed();
}

#[test]
fn no_cost_found_says_what_was_not_looked_for() {
    for (file, reason) in [
        ("walk.sm_52.nvdisasm.sass", "only from sm_70 on"),
        ("walk.gfx90a.s", "not looked for on gfx90a"),
    ] {
        let path = fixture(file);
        let overview = run(["overview", path.to_str().unwrap()]).passed().out;
        assert!(
            overview.contains("Not checked for uncoalesced-access"),
            "{overview}"
        );
        assert!(overview.contains(reason), "{overview}");
        assert!(
            run(["check", path.to_str().unwrap()])
                .passed()
                .err
                .contains(reason)
        );
    }
}

const OLD_CUBIN: &str = "tests/fixtures/walk.sm_52.cubin";

#[test]
fn code_that_was_not_read_has_no_figures_and_one_message() {
    let summary = bare(&["summary", "--json", OLD_CUBIN]).passed();
    let line = summary.json().remove(0);
    assert_eq!(line["registers"], 16);
    for field in [
        "peak",
        "peak_needed",
        "spill_store_bytes",
        "spill_slots",
        "pairs",
        "findings",
    ] {
        assert_eq!(line[field], Value::Null, "{field}");
    }
    let row = bare(&["summary", OLD_CUBIN]).passed().out;
    assert_eq!(row.matches('?').count(), 5, "{row}");
    let dump = bare(&["dump", "--json", OLD_CUBIN])
        .passed()
        .json()
        .remove(0);
    assert_eq!(dump["instructions"][0]["live"], Value::Null);
    assert!(!bare(&["overview", OLD_CUBIN]).out.contains("Peak of"));

    let checked = bare(&["check", OLD_CUBIN]).passed();
    assert_eq!(checked.out, "");
    assert_eq!(checked.err.lines().count(), 1);
    assert_eq!(checked.err, summary.err);
}

#[test]
fn builds_that_were_not_read_are_the_same_only_in_all_their_bits() {
    let folder = Folder::new();
    bare(&["diff", OLD_CUBIN, OLD_CUBIN]).passed();
    let cubin = std::fs::read(OLD_CUBIN).unwrap();
    let sections = crate::sample_report::sections(&cubin);
    let code = sections
        .iter()
        .max_by_key(|it| it.bytes.len() * usize::from(it.info >> 24 > 0))
        .unwrap();
    // A control word, and an instruction.
    for offset in [0, 8] {
        let mut other = cubin.clone();
        other[code.bytes.start + offset] ^= 1;
        let diff = bare(&["diff", "--json", OLD_CUBIN, &folder.write("k.cubin", other)]);
        assert_eq!(diff.code, 1, "{offset}");
        assert_eq!(diff.json()[0]["changed"], Value::Null);
    }
}

#[test]
fn renames_round_an_unknown_instruction_get_no_verdict() {
    let folder = Folder::new();
    let build = |name, result: &str| {
        folder.write(name, format!("MOV {result}, 0x1 ;\nFROB R8 ;\nEXIT ;\n"))
    };
    let (old, new) = (build("old", "R9"), build("new", "R7"));
    let diff = run(["diff", "--json", &old, &new]);
    assert_eq!((diff.code, &diff.json()[0]["status"]), (2, &Value::Null));
    assert_eq!(run(["diff", "--exact", &old, &new]).code, 1);
}

#[test]
fn explain_prints_each_rule_and_the_manual_has_its_summary() {
    let manual = std::fs::read_to_string(in_repository("docs/findings.md")).unwrap();
    let rows: Vec<&str> = manual.lines().filter(|it| it.starts_with("| `")).collect();
    let index = run(["explain"]).passed().out;
    let mut expected = Vec::new();
    for kind in FindingKind::all() {
        let help = &kind.rule().help;
        expected.push(format!("| `{}` | {} |", kind.name(), help.summary));
        assert!(index.contains(help.summary));
        let page = run(["explain", kind.name()]).passed().out;
        for line in help.example.bad.lines().chain(help.example.good.lines()) {
            assert!(page.contains(line), "{page}");
        }
    }
    assert_eq!(rows[..expected.len()], expected);
    assert_eq!(run(["explain", "no-such-kind"]).code, 2);
}

fn examples_hold(language: Language, name: &str, run: impl Fn(&[&str]) -> Outcome) {
    let folder = Folder::new();
    for kind in FindingKind::all() {
        let example = &kind.rule().help.example;
        assert!(Target::parse(example.arch).is_some());
        if example.language != language {
            continue;
        }
        for (code, has_finding) in [(example.bad, true), (example.good, false)] {
            let path = folder.write(name, code);
            // A first line that is a comment has the launch.
            let launch = code
                .lines()
                .next()
                .and_then(|it| it.strip_prefix("// "))
                .unwrap_or_default();
            let mut args = vec!["check", "--json", "--arch", example.arch, &path];
            args.extend(launch.split_whitespace());
            let line = run(&args).passed().json().remove(0);
            let mut findings = line["findings"].as_array().unwrap().iter();
            assert_eq!(
                findings.any(|it| it["kind"] == kind.name()),
                has_finding,
                "{code}\n{line}"
            );
        }
    }
}

#[test]
fn each_example_in_assembly_has_its_finding_and_its_fix_does_not() {
    examples_hold(Language::Assembly, "example", |args| run(args));
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn each_example_in_cuda_has_its_finding_and_its_fix_does_not() {
    examples_hold(Language::Cuda, "example.cu", |args| vendor::run(13, args));
}
