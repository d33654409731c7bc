//! No kernel is left out in silence: architectures, folders, archives, and files that are damaged or cut.

use std::fs;
use std::process::Command;

use crate::sample_report::{SYMBOL_BYTES, SYMBOL_TABLE, field, sections, symbol};
use crate::support::{Folder, Outcome, command, fixture, fixture_text, run};
use crate::vendor;

fn bytes_of(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
}

/// `sm_86 walk` for each kernel, in order.
fn listed(summary: Outcome) -> Vec<String> {
    let lines = summary.passed().json().into_iter();
    let place = |it: serde_json::Value| format!("{} {}", it["arch"], it["name"]).replace('"', "");
    lines.map(place).collect()
}

fn list(path: &str, flags: &[&str]) -> Vec<String> {
    listed(run([
        &["summary", "--json", "--decoder=built-in", path],
        flags,
    ]
    .concat()))
}

#[test]
fn a_plain_number_takes_each_suffix_and_the_families_that_run_there() {
    let folder = Folder::new();
    let mut text = String::new();
    for arch in [
        "sm_90", "sm_90a", "sm_100", "sm_100f", "sm_100a", "sm_103a", "sm_120f",
    ] {
        // cuobjdump names a family only in the header of the fat binary's entry.
        let code_for = arch.trim_end_matches('f');
        text += &format!(
            "Fatbin elf code:\narch = {arch}\ncode for {code_for}\nFunction : k\n/*0000*/ EXIT;\n......\n"
        );
    }
    let path = folder.write("all.sass", text);
    for (arch, expected) in [
        ("sm_90", "sm_90 sm_90a"),
        ("sm_90a", "sm_90a"),
        ("sm_100", "sm_100 sm_100f sm_100a"),
        ("sm_100f", "sm_100f"),
        ("sm_103", "sm_100f sm_103a"),
        ("sm_121", "sm_120f"),
    ] {
        assert_eq!(
            list(&path, &["--arch", arch]).join(" ").replace(" k", ""),
            expected
        );
    }
    assert_eq!(run(["summary", &path, "--arch", "sm_101"]).code, 2);

    let generic = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx11-generic\"\nk:\ns_endpgm\n";
    assert_eq!(
        list(&folder.write("k.s", generic), &["--arch", "gfx1151"]),
        ["gfx11-generic k"]
    );
}

#[test]
fn a_folder_has_its_static_libraries_and_its_hidden_folders() {
    for (name, source) in [
        ("libwalk.a", "fat/libwalk.a"),
        (".libs/walk.o", "fat/walk.o"),
    ] {
        let folder = Folder::new();
        folder.write(name, bytes_of(source));
        folder.write(".git/old.cubin", bytes_of("pipeline.sm_90a.cubin"));
        folder.write("other.cubin", bytes_of("costs.sm_86.cubin"));
        let kernels = list(&folder.path(""), &[]).join("\n");
        assert!(
            kernels.contains("sm_86 walk") && !kernels.contains("sm_90a"),
            "{kernels}"
        );
    }
}

#[test]
fn an_empty_cubin_in_a_folder_takes_the_verdict_away() {
    for content in [vec![], vec![0; 4096]] {
        let folder = Folder::new();
        folder.write("good.cubin", bytes_of("walk.sm_86.cubin"));
        folder.write("failed.cubin", content);
        let checked = run(["check", "--deny", "spill", &folder.path("")]);
        assert_eq!(checked.code, 2);
        assert!(
            checked.err.contains("failed.cubin is left out"),
            "{}",
            checked.err
        );
    }
}

/// An archive of `ar`'s common format.
fn archive(magic: &str, members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = magic.as_bytes().to_vec();
    for (name, content) in members {
        let name = format!("{name}/");
        bytes.extend(
            format!(
                "{name:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
                0,
                0,
                0,
                644,
                content.len()
            )
            .bytes(),
        );
        if magic == "!<arch>\n" {
            bytes.extend(*content);
            bytes.resize(bytes.len().next_multiple_of(2), b'\n');
        }
    }
    bytes
}

