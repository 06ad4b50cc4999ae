//! Tests of the real binary, against real servers and a real browser.
//!
//! Those that need more than Rust are ignored by `cargo test` and run by `tests/run`.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[macro_use]
mod harness;

mod access;
mod accounts;
mod activity;
mod appearance;
mod bans;
mod brand;
mod browser;
mod bulk;
mod choices;
mod cli;
mod clicks;
mod create;
mod dashboard;
mod domains;
mod faults;
mod filters;
mod forms;
mod guesses;
mod ids;
mod input;
mod large;
mod layout;
mod links;
mod lookalikes;
mod messages;
mod methods;
mod openapi;
mod options;
mod programs;
mod qr;
mod recipes;
mod redirect;
mod release;
mod reports;
mod requests;
mod sign_on;
mod slips;
mod stale;
mod stats;
mod teams;
mod tokens;
mod transfer;
mod twice;
mod upgrades;
mod upkeep;
