//! Logging in by a password or a one-time link, and the sessions that follow.

use std::sync::Arc;
use std::time::Duration;

use super::Accounts;
use super::credentials::new_credential;
use crate::access::{Actor, Permission};
use crate::error::{Code, Error, Result};
use crate::model::account::{User, UserId, parse_name};
use crate::model::credential::{CredentialKind, LoginWay};
use crate::model::event::{Author, Event, EventKind};
use crate::model::principal::Principal;
use crate::model::time;
use crate::passwords::{Guesser, known_browser};

pub const LOGIN_LINK_MINUTES: u64 = 15;

pub fn session_life(way: LoginWay) -> Duration {
    match way {
        LoginWay::Password => time::days(30),
        // The provider's groups are asked only at a login.
        LoginWay::SingleSignOn | LoginWay::Link => time::days(1),
    }
}

pub(super) fn disabled() -> Error {
    Error::new(Code::Forbidden, "This account is disabled. Ask an admin.")
}

impl Accounts {
    /// Turning passwords off also ends the sessions that began with one.
    pub async fn session(&self, secret: &str) -> Result<Option<Arc<Principal>>> {
        let began_with_password = |principal: &Principal| {
            let way = <&str>::from(LoginWay::Password);
            principal.credential.as_ref().is_some_and(|session| session.name == way)
        };
        let found = self.authenticate(CredentialKind::Session, secret).await?;
        Ok(found.filter(|principal| self.takes_passwords || !began_with_password(principal)))
    }

    pub(super) fn require_passwords(&self) -> Result<()> {
        if !self.takes_passwords {
            return Err(Error::new(Code::Forbidden, "Passwords are turned off on this server."));
        }
        Ok(())
    }

    /// The user, if the password is theirs. Wrong guesses are throttled.
    pub async fn check_password(
        &self,
        name: &str,
        password: &str,
        guesser: Guesser,
    ) -> Result<User> {
        self.require_passwords()?;
        let name = parse_name(name).unwrap_or_default();
        let user = self.store.user_by_name(name.clone()).await?.filter(User::has_password);
        let right = self.passwords.opens_account(password, &name, user.as_ref(), guesser).await?;
        match user.filter(|_| right) {
            Some(user) if !user.disabled => Ok(user),
            Some(_) => Err(disabled().at("name")),
            None => Err(Error::new(Code::Unauthorized, "Wrong name or password.").at("password")),
        }
    }

    /// For a user who has just proved who they are, and has no session.
    pub async fn actor_of(&self, user: User) -> Result<Actor> {
        Ok(Actor::of(self.store.principal(user).await?.into()))
    }

    /// For the browser that `user` has just logged in with to show at later logins.
    pub fn browser_proof(&self, user: &User) -> String {
        known_browser::new_proof(user)
    }

    /// Also returns the secret for the cookie.
    pub async fn start_session(
        &self,
        user: &User,
        way: LoginWay,
    ) -> Result<(Arc<Principal>, String)> {
        let (secret, draft) = new_credential("", <&str>::from(way), Some(session_life(way)));
        self.store.add_credential(user.id, CredentialKind::Session, draft, None).await?;
        // A password reset ends only the sessions that exist, so one may have just missed this one.
        match self.session(&secret).await? {
            Some(current) if current.user.password_hash == user.password_hash => {
                Ok((current, secret))
            }
            _ => Err(Error::new(Code::Unauthorized, "The password has just changed.")),
        }
    }

    pub async fn end_session(&self, actor: &Actor, secret: &str) -> Result<()> {
        let kind = CredentialKind::Session;
        if let Some(session) = self.credential(actor.id(), kind, secret).await? {
            let revoke = self.store.revoke(actor.id(), kind, session.id, actor.author());
            self.changes.after(revoke).await?;
        }
        Ok(())
    }

    /// A secret by which `user` can log in once, with neither a password nor the provider.
    pub async fn create_login_link(&self, actor: &Actor, user: &User) -> Result<String> {
        actor.require(Permission::IssueCredentials)?;
        let (secret, draft) = new_credential("", "", Some(Duration::from_mins(LOGIN_LINK_MINUTES)));
        let event = Event::new(EventKind::LoginLinkCreated, &actor.author(), &user.name);
        let event = Some(event.for_owner(user.id.into()));
        self.store.add_credential(user.id, CredentialKind::Login, draft, event).await?;
        Ok(secret)
    }

    pub async fn use_login_link(&self, secret: &str) -> Result<User> {
        let kind = CredentialKind::Login;
        let spent = || Error::new(Code::Forbidden, "This login link is used up or has expired.");
        let principal = self.authenticate(kind, secret).await?.ok_or_else(spent)?;
        let link = principal.credential.as_ref().ok_or_else(spent)?;
        // Of two who use the link at once, only one revokes it.
        if !self.store.revoke(principal.user.id, kind, link.id, Author::Anonymous).await? {
            return Err(spent());
        }
        Ok(User::clone(&principal.user))
    }

    /// While there is no admin, a secret that lets its holder make the first admin on any node.
    pub async fn invite_first_admin(&self) -> Result<Option<String>> {
        if !self.takes_passwords || self.store.has_admin().await? {
            return Ok(None);
        }
        let (secret, draft) = new_credential("", "", None);
        self.store.add_credential(UserId::NOBODY, CredentialKind::Setup, draft, None).await?;
        Ok(Some(secret))
    }

    pub async fn check_invitation(&self, secret: &str) -> Result<()> {
        self.require_passwords()?;
        if self.credential(UserId::NOBODY, CredentialKind::Setup, secret).await?.is_some() {
            return Ok(());
        }
        let detail = if self.store.has_admin().await? {
            "The first admin exists already, so this link is spent. Log in instead."
        } else {
            "This set-up link is not valid. Use the one that the server printed at its start."
        };
        Err(Error::new(Code::Forbidden, detail))
    }
}
