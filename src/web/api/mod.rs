//! The JSON API. Its shapes are a promise to programs: fields are added, never changed.

pub mod batch;
pub mod export;
pub mod ids;
pub mod links;
pub mod openapi;
pub mod stats;
mod wire;
