//! The configuration of a build: what an autotuner or a sweep varies, and an edit of the kernel does not.

use std::fmt;

use crate::load::hash::content_hash;
use crate::load::listing::text::{before, leading_number};
use crate::model::Declared;

/// Triton tests each pointer and integer for this.
const USUAL_DIVISOR: u32 = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Configuration {
    /// The names and values of a sweep. It has none of the rest but `max_registers`.
    pub defines: Vec<(String, String)>,
    pub warps: Option<u32>,
    pub stages: Option<u32>,
    /// Blocks in a cluster.
    pub ctas: u32,
    pub max_registers: Option<u32>,
    /// Triton does not record a kernel's `constexpr` arguments, so these sizes stand for them.
    pub tile: Vec<u32>,
    /// Whatever else tells builds apart, each as it is shown: types, layouts, hints and options.
    pub variant: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct FailedBuild {
    pub configuration: Configuration,
    /// The compiler's first error.
    pub error: String,
}

impl Configuration {
    /// `4w 3s 128x256x64`
    pub fn brief(&self) -> String {
        self.parts(["w", "s", "c", "r"]).join(" ")
    }

    /// Its defines as nvcc takes them. A Triton build has its tile, so that a grid can go by that.
    pub fn define_flags(&self) -> impl Iterator<Item = String> {
        let tile = ["TILE_M", "TILE_N", "TILE_K"].iter().zip(&self.tile);
        let defines = self
            .defines
            .iter()
            .map(|(name, value)| format!("-D{name}={value}"));
        defines.chain(tile.map(|(name, size)| format!("-D{name}={size}")))
    }

    fn parts(&self, units: [&str; 4]) -> Vec<String> {
        let ctas = (self.ctas > 1).then_some(self.ctas);
        let counts = [self.warps, self.stages, ctas, self.max_registers];
        let mut parts = Vec::from_iter(
            self.defines
                .iter()
                .map(|(name, value)| format!("{name}={value}")),
        );
        for (count, unit) in counts.into_iter().zip(units) {
            if let Some(count) = count {
                parts.push(format!("{count}{unit}"));
            }
        }
        if !self.tile.is_empty() {
            let sizes: Vec<String> = self.tile.iter().map(u32::to_string).collect();
            parts.push(sizes.join("x"));
        }
        parts.extend(self.variant.iter().cloned());
        parts
    }
}

/// `4 warps, 3 stages, 128x256x64`
impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = self.parts([" warps", " stages", " CTAs", " regs at most"]);
        f.write_str(&parts.join(", "))
    }
}

/// M, N and K of the first `tl.dot` in Triton's IR or, with none, the distinct lengths of its `tl.arange`s.
pub fn tile_in(ir: &str) -> Vec<u32> {
    if let Some(shape) = ir.lines().find_map(shape_of_dot) {
        return shape.into();
    }
    let mut lengths = Vec::new();
    for after in ir.split("tt.make_range {end = ").skip(1) {
        if let Some(&length) = leading_sizes(after).first()
            && !lengths.contains(&length)
        {
            lengths.push(length);
        }
    }
    lengths
}

/// The name of each argument of the kernel, and its type and attributes.
fn arguments_in(ir: &str) -> impl Iterator<Item = (&str, &str)> {
    let signature = ir
        .lines()
        .find_map(|line| line.split_once("tt.func public @"));
    let arguments = signature.map_or("", |(_, rest)| rest).split('%').skip(1);
    arguments.filter_map(|it| it.split_once(": "))
}

pub fn declared_in(ir: &str) -> Vec<Declared> {
    let declared = |(name, rest): (&str, &str)| {
        let is_pointer = rest.starts_with("!tt.ptr<");
        Declared {
            name: name.into(),
            is_pointer,
            lacks_hint: (is_pointer || rest.starts_with("i32") || rest.starts_with("i64"))
                && !rest.contains("tt.divisibility"),
        }
    };
    arguments_in(ir).map(declared).collect()
}

