//! Table rows, and their conversions to and from the types that the rest of the program uses.

pub mod account;
pub mod change;
pub mod clicks;
pub mod event;
pub mod import;
pub mod link;
pub mod options;
pub mod webhook;

use diesel::QueryableByName;
use diesel::sql_types::{BigInt, Text};

/// The one column of a raw query.
#[derive(QueryableByName)]
pub struct Number {
    #[diesel(sql_type = BigInt)]
    pub n: i64,
}

/// The one column of a raw query for text.
#[derive(QueryableByName)]
pub struct Line {
    #[diesel(sql_type = Text)]
    pub text: String,
}

/// The two columns of a raw query.
#[derive(QueryableByName)]
pub struct Pair {
    #[diesel(sql_type = BigInt)]
    pub id: i64,
    #[diesel(sql_type = BigInt)]
    pub n: i64,
}
