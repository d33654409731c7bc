//! The cubins of tests/fixtures/decoder/cubins.a.zst, and what nvdisasm printed for them. The listings are
//! read here, with none of the program's own parsers.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use cubinscope::model::Target;
use object::read::archive::ArchiveFile;

use crate::support::fixture;

pub struct Cubin {
    /// `control.sm_90a.O3`
    pub name: String,
    pub target: Target,
    pub bytes: Vec<u8>,
    pub listing: String,
    pub kernels: Vec<PrintedKernel>,
}

#[derive(Default)]
pub struct PrintedKernel {
    pub name: String,
    pub lines: Vec<PrintedLine>,
    /// The address of each label and subroutine.
    pub labels: BTreeMap<String, u32>,
}

pub struct PrintedLine {
    pub addr: u32,
    pub text: String,
    /// What stands between `(*"` and `"*)`.
    pub note: String,
    pub word: u128,
}

pub static CUBINS: LazyLock<Vec<Cubin>> = LazyLock::new(|| {
    let packed = std::fs::File::open(fixture("decoder/cubins.a.zst")).unwrap();
    let archive = zstd::decode_all(packed).unwrap();
    let mut files = BTreeMap::new();
    for member in ArchiveFile::parse(&*archive).unwrap().members() {
        let member = member.unwrap();
        let name = str::from_utf8(member.name()).unwrap();
        files.insert(name, member.data(&*archive).unwrap());
    }
    let mut cubins = Vec::new();
    for (file, bytes) in &files {
        if let Some(name) = file.strip_suffix(".cubin") {
            let listing = str::from_utf8(files[&*format!("{name}.sass")]).unwrap();
            cubins.push(Cubin::new(name, bytes, listing));
        }
    }
    cubins
});

pub fn cubin(name: &str) -> &'static Cubin {
    CUBINS.iter().find(|cubin| cubin.name == name).unwrap()
}

/// The last major version of CUDA that knows a chip. CUDA 13 has dropped Volta, and calls sm_101 sm_110.
pub fn newest_toolkit(target: Target) -> u8 {
    match target.sm() {
        Some(70 | 72 | 101) => 12,
        _ => 13,
    }
}

impl Cubin {
    pub fn new(name: &str, bytes: &[u8], listing: &str) -> Cubin {
        Cubin {
            name: name.into(),
            target: Target::parse(name.split('.').nth(1).unwrap()).unwrap(),
            bytes: bytes.into(),
            listing: listing.into(),
            kernels: printed_kernels(listing),
        }
    }

    pub fn kernel(&self, name: &str) -> &PrintedKernel {
        self.kernels.iter().find(|it| it.name == name).unwrap()
    }

    /// The cubin with other words in place of some lines of one kernel.
    pub fn with_words(&self, kernel: &str, changes: &[(&PrintedLine, u128)]) -> Vec<u8> {
        let lines = &self.kernel(kernel).lines;
        let code: Vec<u8> = lines.iter().flat_map(|it| it.word.to_le_bytes()).collect();
        let start = memchr::memmem::find(&self.bytes, &code).unwrap();
        let mut bytes = self.bytes.clone();
        for (line, word) in changes {
            bytes[start + line.addr as usize..][..16].copy_from_slice(&word.to_le_bytes());
        }
        bytes
    }

    pub fn lines(&self) -> impl Iterator<Item = &PrintedLine> {
        self.kernels.iter().flat_map(|kernel| &kernel.lines)
    }
}

fn printed_kernels(listing: &str) -> Vec<PrintedKernel> {
    let mut kernels: Vec<PrintedKernel> = Vec::new();
    let first_code = listing.find(".section .text.").unwrap();
    let mut rows = listing[first_code..].lines().map(str::trim);
    while let Some(row) = rows.next() {
        if let Some(rest) = row.strip_prefix(".section .text.") {
            kernels.push(PrintedKernel {
                name: rest.split(',').next().unwrap().into(),
                ..PrintedKernel::default()
            });
        } else if row.starts_with(".section ") {
            break;
        } else if let Some(label) = row.strip_suffix(':') {
            let kernel = kernels.last_mut().unwrap();
            let addr = kernel.lines.last().map_or(0, |line| line.addr + 16);
            kernel.labels.insert(label.into(), addr);
        } else if let Some(mut line) = printed_line(row) {
            line.word = encoding_in(rows.next().unwrap()) << 64 | encoding_in(row);
            kernels.last_mut().unwrap().lines.push(line);
        }
    }
    kernels
}

/// Reads `/*00a0*/ STL [R1], R2 (*"SpillRefill"*);`, and leaves the word zero.
pub fn printed_line(row: &str) -> Option<PrintedLine> {
    let (addr, rest) = row.trim_start().strip_prefix("/*")?.split_once("*/")?;
    let (statement, _) = rest.split_once(';')?;
    let (text, note) = statement.split_once("(*\"").unwrap_or((statement, ""));
    let words: Vec<&str> = text.split_ascii_whitespace().collect();
    Some(PrintedLine {
        addr: u32::from_str_radix(addr, 16).ok()?,
        // `+INF` and the like end in a space.
        text: words.join(" ").replace(" ,", ","),
        note: note.trim_end().trim_end_matches("\"*)").into(),
        word: 0,
    })
}

/// The 64 bits at the end of a row: `/* 0x000fe200078e00ff */`.
fn encoding_in(row: &str) -> u128 {
    let (_, digits) = row.rsplit_once("/* 0x").unwrap();
    u128::from_str_radix(digits.trim_end_matches(" */"), 16).unwrap()
}
