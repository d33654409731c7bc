//! Leaves no child and no temporary file behind, however the program ends.

use std::sync::mpsc;
use std::time::Duration;
use std::{io, thread};

use parking_lot::Mutex;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

use super::groups;

const TIME_TO_RESTORE: Duration = Duration::from_secs(1);

/// The folder that holds all temporary files. It is made when it is first needed.
static SCRATCH_ROOT: Mutex<Option<TempDir>> = Mutex::new(None);

/// Held by the thread that is ending the program, so that no other ends it halfway through.
static EXITING: Mutex<()> = Mutex::new(());

/// A private folder for temporary files. It goes when it is dropped, or when the program ends.
pub fn scratch_folder() -> io::Result<TempDir> {
    let mut root = SCRATCH_ROOT.lock();
    // After the cleaning up, nothing would remove a new folder.
    if groups::is_closed() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    // A cleaner of old temporary files may have removed it.
    root.take_if(|root| !root.path().is_dir());
    let root = match &mut *root {
        Some(root) => root,
        none => none.insert(TempDir::with_prefix("cubinscope-")?),
    };
    TempDir::new_in(root.path())
}

/// Ends every child with its own children, lets no more start, and removes the temporary files.
fn clean_up() {
    groups::close();
    // Dropping a `TempDir` removes it.
    *SCRATCH_ROOT.lock() = None;
}

/// On a signal that ends the program, runs `before`, cleans up, and then lets the signal take
/// effect.
pub fn clean_up_on_signals(before: fn()) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
    thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let _exiting = EXITING.lock();
            // It writes to standard output, which a reader that has stopped can block for ever.
            let (done, wait) = mpsc::channel();
            thread::spawn(move || {
                before();
                let _ = done.send(());
            });
            let _ = wait.recv_timeout(TIME_TO_RESTORE);
            clean_up();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}

/// Cleans up for an ordinary exit. Where a signal is ending the program, this never returns.
pub fn finish() {
    let _exiting = EXITING.lock();
    clean_up();
}
