//! API tokens, with their scopes, team and expiry.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use strum::VariantArray;

use super::Accounts;
use super::credentials::new_credential;
use crate::access::{Actor, Permission};
use crate::error::{Code, Error, Result};
use crate::model::account::User;
use crate::model::credential::{Credential, CredentialDraft, CredentialKind};
use crate::model::event::Author;
use crate::model::owner::Owner;
use crate::model::principal::Principal;
use crate::model::token::{TokenLimits, TokenScope};
use crate::model::{text, time};
use crate::secret;

/// It lets people and secret scanners tell what a leaked token is.
const PREFIX: &str = "snl_";
pub const MAX_DAYS: u32 = 3650;
const MAX_LABEL_CHARS: usize = 64;
const WRITE_USES_EVERY: Duration = Duration::from_millis(500);

pub struct NewToken<'a> {
    pub label: &'a str,
    /// With none, it has all.
    pub scopes: &'a [TokenScope],
    pub team: Option<Owner>,
    pub days: Option<u32>,
}

pub fn bad_days() -> Error {
    Error::invalid("days", format!("A token expires in 1 to {MAX_DAYS} days, or never."))
}

impl Accounts {
    /// Starts writing down when tokens were used, off the path of their requests.
    pub fn start(self: &Arc<Self>) {
        let accounts = Arc::clone(self);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(WRITE_USES_EVERY).await;
                let ids: Vec<_> = accounts.used_tokens.lock().drain().collect();
                // If this fails, each token's next use is noted again.
                if !ids.is_empty() {
                    let _ = accounts.store.mark_used(ids).await;
                }
            }
        });
    }

    pub async fn token_holder(&self, secret: &str) -> Result<Actor> {
        let detail = "This API token is unknown, expired or revoked, or its user is disabled.";
        let found = self.authenticate(CredentialKind::Token, secret).await?;
        found.map(Actor::of).ok_or(Error::new(Code::Unauthorized, detail))
    }

    /// The same for the metrics, which are needed most while SQL is away. An admin's token is then
    /// believed as this node last heard of it.
    pub async fn metrics_reader(&self, secret: &str) -> Result<Actor> {
        let outcome = if self.store.can_read() {
            self.token_holder(secret).await
        } else {
            Err(Error::database_down())
        };
        match outcome {
            Err(outage) if outage.is_outage() => self.remembered_admin(secret).ok_or(outage),
            outcome => outcome,
        }
    }

    fn remembered_admin(&self, secret: &str) -> Option<Actor> {
        let hash = secret::digest(secret);
        let is_valid = |token: &Credential| {
            token.hash == hash && token.expires_at.is_none_or(|end| end > Timestamp::now())
        };
        let (user, token) =
            self.changes.admin_tokens().iter().find(|(_, token)| is_valid(token))?.clone();
        Some(Actor::of(Arc::new(Principal {
            user: user.into(),
            memberships: Vec::new(),
            credential: Some(token),
            token_team: None,
        })))
    }

    pub async fn tokens(&self, actor: &Actor) -> Result<Vec<Credential>> {
        actor.require(Permission::ManageOwnAccount)?;
        self.store.credentials(actor.id(), CredentialKind::Token).await
    }

    /// Returns the token, which cannot be shown again.
    pub async fn create_token(&self, actor: &Actor, new: NewToken<'_>) -> Result<String> {
        actor.require(Permission::ManageOwnAccount)?;
        self.issue_token(actor, new, actor.author()).await
    }

    pub async fn create_token_for(
        &self,
        actor: &Actor,
        user: User,
        new: NewToken<'_>,
    ) -> Result<String> {
        actor.require(Permission::IssueCredentials)?;
        self.issue_token(&self.actor_of(user).await?, new, actor.author()).await
    }

    async fn issue_token(
        &self,
        holder: &Actor,
        new: NewToken<'_>,
        author: Author,
    ) -> Result<String> {
        let label = text::line(new.label, "name", "A token's name", MAX_LABEL_CHARS)?;
        let label =
            label.ok_or(Error::invalid("name", "Name the token after what will use it."))?;
        if new.days.is_some_and(|days| !(1..=MAX_DAYS).contains(&days)) {
            return Err(bad_days());
        }
        let limits = checked_limits(holder, &new)?;
        let life = new.days.map(|days| time::days(days.into()));
        let (secret, draft) = new_credential(PREFIX, label, life);
        self.store.add_token(holder.id(), CredentialDraft { limits, ..draft }, author).await?;
        Ok(secret)
    }

    pub async fn revoke_token(&self, actor: &Actor, id: i64) -> Result<()> {
        actor.require(Permission::ManageOwnAccount)?;
        let revoked = self.store.revoke(actor.id(), CredentialKind::Token, id, actor.author());
        if !self.changes.after(revoked).await? {
            return Err(Error::not_found(
                "You have no such token. It may have been revoked before.",
            ));
        }
        Ok(())
    }
}

fn checked_limits(holder: &Actor, new: &NewToken<'_>) -> Result<TokenLimits> {
    if let Some(team) = new.team.as_ref().filter(|team| !holder.sees_links_of(team.id)) {
        return Err(Error::invalid("team", format!("The token's user is not in {team}.")));
    }
    let scopes: Vec<_> =
        TokenScope::VARIANTS.iter().copied().filter(|scope| new.scopes.contains(scope)).collect();
    if let Some(scope) = scopes.iter().find(|scope| !holder.may(Permission::of_scope(**scope))) {
        return Err(Error::invalid(
            "scope",
            format!("Only an admin's token can have the scope {scope}."),
        ));
    }
    Ok(TokenLimits {
        scopes: (!scopes.is_empty()).then_some(scopes),
        team: new.team.as_ref().map(|team| team.id),
    })
}
