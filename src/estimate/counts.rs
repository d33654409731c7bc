//! How often a warp runs each basic block, takes each edge and goes round each loop, in the mean.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::launch::Launch;
use super::survey::{STEP_BUDGET, Survey};
use super::walk::{Code, Target};
use crate::analysis::Analysis;
use crate::analysis::flow::structure::LoopKind;
use crate::model::{BlockId, LoopId, Profile};

const MOST_STEPS_OF_A_WARP: usize = 200_000;

/// How often lanes go from a block to each of its targets, in the order of the targets.
type Edges = SmallVec<[(Target, f64); 2]>;

pub struct Counts<'a> {
    pub blocks: IndexVec<BlockId, f64>,
    pub edges: IndexVec<BlockId, Edges>,
    /// The iterations for each entry.
    pub trips: IndexVec<LoopId, f64>,
    /// The branches that were guessed.
    pub guessed: Vec<BlockId>,
    /// Some branch went by a parameter.
    pub follows_parameters: bool,
    /// How often the first warp that was followed ran each block.
    of_first_warp: Vec<f64>,
    /// A block whose call was not always followed.
    pub passed_over: Option<BlockId>,
    /// The report that the counts are from.
    pub profile: Option<&'a Profile>,
}

impl<'a> Counts<'a> {
    /// `warps` are those of all the launches that the profile adds up.
    pub fn measured(code: &Code, profile: &'a Profile, warps: f64) -> Counts<'a> {
        let blocks = code.analysis.cfg.blocks.iter();
        let runs = blocks.map(|it| profile.at(it.insts.start).executed.unwrap_or(0) as f64 / warps);
        Counts {
            profile: Some(profile),
            ..Counts::of_blocks(code, runs.collect())
        }
    }

    /// Follows warps from all over the grid by their own branch conditions.
    pub fn by_walking(code: &Code, launch: &Launch) -> Counts<'a> {
        let mut survey = Survey::new(code, &code.for_branches);
        let mut warp = code.new_warp(launch);
        let mut followed = 0.0;
        let mut of_first_warp = None;
        for index in followed_blocks(launch) {
            // Warps of one block can have different roles, so a block counts whole or not at all.
            let warps = launch.warps_per_block();
            let mut of_last_warp = Vec::new();
            for number in [0, warps - 1]
                .into_iter()
                .take(warps as usize)
                .chain(1..warps - 1)
            {
                let (before, steps_before) = (survey.runs.clone(), survey.steps);
                survey.follow(
                    &mut warp,
                    index,
                    number,
                    MOST_STEPS_OF_A_WARP / warps as usize,
                );
                followed += 1.0;
                let own: Vec<f64> = survey
                    .runs
                    .iter()
                    .zip(before)
                    .map(|(now, before)| now - before)
                    .collect();
                of_first_warp.get_or_insert_with(|| own.clone());
                let is_long = (survey.steps - steps_before) * warps as usize > STEP_BUDGET / 2;
                // Where that takes long, and the first and the last go alike, those between are taken to.
                if number == warps - 1
                    && is_long
                    && own == of_last_warp
                    && code.analysis.roles().all.is_empty()
                {
                    let between = f64::from(warps - 2);
                    survey
                        .runs
                        .iter_mut()
                        .zip(own)
                        .for_each(|(all, own)| *all += between * own);
                    survey.steps = STEP_BUDGET;
                    followed += between;
                    break;
                }
                of_last_warp = own;
            }
            if survey.steps > STEP_BUDGET / 2 {
                break;
            }
        }
        let guessed = survey
            .is_guessed
            .indices()
            .filter(|&it| survey.is_guessed[it])
            .collect();
        let runs = survey.runs.iter().map(|runs| runs / followed);
        Counts {
            guessed,
            follows_parameters: survey.follows_parameters,
            of_first_warp: of_first_warp.unwrap_or_default(),
            passed_over: survey.passed_over,
            ..Counts::of_blocks(code, runs.collect())
        }
    }

    /// Whether following the warps of another launch gives other counts. The first warp mostly tells.
    pub fn differ_in(&self, code: &Code, launch: &Launch) -> bool {
        let mut survey = Survey::new(code, &code.for_branches);
        let most_steps = MOST_STEPS_OF_A_WARP / launch.warps_per_block() as usize;
        for index in followed_blocks(launch).take(1) {
            survey.follow(&mut code.new_warp(launch), index, 0, most_steps);
        }
        survey.runs.raw != self.of_first_warp
            || Counts::by_walking(code, launch).blocks != self.blocks
    }

