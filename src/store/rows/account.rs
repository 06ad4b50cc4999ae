//! The rows of `users` and `credentials`.

use diesel::{Queryable, Selectable};

use crate::model::account::{User, UserId};
use crate::model::credential::{Credential, CredentialKind};
use crate::model::owner::OwnerId;
use crate::model::team::TeamRole;
use crate::model::time::from_millis;
use crate::model::token::TokenLimits;
use crate::store::schema::credentials;

#[derive(Queryable)]
pub struct UserRow {
    id: i64,
    name: String,
    password_hash: String,
    admin: bool,
    disabled: bool,
    created_at: i64,
}

impl From<UserRow> for User {
    fn from(row: UserRow) -> Self {
        Self {
            id: UserId(row.id),
            name: row.name,
            password_hash: row.password_hash,
            admin: row.admin,
            disabled: row.disabled,
            created_at: from_millis(row.created_at),
        }
    }
}

/// The `kind` of a token with limits. A release that knows no limits does not accept it.
const RESTRICTED: &str = "restricted";

pub fn stored_kind(kind: CredentialKind, limits: &TokenLimits) -> &'static str {
    if limits.restricts() { RESTRICTED } else { kind.into() }
}

/// All that `stored_kind` may give.
pub fn stored_kinds(kind: CredentialKind) -> Vec<&'static str> {
    let restricted = (kind == CredentialKind::Token).then_some(RESTRICTED);
    [kind.into()].into_iter().chain(restricted).collect()
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = credentials)]
pub struct CredentialRow {
    id: i64,
    hash: String,
    name: String,
    created_at: i64,
    expires_at: Option<i64>,
    scopes: Option<String>,
    team_id: Option<i64>,
    last_used_at: Option<i64>,
}

impl CredentialRow {
    /// A scope that only a later release knows is left out.
    pub fn into_credential(self, kind: CredentialKind) -> Credential {
        let known = |list: String| list.split(',').filter_map(|name| name.parse().ok()).collect();
        Credential {
            id: self.id,
            kind,
            hash: self.hash,
            name: self.name,
            created_at: from_millis(self.created_at),
            expires_at: self.expires_at.map(from_millis),
            limits: TokenLimits { scopes: self.scopes.map(known), team: self.team_id.map(OwnerId) },
            last_used_at: self.last_used_at.map(from_millis),
        }
    }
}

/// A role that only a later release knows counts as the least.
pub fn parse_role(stored: &str) -> TeamRole {
    stored.parse().unwrap_or(TeamRole::Viewer)
}
