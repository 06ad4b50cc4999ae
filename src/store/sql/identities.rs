//! Who users are at a sign-in provider. An identity is found by issuer and subject, never by a name.

use super::prelude::*;
use super::{changes, credentials, events, principals, users};
use crate::error::Error;
use crate::model::account::{Identity, User, UserDraft, UserId};
use crate::model::credential::CredentialKind;
use crate::model::event::{Author, Event, EventKind};
use crate::model::time;
use crate::store::schema::{identities, links};

/// Numbers that are tried after a name that is taken, before a random one.
const NUMBERED_NAMES: u32 = 20;

pub async fn identities(conn: &mut Conn, user: UserId) -> StoreResult<Vec<Identity>> {
    let of_user = identities::table.filter(identities::user_id.eq(user.0));
    let rows = of_user.select((identities::issuer, identities::subject)).order(identities::issuer);
    let identity = |(issuer, subject)| Identity { issuer, subject };
    Ok(rows.load(conn).await?.into_iter().map(identity).collect())
}

pub async fn users_of_issuer(conn: &mut Conn, issuer: String) -> StoreResult<Vec<UserId>> {
    let linked =
        identities::table.filter(identities::issuer.eq(issuer)).select(identities::user_id);
    Ok(linked.load(conn).await?.into_iter().map(UserId).collect())
}

async fn holder(conn: &mut Conn, identity: &Identity) -> StoreResult<Option<User>> {
    let row = identities::table.find((&identity.issuer, &identity.subject));
    match row.select(identities::user_id).get_result(conn).await.optional()? {
        Some(id) => users::user_by_id(conn, UserId(id)).await.map(Some),
        None => Ok(None),
    }
}

/// The user who has `identity`; a new one, named like `name`, if nobody has. `admin` is what the
/// provider's groups say, if they have a say.
pub async fn sign_in(
    conn: &mut Conn,
    identity: Identity,
    name: String,
    admin: Option<bool>,
) -> StoreResult<SignedIn> {
    changes::begin(conn).await?;
    if let Some(user) = holder(conn, &identity).await? {
        return Ok(SignedIn { user: follow_groups(conn, user, admin).await?, is_new: false });
    }
    let draft = UserDraft {
        name: free_name(conn, &name).await?,
        password_hash: String::new(),
        admin: admin.unwrap_or_default(),
        disabled: false,
        created_at: time::now(),
    };
    let user = users::add_user(conn, draft, false, Author::SingleSignOn).await?;
    insert(conn, user.id, &identity).await?;
    Ok(SignedIn { user, is_new: true })
}

/// For someone whom the groups no longer let in: ends their sessions.
pub async fn shut_out(conn: &mut Conn, identity: Identity, admin: Option<bool>) -> StoreResult<()> {
    let Some(user) = holder(conn, &identity).await? else { return Ok(()) };
    changes::begin(conn).await?;
    credentials::revoke_all(conn, user.id, CredentialKind::Session).await?;
    follow_groups(conn, user, admin).await?;
    changes::record(conn, &[Change::Access]).await
}

/// The groups may take away the last admin. The command line can make another.
async fn follow_groups(conn: &mut Conn, user: User, admin: Option<bool>) -> StoreResult<User> {
    let admin = admin.unwrap_or(user.admin);
    if admin != user.admin {
        users::apply(conn, &user, UserChange::Admin(admin), &Author::SingleSignOn).await?;
    }
    Ok(User { admin, ..user })
}

async fn free_name(conn: &mut Conn, wanted: &str) -> StoreResult<String> {
    let numbered = (2..=NUMBERED_NAMES).map(|number| format!("{wanted}-{number}"));
    for name in [wanted.to_owned()].into_iter().chain(numbered) {
        if users::user_by_name(conn, name.clone()).await?.is_none() {
            return Ok(name);
        }
    }
    Ok(format!("{wanted}-{:08x}", rand::random::<u32>()))
}

/// Signing on before linking makes a second account with this identity. If that account is unused,
/// it is disabled, and `user` gets the identity.
pub async fn link_identity(
    conn: &mut Conn,
    user: UserId,
    identity: Identity,
    author: Author,
) -> StoreResult<()> {
    changes::begin(conn).await?;
    if let Some(holder) = holder(conn, &identity).await?
        && holder.id != user
        && is_unused(conn, &holder).await?
    {
        unlink_identities(conn, holder.id, Author::SingleSignOn).await?;
        users::apply(conn, &holder, UserChange::Disabled(true), &Author::SingleSignOn).await?;
    }
    add_identity(conn, user, identity, author).await
}

/// Does nothing if `user` has this identity already.
pub async fn add_identity(
    conn: &mut Conn,
    user: UserId,
    identity: Identity,
    author: Author,
) -> StoreResult<()> {
    changes::begin(conn).await?;
    match holder(conn, &identity).await? {
        Some(holder) if holder.id == user => return Ok(()),
        Some(holder) => {
            let detail = format!(
                "That sign-on belongs to the account {}. Whoever runs this server can unlink it \
                 there.",
                holder.name
            );
            return Err(Error::conflict(detail).into());
        }
        None => {}
    }
    if !insert(conn, user, &identity).await? {
        let detail = "This account is linked to another sign-on at that provider already.";
        return Err(Error::conflict(detail).into());
    }
    record_change(conn, user, &author, "", &identity.issuer).await
}

/// Whether sign-on made this user, and they have no link, token or team and are not the only admin.
async fn is_unused(conn: &mut Conn, user: &User) -> StoreResult<bool> {
    let first_link = links::table.filter(links::owner_id.eq(user.id.0)).select(links::id).limit(1);
    Ok(!user.has_password()
        && !user.disabled
        && !users::is_last_admin(conn, user.id).await?
        && first_link.load::<i64>(conn).await?.is_empty()
        && credentials::credentials(conn, user.id, CredentialKind::Token).await?.is_empty()
        && principals::principal(conn, user.clone()).await?.memberships.is_empty())
}

/// Says whether the user had any.
pub async fn unlink_identities(conn: &mut Conn, user: UserId, author: Author) -> StoreResult<bool> {
    let held = identities(conn, user).await?;
    diesel::delete(identities::table.filter(identities::user_id.eq(user.0))).execute(conn).await?;
    for identity in &held {
        record_change(conn, user, &author, &identity.issuer, "").await?;
    }
    Ok(!held.is_empty())
}

async fn record_change(
    conn: &mut Conn,
    user: UserId,
    author: &Author,
    old_issuer: &str,
    new_issuer: &str,
) -> StoreResult<()> {
    let name = users::user_by_id(conn, user).await?.name;
    let event = Event::new(EventKind::UserChanged, author, name).for_owner(user.into());
    events::record(conn, event.changing("Single sign-on", old_issuer, new_issuer)).await
}

/// Says whether it was stored. A user has one identity at each issuer.
async fn insert(conn: &mut Conn, user: UserId, identity: &Identity) -> StoreResult<bool> {
    let row = (
        identities::issuer.eq(&identity.issuer),
        identities::subject.eq(&identity.subject),
        identities::user_id.eq(user.0),
    );
    let insert = diesel::insert_into(identities::table).values(row).on_conflict_do_nothing();
    Ok(insert.execute(conn).await? == 1)
}
