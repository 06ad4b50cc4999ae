//! The pages for moving links in and out.

pub mod export;
pub mod import;
