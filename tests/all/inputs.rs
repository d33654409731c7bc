//! Dialects, files as people save them, and bad input.

pub mod archives;
pub mod fat_binaries;
pub mod fat_binaries_with_tools;
pub mod left_out;
pub mod pastes;
pub mod runaways;
pub mod sweeps;

use cubinscope::diff::Diff;
use cubinscope::explain::findings::Listed;
use cubinscope::load::{Options, Tool};
use cubinscope::model::{Control, Inst, InstId, Kernel};
use cubinscope::report::subject::Subject;
use cubinscope::report::{json, listing};
use cubinscope::rules::{Checked, Rank};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{
    DEMO, Folder, Outcome, analyse, analyse_all, command, fixture, fixture_text, read,
    read_profiled, read_with, run, seeded,
};

/// Blocks and liveness, by position.
pub fn facts(analysis: &Checked) -> String {
    let blocks = analysis
        .cfg
        .blocks
        .iter()
        .map(|block| format!("{:?} {:?}\n", block.insts, block.succs));
    blocks
        .chain(
            analysis
                .rows()
                .map(|(_, row)| format!("{} / {}\n", row.live, row.needed)),
        )
        .collect()
}

/// Each instruction, with a label before each that a branch names.
fn printed(
    kernel: &Kernel,
    label: impl Fn(usize) -> String,
    line: impl Fn(&Inst, String) -> String,
) -> String {
    let is_target = |at: usize| {
        kernel
            .insts
            .iter()
            .any(|inst| inst.name() == "BRA" && inst.flow.targets.contains(&InstId::new(at)))
    };
    let row = |(at, inst): (usize, &Inst)| {
        let text = match (
            cubinscope::isa::text(inst).rsplit_once(' '),
            &*inst.flow.targets,
        ) {
            (Some((head, _)), &[target])
                if inst.name() == "BRA" && !label(target.index()).is_empty() =>
            {
                format!("{head} {}", label(target.index()))
            }
            _ => cubinscope::isa::text(inst).to_string(),
        };
        let name = label(at).replace(['`', '(', ')'], "");
        format!(
            "{}{}\n",
            if is_target(at) && !name.is_empty() {
                format!("{name}:\n")
            } else {
                String::new()
            },
            line(inst, text)
        )
    };
    kernel.insts.iter().enumerate().map(row).collect()
}

fn fields(control: Control, first_barrier: usize) -> String {
    let [read, write] = [control.read, control.write]
        .map(|counter| counter.map_or("-".into(), |it| (it.index() + first_barrier).to_string()));
    format!("{read}:{write}:{}", if control.yields { "Y" } else { "-" })
}

pub fn dialects(kernel: &Kernel) -> Vec<(&'static str, String)> {
    let (unlabelled, control) = (|_| String::new(), |inst: &Inst| inst.control().unwrap());
    let cuasm = |inst: &Inst, text| {
        let waits: String = (0..6)
            .map(|bit| {
                if control(inst).wait.bits() >> bit & 1 == 1 {
                    bit.to_string()
                } else {
                    "-".into()
                }
            })
            .collect();
        let codes = fields(control(inst), 0).replacen(':', ":W", 1);
        format!(
            "  [B{waits}:R{codes}:S{:02}]  /*{:04x}*/  {text} ;",
            control(inst).stall,
            inst.addr
        )
    };
    let debugger = |inst: &Inst, text| {
        format!(
            "   {:#018x} <+{}>:\t{text} ",
            0x7fff_1234_5600 + u64::from(inst.addr),
            inst.addr
        )
    };
    let mut all = vec![
        (
            "no encodings",
            printed(kernel, unlabelled, |inst, text| {
                format!("/*{:04x}*/ {text} ;\n", inst.addr)
            }),
        ),
        (
            "CuAssembler",
            format!(
                ".text.walk:\n{}",
                printed(kernel, |at| format!("`(.L_x_{at})"), cuasm)
            ),
        ),
        (
            "cuda-gdb",
            format!(
                "(cuda-gdb) disas\nDump of assembler code for function walk:\n{}End of assembler dump.\n",
                printed(kernel, unlabelled, debugger)
            ),
        ),
    ];
    if kernel.target.is_before_volta() {
        let maxas = |inst: &Inst, text| {
            format!(
                "{:02x}:{}:{:x}      {text};",
                control(inst).wait.bits(),
                fields(control(inst), 1),
                control(inst).stall
            )
        };
        all.push((
            "maxas",
            format!(
                "# Kernel: walk\n# Arch: sm_52\n{}",
                printed(kernel, |at| format!("TARGET{at}"), maxas)
            ),
        ));
    } else {
        let triton = |inst: &Inst, text| {
            format!(
                "{:02}:{}:{:x}\t{text};",
                control(inst).wait.bits(),
                fields(control(inst), 0),
                control(inst).stall
            )
        };
        all.push((
            "Triton",
            format!(
                "Function:walk\n{}",
                printed(kernel, |at| format!("LBB{at}"), triton)
            ),
        ));
        all.push((
            "Compiler Explorer",
            format!(
                "walk:\n{}",
                printed(
                    kernel,
                    |at| format!("`(.L_x_{at})"),
                    |_, text| format!(" {text} ")
                )
            ),
        ));
    }
    all
}

