//! Users and their credentials. Whatever takes access away is written to the change log.

use diesel::{BoolExpressionMethods, JoinOnDsl, SelectableHelper};
use jiff::Timestamp;

use super::changes;
use super::prelude::*;
use crate::error::{Code, Error, quoted};
use crate::model::account::{Credential, CredentialDraft, CredentialKind, User, UserDraft, UserId};
use crate::store::rows::account::{CredentialRow, UserRow};
use crate::store::schema::{credentials, users};

/// Of each kind, for one user. Old sessions make room; tokens have to be revoked.
const MAX_CREDENTIALS: usize = 100;

pub async fn users(conn: &mut Conn) -> StoreResult<Vec<User>> {
    let rows: Vec<UserRow> = users::table.order(users::name).load(conn).await?;
    Ok(rows.into_iter().map(User::from).collect())
}

pub async fn has_users(conn: &mut Conn) -> StoreResult<bool> {
    Ok(!users::table.select(users::id).limit(1).load::<i64>(conn).await?.is_empty())
}

pub async fn has_admin(conn: &mut Conn) -> StoreResult<bool> {
    let admins = users::table.filter(users::admin).select(users::id);
    Ok(!admins.limit(1).load::<i64>(conn).await?.is_empty())
}

pub async fn user_by_name(conn: &mut Conn, name: String) -> StoreResult<Option<User>> {
    let row = users::table.filter(users::name.eq(name)).get_result::<UserRow>(conn).await;
    Ok(row.optional()?.map(User::from))
}

/// The first admin also ends every set-up link.
pub async fn add_user(conn: &mut Conn, user: UserDraft, only_first: bool) -> StoreResult<User> {
    changes::begin(conn).await?;
    if only_first && has_admin(conn).await? {
        return Err(Error::new(Code::Conflict, "The first admin exists already. Log in.").into());
    }
    let added = diesel::insert_into(users::table)
        .values((
            users::name.eq(&user.name),
            users::password_hash.eq(&user.password_hash),
            users::admin.eq(user.admin),
            users::disabled.eq(user.disabled),
            users::created_at.eq(user.created_at.as_millisecond()),
        ))
        .on_conflict_do_nothing()
        .returning(users::all_columns);
    let Some(row) = added.get_result::<UserRow>(conn).await.optional()? else {
        let detail = format!("There is a user named {} already.", quoted(&user.name));
        return Err(Error::new(Code::Conflict, detail).at("name").into());
    };
    if user.admin {
        let kind = <&str>::from(CredentialKind::Setup);
        diesel::delete(credentials::table.filter(credentials::kind.eq(kind))).execute(conn).await?;
    }
    Ok(row.into())
}

/// A new password, or being disabled, ends the user's sessions. The last admin cannot be lost.
pub async fn change_user(conn: &mut Conn, id: UserId, change: UserChange) -> StoreResult<()> {
    changes::begin(conn).await?;
    let admins = users::table.filter(users::admin.and(users::disabled.eq(false))).select(users::id);
    let is_last_admin = admins.limit(2).load::<i64>(conn).await? == [id.0];
    if is_last_admin && matches!(change, UserChange::Disabled(true) | UserChange::Admin(false)) {
        let detail = "This is the only admin. Make someone else an admin first.";
        return Err(Error::new(Code::Conflict, detail).into());
    }
    let user = diesel::update(users::table.find(id.0));
    match &change {
        UserChange::Password(hash) => user.set(users::password_hash.eq(hash)).execute(conn).await?,
        UserChange::Disabled(off) => user.set(users::disabled.eq(off)).execute(conn).await?,
        UserChange::Admin(admin) => user.set(users::admin.eq(admin)).execute(conn).await?,
    };
    if matches!(change, UserChange::Password(_) | UserChange::Disabled(true)) {
        let sessions = credentials::table
            .filter(credentials::user_id.eq(id.0))
            .filter(credentials::kind.eq(<&str>::from(CredentialKind::Session)));
        diesel::delete(sessions).execute(conn).await?;
    }
    changes::record(conn, &[Change::Access]).await
}

/// The enabled user whose unexpired credential has this hash.
pub async fn authenticate(
    conn: &mut Conn,
    kind: CredentialKind,
    hash: String,
) -> StoreResult<Option<User>> {
    let now = Timestamp::now().as_millisecond();
    let user = credentials::table
        .inner_join(users::table.on(users::id.eq(credentials::user_id)))
        .filter(credentials::hash.eq(hash))
        .filter(credentials::kind.eq(<&str>::from(kind)))
        .filter(credentials::expires_at.is_null().or(credentials::expires_at.gt(now)))
        .filter(users::disabled.eq(false))
        .select(users::all_columns);
    Ok(user.get_result::<UserRow>(conn).await.optional()?.map(User::from))
}

/// Newest first, expired ones included.
pub async fn credentials(
    conn: &mut Conn,
    user: UserId,
    kind: CredentialKind,
) -> StoreResult<Vec<Credential>> {
    let rows: Vec<CredentialRow> = credentials::table
        .filter(credentials::user_id.eq(user.0))
        .filter(credentials::kind.eq(<&str>::from(kind)))
        .order(credentials::id.desc())
        .select(CredentialRow::as_select())
        .load(conn)
        .await?;
    Ok(rows.into_iter().map(Credential::from).collect())
}

/// Does nothing if the hash is stored already, so that an import can be run again.
pub async fn add_credential(
    conn: &mut Conn,
    user: UserId,
    kind: CredentialKind,
    new: CredentialDraft,
) -> StoreResult<()> {
    changes::begin(conn).await?;
    let held = credentials(conn, user, kind).await?;
    if held.iter().any(|held| held.hash == new.hash) {
        return Ok(());
    }
    if kind == CredentialKind::Token && held.len() >= MAX_CREDENTIALS {
        let detail = format!("A user has {MAX_CREDENTIALS} tokens at most. Revoke one first.");
        return Err(Error::new(Code::Conflict, detail).at("name").into());
    }
    let crowded: Vec<_> = held.iter().skip(MAX_CREDENTIALS - 1).map(|old| old.id).collect();
    let expired = credentials::expires_at.lt(new.created_at.as_millisecond());
    let stale = credentials::table
        .filter(credentials::user_id.eq(user.0))
        .filter(credentials::id.eq_any(crowded).or(expired));
    diesel::delete(stale).execute(conn).await?;
    diesel::insert_into(credentials::table)
        .values((
            credentials::user_id.eq(user.0),
            credentials::kind.eq(<&str>::from(kind)),
            credentials::hash.eq(new.hash),
            credentials::name.eq(new.name),
            credentials::created_at.eq(new.created_at.as_millisecond()),
            credentials::expires_at.eq(new.expires_at.map(|time| time.as_millisecond())),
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
) -> StoreResult<bool> {
    changes::begin(conn).await?;
    let credential = credentials::table
        .find(id)
        .filter(credentials::user_id.eq(user.0))
        .filter(credentials::kind.eq(<&str>::from(kind)));
    let revoked = diesel::delete(credential).execute(conn).await? == 1;
    changes::record(conn, &[Change::Access]).await?;
    Ok(revoked)
}