    fn of_blocks(code: &Code, blocks: IndexVec<BlockId, f64>) -> Counts<'a> {
        let (cfg, loops) = (&code.analysis.cfg, &code.analysis.loops);
        let mut counts = Counts {
            edges: solve_edges(code, &blocks),
            blocks,
            trips: IndexVec::new(),
            guessed: Vec::new(),
            follows_parameters: false,
            of_first_warp: Vec::new(),
            passed_over: None,
            profile: None,
        };
        for (id, a_loop) in loops.all.iter_enumerated() {
            let outside = cfg.blocks[a_loop.header]
                .preds
                .iter()
                .filter(|&&it| !loops.contains(id, it));
            let entries: f64 = outside
                .map(|&it| counts.edge(it, Some(a_loop.header)))
                .sum();
            let runs = counts.blocks[a_loop.header];
            counts.trips.push(if entries > 0.0 {
                (runs / entries).max(1.0)
            } else {
                runs.max(1.0)
            });
        }
        counts
    }

    pub fn edge(&self, from: BlockId, to: Target) -> f64 {
        count_of(&self.edges[from], to).unwrap_or(0.0)
    }

    /// Whether the kernel has loops that do work, and none of them runs.
    pub fn skips_all_loops(&self, analysis: &Analysis) -> bool {
        let structure = &analysis.structure;
        let mut loops = analysis.loops.all.iter().zip(&structure.bodies);
        structure.main_loop.is_some()
            && !loops.any(|(it, body)| body.kind == LoopKind::Work && self.blocks[it.header] > 0.0)
    }

    /// The instructions that a warp runs.
    pub fn instructions(&self, code: &Code) -> f64 {
        let blocks = code.analysis.cfg.blocks.iter().zip(&self.blocks);
        blocks
            .map(|(block, runs)| block.insts.len() as f64 * runs)
            .sum()
    }
}

fn followed_blocks(launch: &Launch) -> impl Iterator<Item = [u32; 3]> {
    /// Where the blocks lie along each axis, as fractions of it.
    const PLACES: [[f64; 3]; 3] = [[0.5, 0.5, 0.5], [0.17, 0.83, 0.17], [0.83, 0.17, 0.83]];
    let sizes = launch.grid.sizes();
    let places = PLACES.iter().take(launch.grid.blocks() as usize);
    places.map(move |place| [0, 1, 2].map(|axis| (f64::from(sizes[axis]) * place[axis]) as u32))
}

/// Works the edges out from the blocks. Where a warp diverges it takes both, so what leaves a block can
/// be more than its count, and a block with a single way in tells the most.
fn solve_edges(code: &Code, runs: &IndexVec<BlockId, f64>) -> IndexVec<BlockId, Edges> {
    let (cfg, loops) = (&code.analysis.cfg, &code.analysis.loops);
    let mut edges = index_vec![Edges::new(); runs.len()];
    for &from in cfg.order.iter().filter(|&&it| runs[it] > 0.0) {
        let (taken, not_taken) = code.targets(from);
        let targets: Vec<Target> = taken.iter().copied().chain(not_taken).collect();
        if let [only] = targets[..] {
            edges[from].push((only, runs[from]));
            continue;
        }
        let told_by = |target: Target| {
            let to = target?;
            let others = cfg.blocks[to]
                .preds
                .iter()
                .filter(|&&it| it != from && runs[it] > 0.0);
            let known = others.map(|&other| count_of(&edges[other], target));
            let is_entry = loops
                .innermost(to)
                .is_some_and(|id| !loops.contains(id, from));
            let rest = known.sum::<Option<f64>>().map(|others| runs[to] - others);
            // A loop is taken to be entered whenever it can be.
            rest.or((is_entry || runs[to] == 0.0).then_some(runs[to]))
                .map(|it| it.clamp(0.0, runs[from]))
        };
        let told: Vec<Option<f64>> = targets.iter().map(|&it| told_by(it)).collect();
        let left = (runs[from] - told.iter().flatten().sum::<f64>()).max(0.0);
        let untold = told.iter().filter(|it| it.is_none()).count() as f64;
        let counts = told.iter().map(|it| it.unwrap_or(left / untold));
        edges[from] = targets.into_iter().zip(counts).collect();
        edges[from].sort_by_key(|&(target, _)| target);
        // The block after a guarded jump can be one of its targets too.
        edges[from].dedup_by_key(|&mut (target, _)| target);
    }
    edges
}

fn count_of(edges: &Edges, to: Target) -> Option<f64> {
    let position = edges
        .binary_search_by_key(&to, |&(target, _)| target)
        .ok()?;
    Some(edges[position].1)
}