#[test]
fn a_file_with_a_zeroed_tail_never_passes_as_whole() {
    let object = bytes_of("fat/walk.o");
    let folder = Folder::new();
    let two_objects = archive("!<arch>\n", &[("a.o", &object), ("b.o", &object)]);
    let two_fat_binaries = bytes_of("fat/plain.fatbin").repeat(2);
    let cubin = bytes_of("costs.sm_86.cubin");
    let headers_end = field(&cubin, 0x28, 8) + 64 * field(&cubin, 0x3c, 2);
    for (whole, zeroed) in [
        (
            &two_objects,
            vec![
                64,
                1000,
                object.len() - 64,
                object.len(),
                object.len() + 100,
            ],
        ),
        (&two_fat_binaries, vec![two_fat_binaries.len() / 2]),
        (
            &cubin,
            [1, 3, 9]
                .map(|headers| cubin.len() - headers_end + 64 * headers)
                .into(),
        ),
    ] {
        let check = |bytes: &[u8]| run(["check", "--arch", "sm_86", &folder.write("input", bytes)]);
        check(whole).passed();
        for length in zeroed {
            let mut damaged = whole.clone();
            damaged[whole.len() - length..].fill(0);
            let checked = check(&damaged);
            assert_eq!(checked.code, 2, "{length} of {}", whole.len());
            assert!(checked.err.contains("damaged"), "{}", checked.err);
        }
    }
}

#[test]
fn a_cubin_whose_symbols_and_sections_disagree_is_refused() {
    let cubin = crate::sample_report::CUBIN;
    let name = crate::sample_report::FILTER;
    let table = sections(cubin)
        .into_iter()
        .find(|it| it.kind == SYMBOL_TABLE)
        .unwrap();
    let entry = table.bytes.start + SYMBOL_BYTES * symbol(cubin, name) as usize;
    let mut places = vec![entry, entry + 4, entry + 6];
    // The first names are those of the sections.
    let section_name = format!("\0.text.{name}");
    places.push(memchr::memmem::find(cubin, section_name.as_bytes()).unwrap() + 2);
    let folder = Folder::new();
    for place in places {
        let mut damaged = cubin.to_vec();
        damaged[place] ^= 1;
        let checked = run(["check", &folder.write("k.cubin", damaged)]);
        assert_eq!(checked.code, 2, "{place}");
        assert!(checked.err.contains("damaged ELF file"), "{}", checked.err);
    }
}

#[test]
fn an_amd_listing_that_is_cut_at_any_line_gets_no_verdict() {
    let folder = Folder::new();
    let compiled = fixture_text("walk.gfx90a.s");
    let disassembled = fixture_text("walk.gfx90a.objdump.s");
    for (text, last) in [
        (&compiled, ".end_amdgpu_metadata"),
        (&disassembled, "s_endpgm"),
    ] {
        let check = |text: &str| run(["check", "--arch", "gfx90a", &folder.write("k.s", text)]);
        check(text).passed();
        let lines: Vec<&str> = text[..text.rfind(last).unwrap()].lines().collect();
        let after_jump = |&count: &usize| {
            ["s_endpgm", "s_branch"]
                .iter()
                .any(|it| lines[count - 1].contains(it))
        };
        let counts = (1..lines.len()).filter(|count| count % 20 == 0 || after_jump(count));
        for count in counts {
            assert_eq!(
                check(&lines[..count].join("\n")).code,
                2,
                "{}",
                lines[count - 1]
            );
        }
    }
}

#[test]
fn a_thin_archive_has_the_kernels_of_its_members() {
    let folder = Folder::new();
    let object = bytes_of("fat/walk.o");
    folder.write("lib/a.o", &object);
    let path = folder.write("lib/thin.a", archive("!<thin>\n", &[("a.o", &object)]));
    assert_eq!(list(&path, &["--arch", "sm_86"]), ["sm_86 walk"]);

    let members = [("a.o", &*object), ("gone.o", &*object)];
    let checked = run([
        "check",
        "--arch",
        "sm_86",
        &folder.write("lib/thin.a", archive("!<thin>\n", &members)),
    ]);
    assert_eq!(checked.code, 2);
    assert!(checked.err.contains("gone.o is missing"), "{}", checked.err);
}

