//! Teams and their members. Nodes learn of a change as they do of one to a user.

use diesel::JoinOnDsl;
use jiff::Timestamp;

use super::filter::owned_by;
use super::prelude::*;
use super::raw;
use super::{changes, credentials, events, owners, shares, webhooks};
use crate::access::Scope;
use crate::error::{Code, Error, quoted};
use crate::model::account::UserId;
use crate::model::event::{Author, Event, EventKind, or_empty};
use crate::model::owner::{Owner, OwnerId};
use crate::model::team::{Member, Team, TeamRole};
use crate::model::time::from_millis;
use crate::store::rows::account::parse_role;
use crate::store::schema::{domain_teams, team_members, teams, users};

/// A node holds a user's teams with each of their credentials.
const MAX_MEMBERSHIPS: i64 = 100;

fn conflict<T>(detail: String) -> StoreResult<T> {
    Err(Error::conflict(detail).into())
}

/// In alphabetical order.
pub async fn teams(conn: &mut Conn) -> StoreResult<Vec<Team>> {
    let team = |(id, name, made)| Team { id: OwnerId(id), name, created_at: from_millis(made) };
    Ok(teams::table.order(teams::name).load(conn).await?.into_iter().map(team).collect())
}

/// In alphabetical order.
pub async fn members(conn: &mut Conn, team: OwnerId) -> StoreResult<Vec<Member>> {
    let rows: Vec<(i64, String, String, bool)> = team_members::table
        .inner_join(users::table.on(users::id.eq(team_members::user_id)))
        .filter(team_members::team_id.eq(team.0))
        .select((users::id, users::name, team_members::role, users::disabled))
        .order(users::name)
        .load(conn)
        .await?;
    let member = |(id, name, role, disabled): (_, _, String, _)| Member {
        user: UserId(id),
        name,
        role: parse_role(&role),
        disabled,
    };
    Ok(rows.into_iter().map(member).collect())
}

pub async fn add_team(
    conn: &mut Conn,
    name: String,
    created_at: Timestamp,
    first_owner: Option<UserId>,
    author: Author,
) -> StoreResult<Owner> {
    changes::begin(conn).await?;
    let id = next_owner_id(conn).await?;
    let row = (
        teams::id.eq(id.0),
        teams::name.eq(&name),
        teams::created_at.eq(created_at.as_millisecond()),
    );
    let insert = diesel::insert_into(teams::table).values(row).on_conflict_do_nothing();
    if insert.execute(conn).await? == 0 {
        return conflict(format!("There is a team named {} already.", quoted(&name)));
    }
    if let Some(user) = first_owner {
        add_member(conn, id, user, TeamRole::Owner).await?;
    }
    events::record(conn, Event::new(EventKind::TeamCreated, &author, &name).for_owner(id)).await?;
    changes::record(conn, &[Change::Access]).await?;
    Ok(Owner::team(id, name))
}

/// Draws a number from the users' sequence, by adding a user and deleting them. Neither store gives
/// that number again, whichever release adds the next user.
async fn next_owner_id(conn: &mut Conn) -> StoreResult<OwnerId> {
    let placeholder = (
        users::name.eq(""),
        users::password_hash.eq(""),
        users::admin.eq(false),
        users::disabled.eq(true),
        users::created_at.eq(0),
    );
    let id = diesel::insert_into(users::table).values(placeholder).returning(users::id);
    let id: i64 = id.get_result(conn).await?;
    diesel::delete(users::table.find(id)).execute(conn).await?;
    Ok(OwnerId(id))
}

