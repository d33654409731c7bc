//! The lanes of a wave against an interpreter that runs one thread at a time, and LDS against measured conflicts.

use std::fmt::Write;

use cubinscope::analysis::values::lanes::layouts::{Layout, Remedy};
use cubinscope::analysis::values::lanes::{Basis, Memory, Moment, Samples};
use cubinscope::model::{InstId, RegFile};
use cubinscope::rules::{Checked, FindingKind};
use proptest::prelude::*;

use super::kernel;
use crate::support::{found, read, seeded};

/// Programs work on v1 to v4. v5 holds loaded data.
const REGISTERS: usize = 4;
const DATA: usize = 5;

type Operation = (&'static str, fn(u32, u32, u32) -> u32);

/// As the manuals define them. `A` and `B` stand for registers, and `N` for a number under 32.
const OPERATIONS: [Operation; 24] = [
    ("v_mov_b32_e32 R, N", |_, _, n| n),
    ("v_mov_b32_e32 R, A", |a, _, _| a),
    ("v_add_u32_e32 R, A, B", |a, b, _| a.wrapping_add(b)),
    ("v_subrev_u32_e32 R, A, B", |a, b, _| b.wrapping_sub(a)),
    ("v_add_co_u32_e64 R, CARRY, A, B", |a, b, _| {
        a.wrapping_add(b)
    }),
    ("v_sub_u32_e64 R, A, B clamp", |a, b, _| a.saturating_sub(b)),
    (
        "v_subrev_co_u32_e64 v6, CARRY, N, A\nv_cndmask_b32_e32 R, v6, B, VCC",
        |a, b, n| a.checked_sub(n).unwrap_or(b),
    ),
    ("v_mul_lo_u32 R, A, B", |a, b, _| a.wrapping_mul(b)),
    ("v_mul_hi_u32 R, A, 0xaaaaaaab", |a, _, _| {
        ((u64::from(a) * 0xaaaa_aaab) >> 32) as u32
    }),
    ("v_mad_u32_u24 R, A, N, B", |a, b, n| {
        (a % (1 << 24) * n).wrapping_add(b)
    }),
    ("v_mul_i32_i24_e32 R, -3, A", |a, _, _| {
        (((a << 8) as i32 >> 8) * -3) as u32
    }),
    ("v_lshlrev_b32_e32 R, A, B", |a, b, _| b << (a % 32)),
    ("v_ashrrev_i32_e32 R, N, A", |a, _, n| {
        (a as i32 >> n) as u32
    }),
    ("v_lshl_or_b32 R, A, N, B", |a, b, n| a << n | b),
    ("v_add_lshl_u32 R, A, B, N", |a, b, n| {
        a.wrapping_add(b) << n
    }),
    ("v_xad_u32 R, A, N, B", |a, b, n| (a ^ n).wrapping_add(b)),
    ("v_bfi_b32 R, N, A, B", |a, b, n| n & a | !n & b),
    ("v_bfe_u32 R, A, N, 3", |a, _, n| a >> n & 7),
    ("v_bitop3_b32 R, A, B, N bitop3:0x6c", |a, b, n| b ^ (a & n)),
    ("v_min_i32_e32 R, A, B", |a, b, _| {
        (a as i32).min(b as i32) as u32
    }),
    ("v_lshrrev_b16_e32 R, N, A", |a, _, n| {
        u32::from(a as u16 >> (n % 16))
    }),
    (
        "v_add_u32_sdwa R, A, B dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:BYTE_1",
        |a, b, _| a.wrapping_add(b >> 8 & 255),
    ),
    (
        "v_cmp_lt_u32_e32 VCC, N, A\nv_cndmask_b32_e32 R, A, B, VCC",
        |a, b, n| if n < a { b } else { a },
    ),
    (
        "s_movk_i32 s3, 0xffe0\ns_lshl2_add_u32 s3, s3, N\nv_xor_b32_e32 R, s3, A",
        |a, _, n| n.wrapping_sub(128) ^ a,
    ),
];

#[derive(Clone, Debug)]
enum Statement {
    /// The operation, the registers R, A and B, and N.
    Compute(usize, [usize; 3], u32),
    /// Tests whether a register has none of the bits of a number. With `skips`, a side that no lane takes is jumped over.
    If {
        test: (usize, u32),
        sides: [Vec<Statement>; 2],
        skips: bool,
    },
    /// Runs once, and as many times again as the low two bits of a register say.
    Repeat(usize, Vec<Statement>),
}

fn programs(last_register: usize) -> impl Strategy<Value = Vec<Statement>> {
    let registers = (1..=REGISTERS, 0..=REGISTERS, 0..=REGISTERS).prop_map(<[usize; 3]>::from);
    let compute = (0..OPERATIONS.len(), registers, 0..32_u32)
        .prop_map(|(op, regs, n)| Statement::Compute(op, regs, n));
    let tested = move || prop_oneof![0..=REGISTERS, Just(last_register)];
    let statement = compute.prop_recursive(3, 16, 3, move |inner| {
        let body = || prop::collection::vec(inner.clone(), 0..4);
        prop_oneof![
            3 => ((tested(), 0..128_u32), [body(), body()], any::<bool>()).prop_map(|(test, sides, skips)| Statement::If { test, sides, skips }),
            1 => (tested(), body()).prop_map(|(by, body)| Statement::Repeat(by, body)),
        ]
    });
    prop::collection::vec(statement, 1..6)
}

fn interpret(program: &[Statement], v: &mut [u32; DATA + 1]) {
    for statement in program {
        match *statement {
            Statement::Compute(op, [to, a, b], n) => v[to] = OPERATIONS[op].1(v[a], v[b], n),
            Statement::If {
                test: (reg, bits),
                ref sides,
                ..
            } => interpret(&sides[usize::from(v[reg] & bits != 0)], v),
            Statement::Repeat(by, ref body) => (0..=v[by] & 3).for_each(|_| interpret(body, v)),
        }
    }
}

/// Lowers branches to masks as LLVM does. Each depth has scalars and a counter of its own.
fn assemble(program: &[Statement], depth: usize, lanes: u32, out: &mut String) {
    let saved = match lanes {
        64 => format!("s[{}:{}]", 10 + 2 * depth, 11 + 2 * depth),
        _ => format!("s{}", 10 + depth),
    };
    for statement in program {
        let label = format!(".L{}", out.len());
        match statement {
            Statement::Compute(op, [to, a, b], n) => {
                let word = |word: &str| match word.trim_end_matches(',') {
                    "R" => word.replace('R', &format!("v{to}")),
                    "A" => word.replace('A', &format!("v{a}")),
                    "B" => word.replace('B', &format!("v{b}")),
                    "N" => word.replace('N', &n.to_string()),
                    _ => word.replace("CARRY", "VCC"),
                };
                for line in OPERATIONS[*op].0.lines() {
                    writeln!(
                        out,
                        "{}",
                        line.split(' ').map(word).collect::<Vec<_>>().join(" ")
                    )
                    .unwrap();
                }
            }
            Statement::If {
                test: (reg, bits),
                sides,
                skips,
            } => {
                let skip = |to: &str| {
                    if *skips {
                        format!("s_cbranch_execz {label}{to}")
                    } else {
                        String::new()
                    }
                };
                writeln!(
                    out,
                    "v_and_b32_e32 v6, {bits:#x}, v{reg}\nv_cmp_eq_u32_e32 VCC, 0, v6"
                )
                .unwrap();
                match bits % 3 {
                    0 => writeln!(out, "s_mov_bLANES {saved}, EXEC\ns_and_bLANES VCC, {saved}, VCC\ns_mov_bLANES EXEC, VCC"),
                    _ => writeln!(out, "s_and_saveexec_bLANES {saved}, VCC"),
                }.unwrap();
                if !sides[1].is_empty() {
                    writeln!(out, "s_xor_bLANES {saved}, EXEC, {saved}").unwrap();
                }
                writeln!(out, "{}", skip("else")).unwrap();
                assemble(&sides[0], depth + 1, lanes, out);
                writeln!(out, "{label}else:").unwrap();
                if !sides[1].is_empty() {
                    match bits % 2 {
                        0 => writeln!(out, "s_andn2_saveexec_bLANES {saved}, {saved}\n{}", skip("end")),
                        _ => writeln!(out, "s_or_saveexec_bLANES {saved}, {saved}\ns_xor_bLANES EXEC, EXEC, {saved}\n{}", skip("end")),
                    }
                    .unwrap();
                    assemble(&sides[1], depth + 1, lanes, out);
                }
                writeln!(out, "{label}end:\ns_or_bLANES EXEC, EXEC, {saved}").unwrap();
            }
            Statement::Repeat(by, body) => {
                let left = format!("v{}", 10 + depth);
                writeln!(
                    out,
                    "v_and_b32_e32 {left}, 3, v{by}\ns_mov_bLANES {saved}, 0\n{label}:"
                )
                .unwrap();
                assemble(body, depth + 1, lanes, out);
                writeln!(out, "v_cmp_eq_u32_e32 VCC, 0, {left}\nv_add_u32_e32 {left}, -1, {left}\ns_or_bLANES {saved}, VCC, {saved}").unwrap();
                writeln!(out, "s_andn2_bLANES EXEC, EXEC, {saved}\ns_cbranch_execnz {label}\ns_or_bLANES EXEC, EXEC, {saved}").unwrap();
            }
        }
    }
}

/// The program, and then a read of LDS at each register's address.
fn analyse(program: &[Statement], lanes: u32) -> Checked {
    let chip = if lanes == 64 { "gfx950" } else { "gfx1100" };
    let mut text = format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{chip}\"\nk:\nglobal_load_dword v{DATA}, v0, s[0:1]\n"
    );
    for number in 1..=REGISTERS {
        writeln!(text, "v_mul_u32_u24_e32 v{number}, {}, v0", 2 * number - 1).unwrap();
    }
    assemble(program, 0, lanes, &mut text);
    for number in 1..=REGISTERS {
        writeln!(text, "ds_read_b32 v7, v{number}").unwrap();
    }
    let half = if lanes == 64 { "" } else { "_lo" };
    let text = text
        .replace("LANES", &lanes.to_string())
        .replace("VCC", &format!("vcc{half}"))
        .replace("EXEC", &format!("exec{half}"));
    let mut kernel = read(text + "s_endpgm\n").unwrap().remove(0);
    kernel.resources.block_shape = Some(lanes.to_string().parse().unwrap());
    Checked::of(kernel)
}

