//! Holds the reads, writes and edges of AMD code against LLVM's machine IR after its last pass.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use cubinscope::isa;
use cubinscope::model::{IdRange, InstId, RegSet};
use cubinscope::rules::Checked;
use regex::Regex;

use crate::support::{Folder, Outcome, analyse_all, in_repository};

/// The starts of the opcodes that print as nothing.
#[rustfmt::skip]
const SILENT: [&str; 11] = [
    "BUNDLE", "KILL", "IMPLICIT_DEF", "CFI_", "DBG_", "WAVE_BARRIER", "SCHED_", "IGLP", "SI_MASKED", "ATOMIC_FENCE",
    "MEMBARRIER",
];

type Names = BTreeSet<String>;

/// LLVM also lists registers for its own bookkeeping, such as the rest of a vector. Those are only allowed.
#[derive(Debug, Default)]
struct Bounds {
    needed: Names,
    allowed: Names,
}

#[derive(Default)]
struct MachineInst {
    opcode: String,
    writes: Bounds,
    reads: Bounds,
}

#[derive(Default)]
struct MachineBlock {
    first: usize,
    successors: Vec<String>,
}

#[derive(Default)]
struct Function {
    insts: Vec<MachineInst>,
    /// With their names, in order.
    blocks: Vec<(String, MachineBlock)>,
}

/// `vgpr4_vgpr5` is `v4` and `v5`. A register that the analysis does not track gives none.
fn single_registers(name: &str) -> Vec<String> {
    match name {
        "vcc" | "exec" => vec![format!("{name}_lo"), format!("{name}_hi")],
        "vcc_lo" | "vcc_hi" | "exec_lo" | "exec_hi" | "scc" | "m0" => vec![name.into()],
        _ => {
            let numbered = name
                .split('_')
                .filter(|part| part.get(1..4) == Some("gpr") && part.len() > 4);
            numbered.map(|part| part.replace("gpr", "")).collect()
        }
    }
}

/// Whether an implicit operand is one that the hardware uses.
fn is_real(opcode: &str, register: &str) -> bool {
    let has = |parts: &[&str]| parts.iter().any(|part| opcode.contains(part));
    match register {
        "scc" => true,
        "vcc_lo" => !has(&["MOV", "LANE", "ACCVGPR", "sdwa"]),
        "exec_lo" => opcode.starts_with("V_") && !has(&["LANE"]),
        _ => false,
    }
}

fn parse_inst(line: &str) -> Option<MachineInst> {
    let line = line.split(" :: ").next()?.split("<regmask").next()?;
    let (results, rest) = line.split_once(" = ").unwrap_or(("", line));
    let opcode = rest
        .split(' ')
        .find(|word| word.starts_with(char::is_uppercase))?;
    if SILENT.iter().any(|start| opcode.starts_with(start)) {
        return None;
    }
    let mut inst = MachineInst {
        opcode: opcode.into(),
        ..MachineInst::default()
    };
    for (is_result, operands) in [(true, results), (false, rest)] {
        for (flags, name) in operands.split(',').filter_map(|it| it.split_once('$')) {
            let is_write = is_result || flags.split([' ', '-']).any(|flag| flag == "def");
            let bounds = if is_write {
                &mut inst.writes
            } else {
                &mut inst.reads
            };
            for register in single_registers(name.split(['(', ' ']).next()?) {
                let is_needed = is_real(opcode, &register) || !flags.contains("implicit");
                if is_needed && (is_write || !flags.contains("undef")) {
                    bounds.needed.insert(register.clone());
                }
                bounds.allowed.insert(register);
            }
        }
    }
    Some(inst)
}

fn parse_functions(dump: &str) -> BTreeMap<&str, Function> {
    let block_name = Regex::new(r"bb\.\d+").unwrap();
    let mut functions = BTreeMap::new();
    for text in dump.split("# Machine code for function ").skip(1) {
        let (name, body) = text.split_once(": ").unwrap();
        let mut function = Function::default();
        for line in body
            .lines()
            .map(str::trim)
            .take_while(|it| !it.starts_with("# End"))
        {
            let mut named = block_name.find_iter(line).map(|it| it.as_str().to_string());
            if line.starts_with("bb.") {
                let block = MachineBlock {
                    first: function.insts.len(),
                    successors: Vec::new(),
                };
                function.blocks.push((named.next().unwrap(), block));
            } else if let Some((_, block)) = function.blocks.last_mut() {
                if line.starts_with("successors:") {
                    block.successors = named.collect();
                } else if !line.starts_with(';') && !line.starts_with("liveins:") {
                    function.insts.extend(parse_inst(line));
                }
            }
        }
        functions.insert(name, function);
    }
    functions
}