/// The types of a kernel's pointers, and the arguments that Triton has not found to be multiples of 16.
/// It compiles a kernel again when either changes.
pub fn signature_in(ir: &str) -> Vec<String> {
    let mut types = Vec::new();
    let mut hinted = 0;
    let mut unaligned = Vec::new();
    for (name, rest) in arguments_in(ir) {
        let element = rest
            .strip_prefix("!tt.ptr<")
            .map(|it| before(before(it, ">"), ","));
        if let Some(element) = element.filter(|it| !types.contains(it)) {
            types.push(element);
        }
        let divisor = rest
            .split_once("tt.divisibility = ")
            .and_then(|(_, it)| leading_number::<u32>(it));
        hinted += usize::from(divisor.is_some());
        match divisor {
            Some(USUAL_DIVISOR) => {}
            Some(divisor) => unaligned.push(format!("{name}%{divisor}")),
            None if element.is_some() || rest.starts_with("i32") || rest.starts_with("i64") => {
                unaligned.push(name.into());
            }
            None => {}
        }
    }
    let mut parts = Vec::new();
    if !types.is_empty() {
        parts.push(types.join("/"));
    }
    match (hinted, &unaligned[..]) {
        (_, []) => {}
        (0, _) => parts.push("no hints".into()),
        _ => parts.push(format!("unaligned {}", unaligned.join("/"))),
    }
    if arguments_in(ir).any(|(_, rest)| rest.contains("tt.pointer_range")) {
        parts.push("32-bit offsets".into());
    }
    parts
}

/// The layouts that a Gluon kernel states: the first in brief, and a hash of them all. `blocked 4 #3f2a`
pub fn layouts_in(ir: &str) -> Option<String> {
    let definitions = ir
        .lines()
        .filter(|line| line.starts_with('#') && !line.starts_with("#loc"));
    let layouts: Vec<&str> = definitions
        .filter_map(|line| Some(line.split_once(" = #")?.1))
        .collect();
    let (_, first) = layouts
        .iter()
        .find(|it| it.contains('<'))?
        .split_once('.')?;
    let mut brief = before(first, "<").to_string();
    if let Some((_, sizes)) = first.split_once("sizePerThread = [") {
        brief += &format!(" {}", before(sizes, "]").replace(", ", "x"));
    }
    Some(format!("{brief} #{:04x}", content_hash(layouts) as u16))
}

/// Reads `%c = tt.dot %a, %b, %c : tensor<128x64xf16> * tensor<64x256xf16> -> tensor<128x256xf32>`.
fn shape_of_dot(line: &str) -> Option<[u32; 3]> {
    let (_, operands) = line.split_once(" tt.dot")?;
    let (left, right) = operands.split_once(" * tensor<")?;
    let (_, left) = left.split_once("tensor<")?;
    match (&leading_sizes(left)[..], &leading_sizes(right)[..]) {
        (&[.., m, k], &[.., n]) => Some([m, n, k]),
        _ => None,
    }
}

/// 128 and 64 in `128x64xf16`.
fn leading_sizes(text: &str) -> Vec<u32> {
    let words = text.split(['x', ' ']);
    words.map_while(|word| word.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tile_is_the_first_dot_or_else_the_ranges() {
        let range = |end| format!("%0 = tt.make_range {{end = {end} : i32, start = 0 : i32}}\n");
        let ranges = range(64) + &range(1024) + &range(64);
        assert_eq!(tile_in(&ranges), [64, 1024]);
        let dot = "%c = tt.dot %a, %b, %c : tensor<128x32xf16> * tensor<32x256xf16> -> tensor<128x256xf32>";
        assert_eq!(tile_in(&(ranges + dot)), [128, 256, 32]);
        assert_eq!(tile_in("tt.dot * tensor<"), [0; 0]);
    }
}
