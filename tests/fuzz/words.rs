//! The input is a kernel's 128-bit words, and then one byte with the chip's SM number.
#![no_main]

mod analyse;

use cubinscope::isa::Listing;
use cubinscope::isa::sass::{Decoder, Links, MachineCode};
use cubinscope::model::{Resources, Target};
use cubinscope::report::subject::Subject;
use cubinscope::rules::Rank;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&sm, code)) = bytes.split_last() else {
        return;
    };
    let target = Target::Sm(sm.into(), None);
    let Some(decoder) = Decoder::of(target) else {
        return;
    };
    let (words, _) = code.as_chunks();
    // A cubin's empty sections are not listed as kernels.
    if words.is_empty() {
        return;
    }
    let code = MachineCode {
        name: "k",
        words,
        links: &Links::default(),
    };
    let header = Listing::new(code.name, target, Resources::default());
    let kernel = code.into_kernel(code.decode(decoder), header);
    analyse::and_print(&mut Subject::new("input", kernel, None, Rank::Leftover));
});
