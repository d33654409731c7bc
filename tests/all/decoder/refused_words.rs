//! What becomes of a word or a chip that the built-in decoder refuses, under each `--decoder`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::decoder::cubins::{Cubin, PrintedLine, cubin};
use crate::support::{Folder, Outcome, command};
use crate::vendor;

/// No chip has the opcode 0xfff.
const ILLEGAL: u128 = 0x000f_e200_0000_0000_0000_0000_0000_7fff;
/// On sm_75, nvdisasm takes the opcode 0x23e and prints no line for it.
const UNPRINTED: u128 = 0x000f_e200_0000_00ff_0000_0003_0202_723e;
/// This bit makes a branch `BRA.INC`, which no compiler emits and the table leaves out.
const BRANCH_INCREMENTS: u128 = 1 << 85;

const KERNEL: &str = "uniform_loop";
const HOW_TO_GET_NVDISASM: &str = "pip install nvidia-cuda-nvdisasm";

fn original() -> &'static Cubin {
    cubin("control.sm_75.O3")
}

fn lines() -> &'static [PrintedLine] {
    &original().kernel(KERNEL).lines
}

/// The first line of the kernel that starts so.
fn line(start: &str) -> &'static PrintedLine {
    lines()
        .iter()
        .find(|it| it.text.starts_with(start))
        .unwrap()
}

/// The cubin with other words in place of some lines of the kernel.
fn patched(changes: &[(&PrintedLine, u128)]) -> Vec<u8> {
    original().with_words(KERNEL, changes)
}

/// The cubin with another SM number in its ELF header's flags.
fn relabelled(sm: u8) -> Vec<u8> {
    const SM_NUMBER: usize = 49;
    let mut bytes = original().bytes.clone();
    assert_eq!(bytes[SM_NUMBER], 75);
    bytes[SM_NUMBER] = sm;
    bytes
}

/// Runs `dump --json` with an empty PATH, and no variable that leads to CUDA.
fn try_dump(bytes: &[u8], flags: &[&str]) -> Outcome {
    let folder = Folder::new();
    let path = folder.write("k.cubin", bytes);
    let mut dump = command();
    dump.env_clear()
        .env("PATH", "")
        .env("HOME", folder.path(""));
    Outcome::of(
        dump.args(["dump", "--json", &path, "--kernel", KERNEL])
            .args(flags),
    )
}

fn dump(bytes: &[u8], flags: &[&str]) -> Value {
    try_dump(bytes, flags).passed().json().remove(0)
}

/// The addresses that are flagged as unknown instructions. Asserts that no address is missing, and
/// that there is a caveat exactly where some are.
fn raw_addrs(kernel: &Value) -> Vec<u32> {
    let addrs: Vec<&Value> = kernel["instructions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["addr"])
        .collect();
    let printed: Vec<Value> = lines().iter().map(|line| line.addr.into()).collect();
    assert_eq!(addrs, printed.iter().collect::<Vec<_>>());

    let mut raw = BTreeSet::new();
    for inst in kernel["instructions"].as_array().unwrap() {
        if inst["text"].as_str().unwrap().starts_with("UNDECODED") {
            raw.insert(inst["addr"].as_u64().unwrap() as u32);
        }
    }
    let findings = kernel["findings"].as_array().unwrap().iter();
    let unknown = findings.filter(|it| it["kind"] == "unknown-instruction");
    let addrs: Vec<u32> = unknown
        .map(|it| it["addr"].as_u64().unwrap() as u32)
        .collect();
    assert_eq!(addrs, Vec::from_iter(raw.first().copied()));
    let has_caveat = kernel["caveats"].to_string().contains(HOW_TO_GET_NVDISASM);
    assert_eq!(has_caveat, !raw.is_empty());
    raw.into_iter().collect()
}

fn text_at<'a>(kernel: &'a Value, line: &PrintedLine) -> &'a str {
    let inst = &kernel["instructions"][line.addr as usize / 16];
    inst["text"].as_str().unwrap()
}

