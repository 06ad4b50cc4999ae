//! The names of users and teams.

use super::prelude::*;
use crate::model::account::UserId;
use crate::model::owner::{Owner, OwnerId};
use crate::store::schema::{teams, users};

fn user((id, name): (i64, String)) -> Owner {
    Owner::user(UserId(id), name)
}

fn team((id, name): (i64, String)) -> Owner {
    Owner::team(OwnerId(id), name)
}

/// The teams and then the users, each in alphabetical order.
pub async fn all_owners(conn: &mut Conn) -> StoreResult<Vec<Owner>> {
    let teams = teams::table.select((teams::id, teams::name)).order(teams::name).load(conn).await?;
    let users = users::table.select((users::id, users::name)).order(users::name).load(conn).await?;
    Ok(teams.into_iter().map(team).chain(users.into_iter().map(user)).collect())
}

/// Those of `ids` that exist.
pub async fn owners_by_ids(conn: &mut Conn, ids: Vec<OwnerId>) -> StoreResult<Vec<Owner>> {
    let mut owners = teams_by_ids(conn, &ids).await?;
    for ids in ids.chunks(CHUNK) {
        let ids: Vec<_> = ids.iter().map(|id| id.0).collect();
        let users = users::table.filter(users::id.eq_any(ids)).select((users::id, users::name));
        owners.extend(users.load(conn).await?.into_iter().map(user));
    }
    Ok(owners)
}

/// Those of `ids` that are teams.
pub async fn teams_by_ids(conn: &mut Conn, ids: &[OwnerId]) -> StoreResult<Vec<Owner>> {
    let mut found = Vec::new();
    for ids in ids.chunks(CHUNK) {
        let ids: Vec<_> = ids.iter().map(|id| id.0).collect();
        let teams = teams::table.filter(teams::id.eq_any(ids)).select((teams::id, teams::name));
        found.extend(teams.order(teams::name).load(conn).await?.into_iter().map(team));
    }
    Ok(found)
}

pub(super) async fn user_name(conn: &mut Conn, id: UserId) -> StoreResult<String> {
    Ok(users::table.find(id.0).select(users::name).get_result(conn).await?)
}

pub async fn team_by_name(conn: &mut Conn, name: String) -> StoreResult<Option<Owner>> {
    let found = teams::table.filter(teams::name.eq(name)).select((teams::id, teams::name));
    Ok(found.get_result(conn).await.optional()?.map(team))
}
