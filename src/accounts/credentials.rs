//! What sessions, tokens and one-time links have in common: each is a random secret, shown once and
//! stored hashed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::{Accounts, RecentPrincipal};
use crate::error::Result;
use crate::limits::party::Party;
use crate::model::account::UserId;
use crate::model::credential::{Credential, CredentialDraft, CredentialKind};
use crate::model::principal::Principal;
use crate::model::token::TokenLimits;
use crate::secret;
use crate::store::records::Change;

/// How long a credential is trusted without asking SQL. It is short so that logins and tokens
/// fail with SQL, rather than outlive a revocation that this node cannot see.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

impl Accounts {
    pub(super) async fn authenticate(
        &self,
        kind: CredentialKind,
        secret: &str,
    ) -> Result<Option<Arc<Principal>>> {
        let key = (kind, secret::digest(secret));
        let recent = self.recent.get(&key);
        if let Some(recent) = &recent
            && recent.read_at.elapsed() < TRUSTED_FOR
            && self.changes.is_fresh(recent.stamp, || Change::Access)
        {
            return Ok(Some(Arc::clone(&recent.principal)));
        }
        let stamp = self.changes.stamp();
        let read_at = Instant::now();
        // A credential that was good before does not wait behind strangers at the same address.
        let party =
            recent.map_or_else(Party::current, |recent| Party::User(recent.principal.user.id));
        let (_, hash) = &key;
        let found = party.scope(self.store.authenticate(kind, hash.clone())).await?.map(Arc::new);
        if let Some(principal) = &found {
            self.note_use(principal);
            let principal = Arc::clone(principal);
            self.recent.insert(key, RecentPrincipal { principal, stamp, read_at });
        }
        Ok(found)
    }

    /// Notes the use of a token, at most about once a minute.
    fn note_use(&self, principal: &Principal) {
        let a_minute_ago = Timestamp::now() - Duration::from_secs(60);
        if let Some(token) = &principal.credential
            && token.kind == CredentialKind::Token
            && token.last_used_at < Some(a_minute_ago)
        {
            self.used_tokens.lock().insert(token.id);
        }
    }

    pub(super) async fn credential(
        &self,
        user: UserId,
        kind: CredentialKind,
        secret: &str,
    ) -> Result<Option<Credential>> {
        let hash = secret::digest(secret);
        Ok(self.store.credentials(user, kind).await?.into_iter().find(|held| held.hash == hash))
    }
}

/// A new secret, and what is stored of it.
pub(super) fn new_credential(
    prefix: &str,
    name: impl Into<String>,
    life: Option<Duration>,
) -> (String, CredentialDraft) {
    let secret = format!("{prefix}{}{}", secret::random(), secret::random());
    let now = Timestamp::now();
    let draft = CredentialDraft {
        hash: secret::digest(&secret),
        limits: TokenLimits::default(),
        name: name.into(),
        created_at: now,
        expires_at: life.map(|life| now + life),
    };
    (secret, draft)
}