/// A stand-in for nvdisasm that prints a text, and notes the flag that each run starts with.
struct StandIn {
    folder: Folder,
    path: String,
}

impl StandIn {
    fn printing(text: &str) -> StandIn {
        let folder = Folder::new();
        let runs = folder.write("runs", "");
        let text = folder.write("text", text);
        let path = folder.script(
            "nvdisasm",
            &format!("echo \"$1\" >>'{runs}'; /bin/cat '{text}'"),
        );
        StandIn { folder, path }
    }

    fn dump(&self, bytes: &[u8], decoder: &str) -> Value {
        dump(bytes, &["--decoder", decoder, "--nvdisasm", &self.path])
    }

    /// `-b` for each run on bare words and `-c` for each on a cubin, since this was last asked.
    fn take_runs(&self) -> Vec<String> {
        let runs = std::fs::read_to_string(self.folder.path("runs")).unwrap();
        self.folder.write("runs", "");
        runs.lines().map(String::from).collect()
    }
}

/// A toolkit in /usr/local is found whatever the environment says.
fn cuda_is_installed() -> bool {
    let mut folders = std::fs::read_dir("/usr/local")
        .into_iter()
        .flatten()
        .flatten();
    folders.any(|folder| folder.path().join("bin/nvdisasm").exists())
}

#[test]
fn a_cubin_opens_with_no_cuda() {
    let kernel = dump(&original().bytes, &[]);
    assert_eq!(raw_addrs(&kernel), [0; 0]);
    assert_eq!(text_at(&kernel, line("S2UR")), line("S2UR").text);
}

#[test]
fn with_no_tool_a_refused_word_is_shown_raw_and_flagged() {
    let replaced = line("S2R");
    let kernel = dump(&patched(&[(replaced, ILLEGAL)]), &[]);
    assert_eq!(raw_addrs(&kernel), [replaced.addr]);
    assert_eq!(
        text_at(&kernel, replaced),
        "UNDECODED 0x7fff, 0xfe20000000000"
    );
    let whole = dump(&original().bytes, &[]);
    for line in lines().iter().filter(|it| it.addr != replaced.addr) {
        assert_eq!(text_at(&kernel, line), text_at(&whole, line));
    }
}

#[test]
fn a_stall_that_no_chip_allows_is_refused() {
    let replaced = line("S2R");
    // Bit 109 keeps the warp, which takes a stall of 1 to 11 cycles.
    for (stall, is_legal) in [(0, false), (1, true), (11, true), (12, false)] {
        let word = replaced.word & !(0xf << 105) | stall << 105 | 1 << 109;
        let kernel = dump(&patched(&[(replaced, word)]), &["--decoder=built-in"]);
        assert_eq!(raw_addrs(&kernel).is_empty(), is_legal, "{stall}");
    }
}

#[test]
fn the_choice_of_decoder_says_when_nvdisasm_runs() {
    let nvdisasm = StandIn::printing(&original().listing);
    let bytes = &original().bytes;
    let built_in = nvdisasm.dump(bytes, "built-in");
    assert!(nvdisasm.dump(bytes, "auto") == built_in);
    assert_eq!(nvdisasm.take_runs(), [""; 0]);
    assert!(nvdisasm.dump(bytes, "nvdisasm") == built_in);
    assert_eq!(nvdisasm.take_runs(), ["-c"]);

    let nvdisasm = StandIn::printing("/*0000*/ KILL ;\n");
    let replaced = line("S2R");
    let bytes = patched(&[(replaced, ILLEGAL)]);
    assert_eq!(
        raw_addrs(&nvdisasm.dump(&bytes, "built-in")),
        [replaced.addr]
    );
    assert_eq!(nvdisasm.take_runs(), [""; 0]);
    assert_eq!(text_at(&nvdisasm.dump(&bytes, "auto"), replaced), "KILL");
    assert_eq!(nvdisasm.take_runs(), ["-b"]);
}

