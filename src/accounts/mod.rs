//! Users, and the ways they prove who they are.
//!
//! SQL holds only hashes of passwords, sessions and tokens. Access that is taken away is gone at
//! once on this node, and within a second on the others.

pub mod credentials;
mod moving;
pub mod users;

use std::sync::Arc;
use std::time::Instant;

use quick_cache::sync::Cache;

use crate::cache::changes::{Changes, Stamp};
use crate::machinery::Machinery;
use crate::model::account::{CredentialKind, User};
pub use crate::passwords::Guesser;
use crate::passwords::Passwords;
use crate::store::Store;

/// Credentials whose user is remembered.
const REMEMBERED: usize = 2048;

pub struct Accounts {
    store: Store,
    changes: Arc<Changes>,
    passwords: Arc<Passwords>,
    /// By a credential's kind and hash.
    recent: Cache<(CredentialKind, String), RecentUser>,
}

#[derive(Clone)]
struct RecentUser {
    user: Arc<User>,
    stamp: Stamp,
    read_at: Instant,
}

impl Accounts {
    pub fn new(machinery: &Machinery) -> Self {
        Self {
            store: machinery.store.clone(),
            changes: Arc::clone(&machinery.changes),
            passwords: Arc::clone(&machinery.passwords),
            recent: Cache::new(REMEMBERED),
        }
    }
}
