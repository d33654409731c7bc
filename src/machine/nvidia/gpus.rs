//! The GPUs that `--gpu` knows, and the caches and memory of each chip.
//!
//! The figures are the device attributes in public Nsight Compute reports where there is one, and else
//! those of NVIDIA's data sheets and white papers. Those do not count L2's slices, so there the count
//! is that of a profiled GPU of the same design, in proportion to the width of the memory bus.

use crate::model::{Gpu, GpuFigures, Name, Target};

#[derive(Clone, Copy, Debug)]
pub struct GpuRow {
    /// As `--gpu` takes it.
    pub key: &'static str,
    pub name: &'static str,
    pub sm: u16,
    pub figures: GpuFigures,
}

const fn row(key: &'static str, name: &'static str, sm: u16, figures: [u32; 5]) -> GpuRow {
    let [multiprocessors, clock_mhz, dram_gb_per_s, l2_kib, l2_slices] = figures;
    GpuRow {
        key,
        name,
        sm,
        figures: GpuFigures {
            multiprocessors,
            clock_mhz,
            dram_gb_per_s,
            l2_kib,
            l2_slices,
        },
    }
}

/// The commonest GPU of each chip comes first. The figures are the multiprocessors, the boost clock in
/// MHz, DRAM's GB/s, and L2's KiB and slices.
pub static GPUS: &[GpuRow] = &[
    row("v100", "V100", 70, [80, 1530, 898, 6144, 64]),
    row("t4", "T4", 75, [40, 1590, 320, 4096, 32]),
    row(
        "gtx-1660-super",
        "GTX 1660 SUPER",
        75,
        [22, 1785, 336, 1536, 12],
    ),
    row("rtx-2080-ti", "RTX 2080 Ti", 75, [68, 1545, 616, 5632, 48]),
    row("a100", "A100 80 GB", 80, [108, 1410, 2039, 40960, 80]),
    row("a100-40gb", "A100 40 GB", 80, [108, 1410, 1555, 40960, 80]),
    row("rtx-3090", "RTX 3090", 86, [82, 1695, 936, 6144, 48]),
    row("rtx-3080", "RTX 3080", 86, [68, 1710, 760, 5120, 40]),
    row("rtx-3070", "RTX 3070", 86, [46, 1725, 448, 4096, 32]),
    row("rtx-3060", "RTX 3060", 86, [28, 1777, 360, 3072, 24]),
    row("rtx-a6000", "RTX A6000", 86, [84, 1800, 768, 6144, 48]),
    row("a10", "A10", 86, [72, 1695, 600, 6144, 48]),
    row("a40", "A40", 86, [84, 1740, 696, 6144, 48]),
    row("orin", "Jetson AGX Orin", 87, [16, 1300, 205, 4096, 16]),
    row("rtx-4090", "RTX 4090", 89, [128, 2520, 1008, 73728, 48]),
    row("rtx-4080", "RTX 4080", 89, [76, 2505, 717, 65536, 32]),
    row("rtx-4070", "RTX 4070", 89, [46, 2475, 504, 36864, 24]),
    row("rtx-4060-ti", "RTX 4060 Ti", 89, [34, 2535, 288, 32768, 16]),
    row("rtx-4060", "RTX 4060", 89, [24, 2460, 272, 24576, 16]),
    row("l4", "L4", 89, [58, 2040, 300, 49152, 24]),
    row("l40s", "L40S", 89, [142, 2520, 864, 98304, 48]),
    row("h100-sxm", "H100 SXM", 90, [132, 1980, 3352, 51200, 80]),
    row("h100-pcie", "H100 PCIe", 90, [114, 1755, 2039, 51200, 80]),
    row("h200", "H200", 90, [132, 1980, 4800, 51200, 80]),
    row("gh200", "GH200", 90, [132, 1980, 4023, 61440, 96]),
    row("b200", "B200", 100, [148, 1965, 7672, 129536, 192]),
    row("rtx-5090", "RTX 5090", 120, [170, 2407, 1792, 98304, 96]),
    row("rtx-5080", "RTX 5080", 120, [84, 2617, 960, 65536, 64]),
    row(
        "rtx-pro-6000",
        "RTX PRO 6000",
        120,
        [188, 2617, 1792, 131072, 96],
    ),
];

impl GpuRow {
    /// Case, spaces and dashes do not matter.
    pub fn named(name: &str) -> Option<&'static GpuRow> {
        let plain = |text: &str| text.to_ascii_lowercase().replace(['-', '_', ' '], "");
        let names = [plain(name), format!("rtx{}", plain(name))];
        GPUS.iter().find(|row| names.contains(&plain(row.key)))
    }

    /// The commonest GPU with this chip, or else with the nearest one.
    pub fn like(sm: u16) -> &'static GpuRow {
        let nearest = GPUS.iter().min_by_key(|row| row.sm.abs_diff(sm));
        nearest.unwrap_or(&GPUS[0])
    }

    pub fn gpu(&self) -> Gpu {
        Gpu {
            name: Name::new(self.name),
            sm: self.sm,
            is_geforce: self.key.starts_with("gtx")
                || (self.key.starts_with("rtx") && self.key.as_bytes()[4].is_ascii_digit()),
            figures: Some(self.figures),
        }
    }
}

/// What a chip's design fixes of the way to memory.
#[derive(Clone, Copy, Debug)]
pub struct MemorySystem {
    /// L1 and shared memory together.
    pub l1_kib: u32,
    /// What one slice of L2 moves in a cycle.
    pub slice_bytes: u32,
    /// The cycles of a hit in L2. These are fitted.
    pub l2_latency: u32,
    /// L2 is in two halves, which each keep their own copy of what both read.
    pub has_split_l2: bool,
    /// Shared memory gives 64 bytes a cycle, not 128.
    pub has_narrow_l1: bool,
    /// The cycles before the first block and after the last. These are fitted.
    pub launch_cycles: u32,
    /// The model of time has been held against launches on this chip.
    pub is_confirmed: bool,
}

impl Target {
    pub fn memory_system(self) -> MemorySystem {
        let consumer = MemorySystem {
            l1_kib: 128,
            slice_bytes: 32,
            l2_latency: 200,
            has_split_l2: false,
            has_narrow_l1: false,
            launch_cycles: 1900,
            is_confirmed: true,
        };
        let hopper = MemorySystem {
            l1_kib: 256,
            slice_bytes: 64,
            l2_latency: 250,
            has_split_l2: true,
            launch_cycles: 3050,
            ..consumer
        };
        let sm_120 = MemorySystem {
            l2_latency: 280,
            launch_cycles: 3050,
            ..consumer
        };
        match self.chip().sm {
            Some(70 | 86) => consumer,
            Some(75) => MemorySystem {
                l1_kib: 96,
                has_narrow_l1: true,
                ..consumer
            },
            Some(80) => MemorySystem {
                l1_kib: 192,
                slice_bytes: 64,
                has_split_l2: true,
                ..consumer
            },
            Some(89) => MemorySystem {
                slice_bytes: 64,
                l2_latency: 220,
                launch_cycles: 2200,
                ..consumer
            },
            Some(90) => hopper,
            Some(100 | 101 | 103 | 110) => MemorySystem {
                is_confirmed: false,
                ..hopper
            },
            Some(120) => sm_120,
            Some(121) => MemorySystem {
                is_confirmed: false,
                ..sm_120
            },
            _ => MemorySystem {
                is_confirmed: false,
                ..consumer
            },
        }
    }
}
