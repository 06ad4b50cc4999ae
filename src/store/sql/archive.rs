//! Reading links a stretch at a time for an export.

use super::external_ids;
use super::filter::owned_by;
use super::prelude::*;
use super::raw;
use super::stretch::{self, STRETCH_BYTES};
use super::subjects::Subjects;
use crate::access::Scope;
use crate::model::clicks::combination::Combination;
use crate::model::clicks::report::WaitingClicks;
use crate::model::link::LinkId;

const MOST_LINKS: usize = 1000;

/// The next links by row number; with `with_past`, also their earlier targets and clicks.
pub async fn links_after(
    conn: &mut Conn,
    after: Option<LinkId>,
    scope: Scope,
    with_past: bool,
) -> StoreResult<Vec<ExportedLink>> {
    let ids = super::links::ids_after(conn, after, scope, MOST_LINKS).await?;
    let mut ids: Vec<_> = ids.into_iter().map(LinkId).collect();
    let fit = stretch::fit(conn, &ids, with_past).await?;
    ids.truncate(fit.links);
    let links = super::links::links_by_ids(conn, ids).await?;
    if with_past && fit.bytes > STRETCH_BYTES {
        return Ok(links.into_iter().map(|link| ExportedLink { link, past: None }).collect());
    }

    // The backlog may still hold clicks of a link that was purged.
    let with_a_past = links.iter().filter(|link| !link.is_purged());
    let unpurged: Vec<_> = with_a_past.map(|link| link.id.0).collect();
    let mut pasts =
        if with_past { super::past::pasts(conn, &unpurged).await? } else { Default::default() };
    let links = links.into_iter().map(|link| {
        let past = pasts.remove(&link.id.0).unwrap_or_default();
        ExportedLink { link, past: Some(past) }
    });
    Ok(links.collect())
}

/// Whether a link in `scope` has what the first release lacks: a ban, a later option, an external
/// ID, a maker other than its owner, as a team's link has, or the combinations of its clicks.
pub async fn has_newer_links(conn: &mut Conn, scope: Scope) -> StoreResult<bool> {
    let owned = owned_by(scope);
    let rollup = raw::list(Subjects::Rollup(scope).numbers());
    let sql = format!(
        "SELECT id AS n FROM links WHERE options IS NOT NULL AND {owned}
         UNION ALL SELECT id FROM links WHERE {} AND {owned}
         UNION ALL SELECT subject FROM click_combinations WHERE subject = {rollup}
         UNION ALL SELECT id FROM links
         WHERE created_by IS NOT NULL AND (created_by > 0 OR owner_id + 0 > 0) AND {owned} LIMIT 1",
        external_ids::INDEXED
    );
    let mut has_any = raw::exists(conn, sql).await?;
    let note = |clicks: WaitingClicks<'_>| {
        has_any |= Combination::of(clicks.visitor, clicks.key_and_target).is_some()
    };
    super::backlog::each_of_owners(conn, scope, note).await?;
    Ok(has_any)
}
