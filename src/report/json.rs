//! The JSON lines, which scripts rely on: fields may be added, but never changed or removed.
//!
//! Each command has a file, whose structs are the schema of its line: a field's name is its key.

mod check;
mod counters;
mod diff;
mod dump;
mod estimate;
mod figures;
mod find;
mod findings;
mod hot;
mod launch;
mod line;
mod overview;
mod predicted;
mod structure;
mod summary;

pub use self::check::check;
pub use self::diff::diff;
pub use self::dump::{Dump, dump};
pub use self::find::find;
pub use self::hot::hot;
pub(super) use self::line::{SCHEMA, identity, to_line};
pub use self::overview::{overview, overview_fields};
pub use self::summary::summary;
