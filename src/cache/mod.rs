//! What spares a redirect its trip to SQL, and what says whether that can still be trusted.

pub mod changes;
pub mod finder;
pub mod links;
pub mod memory;
mod window;
