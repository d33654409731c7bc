//! Nsight Compute's source page. The exports are made up here, from the fixtures' code.

pub mod blame;
pub mod reports;
pub mod reports_with_tools;

use std::sync::{Arc, mpsc};
use std::time::Duration;

use cubinscope::load::Options;
use cubinscope::model::{BlockId, Heat, InstId};
use cubinscope::session::{Input, Session, Update};

use crate::inputs::{dumped, facts, savings};
use crate::support::{
    Folder, analyse, fixture_text, in_repository, read, read_profiled, run, settings,
};

const LISTING: &str = "tests/fixtures/walk.sm_86.cuobjdump.sass";
const BASE: u64 = 0x7_00e7_d100;

/// Instruction n has n samples, and was executed 1000 n times.
fn rows() -> Vec<String> {
    let kernel = analyse(&fixture_text("walk.sm_86.cuobjdump.sass"))
        .kernel
        .clone();
    let rows = kernel.insts.iter().enumerate().map(|(at, inst)| {
        let text = match (
            cubinscope::isa::text(inst).rsplit_once(' '),
            &*inst.flow.targets,
        ) {
            (Some((head, _)), &[target]) => {
                format!("{head} {:#x}", BASE + u64::from(kernel.insts[target].addr))
            }
            _ => cubinscope::isa::text(inst).to_string(),
        };
        format!(
            "\"{:#x}\",\"      {text}\",\"{at}\",\"{at},000\"\n",
            BASE + u64::from(inst.addr)
        )
    });
    rows.collect()
}

const HEADING: &str =
    "\"Address\",\"Source\",\"Warp Stall Sampling (All Samples)\",\"Instructions Executed\"\n";

pub fn export() -> String {
    format!(
        "==PROF== Connected to process 1\n\"Kernel Name\",\"walk(const float *, int)\",\n{HEADING}{}",
        rows().concat()
    )
}

fn heat_at(export: String, position: usize) -> Heat {
    let (_, profile) = read_profiled(export, &Options::default())
        .unwrap()
        .remove(0);
    profile.unwrap().at(InstId::new(position)).clone()
}

#[test]
fn an_export_opens_with_its_counts_and_its_branches() {
    let analysis = analyse(&export());
    assert_eq!(
        facts(&analysis),
        facts(&analyse(&fixture_text("walk.sm_86.cuobjdump.sass")))
    );
    assert_eq!(heat_at(export(), 7).samples, Some(7));
    assert_eq!(heat_at(export(), 7).executed, Some(7000));
    assert_eq!(heat_at(export().repeat(2), 7).samples, Some(14));
    for (name, bytes) in savings(&export()) {
        assert!(dumped(bytes) == dumped(export()), "{name}");
    }
}

#[test]
fn the_view_with_source_repeats_and_reorders_rows() {
    let mut text = format!(
        "\"File Path\",\"k.cu\"\n\"Function Name\",\"walk(const float *, int)\"\n\"Line No\",\"Source\",{HEADING}"
    );
    text += "\"3\",\"extern \"C\" __global__ void walk(const float *in, int n)\",\"-\",\"-\",\"9\",\"9\"\n";
    text.extend(
        rows()
            .iter()
            .rev()
            .chain(&rows()[..3])
            .map(|row| format!("\"\",\"\",{row}")),
    );
    assert!(dumped(text) == dumped(export()));
}

#[test]
fn an_export_survives_a_spreadsheet() {
    let reversed = |line: &str| {
        let cells: Vec<&str> = line.trim_matches('"').rsplit("\",\"").collect();
        if cells.len() == 4 {
            format!("\"{}\"\n", cells.join("\",\""))
        } else {
            format!("{line}\n")
        }
    };
    let saved = [
        export().replace("\",", "\";"),
        export().replace("\",", "\"\t"),
        export().replace(HEADING, &HEADING.to_uppercase()),
        export()
            .replace("\"7,000\"", "7.00E+03")
            .replace("\"8,000\"", "8000.0")
            .replace("9,000", "9 000"),
        export().lines().map(reversed).collect(),
    ];
    saved
        .into_iter()
        .for_each(|text| assert!(dumped(&*text) == dumped(export()), "{text}"));
}

#[test]
fn a_row_that_cannot_be_read_is_named() {
    for count in ["7.5", "7.000", "7,5", "NaN", "inf", "-7"] {
        let error = read(export().replace("7,000", count))
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("line 11: a count is not a whole number"),
            "{error}"
        );
    }
}

#[test]
fn rows_that_lost_their_heading_are_refused_for_that() {
    let quoted = rows().concat();
    let from_a_spreadsheet = quoted.replace("\",\"", ";").replace('"', "");
    for rows in [quoted, from_a_spreadsheet] {
        let error = read(rows).unwrap_err().to_string();
        assert!(
            error.starts_with("line 1: a row of a profile needs a heading"),
            "{error}"
        );
    }
}

#[test]
fn any_amount_of_program_output_can_come_first() {
    let printed = "source address 0x10, step\n".repeat(5000);
    assert!(dumped(printed + &export()) == dumped(export()));
}