fn has_loop(program: &[Statement]) -> bool {
    program.iter().any(|it| match it {
        Statement::Compute(..) => false,
        Statement::If { sides, .. } => sides.iter().any(|side| has_loop(side)),
        Statement::Repeat(..) => true,
    })
}

/// Holds what is claimed of each register at the end to the threads' values, and counts the claims.
fn claims(program: &[Statement], lanes: u32, data: u32) -> usize {
    let analysis = analyse(program, lanes);
    let thread = |lane: u32| {
        let mut v = [
            lane,
            lane,
            3 * lane,
            5 * lane,
            7 * lane,
            data.rotate_left(lane),
        ];
        interpret(program, &mut v);
        v
    };
    let is_claimed = |&number: &usize| {
        let at = InstId::new(analysis.kernel.insts.len() - 2 - REGISTERS + number);
        let expected: Vec<u32> = (0..lanes).map(|lane| thread(lane)[number]).collect();
        let is_sure = |basis: Basis| !basis.intersects(Basis::DATA | Basis::LOOP_END);
        // The costs come from a slice of the code, and what the explorer says of a register from all of it.
        let predicted = analysis
            .lanes
            .at(at, Memory::Shared)
            .filter(|it| is_sure(it.basis));
        if let Some(it) = predicted {
            assert_eq!(
                it.example.addresses[..],
                expected,
                "the address in v{number}"
            );
        }
        let reg = RegFile::Vector.reg(number as u16).unwrap();
        let sample = Samples::of(&analysis).of_register(&analysis, at, reg, Moment::Before);
        if let Some(it) = sample.filter(|it| is_sure(it.basis)) {
            assert_eq!(it.numbers[..], expected, "v{number}");
        }
        predicted.is_some()
    };
    (1..=REGISTERS).filter(is_claimed).count()
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn each_lane_gets_what_its_thread_computes(program in programs(0), lanes in prop::sample::select(vec![32, 64])) {
        let known = claims(&program, lanes, 0);
        prop_assert!(known == REGISTERS || has_loop(&program));
    }

    #[test]
    fn what_is_claimed_holds_for_all_data(program in programs(DATA), lanes in prop::sample::select(vec![32, 64]), data: u32) {
        claims(&program, lanes, data);
    }
}

