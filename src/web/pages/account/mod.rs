//! Getting in, and a user's own credentials.

pub mod login;
pub mod password;
pub mod setup;
pub mod tokens;
