//! The explorer on a profiler's report.

use cubinscope::session::Input;
use cubinscope::theme::Role;

use crate::explorer::screens::Screen;
use crate::sample_report::*;
use crate::support::{Folder, preferences, settings};

const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (200, 50);

pub fn open(report: Vec<u8>, size: (u16, u16)) -> Screen {
    let input = Input::Fixed {
        name: "r.ncu-rep".into(),
        bytes: report.into(),
    };
    Screen::new(settings(input), preferences(), size)
}

#[test]
fn launches_and_a_profiled_kernel_at_both_sizes() {
    for (name, keys) in [("launches", "Z"), ("heat", "Enter"), ("hot", "Enter s L")] {
        for size in [SMALL, LARGE] {
            let text = open(whole(), size).press(keys).text();
            insta::assert_snapshot!(format!("{name}_{}x{}", size.0, size.1), text);
        }
    }
}

#[test]
fn repeats_open_together_or_singly() {
    let mut screen = open(whole(), LARGE);
    screen.is_at("×2").shows("failed");
    screen.press("Enter").shows("[2 launches]").shows("45.0 us");
    screen
        .press("F Z j j Enter")
        .shows("[launch 2]")
        .shows("50.0 us");
    screen.press("F").is_at("#2").press("Z").is_at("×2");
    assert!(!screen.text().contains("#2"));
    screen.press("G Enter").shows("the launch failed");
    screen
        .press("F k Enter L Tab")
        .shows("profile with `ncu --set full`");
}

#[test]
fn a_kernel_opens_on_the_costliest_instruction_of_its_hottest_loop() {
    let outside = reduce(1.0).stalls("wait", &[(REDUCE_AT, 3000)]);
    let report = with_module("").launch(&outside).bytes();
    open(report, LARGE)
        .is_at("LDG.E.CONSTANT R5")
        .shows("one's start; 15% of all samples")
        .press("Esc")
        .shows("15% of all samples wait for it");

    let mostly_outside = reduce(1.0).stalls("wait", &[(REDUCE_AT + 0x20, 30_000)]);
    open(with_module("").launch(&mostly_outside).bytes(), LARGE).is_at("ULDC.64");
}

#[test]
fn the_source_comes_from_the_report_and_code_that_never_ran_is_dim() {
    let source = "as_it_was_profiled();\n".repeat(99);
    let mut screen = open(with_module(&source).launch(&reduce(1.0)).bytes(), LARGE);
    screen.press("s").shows("as_it_was_profiled");
    screen.press("s s : 490 Enter");
    let dim = preferences().themes[0].style(Role::Dim).fg;
    assert_eq!(screen.colour_of("SHF.R.U32.HI R5"), dim);
    assert_ne!(screen.colour_of("RED.E.ADD"), dim);
}

#[test]
fn each_new_run_is_compared_with_the_run_before_and_not_with_its_own_start() {
    let folder = Folder::new();
    let path = folder.write(
        "r.ncu-rep",
        with_module("").launch(&reduce(80_000.0)).bytes(),
    );
    let settings = settings(Input::Path(path.into()));
    let mut screen = Screen::new(settings, preferences(), LARGE);
    screen.shows("80.0 us");

    let mut next_run = with_module("");
    let busier = |duration| reduce(duration).stalls("wait", &[(REDUCE_AT, 1000)]);
    folder.write("r.ncu-rep", next_run.launch(&busier(20_000.0)).bytes());
    screen.press("r").shows("20.0 us -75%");
    folder.write("r.ncu-rep", next_run.launch(&busier(60_000.0)).bytes());
    screen.press("r").shows("40.0 us -50%");
    screen
        .press("D")
        .shows("time 80.0 us→40.0 us (-50%)")
        .shows("wait 0%→50%");
}
