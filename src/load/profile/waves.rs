//! The files of single waves in a thread trace, which tell when each issued each instruction.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::trace::paths_in;
use crate::load::file::{display_name, read_bytes};
use crate::load::listing::text::decode_listing;
use crate::machine::SCHEDULERS;
use crate::model::InstId;
use crate::model::timeline::{Issue, Reason, Timeline};

/// No further wave is read after so many issues.
const MOST_ISSUES: usize = 500_000;

#[derive(Deserialize)]
struct WaveFile {
    wave: Wave,
}

#[derive(Deserialize)]
struct Wave {
    /// Each is `[time, kind, stall, duration, id]`.
    instructions: Vec<Vec<i64>>,
}

struct TracedIssue {
    address: u64,
    slot: u8,
    time: i64,
    stall: i64,
}

/// The waves of the first SIMD that was traced.
#[derive(Default)]
pub struct Waves(Vec<TracedIssue>);

impl Waves {
    /// Takes a `code.json`, or the stats that are named after its folder.
    pub fn beside(trace: &Path) -> Result<Waves, String> {
        let name = display_name(&trace.with_extension(""));
        let folder = match name.strip_prefix("stats_") {
            Some(dispatch) => trace.with_file_name(dispatch),
            None => Path::new(".").join(trace).with_file_name(""),
        };
        let mut files: Vec<([u32; 4], PathBuf)> = paths_in(&folder)
            .filter_map(|path| Some((place_of(&display_name(&path))?, path)))
            .collect();
        files.sort();
        let Some(&([engine, simd, ..], _)) = files.first() else {
            return Ok(Waves::default());
        };
        let code: Value = read_json(&folder.join("code.json"))?;
        let rows = code["code"].as_array().into_iter().flatten();
        let addresses: FxHashMap<i64, u64> = rows
            .filter_map(|row| Some((row[2].as_i64()?, row[5].as_u64()?)))
            .collect();
        let mut issues = Vec::new();
        for ([.., slot], path) in files.iter().filter(|it| it.0[..2] == [engine, simd]) {
            let file: WaveFile = read_json(path)?;
            for row in &file.wave.instructions {
                let damaged = || format!("{}: it does not go with code.json", display_name(path));
                let &[time, _, stall, _, id, ..] = &row[..] else {
                    return Err(damaged());
                };
                issues.push(TracedIssue {
                    address: *addresses.get(&id).ok_or_else(damaged)?,
                    slot: *slot as u8,
                    time,
                    stall,
                });
            }
            if issues.len() > MOST_ISSUES {
                break;
            }
        }
        Ok(Waves(issues))
    }

    /// Their way through one function, given by the address and the text of each instruction.
    pub fn timeline(&self, function: &[(u64, &str)]) -> Option<Timeline> {
        let start = self.0.iter().map(|it| it.time).min()?;
        let issue = |it: &TracedIssue| {
            let position = function
                .binary_search_by_key(&it.address, |row| row.0)
                .ok()?;
            let free = u32::try_from(it.time.checked_sub(start)?).ok()?;
            let issued = free.checked_add(u32::try_from(it.stall).ok()?)?;
            (issued <= u32::MAX / 2).then(|| Issue {
                at: InstId::new(position),
                warp: it.slot.wrapping_mul(SCHEDULERS as u8),
                free,
                ready: issued,
                issued,
                waited_for: reason_of(function[position].1),
                held_by: Reason::NotSelected,
            })
        };
        let mut issues: Vec<Issue> = self.0.iter().filter_map(issue).collect();
        issues.sort_by_key(|it| it.issued);
        (!issues.is_empty()).then_some(Timeline(issues))
    }
}

/// The shader engine, the SIMD, the wave and its slot, from `se0_sm1_sl2_wv3.json`.
fn place_of(name: &str) -> Option<[u32; 4]> {
    let mut parts = name.strip_suffix(".json")?.split('_');
    let mut number = |prefix: &str| parts.next()?.strip_prefix(prefix)?.parse().ok();
    let [engine, simd, slot] = [number("se")?, number("sm")?, number("sl")?];
    Some([engine, simd, number("wv")?, slot])
}

fn read_json<T: for<'a> Deserialize<'a>>(path: &Path) -> Result<T, String> {
    let with_name = |error: String| format!("{}: {error}", display_name(path));
    let bytes = read_bytes(path).map_err(|it| with_name(it.to_string()))?;
    serde_json::from_str(&decode_listing(bytes)).map_err(|it| with_name(it.to_string()))
}

/// A trace gives no reasons, but what an instruction stalls on follows from what it is.
fn reason_of(text: &str) -> Reason {
    let names = |counters: &[&str]| counters.iter().any(|it| text.contains(it));
    match text {
        _ if text.starts_with("s_barrier") => Reason::Barrier,
        _ if text.starts_with("s_nop") => Reason::Wait,
        _ if !text.starts_with("s_wait") => Reason::MathPipeThrottle,
        _ if names(&["vmcnt", "vscnt", "loadcnt", "storecnt"]) => Reason::LongScoreboard,
        _ => Reason::ShortScoreboard,
    }
}
