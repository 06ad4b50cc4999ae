//! Plain types and their rules. Nothing here does I/O.

pub mod abuse;
pub mod account;
pub mod agent;
pub mod base;
pub mod brand;
pub mod clicks;
pub mod color;
pub mod cors;
pub mod country;
pub mod credential;
pub mod event;
pub mod feed;
pub mod host;
pub mod id;
pub mod import;
pub mod link;
pub mod listing;
pub mod miss;
pub mod owner;
pub mod principal;
pub mod repeat;
pub mod search;
pub mod share;
pub mod site;
pub mod team;
pub mod text;
pub mod time;
pub mod token;
pub mod visit;
pub mod visitor;
pub mod webhook;

/// Property tests run from a fixed seed, so that a failure repeats.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(62), failure_persistence: None, ..Config::with_cases(1000) }
}