fn compare_registers(analysis: &Checked, function: &Function) {
    for (ours, theirs) in analysis.kernel.insts.iter().zip(&function.insts) {
        // These stand for other code, or for a register that an index picks.
        if ["SI_CALL", "RETURN", "_return", "MOVREL", "_indirect"]
            .iter()
            .any(|it| theirs.opcode.contains(it))
        {
            continue;
        }
        let names = |regs: RegSet| -> Names { regs.iter().map(|reg| reg.to_string()).collect() };
        for (found, bounds) in [
            (names(ours.defs()), &theirs.writes),
            (names(ours.uses()), &theirs.reads),
        ] {
            let is_within = found.is_superset(&bounds.needed) && found.is_subset(&bounds.allowed);
            assert!(is_within, "{}: {found:?}, LLVM {bounds:?}", isa::text(ours));
        }
    }
}

/// LLVM's blocks may end in two branches, so all edges that leave one of them are taken together.
fn compare_edges(analysis: &Checked, function: &Function) {
    let firsts: BTreeMap<&String, usize> = function
        .blocks
        .iter()
        .map(|(name, it)| (name, it.first))
        .collect();
    for pair in function.blocks.windows(2) {
        let ((name, block), (_, next)) = (&pair[0], &pair[1]);
        if block.first == next.first || block.successors.is_empty() {
            continue;
        }
        let mut theirs: BTreeSet<usize> = block.successors.iter().map(|it| firsts[it]).collect();
        theirs.remove(&function.insts.len());
        let insts = IdRange::new(InstId::new(block.first), InstId::new(next.first));
        let mut ours: BTreeSet<usize> = insts
            .iter()
            .flat_map(|at| crate::analysis::edges::successors(analysis, at))
            .map(InstId::index)
            .collect();
        ours.retain(|&to| to <= block.first || to >= next.first);
        assert_eq!(ours, theirs, "{} {name}", analysis.kernel.name);
    }
}

/// Checks the OpenCL or LLVM IR file that CUBINSCOPE_AMD_SOURCE names, or else the fixtures' kernels.
#[test]
#[ignore = "needs the LLVM tools of scripts/install-tools.sh"]
fn amd_code_agrees_with_llvms_machine_ir() {
    let source = std::env::var_os("CUBINSCOPE_AMD_SOURCE")
        .map_or(in_repository("tests/kernels/waves.cl"), Into::into);
    let folder = Folder::new();
    let mut instructions = 0;
    for chip in [
        "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200",
    ] {
        let cpu = format!("-mcpu={chip}");
        let mut ir = source.clone();
        if source.extension().is_some_and(|it| it == "cl") {
            ir = folder.path("k.ll").into();
            let flags = [
                "-target",
                "amdgcn-amd-amdhsa",
                &cpu,
                "-nogpulib",
                "-cl-std=CL2.0",
                "-O2",
                "-S",
                "-emit-llvm",
            ];
            Outcome::of(
                Command::new("clang-19")
                    .args(flags)
                    .arg(&source)
                    .arg("-o")
                    .arg(&ir),
            )
            .passed();
        }
        let flags = [
            "-mtriple=amdgcn-amd-amdhsa",
            &cpu,
            "-print-after=stack-frame-layout",
            "-o",
            "-",
        ];
        let compiled = Outcome::of(Command::new("llc-19").args(flags).arg(&ir)).passed();
        let functions = parse_functions(&compiled.err);
        for analysis in analyse_all(&compiled.out) {
            let function = &functions[analysis.kernel.name.as_str()];
            // LLVM counts a whole `asm` statement as one instruction.
            if function
                .insts
                .iter()
                .all(|inst| !inst.opcode.starts_with("INLINEASM"))
            {
                assert_eq!(
                    analysis.kernel.insts.len(),
                    function.insts.len(),
                    "{}",
                    analysis.kernel.name
                );
                compare_registers(&analysis, function);
                compare_edges(&analysis, function);
                instructions += function.insts.len();
            }
        }
    }
    println!("{instructions} instructions");
    assert!(instructions > 1000);
}
