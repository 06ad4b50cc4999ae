//! The dashboard's pages about links.

pub mod bulk;
mod bulk_wording;
pub mod detail;
pub mod list;
pub mod progress;
pub mod qr;
mod replace;
pub mod tags;
