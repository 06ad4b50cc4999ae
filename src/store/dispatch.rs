//! Carries a query through the guard to its database, and its answer back.
//!
//! The answer travels in a box without its type. Otherwise lanes, deadlines, pools and transactions
//! would be compiled anew for each query.

use std::any::Any;

use futures_util::TryFutureExt;
use futures_util::future::BoxFuture;

use super::failure::StoreResult;
use super::guard::Guard;
use super::postgres::{self, Postgres};
use super::sqlite::{self, Sqlite};
use super::transaction::Mode;
use crate::error::{Error, Result};

type Answer = Box<dyn Any + Send>;
type Running<'a> = BoxFuture<'a, Result<Answer>>;

pub fn on_sqlite<'a>(
    db: &'a Sqlite,
    guard: &'a Guard,
    mode: Mode,
    query: sqlite::Query<Answer>,
) -> Running<'a> {
    Box::pin(guard.run(mode, |call| db.run(call, query)))
}

pub fn on_postgres<'a>(
    db: &'a Postgres,
    guard: &'a Guard,
    mode: Mode,
    query: postgres::Query<Answer>,
) -> Running<'a> {
    Box::pin(guard.run(mode, |call| db.run(call, query)))
}

pub fn boxed<T: Send + 'static, Query: Future<Output = StoreResult<T>>>(
    query: Query,
) -> impl Future<Output = StoreResult<Answer>> {
    query.map_ok(|answer| Box::new(answer) as Answer)
}

pub async fn unboxed<T: 'static>(running: Running<'_>) -> Result<T> {
    let answer = running.await?.downcast();
    answer.map(|answer| *answer).map_err(|_| Error::internal("a query's answer has another type"))
}
