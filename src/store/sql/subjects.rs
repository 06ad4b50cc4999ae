//! Which stored rows a report reads: whole UTC days from their rows, and the ends of a range from
//! quarter-hour rows.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

use super::backlog;
use super::filter::owned_by;
use super::prelude::*;
use super::raw::{self, Binds};
use crate::access::Scope;
use crate::model::clicks::combination::TargetId;
use crate::model::clicks::filter::{ClickFilter, Facet};
use crate::model::clicks::{QUARTERS_A_DAY, Subject, day_start};
use crate::store::rows::clicks::subject_number;

/// Subjects in one query.
const SUBJECTS: usize = 200;

/// A selection as the stored rows know it.
pub enum Subjects {
    Links(Vec<i64>),
    /// The one subject that sums up all links in a scope.
    Rollup(Scope),
}

impl Subjects {
    /// A rollup knows no keys or targets, so a filter by those selects the links that have them.
    pub async fn of(
        conn: &mut Conn,
        selection: &Selection,
        filter: &ClickFilter,
    ) -> StoreResult<Self> {
        Ok(match *selection {
            Selection::Link(link) => Self::Links(vec![link.0]),
            Selection::Links { scope, tag: Some(ref tag) } => {
                Self::Links(with_tag(conn, scope, tag, "").await?)
            }
            Selection::Links { scope, tag: None } => {
                match (filter.get(Facet::Key), filter.get(Facet::Target)) {
                    (Some(key), _) => Self::Links(with_key(conn, scope, key).await?),
                    (None, Some(target)) => Self::Links(with_target(conn, scope, target).await?),
                    (None, None) => Self::Rollup(scope),
                }
            }
        })
    }

    pub fn numbers(&self) -> Vec<i64> {
        match *self {
            Self::Links(ref ids) => ids.clone(),
            Self::Rollup(Scope::Everyone) => vec![subject_number(Subject::Everyone)],
            Self::Rollup(Scope::Owner(owner)) => vec![subject_number(Subject::Owner(owner))],
        }
    }
}

/// `rest` may narrow the query, and order it.
pub async fn with_tag(
    conn: &mut Conn,
    scope: Scope,
    tag: &str,
    rest: &str,
) -> StoreResult<Vec<i64>> {
    let mut binds = Binds::default();
    let sql = format!(
        "SELECT link_id AS n FROM link_tags WHERE tag = {} AND {} {rest}",
        binds.text(tag),
        owned_by(scope)
    );
    binds.numbers(conn, sql).await
}

async fn with_key(conn: &mut Conn, scope: Scope, key: &str) -> StoreResult<Vec<i64>> {
    let mut binds = Binds::default();
    let sql = format!(
        "SELECT DISTINCT link_id AS n FROM link_keys k
         WHERE k.domain_id IN (SELECT id FROM domains UNION SELECT 0) AND k.key = {}
           AND EXISTS (SELECT 1 FROM links WHERE id = link_id AND {})",
        binds.text(key),
        owned_by(scope)
    );
    binds.numbers(conn, sql).await
}

/// At least those that have clicks on it. No index knows targets, so this reads all their days.
async fn with_target(conn: &mut Conn, scope: Scope, target: &str) -> StoreResult<Vec<i64>> {
    if target.len() != TargetId::NAME_BYTES {
        return Ok(Vec::new());
    }
    let own = match scope {
        Scope::Everyone => "subject + 0 > 0".into(),
        Scope::Owner(_) => {
            format!("subject IN (SELECT id FROM links WHERE {} AND clicks > 0)", owned_by(scope))
        }
    };
    let mut binds = Binds::default();
    let has_target = dialect::holds_text("coalesce(routes, combinations)", &binds.text(target));
    let sql = format!(
        "SELECT DISTINCT subject + 0 AS n FROM click_combinations WHERE {own} AND {has_target}"
    );
    let mut found: BTreeSet<_> = binds.numbers(conn, sql).await?.into_iter().collect();
    let owners = backlog::Owners::read(conn, scope).await?;
    backlog::each_of_links(conn, None, |cell, clicks| {
        if owners.is_in_scope(cell) && clicks.route.is_some_and(|route| route.target == target) {
            found.insert(cell.link.0);
        }
    })
    .await?;
    Ok(found.into_iter().collect())
}

/// Conditions for the rows of `subjects`, a few at a time.
pub fn among(subjects: &[i64]) -> Vec<String> {
    subjects.chunks(SUBJECTS).map(|some| format!("subject IN ({})", raw::list(some))).collect()
}

/// Selects `columns` from those counts that meet `condition` and together cover `quarters` once.
pub fn covering(columns: &str, condition: &str, quarters: &Range<i64>) -> String {
    let first = day_start(quarters.start + QUARTERS_A_DAY - 1).min(quarters.end);
    let last = day_start(quarters.end).max(first);
    let runs = [(1, quarters.start..first), (QUARTERS_A_DAY, first..last), (1, last..quarters.end)];
    let select = |(span, Range { start, end })| {
        format!(
            "SELECT {columns} FROM click_counts
             WHERE {condition} AND span = {span} AND start >= {start} AND start < {end}"
        )
    };
    let filled = runs.into_iter().filter(|(span, run)| *span > 1 || !run.is_empty());
    filled.map(select).collect::<Vec<_>>().join(" UNION ALL ")
}

/// The condition for the days that `quarters` touches.
pub fn touching(quarters: &Range<i64>) -> String {
    format!("start >= {} AND start < {}", day_start(quarters.start), quarters.end)
}

/// A query for the merged clicks of each subject that meets `condition`.
pub fn summing(condition: &str, quarters: &Range<i64>) -> String {
    let rows = covering("subject, clicks", condition, quarters);
    format!(
        "SELECT subject AS id, CAST(sum(clicks) AS BIGINT) AS n FROM ({rows}) runs GROUP BY subject"
    )
}

/// The merged clicks of each of `subjects` that has any.
pub async fn sums_of(
    conn: &mut Conn,
    subjects: &[i64],
    quarters: &Range<i64>,
) -> StoreResult<HashMap<i64, i64>> {
    let mut sums = HashMap::default();
    for subjects in among(subjects) {
        sums.extend(raw::pairs(conn, summing(&subjects, quarters)).await?);
    }
    Ok(sums)
}
