//! What keeps concurrent work bounded in number, rate and time, and shares it out fairly.

pub mod batcher;
pub mod deadline;
mod fair_queue;
pub mod lane;
pub mod party;
pub mod throttle;
