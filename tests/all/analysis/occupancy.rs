//! What limits occupancy beside registers, and the advice on registers.

use cubinscope::analysis::registers::occupancy::Occupancy;
use cubinscope::machine::Limit;
use cubinscope::rules::Checked;

use crate::support::{Folder, kernel_of};
use crate::vendor::{nvcc, run, tool};

/// The register count that is advised for a kernel that has 168 now.
fn advice(arch: &str, body: &str) -> Option<u32> {
    let mut kernel = kernel_of(arch, body).kernel.clone();
    kernel.resources.registers = Some(168);
    kernel.resources.block_size = Some(128);
    let occupancy = Occupancy::of(&Checked::of(kernel)).unwrap();
    occupancy.next_step.map(|step| step.registers)
}

#[test]
fn no_register_count_is_advised_that_the_accumulators_would_not_fit_in() {
    let wgmma =
        |columns: u32| format!("HGMMA.64x{columns}x16.F32 R24, gdesc[UR4], R24, gsb0;\nEXIT;");
    assert_eq!(advice("sm_90a", &wgmma(128)), Some(128));
    assert_eq!(advice("sm_90a", &wgmma(208)), None);

    let tile = |count: u32| {
        let mma = |index| format!("HMMA.16816.F32 R{0}, R4, R8, R{0};\n", 12 + 4 * index);
        format!(
            "top:\n{}@P0 BRA top;\nEXIT;",
            (0..count).map(mma).collect::<String>()
        )
    };
    assert_eq!(advice("sm_80", &tile(16)), Some(128));
    assert_eq!(advice("sm_80", &tile(32)), None);

    assert_eq!(
        advice("sm_90a", "USETMAXREG.DEALLOC.CTAPOOL 0x28;\nEXIT;"),
        None
    );
}

#[test]
fn tensor_memory_admits_one_block_unless_the_kernel_gives_up_its_permit() {
    let occupancy = |body: &str| {
        let mut kernel = kernel_of("sm_100a", body).kernel.clone();
        kernel.resources.block_size = Some(128);
        kernel.resources.virtual_resources = Some(128);
        Occupancy::of(&Checked::of(kernel)).unwrap()
    };
    let keeping = occupancy("EXIT;").now;
    assert_eq!(
        (keeping.blocks, keeping.limit),
        (Some(1), Limit::TensorMemory)
    );
    let giving_up = occupancy("UVIRTCOUNT.DEALLOC.SMPOOL 0x80;\nEXIT;");
    assert_eq!(giving_up.now.blocks, Some(16));
    assert!(
        giving_up
            .unknown
            .contains(&cubinscope::analysis::registers::occupancy::Unknown::TensorMemory)
    );
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn each_toolkit_tells_barriers_shared_memory_and_tensor_memory() {
    let folder = Folder::new();
    let cubin = folder.path("k.cubin");
    let source = folder.write(
        "k.cu",
        r#"__global__ void __launch_bounds__(64) k(unsigned* out) {
            __shared__ unsigned tile[1024];
            tile[threadIdx.x] = out[0];
            asm volatile("bar.sync 7, 64;" ::: "memory");
        #if __CUDA_ARCH__ == 1000
            asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.b32 [%0], 32;" :: "l"(tile) : "memory");
        #endif
            out[1] = tile[out[2]];
        }"#,
    );
    let builds = [
        ("sm_90", "-rdc=false", 8, "named barriers"),
        ("sm_90", "-rdc=true", 8, "named barriers"),
        ("sm_100a", "-rdc=false", 1, "tensor memory"),
    ];
    for toolkit in [12, 13] {
        for (arch, flag, blocks, limit) in builds {
            nvcc(
                toolkit,
                &["-cubin", "-arch", arch, flag, "-o", &cubin, &source],
            );
            let listing = folder.write("k.sass", tool(toolkit, "nvdisasm", &[&cubin]).out);
            for path in [&cubin, &listing] {
                let kernel = &run(toolkit, &["summary", "--json", path]).passed().json()[0];
                let case = format!("CUDA {toolkit} {arch} {flag} {path}");
                assert_eq!(kernel["shared_bytes"], 4096, "{case}");
                assert_eq!(kernel["occupancy"]["blocks"], blocks, "{case}");
                assert_eq!(kernel["occupancy"]["limit"], limit, "{case}");
            }
        }
    }
}

#[test]
fn a_profile_gives_the_occupancy_on_the_card_that_ran_it() {
    use crate::sample_report::{filter, with_module};

    // The cubin is for sm_86, which holds 16 blocks. sm_89 holds 24.
    let blocks_on = |minor: f64| {
        let mut launch = filter()
            .figure("device__attribute_compute_capability_major", 8.0)
            .figure("device__attribute_compute_capability_minor", minor);
        launch.block = [32, 1, 1];
        let folder = crate::support::Folder::new();
        let report = folder.write("r.ncu-rep", with_module("").launch(&launch).bytes());
        let summary = crate::support::run(["summary", "--json", &report]);
        summary.passed().json()[0]["occupancy"]["blocks"].clone()
    };
    assert_eq!([blocks_on(6.0), blocks_on(9.0)], [16, 24]);
}
