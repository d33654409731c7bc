//! What changed between two builds of a kernel, seen through renamed registers and moved code.
//!
//! A diff of the text is of no use here. After a small edit the compiler allocates registers and
//! schedules afresh, and nearly every line differs. So instructions are matched by the values that
//! flow between them:
//!
//! 1. Each kernel becomes a def-use graph (`graph`). Its `nodes` read the SSA form,
//!    so that an operand no longer names a register but its *origins*: the definitions that reach
//!    it (`values`). What is left of an instruction's text, without register numbers and code
//!    addresses, is its *shape*: `FADD R3, R1, R2` has the shape `FADD R, R, R`.
//! 2. Old instructions are paired with new ones (`matcher`, which makes a `matching`).
//!    - Each gets a hash of its shape and of the graph around it (`fingerprint`). Where only one
//!      instruction on each side has a hash, the two are a pair.
//!    - Each pair votes for pairs among its definitions and among its uses, and the candidate with
//!      the most votes becomes the next pair (`propagate`).
//!    - What is still left is paired in program order.
//! 3. Each pair is classified (`classify`, `live_ins`). It is unchanged if the shapes are equal and
//!    the origins of its operands are paired with each other too. So a change shows in the rows
//!    that it touches, and not in all that depend on them. The most pairs that keep their order
//!    are the *anchors*, and the others have moved.
//!
//! `compare` runs these steps, and gives the `rows` of the [`Diff`]. `loops` sums them up for each
//! loop. `names` comes before all this, and tells which kernels of two builds to compare.

mod classify;
mod compare;
mod fingerprint;
mod graph;
mod live_ins;
pub mod loops;
mod matcher;
mod matching;
pub mod names;
mod nodes;
mod propagate;
mod queue;
mod rows;
mod values;

pub use self::compare::{BlindSpot, Diff};
pub use self::rows::{Change, Counts, Row};
