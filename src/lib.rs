//! Snowlink, a self-hosted URL shortener.
//!
//! Its interface is the `snowlink` command and HTTP; see the README. This library only holds the
//! program, so [`run`] is all that it exports.

mod abuse;
mod access;
mod accounts;
mod activity;
mod allocator;
mod app;
mod cache;
mod caller;
mod cli;
mod clicks;
mod config;
mod error;
mod feed;
mod http_client;
mod ids;
mod json_items;
mod limits;
mod links;
mod machinery;
mod metrics;
mod misses;
mod model;
mod oidc;
mod outage;
mod passwords;
mod per_thread;
mod pseudonyms;
mod redis;
mod repeats;
mod request_id;
mod secret;
mod shares;
mod site;
mod store;
mod teams;
mod transfer;
mod upkeep;
mod visits;
mod web;
mod webhooks;

pub use cli::run;