/// The cycles that an access takes beyond the least, where neighbouring lanes are so many bytes apart.
fn conflicts(chip: &str, access: &str, stride: u32) -> f64 {
    let analysis = kernel(
        chip,
        &format!("v_mul_u32_u24_e32 v1, {stride:#x}, v0|{access}"),
    );
    let prediction = analysis.lanes.at(InstId::new(1), Memory::Shared).unwrap();
    prediction.actual() - prediction.ideal()
}

/// nod-ai/amd-shark-ai counted them on an MI300X for 64 reads, at strides that double from the width of a read.
#[test]
fn the_banks_give_the_conflicts_that_were_measured() {
    let measured: [(&str, u32, &[u32]); 3] = [
        (
            "ds_read_b32 v4, v1",
            4,
            &[0, 128, 384, 896, 1920, 3968, 3968, 3968],
        ),
        (
            "ds_read_b64 v[4:5], v1",
            8,
            &[0, 256, 768, 1792, 3840, 3840, 3840],
        ),
        (
            "ds_read_b128 v[4:7], v1",
            16,
            &[0, 512, 1536, 3584, 3584, 3584],
        ),
    ];
    for (access, bytes, counts) in measured {
        for (doublings, &count) in counts.iter().enumerate() {
            assert_eq!(
                64.0 * conflicts("gfx942", access, bytes << doublings),
                f64::from(count),
                "{access}"
            );
        }
    }
}

