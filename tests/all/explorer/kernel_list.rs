//! The search through all kernels, and the columns that fill in the background.

use std::collections::BTreeMap;
use std::sync::mpsc;
use std::time::Duration;

use cubinscope::load::{DecoderChoice, Search, Tool};
use cubinscope::session::{Input, Need, Session, Settings};
use cubinscope::theme::Role;
use cubinscope::tui::Preferences;
use cubinscope::tui::keys::Keymap;

use crate::explorer::screens::Screen;
use crate::support::{DEMO, Folder, fixture, preferences, settings};

const SMALL: (u16, u16) = (80, 24);

/// Kernel n keeps n registers live. Every tenth stores them in local memory.
fn library(kernels: usize) -> String {
    let mut text = String::from("code for sm_86\n");
    for number in 1..=kernels {
        let store = if number % 10 == 0 { "STL" } else { "STS" };
        text += &format!("Function : kernel{number}_\n");
        for reg in 2..number + 2 {
            text += &format!("MOV R{reg}, 0x1;\n");
        }
        for reg in 2..number + 2 {
            text += &format!("{store} [RZ], R{reg};\n");
        }
        text += "EXIT;\n......\n";
    }
    text
}

#[test]
fn kernels_out_of_view_are_analysed_too_and_can_be_sorted() {
    let mut screen = Screen::of_text(&library(100), SMALL);
    let has_shown = |text: &str| screen.headers.iter().any(|row| row.contains(text));
    assert!(has_shown("analysed 0 of 100…"));
    assert!(!screen.text().contains("analysed"));

    // The very first frame at the end of the list has nothing to wait for.
    let frames = screen.headers.len();
    screen.press("G").is_at("kernel100_");
    assert_eq!(screen.headers.len(), frames + 1);
    assert!(!screen.text().contains('·'));

    screen.press("l l l l").shows("▼peak").is_at("kernel100_");
    // This column has no room until the list is sorted by it.
    assert!(!screen.text().contains("finds"));
    screen.press("l l l").shows("▼finds");
}

#[test]
fn a_search_lists_the_kernels_that_match_and_opens_one_at_its_first_match() {
    let mut screen = Screen::of_text(&library(40), SMALL);
    screen.press(r"f ^stl.*r\d\d$ Enter").shows("4 of 40");
    assert!(
        screen
            .headers
            .iter()
            .any(|it| it.contains("searched 0 of 40"))
    );
    screen.press("l l").shows("▼matches").is_at("kernel40_");
    screen.is_at(" 32 ").press("Enter").shows("Match 1 of 32");
    screen.is_at("0300");
    assert_eq!(screen.having(Role::Match)[0], "STL [RZ], R10");
    screen.press("n").is_at("0310");

    // From a kernel too, and within the filter.
    screen.press("f STL Enter / l20").shows("1 of 40");
    screen.press("Esc").shows("4 of 40, with STL");
    screen.press("f Stl Enter").shows("None of the 40");
    screen.press("Esc").shows("Kernels 40 ");
    assert!(!screen.text().contains("matches"));
}

#[test]
fn the_list_during_a_search() {
    let mut screen = Screen::of_text(DEMO, SMALL);
    insta::assert_snapshot!("found_80x24", screen.press("f stl|shfl Enter l l").text());
}

#[test]
fn a_bad_expression_stays_in_the_prompt() {
    let mut screen = Screen::of_text(DEMO, SMALL);
    screen.press("f (STL Enter").shows("(STL  unclosed group");
    screen.press(") Enter").shows("1 of 4, with (STL)");
}

#[test]
fn a_search_follows_a_rebuild() {
    let folder = Folder::new();
    let path = folder.write("k.sass", library(10));
    let mut screen = Screen::new(settings(Input::Path(path.into())), preferences(), SMALL);
    screen.press("f STL Enter").shows("1 of 10");
    folder.write("k.sass", library(30).replace("STL [RZ], R2;", "NOP;"));
    screen.press("r").shows("3 of 30").is_at(" 9 ");
}

#[test]
fn kernels_that_cannot_be_read_are_counted() {
    let mut settings = settings(Input::Path(fixture("fat/zstd.fatbin")));
    settings.options.decoder = DecoderChoice::BuiltIn;
    let mut screen = Screen::new(settings, preferences(), SMALL);
    screen.is_at("sm_52").is_at("?  ≤100%           ?");
    screen.press("Enter F").is_at("?  ≤100%           ?");
    screen.press("f EXIT Enter");
    screen.shows("1 of 2, with EXIT; 1 could not be read in full");
    screen.press("f UNDECODED Enter").is_at("≥");
}

#[test]
fn a_users_own_key_wins() {
    let keys = BTreeMap::from([("bottom".to_string(), vec!["f".to_string()])]);
    let preferences = Preferences {
        keymap: Keymap::new(&keys).unwrap(),
        ..preferences()
    };
    let mut screen = Screen::new(settings(cubinscope::cli::demo().0), preferences, SMALL);
    screen.press("f").is_at("tiled_gemm");
}

/// The old chip's kernel comes first in the file, and its tool never ends.
#[test]
fn a_slow_tool_holds_up_neither_other_kernels_nor_the_user() {
    let folder = Folder::new();
    let mut settings: Settings = settings(Input::Path(fixture("fat/zstd.fatbin")));
    let tool = folder.script("nvdisasm", "sleep 1000");
    settings.options.tools.insert(Tool::Nvdisasm, tool.into());
    let (sender, messages) = mpsc::channel();
    let mut session = Session::start(settings, move |message| _ = sender.send(message));
    let wait_until = |session: &mut Session, is_done: &dyn Fn(&Session) -> bool| {
        while !is_done(session) {
            session.handle(messages.recv_timeout(Duration::from_secs(60)).unwrap());
        }
    };
    wait_until(&mut session, &Session::is_idle);
    let kernels = session.module.clone().unwrap().kernels.clone();
    let [old, new] = &kernels[..] else { panic!() };
    assert!(old.needs_tool(&session.settings().options));

    session.survey(|_| kernels.iter());
    wait_until(&mut session, &Session::is_idle);
    assert!(session.lacks(Need::OtherFigures, old) && !session.lacks(Need::OtherFigures, new));

    // A search takes the place of the job that waits for the tool.
    session.survey(|_| kernels.iter());
    session.set_search(Search::new("EXIT").ok());
    session.survey(|_| kernels.iter());
    wait_until(&mut session, &|session| session.hits(new).is_some());

    // So do opening a kernel and reloading.
    session.survey(|_| kernels.iter());
    assert!(!session.is_idle());
    session.open(new.clone());
    wait_until(&mut session, &Session::is_idle);
    session.survey(|_| kernels.iter());
    session.rebuild();
    wait_until(&mut session, &Session::is_idle);
    assert!(session.lacks(Need::OtherFigures, old));
}
