//! How soon the real binary shows something, in a pseudo-terminal.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::batch::Cost;
use crate::median::median;
use crate::pty::{Pty, explorer};
use crate::support::{Folder, Outcome, cubin_with_stall, in_repository, run};

/// From the start of the explorer until its screen holds `wanted`.
fn time_to(wanted: &str, args: &[&str]) -> Duration {
    median(|| {
        let command = explorer(&[args, &["--decoder", "built-in"]].concat());
        let started = Instant::now();
        let mut pty = Pty::start(command);
        pty.shows(wanted);
        let time = started.elapsed();
        pty.send("q").ends();
        time
    })
}

/// How soon the list of a cubin's kernels is shown, and then one of them.
pub fn open(cubin: &str) {
    let mut kernels = run(["summary", "--json", cubin]).passed().json();
    kernels.sort_by_key(|kernel| kernel["instructions"].as_u64());
    // With -plr, nvdisasm fails on some kernels of 255 registers.
    let peer = Cost::of(&["nvdisasm", "-c", cubin]);
    println!("  nvdisasm, once {peer}");
    println!(
        "  the list of {} kernels: {:.0?}",
        kernels.len(),
        time_to("regs", &[cubin])
    );
    for (name, kernel) in [
        ("median", &kernels[kernels.len() / 2]),
        ("largest", &kernels[kernels.len() - 1]),
    ] {
        let time = time_to(
            "Instructions",
            &[cubin, "--kernel", kernel["name"].as_str().unwrap()],
        );
        let ratio = peer.time.div_duration_f64(time);
        println!(
            "  the {name} kernel ({} instructions): {time:.0?}, {ratio:.0} times sooner",
            kernel["instructions"]
        );
    }
}

/// The register limits of successive builds: the first, and one for each timed run.
const REGISTER_LIMITS: [u32; 6] = [96, 88, 80, 72, 64, 56];

/// How soon a rebuilt file is on the screen.
pub fn reload() {
    let folder = Folder::new();
    let cubins = REGISTER_LIMITS.map(|registers| compile_gemm(&folder, registers));
    let mut dumps = Vec::new();
    let mut binaries = Vec::new();
    for cubin in &cubins {
        let dump = Outcome::of(Command::new("nvdisasm").args(["-hex", "-gi", cubin])).passed();
        dumps.push(dump.out.into_bytes());
        binaries.push(std::fs::read(cubin).unwrap());
    }
    for (name, builds) in [("a text dump", dumps), ("a cubin", binaries)] {
        let [listing, verdict] = time_reloads(&folder, &builds);
        println!(
            "  from the write of {name} to the listing: {listing:.0?}, to the verdict: {verdict:.0?}"
        );
    }
    let middle = &cubins[cubins.len() / 2];
    let peer = median(|| Cost::of(&["nvdisasm", "-c", middle]));
    println!("  one run of nvdisasm: {:.0?}", peer.time);
}

/// Returns the path of the cubin.
fn compile_gemm(folder: &Folder, registers: u32) -> String {
    let source = std::fs::read_to_string(in_repository("tests/kernels/gemm.cu")).unwrap();
    let limit = format!("__maxnreg__({registers})");
    let limited = folder.write("k.cu", source.replace("__launch_bounds__(256)", &limit));
    let cubin = folder.path(&format!("{registers}.cubin"));
    let args = ["-cubin", "-arch=sm_86", "-lineinfo", "-o", &cubin, &limited];
    Outcome::of(Command::new("nvcc").args(args)).passed();
    cubin
}

/// Opens the first build and writes the others over it, so that each is new to the explorer.
fn time_reloads(folder: &Folder, builds: &[Vec<u8>]) -> [Duration; 2] {
    let live = folder.write("live", &builds[0]);
    let mut pty = Pty::start(explorer(&[&live, "--kernel", "sgemm"]));
    pty.shows("watching").shows("Instructions");
    let mut later = builds.iter().zip(REGISTER_LIMITS).skip(1);
    let time = median(|| {
        let (bytes, registers) = later.next().unwrap();
        // Lets the explorer finish with the build before.
        std::thread::sleep(Duration::from_millis(300));
        folder.write("live", bytes);
        let written = Instant::now();
        pty.shows(&format!("→{registers} regs"));
        let to_listing = written.elapsed();
        // The header has the name of the GPU only once the new build has its estimate.
        pty.shows("RTX 3090");
        [to_listing, written.elapsed()]
    });
    pty.send("q").ends();
    time
}

/// How soon a new build is on the screen, in a small cache and in a large one.
pub fn cache() {
    for entries in [20, 20_000] {
        let folder = Folder::new();
        let add = |name: usize, warps: usize| {
            folder.write(
                "staging/walk.json",
                format!("{{\"num_warps\": {warps}, \"shared\": 0}}"),
            );
            folder.write("staging/walk.cubin", cubin_with_stall(3));
            std::fs::create_dir_all(folder.path("cache")).unwrap();
            std::fs::rename(
                folder.path("staging"),
                folder.path(&format!("cache/{name}")),
            )
            .unwrap();
        };
        for name in 0..entries {
            add(name, 1);
        }
        let mut pty = Pty::start(explorer(&[&folder.path("cache")]));
        pty.shows("Instructions").shows("watching").send("F");
        let mut warps = 1;
        let time = median(|| {
            warps += 1;
            std::thread::sleep(Duration::from_millis(500));
            add(entries + warps, warps);
            let written = Instant::now();
            pty.shows(&format!("Kernels {warps} "));
            written.elapsed()
        });
        println!("  a new build among {entries:>6}: {time:.0?}");
    }
}
