//! How long an estimate of time takes, for each kernel of a file and for grids of very different sizes.

use std::time::{Duration, Instant};

use cubinscope::analysis::Analysis;
use cubinscope::estimate::{Estimate, Given};

use crate::median::median;
use crate::support::read;

pub fn each_kernel_of(file: &str) {
    let kernels = read(std::fs::read(file).unwrap()).unwrap();
    for grid in [None, Some("1"), Some("1024,1024"), Some("2000000000")] {
        let mut times: Vec<Duration> = Vec::new();
        for mut kernel in kernels.iter().cloned() {
            kernel.resources.grid = grid.map(|it| it.parse().unwrap());
            let analysis = Analysis::of(kernel);
            times.extend(median(|| {
                let start = Instant::now();
                let estimate = Estimate::of(&analysis, &Given::default());
                estimate.ok().map(|_| start.elapsed())
            }));
        }
        times.sort();
        println!(
            "  grid {:<12} {} kernels, median {:.1?}, worst {:.1?}",
            grid.unwrap_or("assumed"),
            times.len(),
            times[times.len() / 2],
            times[times.len() - 1]
        );
    }
}
