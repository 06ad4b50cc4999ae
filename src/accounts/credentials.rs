//! Login sessions, API tokens and the set-up link: random secrets, shown once and stored hashed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::{Accounts, RecentUser};
use crate::access::{Actor, Permission};
use crate::error::{Code, Error, Result};
use crate::limits::party::Party;
use crate::model::account::{
    Credential, CredentialDraft, CredentialKind, User, UserId, parse_name,
};
use crate::model::text;
use crate::passwords::{Guesser, known_browser};
use crate::secret;
use crate::store::records::Change;

pub const SESSION_LIFE: Duration = Duration::from_secs(30 * 86_400);
/// How long a credential is believed without asking SQL. It is short so that logins and tokens
/// fail with SQL, rather than outlive a revocation that this node cannot see.
const BELIEVED: Duration = Duration::from_secs(1);

impl Accounts {
    pub async fn authenticate(
        &self,
        kind: CredentialKind,
        secret: &str,
    ) -> Result<Option<Arc<User>>> {
        let key = (kind, secret::digest(secret));
        let recent = self.recent.get(&key);
        if let Some(recent) = &recent
            && recent.read_at.elapsed() < BELIEVED
            && self.changes.is_fresh(recent.stamp, || Change::Access)
        {
            return Ok(Some(Arc::clone(&recent.user)));
        }
        let stamp = self.changes.stamp();
        let read_at = Instant::now();
        // A credential that was good before does not wait behind strangers at the same address.
        let party = recent.map_or_else(Party::current, |recent| Party::User(recent.user.id));
        let user = party.scope(self.store.authenticate(kind, key.1.clone())).await?.map(Arc::new);
        if let Some(user) = &user {
            self.recent.insert(key, RecentUser { user: Arc::clone(user), stamp, read_at });
        }
        Ok(user)
    }

    /// The user, if the password is theirs. Wrong guesses are throttled.
    pub async fn check_password(
        &self,
        name: &str,
        password: &str,
        guesser: Guesser,
    ) -> Result<User> {
        let name = parse_name(name).unwrap_or_default();
        let user = self.store.user_by_name(name.clone()).await?;
        let right = self.passwords.opens_account(password, &name, user.as_ref(), guesser).await?;
        match user.filter(|_| right) {
            Some(user) if !user.disabled => Ok(user),
            Some(_) => {
                Err(Error::new(Code::Forbidden, "This account is disabled. Ask an admin.")
                    .at("name"))
            }
            None => Err(Error::new(Code::Unauthorized, "Wrong name or password.").at("password")),
        }
    }

    /// For the browser that `user` has just logged in with to show at later logins.
    pub fn browser_proof(&self, user: &User) -> String {
        known_browser::new_proof(user)
    }

    /// Returns the secret for the cookie.
    pub async fn start_session(&self, user: &User) -> Result<String> {
        let kind = CredentialKind::Session;
        let expiry = Timestamp::now() + SESSION_LIFE;
        let secret = self.issue(user.id, kind, String::new(), Some(expiry)).await?;
        // A reset while the old password was being checked has not seen this session.
        let now = self.authenticate(kind, &secret).await?;
        let unchanged = now.is_some_and(|now| now.password_hash == user.password_hash);
        unchanged
            .then_some(secret)
            .ok_or(Error::new(Code::Unauthorized, "The password has just changed."))
    }

    pub async fn end_session(&self, user: UserId, secret: &str) -> Result<()> {
        let kind = CredentialKind::Session;
        match self.credential(user, kind, secret).await? {
            Some(session) => {
                self.changes.after(self.store.revoke(user, kind, session.id)).await.map(drop)
            }
            None => Ok(()),
        }
    }

    pub async fn tokens(&self, actor: Actor) -> Result<Vec<Credential>> {
        actor.require(Permission::ManageOwnTokens)?;
        self.store.credentials(actor.id(), CredentialKind::Token).await
    }

    /// Returns the token, which cannot be shown again.
    pub async fn create_token(&self, actor: Actor, label: &str) -> Result<String> {
        actor.require(Permission::ManageOwnTokens)?;
        let label = text::line(label, "name", "A token's name", 64)?;
        let label =
            label.ok_or(Error::invalid("name", "Name the token after what will use it."))?;
        self.issue(actor.id(), CredentialKind::Token, label, None).await
    }

    pub async fn revoke_token(&self, actor: Actor, id: i64) -> Result<()> {
        actor.require(Permission::ManageOwnTokens)?;
        let revoked = self.changes.after(self.store.revoke(actor.id(), CredentialKind::Token, id));
        revoked
            .await?
            .then_some(())
            .ok_or(Error::not_found("You have no such token. It may have been revoked before."))
    }

    /// While there is no admin, a secret that lets its holder make the first admin on any node.
    pub async fn invite_first_admin(&self) -> Result<Option<String>> {
        if self.store.has_admin().await? {
            return Ok(None);
        }
        self.issue(UserId::NOBODY, CredentialKind::Setup, String::new(), None).await.map(Some)
    }

    pub async fn check_invitation(&self, secret: &str) -> Result<()> {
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

    async fn credential(
        &self,
        user: UserId,
        kind: CredentialKind,
        secret: &str,
    ) -> Result<Option<Credential>> {
        let hash = secret::digest(secret);
        Ok(self.store.credentials(user, kind).await?.into_iter().find(|held| held.hash == hash))
    }

    async fn issue(
        &self,
        user: UserId,
        kind: CredentialKind,
        name: String,
        expires_at: Option<Timestamp>,
    ) -> Result<String> {
        // The prefix lets people and secret scanners tell what a leaked token is.
        let prefix = if kind == CredentialKind::Token { "snl_" } else { "" };
        let secret = format!("{prefix}{}{}", secret::random(), secret::random());
        let hash = secret::digest(&secret);
        let draft = CredentialDraft { hash, name, created_at: Timestamp::now(), expires_at };
        self.store.add_credential(user, kind, draft).await?;
        Ok(secret)
    }
}
