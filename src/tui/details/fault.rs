//! The output of a failed build, or another fault of the session.

use crate::report::sweep;
use crate::session::Session;
use crate::theme::Role;
use crate::tui::text::{Styled, styled};
use crate::words::text::count;

const MAX_LINES: usize = 500;

/// The end of what a program has printed, or the builds of a sweep that failed, with a title.
pub fn output(session: &Session) -> Option<(String, Vec<Styled>)> {
    if let Some(run) = &session.run {
        let all: Vec<&str> = run.output.lines().collect();
        let mut lines = lines(&all[all.len().saturating_sub(MAX_LINES)..].join("\n"));
        if run.end.is_some() && session.module.is_none() && !session.is_busy() {
            lines.push(styled(
                Role::Warning,
                "It has left no kernel to show. The manual lists the compilers that are followed.",
            ));
        }
        return Some(("Output".into(), lines));
    }
    let failed = &session.module.as_ref()?.failed_builds;
    let text: Vec<String> = failed.iter().map(sweep::failure).collect();
    (!failed.is_empty()).then(|| {
        (
            format!("{} failed", count(failed.len(), "build")),
            lines(&text.join("\n")),
        )
    })
}

/// The lines of a fault, with a compiler's errors and warnings in their colours.
pub fn lines(fault: &str) -> Vec<Styled> {
    let mut lines = Vec::new();
    for line in fault.lines().take(MAX_LINES) {
        let role = if line.contains("error") {
            Role::Fault
        } else if line.contains("warning") {
            Role::Warning
        } else {
            Role::Text
        };
        lines.push(styled(role, line.replace('\t', "    ")));
    }
    let left_out = fault.lines().count() - lines.len();
    if left_out > 0 {
        lines.push(styled(Role::Dim, format!("and {left_out} more lines")));
    }
    lines
}
