//! A window, the verdict on two instructions and `swap` must tell one story.

use cubinscope::analysis::schedule::swaps::pairs::{Obstacle, Swap};
use cubinscope::analysis::schedule::swaps::window::{self, Verdict};
use cubinscope::model::{IdRange, InstId};
use cubinscope::rules::Checked;
use proptest::prelude::*;

use crate::analysis::waits::coded;
use crate::support::{COMPILED, seeded};

/// Really exchanges the instruction at each place with the next, and analyses the result afresh, for as
/// long as the two are a pair that `allows` accepts. Tells how many exchanges that were.
fn exchanges(
    analysis: &Checked,
    places: impl Iterator<Item = InstId>,
    allows: impl Fn(Swap) -> bool,
) -> usize {
    let mut moved = Checked::of(analysis.kernel.clone());
    let mut count = 0;
    for place in places {
        if !moved.pair_at(place).is_some_and(|pair| allows(pair.swap)) {
            break;
        }
        let was_safe = moved.pair_at(place).unwrap().swap == Swap::Safe;
        let has_fault =
            |analysis: &Checked| analysis.findings.iter().any(|it| it.kind().is_fault());
        let had_fault = has_fault(&moved);
        let mut kernel = moved.kernel.clone();
        kernel.insts.swap(place, place + 1);
        moved = Checked::of(kernel);
        assert!(
            had_fault || !was_safe || !has_fault(&moved),
            "a safe swap at {place:?} made a fault"
        );
        count += 1;
    }
    count
}

/// The position in `COMPILED` of a small kernel, and an instruction in it.
fn any_instruction() -> impl Strategy<Value = (usize, InstId)> {
    let is_small = |&kernel: &usize| COMPILED[kernel].kernel.insts.len() <= 200;
    let small: Vec<usize> = (0..COMPILED.len()).filter(is_small).collect();
    (prop::sample::select(small), any::<prop::sample::Index>()).prop_map(|(kernel, index)| {
        (
            kernel,
            InstId::new(index.index(COMPILED[kernel].kernel.code().len())),
        )
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_window_is_as_far_as_repeated_swaps_go((kernel, at) in any_instruction()) {
        let analysis = &COMPILED[kernel];
        let window = window::window(analysis, at);
        let above = IdRange::up_to(at).iter().rev();
        let below = IdRange::new(at, analysis.kernel.padding_from).iter();
        let is_safe = |swap| swap == Swap::Safe;
        prop_assert_eq!(window.up.places, exchanges(analysis, above.clone(), is_safe));
        prop_assert_eq!(window.down.places, exchanges(analysis, below.clone(), is_safe));
        prop_assert_eq!(window.up.places_if_retimed, exchanges(analysis, above, |_| true));
        prop_assert_eq!(window.down.places_if_retimed, exchanges(analysis, below, |_| true));
    }

    #[test]
    fn two_can_trade_places_where_safe_swaps_take_them_there(
        (kernel, earlier) in any_instruction(),
        apart in 1..5_usize,
    ) {
        let analysis = &COMPILED[kernel];
        let later = earlier + apart;
        if later < analysis.kernel.padding_from {
            let rise = IdRange::new(earlier, later).iter().rev();
            let places = rise.chain(IdRange::new(earlier + 1, later));
            let arrives = |allows: fn(Swap) -> bool| exchanges(analysis, places.clone(), allows) == 2 * apart - 1;
            let verdict = window::judge(analysis, later, earlier);
            prop_assert_eq!(verdict == Verdict::Safe, arrives(|swap| swap == Swap::Safe));
            prop_assert_eq!(matches!(verdict, Verdict::Safe | Verdict::Retime(_)), arrives(|_| true));
        }
    }
}

#[test]
fn a_window_ends_below_the_wait_that_the_instruction_relies_on() {
    let by_barrier = [
        ("- - 0 2", "LDS.64 R4, [R2]"),
        ("0 - - 1", "FADD R6, R4, 1"),
        ("- - - 5", "FADD R7, R5, 1"),
        ("- - - 5", "EXIT"),
    ];
    // A block barrier holds the warp until the store has read its sources.
    let by_drain = [
        ("- - - 2", "STS [R2], R5"),
        ("- - - 5", "BAR.SYNC.DEFER_BLOCKING 0x0"),
        ("- - - 5", "MOV R5, RZ"),
        ("- - - 5", "EXIT"),
    ];
    for lines in [by_barrier, by_drain] {
        let up = window::window(&coded("sm_80", &lines), InstId::new(2)).up;
        assert_eq!((up.places, up.places_if_retimed), (0, 1));
        assert_eq!(up.retiming.unwrap().obstacle, Obstacle::InheritedWait);
    }
}
