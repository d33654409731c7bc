//! For the readers of files that lie beside an input. Zero bytes cut the fuzzer's input into the files that `FILES` names,
//! in the working folder, and then the inputs that `OPEN` names are read.
#![no_main]

use std::path::Path;
use std::sync::Arc;

use cubinscope::analysis::Analysis;
use cubinscope::explain::timeline::Stretch;
use cubinscope::load::{Cache, Field, LaunchEdits, Loader, Options, Project};
use cubinscope::process::Cancel;

fn names(variable: &str) -> Vec<String> {
    let names = std::env::var(variable).unwrap();
    names.split(' ').map(String::from).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut contents = bytes.split(|&it| it == 0);
    for name in names("FILES") {
        std::fs::write(name, contents.next().unwrap_or_default()).unwrap();
    }
    let project_file = Path::new(Project::FILE_NAME);
    let options = Options {
        project: Project::read(project_file).ok().map(Arc::new),
        ..Options::default()
    };
    let loader = Loader {
        options: &options,
        cache: &Cache::default(),
        cancel: &Cancel::default(),
        progress: &|_| {},
    };
    let modules = names("OPEN").into_iter();
    let modules = modules.filter_map(|it| loader.open(Path::new(&it), &mut Vec::new()).ok());
    for entry in modules.flat_map(|it| it.kernels) {
        let (Ok(kernel), Ok(profile)) = (loader.read(&entry), loader.profile(&entry)) else {
            continue;
        };
        if let Some(waves) = profile.and_then(|it| it.waves.clone()) {
            let analysis = Analysis::of(kernel);
            for at in analysis.kernel.insts.indices() {
                Stretch::around(&analysis, &waves, at);
            }
        }
    }
    if options.project.is_some() {
        let mut edits = LaunchEdits::default();
        edits.set(Field::Grid, "4,2").unwrap();
        edits.set(Field::Parameter(1), "7").unwrap();
        if edits.save(project_file, "k", &[]).is_ok() {
            Project::read(project_file)
                .expect("a file that was read is still read once it is saved");
        }
    }
});
