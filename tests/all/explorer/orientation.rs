//! Finding one's way in a large kernel: the outline, the strip, inlined frames, values and narrow screens.

use std::fs::File;
use std::time::{Duration, SystemTime};

use crossterm::event::{MouseButton, MouseEventKind};
use cubinscope::explain::outline::{NodeKind, Tree};
use cubinscope::isa;
use cubinscope::session::{Input, Settings};
use cubinscope::tui::Preferences;

use crate::analysis::loops_and_roles::line_with;
use crate::explorer::screens::Screen;
use crate::support::{COMPILED, Folder, fixture, in_repository, preferences, read, settings};

const SMALL: (u16, u16) = (80, 24);
const MEDIUM: (u16, u16) = (120, 35);
const LARGE: (u16, u16) = (200, 50);

/// The kernel of `pipeline.cu` with the deeper tile. Its path is that of a copy with a fixed date.
fn pipeline_in(folder: &Folder, built: SystemTime, size: (u16, u16)) -> Screen {
    let cubin = std::fs::read(fixture("pipeline.sm_90a.cubin")).unwrap();
    let path = folder.write("pipeline.cubin", cubin);
    File::open(&path).unwrap().set_modified(built).unwrap();
    Screen::new(
        Settings {
            patterns: vec!["Tile<64, 64, 64>".into()],
            ..settings(Input::Path(path.into()))
        },
        Preferences {
            source_folders: vec![in_repository("tests/kernels")],
            ..preferences()
        },
        size,
    )
}

pub fn pipeline(folder: &Folder, size: (u16, u16)) -> Screen {
    pipeline_in(folder, SystemTime::now() + Duration::from_secs(3600), size)
}

fn line(text: &str) -> String {
    format!("pipeline.cu:{}", line_with(text))
}

#[test]
fn each_view_of_a_specialised_kernel() {
    let folder = Folder::new();
    let scenes = [
        ("first", "", SMALL),
        ("first", "", MEDIUM),
        ("first", "", LARGE),
        ("outline", "BackTab z", SMALL),
        ("peak", "P Enter", MEDIUM),
        ("values", "Tab z", SMALL),
        ("source", "s", MEDIUM),
    ];
    for (name, keys, (width, height)) in scenes {
        let text = pipeline(&folder, (width, height)).press(keys).text();
        insta::assert_snapshot!(format!("{name}_{width}x{height}"), text);
    }
}

#[test]
fn a_kernel_opens_in_its_main_loop_and_one_key_returns_there() {
    let in_main_loop = format!("in the main loop at {}", line("for (int k = 0"));
    let folder = Folder::new();
    let mut screen = pipeline(&folder, LARGE);
    screen.shows(&in_main_loop).press("G");
    assert!(!screen.text().contains(&in_main_loop));
    screen.press("M").shows(&in_main_loop);
    Screen::of_text("EXIT;", SMALL)
        .press("M")
        .shows("No loop does work");
}

#[test]
fn every_block_is_in_the_tree_once_and_inside_its_loops() {
    let mut waits = 0;
    for analysis in COMPILED.iter() {
        let tree = Tree::of(analysis);
        for (block, &leaf) in tree.leaf_of.iter_enumerated() {
            let ancestry: Vec<_> = tree.ancestry(leaf).collect();
            assert!(tree.roots.contains(ancestry.last().unwrap()));
            for two in ancestry.windows(2) {
                let children = tree.nodes[two[1]].children.iter();
                assert_eq!(children.filter(|&&it| it == two[0]).count(), 1);
            }
            let kinds: Vec<_> = ancestry.iter().map(|&id| tree.nodes[id].kind).collect();
            for id in analysis.loops.around(block) {
                assert!(kinds.contains(&NodeKind::Loop(id)) || kinds[0] == NodeKind::Wait(id));
            }
            match kinds[0] {
                NodeKind::Wait(_) => waits += 1,
                kind => assert_eq!(kind, NodeKind::Block(block)),
            }
        }
    }
    assert!(waits > 0);
}

