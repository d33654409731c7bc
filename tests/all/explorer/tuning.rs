//! The verdict, the screen of the launch, and the timeline.

use std::fs;
use std::sync::Arc;

use cubinscope::load::{Options, Project};
use cubinscope::session::{Input, Settings};

use crate::explorer::orientation::pipeline;
use crate::explorer::report_screens::open;
use crate::explorer::screens::Screen;
use crate::sample_report::{CUBIN, REDUCE_AT, reduce, with_module};
use crate::support::{Folder, preferences, run, settings};

const SIZES: [(u16, u16); 3] = [(80, 24), (120, 35), (200, 50)];
const LARGE: (u16, u16) = SIZES[2];

#[test]
fn the_launch_and_the_timeline_at_each_size() {
    for size in SIZES {
        let snapshot = |name: &str, screen: &mut Screen| {
            insta::assert_snapshot!(format!("{name}_{}x{}", size.0, size.1), screen.text());
        };
        snapshot("launch", Screen::demo("gemm", size).press("v"));
        snapshot("timeline", Screen::demo("gemm", size).press("T"));
        snapshot("roles", pipeline(&Folder::new(), size).press("T"));
    }
}

#[test]
fn the_timeline_follows_the_cursor_and_shows_each_role() {
    Screen::demo("gemm", LARGE)
        .press("T : 460 Enter")
        .shows("issues the LDS at 0460")
        .press("j")
        .shows("issues the LDS at 0470")
        .press("m j")
        .shows("● A swap saves");
    let text = pipeline(&Folder::new(), LARGE).press("T").text();
    let (_, timeline) = text.split_once("Timeline").unwrap();
    assert!(timeline.contains("MMAs, epilogue") && timeline.contains("TMA loads"));
}

#[test]
fn an_edit_of_the_launch_shows_at_once_and_is_saved_with_the_comments() {
    let folder = Folder::new();
    let cubin = folder.write("k.cubin", CUBIN);
    let before = "# Ours\ngpu = \"a10\" # at home\n\n[[kernel]]\nname = \"reduce\"\n# One wave\ngrid = [72]\n";
    let project = folder.write("cubinscope.toml", before);
    let options = Options {
        project: Project::find(cubin.as_ref()).unwrap().map(Arc::new),
        ..Options::default()
    };
    let settings = Settings {
        patterns: vec!["reduce".into()],
        options,
        ..settings(Input::Path(cubin.clone().into()))
    };
    let mut screen = Screen::new(settings, preferences(), LARGE);
    screen.press("v").is_at("A10").press("Enter h900 Enter");
    screen.shows("expected one of").press("^u rtx-3090 Enter");
    screen
        .shows("on the RTX 3090, another GPU, so no verdict")
        .press("j Enter 7 Enter");
    screen.shows("the grid has 7 blocks for 82 multiprocessors");
    assert_eq!(fs::read_to_string(&project).unwrap(), before);

    screen.press("G Enter").shows("Saved to");
    let after = before.replace("a10", "rtx-3090").replace("72", "7");
    assert_eq!(fs::read_to_string(&project).unwrap(), after);
    let kernels = run(["overview", &cubin, "-k", "reduce", "--json"]).json();
    assert_eq!(kernels[0]["estimate"]["grid"][0], 7);

    // Reading the saved file is no new build, so the verdict on the last edit stays.
    let header = |screen: &mut Screen| screen.text().lines().take(2).collect::<String>();
    let with_verdict = header(screen.press("Esc"));
    assert!(with_verdict.contains("as slow"), "{with_verdict}");
    assert_eq!(header(screen.press("r")), with_verdict);
}

#[test]
fn a_kernel_at_the_bandwidth_of_dram_is_called_done() {
    let launch = reduce(40_000.0)
        .figure(
            "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
            92.0,
        )
        .figure("lts__throughput.avg.pct_of_peak_sustained_elapsed", 40.0)
        .figure("sm__issue_active.avg.pct_of_peak_sustained_elapsed", 9.0);
    let report = with_module("").launch(&launch).bytes();
    let folder = Folder::new();
    let kernels = run(["dump", &folder.write("r.ncu-rep", &report), "--json"]).json();
    assert_eq!(kernels[0]["launch"]["limit"], "dram");
    let mut screen = open(report, LARGE);
    screen.shows("Limited by DRAM, at 92% of its peak");
    assert!(!screen.text().contains("of all samples wait for"));
}

#[test]
fn a_loop_that_never_ran_is_not_the_main_one() {
    let mut launch = crate::report_writer::Launch {
        name: crate::sample_report::REDUCE.into(),
        module: crate::sample_report::MODULE,
        block: [256, 1, 1],
        grid: [8, 1, 1],
        functions: vec![REDUCE_AT],
        ..Default::default()
    };
    launch = launch.counter("inst_executed", [(REDUCE_AT, 64)]);
    let folder = Folder::new();
    let report = folder.write("r.ncu-rep", with_module("").launch(&launch).bytes());
    assert!(run(["dump", &report, "--json"]).json()[0]["main_loop"].is_null());
    let cubin = folder.write("k.cubin", CUBIN);
    assert_eq!(
        run(["dump", &cubin, "-k", "reduce", "--json"]).json()[0]["main_loop"],
        0xa0
    );
}

#[test]
fn a_wait_on_an_mbarrier_is_blamed_on_the_copy() {
    let args = [
        "hot",
        "tests/fixtures/pipeline.sm_90a.cubin",
        "-k",
        "Tile<64, 64, 64>",
    ];
    let text = run(args).passed().out;
    assert!(
        text.contains("wait at an mbarrier for the data of the UBLKCP"),
        "{text}"
    );
}
