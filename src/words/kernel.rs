//! Phrases about a kernel and its parts: loops, roles, blocks and figures.

use super::caveats;
use super::text::{count, or_unknown};
use crate::analysis::flow::cfg::Reach;
use crate::analysis::flow::frames::FrameShift;
use crate::analysis::flow::roles::WarpRole;
use crate::analysis::flow::structure::LoopKind;
use crate::analysis::registers::occupancy::{Occupancy, Unknown};
use crate::analysis::{Analysis, Certainty};
use crate::explain::figures::Figures;
use crate::explain::roles::{self, Activity};
use crate::load::Entry;
use crate::machine::Limit;
use crate::model::{BlockId, Control, Counter, FlowKind, LoopId, Resources, demangle, short_name};
use crate::rules::{Checked, Rank};

/// The demangled name, and the configuration that tells builds of one kernel apart.
pub fn labelled_name(entry: &Entry) -> String {
    let name = demangle(&entry.name);
    match &entry.configuration {
        Some(configuration) => format!("{name}  [{configuration}]"),
        None => name,
    }
}

/// The wait mask, the read barrier, the write barrier and the stall, each empty for none.
pub fn control_fields(control: Control) -> [String; 4] {
    let barrier = |counter: Option<Counter>| match counter {
        Some(counter) => counter.symbol().to_string(),
        None => String::new(),
    };
    let waits = control.wait.iter().map(Counter::symbol).collect();
    [
        waits,
        barrier(control.read),
        barrier(control.write),
        control.stall.to_string(),
    ]
}

/// `loop at gemm.cu:31` or `wait loop at 0260`.
pub fn loop_title(analysis: &Analysis, id: LoopId) -> String {
    loop_title_in(analysis, id, FrameShift::NONE)
}

/// The same, some inlined calls further in or out.
pub fn loop_title_in(analysis: &Analysis, id: LoopId, shift: FrameShift) -> String {
    format!(
        "{} at {}",
        loop_kind(analysis, id),
        loop_place(analysis, id, shift)
    )
}

pub fn loop_kind(analysis: &Analysis, id: LoopId) -> &'static str {
    match analysis.structure.bodies[id].kind {
        LoopKind::Wait => "wait loop",
        LoopKind::Retry => "retry loop",
        LoopKind::OverLanes => "lane loop",
        LoopKind::Work if analysis.loops.all[id].irreducible => "irreducible loop",
        LoopKind::Work if analysis.structure.main_loop == Some(id) => "main loop",
        LoopKind::Work => "loop",
    }
}

/// What a role does: `MMAs, epilogue`.
pub fn role_title(analysis: &Analysis, role: &WarpRole) -> String {
    let activities = roles::activities(analysis, role).into_iter();
    let words: Vec<&str> = activities.map(Activity::words).collect();
    if words.is_empty() && role.main_loop.is_none() {
        "idle".into()
    } else if words.is_empty() {
        "arithmetic".into()
    } else {
        words.join(", ")
    }
}

/// A count of live registers, or `?` where words that could not be decoded may use others.
pub fn live_figure(analysis: &Analysis, registers: u16) -> String {
    or_unknown(analysis.kernel.is_decoded().then_some(registers))
}

/// A role's peak against its budget: `158/232`.
pub fn role_figure(analysis: &Analysis, role: &WarpRole) -> String {
    let peak = live_figure(analysis, analysis.liveness.pressure[role.peak_at].live);
    match role.register_budget {
        Some(budget) => format!("{peak}/{budget}"),
        None => peak,
    }
}

/// A loop's source line, or else its first address.
pub fn loop_place(analysis: &Analysis, id: LoopId, shift: FrameShift) -> String {
    let frames = analysis.frames();
    // All waits lie in one function of a library, so each is named by the line that calls it.
    let line = if analysis.structure.is_working(id) {
        frames.line_of_loop(analysis, id, shift)
    } else {
        let latch = &analysis.cfg.blocks[analysis.loops.all[id].latch];
        frames.line_of(analysis, latch.last(), shift)
    };
    match line {
        Some(line) => line.to_string(),
        None => analysis.kernel.addr_text(analysis.loop_start(id)),
    }
}

/// The name of the subroutine that starts at a block, or else its address.
pub fn subroutine_title(analysis: &Analysis, id: BlockId) -> String {
    let start = analysis.cfg.blocks[id].insts.start;
    match analysis.kernel.labels.get(&start) {
        // A label that starts with a dot is local, and names nothing.
        Some(label) if !label.starts_with('.') => {
            // ptxas names a subroutine `$kernel$callee`.
            let callee = label.rsplit('$').next().unwrap_or(label);
            short_name(callee).trim_start_matches("__cuda_").into()
        }
        _ => format!("sub at {}", analysis.kernel.addr_text(start)),
    }
}

/// Where control goes from a block: `→ 2 4`, `exit`, `call 9 → 3`.
pub fn block_exits(analysis: &Analysis, id: BlockId) -> String {
    let block = &analysis.cfg.blocks[id];
    if block.reach == Reach::Padding {
        return "padding".into();
    }
    let flow = &analysis.kernel.insts[block.last()].flow;
    let mut parts: Vec<String> = Vec::new();
    match flow.kind {
        FlowKind::HiddenTable => return format!("→ some of {}", block.succs.len()),
        FlowKind::Call => match block.callee {
            Some(callee) => parts.push(format!("call {callee}")),
            None => parts.push("call".into()),
        },
        FlowKind::Exit => parts.push("exit".into()),
        FlowKind::Return => parts.push("ret".into()),
        FlowKind::Next | FlowKind::Jump => {}
    }
    let mut targets: Vec<String> = block.succs.iter().map(BlockId::to_string).collect();
    let runs_off_the_end = flow.falls_through() && analysis.cfg.block_after(id).is_none();
    if flow.leaves || runs_off_the_end {
        targets.push("out".into());
    }
    if !targets.is_empty() {
        parts.push(format!("→ {}", targets.join(" ")));
    }
    if block.reach == Reach::Unreachable {
        parts.push("(unreachable)".into());
    }
    parts.join(" ")
}

