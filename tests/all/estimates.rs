//! The estimate of time: against cycles worked out on paper, the plain interpreter, and through the commands.

pub mod commands;
pub mod on_paper;
pub mod prices;
pub mod properties;
pub mod scores;

use cubinscope::estimate::{Estimate, Given};
use cubinscope::rules::Checked;

use crate::support::read;

/// A kernel with its launch. A line that starts with no control codes stalls for one cycle.
fn launched(arch: &str, lines: &[String], grid: u32, block: &str) -> Checked {
    let mut listing = format!("code for {arch}\nFunction : k\n");
    for (position, line) in lines.iter().enumerate() {
        let (codes, text) = match line.strip_prefix('[') {
            Some(rest) => rest.split_once(']').unwrap(),
            None => ("B------:R-:W-:-:S01", line.as_str()),
        };
        listing += &format!("[{codes}] /*{:04x}*/ {text} ;\n", 16 * position);
    }
    let mut kernel = read(listing + "......\n").unwrap().remove(0);
    kernel.resources.block_shape = Some(block.parse().unwrap());
    kernel.resources.grid = Some(grid.to_string().parse().unwrap());
    Checked::of(kernel)
}

fn estimate(kernel: &Checked) -> Estimate {
    Estimate::of(kernel, &Given::default()).unwrap()
}
