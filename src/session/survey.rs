//! Fills the list of kernels in the background: their figures, and their matches of a search.
//!
//! One job works for a short while on the most urgent kernels, reports, and ends. The next job is
//! chosen afresh, so the work follows the user through the list.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::message::Outcome;
use super::state::Session;
use crate::estimate::{Digest, Estimate, Given};
use crate::explain::figures::Figures;
use crate::load::{Cache, Entry, Loader, Search};
use crate::rules::Checked;

/// More kernels than one job gets through.
pub const MAX_QUEUE: usize = 4096;
/// For one run of nvdisasm: enough to repay its start, and few enough to bound memory.
const BATCH_INSTRUCTIONS: usize = 100_000;
/// A job starts no batch after this long.
const TURN: Duration = Duration::from_millis(100);
const TURN_WITH_TOOL: Duration = Duration::from_secs(1);

/// What the list of kernels lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    FiguresInView,
    Matches,
    OtherFigures,
}

/// The kernels that one job works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stage {
    pub need: Need,
    /// Kernels that nvdisasm has to read take many times as long, so they wait for the others.
    pub needs_tool: bool,
}

/// The most urgent first.
#[rustfmt::skip]
pub const STAGES: [Stage; 6] = [
    Stage { need: Need::FiguresInView, needs_tool: false },
    Stage { need: Need::Matches, needs_tool: false },
    Stage { need: Need::FiguresInView, needs_tool: true },
    Stage { need: Need::Matches, needs_tool: true },
    Stage { need: Need::OtherFigures, needs_tool: false },
    Stage { need: Need::OtherFigures, needs_tool: true },
];

/// A search through all kernels, and how far it has come.
#[derive(Debug)]
pub struct Find {
    pub search: Arc<Search>,
    /// By `Entry::key`, for the kernels that have had their turn.
    pub hits: FxHashMap<u64, Hits>,
}

/// What is kept of a kernel's matches.
#[derive(Clone, Copy, Debug)]
pub struct Hits {
    pub count: usize,
    pub first_addr: Option<u32>,
    /// Some or all of the kernel could not be read, so more may match.
    pub is_partial: bool,
}

/// What a job has learnt of one kernel.
pub enum Learnt {
    /// `None` for a kernel that cannot be read.
    Figures(Option<Figures>, Option<Box<Digest>>),
    Hits(Hits),
}

/// The work of one job.
pub struct Survey {
    pub stage: Stage,
    /// What to search for. With `None`, the job works out figures.
    pub search: Option<Arc<Search>>,
    pub queue: Vec<Arc<Entry>>,
}

impl Survey {
    /// Works on the first kernels of the queue, on all cores. The results are by `Entry::key`.
    pub fn run(&self, loader: &Loader) -> Vec<(u64, Learnt)> {
        let turn = if self.stage.needs_tool {
            TURN_WITH_TOOL
        } else {
            TURN
        };
        let started = Instant::now();
        self.batches()
            .into_iter()
            .take_while(|_| started.elapsed() < turn && !loader.cancel.is_cancelled())
            .par_bridge()
            .flat_map_iter(|batch| self.run_batch(batch, loader))
            .collect()
    }

    /// Kernels of one cubin share a run of the tool. Any other kernel is a batch of its own.
    fn batches(&self) -> Vec<&[Arc<Entry>]> {
        let mut batches = Vec::new();
        let mut start = 0;
        let mut instructions = 0;
        for (position, entry) in self.queue.iter().enumerate() {
            instructions += entry.size;
            let next = self.queue.get(position + 1);
            let shares_run = self.stage.needs_tool
                && instructions < BATCH_INSTRUCTIONS
                && next.is_some_and(|next| next.module == entry.module);
            if !shares_run {
                batches.push(&self.queue[start..=position]);
                start = position + 1;
                instructions = 0;
            }
        }
        batches
    }

