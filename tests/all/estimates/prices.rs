//! The prices of costs, against the estimate of the code with the cost really taken out.

use cubinscope::estimate::{Given, Scenario};
use cubinscope::model::IdRange;
use cubinscope::rules::{Checked, FindingKind, Price};

use super::{estimate, launched};
use crate::support::{Folder, run};
use crate::vendor;

/// On an A100, with blocks of 256 threads. R0 has the thread's index, and R1 that times a stride.
fn kernel(stride: &str, body: &[&str], times: usize, grid: u32) -> Checked {
    let scaled = format!("[B0-----:R-:W-:-:S06] IMAD R1, R0, {stride}, RZ");
    let start = ["[B------:R-:W0:-:S02] S2R R0, SR_TID.X", &scaled];
    let lines = [&start[..], &body.repeat(times), &["EXIT"]].concat();
    let lines: Vec<String> = lines.into_iter().map(String::from).collect();
    launched("sm_80", &lines, grid, "256")
}

fn prices(kernel: &Checked, kind: FindingKind) -> Vec<Price> {
    let findings = kernel.priced(&Given::default()).findings.into_iter();
    findings
        .filter(|it| it.kind() == kind)
        .filter_map(|it| it.price)
        .collect()
}

#[test]
fn a_conflict_costs_what_the_code_without_it_saves() {
    for adds in [0, 8, 24] {
        let body = [&["LDS R2, [R1]"][..], &vec!["DADD R4, R6, R8"; adds]].concat();
        let [slow, fast] = ["0x80", "0x4"].map(|stride| kernel(stride, &body, 40, 10_800));
        let saved = 1.0 - estimate(&fast).cycles / estimate(&slow).cycles;
        let [price] = prices(&slow, FindingKind::SharedBankConflict)[..] else {
            panic!("{:?}", slow.findings)
        };
        assert!((price.saving - saved).abs() < 0.03, "{price:?} for {saved}");
        assert!(!price.is_minor && price.scenario == Scenario::AsLaunched);
    }
}

#[test]
fn a_cost_that_another_unit_hides_is_minor() {
    let body = [&["LDS R2, [R1]"][..], &["DADD R4, R6, R8"; 100]].concat();
    let priced = kernel("0x80", &body, 4, 10_800).priced(&Given::default());
    let conflict = priced
        .findings
        .iter()
        .find(|it| it.kind() == FindingKind::SharedBankConflict);
    assert!(conflict.is_some_and(|it| it.is_minor() && !priced.is_notable(it)));
}

#[test]
fn a_cost_that_moves_to_the_copy_that_runs_is_found_there() {
    let body = [
        "[B------:R-:W-:-:S13] ISETP.NE.AND P0, PT, RZ, c[0x0][0x160], PT",
        "@P0 BRA 0x70",
        "LDS R2, [R1]",
        "MOV R5, R5",
        "MOV R6, R6",
        "LDS R3, [R1]",
    ];
    let priced = kernel("0x80", &body, 1, 10_800).priced(&Given::default());
    let has_conflict = |&at: &_| {
        let mut found = priced.findings_in(IdRange::single(at)).iter();
        found.any(|it| it.kind() == FindingKind::SharedBankConflict)
    };
    let places = priced.kernel.insts.indices().filter(has_conflict);
    assert_eq!(
        Vec::from_iter(places.map(|at| priced.kernel.insts[at].addr)),
        [0x70]
    );
}

#[test]
fn the_grid_costs_the_share_of_the_multiprocessors_that_idle() {
    let saving = |grid, kind| {
        let found = prices(&kernel("0x4", &["DADD R4, R6, R8"], 6000, grid), kind);
        found
            .first()
            .map_or(0, |it| (10.0 * it.saving).round() as u32)
    };
    assert_eq!(saving(54, FindingKind::FewBlocks), 5);
    assert_eq!(saving(109, FindingKind::TailWave), 5);
    assert_eq!(
        saving(108, FindingKind::FewBlocks) + saving(216, FindingKind::TailWave),
        0
    );
}

#[test]
fn a_stride_that_is_a_parameter_counts_only_where_the_code_shows_that_it_is_not_one() {
    let is_minor = |column: &str| {
        let body = [
            "[B------:R-:W0:-:S02] S2R R2, SR_CTAID.X",
            column,
            "MOV R3, 0x4",
            "IMAD.WIDE R2, R1, R3, c[0x0][0x168]",
            "LDG.E R4, [R2.64]",
        ];
        let mut kernel = kernel("c[0x0][0x160]", &body, 1, 108).kernel.clone();
        let param = |offset, size| cubinscope::model::Param { offset, size };
        kernel.resources.params = vec![param(0x160, 4), param(0x168, 8)];
        let checked = Checked::of(kernel);
        let found = checked
            .findings
            .iter()
            .find(|it| it.kind() == FindingKind::UncoalescedAccess);
        found.unwrap().is_minor()
    };
    assert!(is_minor(
        "[B0-----:R-:W-:-:S04] IMAD R1, R2, c[0x0][0x160], R1"
    ));
    assert!(!is_minor("[B0-----:R-:W-:-:S04] IADD3 R1, R1, R2, RZ"));
}