/// The same source lists the lanes that are served with lane 0, in a read of 16 bytes.
#[test]
fn only_the_lanes_of_one_phase_conflict() {
    let measured: [(&str, u32, &[u32]); 4] = [
        ("gfx942", 64, &[1, 2, 3, 20, 21, 22, 23]),
        (
            "gfx950",
            64,
            &[1, 2, 3, 12, 13, 14, 15, 20, 21, 22, 23, 24, 25, 26, 27],
        ),
        ("gfx1100", 32, &[1, 2, 3, 20, 21, 22, 23]),
        ("gfx1201", 32, &[1, 2, 3, 4, 5, 6, 7]),
    ];
    for (chip, lanes, partners) in measured {
        let half = if lanes == 64 { "" } else { "_lo" };
        let conflicts_with_first = |&lane: &u32| {
            let body = format!("v_cmp_eq_u32_e32 vcc{half}, {lane}, v0|v_mov_b32_e32 v2, 0x100|v_cndmask_b32_e32 v1, 0, v2, vcc{half}
                                v_cmp_eq_u32_e32 vcc{half}, 0, v0|v_mov_b32_e32 v2, 0x200|v_cndmask_b32_e32 v1, v1, v2, vcc{half}|ds_read_b128 v[4:7], v1");
            let analysis = kernel(chip, &body);
            let request = &analysis
                .lanes
                .at(InstId::new(6), Memory::Shared)
                .unwrap()
                .example;
            // All others read address 0. One phase has three words of that bank, or two phases have two each.
            let worst = request
                .phases()
                .lanes
                .into_iter()
                .map(|phase| (phase & (1 | 1 << lane)).count_ones())
                .max();
            worst == Some(2)
        };
        assert_eq!(
            (1..lanes).filter(conflicts_with_first).collect::<Vec<_>>(),
            partners,
            "{chip}"
        );
    }
}

#[test]
fn a_column_of_a_tile_conflicts_until_the_proved_padding() {
    let transpose = |chip: &str, row: u32| {
        let body = format!("v_and_b32_e32 v0, 63, v0|v_lshlrev_b32_e32 v1, 2, v0|v_mul_u32_u24_e32 v2, {row:#x}, v0
                            ds_write_b32 v1, v9|ds_write_b32 v1, v9 offset:{row}|ds_read2_b32 v[4:5], v2 offset1:1");
        kernel(chip, &body)
    };
    for chip in ["gfx942", "gfx950", "gfx1100", "gfx1201"] {
        let analysis = transpose(chip, 256);
        assert_eq!(
            found(&analysis, FindingKind::SharedBankConflict),
            [5],
            "{chip}"
        );
        let Remedy::Proved(fixes) = &analysis.shared_array_of(InstId::new(3)).unwrap().remedy
        else {
            panic!("{chip}: no fix");
        };
        assert!(
            fixes.iter().any(|it| it.layout
                == Layout::Padded {
                    row: 256,
                    padding: 4
                }
                && it.left == 0.0),
            "{chip}: {fixes:?}"
        );
        assert!(found(&transpose(chip, 260), FindingKind::SharedBankConflict).is_empty());
    }
    assert!(found(&transpose("gfx90a", 256), FindingKind::SharedBankConflict).is_empty());
}

#[test]
fn lanes_that_data_or_an_index_switches_off_raise_no_alarm() {
    let alarms = |condition: &str| {
        let body = format!("v_lshlrev_b32_e32 v1, 7, v0|{condition}|s_and_saveexec_b64 s[2:3], vcc|ds_write_b32 v1, v9
                            s_or_b64 exec, exec, s[2:3]|ds_read_b32 v4, v1");
        let analysis = kernel("gfx942", &body);
        analysis
            .lanes
            .all()
            .map(|it| it.2.is_alarming())
            .collect::<Vec<_>>()
    };
    assert_eq!(alarms("v_cmp_gt_u32_e32 vcc, 32, v0"), [true, true]);
    assert_eq!(alarms("v_cmp_eq_u32_e32 vcc, 0, v0"), [false, true]);
    assert_eq!(alarms("v_cmp_gt_f32_e32 vcc, 0, v8"), [false, true]);
}

#[test]
fn a_later_waves_lanes_are_found_and_only_theirs_size_the_array() {
    // `if (x >= 128 && x < 136) s[(x - 128) * 64]`
    let body = "v_lshlrev_b32_e32 v1, 2, v0|ds_write_b32 v1, v9|ds_write_b32 v1, v9 offset:1000
                v_and_b32_e32 v1, 0x3f8, v0|v_cmp_eq_u32_e32 vcc, 0x80, v1|s_and_saveexec_b64 s[2:3], vcc|s_cbranch_execz .L1
                v_lshlrev_b32_e32 v1, 8, v0|v_add_u32_e32 v1, 0xffff8000, v1|ds_read_b32 v4, v1|.L1:";
    let analysis = kernel("gfx942", body);
    let at = InstId::new(9);
    let prediction = analysis.lanes.at(at, Memory::Shared).unwrap();
    assert_eq!(
        (
            prediction.actual(),
            prediction.ideal(),
            prediction.is_alarming()
        ),
        (8.0, 1.0, true)
    );
    let Remedy::Proved(fixes) = &analysis.shared_array_of(at).unwrap().remedy else {
        panic!("no fix");
    };
    assert!(fixes.iter().all(|it| it.extra_bytes <= 128), "{fixes:?}");
}

#[test]
fn a_loops_bound_has_the_cycles_that_its_accesses_are_given() {
    for (access, cycles) in [
        ("ds_read_b32 v4, v1", 64),
        ("ds_read2_b32 v[4:5], v1 offset1:1", 128),
        ("ds_add_u32 v1, v4", 64),
        ("s_mov_b32 exec_hi, 0|ds_read_b32 v4, v1", 32),
    ] {
        let analysis = kernel(
            "gfx942",
            &format!("v_lshlrev_b32_e32 v1, 7, v0|.L1:|{access}|s_cbranch_scc1 .L1"),
        );
        let bound = analysis.bound(analysis.loops.all.last_idx()).unwrap();
        assert_eq!(bound.cycles, cycles, "{access}");
    }
}
