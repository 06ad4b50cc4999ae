//! Users, and the ways they prove who they are.
//!
//! SQL holds only hashes of passwords, sessions and tokens. Access that is taken away is gone at
//! once on this node, and within a second on the others.

mod credentials;
mod users;

use std::sync::Arc;
use std::time::Instant;

use quick_cache::sync::Cache;

pub use self::credentials::SESSION_LIFE;
pub use self::users::NewUser;
use crate::cache::{Changes, Stamp};
use crate::link::user::{CredentialKind, User};
use crate::secret::Passwords;
use crate::store::Store;

/// Credentials whose user is remembered.
const REMEMBERED: usize = 2048;

pub struct Accounts {
    store: Store,
    changes: Arc<Changes>,
    passwords: Arc<Passwords>,
    recent: Cache<(CredentialKind, String), (Stamp, Instant, Arc<User>)>,
}

impl Accounts {
    pub fn new(store: &Store, changes: &Arc<Changes>, passwords: &Arc<Passwords>) -> Self {
        Self {
            store: store.clone(),
            changes: Arc::clone(changes),
            passwords: Arc::clone(passwords),
            recent: Cache::new(REMEMBERED),
        }
    }
}
