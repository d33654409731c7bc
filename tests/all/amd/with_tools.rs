//! Hand-written AMD kernels against LLVM 22's assembler and disassembler.

use std::collections::BTreeMap;
use std::process::Command;

use cubinscope::load::{Options, Tool};
use cubinscope::model::{InstId, Kernel, Unit};
use regex::Regex;

use crate::amd::by_hand::{LONG_JUMPS, assert_jumps_to_sleep, described, texts};
use crate::pty::{Pty, explorer};
use crate::support::{Folder, Outcome, read, read_with, with_loader};
use crate::vendor::tools_folder;

fn tool(name: &str) -> String {
    let path = tools_folder().join("llvm22/bin").join(name);
    path.to_str().unwrap().into()
}

fn options() -> Options {
    Options {
        tools: [(Tool::LlvmObjdump, tool("llvm-objdump").into())].into(),
        ..Options::default()
    }
}

/// Returns the object's path.
fn assemble(folder: &Folder, chip: &str, source: &str) -> String {
    let object = folder.path("k.o");
    let mut command = Command::new(tool("llvm-mc"));
    command.args([
        "-triple=amdgcn-amd-amdhsa",
        &format!("-mcpu={chip}"),
        "-filetype=obj",
    ]);
    Outcome::of(command.args(["-o", &object, &folder.write("k.s", source)])).passed();
    object
}

fn assembled(chip: &str, source: &str) -> Vec<Kernel> {
    let folder = Folder::new();
    read_with(
        std::fs::read(assemble(&folder, chip, source)).unwrap(),
        &options(),
    )
    .unwrap()
}

/// What llvm-objdump prints for the words: each instruction's text, and its words.
fn disassemble(chip: &str, words: &[u32]) -> Vec<(String, Vec<u32>)> {
    let folder = Folder::new();
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let object = assemble(
        &folder,
        chip,
        &format!(".incbin \"{}\"", folder.write("words", bytes)),
    );
    let output = Command::new(tool("llvm-objdump"))
        .args(["-d", &object])
        .output()
        .unwrap();
    let mut rows = Vec::new();
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        if let Some((text, comment)) = line.rsplit_once("// ") {
            let digits = comment.split_whitespace().skip(1);
            let words = digits.map_while(|it| u32::from_str_radix(it, 16).ok());
            rows.push((text.trim().to_owned(), words.collect()));
        }
    }
    rows
}

/// One instruction for each mnemonic that turns up when every opcode field is tried.
fn one_of_each(chip: &str) -> BTreeMap<String, (String, Vec<u32>)> {
    const S_NOP: u32 = 0xbf80_0000;
    let mut words = Vec::new();
    let mut add = |first: u32, second: u32, third: u32| words.extend([first, second, third, S_NOP]);
    for opcode in 0..256 {
        add(0xbe84_0008 | opcode << 8, S_NOP, S_NOP);
        add(0x7e10_0110 | opcode << 9, S_NOP, S_NOP);
        add(0x7c00_2120 | opcode << 17, S_NOP, S_NOP);
        for encoding in [0xee00_007c, 0xec00_007c, 0xed00_007c, 0xc400_0004] {
            for data in [8, 0x1000_0000, 0x1010_0008, 0x4080_0008] {
                add(encoding | opcode << 14, data, 32);
                add(encoding | opcode << 14, data, 0);
            }
        }
    }
    for high in 0..=0xffff {
        for (low, second) in [
            (0, 0),
            (8, 0x0502_4120),
            (0x4008, 0x1d02_4120),
            (0, 0x0800_0010),
            (0, 0x2010),
        ] {
            // Below this, the encodings have one word, and their opcode ends higher up.
            if high >= 0xb000 || high % 0x80 == 0 {
                add(high << 16 | low, second, S_NOP);
            }
        }
    }
    let mut by_mnemonic = BTreeMap::new();
    for (text, words) in disassemble(chip, &words) {
        if !text.starts_with('.') && !text.contains("/*") && !text.contains("nvalid") {
            let mnemonic = text.split(' ').next().unwrap().to_owned();
            by_mnemonic.entry(mnemonic).or_insert((text, words));
        }
    }
    by_mnemonic
}

