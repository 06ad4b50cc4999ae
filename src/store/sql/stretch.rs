//! Reading many links in bounded memory.
//!
//! A link may take a few hundred bytes or, with a long target and many keys, a few hundred
//! thousand. So links are weighed first, and read in stretches of a bounded size.

use foldhash::HashMap;

use super::prelude::*;
use super::raw;
use crate::model::link::LinkId;

/// Room for a thousand ordinary links.
pub const STRETCH_BYTES: i64 = 2 << 20;
/// Links that are weighed first. Each later group is twice the one before, so that little is
/// weighed that will not be read.
const FIRST_GROUP: usize = 64;
const FIRST_GROUP_WITH_PAST: usize = 8;

/// Roughly the memory that a link takes. Neither store reads a text to tell its length.
const LINK_BYTES: &str = "
    400 + octet_length(url) + octet_length(words) + coalesce(octet_length(title), 0)
    + coalesce(octet_length(loose_words), 0) + 4 * coalesce(octet_length(options), 0)
    + (SELECT coalesce(sum(100 + octet_length(k.key)), 0) FROM link_keys k WHERE link_id = links.id)
    + (SELECT coalesce(sum(50 + octet_length(tag)), 0) FROM link_tags WHERE link_id = links.id)";

/// The same for its past. More rows of clicks than are weighed here would not fit a stretch anyway.
const PAST_BYTES: &str = "
    (SELECT coalesce(sum(100 + octet_length(h.url)), 0) FROM link_history h WHERE link_id = links.id)
    + (SELECT coalesce(sum(2000 + 4 * bytes), 0) FROM (
           SELECT octet_length(counts) AS bytes FROM click_counts
           WHERE subject = links.id AND span = 1 LIMIT 1100) quarters)
    + (SELECT coalesce(sum(30 * bytes), 0) FROM (
           SELECT octet_length(combinations) AS bytes FROM click_combinations
           WHERE subject = links.id LIMIT 1100) days)";

/// How many links make a stretch, and the bytes that they take.
#[derive(Default)]
pub struct Fit {
    pub links: usize,
    pub bytes: i64,
}

/// The first of `ids` that fit a stretch. One link always does.
pub async fn fit(conn: &mut Conn, ids: &[LinkId], with_past: bool) -> StoreResult<Fit> {
    let mut fit = Fit::default();
    let mut group_size = if with_past { FIRST_GROUP_WITH_PAST } else { FIRST_GROUP };
    while fit.links < ids.len() {
        let group = &ids[fit.links..ids.len().min(fit.links + group_size)];
        let sizes = weigh(conn, group, with_past).await?;
        for id in group {
            let bytes = fit.bytes + sizes.get(&id.0).unwrap_or(&0);
            if bytes > STRETCH_BYTES && fit.links > 0 {
                return Ok(fit);
            }
            fit = Fit { links: fit.links + 1, bytes };
        }
        group_size *= 2;
    }
    Ok(fit)
}

async fn weigh(conn: &mut Conn, ids: &[LinkId], with_past: bool) -> StoreResult<HashMap<i64, i64>> {
    let past = if with_past { PAST_BYTES } else { "0" };
    let sql = format!(
        "SELECT id, CAST({LINK_BYTES} + {past} AS BIGINT) AS n FROM links WHERE id IN ({})",
        raw::list(ids)
    );
    Ok(raw::pairs(conn, sql).await?.into_iter().collect())
}

/// The first of `ids` that fit, in the same order.
pub async fn read_stretch(conn: &mut Conn, mut ids: Vec<LinkId>) -> StoreResult<Stretch> {
    let rest = ids.split_off(fit(conn, &ids, false).await?.links);
    Ok(Stretch { links: super::links::links_by_ids(conn, ids).await?, rest })
}