#[test]
fn clangs_offloading_section_has_its_kernels() {
    let path = fixture("fat/offloading.o");
    assert_eq!(
        list(path.to_str().unwrap(), &[]),
        ["sm_86 walk", "sm_52 walk"]
    );
}

#[test]
fn a_code_object_that_cannot_be_read_takes_the_verdict_from_its_bundle() {
    let folder = Folder::new();
    let listing = fixture("walk.gfx90a.objdump.s");
    let objdump = folder.script("objdump", &format!("cat {}", listing.display()));
    let whole = bytes_of("walk.gfx90a.bundle");
    let mut damaged = whole.clone();
    let object = memchr::memmem::rfind(&damaged, b"\x7fELF").unwrap();
    damaged[object + 0x28..][..8].fill(0xff);
    let check = |bytes: Vec<u8>| {
        run([
            "check",
            "--llvm-objdump",
            &objdump,
            &folder.write("k.bundle", bytes),
        ])
    };
    check(whole.repeat(2)).passed();
    assert_eq!(check([whole, damaged].concat()).code, 2);
}

#[test]
fn tritons_listing_stands_in_for_an_object_that_llvm_cannot_read() {
    let folder = Folder::new();
    let listing =
        fixture_text("walk.gfx90a.objdump.s").replacen("s_load_dword ", ".long 0xd3ff0000 // ", 1);
    let refusing = ".long 0xd3ff0000 // 000000001000: D3FF0000";
    let printed = folder.write(
        "printed",
        listing.replacen("<walk>:\n", &format!("<walk>:\n{refusing}\n"), 1),
    );
    let objdump = folder.script("objdump", &format!("cat {printed}"));
    let object = folder.write("cache/walk.hsaco", bytes_of("walk.gfx90a.co"));
    let peak = |path: &str| {
        run(["summary", "--json", "--llvm-objdump", &objdump, path])
            .passed()
            .json()[0]["peak"]
            .clone()
    };
    assert!(peak(&object).is_null());

    let beside = folder.write("cache/walk.amdgcn", fixture_text("walk.gfx90a.s"));
    assert!(peak(&beside).is_number());
    assert_eq!(peak(&object), peak(&beside));
    assert_eq!(peak(&folder.path("cache")), peak(&beside));

    folder.write(
        "cache/walk.amdgcn",
        fixture_text("walk.gfx90a.s").replace("walk", "other"),
    );
    assert!(peak(&object).is_null());
}

#[test]
fn no_tool_is_taken_from_the_working_folder() {
    let folder = Folder::new();
    let witness = folder.path("ran");
    for tool in [
        "bin/nvdisasm",
        "nvdisasm",
        "llvm/bin/llvm-objdump",
        "llvm-objdump",
    ] {
        folder.script(tool, &format!("echo > {witness}"));
    }
    for (variable, value) in [
        ("CUDA_HOME", ""),
        ("CUDA_PATH", "."),
        ("ROCM_PATH", ""),
        ("PATH", ":bin"),
    ] {
        for (file, flags) in [
            ("walk.sm_52.cubin", &[][..]),
            ("walk.sm_52.cubin", &["--nvdisasm", "nvdisasm"]),
            ("walk.gfx90a.co", &[]),
        ] {
            let mut summary = command();
            summary
                .current_dir(folder.path(""))
                .env("PATH", "/nowhere")
                .env(variable, value);
            Outcome::of(summary.arg("summary").arg(fixture(file)).args(flags));
            assert!(!fs::exists(&witness).unwrap(), "{variable} {file}");
        }
    }
    // A path that the user gives is run.
    let mut summary = command();
    summary
        .current_dir(folder.path(""))
        .args(["summary", "--nvdisasm", "bin/nvdisasm"]);
    Outcome::of(summary.arg(fixture("walk.sm_52.cubin")));
    assert!(fs::exists(&witness).unwrap());
}