#[test]
fn one_kernel_gives_the_same_facts_in_every_dialect() {
    let folder = Folder::new();
    for arch in ["sm_52", "sm_86"] {
        let reference = analyse(&fixture_text(&format!("walk.{arch}.cuobjdump.sass")));
        let tool = folder.script(
            arch,
            &format!(
                "cat '{}'",
                fixture(&format!("walk.{arch}.nvdisasm.sass")).display()
            ),
        );
        let options = Options {
            arch: Some(reference.kernel.target),
            tools: [(Tool::Nvdisasm, tool.into())].into(),
            ..Options::default()
        };
        let files = ["nvdisasm.sass", "cubin"].map(|kind| {
            (
                kind,
                std::fs::read(fixture(&format!("walk.{arch}.{kind}"))).unwrap(),
            )
        });
        for (name, bytes) in dialects(&reference.kernel)
            .into_iter()
            .map(|(name, text)| (name, text.into_bytes()))
            .chain(files)
        {
            let analysis = Checked::of(read_with(bytes, &options).unwrap().remove(0));
            assert_eq!(facts(&analysis), facts(&reference), "{name} for {arch}");
            let agrees = |(ours, theirs): (&Inst, &Inst)| {
                ours.addr == theirs.addr
                    && ours
                        .control()
                        .is_none_or(|control| Some(control) == theirs.control())
            };
            assert!(
                analysis
                    .kernel
                    .insts
                    .iter()
                    .zip(&reference.kernel.insts)
                    .all(agrees),
                "{name} for {arch}"
            );
        }
    }
}

/// The ways in which one text comes to be saved.
pub fn savings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = text.replace('\n', "\r\n");
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{windows}")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect()
    };
    vec![
        ("CRLF and a BOM", format!("\u{feff}{windows}").into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("CR", text.replace('\n', "\r").into()),
        ("hard spaces", text.replace(' ', "\u{a0}").into()),
        (
            "colours",
            text.lines().map(|line| format!("\x1b[1;32m{line}\x1b[m\x1b[K\n")).collect::<String>().into(),
        ),
        ("blank lines", text.replace('\n', "\n\n").into()),
        ("no last newline", text.trim_end().into()),
        (
            "a prompt and a fence",
            format!(
                "Here is what I get:\n\n```\nme@box:~$ cuobjdump -sass a.out\n{text}\n```\nAny idea why?\n"
            )
            .into(),
        ),
    ]
}

pub fn dumped(bytes: impl Into<Vec<u8>>) -> String {
    read_profiled(bytes, &Options::default())
        .unwrap()
        .into_iter()
        .map(|(kernel, profile)| json::dump(&mut Subject::new("", kernel, profile, Rank::Leftover)))
        .collect()
}

