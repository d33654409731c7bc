//! Holds the built-in decoder against nvdisasm's listings of our own cubins.

pub mod cubins;
pub mod mutated_words;
pub mod refused_words;

use std::collections::BTreeSet;
use std::fmt::Debug;

use cubinscope::isa;
use cubinscope::isa::sass::Decoder;
use cubinscope::load::{DecoderChoice, Options};
use cubinscope::model::{Caveat, Counter, FlowKind, Inst, Kernel, Target};
use cubinscope::rules::Checked;
use cubinscope::rules::FindingKind;

use crate::decoder::cubins::{CUBINS, Cubin, PrintedKernel, PrintedLine, cubin, newest_toolkit};
use crate::support::{DEMO, found, in_repository, read, read_with};

fn decoded(bytes: &[u8]) -> Vec<Kernel> {
    let options = Options {
        decoder: DecoderChoice::BuiltIn,
        ..Options::default()
    };
    read_with(bytes, &options).unwrap()
}

/// nvdisasm prints the control codes only as part of the word, from bit 105.
#[derive(Debug, PartialEq)]
struct ControlCodes {
    stall: usize,
    yields: bool,
    write: Option<usize>,
    read: Option<usize>,
    wait_mask: usize,
}

impl ControlCodes {
    fn in_word(word: u128) -> ControlCodes {
        let field = |start: u32, width: u32| (word >> start) as usize % (1 << width);
        let barrier = |start: u32| Some(field(start, 3)).filter(|&number| number != 7);
        ControlCodes {
            stall: field(105, 4),
            yields: field(109, 1) == 0,
            write: barrier(110),
            read: barrier(113),
            wait_mask: field(116, 6),
        }
    }

    fn of(inst: &Inst) -> ControlCodes {
        let control = inst.control().unwrap();
        ControlCodes {
            stall: control.stall.into(),
            yields: control.yields,
            write: control.write.map(Counter::index),
            read: control.read.map(Counter::index),
            wait_mask: control.wait.iter().map(|it| 1 << it.index()).sum(),
        }
    }
}

/// nvdisasm numbers its labels through the whole file, and the decoder by their instruction's position.
fn with_labels_by_position(text: &str, printed: &PrintedKernel) -> String {
    let Some((before, rest)) = text.split_once(".L_x_") else {
        return text.into();
    };
    let (number, after) = rest.split_at(rest.find([')', '@']).unwrap());
    let position = printed.labels[&format!(".L_x_{number}")] / 16;
    format!("{before}.L_x_{position}{after}")
}

/// The addresses that a line names as places to go to. `None` where it names none in this kernel.
fn printed_targets(line: &PrintedLine, printed: &PrintedKernel) -> Option<BTreeSet<u32>> {
    if let Some(table) = line.note.strip_prefix("BRANCH_TARGETS ") {
        return Some(table.split(',').map(|it| printed.labels[it]).collect());
    }
    // A return names the function that its register counts from, and a move names data.
    let is_transfer = ["BRA", "CALL.REL", "BSSY"].map(|opcode| line.text.contains(opcode));
    let has_register_base = line.text.contains("NOINC R");
    if !is_transfer.contains(&true) || has_register_base {
        return None;
    }
    let (_, label) = line.text.split_once("`(")?;
    Some([*printed.labels.get(label.trim_end_matches(')'))?].into())
}

/// CUDA 12's nvdisasm does not print them.
fn prints_spill_marks(target: Target) -> bool {
    newest_toolkit(target) == 13
}

#[derive(Default)]
struct Tally {
    instructions: usize,
    branches: usize,
    calls: usize,
    jump_tables: usize,
    relocations: usize,
    spill_marks: usize,
    faults: Vec<String>,
}

impl Tally {
    fn add_cubin(&mut self, cubin: &Cubin, bytes: &[u8]) {
        let kernels = decoded(bytes);
        assert_eq!(kernels.len(), cubin.kernels.len(), "{}", cubin.name);
        for kernel in &kernels {
            let printed = cubin.kernel(&kernel.name);
            assert_eq!(kernel.target, cubin.target, "{}", cubin.name);
            assert_eq!(kernel.insts.len(), printed.lines.len(), "{}", cubin.name);
            for (inst, line) in kernel.insts.iter().zip(&printed.lines) {
                let known_faults = self.faults.len();
                self.add_line(kernel, inst, printed, line);
                for fault in &mut self.faults[known_faults..] {
                    *fault += &format!(" at {:#x} of {} in {}", line.addr, kernel.name, cubin.name);
                }
            }
        }
    }

