//! Getting in, and a user's own credentials.

pub mod login;
pub mod setup;
pub mod sign_on;
pub mod token_uses;
pub mod tokens;
pub mod ways;
