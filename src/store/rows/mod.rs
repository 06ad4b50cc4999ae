//! Table rows, and their conversions to and from the types that the rest of the program uses.

pub mod account;
pub mod change;
pub mod clicks;
pub mod columns;
pub mod event;
pub mod import;
pub mod link;
pub mod options;
pub mod share;
pub mod webhook;

use diesel::QueryableByName;
use diesel::sql_types::{BigInt, Text};

/// A row of a raw query with the one column `n`.
#[derive(QueryableByName)]
pub struct Number {
    #[diesel(sql_type = BigInt)]
    pub n: i64,
}

/// A row of a raw query with the one column `text`.
#[derive(QueryableByName)]
pub struct Line {
    #[diesel(sql_type = Text)]
    pub text: String,
}

/// A row of a raw query with the columns `id` and `n`.
#[derive(QueryableByName)]
pub struct Pair {
    #[diesel(sql_type = BigInt)]
    pub id: i64,
    #[diesel(sql_type = BigInt)]
    pub n: i64,
}
