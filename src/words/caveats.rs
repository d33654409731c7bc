//! What is not known of a kernel, and what was not checked in it.

use super::text::{count, list};
use crate::model::{Caveat, Kernel, SearchLimit};
use crate::rules::{Checked, Coverage, Doubt, FindingKind, Gap, Impossible, Rank};

/// What the input lacks, and what the analysis does for lack of it.
pub fn sentence(caveat: Caveat) -> &'static str {
    match caveat {
        Caveat::Undecoded => {
            "Some words could not be decoded, so their registers and branches are left out. nvdisasm may read \
                 them: install it with `pip install nvidia-cuda-nvdisasm`, and do not pass --decoder built-in."
        }
        Caveat::Fragment => "This is part of a kernel; nothing counts as live past its end.",
        Caveat::Gap => {
            "Addresses are left out of the listing, and nothing is followed across them."
        }
        Caveat::SkippedAddresses => {
            "Some addresses are missing, and the code is read as running on. Put a line of ... where rows were cut out."
        }
        Caveat::HiddenTable => {
            "The listing hides a jump table, so its targets are a superset. The cubin has the exact ones."
        }
        Caveat::TangledStack => {
            "The reconvergence stack has too many states to follow, so some targets are a superset."
        }
        Caveat::InferredDescriptor => {
            "With no encodings, the descriptor that global accesses read is inferred from its load."
        }
        Caveat::AbiCall => {
            "Code that is not in view is taken to follow the ABI, and to read every argument register \
                 that holds a value."
        }
        Caveat::IndexedRegisters => {
            "An indexed register is taken to be any of the 32 from the one that is named."
        }
        Caveat::IndirectCall => {
            "A call through a register is taken to reach any subroutine whose address the kernel works out."
        }
        Caveat::UnknownBank => {
            "In places the code does not tell which bank s_set_vgpr_msb has picked, so there the VGPRs are \
                 taken as the listing names them."
        }
        Caveat::UnplacedBranch => {
            "A branch gives its target as a distance, and the listing has no addresses, so it is not followed."
        }
        Caveat::UndecodedByLlvm => {
            "llvm-objdump could not decode some words, so nothing is followed across them, and only waits \
                 are checked. A newer LLVM may read them."
        }
        Caveat::NoEncodings => {
            "The listing has no encodings, so stalls and barriers are unknown. Dump it with -hex."
        }
        Caveat::NoArchitecture => "The listing names no architecture; pass --arch to name it.",
        Caveat::UnlistedChip => {
            "This chip is not in the tables, so waits, stalls, swaps and register banks are not judged."
        }
        Caveat::UnlistedAmdChip => {
            "This chip is not in the tables, so it is read as the others of its family are."
        }
        Caveat::Limit(limit) => search_limit(limit),
    }
}

fn search_limit(limit: SearchLimit) -> &'static str {
    match limit {
        SearchLimit::OperandsInFlight => {
            "Too many operations are in flight to follow them all, so a missing wait may go unreported."
        }
        SearchLimit::StallPaths => {
            "Too many paths leave one instruction to follow them all, so a short stall may go unreported."
        }
        SearchLimit::LoopNest => "Loops are nested over 32 deep, so no addresses are worked out.",
        SearchLimit::LaneSteps => {
            "The evaluation of a warp ran out of steps, so later iterations and calls may access memory otherwise."
        }
        SearchLimit::LaneIterations => {
            "The cost of an access still changed when the evaluation of its loop stopped, after 12 iterations."
        }
        SearchLimit::Divergence => {
            "The search for uniform values gave up, so it is not known which branches can diverge."
        }
        SearchLimit::Chain => {
            "A loop has over 20,000 instructions, so its bound leaves out chains of dependences."
        }
        SearchLimit::WarpIndex => {
            "A branch's condition takes too many steps from the thread's index to follow, so a warp role may be missing."
        }
        SearchLimit::BarrierAddress => {
            "An mbarrier's address takes too many steps to follow, so some waits and arrivals are not linked."
        }
    }
}

/// Why a rule may have missed a finding, as a clause.
pub fn gap(kernel: &Kernel, gap: Gap) -> String {
    let is_rdna = kernel.target.amd_family().is_some_and(|it| it.is_rdna());
    match gap {
        Gap::Caveat(caveat) => cause(kernel, caveat),
        Gap::Amd if kernel.target.gfx().is_none() => "the chip is not named; pass --arch".into(),
        Gap::Amd if is_rdna && kernel.resources.wave_size == Some(64) => {
            format!("it is not looked for on {} in waves of 64", kernel.target)
        }
        Gap::Amd => format!("it is not looked for on {}", kernel.target),
        Gap::NoEstimate => "it takes an estimate of time, and there is none".into(),
        Gap::NoGrid => "the grid is not known; pass --grid".into(),
        Gap::BeforeSm(sm) => format!("it is looked for only from sm_{sm} on"),
        Gap::At {
            doubt: why,
            first,
            count: all,
        } => {
            let mut places = format!("the {}", kernel.mention(first));
            if all > 1 {
                places += &format!(" and {}", count(all - 1, "other"));
            }
            doubt(why, &places)
        }
    }
}

