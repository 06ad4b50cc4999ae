//! The admins' pages.

pub mod blocks;
pub mod domains;
pub mod misses;
pub mod reports;
pub mod site;
pub mod user_links;
pub mod users;