    fn add_line(
        &mut self,
        kernel: &Kernel,
        inst: &Inst,
        printed: &PrintedKernel,
        line: &PrintedLine,
    ) {
        self.instructions += 1;
        self.expect("address", inst.addr, line.addr);
        let text = with_labels_by_position(&line.text, printed);
        self.expect("text", &*isa::text(inst), &text);
        self.expect("word", inst.encoding.as_u128(), Some(line.word));
        self.expect(
            "control codes",
            ControlCodes::of(inst),
            ControlCodes::in_word(line.word),
        );

        if prints_spill_marks(kernel.target) {
            self.expect("spill mark", inst.spill_mark, line.note == "SpillRefill");
        }
        self.spill_marks += usize::from(line.note == "SpillRefill");
        self.relocations += usize::from(line.text.contains("32@"));

        if let Some(targets) = printed_targets(line, printed)
            && inst.addr < 16 * kernel.padding_from.raw()
        {
            let ours = inst.flow.targets.iter().map(|&at| kernel.insts[at].addr);
            self.expect("targets", ours.collect(), targets);
            if line.note.starts_with("BRANCH_TARGETS") {
                self.expect("flow", inst.flow.kind, FlowKind::Jump);
                self.jump_tables += 1;
            } else if inst.flow.kind == FlowKind::Call {
                self.calls += 1;
            } else {
                self.branches += 1;
            }
        }
    }

    fn expect<T: Debug + PartialEq>(&mut self, what: &str, ours: T, theirs: T) {
        if ours != theirs {
            self.faults
                .push(format!("{what} {ours:?}, nvdisasm {theirs:?}"));
        }
    }
}

#[test]
fn every_chip_decodes_as_nvdisasm_prints() {
    let chips = (0..1000).filter(|&sm| Decoder::of(Target::Sm(sm, None)).is_some());
    let with_fixtures: BTreeSet<u16> = CUBINS.iter().flat_map(|it| it.target.sm()).collect();
    assert_eq!(chips.collect::<BTreeSet<_>>(), with_fixtures);

    for sm in with_fixtures {
        let mut tally = Tally::default();
        for cubin in CUBINS.iter().filter(|it| it.target.sm() == Some(sm)) {
            tally.add_cubin(cubin, &cubin.bytes);
        }
        let Tally {
            instructions,
            branches,
            calls,
            jump_tables,
            relocations,
            spill_marks,
            faults,
        } = tally;
        println!(
            "sm_{sm}: {instructions} instructions, {branches} branches, {calls} calls, {jump_tables} jump tables, \
             {relocations} relocations, {spill_marks} spill marks"
        );
        let first_faults = faults[..faults.len().min(20)].join("\n");
        assert!(
            faults.is_empty(),
            "{} mismatches:\n{first_faults}",
            faults.len()
        );
        assert!(instructions > 5000 && branches > 200 && calls > 10);
        assert!(jump_tables >= 4 && relocations > 10);
        assert!(spill_marks > 10 || !prints_spill_marks(Target::Sm(sm, None)));
    }
}

#[test]
fn the_sample_decodes_as_its_listing() {
    let bytes = std::fs::read(in_repository("assets/demo/demo.cubin")).unwrap();
    let sample = Cubin::new("demo.sm_86", &bytes, DEMO);
    let mut tally = Tally::default();
    tally.add_cubin(&sample, &bytes);
    assert_eq!(tally.faults, [""; 0]);
    assert!(tally.spill_marks > 0);
}

#[test]
fn a_changed_word_is_noticed() {
    let cubin = cubin("control.sm_90a.O3");
    let branch = cubin
        .kernel("nested_loops")
        .lines
        .iter()
        .find(|it| it.text.contains("P0 BRA"))
        .unwrap();
    let stall_bit = 1 << 106;
    let target_bit = 1 << 18;
    let bytes = cubin.with_words(
        "nested_loops",
        &[(branch, branch.word ^ stall_bit ^ target_bit)],
    );
    let mut tally = Tally::default();
    tally.add_cubin(cubin, &bytes);
    for what in ["text", "word", "control codes", "targets"] {
        assert!(
            tally.faults.iter().any(|fault| fault.starts_with(what)),
            "{what}"
        );
    }
}

