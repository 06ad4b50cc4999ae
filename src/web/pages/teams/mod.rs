//! The pages about teams.

pub mod list;
pub mod members;
