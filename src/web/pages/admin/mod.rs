//! The admins' pages.

pub mod blocks;
pub mod domains;
pub mod site;
pub mod users;
