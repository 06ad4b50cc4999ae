//! The dashboard's pages about links.

pub mod bulk;
pub mod detail;
pub mod list;
mod progress;
pub mod qr;
mod replace;
pub mod tags;
