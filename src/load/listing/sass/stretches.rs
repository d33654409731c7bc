//! Cuts a SASS listing into stretches of lines, on all cores, so that its index can pass most at a stroke.

use std::ops::Range;

use rayon::prelude::*;

use super::line;
use crate::load::listing::text::lines;

/// One core takes about this much of the text at a time.
const PIECE_BYTES: usize = 1 << 20;

/// Whole lines, which all start with a comment or of which none does. Nearly every line does.
pub struct Stretch {
    pub bytes: Range<usize>,
    /// How many of the comments are addresses; `None` for lines that start with no comment.
    pub addresses: Option<usize>,
}

pub fn of(text: &str) -> Vec<Stretch> {
    let mut pieces = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let rest = text
            .as_bytes()
            .get(start + PIECE_BYTES..)
            .unwrap_or_default();
        let end = match memchr::memchr(b'\n', rest) {
            Some(line_end) => start + PIECE_BYTES + line_end + 1,
            None => text.len(),
        };
        pieces.push(start..end);
        start = end;
    }
    let pieces = pieces.into_par_iter();
    pieces
        .flat_map_iter(|piece| of_piece(text, piece))
        .collect()
}

fn of_piece(text: &str, piece: Range<usize>) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for (span, line) in lines(&text[piece.clone()]) {
        let bytes = piece.start + span.start..piece.start + span.end;
        let addresses = addresses_in(line::unindented(line).trim_ascii_end());
        match stretches.last_mut() {
            Some(last) if last.addresses.is_some() == addresses.is_some() => {
                last.bytes.end = bytes.end;
                if let Some(count) = &mut last.addresses {
                    *count += addresses.unwrap_or(0);
                }
            }
            _ => stretches.push(Stretch { bytes, addresses }),
        }
    }
    stretches
}

/// 1 for a line that starts with an address, `/*0010*/`, and 0 for one that starts with an
/// encoding, which has a space: `/* 0x... */`. `None` where it starts with no comment.
pub fn addresses_in(line: &str) -> Option<usize> {
    let comment = line.strip_prefix("/*")?;
    Some(if comment.starts_with([' ', '\t']) {
        0
    } else {
        1
    })
}
