//! The command `run`: in the explorer, or once with an overview of each kernel.

use std::io::{self, IsTerminal, Write};
use std::{fs, path};

use anyhow::{Context, ensure};

use super::{args, batch, explore};
use crate::config::Config;
use crate::process::{self, Cancel};
use crate::session::{Input, Program, Settings};

pub fn run(args: args::Run, config: &Config) -> anyhow::Result<()> {
    let scratch = process::scratch_folder()?;
    let folder = path::absolute(args.keep.as_deref().unwrap_or(scratch.path()))?;
    fs::create_dir_all(&folder).with_context(|| folder.display().to_string())?;
    let name = args.command.join(" ");
    let program = Program {
        words: args.command,
        folder: folder.clone(),
    };
    let options = args.choice.options(".".as_ref(), &[], config)?;
    if io::stdout().is_terminal() {
        let settings = Settings {
            patterns: args.choice.kernel,
            watch: !args.look.no_watch,
            program: Some(program),
            ..Settings::of(Input::Path(folder), options)
        };
        return explore::start(settings, explore::preferences(&args.look, config)?, name);
    }
    let mut output = Vec::new();
    let status = program.run(&Cancel::default(), &mut |so_far| output = so_far.into())?;
    // Nobody may be reading it, which is no reason to withhold the overview.
    let _ = io::stderr().write_all(&output);
    ensure!(status.success(), "{name} failed ({status})");
    batch::overview(
        &args::Input {
            file: folder,
            choice: args.choice,
            compiler_flags: Vec::new(),
        },
        false,
    )
}
