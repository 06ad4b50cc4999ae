//! What every file of queries needs.

pub use diesel::{ExpressionMethods, OptionalExtension, QueryDsl};

pub(super) use super::super::dialect::{self, Conn, RunQueryDsl};
pub(super) use crate::store::failure::StoreResult;
pub(super) use crate::store::records::*;
pub(super) use crate::store::transaction::AdvisoryLock;

/// Rows in one statement: few enough for the widest table to stay under both stores' limits on
/// bound values.
pub const CHUNK: usize = 1000;

/// The present, as a column holds it.
pub fn now_millis() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
