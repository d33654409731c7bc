//! How the user has set the three panes up. This outlasts any one kernel.

use strum::VariantArray;

use crate::explain::pairs::PairFilter;

/// From left to right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, VariantArray)]
pub enum Pane {
    Side,
    #[default]
    Listing,
    Matrix,
}

/// What the side pane shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, VariantArray)]
pub enum Side {
    #[default]
    Outline,
    Source,
    /// Only a Triton kernel has it.
    Ttgir,
    Ptx,
}

/// Which registers get a column in the matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, VariantArray)]
pub enum ColumnMode {
    /// Registers that hold one value between them share a column.
    #[default]
    Values,
    /// Every register that is live anywhere in the kernel.
    All,
    /// Those that the rows in view read or write.
    Active,
    /// Several registers to a column, so that all fit.
    Dense,
}

#[derive(Debug, Default)]
pub struct PaneSettings {
    pub focus: Pane,
    pub side: Side,
    /// The focused pane takes the whole width.
    pub is_zoomed: bool,
    /// A run of one opcode takes a single row.
    pub is_folded: bool,
    pub shows_pairs: bool,
    /// In place of the cursor's details.
    pub shows_timeline: bool,
    pub pair_filter: PairFilter,
    pub columns: ColumnMode,
}

impl PaneSettings {
    /// Whether the side pane has the focus, and shows this.
    pub fn is_focus_on(&self, side: Side) -> bool {
        self.focus == Pane::Side && self.side == side
    }
}
