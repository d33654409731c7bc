use std::process::ExitCode;

fn main() -> ExitCode {
    cubinscope::cli::main()
}
