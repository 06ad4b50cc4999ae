//! Snowlink, a self-hosted URL shortener.
//!
//! Its interface is the `snowlink` command and HTTP; see the README. This library only holds the
//! program, so [`run`] is all that it exports.

mod accounts;
mod app;
mod cache;
mod cli;
mod clicks;
mod config;
mod error;
mod id;
mod link;
mod lock;
mod metrics;
mod redis;
mod runtime;
mod secret;
mod shortener;
mod spreadsheet;
mod store;
mod transfer;
mod web;

pub use cli::run;
