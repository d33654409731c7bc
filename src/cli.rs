//! Arguments, and the wiring of each command.

mod args;
mod batch;
mod check;
mod explore;
mod kernels;
mod manual;
mod run;
mod stderr;
mod sweep;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

pub use self::args::Cli;
use self::args::Command;
use self::batch::{Answer, DumpFormat};
pub use self::explore::demo;
use crate::config::Config;
use crate::explain::findings::Listed;
use crate::process;
use crate::report::explain;

/// The exit code after an error. As with diff and grep, 0 means yes and 1 means no.
const EXIT_ERROR: u8 = 2;

pub fn main() -> ExitCode {
    let result = run(Cli::parse());
    process::finish();
    match result {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::FAILURE,
        Ok(Answer::Unknown) => ExitCode::from(EXIT_ERROR),
        // The reader has seen enough, as in `cubinscope dump FILE | head`.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            stderr::complain(&describe(&error));
            ExitCode::from(EXIT_ERROR)
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// The context, such as a file's name, and then the error. The library's messages include their
/// own causes, so the rest of the chain would only repeat them.
fn describe(error: &anyhow::Error) -> String {
    match error.chain().nth(1) {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    }
}

/// Runs the command. One that asks no question answers yes.
fn run(cli: Cli) -> anyhow::Result<Answer> {
    process::clean_up_on_signals(crate::tui::terminal::restore_for_good)?;
    match cli.command.unwrap_or(Command::View(cli.view)) {
        Command::Check(args) => return check::run(&args),
        Command::Diff(diff) => return batch::diff(&diff),
        Command::Find(find) => return batch::find(&find),
        Command::View(view) => explore::run(view, &Config::load()?)?,
        Command::Run(args) => run::run(args, &Config::load()?)?,
        Command::Sweep(args) => sweep::run(args, &Config::load()?)?,
        Command::Summary { input, json } => batch::summary(&input, json)?,
        Command::Overview { input, json } => batch::overview(&input, json)?,
        Command::Gpus => io::stdout().write_all(crate::report::gpus::table().as_bytes())?,
        Command::Hot { input, json } => batch::hot(&input, json)?,
        Command::Dump {
            input,
            json,
            dot,
            leftovers,
        } => {
            let format = if json {
                DumpFormat::Json
            } else if dot {
                DumpFormat::Dot
            } else {
                DumpFormat::Text(Listed::with_leftovers_if(leftovers))
            };
            batch::dump(&input, format)?;
        }
        Command::Explain { kind } => {
            let text = kind.map_or_else(explain::index, explain::page);
            io::stdout().write_all(text.as_bytes())?;
        }
        Command::Completions { shell } => {
            // clap_complete panics if a write fails, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cubinscope", &mut script);
            io::stdout().write_all(&script)?;
        }
        Command::Man => io::stdout().write_all(manual::page()?.as_bytes())?,
    }
    Ok(Answer::Yes)
}
