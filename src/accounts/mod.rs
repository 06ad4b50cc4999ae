//! Users, and the ways they prove who they are.
//!
//! SQL holds only hashes of passwords, sessions and tokens. Access that is taken away is gone at
//! once on this node, and within a second on the others.

mod credentials;
pub mod logins;
mod moving;
pub mod sign_on;
pub mod tokens;
pub mod users;

use std::sync::Arc;
use std::time::Instant;

use foldhash::HashSet;
use parking_lot::Mutex;
use quick_cache::sync::Cache;

use crate::cache::changes::{Changes, Stamp};
use crate::limits::throttle::Throttle;
use crate::machinery::Machinery;
use crate::model::credential::CredentialKind;
use crate::model::principal::Principal;
use crate::oidc::{Provider, ProviderSettings};
pub use crate::passwords::Guesser;
use crate::passwords::Passwords;
use crate::store::Store;

/// Credentials whose user is remembered.
const REMEMBERED: usize = 2048;
const FAILED_SIGN_ONS_A_MINUTE: u32 = 30;

pub struct Accounts {
    store: Store,
    changes: Arc<Changes>,
    passwords: Arc<Passwords>,
    takes_passwords: bool,
    sign_on: Option<SignOn>,
    /// By a credential's kind and hash.
    recent: Cache<(CredentialKind, String), RecentPrincipal>,
    /// The tokens whose use is yet to be written down.
    used_tokens: Mutex<HashSet<i64>>,
}

#[derive(Clone)]
struct RecentPrincipal {
    principal: Arc<Principal>,
    stamp: Stamp,
    read_at: Instant,
}

#[derive(Clone)]
pub struct SignOnSettings {
    pub provider: ProviderSettings,
    /// `None` lets anyone in.
    pub user_group: Option<String>,
    /// `None` leaves it to the admins who is one.
    pub admin_group: Option<String>,
}

struct SignOn {
    provider: Provider,
    settings: SignOnSettings,
    /// By address.
    failures: Throttle,
}

/// What the login page offers.
#[derive(Clone, Copy)]
pub struct LoginWays {
    pub password: bool,
    pub sign_on: bool,
}

impl Accounts {
    pub fn new(
        machinery: &Machinery,
        takes_passwords: bool,
        sign_on: Option<SignOnSettings>,
    ) -> Self {
        Self {
            store: machinery.store.clone(),
            changes: Arc::clone(&machinery.changes),
            passwords: Arc::clone(&machinery.passwords),
            takes_passwords,
            sign_on: sign_on.map(|settings| SignOn {
                provider: Provider::new(settings.provider.clone()),
                settings,
                failures: Throttle::per_minute(FAILED_SIGN_ONS_A_MINUTE, "failed logins"),
            }),
            recent: Cache::new(REMEMBERED),
            used_tokens: Mutex::default(),
        }
    }

    pub fn login_ways(&self) -> LoginWays {
        LoginWays { password: self.takes_passwords, sign_on: self.sign_on.is_some() }
    }
}