#[test]
fn how_a_listing_was_saved_changes_nothing() {
    for text in [
        fixture_text("walk.sm_52.cuobjdump.sass"),
        fixture_text("walk.sm_52.nvdisasm.sass"),
        DEMO.into(),
        fixture_text("walk.gfx90a.objdump.s"),
    ] {
        for (name, bytes) in savings(&text)
            .into_iter()
            .chain([("tabs", text.replace("  ", "\t").into())])
        {
            assert!(dumped(bytes) == dumped(&*text), "{name}");
        }
    }
}

#[test]
fn a_dump_with_banners_ptx_and_two_architectures_lists_both() {
    let banner = |kind: &str| {
        format!(
            "\nFatbin {kind} code:\n================\narch = sm_52\ncode version = [1,7]\nhost = linux\n"
        )
    };
    let ptx = ".version 8.0\n.target sm_52\n.visible .entry walk()\n{\n.reg .b32 %r<2>;\nmov.u32 %r1, %tid.x;\nret;\n}\n";
    let [old, new] = ["52", "86"]
        .map(|sm| banner("elf") + &fixture_text(&format!("walk.sm_{sm}.cuobjdump.sass")));
    let targets: Vec<String> = read(old + &banner("ptx") + ptx + &new)
        .unwrap()
        .iter()
        .map(|kernel| kernel.target.to_string())
        .collect();
    assert_eq!(targets, ["sm_52", "sm_86"]);
}

