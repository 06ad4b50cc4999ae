//! Sessions, tokens and one-time links. Whatever takes access away is written to the change log.

use diesel::SelectableHelper;

use super::prelude::*;
use super::{changes, events, owners};
use crate::error::Error;
use crate::model::account::UserId;
use crate::model::credential::{Credential, CredentialDraft, CredentialKind};
use crate::model::event::{Author, EXPIRY, Event, EventKind, or_empty};
use crate::model::owner::OwnerId;
use crate::store::rows::account::{CredentialRow, stored_kind, stored_kinds};
use crate::store::schema::credentials;

/// Of each kind, for one user. Old sessions make room; tokens have to be revoked.
const MAX_CREDENTIALS: usize = 100;

/// Newest first, expired ones included.
pub async fn credentials(
    conn: &mut Conn,
    user: UserId,
    kind: CredentialKind,
) -> StoreResult<Vec<Credential>> {
    let rows: Vec<CredentialRow> = credentials::table
        .filter(credentials::user_id.eq(user.0))
        .filter(credentials::kind.eq_any(stored_kinds(kind)))
        .order(credentials::id.desc())
        .select(CredentialRow::as_select())
        .load(conn)
        .await?;
    Ok(rows.into_iter().map(|row| row.into_credential(kind)).collect())
}

/// For any kind but a token. Expired and surplus ones of that kind make room.
pub async fn add_credential(
    conn: &mut Conn,
    user: UserId,
    kind: CredentialKind,
    new: CredentialDraft,
    event: Option<Event>,
) -> StoreResult<()> {
    changes::begin(conn).await?;
    let held = credentials(conn, user, kind).await?;
    let is_stale = |(place, old): &(usize, &Credential)| {
        place + 1 >= MAX_CREDENTIALS || old.expires_at.is_some_and(|end| end < new.created_at)
    };
    let stale: Vec<_> = held.iter().enumerate().filter(is_stale).map(|(_, old)| old.id).collect();
    diesel::delete(credentials::table.filter(credentials::id.eq_any(stale))).execute(conn).await?;
    insert(conn, user, kind, &new).await?;
    events::record_all(conn, event.into_iter().collect()).await
}

/// Does nothing if the hash is stored already, so that an import can be run again.
pub async fn add_token(
    conn: &mut Conn,
    user: UserId,
    new: CredentialDraft,
    author: Author,
) -> StoreResult<()> {
    changes::begin(conn).await?;
    let held = credentials(conn, user, CredentialKind::Token).await?;
    if held.iter().any(|held| held.hash == new.hash) {
        return Ok(());
    }
    if held.len() >= MAX_CREDENTIALS {
        let detail = format!("A user has {MAX_CREDENTIALS} tokens at most. Revoke one first.");
        return Err(Error::conflict(detail).at("name").into());
    }
    insert(conn, user, CredentialKind::Token, &new).await?;

    let team = owners::teams_by_ids(conn, new.limits.team.as_slice()).await?.pop();
    let user_name = owners::user_name(conn, user).await?;
    let event = Event::new(EventKind::TokenCreated, &author, &new.name)
        .for_owner(new.limits.team.unwrap_or(user.into()))
        .setting("User", user_name)
        .setting("Team", or_empty(team.map(|team| team.name)))
        .setting("Scopes", new.limits.scope_list().unwrap_or("all".into()))
        .setting(EXPIRY, or_empty(new.expires_at));
    events::record(conn, event).await?;
    // Every node holds the admins' tokens.
    changes::record(conn, &[Change::Access]).await
}

async fn insert(
    conn: &mut Conn,
    user: UserId,
    kind: CredentialKind,
    new: &CredentialDraft,
) -> StoreResult<()> {
    diesel::insert_into(credentials::table)
        .values((
            credentials::user_id.eq(user.0),
            credentials::kind.eq(stored_kind(kind, &new.limits)),
            credentials::hash.eq(&new.hash),
            credentials::name.eq(&new.name),
            credentials::created_at.eq(new.created_at.as_millisecond()),
            credentials::expires_at.eq(new.expires_at.map(|time| time.as_millisecond())),
            credentials::scopes.eq(new.limits.scope_list()),
            credentials::team_id.eq(new.limits.team.map(|team| team.0)),
        ))
        .on_conflict_do_nothing()
        .execute(conn)
        .await?;
    Ok(())
}

/// Says whether `user` had such a credential.
pub async fn revoke(
    conn: &mut Conn,
    user: UserId,
    kind: CredentialKind,
    id: i64,
    author: Author,
) -> StoreResult<bool> {
    changes::begin(conn).await?;
    let credential = credentials::table
        .find(id)
        .filter(credentials::user_id.eq(user.0))
        .filter(credentials::kind.eq_any(stored_kinds(kind)));
    let revoked = diesel::delete(credential).returning((credentials::name, credentials::team_id));
    let Some((name, team)) = revoked.get_result::<(String, Option<i64>)>(conn).await.optional()?
    else {
        return Ok(false);
    };
    if kind == CredentialKind::Token {
        let event = Event::new(EventKind::TokenRevoked, &author, name);
        events::record(conn, event.for_owner(team.map_or(user.into(), OwnerId))).await?;
    }
    changes::record(conn, &[Change::Access]).await?;
    Ok(true)
}

/// The tokens for `team`, or those of one `member`. The caller writes the change log.
pub(super) async fn revoke_for_team(
    conn: &mut Conn,
    team: OwnerId,
    member: Option<UserId>,
    author: &Author,
) -> StoreResult<()> {
    let mut tokens =
        diesel::delete(credentials::table).filter(credentials::team_id.eq(team.0)).into_boxed();
    if let Some(member) = member {
        tokens = tokens.filter(credentials::user_id.eq(member.0));
    }
    let names: Vec<String> = tokens.returning(credentials::name).load(conn).await?;
    let event = |name| Event::new(EventKind::TokenRevoked, author, name).for_owner(team);
    events::record_all(conn, names.into_iter().map(event).collect()).await
}

/// The caller writes the change log, if the kind is one that nodes remember.
pub(super) async fn revoke_all(
    conn: &mut Conn,
    user: UserId,
    kind: CredentialKind,
) -> StoreResult<()> {
    let of_user = credentials::table.filter(credentials::user_id.eq(user.0));
    diesel::delete(of_user.filter(credentials::kind.eq_any(stored_kinds(kind))))
        .execute(conn)
        .await?;
    Ok(())
}

pub async fn mark_used(conn: &mut Conn, ids: Vec<i64>) -> StoreResult<()> {
    diesel::update(credentials::table.filter(credentials::id.eq_any(ids)))
        .set(credentials::last_used_at.eq(now_millis()))
        .execute(conn)
        .await?;
    Ok(())
}
