//! Pastes of either vendor's code: every line is understood in full, or refused with its number.

use cubinscope::model::Kernel;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::amd::by_hand::texts;
use crate::inputs::dumped;
use crate::support::{fixture_text, read, seeded};

const AMD: [&str; 10] = [
    "s_load_dwordx2 s[0:1], s[4:5], 0x0",
    "global_load_dword v2, v0, s[4:5] offset:4",
    "buffer_load_dword v1, v0, s[0:3], 0 offen",
    "s_waitcnt vmcnt(1) lgkmcnt(0)",
    "v_fma_f32 v2, -|v1|, 1.0, v2",
    "s_barrier",
    "s_cbranch_execz .LBB0_2",
    "v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, v3",
    "global_store_dword v0, v2, off",
    "s_endpgm",
];

const SASS: [&str; 7] = [
    "MOV R1, c[0x0][0x28]",
    "S2R R0, SR_TID.X",
    "@P0 LDG.E R2, desc[UR4][R4.64]",
    "FFMA R2, -|R1|, 1.5, R2",
    "BAR.SYNC 0x0",
    "STS [R0+0x10], R2",
    "EXIT",
];

/// The same instructions in each dialect.
fn listings() -> Vec<Vec<String>> {
    let with = |lines: &[&str], spell: fn(usize, &str) -> String| -> Vec<String> {
        lines
            .iter()
            .enumerate()
            .map(|(at, text)| spell(at, text))
            .collect()
    };
    vec![
        with(&AMD, |_, text| format!("\t{text}")),
        with(&AMD, |at, text| {
            format!("   0x{:x} <+{}>:\t{text}", 0x7000 + 8 * at, 8 * at)
        }),
        with(&SASS, |_, text| format!(" {text}")),
        with(&SASS, |at, text| format!("/*{:04x}*/ {text} ;", 16 * at)),
        with(&SASS, |_, text| format!("--:-:-:-:6 {text};")),
    ]
}

/// What each instruction is, whatever its spelling.
fn meanings(kernels: &[Kernel]) -> Vec<String> {
    let insts = kernels.iter().flat_map(|kernel| &kernel.insts);
    insts
        .map(|it| {
            format!(
                "{:?}",
                (
                    it.opcode,
                    it.guard,
                    it.modifiers,
                    &it.operands,
                    &it.settings
                )
            )
        })
        .collect()
}

#[rustfmt::skip]
const BEFORE: [&str; 20] = [
    "+", "-", "> ", "< ", "* ", "! ", "| ", "12 ", "12:", "k.s:12:", "0x10: ", "=> ", "-> ", "here ", "NOTE ",
    "[3] ", "... ", "• ", "(1) ", "old: ",
];

#[rustfmt::skip]
const AFTER: [&str; 24] = [
    " <--- should be vmcnt(0)", " <<<", " here", " TODO", " (was v7)", " was R7", " 12", " 0x10", " ???", " !", " *",
    " | v_mov_b32_e32 v7, 3", " | MOV R7, R3", "    v_mov_b32_e32 v7, 3", "    MOV R7, R3", "    s_nop 0", "    NOP",
    ", see above", " - slow", " ← wrong", " 45%", " v7", " R7", " <",
];

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn noise_on_a_line_gives_the_same_instruction_or_an_error(
        mut lines in select(listings()),
        place in any::<Index>(),
        before in proptest::option::of(select(&BEFORE[..])),
        after in proptest::option::of(select(&AFTER[..])),
    ) {
        let clean = meanings(&read(lines.join("\n")).unwrap());
        let at = place.index(lines.len());
        // A number is an operand of this one.
        prop_assume!(!lines[at].ends_with("s_endpgm") || !matches!(after, Some(" 12" | " 0x10")));
        lines[at] = format!("{}{}{}", before.unwrap_or(""), lines[at], after.unwrap_or(""));
        match read(lines.join("\n")) {
            Ok(kernels) => prop_assert!(meanings(&kernels) == clean, "{}", lines[at]),
            Err(error) => {
                let error = error.to_string();
                prop_assert!(error.starts_with(&format!("line {}: ", at + 1)), "{}: {error}", lines[at]);
            }
        }
    }
}

#[test]
fn a_margin_on_every_line_changes_nothing() {
    let margins: [fn(usize) -> String; 7] = [
        |_| "> ".into(),
        |_| ">> > ".into(),
        |number| format!("{number:6}\t"),
        |number| format!("{number}:"),
        |number| format!("{number:4} │ "),
        |number| format!("out/k-1.s:{number}:"),
        |number| format!("> {number}-"),
    ];
    let mut texts: Vec<String> = listings().iter().map(|lines| lines.join("\n")).collect();
    texts.extend(
        [
            "walk.gfx90a.s",
            "walk.gfx90a.objdump.s",
            "walk.sm_86.cuobjdump.sass",
        ]
        .map(fixture_text),
    );
    for text in texts {
        for margin in margins {
            let lines = (1..).zip(text.lines());
            let pasted: String = lines
                .map(|(number, line)| margin(number) + line + "\n")
                .collect();
            assert!(dumped(&*pasted) == dumped(&*text), "{pasted:.300}");
        }
    }
}

