//! Which jobs are running. At most one of each kind runs at a time.

use crate::process::Cancel;

/// The place for one kind of job.
#[derive(Debug, Default)]
pub enum Job {
    #[default]
    Idle,
    Running(Cancel),
}

impl Job {
    pub fn is_running(&self) -> bool {
        matches!(self, Job::Running(_))
    }

    /// Cancels the job if it runs. Whatever it still sends is dropped.
    pub fn stop(&mut self) {
        if let Job::Running(cancel) = self {
            cancel.cancel();
        }
        *self = Job::Idle;
    }

    /// Runs `work` on a new thread, in place of the job of this kind that may still run.
    pub fn start(&mut self, work: impl FnOnce(&Cancel) + Send + 'static) {
        self.stop();
        let cancel = Cancel::default();
        *self = Job::Running(cancel.clone());
        std::thread::spawn(move || work(&cancel));
    }
}

#[derive(Debug, Default)]
pub struct Jobs {
    /// Runs the user's build if need be, and reads the input's list of kernels.
    pub load: Job,
    /// Reads, analyses and compares the kernel to be shown.
    pub open: Job,
    /// Estimates the time of the kernel in view, and of its baseline.
    pub estimate: Job,
    /// Works out figures and matches for the list of kernels. It gives way to loading and opening.
    pub survey: Job,
    /// Runs `Settings::program`, beside all the others.
    pub program: Job,
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.load.stop();
        self.open.stop();
        self.estimate.stop();
        self.survey.stop();
        self.program.stop();
    }
}
