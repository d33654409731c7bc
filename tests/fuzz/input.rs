//! Content decides what a file is, so one target reaches every parser. The seeds pick which.
#![no_main]

mod analyse;

use cubinscope::load::{Cache, Loader, Options, Tool};
use cubinscope::process::Cancel;
use cubinscope::report::subject::Subject;
use cubinscope::rules::Rank;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // run.sh sets this to a program that prints the seed's disassembly.
    let stand_in = std::env::var_os("STAND_IN").unwrap_or_default();
    let options = Options {
        tools: Tool::ALL.map(|tool| (tool, stand_in.clone().into())).into(),
        ..Options::default()
    };
    let loader = Loader {
        options: &options,
        cache: &Cache::default(),
        cancel: &Cancel::default(),
        progress: &|_| {},
    };
    let Ok(module) = loader.open_bytes("input", bytes.to_vec()) else {
        return;
    };
    // Listing unpacks every cubin of a fat binary, so reading its kernels would only be slower.
    if std::env::var_os("LIST_ONLY").is_some() {
        return;
    }
    for entry in &module.kernels {
        if let Ok(mut subject) = Subject::read(&loader, entry, Rank::Leftover) {
            analyse::and_print(&mut subject);
        }
    }
});
