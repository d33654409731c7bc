//! Long names in the list and the header, names that are pasted, and the editing of a prompt.

use crate::explorer::screens::Screen;

const SMALL: (u16, u16) = (80, 24);

fn listing(names: &[impl AsRef<str>]) -> String {
    let mut text = String::from("code for sm_90\n");
    for name in names {
        text += &format!("Function : {}\nEXIT;\n......\n", name.as_ref());
    }
    text
}

/// `void lib::launch<lib::Gemm<lib::RowMajorOperand..., lib::Tile<ROWS, true>, lib::SCHEDULE>>(float const*)`
fn symbol(rows: u32, schedule: &str) -> String {
    let operands = "NS_24RowMajorOperandOfHalvesAENS_24RowMajorOperandOfHalvesBE";
    let schedule = format!("KernelWarpSpecialized{schedule}");
    let length = schedule.len();
    format!(
        "_ZN3lib6launchINS_4GemmIJ{operands}NS_4TileILi{rows}ELb1EEENS_{length}{schedule}EEEEEEvPKf"
    )
}

fn library(size: (u16, u16)) -> Screen {
    let names = [
        symbol(128, "Cooperative"),
        symbol(128, "PingpongWide"),
        symbol(128, "Pingpong"),
        symbol(64, "Pingpong"),
    ];
    Screen::of_text(&listing(&names), size)
}

#[test]
fn long_names_keep_what_differs() {
    let mut screen = library(SMALL);
    insta::assert_snapshot!("names_80x24", screen.text());
    insta::assert_snapshot!("name_tree_80x24", screen.press("i").text());
    screen.press("Esc G Enter");
    let header = screen.headers.last().unwrap();
    assert!(
        header.contains("Tile<64, true>") && header.contains("Pingpong"),
        "{header}"
    );
}

#[test]
fn a_pasted_name_comes_first_in_any_spelling() {
    let bare = "launch<Gemm<RowMajorOperandOfHalvesA, RowMajorOperandOfHalvesB, Tile<128, 1>, KernelWarpSpecializedPingpong>>";
    let from_profiler = "void lib::launch<lib::Gemm<lib::RowMajorOperandOfHalvesA, lib::RowMajorOperandOfHalvesB,\r\n \
        lib::Tile<(int)128, (bool)1>, lib::KernelWarpSpecializedPingpong>>(const float *)\n";
    for name in [bare, from_profiler, &symbol(128, "Pingpong")] {
        // A paste opens the filter by itself.
        let mut screen = library((200, 24));
        screen.paste(name).shows("filter: ");
        screen.is_at("Tile<128, true>").is_at("Pingpong>");
    }
}

#[test]
fn enter_waits_for_the_filter() {
    let mut screen = Screen::of_text(&listing(&["scan_all", "sum", "scan"]), SMALL);
    screen.press_at_once("/ s c a n Enter");
    assert!(
        screen
            .headers
            .last()
            .unwrap()
            .trim_end()
            .ends_with("  scan")
    );
}

#[test]
fn a_prompt_can_be_edited() {
    let mut screen = Screen::of_text(&listing(&["alpha", "beta"]), SMALL);
    screen.press("/ bta Left Left e").shows("filter: beta");
    screen.press("Home Delete").paste("q").shows("filter: qeta");
    screen
        .press("End Space x ^w ^u al")
        .shows("1 of 2")
        .is_at("alpha");
}

#[test]
fn twins_keep_their_own_rows() {
    let mut screen = Screen::of_text(&listing(&["twin", "twin", "last"]), SMALL);
    screen.press("Enter F j Enter F j").is_at("last");
}
