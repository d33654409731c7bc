//! Counts the kernels with words that could not be decoded, for one warning about the whole file.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::model::{Caveat, Kernel};
use crate::words::text::count;

#[derive(Debug, Default)]
pub struct Undecoded {
    kernels: AtomicUsize,
}

impl Undecoded {
    /// What llvm-objdump cannot decode has had its warning when the file was opened.
    pub fn note(&self, kernel: &Kernel) {
        if kernel.caveats.contains(&Caveat::Undecoded) {
            self.add_kernel();
        }
    }

    pub fn add_kernel(&self) {
        self.kernels.fetch_add(1, Ordering::Relaxed);
    }

    pub fn is_empty(&self) -> bool {
        self.kernels.load(Ordering::Relaxed) == 0
    }

    /// `consequence` follows "so".
    pub fn warning(&self, consequence: &str) -> Option<String> {
        let kernels = self.kernels.load(Ordering::Relaxed);
        (kernels > 0).then(|| {
            format!(
                "some words of {} could not be decoded, so {consequence}; nvdisasm may read them, if it is \
                 installed and --decoder is not built-in. Chips before sm_70 need the one of CUDA 12",
                count(kernels, "kernel")
            )
        })
    }
}