#[test]
fn debuggers_and_comments_are_read() {
    let cases = [
        (
            "*> 0x7f0090 <+144>:\tSTG.E desc[UR4][R2.64], R5\n=> 0x7f00a0 <+160>:\tEXIT",
            "fragment: STG.E desc[UR4][R2.64], R5|EXIT",
        ),
        (
            "inspecting k(float*) - num instrs 2\nInstr 0 @ 0x0 (0) - MOV R1, RZ ;\n  opcode = MOV/MOV\n\
             --op[0].type = REG\nInstr 1 @ 0x10 (16) - EXIT ;",
            "k(float*): MOV R1, RZ|EXIT",
        ),
        (
            "Dump of assembler code for function k(float*):\n   0x7f00 <+0>:\ts_cbranch_execz 0  # 0x7f04 <k+4>\n\
             => 0x7f04 <+4>:\ts_endpgm\nEnd of assembler dump.",
            "k(float*): s_cbranch_execz 0|s_endpgm",
        ),
        (
            "--:-:-:-:6 MOV R2, RZ;\n#--:-:-:-:6 MOV R3, RZ;\n/*\n--:-:-:-:6 MOV R4, RZ;\n*/\n--:-:-:-:5 EXIT;",
            "fragment: MOV R2, RZ|EXIT",
        ),
        (
            "DFMA R2, R2, 0.5.NEG, R8;",
            "fragment: DFMA R2, R2, 0.5.NEG, R8",
        ),
        (
            "s_nop 0\n#s_nop 1\n# s_nop 2\n// s_nop 3\ns_endpgm # done",
            "fragment: s_nop 0|s_endpgm",
        ),
    ];
    for (text, expected) in cases {
        let kernel = read(text).unwrap().remove(0);
        assert_eq!(
            format!("{}: {}", kernel.name, texts(&kernel).join("|")),
            expected
        );
    }
}

#[test]
fn code_outside_any_function_is_kept() {
    let amd = ".type k,@function\nk:\ns_endpgm\n.Lfunc_end0:\ns_sleep 1\n";
    let sass = "/*0010*/ MOV R1, RZ ;\nFunction : k\n/*0000*/ EXIT ;\n......\n";
    for text in [amd, sass] {
        assert_eq!(meanings(&read(text).unwrap()).len(), 2, "{text}");
    }
}

#[test]
fn what_would_be_misread_is_refused() {
    #[rustfmt::skip]
    let cases: [(&[u8], &str); 13] = [
        (b" s_nop 0\n-s_waitcnt vmcnt(1)\n+s_waitcnt vmcnt(0)", "line 2: it has a diff's marker"),
        (b"Function : k\n /*0000*/ NOP ;\n+/*0010*/ EXIT ;", "line 3: it has a diff's marker"),
        (b"s_nop 0\rs_waitcnt vmcnt(pending)\r", "line 2: an operand is no register"),
        (b"s_nop 0\nv_mov_b32 v[tmp], 0", "line 2: an operand is no register"),
        (b"s_nop 0\nv_mov_b32 v0, v_tmp", "line 2: an operand is no register"),
        (b"s_nop 0\n.clear_all 4\ns_endpgm", "line 2: it stands among instructions"),
        (b"#define N 4\ns_nop N", "line 1: it is for the C preprocessor"),
        (b"<REGISTER_MAPPING>\n0 : tid\n</REGISTER_MAPPING>\n--:-:-:-:1 MOV tid, RZ;", "line 1: this source gives its registers names"),
        (b"--:-:-:-:1 MOV R0, RZ;\n--:-:-:-:1 STS [PTR], R0;", "line 2: an operand is no register"),
        (b"--:-:-:-:1 MOV ACC0, RZ;", "line 1: an operand is no register"),
        (b"MOV R0, RZ;\nmov R1, R0;", "line 2: an opcode must be in capitals"),
        (b"\x1f\x8b\x08\0\n):\nMOV R0, RZ;\n", "binary file of no known kind"),
        (b"\xff\xd8\xff\xe0\x01\x02\nNOP;\n\x90\x91", "binary file of no known kind"),
    ];
    for (bytes, cause) in cases {
        let error = read(bytes).err().map_or(String::new(), |it| it.to_string());
        assert!(error.contains(cause), "{}: {error}", bytes.escape_ascii());
    }
}
