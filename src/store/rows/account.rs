//! The rows of `users` and `credentials`.

use diesel::{Queryable, Selectable};

use crate::model::account::{Credential, User, UserId};
use crate::model::time::from_millis;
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

#[derive(Queryable, Selectable)]
#[diesel(table_name = credentials)]
pub struct CredentialRow {
    id: i64,
    hash: String,
    name: String,
    created_at: i64,
    expires_at: Option<i64>,
}

impl From<CredentialRow> for Credential {
    fn from(row: CredentialRow) -> Self {
        Self {
            id: row.id,
            hash: row.hash,
            name: row.name,
            created_at: from_millis(row.created_at),
            expires_at: row.expires_at.map(from_millis),
        }
    }
}