#[test]
fn reasons_lanes_and_traffic_are_read_where_the_export_has_them() {
    let export = "Address,Source,Instructions Executed,Predicated-On Thread Instructions Executed,\
                  L1 Wavefronts Shared,L1 Wavefronts Shared Ideal,stall_long_sb,stall_wait,stall_wait (Not Issued)\n\
                  0x100,\"LDS R0, [R2]\",2,48,64,2,5,3,1\n0x110,EXIT,2,64,0,0,0,0,0\n";
    let heat = heat_at(export.into(), 0);
    let stalls: Vec<_> = heat
        .stalls
        .iter()
        .map(|it| (it.reason.name(), it.samples))
        .collect();
    assert_eq!(stalls, [("long_scoreboard", 5), ("wait", 3)]);
    assert_eq!(heat.lanes(), Some(24.0));
    assert_eq!(
        heat.wavefronts.map(|it| (it.actual, it.ideal)),
        Some((64, Some(2)))
    );
    assert_eq!(heat_at(export.into(), 1).wavefronts, None);
}

#[test]
fn each_spelling_of_an_asynchronous_copy_reads_as_nvdisasm_prints_it() {
    for (exported, wanted) in [
        ("desc[UR4][R2.64], [R5+0x10]", "[R5+0x10], desc[UR4][R2.64]"),
        (
            "P1, desc[UR4][R2.64+0x8], [R5]",
            "[R5], desc[UR4][R2.64+0x8], P1",
        ),
        ("[R5][R2.64]", "[R5], [R2.64]"),
        ("!P0, [R5][R2.64]", "[R5], [R2.64], !P0"),
        ("P0, [R5+UR8], [R2.64]", "[R5+UR8], [R2.64], P0"),
        ("[R5], desc[UR4][R2.64], P0", "[R5], desc[UR4][R2.64], P0"),
    ] {
        let kernels = read(format!(
            "Address,Source\n0x100,\"@P2  LDGSTS.E.128 {exported}\"\n"
        ));
        let inst = &kernels.unwrap()[0].insts[InstId::FIRST];
        assert_eq!(
            cubinscope::isa::text(inst),
            format!("@P2 LDGSTS.E.128 {wanted}")
        );
    }
}

#[test]
fn rows_that_ncu_could_not_disassemble_keep_their_counts() {
    let mut rows = rows();
    for (at, row) in rows.iter_mut().enumerate().skip(5) {
        *row = format!("\"{:#x}\",\"???\",\"{at}\",\"1\"\n", BASE + 16 * at as u64);
    }
    let folder = Folder::new();
    let export = folder.write(
        "p.csv",
        format!("\"Kernel Name\",\"walk\",\n{HEADING}{}", rows.concat()),
    );
    let alone = run(["dump", "--json", &export]).passed();
    assert!(alone.err.contains("ncu printed ???"));
    let over_code = run(["dump", "--json", LISTING, "--profile", &export]).passed();
    for (outcome, text) in [(alone, "UNDECODED"), (over_code, "ISETP")] {
        let inst = &outcome.json()[0]["instructions"][7];
        assert!(inst["text"].as_str().unwrap().starts_with(text), "{inst}");
        assert_eq!(inst["samples"], 7);
    }
}

#[test]
fn the_functions_that_follow_a_failed_launch_are_left_out_and_counted() {
    let never_ran =
        format!("\"Kernel Name\",\"other()\",\n{HEADING}\"0x0\",\"EXIT\",\"0\",\"0\"\n");
    let folder = Folder::new();
    let outcome = run([
        "summary",
        "--json",
        &folder.write("p.csv", export() + &never_ran),
    ])
    .passed();
    assert_eq!(outcome.json().len(), 1);
    assert!(outcome.err.contains("left out (1 of 2)"), "{}", outcome.err);
}

#[test]
fn a_profile_lies_only_over_its_own_code() {
    let folder = Folder::new();
    let with = |text: String| {
        run([
            "dump",
            "--json",
            LISTING,
            "--profile",
            &folder.write("p.csv", text),
        ])
    };
    assert_eq!(
        with(export()).passed().json()[0]["instructions"][7]["executed"],
        7000
    );
    let cases = [
        (export().replacen("R1,", "R9,", 1), "measured on other code"),
        (export().replace("walk(", "run("), "none of these kernels"),
        ("a,b\n".into(), "not a source page"),
    ];
    for (text, cause) in cases {
        let outcome = with(text);
        assert!(
            outcome.code == 2 && outcome.err.contains(cause),
            "{}",
            outcome.err
        );
    }
}

