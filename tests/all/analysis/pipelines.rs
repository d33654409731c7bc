//! Asynchronous pipelines: both sides of an mbarrier, and tensor memory.

use std::collections::BTreeSet;

use cubinscope::analysis::registers::tensor_memory::TensorMemory;
use cubinscope::isa;
use cubinscope::model::InstId;
use cubinscope::rules::Checked;

use crate::analysis::loops_and_roles::line_with;
use crate::explorer::orientation::pipeline;
use crate::support::{Folder, fixture, kernel_of, read};

#[test]
fn each_wait_is_linked_to_what_its_source_signals() {
    let cubin = std::fs::read(fixture("pipeline.sm_90a.cubin")).unwrap();
    for analysis in read(cubin).unwrap().into_iter().map(Checked::of) {
        let lines_of = |insts: &[InstId]| -> BTreeSet<u32> {
            let in_kernel_file = |&at: &InstId| {
                let mut chain = analysis.kernel.source_of(at).iter();
                chain.find(|it| it.file.ends_with(".cu")).unwrap().line
            };
            insts.iter().map(in_kernel_file).collect()
        };
        let lines_with = |texts: &[&str]| -> BTreeSet<u32> {
            texts.iter().map(|it| line_with(it) as u32).collect()
        };
        // Each wait has a second try at the kernel's end, to which ptxas may give the other's line.
        let [full, empty] = &analysis.mbarriers().all[..] else {
            panic!("{:?}", analysis.mbarriers())
        };
        assert_eq!(
            lines_of(&full.waits[..1]),
            lines_with(&["full[stage].wait"])
        );
        assert_eq!(
            lines_of(&full.signals),
            lines_with(&["full[stage].expect", "copy_in("])
        );
        assert_eq!(
            lines_of(&empty.waits[..1]),
            lines_with(&["empty[stage].wait"])
        );
        assert_eq!(
            lines_of(&empty.signals),
            lines_with(&["empty[stage].arrive"])
        );
    }
}

#[test]
fn the_keys_for_waits_cross_from_role_to_role() {
    let folder = Folder::new();
    pipeline(&folder, (200, 50))
        .press("/ TRYWAIT Enter")
        .shows("wait a while for an mbarrier's phase")
        .shows("Waits on a stage of the mbarriers at")
        .press("w")
        .is_at("SYNCS.ARRIVE")
        .shows("how many bytes of copies to expect")
        .press("w")
        .is_at("UBLKCP")
        .press("W")
        .is_at("PHASECHK");
}

#[test]
fn a_barrier_whose_address_is_loaded_is_linked_to_nothing() {
    let body = "LDS R2, [RZ];\nSYNCS.ARRIVE.TRANS64.A1T0 RZ, [R2+URZ], RZ;\n\
                SYNCS.PHASECHK.TRANS64.TRYWAIT P0, [R2+URZ], RZ;\nEXIT;";
    let analysis = kernel_of("sm_90", body);
    assert!(
        analysis
            .kernel
            .insts
            .iter()
            .filter_map(isa::barrier_use)
            .count()
            == 2
    );
    assert_eq!(analysis.mbarriers().all, []);
}

#[test]
fn tensor_memory_is_counted_in_columns() {
    let allocating = |size: &str| {
        let body = format!("{size};\nUTCATOMSWS.FIND_AND_SET.ALIGN UP0, UR4, UR4;\nEXIT;");
        kernel_of("sm_100a", &body).tensor_memory()
    };
    assert_eq!(allocating("UMOV UR4, 0x8"), TensorMemory::Columns(256));
    assert_eq!(
        allocating("LDCU UR4, c[0x0][0x380]"),
        TensorMemory::UnknownSize
    );
    assert_eq!(
        kernel_of("sm_100a", "EXIT;").tensor_memory(),
        TensorMemory::Unused
    );
}
