//! Which loops wait, which is the main one, what names them, and which warps run what.

use cubinscope::analysis::flow::frames::FrameShift;
use cubinscope::model::InstId;
use cubinscope::rules::Checked;
use serde_json::{Value, json};

use crate::support::{analyse, in_repository, kernel_of, run};

/// The number of the one line of `tests/kernels/pipeline.cu` that holds a text.
pub fn line_with(text: &str) -> usize {
    let source = std::fs::read_to_string(in_repository("tests/kernels/pipeline.cu")).unwrap();
    assert_eq!(source.matches(text).count(), 1, "{text}");
    source.lines().position(|line| line.contains(text)).unwrap() + 1
}

#[test]
fn a_specialised_kernel_has_its_loops_and_roles_in_the_json() {
    let kernels = run(["dump", "--json", "tests/fixtures/pipeline.sm_90a.cubin"]).json();
    assert_eq!(kernels.len(), 2);
    for kernel in kernels {
        let loops = kernel["loops"].as_array().unwrap();
        let loop_at = |header: &Value| loops.iter().find(|it| it["header"] == *header).unwrap();
        let at = |text| json!({"file": "pipeline.cu", "line": line_with(text)});
        let main = loop_at(&kernel["main_loop"]);
        assert_eq!(main["source"], at("for (int k = 0"));
        assert_eq!(main["kind"], "work");
        assert_eq!(loop_at(&main["parent"])["source"], at("for (int tile = 0"));

        // Two for the barriers, and one that asks for registers until it gets them.
        let waits: Vec<_> = loops.iter().filter(|it| it["kind"] == "wait").collect();
        assert_eq!(waits.len(), 3);
        let in_main = waits.iter().find(|it| it["parent"] == main["header"]);
        let blocks = main["blocks"].as_array().unwrap();
        assert!(blocks.contains(&in_main.unwrap()["header"]));

        let [consumer, producer] = &kernel["roles"].as_array().unwrap()[..] else {
            panic!("{}", kernel["roles"]);
        };
        assert_eq!(consumer["register_budget"], 216);
        assert_eq!(consumer["peak"], kernel["peak"]);
        assert_eq!(consumer["main_loop"], main["header"]);
        assert_eq!(producer["register_budget"], 40);
        assert!(producer["peak"].as_u64().unwrap() < 10);
        let copying = loop_at(&producer["main_loop"]);
        assert_eq!(copying["source"], at("for (unsigned step = 0"));
    }
}

#[test]
fn only_a_loop_that_asks_the_same_again_is_a_wait() {
    let again = "ISETP.NE.AND P0, PT, R0, R7, PT;";
    let cases = [
        (true, "LDG.E.STRONG.GPU R0, [R4.64];"),
        (true, "MOV R0, R6; LDS R0, [R0];"),
        (true, "HFMA2.MMA R6, -RZ, RZ, 0, 0; LDS R0, [R6];"),
        (true, "NANOSLEEP R8; IADD3 R8, R8, R8, RZ; LDS R0, [R6];"),
        (true, "ATOMG.E.CAS.STRONG.GPU PT, R0, [R4], R8, R9;"),
        // A search through an array, and a list.
        (false, "LDS R0, [R6]; IADD3 R6, R6, 0x4, RZ;"),
        (false, "LDS R0, [R0];"),
        // An update that is tried again with what the last try found.
        (
            false,
            "FADD R9, R0, R3; MOV R8, R0; ATOMG.E.CAS.STRONG.GPU PT, R0, [R4], R8, R9;",
        ),
        // The load does not decide when it ends.
        (
            false,
            "LDS R2, [R6]; FADD R3, R3, R2; IADD3 R0, R0, 0x1, RZ;",
        ),
        (false, "LDS R0, [R6]; STG.E [R4.64], R0;"),
    ];
    for (is_wait, body) in cases {
        let lines = format!("top:\n{body} {again} @P0 BRA top; EXIT;").replace("; ", ";\n");
        let analysis = kernel_of("sm_86", &lines);
        assert_eq!(analysis.structure.is_wait(0.into()), is_wait, "{body}");
        let is_retry = body.contains("R0, [R4], R8, R9") && !is_wait;
        assert_eq!(
            analysis.structure.main_loop.is_none(),
            is_wait || is_retry,
            "{body}"
        );
    }
}

fn main_loop_start(body: &str) -> usize {
    let analysis = kernel_of("sm_86", body);
    let main = analysis.structure.main_loop.unwrap();
    analysis.loop_start(main).index()
}