    fn run_batch(&self, batch: &[Arc<Entry>], loader: &Loader) -> Vec<(u64, Learnt)> {
        // nvdisasm's text is kept only for the rows in view, which the user may open next. That of
        // a whole library would take gigabytes.
        let own_cache = Cache::default();
        let loader = Loader {
            cache: match self.stage.need {
                Need::FiguresInView => loader.cache,
                Need::Matches | Need::OtherFigures => &own_cache,
            },
            ..*loader
        };
        // Where the tool fails on the batch, it is not tried again on each kernel.
        let is_prepared = loader.prepare(batch).is_ok();
        let mut results = Vec::new();
        for entry in batch {
            if loader.cancel.is_cancelled() {
                break;
            }
            let learnt = match &self.search {
                Some(search) if is_prepared => Learnt::Hits(hits(&loader, entry, search)),
                Some(_) => Learnt::Hits(Hits::UNREADABLE),
                None if is_prepared => {
                    figures(&loader, entry).unwrap_or(Learnt::Figures(None, None))
                }
                None => Learnt::Figures(None, None),
            };
            results.push((entry.key, learnt));
        }
        results
    }
}

impl Hits {
    const UNREADABLE: Hits = Hits {
        count: 0,
        first_addr: None,
        is_partial: true,
    };
}

fn hits(loader: &Loader, entry: &Entry, search: &Search) -> Hits {
    let Ok(found) = loader.find(entry, search) else {
        return Hits::UNREADABLE;
    };
    Hits {
        count: found.matches.len(),
        first_addr: found.matches.first().map(|first| first.addr),
        is_partial: found.is_partial,
    }
}

fn figures(loader: &Loader, entry: &Entry) -> Option<Learnt> {
    let kernel = loader.read(entry).ok()?;
    // The user may have opened a kernel meanwhile, and is waiting for this core.
    if loader.cancel.is_cancelled() {
        return None;
    }
    let analyse = || {
        let checked = Checked::without_leftovers(kernel);
        let estimate = entry
            .configuration
            .as_ref()
            .and_then(|_| Estimate::of(&checked, &Given::default()).ok());
        Learnt::Figures(
            Some(Figures::of(&checked)),
            estimate.map(|it| Box::new(Digest::of(&it))),
        )
    };
    loader.cancel.interrupting(analyse).ok()
}

impl Session {
    /// Sets what `survey` searches the kernels for.
    pub fn set_search(&mut self, search: Option<Search>) {
        self.jobs.survey.stop();
        self.survey_stage = STAGES[0];
        self.find = search.map(|search| Find {
            search: Arc::new(search),
            hits: FxHashMap::default(),
        });
    }

    /// `None` until the kernel has been searched.
    pub fn hits(&self, entry: &Entry) -> Option<Hits> {
        self.find.as_ref()?.hits.get(&entry.key).copied()
    }

    /// Whether a survey has yet to do this for the kernel.
    pub fn lacks(&self, need: Need, entry: &Entry) -> bool {
        match need {
            Need::FiguresInView | Need::OtherFigures => !self.figures.contains_key(&entry.key),
            Need::Matches => self.find.is_some() && self.hits(entry).is_none(),
        }
    }

    /// Starts on the most urgent of the list's needs, unless the user waits for another job.
    /// `wanted` gives the kernels for each need. A survey that is less urgent is given up.
    pub fn survey<'a, Kernels>(&mut self, wanted: impl Fn(Need) -> Kernels)
    where
        Kernels: Iterator<Item = &'a Arc<Entry>>,
    {
        if self.jobs.open.is_running() || (self.jobs.load.is_running() && !self.is_growing) {
            return;
        }
        for stage in STAGES {
            if self.jobs.survey.is_running() && self.survey_stage == stage {
                return;
            }
            let queue: Vec<Arc<Entry>> = wanted(stage.need)
                .filter(|entry| self.lacks(stage.need, entry))
                .filter(|entry| entry.needs_tool(&self.settings().options) == stage.needs_tool)
                .take(MAX_QUEUE)
                .cloned()
                .collect();
            if !queue.is_empty() {
                return self.start_survey(stage, queue);
            }
        }
    }

    fn start_survey(&mut self, stage: Stage, queue: Vec<Arc<Entry>>) {
        let search = match &self.find {
            Some(find) if stage.need == Need::Matches => Some(find.search.clone()),
            _ => None,
        };
        let survey = Survey {
            stage,
            search,
            queue,
        };
        let worker = self.worker.clone();
        self.survey_stage = stage;
        self.jobs.survey.start(move |cancel| {
            let results = worker.with_loader(cancel, |loader| survey.run(loader));
            worker.report(cancel, Outcome::Surveyed(results));
        });
    }

    /// Whether the kernels that the survey has yet to do can only be read by nvdisasm.
    pub fn rest_needs_tool(&self) -> bool {
        self.survey_stage.needs_tool && self.survey_stage.need != Need::FiguresInView
    }
}