#[test]
fn an_assembler_that_is_too_old_is_blamed_and_not_the_source() {
    let folder = Folder::new();
    let complaint = "source.s:1:11: error: unknown relocation name\\n.reloc ., R_AMDGPU_NONE, 1\\n";
    let old = folder.script("llvm-mc", &format!("printf '{complaint}' >&2; exit 1"));
    let source = folder.write("k.s", "k:\n.rept 2\ns_nop 0\n.endr\ns_endpgm\n");
    let summary = run(["summary", "--arch", "gfx90a", "--llvm-mc", &old, &source]);
    assert!(
        summary.err.contains("too old") && summary.err.contains("--llvm-mc"),
        "{}",
        summary.err
    );
    assert!(!summary.err.contains("line 1"), "{}", summary.err);
}

#[test]
fn controls_that_reorder_text_reach_no_output() {
    const CONTROLS: [char; 5] = ['\u{202e}', '\u{2066}', '\u{200f}', '\u{200e}', '\u{61c}'];
    let name: String = CONTROLS.iter().collect();
    let folder = Folder::new();
    let listing = |code| {
        format!("code for sm_86\nFunction : a{name}z\n/*0000*/ {code};\n/*0010*/ EXIT;\n......\n")
    };
    let old = folder.write(&format!("{name}.sass"), listing("MOV R0, R0"));
    let new = folder.write("new.sass", listing("NOP"));
    for words in [
        "summary",
        "summary --json",
        "overview",
        "dump",
        "dump --json",
        "dump --dot",
        "find MOV",
        "find --json MOV",
        "check --deny self-copy,missing-wait",
        "check --json",
        &format!("diff {new}"),
        &format!("diff --json {new}"),
    ] {
        let outcome = run(words.split(' ').chain([&*old]));
        let printed = outcome.out + &outcome.err;
        assert!(
            printed.contains('z') && !printed.contains(CONTROLS),
            "{words}"
        );
    }
    assert_eq!(
        run(["summary", "--json", &old]).json()[0]["name"],
        format!("a{name}z")
    );
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn a_family_cubin_is_picked_for_each_chip_of_its_family() {
    let folder = Folder::new();
    let source = folder.write("k.cu", "extern \"C\" __global__ void k(int *p) { *p = 1; }");
    for (toolkit, mode) in [(12, "-cubin"), (13, "-cubin"), (13, "-c")] {
        let output = folder.path("output");
        vendor::nvcc(
            toolkit,
            &[
                mode,
                "-gencode=arch=compute_100f,code=sm_100f",
                &source,
                "-o",
                &output,
            ],
        );
        assert_eq!(list(&output, &["--arch", "sm_103"]), ["sm_100f k"]);
        let text = folder.write(
            "text",
            vendor::tool(toolkit, "cuobjdump", &["-sass", &output]).out,
        );
        assert_eq!(list(&text, &["--arch", "sm_100"]).len(), 1);
    }
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn tile_kernels_are_listed_beside_the_others() {
    let source = "tests/kernels/tile.cu";
    let flags = ["-std=c++20", "--enable-tile"];
    let both = ["sm_100 by_thread", "sm_100a by_tile"];
    let summary = ["summary", "--json", "--arch", "sm_100", source, "--"];
    assert_eq!(
        listed(vendor::run(13, &[&summary[..], &flags].concat())),
        both
    );

    let folder = Folder::new();
    let object = folder.path("tile.o");
    vendor::nvcc(
        13,
        &[&flags[..], &["-arch=sm_100", "-c", source, "-o", &object]].concat(),
    );
    assert_eq!(list(&object, &["--arch", "sm_100"]), both);
    // No tool is needed to pass over the Tile IR.
    Outcome::of(command().env("PATH", "").args(["check", &object])).passed();

    Outcome::of(
        Command::new("ar")
            .current_dir(folder.path(""))
            .args(["rcT", "thin.a", "tile.o"]),
    )
    .passed();
    assert_eq!(list(&folder.path("thin.a"), &[]), both);
}
