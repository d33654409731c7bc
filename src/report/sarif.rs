//! Findings as SARIF 2.1.0, which code scanning shows on a pull request.

use std::collections::BTreeMap;
use std::path::{self, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::subject::Subject;
use super::{check, explain, json};
use crate::explain::findings::Listed;
use crate::load::{Limits, content_hash, read_source};
use crate::model::{SourceLine, base_name, file_name, short_name};
use crate::rules::{Finding, FindingKind, Rank};
use crate::words;

/// The rule of a budget that is broken.
const BUDGET: &str = "over-budget";
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub struct Alert {
    rule: &'static str,
    level: &'static str,
    message: String,
    location: Value,
    /// It has no address, no line number and no template argument, so it outlasts an edit elsewhere.
    fingerprint: String,
    saving: f64,
}

/// `input` stands for the place of a finding with no line info.
pub fn alerts(subject: &Subject, input: &Path, limits: &Limits, listed: Listed) -> Vec<Alert> {
    let analysis = &subject.analysis;
    let kernel = &analysis.kernel;
    let name = short_name(&kernel.name);
    let location = |line: Option<&SourceLine>| {
        let file = line.map_or(input, |it| Path::new(&*it.file));
        json!({
            "physicalLocation": {
                "artifactLocation": {"uri": uri(file)},
                "region": {"startLine": line.map_or(1, |it| it.line.max(1))},
            },
            "logicalLocations": [{"name": name, "decoratedName": kernel.name, "kind": "function"}],
        })
    };
    let mut findings = check::listed_findings(subject, limits, listed);
    findings.sort_by_key(|it| (&it.line, it.at));
    let mut sources = BTreeMap::new();
    let mut namesakes = BTreeMap::new();
    let mut alerts = Vec::new();
    for finding in findings {
        let place = match &finding.line {
            Some(SourceLine { file, line }) => {
                let source = sources
                    .entry(file)
                    .or_insert_with(|| read_source(Path::new(&**file)));
                let text = source
                    .as_ref()
                    .and_then(|it| it.lines().nth(line.checked_sub(1)? as usize));
                format!(
                    "{} {}",
                    file_name(file),
                    String::from_iter(text.unwrap_or_default().split_whitespace())
                )
            }
            None => kernel.insts[finding.at].name().into(),
        };
        let key = content_hash((finding.kind().name(), base_name(&kernel.name), place));
        let ordinal: &mut usize = namesakes.entry(key).or_default();
        *ordinal += 1;
        let price = words::findings::price(finding).map_or(String::new(), |it| format!(", {it}"));
        alerts.push(Alert {
            rule: finding.kind().name(),
            level: level(subject, finding, limits),
            message: format!(
                "{} (in {name}{price})",
                words::findings::message(analysis, finding)
            ),
            location: location(finding.line.as_ref()),
            fingerprint: format!("{key:016x}:{ordinal}"),
            saving: finding.price.map_or(0.0, |it| it.saving),
        });
    }
    let budgets = Limits {
        deny: Vec::new(),
        ..limits.clone()
    };
    for violation in check::violations(analysis, &budgets) {
        let words = violation.replace(|it: char| it.is_ascii_digit(), "");
        alerts.push(Alert {
            rule: BUDGET,
            level: "error",
            message: format!("{name} for {}: {violation}", kernel.target),
            location: location(kernel.sources.first().and_then(|it| it.last())),
            fingerprint: format!(
                "{:016x}",
                content_hash((&kernel.name, kernel.target, words))
            ),
            saving: 0.0,
        });
    }
    alerts
}

fn level(subject: &Subject, finding: &Finding, limits: &Limits) -> &'static str {
    match finding.kind().rank() {
        _ if limits.deny.contains(&finding.kind()) => "error",
        _ if !subject.analysis.is_notable(finding) => "note",
        Rank::Fault => "error",
        Rank::Cost | Rank::Leftover => "warning",
    }
}

/// Relative where the file lies under the working folder, as code scanning needs it.
fn uri(file: &Path) -> String {
    let file = path::absolute(file).unwrap_or_default();
    let relative = std::env::current_dir()
        .ok()
        .and_then(|it| file.strip_prefix(it).ok());
    let scheme = if relative.is_some() { "" } else { "file://" };
    let text = relative.unwrap_or(&file).to_string_lossy();
    format!("{scheme}{}", utf8_percent_encode(&text, ESCAPED_IN_URI))
}

/// In a message, brackets would make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let text = words::text::printable(text)
        .replace('\\', r"\\")
        .replace('[', r"\[")
        .replace(']', r"\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

/// The instances of a template give a finding once, as the one has it that it costs most.
pub fn log(alerts: Vec<Alert>, notes: &[String], is_complete: bool) -> String {
    let mut merged: BTreeMap<String, Alert> = BTreeMap::new();
    for alert in alerts {
        if merged
            .get(&alert.fingerprint)
            .is_none_or(|kept| alert.saving > kept.saving)
        {
            merged.insert(alert.fingerprint.clone(), alert);
        }
    }
    let mut alerts: Vec<Alert> = merged.into_values().collect();
    alerts.sort_by(|one, other| other.saving.total_cmp(&one.saving));
    let result = |alert: &Alert| {
        json!({
            "ruleId": alert.rule,
            "level": alert.level,
            "message": message(&alert.message),
            "locations": [alert.location],
            "partialFingerprints": {"cubinscope/v1": alert.fingerprint, "primaryLocationLineHash": alert.fingerprint},
        })
    };
    let rule = |id: &str, summary: &str, help: &str| json!({"id": id, "shortDescription": {"text": summary}, "fullDescription": {"text": summary}, "help": {"text": help, "markdown": help}});
    let mut rules: Vec<Value> = FindingKind::all()
        .map(|it| rule(it.name(), it.rule().help.summary, &explain::page(it)))
        .collect();
    rules.push(rule(
        BUDGET,
        "A kernel has more registers or spills than its budget.",
        "The budgets come from cubinscope.toml and --max-registers.",
    ));
    let notes: Vec<Value> = notes
        .iter()
        .map(|it| json!({"level": "note", "message": message(it)}))
        .collect();
    json::to_line(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "cubinscope", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": is_complete, "toolExecutionNotifications": notes}],
            "results": alerts.iter().map(result).collect::<Vec<_>>(),
        }],
    }))
}
