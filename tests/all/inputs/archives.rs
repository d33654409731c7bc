//! What Python's tools keep kernels in: CuPy's cache, and wheels.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use crate::sample_report::CUBIN;
use crate::support::{Folder, run};
use crate::vendor;

fn zipped(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive
            .start_file(*name, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn names(path: &str) -> Vec<serde_json::Value> {
    let kernels = run(["summary", "--json", path]).passed().json();
    kernels.iter().map(|it| it["name"].clone()).collect()
}

#[test]
fn a_wheel_and_an_entry_of_cupys_cache_list_the_kernels_of_their_cubin() {
    let folder = Folder::new();
    let expected = names(&folder.write("k.cubin", CUBIN));
    let wheel = folder.write(
        "k.whl",
        zipped(&[("k/__init__.py", b"pass"), ("k/../k.cubin", CUBIN)]),
    );
    assert_eq!(names(&wheel), expected);
    assert_eq!(
        run(["summary", "--json", &wheel]).json()[0]["module"],
        "k.whl(k/../k.cubin)"
    );
    let entry = folder.write("cache/0a1b.cubin", [&[b'a'; 40], CUBIN].concat());
    assert_eq!(names(&entry), expected);
    assert_eq!(names(&folder.path("cache")), expected);
}

#[test]
fn a_bad_archive_says_why_and_gets_no_verdict() {
    let folder = Folder::new();
    let whole = zipped(&[("k.cubin", CUBIN)]);
    let mut too_large = whole.clone();
    let directory = whole
        .windows(4)
        .rposition(|it| it == b"PK\x01\x02")
        .unwrap();
    too_large[directory + 24..directory + 28].copy_from_slice(&0xffff_fff0_u32.to_le_bytes());
    for (bytes, cause) in [
        (
            zipped(&[("a.py", b"pass")]),
            "no member of this archive holds GPU machine code",
        ),
        (
            whole[..whole.len() / 2].to_vec(),
            "its ZIP archive cannot be read",
        ),
        (too_large, "another size than the archive states"),
        (
            zipped(&[("k.cubin", CUBIN), ("cut.cubin", &CUBIN[..999])]),
            "only a part of it could be read",
        ),
    ] {
        let outcome = run(["check", &folder.write("k.zip", bytes)]);
        assert!(
            outcome.code == 2 && outcome.err.contains(cause),
            "{}",
            outcome.err
        );
    }
}

#[test]
fn a_script_is_not_run_and_gets_the_hint() {
    let folder = Folder::new();
    let outcome = run(["overview", &folder.write("k.py", "open('ran', 'w')")]);
    assert!(outcome.code == 2 && outcome.err.contains("cubinscope run -- python"));
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn a_template_with_no_instance_says_so() {
    let folder = Folder::new();
    let source = folder.write(
        "k.cu",
        "template <int N> __global__ void k(int *p) { *p = N; }",
    );
    assert!(
        vendor::run(13, &["summary", &source])
            .err
            .contains("until it has an instance")
    );
}
