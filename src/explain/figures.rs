//! The few numbers that sum a kernel up, and how they change from one build to another.

use crate::analysis::registers::liveness::Pressure;
use crate::analysis::registers::occupancy::Occupancy;
use crate::rules::Checked;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Figures {
    pub instructions: usize,
    /// The instructions without the padding, which would hide a small change.
    pub unpadded: usize,
    /// The registers that the compiler allocated.
    pub registers: Option<u32>,
    /// The same with AMD's AGPRs.
    pub all_registers: Option<u32>,
    pub stack_bytes: Option<u32>,
    pub occupancy: Option<Occupancy>,
    /// The rest come from the code, and are `None` where some of it could not be decoded.
    pub peak: Option<Pressure>,
    pub spills: Option<SpillFigures>,
    /// How many findings are notable.
    pub findings: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpillFigures {
    pub store_bytes: u32,
    pub load_bytes: u32,
    /// The most slots that are live at once.
    pub slots: u16,
    /// The input does not mark spills, so they were told from the use of the stack.
    pub is_inferred: bool,
}

impl Figures {
    pub fn of(analysis: &Checked) -> Figures {
        let kernel = &analysis.kernel;
        let is_decoded = kernel.is_decoded();
        let spill_bytes = analysis.spills.bytes(kernel);
        Figures {
            instructions: kernel.insts.len(),
            unpadded: kernel.code().len(),
            registers: kernel.resources.registers,
            all_registers: kernel
                .resources
                .registers
                .map(|it| kernel.target.vector_registers(it, &kernel.resources)),
            stack_bytes: kernel.resources.stack_bytes,
            occupancy: Occupancy::of(analysis),
            peak: is_decoded.then_some(analysis.liveness.peak),
            spills: is_decoded.then(|| SpillFigures {
                store_bytes: spill_bytes.stores,
                load_bytes: spill_bytes.reloads,
                slots: analysis.spills.peak(),
                is_inferred: analysis.spills.is_inferred,
            }),
            findings: is_decoded.then(|| analysis.notable_count()),
        }
    }

    pub fn peak_live(&self) -> Option<u32> {
        Some(self.peak?.live.into())
    }

    /// Stores and reloads together.
    pub fn spill_bytes(&self) -> Option<u32> {
        self.spills
            .map(|spills| spills.store_bytes + spills.load_bytes)
    }
}

/// One figure in two builds. `None` is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FigureChange {
    pub before: Option<u32>,
    pub after: Option<u32>,
}

impl FigureChange {
    /// By how much the figure has grown; `None` where it is the same or unknown.
    pub fn difference(self) -> Option<i64> {
        let difference = i64::from(self.after?) - i64::from(self.before?);
        (difference != 0).then_some(difference)
    }
}

/// The figures by which two builds are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FigureChanges {
    pub registers: FigureChange,
    pub peak: FigureChange,
    pub spill_bytes: FigureChange,
    pub stack_bytes: FigureChange,
    pub instructions: FigureChange,
}

impl FigureChanges {
    pub fn between(old: &Figures, new: &Figures) -> FigureChanges {
        let change = |figure: fn(&Figures) -> Option<u32>| FigureChange {
            before: figure(old),
            after: figure(new),
        };
        FigureChanges {
            registers: change(|it| it.all_registers),
            peak: change(Figures::peak_live),
            spill_bytes: change(Figures::spill_bytes),
            stack_bytes: change(|it| it.stack_bytes),
            instructions: change(|it| Some(it.unpadded as u32)),
        }
    }
}
