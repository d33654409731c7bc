//! The input as it is rebuilt, and its kernels analysed on demand, off the UI thread.
//!
//! The [`Session`] lives on the UI thread. It starts jobs, each on a thread of its own. A job
//! answers with a [`Message`], which the owner of the session hands back to `Session::handle`.
//! That may give an [`Update`], which the owner then shows.
//!
//! `state` holds the session and what its owner can ask of it, `replies` what it does with each
//! message, and `worker` the jobs themselves. `survey` is the job that fills the list of kernels.

mod analysed;
mod follow;
mod jobs;
mod message;
mod program;
mod replies;
mod settings;
mod state;
mod survey;
mod triggers;
mod worker;

pub use self::analysed::{Analysed, Comparison, Shown};
pub use self::message::{Message, Update};
pub use self::program::{Program, Run};
pub use self::settings::{Input, Settings};
pub use self::state::{Baseline, Build, Session};
pub use self::survey::{Find, Hits, Need};