/// `count` branches that each skip two blocks, then a loop, and then as many branches again.
fn branchy(count: usize) -> String {
    let mut text = String::from("code for sm_86\nFunction : k\n");
    for number in 0..2 * count {
        if number == count {
            text += "top:\nFFMA R2, R3, R4, R2;\n@P0 BRA top;\n";
        }
        text += &format!(
            "@P0 BRA skip{number};\n@P1 BRA skip{number};\nSTS [RZ], R2;\nskip{number}:\n"
        );
    }
    text + "EXIT;\n......\n"
}

#[test]
fn the_outline_starts_folded_to_fit_and_unfolds() {
    let mut screen = Screen::of_text(&branchy(40), MEDIUM);
    screen
        .shows("▸bb0-119")
        .shows("▸bb121-241")
        .shows("main loop");
    screen.press("BackTab g").is_at("▸bb0-119");
    screen
        .press("l")
        .is_at("bb0 →")
        .press("j")
        .is_at("▸if bb1-2");
    screen
        .press("Enter")
        .is_at("╭if bb1-2")
        .press("j j")
        .is_at("bb2 →");
    screen
        .press("h")
        .is_at("▸if bb1-2")
        .press("h")
        .is_at("▸bb0-119");
    // The cursor in the listing shows on the fold that hides it.
    screen.press("Tab G").is_at("▸bb121-241");
}

#[test]
fn roles_show_what_they_do_and_their_peak_against_their_budget() {
    let folder = Folder::new();
    let text = pipeline(&folder, LARGE).text();
    let row_with = |wanted: &str| text.lines().find(|row| row.contains(wanted)).unwrap();
    assert!(row_with("role: MMAs, epilogue").contains("/216"));
    assert!(row_with("role: TMA loads").contains("/40"));
    // A wait is one row, named by the line that waits, although its code lies after the kernel's end.
    let wait = format!(
        "wait {}",
        line("shared.full[stage].wait").replace("cu:", "…:")
    );
    assert_eq!(text.matches(&wait).count(), 1, "{text}");
    assert!(text.find(&wait) < text.find("role: TMA loads"));
}

#[test]
fn the_strip_shows_where_the_view_is_and_takes_clicks() {
    let mut screen = Screen::of_text(&branchy(400), SMALL);
    let thumb = |screen: &Screen| {
        let text = screen.text();
        let (row, line) = text
            .lines()
            .enumerate()
            .find(|(_, it)| it.contains('┃'))
            .unwrap();
        (
            line.chars().position(|it| it == '┃').unwrap() as u16,
            row as u16,
        )
    };
    let (column, top) = thumb(screen.press("g"));
    let (_, middle) = thumb(screen.press("M"));
    let (_, bottom) = thumb(screen.press("G"));
    assert!(top < middle && middle < bottom && middle.abs_diff((top + bottom) / 2) <= 1);
    let (column_at_end, _) = thumb(&screen);
    assert_eq!(column, column_at_end);
    screen
        .mouse(MouseEventKind::Down(MouseButton::Left), column, top)
        .is_at("0000");
}

#[test]
fn one_pair_of_keys_moves_every_name_in_and_out() {
    let folder = Folder::new();
    let mut screen = pipeline(&folder, LARGE);
    let multiply = line("wgmma.fence");
    screen
        .press("/ HGMMA Enter P")
        .shows(&format!("32 accumulators ({multiply})"));
    assert!(!screen.text().contains("pipeline.cuh:20"));
    screen.press("+ Esc").shows("pipeline.cuh:20").press("P");
    let call = line("consume(sum, step, params");
    screen
        .press("- -")
        .shows(&format!("32 accumulators ({call})"))
        .shows(&format!("main loop at {call}"));
    screen.press("Esc N s").is_at("consume(sum, step");
    screen.press("-").is_at("Operator::run(params");
    screen.press("-").shows("the kernel's own lines");
    screen.press("+ +").is_at("multiply(sum, a");
}

#[test]
fn a_source_that_is_newer_than_the_binary_is_marked() {
    let folder = Folder::new();
    let mut stale = pipeline_in(&folder, SystemTime::UNIX_EPOCH, LARGE);
    stale.press("s").shows("newer than the binary");
    assert!(!pipeline(&folder, LARGE).press("s").text().contains("newer"));
}

