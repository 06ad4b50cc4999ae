#![allow(dead_code, unused_imports)]

mod cache;
mod error;
mod id;
mod link;
mod lock;
mod metrics;
mod redis;
mod runtime;
mod secret;
mod store;
