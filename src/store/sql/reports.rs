//! Reports on clicks: the stored counts or, under a filter, combinations, and the backlog on top.

use std::ops::Range;

use super::backlog;
use super::filter::owned_by;
use super::periods::{days_in, merged_clicks, select_counts, subject_conditions};
use super::prelude::*;
use super::raw::{self, Binds};
use super::subjects::Subjects;
use crate::access::Scope;
use crate::model::clicks::day::StoredDay;
use crate::model::clicks::filter::ClickFilter;
use crate::model::clicks::report::{ClickReport, WaitingClicks};
use crate::store::rows::clicks::{CountsRow, DayRow};

async fn each_waiting(
    conn: &mut Conn,
    subjects: &Subjects,
    mut see: impl FnMut(WaitingClicks<'_>) + Send,
) -> StoreResult<()> {
    match subjects {
        Subjects::Links(ids) => {
            backlog::each_of_links(conn, Some(ids), |_, clicks| see(clicks)).await
        }
        Subjects::Rollup(scope) => backlog::each_of_owners(conn, *scope, see).await,
    }
}

/// Only a report on one link is sure to have its keys and targets.
pub async fn report(conn: &mut Conn, query: ClickQuery) -> StoreResult<ClickReport> {
    let ClickQuery { selection, quarters, filter } = query;
    let subjects = Subjects::of(conn, &selection, &filter).await?;
    let numbers = subjects.numbers();
    let mut report = ClickReport::new(quarters.clone(), filter.clone());
    if filter.is_empty() {
        add_counts(conn, &numbers, &quarters, &mut report).await?;
        if let Selection::Link(_) = selection {
            add_days(conn, "coalesce(routes, combinations)", &numbers, &quarters, &mut report)
                .await?;
        }
    } else {
        report.unfiltered = merged_clicks(conn, &numbers, &quarters).await?.values().sum();
        add_days(conn, "combinations", &numbers, &quarters, &mut report).await?;
    }
    each_waiting(conn, &subjects, |clicks| report.add_waiting(clicks)).await?;
    Ok(report)
}

async fn add_counts(
    conn: &mut Conn,
    subjects: &[i64],
    quarters: &Range<i64>,
    report: &mut ClickReport,
) -> StoreResult<()> {
    for subjects in subject_conditions(subjects) {
        let sql = select_counts("subject, span, start, counts", &subjects, quarters);
        let add = |row: CountsRow| {
            report.add_counts(row.period(), &serde_json::from_str(&row.counts)?);
            Ok(())
        };
        Binds::default().each_row(conn, sql, add).await?;
    }
    Ok(())
}

async fn add_days(
    conn: &mut Conn,
    column: &str,
    subjects: &[i64],
    quarters: &Range<i64>,
    report: &mut ClickReport,
) -> StoreResult<()> {
    for subjects in subject_conditions(subjects) {
        let sql = format!(
            "SELECT subject, start, {column} AS combinations FROM click_combinations
             WHERE {subjects} AND {}",
            days_in(quarters)
        );
        let add = |row: DayRow| {
            report.add_day(row.start, &StoredDay::parse(&row.combinations)?);
            Ok(())
        };
        Binds::default().each_row(conn, sql, add).await?;
    }
    Ok(())
}

/// People's clicks alone. Without a filter, that spares the work of the breakdowns.
pub async fn click_total(conn: &mut Conn, query: ClickQuery) -> StoreResult<i64> {
    if !query.filter.is_empty() {
        return Ok(report(conn, query).await?.clicks);
    }
    let ClickQuery { selection, quarters, filter } = query;
    let subjects = Subjects::of(conn, &selection, &filter).await?;
    let mut total = merged_clicks(conn, &subjects.numbers(), &quarters).await?.values().sum();
    each_waiting(conn, &subjects, |clicks| total += clicks.matching(&quarters, &filter)).await?;
    Ok(total)
}

/// The quarter hour of the first click from the quarter hour `from` on.
pub async fn first_quarter(
    conn: &mut Conn,
    selection: Selection,
    from: i64,
) -> StoreResult<Option<i64>> {
    let subjects = Subjects::of(conn, &selection, &ClickFilter::default()).await?;
    let mut first = i64::MAX;
    for numbers in subjects.numbers().chunks(CHUNK) {
        let sql = format!(
            "WITH wanted (id) AS (VALUES {}) SELECT coalesce(min((
                 SELECT min(start) FROM click_counts WHERE subject = id AND span = 1 AND start >= {from}
             )), {first}) AS n FROM wanted",
            raw::list(numbers.iter().map(|subject| format!("({subject})")))
        );
        first = raw::numbers(conn, sql).await?.into_iter().fold(first, i64::min);
    }
    let note = |clicks: WaitingClicks<'_>| {
        if clicks.quarter >= from {
            first = first.min(clicks.quarter);
        }
    };
    each_waiting(conn, &subjects, note).await?;
    Ok((first < i64::MAX).then_some(first))
}

/// How many live links there are, and all their clicks.
pub async fn link_totals(conn: &mut Conn, scope: Scope) -> StoreResult<(i64, i64)> {
    let sql = format!(
        "SELECT count(*) AS id, CAST(coalesce(sum(clicks), 0) AS BIGINT) AS n FROM links
         WHERE deleted_at IS NULL AND {}",
        owned_by(scope)
    );
    let (links, mut clicks) = raw::pairs(conn, sql).await?.pop().unwrap_or_default();
    let owners = backlog::CurrentOwners::read(conn, scope).await?;
    backlog::each_of_links(conn, None, |cell, waiting| {
        if owners.is_in_scope(cell) && waiting.visitor.is_some() {
            clicks += waiting.count;
        }
    })
    .await?;
    Ok((links, clicks))
}
