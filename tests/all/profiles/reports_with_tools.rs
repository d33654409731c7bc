//! The sample reports that come with Nsight Compute, against what `ncu` itself prints of them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, Outcome, run};
use crate::vendor::tools_folder;

/// The file of this name in the package.
fn installed(name: &str) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(tools_folder().join("nsight")).sort_by_file_name();
    let paths = files.into_iter().map(|file| file.unwrap().into_path());
    paths
        .filter(|path| path.to_str().unwrap().ends_with(name))
        .collect()
}

fn sample(name: &str) -> String {
    installed(&format!("/{name}.ncu-rep"))[0]
        .to_str()
        .unwrap()
        .into()
}

fn ncu(folder: &Folder, args: &[&str]) -> String {
    let mut command = Command::new(tools_folder().join("nsight/bin/ncu"));
    Outcome::of(command.env("HOME", folder.path("")).args(args))
        .passed()
        .out
}

/// The rows of a CSV table by their columns' titles, from the heading that starts with `first_title`.
fn table(text: &str, first_title: &str) -> Vec<BTreeMap<String, String>> {
    let start = text.find(&format!("\"{first_title}\"")).unwrap();
    let mut reader = csv::Reader::from_reader(&text.as_bytes()[start..]);
    reader.deserialize().map(Result::unwrap).collect()
}

fn number(cell: &str) -> f64 {
    cell.replace(',', "").parse().unwrap()
}

fn count(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

#[test]
#[ignore = "needs Nsight Compute"]
fn the_samples_read_as_ncu_prints_them() {
    let samples = installed(".ncu-rep");
    assert!(samples.len() >= 6);
    let folder = Folder::new();
    for report in &samples {
        let report = report.to_str().unwrap();
        let page = |page| {
            ncu(
                &folder,
                &[
                    "-i",
                    report,
                    "--csv",
                    "--print-units",
                    "base",
                    "--page",
                    page,
                ],
            )
        };
        let [kernel] = &run(["dump", "--json", report]).passed().json()[..] else {
            panic!("{report} has several launches")
        };
        // The first row under the heading has the units.
        let figures = &table(&page("raw"), "ID")[1];
        assert_eq!(
            count(&kernel["launch"]["duration_ns"]),
            number(&figures["gpu__time_duration.sum"])
        );
        assert_eq!(
            kernel["launch"]["device"],
            figures["device__attribute_display_name"]
        );

        let source_page = page("source");
        let rows = table(&source_page, "Address");
        let instructions = kernel["instructions"].as_array().unwrap();
        assert_eq!(instructions.len(), rows.len());
        for (ours, row) in instructions.iter().zip(&rows) {
            for (value, title) in [
                (&ours["samples"], "# Samples"),
                (&ours["executed"], "Instructions Executed"),
                (
                    &ours["active_threads"],
                    "Predicated-On Thread Instructions Executed",
                ),
                (&ours["sectors"], "L2 Theoretical Sectors Global"),
                (
                    &ours["ideal_sectors"],
                    "L2 Theoretical Sectors Global Ideal",
                ),
                (&ours["stalls"]["long_scoreboard"], "stall_long_sb"),
                (&ours["stalls"]["mio_throttle"], "stall_mio"),
            ] {
                assert_eq!(
                    count(value),
                    number(&row[title]),
                    "{report}: {title} of {ours}"
                );
            }
        }

        // The export, laid over the report's code, gives the same causes; so does ncu's compressed copy.
        let causes = |args: &[&str]| {
            run([&["hot", "--json"], args].concat()).passed().json()[0]["causes"].clone()
        };
        let export = folder.write("page.csv", source_page);
        assert!(
            causes(&[report, "--profile", &export]) == causes(&[report]),
            "{report}"
        );
        let compressed = folder.path("copy.ncu-repz");
        ncu(&folder, &["-i", report, "-f", "-o", &compressed]);
        assert!(!std::fs::read(&compressed).unwrap().starts_with(b"NVR"));
        assert!(causes(&[&compressed]) == causes(&[report]), "{report}");
    }
}

/// Each pair of samples shows one fault and its cure.
#[test]
#[ignore = "needs Nsight Compute"]
fn the_fault_that_a_sample_was_written_to_show_is_named() {
    let hot = |name| run(["hot", &sample(name)]).passed().out;
    let conflict = "32 wavefronts a request, where 1 would do";
    assert!(hot("transposeCoalesced").contains(conflict));
    assert!(!hot("transposeNoBankConflicts").contains("wavefronts"));
    assert!(hot("addConstDouble3").contains("24 sectors a request, where 8 would do"));
    assert!(!hot("addConstDouble").contains("sectors"));
}
