//! Limits in the project file, SARIF, and a diff as Markdown.

use std::collections::BTreeSet;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::Value;

use crate::sample_report::CUBIN;
use crate::support::{DEMO, Folder, Outcome, command, run};
use crate::vendor;

fn check_under(project: &str, flags: &[&str]) -> Outcome {
    let folder = Folder::new();
    folder.write("cubinscope.toml", project);
    run([&["check", &folder.write("k.cubin", CUBIN)], flags].concat())
}

#[test]
fn the_nearest_word_on_a_kind_or_a_budget_decides() {
    let filter = |lines: &str| format!("[[kernel]]\nname = 'spilling_filter'\n{lines}\n");
    let allowed = format!("deny = ['spill']\n{}", filter("allow = ['spill']"));
    for (project, flags, code) in [
        ("deny = ['spill']".to_string(), &[][..], 1),
        (allowed.clone(), &[], 0),
        (allowed.clone(), &["--deny", "spill"], 1),
        (filter("max-registers = 39"), &[], 1),
        (filter("max-registers = 40"), &[], 0),
        (filter("max-registers = 39"), &["--max-registers", "99"], 0),
        (filter("max-spill-bytes = 55"), &[], 1),
        (filter("max-spill-bytes = 56"), &[], 0),
    ] {
        assert_eq!(
            check_under(&project, flags).code,
            code,
            "{project} {flags:?}"
        );
    }
    assert!(check_under("", &[]).out.contains(": spill: "));
    assert!(!check_under(&allowed, &[]).out.contains(": spill: "));
    let mistyped = check_under(
        &filter("max-registers = 8").replace("filter", "fliter"),
        &[],
    );
    assert!(
        mistyped
            .err
            .contains("no kernel takes the limits of `spilling_fliter`")
    );
}

#[test]
fn a_mistake_in_the_project_file_names_its_line() {
    for (last_line, cause) in [
        ("max_registers = 1", "unknown field `max_registers`"),
        ("deny = ['spills']", "no kind `spills`"),
        ("max-registers = -1", "invalid value"),
        ("params = { N = 'many' }", "params: N"),
        ("name = 'again'", "duplicate key"),
    ] {
        let outcome = check_under(
            &format!("format = 1\r\n\r\n[[kernel]]\r\nname = 'k'\r\n{last_line}"),
            &[],
        );
        assert!(
            outcome.code == 2 && outcome.err.contains("line 5: ") && outcome.err.contains(cause),
            "{}",
            outcome.err
        );
    }
}

#[test]
fn sarif_has_a_rule_with_help_for_each_result_and_the_exit_code_of_the_text() {
    let outcome = check_under(
        "deny = ['double-precision']\n[[kernel]]\nname = 'gemm'\nmax-registers = 16",
        &["--format", "sarif"],
    );
    assert_eq!(outcome.code, 1);
    let log = outcome.json().remove(0);
    assert_eq!(log["version"], "2.1.0");
    let rules = log["runs"][0]["tool"]["driver"]["rules"]
        .as_array()
        .unwrap();
    let mut errors = BTreeSet::new();
    for result in log["runs"][0]["results"].as_array().unwrap() {
        let rule = rules
            .iter()
            .find(|it| it["id"] == result["ruleId"])
            .unwrap();
        assert!(rule["help"]["text"].as_str().unwrap().len() > 40);
        errors.extend(
            result["ruleId"]
                .as_str()
                .filter(|_| result["level"] == "error"),
        );
    }
    assert_eq!(errors, ["double-precision", "over-budget"].into());
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn a_fingerprint_outlasts_an_edit_above_it() {
    let folder = Folder::new();
    let result_with = |above: &str| -> Value {
        folder.write("my src/k.cu", format!("__global__ void k(float (*m)[256], int *n) {{\n{above}  m[threadIdx.x][blockIdx.x] *= 2;\n}}"));
        let mut check = command();
        check
            .args(["check", "my src/k.cu", "--gpu", "a10", "--format", "sarif"])
            .env("CUDA_HOME", vendor::bin(13).join(".."));
        Outcome::of(check.current_dir(folder.path("")))
            .passed()
            .json()[0]["runs"][0]["results"][0]
            .clone()
    };
    let [before, after] = ["", "  if (threadIdx.x == 0) *n = 1;\n"].map(result_with);
    let place = |it: &Value| it["locations"][0]["physicalLocation"].clone();
    assert_eq!(place(&before)["artifactLocation"]["uri"], "my%20src/k.cu");
    assert_eq!(
        [&before, &after].map(|it| place(it)["region"]["startLine"].clone()),
        [2, 3]
    );
    assert_eq!(before["partialFingerprints"], after["partialFingerprints"]);
}

fn listing(names: impl Iterator<Item = String>, body: &str) -> String {
    names
        .map(|name| format!("code for sm_86\nFunction : {name}\n{body}EXIT ;\n......\n"))
        .collect()
}

fn markdown(old: &str, new: &str) -> Outcome {
    let folder = Folder::new();
    run([
        "diff",
        &folder.write("old.sass", old),
        &folder.write("new.sass", new),
        "--format",
        "markdown",
    ])
}

#[test]
fn a_name_stays_text_in_markdown() {
    let name = "`a|b`</code><img/src=x>**c**[d](e)_f_@g&amp;\\";
    let [old, new] =
        ["", "FADD R0, R1, R2 ;\n"].map(|body| listing([name.to_string()].into_iter(), body));
    let comment = markdown(&old, &new).out;
    let events: Vec<Event> = Parser::new_ext(&comment, Options::ENABLE_TABLES).collect();
    let row = events
        .iter()
        .skip_while(|it| **it != Event::Start(Tag::TableRow));
    let mut text = String::new();
    for event in row
        .skip(2)
        .take_while(|it| **it != Event::End(TagEnd::TableCell))
    {
        match event {
            Event::Text(piece) => text += piece,
            Event::InlineHtml(tag) if ["<code>", "</code>"].contains(&&**tag) => {}
            other => panic!("{other:?} in {comment}"),
        }
    }
    assert_eq!(
        text,
        format!("{} sm_86", cubinscope::model::short_name(name))
    );
    assert!(!comment.contains("<img"), "{comment}");
}

#[test]
fn a_comment_lists_only_what_changed_and_fits_github() {
    assert_eq!(markdown(DEMO, DEMO).passed().out.lines().count(), 1);
    let edited = DEMO.replace("LDS.128 R16, [R5+0x100]", "LDS.128 R16, [R5+0x180]");
    insta::assert_snapshot!("markdown", markdown(DEMO, &edited).out);

    let names = || (0..300).map(|it| format!("kernel_{it}_{}", "x".repeat(300)));
    let outcome = markdown(
        &listing(names(), ""),
        &listing(names(), &"FADD R0, R1, R2 ;\n".repeat(150)),
    );
    assert!(
        outcome.code == 1 && outcome.out.len() < 65_536,
        "{}",
        outcome.out.len()
    );
    assert!(
        outcome.out.contains("300 of 300 kernels changed") && outcome.out.contains("And 260 more.")
    );
    assert_eq!(
        outcome.out.matches("<details>").count(),
        outcome.out.matches("</details>").count()
    );
}
