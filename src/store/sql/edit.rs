//! Changing links. Every change names all the link's keys in the change log, in the same commit.

use diesel::{BoolExpressionMethods, NullableExpressionMethods};
use jiff::Timestamp;

use super::claims::{self, WantedKeys};
use super::prelude::*;
use super::{changes, insert};
use crate::model::link::edit::Edit;
use crate::model::link::lookalike::KeyCheck;
use crate::model::link::{Link, LinkId, claim};
use crate::store::rows::link::{LinkChanges, LinkRow};
use crate::store::schema::{click_counts, link_history, link_keys, link_tags, links};

/// The same under a longer deadline: each link takes a few round trips.
pub use edit_links as edit_many_links;

/// Earlier targets kept for one link.
const HISTORY: i64 = 1000;

/// Makes `edit` on all of `ids` or on none, and returns the links as they now are.
pub async fn edit_links(conn: &mut Conn, ids: Vec<LinkId>, edit: Edit) -> StoreResult<Vec<Link>> {
    changes::begin(conn).await?;
    // A merge of clicks would change the totals between the reads below, and outlive a purge.
    dialect::lock(conn, AdvisoryLock::ClickMerge).await?;
    let mut edited = Vec::new();
    let mut changed = Vec::new();
    for old in super::links::links_by_ids(conn, ids).await? {
        let new = old.edited(&edit)?;
        if new != old {
            write(conn, &old, &new).await?;
            changed.extend(new.claims.iter().map(|claim| Change::Key(claim.address())));
        }
        edited.push(new);
    }
    changes::record(conn, &changed).await?;
    Ok(edited)
}

async fn write(conn: &mut Conn, old: &Link, new: &Link) -> StoreResult<()> {
    let id = new.id.0;
    let row = links::table.find(id);
    diesel::update(row).set(LinkChanges::from(LinkRow::new(new.clone())?)).execute(conn).await?;
    if new.totals.uses != old.totals.uses {
        diesel::update(row).set(links::uses.eq(new.totals.uses)).execute(conn).await?;
    }

    let mut added = Vec::new();
    for claim in new.claims.iter().filter(|claim| !old.claims.contains(claim)) {
        if old.claims.iter().any(|old| old.domain == claim.domain && old.key == claim.key) {
            diesel::update(link_keys::table.find((claim.domain.0, claim.key.as_str())))
                .set(link_keys::retired.eq(claim.retired))
                .execute(conn)
                .await?;
        } else {
            added.push(claim.clone());
        }
    }
    let wanted =
        WantedKeys { link: new.id, owner: new.owner, claims: &added, check: KeyCheck::All };
    if let Some(lost) = claims::claim_keys(conn, &[wanted]).await?.first() {
        return Err(claim::taken(&lost.key, Some(&new.key)).into());
    }

    if new.tags != old.tags {
        diesel::delete(link_tags::table.filter(link_tags::link_id.eq(id))).execute(conn).await?;
        insert::add_tags(conn, vec![(id, new.owner, &new.tags)]).await?;
    }
    if new.is_purged() {
        erase_past(conn, id).await
    } else if new.target != old.target {
        remember_target(conn, id, old.url()).await
    } else {
        Ok(())
    }
}

async fn remember_target(conn: &mut Conn, id: i64, url: &str) -> StoreResult<()> {
    diesel::insert_into(link_history::table)
        .values((
            link_history::link_id.eq(id),
            link_history::url.eq(url),
            link_history::replaced_at.eq(Timestamp::now().as_millisecond()),
        ))
        .execute(conn)
        .await?;
    let own = link_history::table.filter(link_history::link_id.eq(id));
    let newest_first = own.select(link_history::id).order(link_history::id.desc());
    if let [past] = newest_first.limit(1).offset(HISTORY).load::<i64>(conn).await?[..] {
        diesel::delete(own.filter(link_history::id.le(past))).execute(conn).await?;
    }
    Ok(())
}

async fn erase_past(conn: &mut Conn, id: i64) -> StoreResult<()> {
    diesel::delete(link_history::table.filter(link_history::link_id.eq(id))).execute(conn).await?;
    diesel::delete(click_counts::table.filter(click_counts::subject.eq(id))).execute(conn).await?;
    diesel::update(links::table.find(id))
        .set((links::clicks.eq(0), links::bots.eq(0), links::imported_clicks.eq(0)))
        .execute(conn)
        .await?;
    Ok(())
}

/// Charges one click against a link's cap, if one is left. This one statement decides.
pub async fn use_click(conn: &mut Conn, id: LinkId) -> StoreResult<bool> {
    let has_room = links::max_clicks.is_null().or(links::uses.nullable().lt(links::max_clicks));
    let charged = diesel::update(links::table.find(id.0).filter(has_room))
        .set(links::uses.eq(links::uses + 1))
        .execute(conn)
        .await?;
    Ok(charged == 1)
}
