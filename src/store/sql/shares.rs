//! The addresses at which stats are shared.

use super::prelude::*;
use super::raw::Binds;
use super::{changes, events};
use crate::access::Scope;
use crate::error::Error;
use crate::model::account::UserId;
use crate::model::event::Event;
use crate::model::owner::OwnerId;
use crate::model::share::{MAX_SHARES, Share, ShareDraft, ShareId, ShareSubject};
use crate::store::rows::share::ShareRow;
use crate::store::schema::{links, shares};

/// Newest first.
async fn load(conn: &mut Conn, binds: Binds, condition: &str) -> StoreResult<Vec<Share>> {
    let sql = format!(
        "SELECT s.*, links.domain_id, links.key FROM shares s LEFT JOIN links ON links.id = s.link_id
         WHERE {condition} ORDER BY s.id DESC LIMIT {MAX_SHARES}"
    );
    Ok(binds.load::<ShareRow>(conn, sql).await?.into_iter().map(Share::from).collect())
}

pub async fn list_shares(
    conn: &mut Conn,
    scope: Scope,
    subject: Option<ShareSubject>,
) -> StoreResult<Vec<Share>> {
    let mut binds = Binds::default();
    let owned = match scope {
        Scope::Everyone => "TRUE".into(),
        Scope::Owner(owner) => format!("s.owner_id = {}", owner.0),
    };
    let about = match subject {
        Some(ShareSubject::Link(link)) => format!("s.link_id = {link}"),
        Some(ShareSubject::Tag(tag)) => format!("s.tag = {}", binds.text(tag)),
        None => "TRUE".into(),
    };
    load(conn, binds, &format!("{owned} AND {about}")).await
}

pub async fn share_by_id(conn: &mut Conn, id: ShareId) -> StoreResult<Option<Share>> {
    Ok(load(conn, Binds::default(), &format!("s.id = {}", id.0)).await?.pop())
}

pub async fn share_by_secret(conn: &mut Conn, secret: String) -> StoreResult<Option<Share>> {
    let mut binds = Binds::default();
    let condition = format!("s.secret = {}", binds.text(secret));
    Ok(load(conn, binds, &condition).await?.pop())
}

pub async fn add_share(conn: &mut Conn, draft: ShareDraft, event: Event) -> StoreResult<Share> {
    // Without the lock, a move or a purge that is under way would miss this share, and not end it.
    changes::begin(conn).await?;
    let ShareDraft { secret, maker, owner, subject, name, zone } = draft;
    let conflict = |detail: String| Err(Error::conflict(detail).into());
    let own = shares::table.filter(shares::owner_id.eq(owner.0));
    if own.count().get_result::<i64>(conn).await? >= MAX_SHARES {
        return conflict(format!(
            "A user or team has {MAX_SHARES} shares at most. Stop one first."
        ));
    }
    let (link, tag) = match subject {
        ShareSubject::Link(link) => (Some(link.0), None),
        ShareSubject::Tag(tag) => (None, Some(tag)),
    };
    if let Some(link) = link {
        let live = links::table.find(link).filter(links::deleted_at.is_null());
        if live.filter(links::owner_id.eq(owner.0)).count().get_result::<i64>(conn).await? == 0 {
            return conflict("This link has just been moved or deleted.".into());
        }
    }
    let row = (
        shares::secret.eq(secret),
        shares::user_id.eq(maker.0),
        shares::owner_id.eq(owner.0),
        shares::link_id.eq(link),
        shares::tag.eq(tag),
        shares::name.eq(name),
        shares::zone.eq(zone),
        shares::created_at.eq(now_millis()),
    );
    let id = diesel::insert_into(shares::table).values(row).returning(shares::id);
    let id = ShareId(id.get_result(conn).await?);
    events::record(conn, event).await?;
    Ok(share_by_id(conn, id).await?.ok_or(diesel::NotFound)?)
}

pub async fn end_share(conn: &mut Conn, id: ShareId, event: Event) -> StoreResult<()> {
    if diesel::delete(shares::table.find(id.0)).execute(conn).await? > 0 {
        events::record(conn, event).await?;
    }
    Ok(())
}

pub async fn end_for_links(conn: &mut Conn, ids: &[i64]) -> StoreResult<()> {
    diesel::delete(shares::table.filter(shares::link_id.eq_any(ids))).execute(conn).await?;
    Ok(())
}

/// All of a team's, or those that one `maker` made.
pub async fn end_for_team(
    conn: &mut Conn,
    team: OwnerId,
    maker: Option<UserId>,
) -> StoreResult<()> {
    let mut ended = diesel::delete(shares::table).filter(shares::owner_id.eq(team.0)).into_boxed();
    if let Some(maker) = maker {
        ended = ended.filter(shares::user_id.eq(maker.0));
    }
    ended.execute(conn).await?;
    Ok(())
}
