//! Users. Whatever takes access away is written to the change log.

use diesel::BoolExpressionMethods;

use super::prelude::*;
use super::{changes, credentials, events, webhooks};
use crate::error::{Error, quoted};
use crate::model::account::{User, UserDraft, UserId};
use crate::model::credential::CredentialKind;
use crate::model::event::{Author, Event, EventKind, yes_or_no};
use crate::store::rows::account::UserRow;
use crate::store::schema::users;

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

pub async fn user_by_id(conn: &mut Conn, id: UserId) -> StoreResult<User> {
    let row = users::table.find(id.0).get_result::<UserRow>(conn).await.optional()?;
    Ok(row.ok_or(Error::not_found("There is no such user."))?.into())
}

/// The first admin also ends every set-up link.
pub async fn add_user(
    conn: &mut Conn,
    user: UserDraft,
    only_first: bool,
    author: Author,
) -> StoreResult<User> {
    changes::begin(conn).await?;
    if only_first && has_admin(conn).await? {
        return Err(Error::conflict("The first admin exists already. Log in.").into());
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
        return Err(Error::conflict(detail).at("name").into());
    };
    if user.admin {
        credentials::revoke_all(conn, UserId::NOBODY, CredentialKind::Setup).await?;
    }
    let event = Event::new(EventKind::UserAdded, &author, &user.name);
    events::record(conn, event.setting("Admin", yes_or_no(user.admin))).await?;
    Ok(row.into())
}

/// The last admin cannot be lost.
pub async fn change_user(
    conn: &mut Conn,
    id: UserId,
    change: UserChange,
    author: Author,
) -> StoreResult<()> {
    changes::begin(conn).await?;
    let ends_admin = matches!(
        change,
        UserChange::Disabled(true) | UserChange::Banned(_) | UserChange::Admin(false)
    );
    if ends_admin && is_last_admin(conn, id).await? {
        let detail = "This is the only admin. Make someone else an admin first.";
        return Err(Error::conflict(detail).into());
    }
    let user = user_by_id(conn, id).await?;
    apply(conn, &user, change, &author).await
}

pub(super) async fn is_last_admin(conn: &mut Conn, id: UserId) -> StoreResult<bool> {
    let admins = users::table.filter(users::admin.and(users::disabled.eq(false))).select(users::id);
    Ok(admins.limit(2).load::<i64>(conn).await? == [id.0])
}

/// A new password, or being disabled, ends the user's sessions and login links.
pub(super) async fn apply(
    conn: &mut Conn,
    old: &User,
    change: UserChange,
    author: &Author,
) -> StoreResult<()> {
    let row = diesel::update(users::table.find(old.id.0));
    let changed = Event::new(EventKind::UserChanged, author, &old.name);
    let event = match &change {
        UserChange::Password(hash) => {
            row.set(users::password_hash.eq(hash)).execute(conn).await?;
            changed.setting("Password", "changed")
        }
        UserChange::Disabled(off) => {
            row.set(users::disabled.eq(off)).execute(conn).await?;
            changed.changing("Disabled", yes_or_no(old.disabled), yes_or_no(*off))
        }
        UserChange::Banned(reason) => {
            row.set(users::disabled.eq(true)).execute(conn).await?;
            Event::new(EventKind::UserBanned, author, &old.name).setting("Reason", reason)
        }
        UserChange::Admin(admin) => {
            row.set(users::admin.eq(admin)).execute(conn).await?;
            changed.changing("Admin", yes_or_no(old.admin), yes_or_no(*admin))
        }
    };
    if !matches!(change, UserChange::Admin(_) | UserChange::Disabled(false)) {
        credentials::revoke_all(conn, old.id, CredentialKind::Session).await?;
        credentials::revoke_all(conn, old.id, CredentialKind::Login).await?;
    }
    if matches!(change, UserChange::Admin(true)) {
        credentials::revoke_all(conn, UserId::NOBODY, CredentialKind::Setup).await?;
    }
    if old.admin && matches!(change, UserChange::Admin(false)) {
        webhooks::end_without_rights(conn, old.id, author).await?;
    }
    if !event.changes.is_empty() {
        events::record(conn, event.for_owner(old.id.into())).await?;
    }
    changes::record(conn, &[Change::Access]).await
}
