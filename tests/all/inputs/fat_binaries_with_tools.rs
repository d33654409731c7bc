//! Holds the reader of fat binaries against `cuobjdump -xelf all`, with the real CUDA tools.

use std::path::Path;
use std::process::Command;

use cubinscope::load::{LoadError, Options, Tool};

use crate::support::{Folder, Outcome, with_loader};
use crate::vendor::{bin, nvcc, run};

const SOURCE: &str = "tests/kernels/branches.cu";
const TARGETS: [&str; 5] = [
    "-gencode=arch=compute_75,code=sm_75",
    "-gencode=arch=compute_90a,code=sm_90a",
    "-gencode=arch=compute_100f,code=sm_100f",
    "-gencode=arch=compute_120,code=sm_120",
    "-gencode=arch=compute_80,code=compute_80",
];

/// For each kernel, its module, its name, and the key that covers its code, attributes and lines.
fn kernels(path: &Path, module_name: Option<&str>) -> Vec<String> {
    let options = Options {
        tools: [(Tool::Cuobjdump, "false".into())].into(),
        ..Options::default()
    };
    let module = match with_loader(&options, |loader| loader.open(path, &mut Vec::new())) {
        Err(LoadError::NoKernels) => return Vec::new(),
        other => other.unwrap(),
    };
    assert_eq!(module.warnings, [""; 0]);
    let mut rows = Vec::new();
    for entry in &module.kernels {
        let module = module_name.unwrap_or(&entry.module);
        rows.push(format!(
            "{module} {} {} {:x}",
            entry.name, entry.target, entry.key
        ));
    }
    rows
}

fn assert_agrees_with_cuobjdump(path: &str) {
    let path = std::fs::canonicalize(path).unwrap();
    let folder = Folder::new();
    let mut cuobjdump = Command::new(bin(13).join("cuobjdump"));
    cuobjdump
        .args(["-xelf", "all"])
        .arg(&path)
        .current_dir(folder.path(""));
    let mut expected = Vec::new();
    for line in Outcome::of(&mut cuobjdump).passed().out.lines() {
        // `Extracting ELF file    2: k.2.sm_90a.cubin`
        if let Some(rest) = line.strip_prefix("Extracting ELF file") {
            let (number, file) = rest.trim().split_once(": ").unwrap();
            let module = format!("{}#{number}", path.file_name().unwrap().display());
            expected.extend(kernels(folder.path(file).as_ref(), Some(&module)));
        }
    }
    assert!(!expected.is_empty(), "{}", path.display());
    assert!(kernels(&path, None) == expected, "{}", path.display());
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn every_compress_mode_lists_as_cuobjdump_extracts() {
    let folder = Folder::new();
    let object = folder.path("k.o");
    for toolkit in [12, 13] {
        let mut variants = vec![vec!["-rdc=true"], vec!["-Xfatbin", "-compress-all"]];
        for mode in ["none", "speed", "default", "balance", "size"] {
            variants.push(vec!["--compress-mode", mode]);
        }
        if toolkit == 13 {
            variants.extend([vec!["--concat"], vec!["--concat", "-lineinfo"]]);
        }
        for flags in variants {
            nvcc(
                toolkit,
                &[&["-c", "-o", &object, SOURCE], &TARGETS[..], &flags].concat(),
            );
            assert_agrees_with_cuobjdump(&object);
        }
    }
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn linked_code_supersedes_relocatable_code() {
    let folder = Folder::new();
    let object = folder.path("k.o");
    let linked = folder.path("link.o");
    let library = folder.path("libk.so");
    let archive = folder.path("libk.a");
    let flags = ["-arch=sm_86", "-Xcompiler", "-fPIC", "-o"];
    nvcc(
        13,
        &[&["-dc", "tests/kernels/spills.cu"], &flags[..], &[&object]].concat(),
    );
    nvcc(13, &[&["-dlink", &object], &flags[..], &[&linked]].concat());
    Outcome::of(Command::new("cc").args(["-shared", "-o", &library, &object, &linked])).passed();
    Outcome::of(Command::new("ar").args(["rc", &archive, &object, &linked])).passed();
    assert_agrees_with_cuobjdump(&library);
    assert_agrees_with_cuobjdump(&archive);
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn ptx_is_compiled_for_an_architecture_that_has_no_cubin() {
    let folder = Folder::new();
    let object = folder.path("k.o");
    // The device function is in another file, so this PTX compiles only as relocatable code.
    let source = "__device__ int f(int);\n__global__ void k(int* p) { *p = f(*p); }\n";
    nvcc(
        13,
        &[
            "-dc",
            "-arch=sm_80",
            "-o",
            &object,
            &folder.write("k.cu", source),
        ],
    );
    let outcome = run(13, &["summary", "--json", &object, "--arch", "sm_90"]).passed();
    assert_eq!(outcome.json()[0]["arch"], "sm_90");
    assert!(
        outcome.err.contains("no cubin for sm_90"),
        "{}",
        outcome.err
    );

    nvcc(
        13,
        &[
            "-c",
            "-gencode=arch=compute_90a,code=compute_90a",
            "-o",
            &object,
            SOURCE,
        ],
    );
    let outcome = run(13, &["summary", "--json", &object, "--arch", "sm_90"]).passed();
    assert_eq!(outcome.json()[0]["arch"], "sm_90a");
    let outcome = run(13, &["summary", &object, "--arch", "sm_100"]);
    assert!(
        outcome.err.contains("it holds PTX for sm_90a"),
        "{}",
        outcome.err
    );
}

/// CUBINSCOPE_LIBRARIES may name more libraries to try, with colons between them.
#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn libraries_list_as_cuobjdump_extracts() {
    let own = bin(13).join("../lib/libcudadevrt.a");
    let more = std::env::var_os("CUBINSCOPE_LIBRARIES");
    for library in more.iter().flat_map(std::env::split_paths).chain([own]) {
        assert_agrees_with_cuobjdump(library.to_str().unwrap());
    }
}
