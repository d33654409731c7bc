//! The builds of a sweep, as a table for each kernel or as JSON.

use serde_json::{Map, Value, json};

use super::json;
use super::subject::Subject;
use crate::estimate::Digest;
use crate::explain::figures::Figures;
use crate::explain::ranking::{self, SHORTLIST, Standing};
use crate::load::{Configuration, Entry, FailedBuild, LoadError};
use crate::model::base_name;
use crate::words::estimate::{self, ranked_time, shortlist_note, why_none};
use crate::words::kernel::{occupancy_figure, spill_figure};
use crate::words::text::{count, list, or_unknown, printable_lines};

/// What is kept of one build of one kernel.
pub struct Build {
    entry: Entry,
    /// Or why it has no estimate.
    digest: Result<Digest, String>,
    figures: Option<Figures>,
    assumptions: Vec<String>,
    /// The line of `overview --json`.
    json: Map<String, Value>,
}

impl Build {
    /// Reading fails where the project file gives the build a launch that cannot be.
    pub fn of(entry: &Entry, subject: Result<Subject, LoadError>, needs_json: bool) -> Build {
        let mut build = Build {
            entry: entry.clone(),
            digest: Err(String::new()),
            figures: None,
            assumptions: Vec::new(),
            json: json::identity(entry),
        };
        let mut subject = match subject {
            Ok(subject) => subject,
            Err(error) => {
                return Build {
                    digest: Err(error.to_string()),
                    ..build
                };
            }
        };
        let estimate = if needs_json {
            subject.estimate()
        } else {
            subject.estimate_alone()
        };
        if needs_json {
            build.json = json::overview_fields(&subject, estimate.as_ref().ok());
        }
        if let Some(guess) = estimate.as_ref().ok().filter(|it| it.is_guess()) {
            build.assumptions = estimate::assumptions(&subject.analysis.kernel, guess);
        }
        build.figures = Some(Figures::of(&subject.analysis));
        build.digest = estimate
            .as_ref()
            .map(Digest::of)
            .map_err(|&why| why_none(why));
        build
    }

    fn configuration(&self) -> String {
        self.entry
            .configuration
            .as_ref()
            .map_or_else(|| self.entry.module.to_string(), Configuration::brief)
    }
}

/// Each kernel's builds lie together, the fastest first.
fn ranked(builds: &[Build]) -> Vec<(&Build, Option<Standing>)> {
    let digests: Vec<_> = builds
        .iter()
        .map(|it| (&it.entry, it.digest.as_ref().ok().copied()))
        .collect();
    let mut rows: Vec<_> = builds.iter().zip(ranking::standings(&digests)).collect();
    rows.sort_by_cached_key(|(build, standing)| {
        (
            base_name(&build.entry.name),
            build.entry.target,
            standing.and_then(|it| it.rank).unwrap_or(usize::MAX),
        )
    });
    rows
}

pub fn text(builds: &[Build], failed: &[FailedBuild]) -> String {
    let kernel_of = |build: &Build| (base_name(&build.entry.name), build.entry.target);
    let mut lines = Vec::new();
    for rows in ranked(builds).chunk_by(|one, other| kernel_of(one.0) == kernel_of(other.0)) {
        let (name, target) = kernel_of(rows[0].0);
        let gpu = rows[0]
            .1
            .map_or(String::new(), |it| format!(" on the {}", it.digest.gpu));
        let advice = match gpu.is_empty() {
            true => String::new(),
            false => format!(" {}.", shortlist_note()),
        };
        lines.push(format!(
            "{name} for {target}{gpu}: {}.{advice}",
            count(rows.len(), "build")
        ));
        lines.push(row(
            ["rank", "time", "limit", "regs", "occupancy", "spills"].map(String::from),
            "build",
        ));
        lines.extend(
            rows.iter()
                .map(|(build, standing)| row_of(build, standing.as_ref(), builds)),
        );
        if let Some((guessed, _)) = rows.iter().find(|(it, _)| !it.assumptions.is_empty()) {
            lines.push(format!(
                "  A time with ? rests on a guess. For {}: {}.",
                guessed.configuration(),
                list(&guessed.assumptions)
            ));
        }
        lines.push(String::new());
    }
    lines.extend(failed.iter().map(failure));
    printable_lines(&lines)
}

pub fn failure(failed: &FailedBuild) -> String {
    format!("{} failed: {}", failed.configuration.brief(), failed.error)
}

fn row_of(build: &Build, standing: Option<&Standing>, all: &[Build]) -> String {
    let figure =
        |text: fn(&Figures) -> String| build.figures.as_ref().map(text).unwrap_or_default();
    let cells = [
        standing
            .and_then(|it| it.rank)
            .map_or("-".into(), |it| it.to_string()),
        standing.map(ranked_time).unwrap_or_default(),
        standing.map_or("", |it| it.digest.bottleneck.name()).into(),
        figure(|it| or_unknown(it.registers)),
        figure(occupancy_figure),
        figure(spill_figure),
    ];
    let note = match (&build.digest, standing.and_then(|it| it.same_as)) {
        (Err(why), _) => format!(": {why}"),
        (_, Some(first)) => format!(", identical to {}", all[first].configuration()),
        _ => String::new(),
    };
    row(cells, &(build.configuration() + &note))
}

fn row([rank, time, limit, registers, occupancy, spills]: [String; 6], build: &str) -> String {
    format!(
        "{rank:>6}  {time:>9}  {limit:<9}  {registers:>4}  {occupancy:>9}  {spills:>10}  {build}"
    )
}

pub fn json_lines(module: &str, builds: &[Build], failed: &[FailedBuild]) -> String {
    let mut text = String::new();
    for (build, standing) in ranked(builds) {
        let rank = standing.and_then(|it| it.rank);
        let own = json!({
            "rank": rank,
            "is_shortlisted": rank.is_some_and(|it| it <= SHORTLIST) && standing.is_some_and(|it| it.same_as.is_none()),
            "ranked_ns": standing.and_then(|it| it.ns).map(|it| it.round() as u64),
            "same_as": standing.and_then(|it| it.same_as).map(|it| builds[it].configuration()),
            "error": build.digest.as_ref().err(),
        });
        text += &line(build.json.clone(), build.entry.configuration.as_ref(), own);
    }
    for FailedBuild {
        configuration,
        error,
    } in failed
    {
        let own = json!({"module": module, "name": null, "demangled": null, "arch": null, "rank": null, "is_shortlisted": false, "ranked_ns": null, "same_as": null, "error": error});
        text += &line(
            Map::from_iter([("schema".into(), json::SCHEMA.into())]),
            Some(configuration),
            own,
        );
    }
    text
}

fn line(
    mut fields: Map<String, Value>,
    configuration: Option<&Configuration>,
    own: Value,
) -> String {
    let defines = configuration
        .iter()
        .flat_map(|it| &it.defines)
        .map(|(name, value)| (name.clone(), json!(value)));
    fields.insert("defines".into(), Value::Object(defines.collect()));
    fields.insert(
        "max_registers".into(),
        json!(configuration.and_then(|it| it.max_registers)),
    );
    fields.insert(
        "configuration".into(),
        json!(configuration.map(Configuration::brief)),
    );
    fields.entry("estimate").or_insert(Value::Null);
    fields.extend(own.as_object().cloned().unwrap_or_default());
    json::to_line(&fields)
}
