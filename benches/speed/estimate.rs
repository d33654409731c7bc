//! How long an estimate of time takes, for each kernel of a file or a folder, and for grids of very different sizes.

use std::time::{Duration, Instant};

use cubinscope::analysis::Analysis;
use cubinscope::estimate::{Estimate, Given};
use walkdir::WalkDir;

use crate::support::read;

const GRIDS: [Option<&str>; 4] = [None, Some("1"), Some("1024,1024"), Some("2000000000")];

pub fn each_kernel_of(path: &str) {
    let mut times: [Vec<(Duration, String)>; GRIDS.len()] = Default::default();
    let entries = WalkDir::new(path).into_iter().map(Result::unwrap);
    for file in entries.filter(|it| it.path().extension() == Some("cubin".as_ref())) {
        for mut kernel in read(std::fs::read(file.path()).unwrap()).unwrap() {
            for (grid, times) in GRIDS.iter().zip(&mut times) {
                kernel.resources.grid = grid.map(|it| it.parse().unwrap());
                // Each is the first estimate of its analysis, as after a save.
                let analysis = Analysis::of(kernel.clone());
                let start = Instant::now();
                if Estimate::of(&analysis, &Given::default()).is_ok() {
                    let name = format!("{} of {}", kernel.name, file.file_name().display());
                    times.push((start.elapsed(), name));
                }
            }
        }
    }
    for (grid, mut times) in GRIDS.into_iter().zip(times) {
        times.sort();
        let percentile = |percent: usize| &times[(times.len() - 1) * percent / 100];
        println!(
            "  grid {:<12} {} kernels, median {:.1?}, p99 {:.1?}, worst {:.1?} ({})",
            grid.unwrap_or("assumed"),
            times.len(),
            percentile(50).0,
            percentile(99).0,
            percentile(100).0,
            percentile(100).1
        );
    }
}
