//! Adding and changing users. Users are disabled, never deleted, so their links keep an owner.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::sleep;

use super::Accounts;
use crate::access::{Actor, Permission};
use crate::error::{Code, Error, Result};
use crate::model::account::{User, UserDraft, UserId, no_user_named, parse_name};
use crate::model::event::Author;
use crate::model::link::ban;
use crate::passwords::Guesser;
use crate::store::records::UserChange;

const MIN_PASSWORD_CHARS: usize = 8;
/// A node believes a credential for a second, and a create trusts that for half a second more.
const SHUT_OUT_WITHIN: Duration = Duration::from_secs(2);

pub struct NewUser<'a> {
    pub name: &'a str,
    pub password: &'a str,
    pub admin: bool,
}

impl Accounts {
    pub async fn has_users(&self) -> Result<bool> {
        self.store.has_users().await
    }

    pub async fn users(&self, actor: &Actor) -> Result<Vec<User>> {
        actor.require(Permission::ManageUsers)?;
        self.store.users().await
    }

    pub async fn user_by_id(&self, actor: &Actor, id: UserId) -> Result<User> {
        actor.require(Permission::ManageUsers)?;
        self.store.user_by_id(id).await
    }

    pub async fn user(&self, actor: &Actor, name: &str) -> Result<User> {
        actor.require(Permission::ManageUsers)?;
        let user = self.store.user_by_name(parse_name(name)?).await?;
        user.ok_or_else(|| Error::not_found(no_user_named(name)))
    }

    pub async fn add_user(&self, actor: &Actor, new: NewUser<'_>) -> Result<User> {
        actor.require(Permission::ManageUsers)?;
        self.store.add_user(self.draft(new).await?, false, actor.author()).await
    }

    pub async fn add_first_admin(
        &self,
        invitation: &str,
        name: &str,
        password: &str,
    ) -> Result<User> {
        self.check_invitation(invitation).await?;
        let draft = self.draft(NewUser { name, password, admin: true }).await?;
        let author = Author::User { name: draft.name.as_str().into(), token: None };
        self.store.add_user(draft, true, author).await
    }

    /// Ends the user's sessions. Their API tokens go on working.
    pub async fn reset_password(&self, actor: &Actor, user: UserId, password: &str) -> Result<()> {
        actor.require(Permission::ManageUsers)?;
        self.change(actor, user, UserChange::Password(self.hash(password).await?)).await
    }

    /// Ends all the user's sessions, the present one included.
    pub async fn change_password(
        &self,
        actor: &Actor,
        old: &str,
        new: &str,
        guesser: Guesser,
    ) -> Result<User> {
        actor.require(Permission::ManageOwnAccount)?;
        let name = actor.own().map(|own| own.name).unwrap_or_default();
        let at_current = |error: Error| match error.code {
            Code::Unauthorized => Error::invalid("current", "That is not your current password."),
            _ => error.at("current"),
        };
        let user = self.check_password(&name, old, guesser).await.map_err(at_current)?;
        let password_hash = self.hash(new).await?;
        self.change(actor, user.id, UserChange::Password(password_hash.clone())).await?;
        Ok(User { password_hash, ..user })
    }

    pub async fn set_disabled(&self, actor: &Actor, user: UserId, disabled: bool) -> Result<()> {
        actor.require(Permission::ManageUsers)?;
        self.change(actor, user, UserChange::Disabled(disabled)).await
    }

    /// Disables them, and returns once they can make no more links on any node. Their links are
    /// then banned by an edit of their own.
    pub async fn ban_user(&self, actor: &Actor, user: UserId, reason: &str) -> Result<()> {
        actor.require(Permission::ManageUsers)?;
        self.change(actor, user, UserChange::Banned(ban::parse_reason(reason)?)).await?;
        sleep(SHUT_OUT_WITHIN).await;
        Ok(())
    }

    pub async fn set_admin(&self, actor: &Actor, user: UserId, admin: bool) -> Result<()> {
        actor.require(Permission::ManageUsers)?;
        self.change(actor, user, UserChange::Admin(admin)).await
    }

    async fn change(&self, actor: &Actor, user: UserId, change: UserChange) -> Result<()> {
        self.changes.after(self.store.change_user(user, change, actor.author())).await
    }

    async fn draft(&self, new: NewUser<'_>) -> Result<UserDraft> {
        Ok(UserDraft {
            name: parse_name(new.name)?,
            password_hash: self.hash(new.password).await?,
            admin: new.admin,
            disabled: false,
            created_at: Timestamp::now(),
        })
    }

    async fn hash(&self, password: &str) -> Result<String> {
        if password.chars().count() < MIN_PASSWORD_CHARS {
            let detail = format!("A password has {MIN_PASSWORD_CHARS} characters at least.");
            return Err(Error::invalid("password", detail));
        }
        self.passwords.hash_for_account(password).await
    }
}
