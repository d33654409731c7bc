//! The command `sweep`.

use serde_json::{Value, json};

use crate::support::{Folder, run};
use crate::vendor;

/// A lane's words lie STRIDE apart, so the larger it is, the more sectors a request takes.
const SOURCE: &str = "static_assert(STRIDE != 3, \"no thirds\");
__global__ void gather(const float *in, float *out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i * STRIDE];
}";
const PROJECT: &str =
    "gpu = 'a10'\n[[kernel]]\nname = 'gather'\nblock = ['THREADS']\ngrid = ['4194304 / THREADS']";
const DEFINES: [&str; 6] = [
    "-D",
    "STRIDE=8,3,1",
    "-D",
    "THREADS=256,2048",
    "-D",
    "UNUSED=0,1",
];

fn source_in(folder: &Folder) -> String {
    folder.write("cubinscope.toml", PROJECT);
    folder.write("k.cu", SOURCE)
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn builds_are_ranked_and_those_that_fail_or_repeat_are_told_apart() {
    let folder = Folder::new();
    let source = source_in(&folder);
    let builds = vendor::run(13, &[&["sweep", &source, "--json"], &DEFINES[..]].concat())
        .passed()
        .json();
    let brief = |it: &Value| {
        json!([
            it["defines"]["STRIDE"],
            it["rank"],
            it["is_shortlisted"],
            it["same_as"].is_string()
        ])
    };
    assert_eq!(
        builds[..4].iter().map(brief).collect::<Value>(),
        json!([
            ["1", 1, true, false],
            ["1", 1, false, true],
            ["8", 2, true, false],
            ["8", 2, false, true]
        ])
    );
    let with_error = |cause: &str| {
        builds
            .iter()
            .filter(|it| it["error"].as_str().is_some_and(|it| it.contains(cause)))
            .count()
    };
    assert_eq!(
        (
            builds.len(),
            with_error("no thirds"),
            with_error("no GPU can run")
        ),
        (12, 4, 4)
    );
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn the_explorer_ranks_compares_and_sweeps_again() {
    let folder = Folder::new();
    let source = source_in(&folder);
    let mut pty = vendor::explore(&["sweep", &source, "-D", "STRIDE=8,3,1", "-D", "THREADS=256"]);
    pty.shows("1 build failed")
        .shows("no thirds")
        .shows("     2   ~")
        .shows("watching");
    let screen = pty.screen().contents();
    assert!(
        screen.find("STRIDE=1").unwrap() < screen.find("STRIDE=8").unwrap(),
        "{screen}"
    );
    pty.send("gBj\r")
        .shows("as slow")
        .shows("vs pinned STRIDE=1")
        .send("F");
    folder.write("k.cu", SOURCE.replace("!= 3", "!= 5"));
    pty.shows("     3   ~");
}

#[test]
fn a_sweep_that_makes_no_sense_is_refused_before_any_build() {
    let many = format!(
        "A={}",
        Vec::from_iter((0..5000).map(|it| it.to_string())).join(",")
    );
    for (args, cause) in [
        (vec!["k.cu", "-D", "A"], "such as BM=64,128"),
        (vec!["k.cu", "-D", "A=1", "-D", "A=2"], "defined twice"),
        (vec!["k.cu", "-D", &many], "4096 builds"),
        (vec!["k.cubin", "-D", "A=1"], "expected a .cu file"),
        (vec!["tests", "-D", "A=1"], "only ranked"),
    ] {
        let outcome = run([&["sweep"], &args[..]].concat());
        assert!(
            outcome.code == 2 && outcome.err.contains(cause),
            "{}",
            outcome.err
        );
    }
}
