//! Finds, runs and cancels other programs.

mod capture;
mod cleanup;
mod find;
mod groups;
mod run;
mod start_folder;

pub use self::capture::Printed;
pub use self::cleanup::{clean_up_on_signals, finish, scratch_folder};
pub use self::find::{absolute_path_variable, cuda_tools, llvm_tools, named_tool};
pub use self::run::{Cancel, ToolError, complaint, run, run_showing};
pub use self::start_folder::{remember_start_folder, return_to_start_folder};