#[test]
#[ignore = "needs LLVM 22"]
fn all_that_llvm_prints_is_understood() {
    for chip in ["gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1250"] {
        let rows = one_of_each(chip);
        assert!(rows.len() > 1000, "{chip}: {}", rows.len());
        let listing: Vec<&str> = rows.values().map(|(text, _)| text.as_str()).collect();
        let kernel = read(listing.join("\n")).unwrap().remove(0);
        assert_eq!(kernel.insts.len(), listing.len());
        for (inst, text) in kernel.insts.iter().zip(listing) {
            assert_ne!(inst.unit, Unit::Unknown, "{chip}: {text}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn banks_are_those_that_llvm_prints() {
    const SET_VGPR_MSB: u32 = 0xbf86_0000;
    let full_name = Regex::new(r"v(?:[0-9]+|\[[0-9:]+\])(?:\.[lh])? /\*(v[^*]*)\*/").unwrap();
    let comment = Regex::new(r" /\*v[^*]*\*/").unwrap();
    let mut rows = one_of_each("gfx1250");
    rows.retain(|mnemonic, _| !mnemonic.starts_with("s_") && !mnemonic.contains("movrel"));
    // Each slot is in a bank of its own, and in one of the two modes, not in the first.
    for mode in [0b00_11_10_01, 0b01_00_11_10] {
        let mut words = vec![SET_VGPR_MSB | mode];
        words.extend(rows.values().flat_map(|(_, words)| words));
        let mut printed = disassemble("gfx1250", &words);
        printed.retain(|(text, _)| !text.contains("v[25"));
        let bare: Vec<_> = printed
            .iter()
            .map(|(text, _)| comment.replace_all(text, ""))
            .collect();
        let kernel = read(bare.join("\n")).unwrap().remove(0);
        assert!(printed.len() > 1000);
        let mut differences = Vec::new();
        for (ours, (text, _)) in texts(&kernel).into_iter().zip(&printed).skip(1) {
            let expected = read(format!(
                "{}\ns_wait_asynccnt 0",
                full_name.replace_all(text, "$1")
            ));
            let inst = &read(format!("{ours}\ns_wait_asynccnt 0")).unwrap()[0].insts[0];
            if inst.operands != expected.unwrap()[0].insts[0].operands {
                differences.push(format!("{ours} is {text}"));
            }
        }
        assert!(differences.is_empty(), "{differences:#?}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn expressions_have_the_assemblers_values() {
    #[rustfmt::skip]
    let expressions = [
        "1 + 2 << 3", "1 | 2 + 4", "7 - 2 & 3", "-a / 2", "-a % 4", "a > 3", "(a == 7) + 2", "a && 0 || 5",
        "!a + ~b", "b >> 1 ^ 017", "0b101 * (b - a)", "-8 >> 60", "a <> b", "a - b - 1", "2 * 3 % 4",
    ];
    let moves = expressions.map(|expression| format!("s_mov_b32 s0, {expression}\n"));
    let source = format!(".set a, 7\nb = a * 3\n{}", moves.concat());
    let values = |kernel: &Kernel| -> Vec<u32> {
        let insts = kernel.insts.iter();
        insts
            .map(|inst| inst.operands[1].integer().unwrap() as u32)
            .collect()
    };
    assert_eq!(
        values(&read(&*source).unwrap()[0]),
        values(&assembled("gfx942", &source)[0])
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_object_has_the_name_and_the_registers_of_its_source() {
    let body =
        "zz_top:|s_cbranch_scc1 a_label|v_mov_b32 v1, 0|a_label:|s_cbranch_scc0 zz_top|unused:";
    #[rustfmt::skip]
    let cases = [
        ("gfx942", "next_free_vgpr 512|accum_offset 256|next_free_sgpr 16"),
        ("gfx90a", "next_free_vgpr 136|accum_offset 72|next_free_sgpr 100"),
        ("gfx906", "next_free_vgpr 84|next_free_sgpr 16|group_segment_fixed_size 100"),
        ("gfx1100", "next_free_vgpr 100|next_free_sgpr 16|wavefront_size32 0"),
        ("gfx11-generic", "next_free_vgpr 216|next_free_sgpr 16"),
        ("gfx1250", "next_free_vgpr 1024|next_free_sgpr 16"),
    ];
    for (chip, fields) in cases {
        // The repeat sends it through the assembler.
        let sources = ["s_nop 0", ".rept 1|s_nop 0|.endr"]
            .map(|it| described(chip, &format!("{body}|{it}"), fields));
        let [plain, object] = sources.map(|source| {
            let kernels = read_with(source, &options()).unwrap();
            assert_eq!(kernels.len(), 1);
            let kernel = &kernels[0];
            let targets: Vec<_> = kernel
                .insts
                .iter()
                .map(|it| it.flow.targets.clone())
                .collect();
            let resources = &kernel.resources;
            let registers = (
                resources.registers,
                resources.accumulators,
                resources.wave_size,
            );
            (kernel.name.clone(), kernel.target, registers, targets)
        });
        assert_eq!(plain, object, "{chip}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn long_jumps_reach_their_addresses() {
    for (chip, jump) in LONG_JUMPS {
        // The linker works this one out.
        if !jump.contains("@rel32") {
            let source = format!("{jump}|s_endpgm|far:|s_sleep 1|s_endpgm").replace('|', "\n");
            assert_jumps_to_sleep(&assembled(chip, &format!(".type k,@function\nk:\n{source}"))[0]);
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn fields_that_amds_assembler_leaves_empty_are_filled_in() {
    let words =
        ".long 0xd0310000, 0, 0x7c7c2420|.long 0xcc350000, 0x00020501, 0xcc330000, 0x04a23108";
    let source = described("gfx1250", words, "next_free_vgpr 64|next_free_sgpr 64");
    assert_eq!(
        texts(&read_with(source, &options()).unwrap()[0])[..2],
        [
            "tensor_load_to_lds s[32:35], s[36:43]",
            "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[40:47], v1, v2"
        ]
    );
}

const MACROS: &str = ".macro clear r\nv_mov_b32 v[\\r], 0\n.endm\ns_nop 7\n";
const WITH_MACROS: &str = r#".amdgcn_target "amdgcn-amd-amdhsa--gfx942:xnack-"
.type k,@function
k:
.include "lib/macros.inc"
.rept 2
    clear 3
.endr
.if 0
    .include "missing.inc"
.endif
.long 0x7e020280
s_endpgm
"#;

#[test]
#[ignore = "needs LLVM 22"]
fn expanded_rows_keep_their_lines() {
    let folder = Folder::new();
    folder.write("lib/macros.inc", MACROS);
    let open = |source: &str| {
        let path = folder.write("k.s", source);
        with_loader(&options(), |loader| {
            loader.read(&loader.open(path.as_ref(), &mut Vec::new())?.kernels[0])
        })
    };
    let kernel = open(WITH_MACROS).unwrap();
    let rows = texts(&kernel).into_iter().enumerate().map(|(at, text)| {
        let chain = kernel.source_of(InstId::new(at)).iter();
        let places: Vec<String> = chain.map(ToString::to_string).collect();
        format!("{text} @ {}", places.join(" "))
    });
    assert_eq!(
        rows.collect::<Vec<_>>(),
        [
            "s_nop 7 @ macros.inc:4",
            "v_mov_b32_e32 v3, 0 @ macros.inc:2 k.s:6",
            "v_mov_b32_e32 v3, 0 @ macros.inc:2 k.s:6",
            "v_mov_b32_e32 v1, 0 @ k.s:11",
            "s_endpgm @ k.s:12",
        ]
    );
    let error = open(&WITH_MACROS.replace("s_endpgm", "clear 999")).unwrap_err();
    assert!(
        error.to_string().starts_with("line 12: register index"),
        "{error}"
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn an_included_file_is_watched() {
    let folder = Folder::new();
    folder.write("lib/macros.inc", MACROS);
    let path = folder.write("k.s", WITH_MACROS);
    let mut pty = Pty::start(explorer(&[&path, "--llvm-objdump", &tool("llvm-objdump")]));
    pty.shows("s_nop 7").shows("watching");
    folder.write("lib/macros.inc", MACROS.replace("s_nop 7", "s_sleep 5"));
    pty.shows("s_sleep 5");
}
