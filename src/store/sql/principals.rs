//! Who a credential stands for, and which teams they are in.

use diesel::{BoolExpressionMethods, JoinOnDsl, SelectableHelper};

use super::owners;
use super::prelude::*;
use crate::model::account::User;
use crate::model::credential::CredentialKind;
use crate::model::owner::{Owner, OwnerId};
use crate::model::principal::Principal;
use crate::model::team::Membership;
use crate::store::rows::account::{CredentialRow, UserRow, parse_role, stored_kinds};
use crate::store::schema::{credentials, team_members, teams, users};

/// The enabled user whose unexpired credential has this hash.
pub async fn authenticate(
    conn: &mut Conn,
    kind: CredentialKind,
    hash: String,
) -> StoreResult<Option<Principal>> {
    let now = now_millis();
    let found = credentials::table
        .inner_join(users::table.on(users::id.eq(credentials::user_id)))
        .filter(credentials::hash.eq(hash))
        .filter(credentials::kind.eq_any(stored_kinds(kind)))
        .filter(credentials::expires_at.is_null().or(credentials::expires_at.gt(now)))
        .filter(users::disabled.eq(false))
        .select((users::all_columns, CredentialRow::as_select()));
    let found = found.get_result::<(UserRow, CredentialRow)>(conn).await.optional()?;
    let Some((user, credential)) = found else { return Ok(None) };
    let credential = credential.into_credential(kind);
    let token_team = owners::teams_by_ids(conn, credential.limits.team.as_slice()).await?.pop();
    let principal = principal(conn, user.into()).await?;
    Ok(Some(Principal { credential: Some(credential), token_team, ..principal }))
}

/// The user with their teams, and no credential.
pub async fn principal(conn: &mut Conn, user: User) -> StoreResult<Principal> {
    let rows: Vec<(i64, String, String)> = team_members::table
        .inner_join(teams::table.on(teams::id.eq(team_members::team_id)))
        .filter(team_members::user_id.eq(user.id.0))
        .select((teams::id, teams::name, team_members::role))
        .order(teams::name)
        .load(conn)
        .await?;
    let membership = |(id, name, role): (_, String, String)| Membership {
        team: Owner::team(OwnerId(id), name),
        role: parse_role(&role),
    };
    let memberships = rows.into_iter().map(membership).collect();
    Ok(Principal { user: user.into(), memberships, credential: None, token_team: None })
}

pub async fn admin_tokens(conn: &mut Conn) -> StoreResult<Vec<AdminToken>> {
    let kind = CredentialKind::Token;
    let rows: Vec<(UserRow, CredentialRow)> = users::table
        .inner_join(credentials::table.on(users::id.eq(credentials::user_id)))
        .filter(users::admin.and(users::disabled.eq(false)))
        .filter(credentials::kind.eq_any(stored_kinds(kind)))
        .select((users::all_columns, CredentialRow::as_select()))
        .load(conn)
        .await?;
    Ok(rows.into_iter().map(|(user, token)| (user.into(), token.into_credential(kind))).collect())
}