/// Only a team that has nothing left: no link but purged ones, and no domain.
pub async fn remove_team(conn: &mut Conn, team: Owner, author: Author) -> StoreResult<()> {
    changes::begin(conn).await?;
    let Owner { id, name, .. } = team;
    let links = format!(
        "SELECT id AS n FROM links WHERE {} AND NOT purged LIMIT 1",
        owned_by(Scope::Owner(id))
    );
    if raw::exists(conn, links).await? {
        return conflict(format!(
            "The team {name} has links, deleted ones included. Move or purge them first."
        ));
    }
    let domains = domain_teams::table.filter(domain_teams::team_id.eq(id.0));
    if domains.count().get_result::<i64>(conn).await? > 0 {
        return conflict(format!(
            "A domain is reserved for the team {name}. An admin has to change that first."
        ));
    }
    diesel::delete(team_members::table.filter(team_members::team_id.eq(id.0)))
        .execute(conn)
        .await?;
    credentials::revoke_for_team(conn, id, None, &author).await?;
    shares::end_for_team(conn, id, None).await?;
    webhooks::end_for_team(conn, id, &author).await?;
    if diesel::delete(teams::table.find(id.0)).execute(conn).await? > 0 {
        events::record(conn, Event::new(EventKind::TeamRemoved, &author, name).for_owner(id))
            .await?;
    }
    changes::record(conn, &[Change::Access]).await
}

/// Returns the role that the user had. Removing them revokes their tokens for the team, and
/// their shares and webhooks end once they are no editor.
pub async fn change_member(
    conn: &mut Conn,
    change: MemberChange,
    author: Author,
) -> StoreResult<Option<TeamRole>> {
    changes::begin(conn).await?;
    let MemberChange { ref team, user, role, .. } = change;
    let members = members(conn, team.id).await?;
    let old = members.iter().find(|member| member.user == user).map(|member| member.role);
    if old == role {
        return Ok(old);
    }
    check_owners(&members, &change)?;

    diesel::delete(team_members::table.find((team.id.0, user.0))).execute(conn).await?;
    let kind = if let Some(role) = role {
        add_member(conn, team.id, user, role).await?;
        if old.is_some() { EventKind::MemberChanged } else { EventKind::MemberAdded }
    } else {
        credentials::revoke_for_team(conn, team.id, Some(user), &author).await?;
        EventKind::MemberRemoved
    };
    if role < Some(TeamRole::Editor) {
        shares::end_for_team(conn, team.id, Some(user)).await?;
        webhooks::end_without_rights(conn, user, &author).await?;
    }
    let name = owners::user_name(conn, user).await?;
    let event = Event::new(kind, &author, name).for_owner(team.id).setting("Team", &team.name);
    events::record(conn, event.changing("Role", or_empty(old), or_empty(role))).await?;
    changes::record(conn, &[Change::Access]).await?;
    Ok(old)
}

/// Under the lock, so that two owners cannot both leave, and a removed one cannot add themselves
/// back through a node that has not heard of it yet.
fn check_owners(members: &[Member], change: &MemberChange) -> StoreResult<()> {
    let Some(asker) = change.asked_by else { return Ok(()) };
    let is_owner = |member: &&Member| member.role == TeamRole::Owner && !member.disabled;
    let owners: Vec<_> = members.iter().filter(is_owner).map(|owner| owner.user).collect();
    let is_leaving = asker == change.user && change.role.is_none();
    if !is_leaving && !owners.contains(&asker) {
        return Err(Error::new(Code::Forbidden, "You are no longer an owner of this team.").into());
    }
    if owners == [change.user] {
        return conflict("This is the team's only owner. Make someone else an owner first.".into());
    }
    Ok(())
}

async fn add_member(
    conn: &mut Conn,
    team: OwnerId,
    user: UserId,
    role: TeamRole,
) -> StoreResult<()> {
    let memberships = team_members::table.filter(team_members::user_id.eq(user.0));
    if memberships.count().get_result::<i64>(conn).await? >= MAX_MEMBERSHIPS {
        return conflict(format!("A user is in {MAX_MEMBERSHIPS} teams at most."));
    }
    let row = (
        team_members::team_id.eq(team.0),
        team_members::user_id.eq(user.0),
        team_members::role.eq(role.to_string()),
    );
    diesel::insert_into(team_members::table).values(row).execute(conn).await?;
    Ok(())
}
