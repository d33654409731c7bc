//! Runs `nvdisasm -b` on single words that the built-in decoder refused.

use std::cell::RefCell;
use std::time::Duration;

use super::Tool;
use super::scratch::Scratch;
use crate::load::context::{Context, Failure};
use crate::load::error::LoadError;
use crate::load::listing::sass::line::{self, Address, Line};
use crate::load::listing::text::decode_text;
use crate::model::Target;
use crate::process;

const WORD_BYTES: usize = 16;
const NOP: u128 = 0x000f_c000_0000_0000_0000_0000_0000_7918;
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// A text for each word, with branch targets as if the first lay at address 0.
pub fn disassemble(
    context: &Context,
    target: Target,
    words: &[u128],
) -> Result<Vec<Option<String>>, LoadError> {
    let mut legal: Vec<Option<u128>> = words.iter().copied().map(Some).collect();
    let complaints = RefCell::new(String::new());
    let listing = match run(context, target, &legal, &complaints) {
        Ok(listing) => listing,
        Err(error) => {
            // One illegal word stops all output, but the complaints give the address of each.
            let illegal = illegal_positions(&complaints.borrow());
            if illegal.is_empty() {
                return Err(error);
            }
            for position in illegal {
                if let Some(word) = legal.get_mut(position) {
                    *word = None;
                }
            }
            run(context, target, &legal, &complaints)?
        }
    };
    let mut texts = vec![None; words.len()];
    for line in listing.lines() {
        if let Line::Instruction(found) = line::classify(line)
            && let Some(Address::Offset(addr)) = found.address
            && let Some(Some(_)) = legal.get(addr as usize / WORD_BYTES)
        {
            texts[addr as usize / WORD_BYTES] = Some(found.text.to_owned());
        }
    }
    Ok(texts)
}

/// A NOP stands in for each word that is left out. `complaints` gets what the last copy that failed printed.
fn run(
    context: &Context,
    target: Target,
    words: &[Option<u128>],
    complaints: &RefCell<String>,
) -> Result<String, LoadError> {
    let folder = Scratch::new()?;
    let bytes = words
        .iter()
        .flat_map(|word| word.unwrap_or(NOP).to_le_bytes());
    let path = folder.write("words.bin", bytes.collect::<Vec<u8>>())?;
    let chip = target.to_string().replace("sm_", "SM").replace('f', "");
    let output = context.try_copies(
        Tool::Nvdisasm,
        Some(TIME_LIMIT),
        |command| {
            command.args(["-b", &chip]).arg(&path);
        },
        |copy, output| {
            let said = String::from_utf8_lossy(&output.stderr).into_owned();
            let knows_chip = !illegal_positions(&said).is_empty();
            complaints.replace(said);
            let error = LoadError::ToolFailed {
                tool: copy.display().to_string(),
                complaint: process::complaint(output),
            };
            if knows_chip {
                Failure::Final(error)
            } else {
                Failure::TryNext(error)
            }
        },
    )?;
    Ok(decode_text(output.stdout))
}

/// nvdisasm says `... at address 0x00000120` of each word that it rejects.
fn illegal_positions(complaints: &str) -> Vec<usize> {
    let mut positions = Vec::new();
    for rest in complaints.split("at address 0x").skip(1) {
        let digits = rest
            .split(|c: char| !c.is_ascii_hexdigit())
            .next()
            .unwrap_or_default();
        if let Ok(addr) = usize::from_str_radix(digits, 16) {
            positions.push(addr / WORD_BYTES);
        }
    }
    positions
}