/// `33%`, or `≤33%` where an input is unknown.
pub fn occupancy_figure(figures: &Figures) -> String {
    let Some(occupancy) = &figures.occupancy else {
        return "?".into();
    };
    let at_most = if occupancy.is_ceiling() && occupancy.now.warps > 0 {
        "≤"
    } else {
        ""
    };
    format!("{at_most}{}%", occupancy.now.percent())
}

/// `60/60 B` stored and loaded, with `~` where that is inferred.
pub fn spill_figure(figures: &Figures) -> String {
    let Some(spills) = figures.spills else {
        return "?".into();
    };
    let stored = spills.store_bytes;
    let loaded = spills.load_bytes;
    let about = if spills.is_inferred { "~" } else { "" };
    if stored + loaded == 0 {
        format!("{about}0")
    } else {
        format!("{about}{stored}/{loaded} B")
    }
}

/// `spills 152 B, reloads 76 B`
pub fn spill_words(figures: &Figures) -> String {
    match figures.spills {
        None => "spills ?".into(),
        Some(spills) if spills.store_bytes + spills.load_bytes == 0 => {
            format!("spills {}", spill_figure(figures))
        }
        Some(spills) => {
            let about = if spills.is_inferred { "~" } else { "" };
            format!(
                "spills {about}{} B, reloads {about}{} B",
                spills.store_bytes, spills.load_bytes
            )
        }
    }
}

/// `Occupancy 33%: 16 of 48 warps in 2 blocks, limited by registers; 50% at 80 registers.`
pub fn occupancy_note(analysis: &Analysis, occupancy: &Occupancy) -> String {
    let now = &occupancy.now;
    if now.warps == 0 {
        let is_amd = analysis.kernel.target.is_amd();
        let block = if is_amd { "workgroup" } else { "block" };
        let resource = match now.limit {
            Limit::SharedMemory if is_amd => "local data share",
            limit => limit.name(),
        };
        return format!(
            "It cannot launch: even one {block} needs more {resource} than there is room for."
        );
    }
    let unit = if analysis.kernel.target.is_amd() {
        "waves on a SIMD"
    } else {
        "warps"
    };
    let mut note = format!(
        "Occupancy {}%: {} of {} {unit}",
        now.percent(),
        now.warps,
        now.max_warps
    );
    if let Some(blocks) = now.blocks {
        note += &format!(" in {}", count(blocks, "block"));
    }
    if now.warps < now.max_warps {
        note += &format!(", limited by {}", now.limit.name());
    }
    if let Some(step) = occupancy.next_step {
        note += &format!(
            "; {}% at {} registers",
            step.residency.percent(),
            step.registers
        );
    }
    if occupancy.is_ceiling() {
        note += &format!(
            ". That is a ceiling; unknown: {}",
            occupancy
                .unknown
                .iter()
                .map(|&it| unknown_input(it))
                .collect::<Vec<_>>()
                .join(", ")
        );
    }
    note + "."
}

/// Tells how many findings are left out of a debug build's lists; `None` for optimised code.
pub fn debug_note(analysis: &Checked) -> Option<String> {
    let verb = match analysis.debug_build? {
        Certainty::Stated => "is",
        Certainty::Likely => "is likely",
    };
    let hidden = analysis
        .findings
        .iter()
        .filter(|finding| !analysis.is_notable(finding));
    Some(format!(
        "This {verb} a debug build, so its waste is not listed ({}). \
         Compile with -lineinfo in place of -G.",
        count(hidden.count(), "finding")
    ))
}

/// All that holds for a kernel as a whole.
pub fn kernel_notes(analysis: &Checked) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(note) = debug_note(analysis) {
        notes.push(note);
    }
    if let Some(occupancy) = Occupancy::of(analysis) {
        notes.push(occupancy_note(analysis, &occupancy));
    }
    if let Some(spills) = scalar_spills(analysis) {
        notes.push(format!(
            "The compiler counts {spills}, kept in the lanes of VGPRs."
        ));
    }
    for caveat in analysis.all_caveats() {
        notes.push(caveats::sentence(caveat).into());
    }
    if analysis.kernel.is_decoded() {
        notes.extend(caveats::unchecked_notes(
            analysis,
            &[Rank::Fault, Rank::Cost],
        ));
    }
    notes
}

/// `12 SGPR spills`; `None` where the compiler counts none.
pub fn scalar_spills(analysis: &Analysis) -> Option<String> {
    let spills = analysis.kernel.resources.scalar_spills?;
    (spills > 0).then(|| count(spills, "SGPR spill"))
}

/// `34`, or with accumulators `34+32`.
pub fn register_figure(resources: &Resources) -> String {
    let registers = or_unknown(resources.registers);
    match resources.accumulators {
        None | Some(0) => registers,
        Some(accumulators) => format!("{registers}+{accumulators}"),
    }
}

fn unknown_input(input: Unknown) -> &'static str {
    match input {
        Unknown::Registers => "the register count (the highest register named is a lower bound)",
        Unknown::BlockSize => "the block size (--block-size)",
        Unknown::StaticShared => "static shared memory",
        Unknown::DynamicShared => "dynamic shared memory (--shared-bytes)",
        Unknown::Linking => "the registers and shared memory that the linker adds",
        Unknown::TensorMemory => "the tensor memory that a block allocates",
    }
}