fn cause(kernel: &Kernel, caveat: Caveat) -> String {
    let clause = match caveat {
        Caveat::Undecoded => "some words could not be decoded; nvdisasm may read them",
        Caveat::UndecodedByLlvm => {
            "llvm-objdump could not decode some words; a newer LLVM may read them"
        }
        Caveat::Fragment => "this is only part of a kernel",
        Caveat::Gap | Caveat::SkippedAddresses => "some addresses are missing from the listing",
        Caveat::HiddenTable => "the listing hides a jump table; open the cubin",
        Caveat::TangledStack => "the reconvergence stack has too many states to follow",
        Caveat::InferredDescriptor => "the descriptor of global accesses is inferred",
        Caveat::AbiCall => "the kernel calls code that is not in the input",
        Caveat::IndexedRegisters => "some registers are indexed at run time",
        Caveat::IndirectCall => "the target of a call is not known",
        Caveat::UnknownBank => "in places the bank of VGPRs is not known",
        Caveat::UnplacedBranch => {
            "a branch has no known target, since the listing has no addresses"
        }
        Caveat::NoEncodings => {
            "the listing has no control codes; dump it with -hex, or open the cubin"
        }
        Caveat::NoArchitecture => "the listing names no architecture; pass --arch",
        Caveat::UnlistedChip | Caveat::UnlistedAmdChip => {
            return format!("{} is not in the tables of chips", kernel.target);
        }
        Caveat::Limit(SearchLimit::OperandsInFlight) => {
            "too many operations are in flight to follow them all"
        }
        Caveat::Limit(SearchLimit::StallPaths) => {
            "too many paths leave one instruction to follow them all"
        }
        Caveat::Limit(SearchLimit::LoopNest) => "loops are nested over 32 deep",
        Caveat::Limit(SearchLimit::LaneIterations) => {
            "the cost of an access still changed after 12 iterations"
        }
        Caveat::Limit(_) => "the evaluation of a warp ran out of steps",
    };
    clause.into()
}

fn doubt(doubt: Doubt, places: &str) -> String {
    match doubt {
        Doubt::UnknownInstruction => format!("{places} could not be understood"),
        Doubt::UnknownWaits => format!("the stalls and waits of {places} are not known"),
        Doubt::UnfollowedCounter => format!("the waits for {places} are not followed"),
        Doubt::InFlightAtCall => {
            format!("operations are in flight at {places}, whose callee is not in the input")
        }
        Doubt::InFlightAtTable => {
            format!("operations are in flight at {places}, whose targets the listing hides")
        }
        Doubt::InFlightAtMerge => {
            format!("operations are in flight at {places}, whose condition is not followed")
        }
        Doubt::ReadBesideCopy => format!(
            "a load into LDS may be in flight at {places}, and LDS addresses are not compared"
        ),
        Doubt::UnknownLatency => format!("the latency of {places} is not known"),
        Doubt::CloseAfterTable => {
            format!("{places} would come too soon after a jump whose targets the listing hides")
        }
        Doubt::UnknownAddress => {
            format!("the addresses of {places} depend on loaded data, or are not followed")
        }
        Doubt::UnknownBanking => format!("it is not known how LDS serves {places}"),
        Doubt::WasteOnGuess => {
            format!("the cost of {places} depends on loaded data or on a parameter; pass --param")
        }
        Doubt::UnknownRate => format!("it is not known how fast this chip runs {places}"),
        Doubt::UnnamedCallee => {
            format!("the listing does not name the callee of {places}, which may divide")
        }
        Doubt::LaneWrite => {
            format!("{places} may spill an SGPR, and the input does not count those")
        }
    }
}

/// Every gap of a rule, as one clause.
pub fn why_unchecked(kernel: &Kernel, coverage: &Coverage) -> String {
    let mut clauses: Vec<String> = coverage.gaps().iter().map(|&it| gap(kernel, it)).collect();
    clauses.dedup();
    clauses.join("; and ")
}

/// A sentence for each reason why some of these ranks' rules were not checked in full.
pub fn unchecked_notes(checked: &Checked, ranks: &[Rank]) -> Vec<String> {
    let mut by_reason: Vec<(&str, String, Vec<FindingKind>)> = Vec::new();
    for (kind, coverage) in &checked.coverage {
        let (verb, why) = match coverage {
            _ if !ranks.contains(&kind.rank()) => continue,
            Coverage::Full | Coverage::DoesNotApply(_) => continue,
            Coverage::NotChecked(gap) if gap.goes_without_saying() => continue,
            Coverage::Partial(_) => (
                "Checked only in part",
                why_unchecked(&checked.kernel, coverage),
            ),
            Coverage::NotChecked(_) => ("Not checked", why_unchecked(&checked.kernel, coverage)),
        };
        match by_reason.iter_mut().find(|it| it.0 == verb && it.1 == why) {
            Some((_, _, kinds)) => kinds.push(*kind),
            None => by_reason.push((verb, why, vec![*kind])),
        }
    }
    let note = |(verb, why, kinds): (&str, String, Vec<FindingKind>)| {
        format!("{verb} for {}: {why}.", kind_names(&kinds))
    };
    by_reason.into_iter().map(note).collect()
}

/// A sentence for each rule whose fault the kernel cannot have.
pub fn inapplicable_notes(checked: &Checked) -> Vec<String> {
    let mut notes = Vec::new();
    for (kind, coverage) in &checked.coverage {
        let why = match coverage {
            Coverage::DoesNotApply(Impossible::HardwareWaits) => {
                "the hardware waits for results by itself"
            }
            Coverage::DoesNotApply(Impossible::NoWarpgroupMma) => "it has no warpgroup MMAs",
            _ => continue,
        };
        notes.push(format!(
            "{} does not apply to this chip: {why}.",
            kind.name()
        ));
    }
    notes
}

/// `spill, local-memory and narrow-access`
pub fn kind_names(kinds: &[FindingKind]) -> String {
    list(&kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>())
}
