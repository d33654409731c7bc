//! Tests that run the real CUDA tools, from the folder that CUBINSCOPE_TOOLS names.

use std::path::PathBuf;
use std::process::Command;

use cubinscope::model::{Resources, Target};
use serde_json::{Value, json};

use crate::pty::{Pty, explorer};
use crate::support::{Folder, Outcome, command, in_repository};

pub fn tools_folder() -> PathBuf {
    let tools = std::env::var_os("CUBINSCOPE_TOOLS")
        .expect("CUBINSCOPE_TOOLS must name the folder of scripts/install-tools.sh");
    PathBuf::from(tools)
}

pub fn bin(toolkit: u8) -> PathBuf {
    tools_folder().join(format!("cuda{toolkit}/bin"))
}

fn path_with(toolkit: u8) -> String {
    format!(
        "{}:{}",
        bin(toolkit).display(),
        std::env::var("PATH").unwrap()
    )
}

pub fn tool(toolkit: u8, name: &str, args: &[&str]) -> Outcome {
    Outcome::of(
        Command::new(bin(toolkit).join(name))
            .args(args)
            .env("PATH", path_with(toolkit))
            .current_dir(in_repository(".")),
    )
    .passed()
}

pub fn nvcc(toolkit: u8, args: &[&str]) -> Outcome {
    tool(
        toolkit,
        "nvcc",
        &[&["-Wno-deprecated-gpu-targets"], args].concat(),
    )
}

pub fn run(toolkit: u8, args: &[&str]) -> Outcome {
    Outcome::of(command().args(args).env("PATH", path_with(toolkit)))
}

