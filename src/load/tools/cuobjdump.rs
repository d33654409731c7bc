//! Has cuobjdump extract the cubins of a fat binary whose entries are not all known here.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::Tool;
use super::scratch::Scratch;
use crate::load::context::Context;
use crate::load::error::LoadError;
use crate::load::file::{display_name, read_bytes};
use crate::load::listing::text::decode_text;

/// Far below cuobjdump's speed, even on a loaded machine.
const MIN_BYTES_PER_SECOND: u64 = 1_000_000;

/// The cubins, in the order in which cuobjdump numbers them.
pub fn cubins(context: &Context, fat_binary: &[u8]) -> Result<Vec<Vec<u8>>, LoadError> {
    let folder = Scratch::new()?;
    folder.write("input", fat_binary)?;
    let allowance = Duration::from_secs(fat_binary.len() as u64 / MIN_BYTES_PER_SECOND);
    let result = context.run(Tool::Cuobjdump, allowance, |command| {
        command
            .current_dir(folder.path())
            .args(["-xelf", "all", "./input"]);
    });
    folder.check_room()?;
    let output = result?;
    let written = fs::read_dir(folder.path())?.flatten();
    let mut paths: Vec<PathBuf> = written.map(|file| file.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "cubin"));
    // A file's name has its number only where the entry names no source file, but cuobjdump prints
    // the names in order.
    let printed = decode_text(output.stdout);
    paths.sort_by_cached_key(|path| printed.find(&format!(" {}\n", display_name(path))));
    paths.iter().map(|path| read_bytes(path)).collect()
}