#[test]
fn a_failing_nvdisasm_is_an_error_only_where_it_was_asked_for() {
    let replaced = line("S2R");
    let bytes = patched(&[(replaced, ILLEGAL)]);
    assert_eq!(
        raw_addrs(&dump(&bytes, &["--nvdisasm", "/bin/false"])),
        [replaced.addr]
    );
    assert_eq!(
        try_dump(&bytes, &["--decoder=nvdisasm", "--nvdisasm", "/bin/false"]).code,
        2
    );
    if !cuda_is_installed() {
        let outcome = try_dump(&bytes, &["--decoder=nvdisasm"]);
        assert!(outcome.code == 2 && outcome.err.contains(HOW_TO_GET_NVDISASM));
    }
}

#[test]
fn an_untested_chip_is_refused_whole() {
    // One lies between two chips that are known, and the other after the last.
    for sm in [76, 122] {
        let bytes = relabelled(sm);
        let nvdisasm = StandIn::printing(&original().listing);
        let every_addr: Vec<u32> = lines().iter().map(|line| line.addr).collect();
        assert_eq!(raw_addrs(&nvdisasm.dump(&bytes, "built-in")), every_addr);
        assert_eq!(raw_addrs(&nvdisasm.dump(&bytes, "auto")), [0; 0]);
        assert_eq!(nvdisasm.take_runs(), ["-c"]);
        if !cuda_is_installed() {
            assert_eq!(raw_addrs(&dump(&bytes, &[])), every_addr);
        }
    }
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn nvdisasm_reads_the_refused_words_that_it_knows() {
    let branch = line("BRA");
    let illegal = line("S2R");
    let unprinted = line("UMOV");
    let bytes = patched(&[
        (illegal, ILLEGAL),
        (unprinted, UNPRINTED),
        (branch, branch.word | BRANCH_INCREMENTS),
    ]);
    let refused = raw_addrs(&dump(&bytes, &["--decoder=built-in"]));
    assert_eq!(refused, [illegal.addr, unprinted.addr, branch.addr]);

    let whole = dump(&original().bytes, &[]);
    for toolkit in [12, 13] {
        let nvdisasm = vendor::bin(toolkit).join("nvdisasm");
        let kernel = dump(&bytes, &["--nvdisasm", nvdisasm.to_str().unwrap()]);
        assert_eq!(raw_addrs(&kernel), [illegal.addr, unprinted.addr]);
        // nvdisasm saw the branch at another address, and it still goes to the loop's head.
        assert_eq!(
            text_at(&kernel, branch),
            text_at(&whole, branch).replace("BRA", "BRA.INC")
        );
        assert_eq!(kernel["blocks"], whole["blocks"]);
    }
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn no_address_goes_missing_where_nvdisasm_prints_no_line() {
    let nvdisasm = vendor::bin(13).join("nvdisasm");
    let dump_without = |replaced: &PrintedLine, decoder: &str| {
        let flags = [
            "--decoder",
            decoder,
            "--nvdisasm",
            nvdisasm.to_str().unwrap(),
        ];
        let kernel = dump(&patched(&[(replaced, UNPRINTED)]), &flags);
        assert_eq!(raw_addrs(&kernel), [replaced.addr], "{decoder}");
        kernel
    };
    let whole = dump(&original().bytes, &[]);
    let before_loop = line("UMOV");
    let loop_head = line("IADD3");
    assert_eq!(dump_without(before_loop, "auto")["blocks"], whole["blocks"]);
    assert_eq!(
        dump_without(before_loop, "nvdisasm")["blocks"],
        whole["blocks"]
    );
    assert_eq!(dump_without(loop_head, "auto")["blocks"], whole["blocks"]);

    // nvdisasm leaves out the loop's label along with its line, so the branch has no known target.
    let kernel = dump_without(loop_head, "nvdisasm");
    assert!(text_at(&kernel, line("BRA")).contains(".L_missing_"));
    assert!(
        kernel["caveats"]
            .to_string()
            .contains("their registers and branches are left out")
    );
}
