//! The rates of the pipes that differ from chip to chip.
//!
//! They are from the table of arithmetic throughput in NVIDIA's programming guide, and from the white
//! papers of the architectures. That of the load and store unit is from the counters of public reports.

/// For one scheduler. The first four are the cycles that one warp's instruction takes.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub fp16: u64,
    pub fp64: u64,
    pub exponential: u64,
    pub load_store: u64,
    /// The integer pipe has a second half, for the simplest instructions.
    pub has_dual_alu: bool,
    /// The products of halves that its tensor core makes in a cycle.
    pub half_products: u64,
    pub double_products: u64,
    /// GeForce cards add up floats in the tensor cores at half the rate.
    pub has_slower_geforce: bool,
}

/// Two FP64 units serve the whole multiprocessor.
const TOKEN_FP64: u64 = 64;

pub const V100: Rates = Rates {
    fp16: 2,
    fp64: 4,
    exponential: 8,
    load_store: 4,
    has_dual_alu: false,
    half_products: 128,
    double_products: 8,
    has_slower_geforce: false,
};
pub const XAVIER: Rates = Rates {
    fp64: TOKEN_FP64,
    ..V100
};
/// From Turing to Ada.
pub const RTX: Rates = Rates {
    load_store: 8,
    has_slower_geforce: true,
    ..XAVIER
};
pub const A100: Rates = Rates {
    fp16: 1,
    half_products: 256,
    double_products: 16,
    ..V100
};
pub const ORIN: Rates = Rates {
    fp64: TOKEN_FP64,
    ..A100
};
pub const H100: Rates = Rates {
    fp16: 2,
    fp64: 2,
    half_products: 512,
    double_products: 32,
    ..A100
};
/// The MMAs that a warp issues itself run as on an H100.
pub const B200: Rates = Rates {
    double_products: 16,
    ..H100
};
pub const THOR: Rates = Rates {
    fp64: TOKEN_FP64,
    ..B200
};
pub const B300: Rates = Rates {
    exponential: 4,
    ..THOR
};
/// Which instructions take which half is from the measurements in cicuvc/nvidia-sass-document, and
/// agrees with the stalls that ptxas leaves.
pub const RTX_BLACKWELL: Rates = Rates {
    has_dual_alu: true,
    ..RTX
};
