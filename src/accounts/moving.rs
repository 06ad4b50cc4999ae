//! Users, their identities and their tokens, hashes included, on their way between two databases.

use super::Accounts;
use crate::access::{Actor, Permission};
use crate::error::Result;
use crate::model::account::{Identity, User, UserDraft, UserId};
use crate::model::credential::{Credential, CredentialDraft, CredentialKind};

impl Accounts {
    /// Newest first.
    pub async fn export_tokens(&self, actor: &Actor, user: UserId) -> Result<Vec<Credential>> {
        actor.require(Permission::MoveServer)?;
        self.store.credentials(user, CredentialKind::Token).await
    }

    pub async fn import_user(&self, actor: &Actor, user: UserDraft) -> Result<User> {
        actor.require(Permission::MoveServer)?;
        self.store.add_user(user, false, actor.author()).await
    }

    pub async fn export_identities(&self, actor: &Actor, user: UserId) -> Result<Vec<Identity>> {
        actor.require(Permission::MoveServer)?;
        self.store.identities(user).await
    }

    /// Does nothing if the user has this identity already.
    pub async fn import_identity(
        &self,
        actor: &Actor,
        user: UserId,
        identity: Identity,
    ) -> Result<()> {
        actor.require(Permission::MoveServer)?;
        self.store.add_identity(user, identity, actor.author()).await
    }

    /// Does nothing if the user has this token already.
    pub async fn import_token(
        &self,
        actor: &Actor,
        user: UserId,
        token: CredentialDraft,
    ) -> Result<()> {
        actor.require(Permission::MoveServer)?;
        self.store.add_token(user, token, actor.author()).await
    }
}