#[test]
fn a_new_profile_is_shown_over_the_analysis_that_is_there() {
    let folder = Folder::new();
    let path = folder.write("p.csv", export());
    let mut over_listing = settings(Input::Path(in_repository(LISTING)));
    over_listing.options.profile = Some(path.clone().into());
    let on_its_own = settings(Input::Path(path.into()));

    for settings in [over_listing, on_its_own] {
        folder.write("p.csv", export());
        let (sender, messages) = mpsc::channel();
        let mut session = Session::start(settings, move |message| _ = sender.send(message));
        let next_kernel = |session: &mut Session| loop {
            let message = messages.recv_timeout(Duration::from_secs(60)).unwrap();
            if let Some(Update::Shown(shown)) = session.handle(message) {
                return shown.kernel;
            }
        };
        let one_launch = next_kernel(&mut session);
        folder.write("p.csv", export().repeat(2));
        session.rebuild();
        let two_launches = next_kernel(&mut session);

        assert!(Arc::ptr_eq(
            &one_launch.analysis().analysis,
            &two_launches.analysis().analysis
        ));
        let count = rows().len() as u64;
        for (launches, kernel) in [(1, one_launch), (2, two_launches)] {
            let samples_before = |end: u64| launches * (0..end).sum::<u64>();
            let first_block = kernel.analysis().cfg.blocks[BlockId::FIRST].insts.len() as u64;
            let measured = kernel.measured().unwrap();
            assert_eq!(measured.launch.weight(), samples_before(count));
            assert_eq!(measured.highest_weight, launches * (count - 1));
            assert_eq!(
                measured.blocks[BlockId::FIRST].heat.samples,
                Some(samples_before(first_block))
            );
        }
    }
}

#[test]
fn a_kernel_keeps_its_name_however_its_row_is_spelled() {
    for row in [
        "Kernel Name,add",
        "KERNEL NAME,add",
        "kernel_name,add",
        "add,Kernel Name",
    ] {
        let export = format!("{row}\nAddress,Source\n0x7000,EXIT\n");
        assert_eq!(
            crate::support::read(export).unwrap()[0].name,
            "add",
            "{row}"
        );
    }
}

fn refusal(export: String) -> String {
    let folder = Folder::new();
    let hot = run(["hot", &folder.write("p.csv", export)]);
    assert_eq!(hot.code, 2, "{}", hot.out);
    hot.err
}

/// The samples of all kernels.
fn samples_in(export: String) -> Vec<u64> {
    let folder = Folder::new();
    let lines = run(["hot", "--json", &folder.write("p.csv", export)])
        .passed()
        .json();
    lines
        .iter()
        .map(|it| it["total"]["samples"].as_u64().unwrap())
        .collect()
}

#[test]
fn a_row_with_a_blank_or_respelled_address_is_read_right_or_refused() {
    let address = format!("{:#x}", BASE + 0x70);
    assert_eq!(
        samples_in(export().replace(&address, &address.to_uppercase())),
        samples_in(export())
    );
    assert!(refusal(export().replace(&address, "")).contains("line 11: its address is blank"));
    for spelling in [&address[2..], "30079963504", "3.01E+10", "-"] {
        assert!(
            refusal(export().replace(&address, spelling)).contains("line 11: its address"),
            "{spelling}"
        );
    }
}

#[test]
fn an_empty_count_is_read_right_or_refused() {
    let export = |cells: &str| {
        format!(
            "Address,Source,# Samples,Instructions Executed,stall_wait,stall_math\n0x0,NOP,1,1,1,0\n0x10,EXIT,{cells}\n"
        )
    };
    // The reasons tell the samples, and the samples tell that a blank reason has none.
    assert_eq!(samples_in(export(",1,30,5")), [36]);
    assert_eq!(samples_in(export("35,1,35,")), [36]);
    for cells in ["35,,30,5", "35,1,,5", ",1,,5", "3,1,30,5"] {
        assert!(refusal(export(cells)).contains("line 3: "), "{cells}");
    }
}

#[test]
fn an_export_that_lacks_rows_is_refused() {
    let whole = export();
    let padding = whole.find("NOP").unwrap();
    let last_exit = whole[..padding].rfind("EXIT").unwrap();
    for end in (whole.find("MUFU").unwrap()..last_exit).step_by(97) {
        refusal(whole[..end].into());
    }
    let mut rows = rows();
    rows.remove(20);
    assert!(refusal(format!("{HEADING}{}", rows.concat())).contains("skip some addresses"));
    assert!(refusal(rows[30..].concat() + &whole).contains("lost its heading"));
    let early_exit = "Address,Source,# Samples\n0x100,@P0 BRA 0x140,1\n0x110,EXIT,1\n";
    assert!(refusal(early_exit.into()).contains("the target of a branch"));
}

#[test]
fn a_second_table_is_a_second_launch() {
    let table = format!("{HEADING}{}", rows().concat());
    let twice = samples_in(export().repeat(2));
    assert_eq!(samples_in(export() + &table), twice);
    let with_source = format!("\"File Path\",\"k.cu\"\n\"Function Name\",\"walk\"\n{table}");
    assert_eq!(samples_in(with_source.repeat(2)), twice);
    // Another file of the same function repeats its rows.
    let header = with_source.replace("k.cu", "k.cuh");
    assert_eq!(
        samples_in(with_source.clone() + &header),
        samples_in(export())
    );
    // A function that the kernel calls has its table between the kernel's two.
    let callee = format!("\"Function Name\",\"callee\"\n{table}");
    let both = samples_in(with_source + &callee + &header);
    assert_eq!(both, samples_in(export()).repeat(2));
    let other_counts = rows().concat().replace(",000", ",001");
    assert!(refusal(export() + &other_counts).contains("second table"));
}
