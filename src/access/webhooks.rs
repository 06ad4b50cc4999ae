//! Who may have webhooks and click events, and the proof that a webhook is theirs to work on.

use std::ops::Deref;

use super::actor::Actor;
use super::permission::Permission;
use super::scope::Scope;
use crate::error::{Error, Result};
use crate::model::team::TeamRole;
use crate::model::webhook::{Webhook, WebhookDraft};

impl Scope {
    pub fn of_webhook(terms: &WebhookDraft) -> Self {
        terms.owner.map_or(Self::Everyone, Self::Owner)
    }
}

impl Actor {
    /// The links that a new webhook is about. It reads them, so a token that cannot do that cannot
    /// make one.
    pub fn scope_to_watch(&self) -> Result<Scope> {
        let scope = self.scope_to_edit()?;
        self.require(Permission::ReadLinks)?;
        Ok(scope)
    }

    /// A viewer does not, since the URL may be a secret that they would still know after leaving
    /// the team. A webhook has to end once this is false for its maker.
    pub fn manages_webhook(&self, terms: &WebhookDraft) -> bool {
        match terms.owner {
            Some(owner) => self.has_role_with(owner, TeamRole::Editor),
            None => self.may(Permission::ReachAllLinks),
        }
    }

    pub fn managed_webhook(&self, webhook: Option<Webhook>) -> Result<ManagedWebhook> {
        self.require(Permission::EditLinks)?;
        let owner = webhook.as_ref().and_then(|webhook| webhook.terms.owner);
        if let Some(owner) = owner.filter(|owner| self.sees_links_of(*owner)) {
            self.require_role_with(owner, TeamRole::Editor)?;
        }
        let webhook = webhook.filter(|webhook| self.manages_webhook(&webhook.terms));
        let missing = Error::not_found("You have no such webhook. It may have been removed.");
        webhook.map(ManagedWebhook).ok_or(missing)
    }
}

pub struct ManagedWebhook(Webhook);

impl Deref for ManagedWebhook {
    type Target = Webhook;

    fn deref(&self) -> &Webhook {
        &self.0
    }
}