/// Text hides some of what the decoder has to get right, such as whether a word is a modifier or an operand.
#[test]
fn a_decoded_instruction_does_what_its_text_does() {
    for cubin in CUBINS.iter() {
        let parsed = read(&*cubin.listing).unwrap();
        for kernel in decoded(&cubin.bytes) {
            let twin = parsed.iter().find(|it| it.name == kernel.name).unwrap();
            let place = format!("{} in {}", kernel.name, cubin.name);
            assert_eq!(kernel.caveats, twin.caveats, "{place}");
            for (ours, theirs) in kernel.insts.iter().zip(&twin.insts) {
                assert_eq!(
                    (&ours.accesses, &ours.flow, ours.effect, ours.copies),
                    (&theirs.accesses, &theirs.flow, theirs.effect, theirs.copies),
                    "{} of {place}",
                    isa::text(theirs)
                );
            }
        }
    }
}

#[test]
fn an_object_names_what_the_linker_has_yet_to_place() {
    let expected = [
        ("sm_75", "STS [R5.X4+`(staged)], R4"),
        ("sm_75", "LDS.U R3, [`((staged + 0xc))]"),
        ("sm_75", "UMOV UR4, 32@lo(counters)"),
        ("sm_75", "UMOV UR7, 32@hi(twice)"),
        ("sm_75", "FMUL R4, R4, c[`((weights + 0x8))]"),
        ("sm_75", "MOV R20, 32@lo((unlinked + .L_x_21@srel))"),
        ("sm_120a", "CALL.ABS.NOINC `(elsewhere)"),
    ];
    for (arch, text) in expected {
        let kernels = decoded(&cubin(&format!("relocations.{arch}.rdc")).bytes);
        let mut insts = kernels.iter().flat_map(|kernel| &kernel.insts);
        assert!(insts.any(|inst| isa::text(inst) == text), "{text}");
    }
}

#[test]
fn a_call_to_another_section_has_no_target_here() {
    for cubin in CUBINS
        .iter()
        .filter(|it| it.name.starts_with("relocations"))
    {
        let kernels = decoded(&cubin.bytes);
        let kernel = kernels.iter().find(|it| it.name == "unlinked").unwrap();
        let calls: Vec<&Inst> = kernel
            .insts
            .iter()
            .filter(|it| it.name() == "CALL")
            .collect();
        assert_eq!(calls.len(), 3, "{}", cubin.name);
        // Each word holds address 0, which is not a call of the kernel itself.
        for call in calls {
            assert_eq!((call.flow.kind, call.flow.callee()), (FlowKind::Call, None));
        }
        assert!(kernel.caveats.contains(&Caveat::AbiCall), "{}", cubin.name);
    }
}

#[test]
fn compiled_code_has_no_unknown_instruction_and_no_missing_wait() {
    for cubin in CUBINS.iter() {
        for analysis in decoded(&cubin.bytes).into_iter().map(Checked::of) {
            for kind in [FindingKind::UnknownInstruction, FindingKind::MissingWait] {
                assert_eq!(
                    found(&analysis, kind),
                    [0; 0],
                    "{kind:?}: {} in {}",
                    analysis.kernel.name,
                    cubin.name
                );
            }
        }
    }
}

#[test]
fn a_batch_mark_in_the_place_of_reuse_flags_changes_no_text() {
    const MARK: u128 = 5 << 122;
    const KEEPS_WARP: u128 = 1 << 109;
    // S2R R0, SR_TID.X and DEPBAR.LE SB0, 0x0, each with a stall of 2.
    const S2R: u128 = 0x000e_0400_0000_2100_0000_0000_0000_7919;
    const DEPBAR: u128 = 0x000f_c400_0000_0000_0000_8000_0000_791a;
    for (sm, word) in [(75, S2R), (80, S2R | KEEPS_WARP), (120, DEPBAR)] {
        let decoder = Decoder::of(Target::Sm(sm, None)).unwrap();
        let text =
            |word| Some(isa::text(&decoder.decode(word, 0, &mut String::new())?.inst).into_owned());
        assert_eq!(text(word | MARK).unwrap(), text(word).unwrap());
        assert_eq!(text(word | 7 << 122), None);
    }
    // nvdisasm rejects it on IABS R8, 0x5200.
    const IABS: u128 = 0x0007_e200_0000_0000_0000_5200_0008_7813;
    let decoder = Decoder::of(Target::Sm(80, None)).unwrap();
    let decodes = |word| decoder.decode(word, 0, &mut String::new()).is_some();
    assert!(decodes(IABS) && !decodes(IABS | MARK));
}
