//! The dashboard's pages about links.

pub mod detail;
pub mod list;