#[test]
fn the_main_loop_holds_most_of_the_work_or_the_mmas() {
    let adds = |count: usize| "FADD R2, R2, R3;\n".repeat(count);
    let in_turn = |first: &str, second: &str| {
        format!("NOP;\na:\n{first}@P0 BRA a;\nb:\n{second}@P0 BRA b;\nEXIT;")
    };
    assert_eq!(main_loop_start(&in_turn(&adds(30), &adds(3))), 1);
    assert_eq!(main_loop_start(&in_turn(&adds(3), &adds(30))), 5);
    let mma = "HMMA.16816.F32 R4, R8, R12, R4;\n";
    assert_eq!(main_loop_start(&in_turn(&adds(300), mma)), 302);

    let nested = |inner: usize, rest: usize| {
        let (inner, rest) = (adds(inner), adds(rest));
        format!("a:\nNOP;\nb:\n{inner}@P0 BRA b;\n{rest}@P1 BRA a;\nEXIT;")
    };
    assert_eq!(main_loop_start(&nested(30, 60)), 1);
    assert_eq!(main_loop_start(&nested(3, 200)), 0);
    let fetching_inside = format!(
        "a:\nNOP;\nb:\n{}@P0 BRA b;\n{}@P1 BRA a;\nEXIT;",
        adds(30),
        "FFMA R2, R4, R5, R2;\n".repeat(128)
    );
    assert_eq!(main_loop_start(&fetching_inside), 0);
}

/// A kernel in which the branch after `condition` chooses between two loops.
fn with_two_arms(condition: &str) -> Checked {
    let arms =
        "@P0 BRA b; a:\nFADD R2, R2, R3; @P1 BRA a; EXIT; b:\nFMUL R2, R2, R3; @P1 BRA b; EXIT;";
    kernel_of("sm_86", &format!("{condition} {arms}").replace("; ", ";\n"))
}

#[test]
fn only_a_branch_on_the_warps_index_makes_roles() {
    let cases = [
        (2, "S2R R0, SR_TID.X; ISETP.GE.AND P0, PT, R0, 0x80, PT;"),
        (
            2,
            "S2R R0, SR_TID.X; ISETP.GT.U32.AND P0, PT, R0, 0x1f, PT;",
        ),
        (
            2,
            "S2R R0, SR_TID.X; SHF.R.U32.HI R0, RZ, 0x5, R0; ISETP.NE.AND P0, PT, R0, 0x2, PT;",
        ),
        (0, "S2R R0, SR_TID.X; ISETP.GE.AND P0, PT, R0, 0x10, PT;"),
        (0, "S2R R0, SR_TID.X; ISETP.NE.AND P0, PT, R0, RZ, PT;"),
        (0, "S2R R0, SR_CTAID.X; ISETP.GE.AND P0, PT, R0, 0x80, PT;"),
        (
            0,
            "S2R R0, SR_TID.X; LDS R0, [R0]; ISETP.GE.AND P0, PT, R0, 0x80, PT;",
        ),
    ];
    for (count, condition) in cases {
        let analysis = with_two_arms(condition);
        assert_eq!(analysis.roles().all.len(), count, "{condition}");
    }
}

#[test]
fn a_loop_is_not_named_after_the_call_that_fills_it() {
    let at = |file: &str, line: u32| format!("\"{file}\", line {line}");
    let (launch, body, call) = (at("launch.h", 9), at("k.cu", 20), at("k.cu", 21));
    let in_loop = format!("//## File {body} inlined at {launch}\n//## File {launch}\n");
    let in_callee = format!(
        "//## File {} inlined at {call}\n//## File {call} inlined at {launch}\n//## File {launch}\n",
        at("math.h", 3)
    );
    let analysis = analyse(&format!(
        "code for sm_86\nFunction : k\ntop:\n{in_callee}{}{in_loop}@P0 BRA top;\nEXIT;\n......\n",
        "FADD R2, R2, R3;\n".repeat(9)
    ));
    let frames = analysis.frames();
    let of_loop = |shift| frames.line_of_loop(&analysis, 0.into(), FrameShift(shift));
    let names = [-5, -1, 0, 1].map(|shift| of_loop(shift).unwrap().to_string());
    assert_eq!(names, ["launch.h:9", "launch.h:9", "k.cu:20", "k.cu:20"]);
    let of_add = |shift| frames.line_of(&analysis, InstId::FIRST, FrameShift(shift));
    let names = [-1, 0, 1, 5].map(|shift| of_add(shift).unwrap().to_string());
    assert_eq!(names, ["launch.h:9", "k.cu:21", "math.h:3", "math.h:3"]);
}
