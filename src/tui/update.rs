//! How actions and the session's messages change the state.

pub mod dispatch;
pub mod find;
pub mod frames;
pub mod kernel;
pub mod kernel_list;
pub mod launch;
pub mod messages;
pub mod navigate;