#[test]
fn a_conflict_counts_where_nearly_every_length_of_a_row_has_it() {
    let conflicts = |index: &[&str]| {
        let body = [index, &["SHF.L.U32 R2, R2, 0x2, RZ", "LDS R3, [R2]"]].concat();
        crate::support::found(
            &kernel("0x1", &body, 1, 108),
            FindingKind::SharedBankConflict,
        )
        .len()
    };
    let in_rows_of_16 = [
        "SHF.R.U32.HI R2, RZ, 0x4, R0",
        "LOP3.LUT R3, R0, 0xf, RZ, 0xc0, !PT",
        "IMAD R2, R2, c[0x0][0x160], R3",
    ];
    assert_eq!(conflicts(&in_rows_of_16), 1);
    assert_eq!(conflicts(&["IMAD R2, R0, c[0x0][0x160], RZ"]), 0);
}

#[test]
fn a_kind_that_needs_a_grid_has_no_verdict_without_one() {
    let check = |flags: &[&str]| {
        let args = [
            "check",
            "tests/fixtures/costs.sm_86.cubin",
            "-k",
            "columns",
            "--deny",
            "few-blocks",
        ];
        run([&args, flags].concat()).code
    };
    assert_eq!(
        [
            check(&[]),
            check(&["--grid", "4"]),
            check(&["--grid", "8200"])
        ],
        [2, 1, 0]
    );
}

const TEMPLATE: &str = "#include <cuda_fp16.h>
template <int N> __device__ void add(float *sum, float value) {
    atomicAdd(sum, value * N);
}
template <int N> __global__ void total(float *sum, const float *in) {
    add<N>(sum, in[blockIdx.x * 256 + threadIdx.x]);
}
template __global__ void total<2>(float *, const float *);
template __global__ void total<3>(float *, const float *);
template __global__ void total<4>(float *, const float *);
__global__ void copy(float4 *out, const float4 *in) {
    out[blockIdx.x * 256 + threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x];
}
";

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn a_finding_stands_once_on_the_authors_line_and_a_healthy_kernel_is_quiet() {
    let folder = Folder::new();
    let source = folder.write("k.cu", TEMPLATE);
    let out = vendor::run(13, &["check", "--arch", "sm_86", &source])
        .passed()
        .out;
    let [line] = out.lines().collect::<Vec<_>>()[..] else {
        panic!("{out}")
    };
    assert!(
        line.starts_with(&format!("{source}:3: contended-atomic")),
        "{line}"
    );
    assert!(line.ends_with("in 3 instances]"), "{line}");
    let overview = vendor::run(13, &["overview", "--arch", "sm_86", "-k", "copy", &source]).out;
    assert!(
        overview.contains("of DRAM's bandwidth; little is left to gain"),
        "{overview}"
    );
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn the_manuals_walk_says_what_the_screen_does() {
    let manual = include_str!("../../../docs/tuning.md");
    let naive = include_str!("../../../docs/sgemm.cu");
    let blocks = |language: &str| -> Vec<&str> {
        let fence = format!("```{language}\n");
        let starts = manual.split(&fence).skip(1);
        starts.map(|it| it.split("```").next().unwrap()).collect()
    };
    let folder = Folder::new();
    folder.write("cubinscope.toml", blocks("toml")[0]);
    let head = naive.split("    const int row").next().unwrap();
    let [coalesced, tiled] = [0, 1].map(|it| format!("{head}{}}}\n", blocks("cuda")[it]));
    for (source, time, advice) in [
        (
            naive,
            "530 ms",
            "1. Saves ~87% at sgemm.cu:14: Swap the roles",
        ),
        (&coalesced, "63 ms", "repeated-load"),
        (&tiled, "51 ms", "give each thread several results"),
        (&tiled.replace("ROWS 1", "ROWS 8"), "19 ms", "No spill"),
    ] {
        let text = vendor::run(13, &["overview", &folder.write("sgemm.cu", source)]).out;
        assert!(
            manual.contains(time) && text.contains(time) && text.contains(advice),
            "{text}"
        );
    }
}

#[test]
fn an_epilogue_does_not_slow_the_iterations_that_are_not_simulated() {
    let cycles = |stores: usize| {
        let mut lines = vec![
            "[B------:R-:W0:-:S02] S2R R0, SR_TID.X".to_string(),
            "[B0-----:R-:W-:-:S06] IMAD.WIDE R8, R0, 0x400, RZ".into(),
            "[B------:R-:W-:-:S06] MOV R5, RZ".into(),
        ];
        for _ in 0..10 {
            lines.push("[B------:R-:W1:-:S02] LDS R2, [RZ]".into());
            lines.extend(vec![
                "[B-1----:R-:W-:-:S01] FFMA R3, R2, R2, R6".to_string();
                100
            ]);
        }
        let end = [
            "BAR.SYNC 0x0",
            "IADD3 R5, R5, 0x1, RZ",
            "ISETP.LT.AND P0, PT, R5, 0x1000, PT",
            "@P0 BRA 0x30",
        ];
        lines.extend(end.map(String::from));
        lines.extend(
            (0..stores).map(|it| format!("[B------:R-:W-:-:S01] STG.E [R8.64+{:#x}], R3", 4 * it)),
        );
        lines.push("EXIT".into());
        estimate(&launched("sm_80", &lines, 216, "256")).cycles
    };
    let ratio = cycles(64) / cycles(1);
    assert!((0.95..1.1).contains(&ratio), "{ratio}");
}