#[test]
fn the_peak_is_grouped_by_what_its_values_are_for() {
    let listing = "code for sm_86\nFunction : k\nLDG.E.128 R20, [R2.64];\ntop:\nLDSM.16.M88.4 R8, [R6];\n\
        FMUL R12, R12, R7;\nIADD3 R4, P0, R2, 0x10, RZ;\nIADD3.X R5, R3, RZ, RZ, P0, !PT;\nSTG.E.128 [R4.64], R20;\n\
        HMMA.1688.F32 R12, R8, R10, R12;\nHMMA.1688.F32 R16, R8, R11, R16;\n@P1 BRA top;\nEXIT;\n......\n";
    let mut screen = Screen::of_text(listing, LARGE);
    screen
        .press("P")
        .shows("8 accumulators, 5 addresses, 4 MMA operands, 4 loaded, 2 others");
    assert!(!screen.text().contains("HMMA at"));
    screen.press("Enter j").is_at("R16-R19").press("k Enter");
    assert!(!screen.text().contains("HMMA at"));
}

#[test]
fn an_accumulator_has_one_column_until_a_key_expands_it() {
    let folder = Folder::new();
    let mut screen = pipeline(&folder, LARGE);
    let headings = |screen: &Screen| screen.text().lines().skip(3).take(2).collect::<String>();
    let has_column = |screen: &Screen, name: &str| headings(screen).split(' ').any(|it| it == name);
    screen.press("Tab z");
    assert!(has_column(&screen, "×32") && has_column(&screen, "24") && !has_column(&screen, "37"));
    screen.press("c");
    for number in 24..56 {
        assert!(
            has_column(&screen, &number.to_string()),
            "{}",
            screen.text()
        );
    }
}

#[test]
fn at_80_columns_no_instruction_is_cut() {
    let kernels = read(std::fs::read(fixture("pipeline.sm_90a.cubin")).unwrap()).unwrap();
    let kernel = kernels
        .iter()
        .find(|it| it.name.contains("Li64ELi64ELi64"))
        .unwrap();
    let folder = Folder::new();
    let mut screen = pipeline(&folder, SMALL);
    screen.press("g");
    for at in kernel.code() {
        screen
            .is_at(&isa::shown_text(kernel, at))
            .shows("live")
            .press("j");
    }
}

#[test]
fn pairs_are_told_apart_and_narrowed() {
    let mut screen = Screen::demo("gemm", LARGE);
    let kinds = |screen: &Screen| ['╷', '┐', '┓'].map(|mark| screen.text().contains(mark));
    screen.press("p");
    assert_eq!(kinds(&screen), [true, true, true]);
    screen
        .press(";")
        .shows("Showing pairs that are safe to swap");
    assert_eq!(kinds(&screen)[..2], [false, true]);
    for _ in 0..20 {
        screen.press(".").shows("a swap is safe");
    }
    screen.press(";");
    for _ in 0..5 {
        screen.press(".").shows("it would save");
        assert_eq!(kinds(&screen), [false, false, true]);
    }
}

#[test]
fn the_pairs_of_the_main_loop_are_ranked_first() {
    let mut places = Vec::new();
    for analysis in COMPILED.iter() {
        let Some(main) = analysis.structure.main_loop else {
            continue;
        };
        let ranked = cubinscope::explain::pairs::ranked(analysis, None);
        let blocks = ranked.iter().map(|pair| analysis.cfg.block_of(pair.first));
        let is_outside: Vec<bool> = blocks
            .map(|it| !analysis.loops.contains(main, it))
            .collect();
        assert!(is_outside.is_sorted());
        places.extend(is_outside);
    }
    assert!(places.contains(&true) && places.contains(&false));
}

#[test]
fn the_help_fits_one_screen() {
    let text = Screen::demo("gemm", MEDIUM).press("?").text();
    assert!(
        text.contains("Help") && !text.contains("more below"),
        "{text}"
    );
}

#[test]
fn with_no_line_info_computed_values_are_grouped_by_their_writers() {
    let listing = "MUFU.EX2 R4, R2;\nMUFU.EX2 R5, R2;\nFADD R6, R2, R2;\nFADD R7, R2, R2;\nFADD R8, R2, R2;\nSTS.128 [RZ], R4;\nSTS [RZ], R8;";
    Screen::of_text(listing, LARGE)
        .press("P")
        .shows("3 from FADD, 2 from MUFU");
}
