//! What keeps concurrent work bounded in number, rate and time. It knows nothing of links.

pub mod batcher;
pub mod deadline;
pub mod throttle;
