//! Lists the kernels of a profiler's export.

use std::sync::Arc;

use super::code::ProfiledCode;
use super::csv::{self, Launch};
use super::recording::Recording;
use crate::isa::hex;
use crate::load::entry::{Entry, Origin};
use crate::load::error::LoadError;
use crate::load::hash::content_hash;
use crate::load::listing::sass::line;
use crate::load::module::Module;
use crate::model::{Profile, Target};

/// A kernel with the counts of all its launches.
struct Totals {
    code: ProfiledCode,
    profile: Profile,
}

/// Launches of one kernel are added up.
pub fn open(name: &str, text: &str, arch: Option<Target>) -> Result<Module, LoadError> {
    let arch = arch.filter(|arch| !arch.is_amd());
    let mut kernels: Vec<Totals> = Vec::new();
    let mut module = Module::empty(name);
    let mut launches = csv::launches(text)?;
    // After a launch that failed, ncu exports every function of its module, with counts of zero.
    if launches.iter().any(has_run) {
        let exported = launches.len();
        launches.retain(has_run);
        if launches.len() < exported {
            module.warnings.push(format!(
                "functions in which nothing was counted are left out ({} of {exported})",
                exported - launches.len()
            ));
        }
    }
    for launch in launches {
        if has_run(&launch)
            && let Some(problem) = missing_rows(&launch)
        {
            return Err(LoadError::IncompleteExport {
                kernel: launch.name,
                problem,
            });
        }
        let code = ProfiledCode::of(&launch, arch)?;
        let profile = Profile::new(launch.rows.values().map(|row| row.heat.clone()));
        if let Some(totals) = kernels.iter_mut().find(|totals| totals.code == code) {
            totals.profile.add_launch(&profile);
        } else {
            kernels.push(Totals { code, profile });
        }
    }
    if kernels.iter().any(|totals| totals.code.has_unknown_words()) {
        let warning = "ncu printed ??? for instructions that it could not disassemble; open the \
                       report itself, which holds them";
        module.warnings.push(warning.into());
    }
    for Totals { code, profile } in kernels {
        let code = Arc::new(code);
        let target = arch.unwrap_or(Target::Unnamed(None));
        let origin = Origin::Profile(code.clone());
        let mut entry = Entry::new(
            &module.name,
            &code.name,
            target,
            content_hash(&code),
            origin,
        );
        entry.size = code.instructions.len();
        if profile.has_counts() {
            entry.recording = Some(Arc::new(Recording::of_export(profile)));
        }
        module.kernels.push(Arc::new(entry));
    }
    Ok(module)
}

/// What shows that a launch lacks rows, so that its shares would be of too small a total.
fn missing_rows(launch: &Launch) -> Option<&'static str> {
    /// An instruction, or before Volta one with a control word.
    const LONGEST_STEP: u64 = 16;
    /// A call or a jump can lead to another function, but a branch stays this near.
    const FARTHEST_BRANCH: u64 = 1 << 24;
    let (&end, last) = launch.rows.last_key_value()?;
    let mut steps = launch.rows.keys().zip(launch.rows.keys().skip(1));
    let branches_past_end = |text: &str| {
        let target = text.rsplit(' ').next().and_then(hex);
        let is_past = |target: i64| {
            (end.saturating_add(1)..end.saturating_add(FARTHEST_BRANCH)).contains(&(target as u64))
        };
        matches!(line::opcode(text), Some("BRA" | "BSSY" | "SSY")) && target.is_some_and(is_past)
    };
    let is_last = matches!(
        line::opcode(&last.text),
        None | Some("NOP" | "BRA" | "EXIT" | "RET")
    );
    if steps.any(|(one, next)| next - one > LONGEST_STEP) {
        Some("skip some addresses")
    } else if !is_last || last.text.starts_with('@') {
        Some("stop before its last instruction")
    } else if launch.rows.values().any(|row| branches_past_end(&row.text)) {
        Some("stop before the target of a branch")
    } else {
        None
    }
}

fn has_run(launch: &Launch) -> bool {
    let mut heats = launch.rows.values().map(|row| &row.heat);
    heats.any(|heat| heat.samples > Some(0) || heat.executed > Some(0))
}
