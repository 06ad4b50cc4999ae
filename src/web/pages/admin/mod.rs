//! The admins' pages. Each is a list, a form that adds to it, and buttons on its rows.

pub mod blocks;
pub mod domains;
pub mod users;
