//! The command `sweep`, in the explorer or as text.

use std::io::{self, IsTerminal};

use anyhow::{anyhow, ensure};

use super::batch::print;
use super::{args, explore, kernels};
use crate::config::Config;
use crate::load::{Entry, LoadError, Loader, Sweep};
use crate::report::batch;
use crate::report::subject::Subject;
use crate::report::sweep::{self, Build};
use crate::rules::Rank;
use crate::session::{Input, Settings};

pub fn run(args: args::Sweep, config: &Config) -> anyhow::Result<()> {
    let name = args.file.display().to_string();
    if args.file.is_dir() {
        let has_nothing_to_build = args.defines.is_empty() && args.max_registers.is_empty();
        ensure!(
            has_nothing_to_build,
            "{name}: the builds in a folder are only ranked; -D and --max-registers need a .cu file"
        );
    } else {
        ensure!(
            args.file.extension().is_some_and(|it| it == "cu"),
            "{name}: expected a .cu file to build, or a folder of builds"
        );
    }
    let mut options = args
        .choice
        .options(&args.file, &args.compiler_flags, config)?;
    options.sweep = Some(Sweep::of(&args.defines, &args.max_registers).map_err(|it| anyhow!(it))?);
    if !args.json && io::stdout().is_terminal() {
        let settings = Settings {
            patterns: args.choice.kernel,
            watch: !args.look.no_watch,
            ..Settings::of(Input::Path(args.file), options)
        };
        return explore::start(settings, explore::preferences(&args.look, config)?, name);
    }
    kernels::lend_loader(&options, |loader| {
        let module = kernels::open(loader, &args.file)?;
        let mut chosen = kernels::select(&module, &args.choice.kernel, &args.file)?;
        chosen.retain(|it| module.is_newest(it));
        let digest = |loader: &Loader, entry: &Entry| {
            Ok(Build::of(
                entry,
                Subject::read(loader, entry, Rank::Leftover),
                args.json,
            ))
        };
        let mut builds = Vec::new();
        batch::for_each(&chosen, loader, digest, |build| {
            builds.push(build);
            Ok::<_, LoadError>(())
        })?;
        print(match args.json {
            true => sweep::json_lines(&module.name, &builds, &module.failed_builds),
            false => sweep::text(&builds, &module.failed_builds),
        })
    })
}
