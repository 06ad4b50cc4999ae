//! The queries. This folder is compiled twice, under `store::sqlite` and `store::postgres`, and
//! `dialect` is whichever of the two it finds itself in.
//!
//! Transactions are begun and ended by the caller, as `queries.rs` says. Rows that two
//! transactions may both write are written in sorted order.

pub mod archive;
pub mod backlog;
pub mod changes;
pub mod edit;
pub mod ids;
pub mod insert;
pub mod install;
pub mod links;
pub mod listing;
pub mod lookup;
mod raw;
pub mod reports;
pub mod site;
pub mod users;

mod prelude {
    pub use diesel::{ExpressionMethods, OptionalExtension, QueryDsl};

    pub(super) use super::super::dialect::{self, Conn, RunQueryDsl};
    pub(super) use crate::store::Outcome;
    pub(super) use crate::store::records::*;

    /// Rows in one statement: few enough for the widest table to stay under both stores' limits
    /// on bound values.
    pub const CHUNK: usize = 1000;
}