pub fn explore(args: &[&str]) -> Pty {
    let mut command = explorer(args);
    command.env("PATH", path_with(13));
    Pty::start(command)
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn a_cubin_reads_as_its_dump_does_under_each_decoder() {
    let folder = Folder::new();
    let cubin = folder.path("demo.cubin");
    for (toolkit, arch) in [(12, "sm_61"), (12, "sm_86"), (13, "sm_90a"), (13, "sm_120")] {
        nvcc(
            toolkit,
            &[
                "-cubin",
                "-lineinfo",
                "-arch",
                arch,
                "-o",
                &cubin,
                "assets/demo/demo.cu",
            ],
        );
        let dump = folder.write(
            "dump",
            tool(toolkit, "nvdisasm", &["-gi", "-hex", &cubin]).out,
        );
        let fields = |toolkit: u8, decoder: &str, path: &str| -> Vec<Value> {
            let pick = |kernel: Value| {
                json!(
                    [
                        "name",
                        "arch",
                        "registers",
                        "shared_bytes",
                        "block_size",
                        "blocks",
                        "pairs",
                        "instructions"
                    ]
                    .map(|field| kernel[field].clone())
                )
            };
            let labels_aside = |mut kernel: Value| {
                kernel["instructions"]
                    .as_array_mut()
                    .unwrap()
                    .iter_mut()
                    .for_each(|inst| inst["text"] = Value::Null);
                kernel
            };
            run(toolkit, &["dump", "--json", "--decoder", decoder, path])
                .passed()
                .json()
                .into_iter()
                .map(labels_aside)
                .map(pick)
                .collect()
        };
        let expected = fields(toolkit, "auto", &dump);
        let mut readers = vec![(toolkit, "auto"), (toolkit, "nvdisasm")];
        // Neither the built-in decoder nor CUDA 13 knows Pascal.
        if arch != "sm_61" {
            readers.extend([(toolkit, "built-in"), (13, "nvdisasm")]);
        }
        for (toolkit, decoder) in readers {
            assert!(
                fields(toolkit, decoder, &cubin) == expected,
                "{arch} by {decoder}, with CUDA {toolkit}"
            );
        }
    }
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn spill_bytes_are_those_that_ptxas_prints() {
    let folder = Folder::new();
    let cubin = folder.path("spills.cubin");
    let targets = [
        (12, ["sm_61", "sm_75", "sm_86", "sm_90"]),
        (13, ["sm_80", "sm_89", "sm_100", "sm_120"]),
    ];
    for (toolkit, arch) in targets
        .into_iter()
        .flat_map(|(toolkit, all)| all.map(|arch| (toolkit, arch)))
    {
        let log = nvcc(
            toolkit,
            &[
                "-cubin",
                "-Xptxas",
                "-v",
                "-arch",
                arch,
                "-o",
                &cubin,
                "tests/kernels/spills.cu",
            ],
        )
        .err;
        let unmarked = folder.write(
            "dump",
            tool(toolkit, "cuobjdump", &["-sass", &cubin])
                .out
                .replace("(*\"SpillRefill\"*)", ""),
        );
        for kernel in [&cubin, &unmarked]
            .into_iter()
            .flat_map(|path| run(toolkit, &["summary", "--json", path]).passed().json())
        {
            let name = kernel["name"].as_str().unwrap();
            let printed = log
                .split(&format!("Function properties for {name}\n"))
                .nth(1)
                .unwrap()
                .lines()
                .next()
                .unwrap();
            let ours = format!(
                " {} bytes spill stores, {} bytes spill loads",
                kernel["spill_store_bytes"], kernel["spill_load_bytes"]
            );
            assert!(
                printed.ends_with(&ours),
                "{name} for {arch} in {}:{ours}, but {printed}",
                kernel["module"]
            );
            assert_eq!(
                kernel["spill_store_bytes"] != 0,
                name.starts_with("spills"),
                "{name} for {arch}"
            );
        }
    }
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn occupancy_is_that_of_cuda_occupancy_h() {
    let folder = Folder::new();
    let include = bin(13).join("../include");
    Outcome::of(
        Command::new("c++")
            .arg("-I")
            .arg(include)
            .args(["-o", &folder.path("oracle")])
            .arg(in_repository("tests/kernels/occupancy.cpp")),
    )
    .passed();
    let chips = [
        (35, 64, 48),
        (50, 64, 64),
        (52, 64, 96),
        (53, 64, 64),
        (60, 64, 64),
        (61, 64, 96),
        (62, 64, 64),
        (70, 64, 96),
        (75, 32, 64),
        (80, 64, 164),
        (86, 48, 100),
        (87, 48, 164),
        (89, 48, 100),
        (90, 64, 228),
        (100, 64, 228),
        (103, 64, 228),
        (107, 32, 328),
        (110, 48, 228),
        (120, 48, 100),
        (121, 48, 100),
    ];
    let (mut cases, mut ours) = (String::new(), Vec::new());
    for (sm, warps, shared_kib) in chips {
        for (registers, threads) in (8..=255).step_by(7).flat_map(|registers| {
            [1, 32, 96, 128, 200, 384, 640, 1024].map(|threads| (registers, threads))
        }) {
            let with_tensor_memory = if (100..120).contains(&sm) { 128 } else { 0 };
            for (shared, barriers, virtual_resources) in [
                (0, 0, 0),
                (1000, 1, 0),
                (1000, 1, with_tensor_memory),
                (4096, 16, 0),
                (33_000, 3, 0),
                (49_152, 1, 0),
                (99_000, 1, 0),
                (240_000, 1, 0),
            ] {
                let block_registers = if [53, 62].contains(&sm) {
                    32_768
                } else {
                    65_536
                };
                cases += &format!(
                    "{} {} {warps} {shared_kib} {block_registers} {registers} {threads} {shared} {barriers} {virtual_resources}\n",
                    sm / 10,
                    sm % 10
                );
                let resources = Resources {
                    block_size: Some(threads),
                    dynamic_shared_bytes: Some(shared),
                    barriers: Some(barriers),
                    virtual_resources: Some(virtual_resources),
                    ..Resources::default()
                };
                ours.push(
                    Target::Sm(sm, None)
                        .residency(registers, &resources)
                        .unwrap()
                        .blocks
                        .unwrap()
                        .to_string(),
                );
            }
        }
    }
    let theirs = Outcome::of(
        Command::new(folder.path("oracle"))
            .stdin(std::fs::File::open(folder.write("cases", &cases)).unwrap()),
    )
    .passed()
    .out;
    assert_eq!(theirs.lines().count(), ours.len());
    cases
        .lines()
        .zip(theirs.lines())
        .zip(&ours)
        .for_each(|((case, theirs), ours)| assert_eq!(ours, theirs, "{case}"));
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn real_edits_of_a_gemm_leave_its_products_alone() {
    let folder = Folder::new();
    for (toolkit, arch) in [(12, "sm_61"), (12, "sm_86"), (13, "sm_90"), (13, "sm_120")] {
        let [plain, relu, narrow] = ["-DPLAIN", "-DRELU", "-DINDEX=int"].map(|edit| {
            nvcc(
                toolkit,
                &[
                    "-cubin",
                    "-arch",
                    arch,
                    edit,
                    "-o",
                    &folder.path(edit),
                    "tests/kernels/gemm.cu",
                ],
            );
            folder.path(edit)
        });
        let first = |args: &[&str]| {
            run(toolkit, &[args, &["--json", "-k", "sgemm"]].concat())
                .json()
                .remove(0)
        };
        let old = first(&["dump", &plain]);
        // The instructions of the old loop, on either side, that the diff counts as more than moved.
        let touched = |path: &str| -> Vec<String> {
            let (new, diff) = (first(&["dump", path]), first(&["diff", &plain, path]));
            let rows = diff["rows"].as_array().unwrap().iter().filter(|row| {
                ["added", "removed", "changed"].contains(&row["change"].as_str().unwrap())
            });
            let in_loop = |row: &Value| {
                let (kernel, addr) = if row["new"].is_null() {
                    (&old, &row["old"])
                } else {
                    (&new, &row["new"])
                };
                let block = kernel["blocks"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .find(|block| block["last"].as_u64() >= addr.as_u64())
                    .unwrap();
                let inst = kernel["instructions"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .find(|inst| inst["addr"] == *addr)
                    .unwrap();
                (block["loop_depth"] != 0).then(|| inst["text"].as_str().unwrap().to_owned())
            };
            rows.filter_map(in_loop).collect()
        };
        let (epilogue, products) = (
            touched(&relu),
            touched(&narrow)
                .into_iter()
                .filter(|text| text.starts_with("FFMA"))
                .count(),
        );
        println!(
            "{arch}: {} rows of the loop after the epilogue's edit, {products} of 512 FFMAs after narrowing",
            epilogue.len()
        );
        assert!(
            epilogue.len() <= 5 && products <= 512 / 50,
            "{arch}: {epilogue:?}, and {products} FFMAs"
        );
    }
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn saving_a_header_recompiles_and_a_new_tile_size_keeps_the_kernel() {
    let folder = Folder::new();
    folder.write("my tiles/size.h", "#define PATCH 8\n");
    let source = folder.write(
        "k.cu",
        format!(
            "#include \"size.h\"\n{}",
            include_str!("../kernels/gemm.cu")
        ),
    );
    let mut pty = explore(&[
        &source,
        "--arch",
        "sm_86",
        "-k",
        "sgemm",
        "--",
        "-I",
        &folder.path("my tiles"),
    ]);
    pty.shows("sgemm<8>")
        .shows("watching")
        .send("s")
        .shows("__shared__ __align__(16)");
    folder.write("my tiles/size.h", "#define PATCH oops\n");
    pty.shows("\"oops\" is undefined").shows("sgemm<8>");
    folder.write("my tiles/size.h", "#define PATCH 4\n");
    pty.shows("sgemm<4>")
        .send("s")
        .shows("virtual registers")
        .send("s")
        .shows("FFMA -384");
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn ptx_has_many_virtual_registers_for_few_real_ones() {
    let rotate = |turn: usize| {
        let (from, bits) = (3 * turn, 1 + turn % 31);
        format!(
            "shr.u32 %r{0}, %r{from}, {bits};\nshl.b32 %r{1}, %r{from}, {2};\nor.b32 %r{3}, %r{0}, %r{1};\n",
            from + 1,
            from + 2,
            32 - bits,
            from + 3
        )
    };
    let head = "// Rotates.\n.version 8.0\n.target sm_80\n.address_size 64\n.visible .entry rotates(.param .u64 data)\n{\n.reg .b32 %r<301>;\n.reg .b64 at;\n";
    let body: String = (0..100).map(rotate).collect();
    let folder = Folder::new();
    let path = folder.write("k.txt", format!("{head}ld.param.u64 at, [data];\nld.global.u32 %r0, [at];\n{body}st.global.u32 [at], %r300;\nret;\n}}\n"));
    let kernel = run(13, &["summary", "--json", &path])
        .passed()
        .json()
        .remove(0);
    assert!(
        kernel["ptx_virtual_registers"] == 302 && kernel["peak"].as_u64() < Some(10),
        "{kernel}"
    );
    explore(&[&path])
        .shows("Registers")
        .send("ss")
        .shows("302 virtual registers, really peak")
        .send("/LDG\r")
        .shows("ld.global.u32 %r0")
        .shows("→ R");
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn containers_list_the_kernels_of_all_their_cubins() {
    let (folder, source) = (Folder::new(), "tests/kernels/branches.cu");
    let both = [
        "-gencode=arch=compute_75,code=sm_75",
        "-gencode=arch=compute_90,code=sm_90",
    ];
    let [object, fatbin, library, archive, only_ptx] =
        ["k.o", "k.fatbin", "libk.so", "libk.a", "ptx.o"].map(|name| folder.path(name));
    nvcc(
        13,
        &[
            &["-c", "-Xcompiler", "-fPIC", "-o", &object, source],
            &both[..],
        ]
        .concat(),
    );
    nvcc(
        13,
        &[
            &[
                "-fatbin",
                "-Xfatbin",
                "-compress-all",
                "-o",
                &fatbin,
                source,
            ],
            &both[..],
        ]
        .concat(),
    );
    Outcome::of(Command::new("cc").args(["-shared", "-o", &library, &object])).passed();
    Outcome::of(Command::new("ar").args(["rc", &archive, &object])).passed();
    for path in [&object, &fatbin, &library, &archive] {
        let archs = |flags: &[&str]| -> Vec<Value> {
            run(13, &[&["summary", "--json", path], flags].concat())
                .passed()
                .json()
                .iter()
                .map(|kernel| kernel["arch"].clone())
                .collect()
        };
        assert_eq!(
            (archs(&[]), archs(&["--arch", "sm_90"])),
            (vec![json!("sm_75"), json!("sm_90")], vec![json!("sm_90")]),
            "{path}"
        );
    }
    assert_eq!(
        run(13, &["summary", "--json", &folder.path("")])
            .passed()
            .json()
            .len(),
        2,
        "identical builds in a folder count once"
    );
    nvcc(
        13,
        &[
            "-c",
            "-gencode=arch=compute_80,code=compute_80",
            "-o",
            &only_ptx,
            source,
        ],
    );
    assert!(run(13, &["summary", &only_ptx]).err.contains("only PTX"));
    assert!(
        run(13, &["summary", &only_ptx, "--arch", "sm_89"])
            .passed()
            .out
            .contains("sm_89")
    );
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn a_cubin_tells_of_a_debug_build_and_an_old_one_of_its_toolkit() {
    let debug = run(
        13,
        &[
            "check",
            "tests/kernels/branches.cu",
            "--arch",
            "sm_80",
            "-k",
            "walk",
            "--",
            "-G",
        ],
    )
    .passed()
    .out;
    assert!(
        debug.lines().count() == 1 && debug.contains("This is a debug build"),
        "{debug}"
    );
    let nvdisasm = bin(13).join("nvdisasm");
    let old = run(
        13,
        &[
            "summary",
            "tests/fixtures/walk.sm_52.cubin",
            "--nvdisasm",
            nvdisasm.to_str().unwrap(),
        ],
    );
    assert!(
        old.code == 2 && old.err.contains("the one in CUDA 12 does"),
        "{}",
        old.err
    );
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn a_literal_or_an_array_that_changes_outside_the_code_is_a_difference() {
    let folder = Folder::new();
    let build = |literal: &str, size: u32| {
        let body = format!(
            "__shared__ double s[{size}]; s[threadIdx.x] = {literal} * o[0]; __syncthreads(); o[1] = s[7];"
        );
        folder.write(
            &format!("{literal}-{size}.cu"),
            format!("__global__ void k(double* o) {{ {body} }}"),
        )
    };
    let diff = |new: String| {
        run(
            12,
            &["diff", "--json", "--arch", "sm_80", &build("1.7", 32), &new],
        )
        .json()
        .remove(0)
    };
    let (literal, array) = (diff(build("99.3", 32)), diff(build("1.7", 3000)));
    assert!(
        literal["changed"] == 1 && array["changed"] == 0 && array["status"] == "different",
        "{literal} {array}"
    );
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn another_toolkit_compiles_what_the_first_cannot() {
    let path = format!("{}:{}", bin(13).display(), path_with(12));
    let summary = |flags: &[&str]| {
        Outcome::of(
            command()
                .args(["summary", "tests/kernels/branches.cu"])
                .args(flags)
                .env("PATH", &path),
        )
    };
    assert!(summary(&["--arch", "sm_61"]).passed().out.contains("sm_61"));
    assert!(summary(&["--", "-o", "kept"]).err.contains("leave -o out"));
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn callee_saves_count_as_spills_and_the_compilers_own_routines_do_not() {
    let folder = Folder::new();
    let cubin = folder.path("calls.cubin");
    for (toolkit, arch) in [(12, "sm_61"), (13, "sm_80")] {
        let log = nvcc(
            toolkit,
            &[
                "-cubin",
                "-Xptxas",
                "-v",
                "-arch",
                arch,
                "-o",
                &cubin,
                "tests/kernels/spilling_calls.cu",
            ],
        )
        .err;
        let kernels = run(toolkit, &["summary", "--json", &cubin]).passed().json();
        for (field, words) in [
            ("spill_store_bytes", " bytes spill stores"),
            ("spill_load_bytes", " bytes spill loads"),
        ] {
            let printed = log.lines().filter_map(|line| {
                line.split_once(words)?
                    .0
                    .rsplit(' ')
                    .next()?
                    .parse::<u64>()
                    .ok()
            });
            let ours: Vec<u64> = kernels
                .iter()
                .map(|kernel| kernel[field].as_u64().unwrap())
                .collect();
            assert!(
                ours.iter().all(|&bytes| bytes > 0)
                    && ours.iter().sum::<u64>() == printed.sum::<u64>(),
                "{arch}: {ours:?} in {log}"
            );
        }
    }
}
