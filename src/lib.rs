#![allow(dead_code, unused_imports)]

mod error;
mod link;
mod runtime;
mod store;
