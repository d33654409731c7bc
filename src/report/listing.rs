//! The annotated listing as plain text.

use index_vec::IndexVec;

use super::subject::Subject;
use crate::analysis::Analysis;
use crate::analysis::flow::cfg::Reach;
use crate::analysis::registers::liveness::Pressure;
use crate::analysis::schedule::swaps::pairs::Swap;
use crate::explain::figures::Figures;
use crate::explain::findings::Listed;
use crate::explain::flow;
use crate::explain::mix::Mixes;
use crate::isa;
use crate::model::{BlockId, Control, InstId, Kernel, Profile, demangle};
use crate::rules::{Checked, Finding};
use crate::words;
use crate::words::kernel::{
    block_exits, control_fields, kernel_notes, loop_title, spill_words, subroutine_title,
};
use crate::words::measured::{elsewhere_note, heat_words, launch_note};
use crate::words::text::{count, printable_lines, push_printable_line};

/// An instruction is padded to this width before a comment follows it.
const TEXT_WIDTH: usize = 56;

/// The titles above `control_columns`.
const CONTROL_TITLES: &str = "wait   rd wr  st  ";

/// One kernel, with a blank line after it. Its costs are priced while another core writes its code.
pub fn dump(subject: &mut Subject, listed: Listed) -> String {
    let analysis = subject.analysis.analysis.clone();
    let profile = subject.measured.as_ref().map(|it| it.profile.clone());
    let write_code = || Code::of(&analysis, profile.as_deref());
    let ((), code) = rayon::join(|| subject.price(), write_code);

    let checked = &subject.analysis;
    let mut text = printable_lines(&kernel_heading(subject));
    let mut copied = 0;
    for finding in &checked.findings {
        if listed.includes(checked, finding) {
            let end = code.ends[finding.at];
            text += &code.text[copied..end];
            copied = end;
            push_printable_line(&mut text, &finding_line(checked, finding));
        }
    }
    text + &code.text[copied..] + "\n"
}

/// The lines of the blocks and of their instructions.
#[derive(Default)]
struct Code {
    text: String,
    /// Where the line of each instruction ends.
    ends: IndexVec<InstId, usize>,
}

impl Code {
    fn of(analysis: &Analysis, profile: Option<&Profile>) -> Code {
        let mixes = Mixes::of(analysis);
        let mut code = Code::default();
        for (id, block) in analysis.cfg.blocks.iter_enumerated() {
            push_printable_line(&mut code.text, &block_heading(analysis, &mixes, id));
            for at in block.insts {
                push_printable_line(&mut code.text, &instruction_line(analysis, profile, at));
                code.ends.push(code.text.len());
            }
        }
        code
    }
}

fn finding_line(checked: &Checked, finding: &Finding) -> String {
    let message = words::findings::message(checked, finding);
    let price = words::findings::price(finding).map_or(String::new(), |it| format!(" ({it})"));
    format!("    ! {}: {message}{price}", finding.kind().name())
}

/// The kernel's name, figures and notes, and the titles of the columns.
fn kernel_heading(subject: &Subject) -> Vec<String> {
    let module = subject.module;
    let analysis = &subject.analysis;
    let kernel = &analysis.kernel;
    let [live, needed] = pressure_figures(analysis, analysis.liveness.peak);
    let needed = if needed == live {
        String::new()
    } else {
        format!(" ({needed} needed)")
    };
    let figures = format!(
        "{module}  {}  {}  {} regs  peak {live}{needed}  {}",
        kernel.target,
        count(kernel.insts.len(), "instruction"),
        words::kernel::register_figure(&kernel.resources),
        spill_words(&Figures::of(analysis))
    );
    let mut lines = vec![demangle(&kernel.name), figures];
    let mut notes = kernel_notes(analysis);
    notes.extend(subject.recording.as_deref().and_then(launch_note));
    notes.extend(subject.measured.as_ref().and_then(elsewhere_note));
    for note in notes {
        lines.push(format!("note: {note}"));
    }
    let control = if kernel.target.is_amd() {
        ""
    } else {
        CONTROL_TITLES
    };
    let addr_width = kernel.addr_width();
    lines.push(format!(
        "  {:<addr_width$}  live need  {control}pair",
        "addr"
    ));
    lines
}

/// `bb3 → 3 4; in loop at gemm.cu:31; 52 cycles of stalls`
fn block_heading(analysis: &Analysis, mixes: &Mixes, id: BlockId) -> String {
    let block = &analysis.cfg.blocks[id];
    let exits = format!("bb{id} {}", block_exits(analysis, id));
    if block.reach == Reach::Padding {
        return exits;
    }
    let mut parts = vec![exits];
    if flow::starts_subroutine(analysis, id) {
        parts.push(subroutine_title(analysis, id));
    }
    if let Some(innermost) = analysis.loops.innermost(id) {
        parts.push(format!("in {}", loop_title(analysis, innermost)));
    }
    if let Some(cycles) = mixes.blocks[id].cycles {
        parts.push(count(cycles, "cycle") + " of stalls");
    }
    if let Some(innermost) = analysis.loops.innermost(id)
        && analysis.loops.all[innermost].header == id
    {
        parts.extend(words::bounds::headline(analysis, innermost));
    }
    parts.join("; ")
}

fn instruction_line(analysis: &Analysis, profile: Option<&Profile>, at: InstId) -> String {
    let kernel = &analysis.kernel;
    let addr = kernel.addr_text(at);
    let [live, needed] = pressure_figures(analysis, analysis.liveness.pressure[at]);
    let control = if kernel.target.is_amd() {
        String::new()
    } else {
        control_columns(kernel.insts[at].control())
    };
    let pair = match analysis.pair_at(at) {
        None => "",
        // They are independent, which is all that can be said without control codes.
        Some(pair) if pair.swap == Swap::Unknown => "yes",
        Some(pair) => pair.swap.name(),
    };
    let text = commented_text(kernel, profile, at);
    format!("  {addr}  {live:>4} {needed:>4}  {control}{pair:<7} {text}")
}

fn pressure_figures(analysis: &Analysis, pressure: Pressure) -> [String; 2] {
    [pressure.live, pressure.needed]
        .map(|registers| words::kernel::live_figure(analysis, registers))
}

/// The wait mask, the two barriers, and the stall with its yield flag.
fn control_columns(control: Option<Control>) -> String {
    let [wait, read, write, stall] = match control {
        Some(control) => control_fields(control),
        None => ["?", "?", "?", "?"].map(String::from),
    };
    let yields = if control.is_some_and(|control| control.yields) {
        'Y'
    } else {
        ' '
    };
    format!("{wait:<6} {read:>2} {write:>2}  {stall:>2}{yields} ")
}

/// An instruction with its profile counts, and with its source line where that changes.
fn commented_text(kernel: &Kernel, profile: Option<&Profile>, at: InstId) -> String {
    let mut text = isa::shown_text(kernel, at);
    if let Some(profile) = profile
        && let Some(heat) = heat_words(profile.at(at))
    {
        text = format!("{text:<TEXT_WIDTH$} [{heat}]");
    }
    let continues_line = at
        .previous()
        .is_some_and(|above| kernel.insts[above].source == kernel.insts[at].source);
    let inline_chain = kernel.source_of(at);
    if !continues_line && !inline_chain.is_empty() {
        let places: Vec<String> = inline_chain.iter().map(ToString::to_string).collect();
        text = format!("{text:<TEXT_WIDTH$} // {}", places.join(" in "));
    }
    text
}
