//! Whose rows a report reads: those of some links, or of one rollup.

use std::collections::BTreeSet;

use super::backlog;
use super::filter::owned_by;
use super::prelude::*;
use super::raw::Binds;
use crate::access::Scope;
use crate::model::clicks::Subject;
use crate::model::clicks::combination::TargetId;
use crate::model::clicks::filter::{ClickFilter, Facet};
use crate::store::rows::clicks::subject_number;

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
    let owners = backlog::CurrentOwners::read(conn, scope).await?;
    backlog::each_of_links(conn, None, |cell, clicks| {
        if owners.is_in_scope(cell)
            && clicks.key_and_target.is_some_and(|key_and_target| key_and_target.target == target)
        {
            found.insert(cell.link.0);
        }
    })
    .await?;
    Ok(found.into_iter().collect())
}