#[test]
fn bad_files_are_refused_by_name() {
    let cubin = std::fs::read(fixture("walk.sm_86.cubin")).unwrap();
    let cases: [(&[u8], &str); 8] = [
        (b"", "the file is empty"),
        (&cubin[..cubin.len() / 2], "cut short at byte"),
        (&cubin[..3], "cut short at byte 3"),
        (&std::fs::read("/bin/sh").unwrap(), "CPU binary"),
        (b"$accent: #333\nbody\n  color: $accent\n", "stylesheet"),
        (
            b"Dear reader,\nNOTE that this is prose.\n",
            "no GPU machine code",
        ),
        (
            b"/*0000*/ MOV R2, R3;\n/*0010*/ LDG.E R2, [R4;\n",
            "line 2: the operands are incomplete",
        ),
        (
            b"/*0010*/ MOV R2, R3;\n/*0000*/ EXIT;\n",
            "line 2: its address is not after",
        ),
    ];
    for (bytes, cause) in cases {
        let error = read(bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge"))
        .unwrap()
        .set_len(3 << 30)
        .unwrap();
    assert!(
        run(["summary", &folder.path("huge")])
            .err
            .contains("the limit for a listing is 1 GiB")
    );
}

#[test]
fn a_failing_tool_is_named_and_the_next_toolkit_is_tried() {
    let (folder, cubin) = (Folder::new(), "tests/fixtures/walk.sm_86.cubin");
    let cases = [
        ("kill -SEGV $$", "SIGSEGV"),
        (
            "echo 'fatal: Cannot decode architecture SM86' >&2; exit 1",
            "No nvdisasm that was found knows sm_86; the one in CUDA 12 does",
        ),
        (
            "head -n 150 tests/fixtures/walk.sm_86.nvdisasm.sass",
            "only part of it",
        ),
    ];
    for (body, cause) in cases {
        let outcome = run([
            "summary",
            cubin,
            "--decoder=nvdisasm",
            "--nvdisasm",
            &folder.script("old/nvdisasm", body),
        ]);
        assert!(
            outcome.code == 2 && outcome.err.contains(cause),
            "{}",
            outcome.err
        );
    }
    folder.script("old/nvdisasm", "exit 1");
    folder.script(
        "new/bin/nvdisasm",
        "echo 'warning: another ELF layout' >&2; /bin/cat tests/fixtures/walk.sm_86.nvdisasm.sass",
    );
    let outcome = Outcome::of(
        command()
            .args(["summary", cubin, "--decoder=nvdisasm"])
            .env("PATH", folder.path("old"))
            .env("CUDA_HOME", folder.path("new")),
    );
    assert!(outcome.passed().out.contains("walk"));
    assert!(
        cubinscope::load::LoadError::NoTool(Tool::Nvdisasm)
            .to_string()
            .contains("pip install nvidia-cuda-nvdisasm")
    );
}

#[test]
fn a_tool_that_hangs_is_stopped() {
    let limit = Some(std::time::Duration::from_millis(50));
    let result = cubinscope::process::run(
        std::process::Command::new("sleep").arg("600"),
        cubinscope::process::Printed::Log,
        limit,
        &Default::default(),
    );
    assert!(result.unwrap_err().to_string().contains("was stopped"));
}

/// Runs every analysis on whatever can be read, and tells whether anything could.
pub fn exercise(bytes: Vec<u8>, options: &Options) -> bool {
    let Ok(kernels) = read_profiled(bytes, options) else {
        return false;
    };
    for (kernel, profile) in kernels {
        let mut subject = Subject::new("", kernel, profile, Rank::Leftover);
        assert!(!json::dump(&mut subject).is_empty());
        assert!(!listing::dump(&mut subject, Listed::All).is_empty());
        let analysis = subject.analysis;
        assert!(
            analysis
                .kernel
                .insts
                .indices()
                .all(|at| !cubinscope::isa::explain(&analysis.kernel, at).is_empty())
        );
        assert!(
            !Diff::of(&analysis, &analysis)
                .counts
                .any_at_least(cubinscope::diff::Change::Renamed)
        );
    }
    true
}

/// Cuts, overwrites, drops and repeats parts of a file.
pub fn mutations(original: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![
        any::<u8>(),
        proptest::sample::select(&b"0129fRPUvs[]:,.;@!-x \n\xff"[..])
    ];
    proptest::collection::vec((0..8_u8, any::<Index>(), 1..200_usize, byte), 1..6).prop_map(
        move |edits| {
            let mut bytes = original.clone();
            for (kind, place, length, byte) in edits {
                let start = place.index(bytes.len() + 1);
                let span = start..bytes.len().min(start + length);
                match kind {
                    0 => bytes.truncate(start),
                    1 => drop(bytes.drain(span)),
                    2 => drop(bytes.splice(start..start, bytes[span].to_vec())),
                    _ => bytes
                        .iter_mut()
                        .skip(start)
                        .take(1)
                        .for_each(|own| *own = byte),
                }
            }
            bytes
        },
    )
}

#[test]
fn damaged_listings_and_cubins_are_read_or_refused() {
    let folder = Folder::new();
    let objdump = folder.script(
        "objdump",
        &format!("cat '{}'", fixture("walk.gfx90a.objdump.s").display()),
    );
    let tool = folder.script(
        "nvdisasm",
        &format!("cat '{}'", fixture("walk.sm_52.nvdisasm.sass").display()),
    );
    let options = Options {
        tools: [
            (Tool::Nvdisasm, tool.into()),
            (Tool::Cuobjdump, "false".into()),
            (Tool::LlvmObjdump, objdump.into()),
        ]
        .into(),
        ..Options::default()
    };
    let mut files: Vec<_> = fixture("")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.retain(|path| {
        path.is_file() && path.extension().is_some_and(|extension| extension != "sh")
    });
    for path in files {
        let outcomes = std::cell::RefCell::new(std::collections::BTreeSet::new());
        let result = proptest::test_runner::TestRunner::new(seeded(150)).run(
            &mutations(std::fs::read(&path).unwrap()),
            |bytes| {
                outcomes.borrow_mut().insert(exercise(bytes, &options));
                Ok(())
            },
        );
        assert!(
            result.is_ok() && outcomes.borrow().len() == 2,
            "{}: {:.300}",
            path.display(),
            format!("{result:?}")
        );
    }
}

#[test]
fn a_listing_of_many_megabytes_has_the_kernels_of_its_parts() {
    const COPIES: usize = 150;
    let one = fixture_text("walk.sm_86.cuobjdump.sass");
    let expected = facts(&analyse(&one));
    let many = one.repeat(COPIES);
    assert!(many.len() > 4 << 20);
    for text in [many.clone(), many.replace('\n', "\r")] {
        let analyses = analyse_all(&text);
        assert_eq!(analyses.len(), COPIES);
        assert!(analyses.iter().all(|it| facts(it) == expected));
    }
}
