//! Every sentence that the screen and the commands share.

pub mod bounds;
pub mod causes;
pub mod caveats;
pub mod copies;
pub mod costs;
pub mod estimate;
pub mod findings;
pub mod kernel;
pub mod lanes;
pub mod measured;
pub mod overview;
pub mod peak;
pub mod schedule;
pub mod text;
