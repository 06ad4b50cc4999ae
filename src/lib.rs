#![allow(dead_code, unused_imports)]

mod accounts;
mod cache;
mod clicks;
mod error;
mod id;
mod link;
mod lock;
mod metrics;
mod redis;
mod runtime;
mod secret;
mod shortener;
mod store;
