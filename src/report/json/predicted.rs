//! What is predicted of one warp's execution of an instruction. None of it uses a measurement.

use serde::{Serialize, Serializer};

use crate::analysis::Analysis;
use crate::analysis::schedule::bounds;
use crate::analysis::values::lanes::{Memory, Prediction};
use crate::model::{InstId, PipeCycles};
use crate::words;

#[derive(Serialize)]
pub struct Predictions {
    pipes: Option<Pipes>,
    diverges: Option<bool>,
    predicted: Option<Predicted>,
}

impl Predictions {
    pub fn of(analysis: &Analysis, at: InstId) -> Predictions {
        let uniformity = analysis.uniformity();
        Predictions {
            pipes: bounds::of_inst(analysis, &analysis.lanes, at).map(Pipes),
            diverges: uniformity.and_then(|it| it.may_diverge(analysis, at)),
            predicted: Predicted::of(analysis, at),
        }
    }
}

/// The cycles of each pipe that has any.
pub struct Pipes(pub PipeCycles);

impl Serialize for Pipes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.busy().map(|(pipe, cycles)| (pipe.name(), cycles)))
    }
}

#[derive(Serialize)]
struct Predicted {
    sectors: Option<Mean>,
    ideal_sectors: Option<Mean>,
    wavefronts: Option<Mean>,
    ideal_wavefronts: Option<Mean>,
    assumes: Vec<String>,
    message: String,
}

impl Predicted {
    fn of(analysis: &Analysis, at: InstId) -> Option<Predicted> {
        let lanes = &analysis.lanes;
        let global = lanes.at(at, Memory::Global);
        let shared = lanes.at(at, Memory::Shared);
        global.or(shared)?;
        Some(Predicted {
            sectors: global.map(Prediction::actual).map(Mean),
            ideal_sectors: global.map(Prediction::ideal).map(Mean),
            wavefronts: shared.map(Prediction::actual).map(Mean),
            ideal_wavefronts: shared.map(Prediction::ideal).map(Mean),
            assumes: words::lanes::assumptions(analysis, at),
            message: words::lanes::costs(analysis, at).join("; "),
        })
    }
}

/// Written as an integer where it is one, and else with two decimals.
struct Mean(f64);

impl Serialize for Mean {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.fract() == 0.0 {
            serializer.serialize_u32(self.0 as u32)
        } else {
            serializer.serialize_f64((self.0 * 100.0).round() / 100.0)
        }
    }
}
