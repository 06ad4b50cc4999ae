//! Users and their tokens, hashes included, on their way between two databases.

use super::Accounts;
use crate::access::{Actor, Permission};
use crate::error::Result;
use crate::model::account::{Credential, CredentialDraft, CredentialKind, User, UserDraft, UserId};

impl Accounts {
    /// Newest first.
    pub async fn export_tokens(&self, actor: Actor, user: UserId) -> Result<Vec<Credential>> {
        actor.require(Permission::MoveServer)?;
        self.store.credentials(user, CredentialKind::Token).await
    }

    pub async fn import_user(&self, actor: Actor, user: UserDraft) -> Result<User> {
        actor.require(Permission::MoveServer)?;
        self.store.add_user(user, false).await
    }

    /// Does nothing if the user has this token already.
    pub async fn import_token(
        &self,
        actor: Actor,
        user: UserId,
        token: CredentialDraft,
    ) -> Result<()> {
        actor.require(Permission::MoveServer)?;
        self.store.add_credential(user, CredentialKind::Token, token).await
    }
}
