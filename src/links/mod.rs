//! Making, finding and changing links, for pages, API, command line and imports alike.
//!
//! Every link that is written, by whatever way, is written through this service.

pub mod aliases;
pub mod bulk;
pub mod create;
mod edit;
pub mod export;
pub mod filter;
pub mod import;
pub mod input;
pub mod key_policy;
pub mod list;
mod moves;
pub mod read;
pub mod stream;
mod tags;
mod yourls;

use std::sync::Arc;

use crate::access::Actor;
use crate::cache::changes::Changes;
use crate::cache::finder::Finder;
use crate::cache::links::LinkCache;
use crate::error::Result;
use crate::ids::Ids;
use crate::limits::batcher::Batcher;
use crate::limits::lane::Lane;
use crate::limits::throttle::Throttle;
use crate::machinery::Machinery;
use crate::model::feed;
use crate::model::link::draft::NewLink;
use crate::model::owner::OwnerId;
use crate::passwords::Passwords;
use crate::pseudonyms::Pseudonyms;
use crate::redis::lock::UrlLocks;
use crate::site::SiteService;
use crate::store::Store;
use crate::store::records::Inserted;
use crate::teams::Teams;

/// Links in one batch or bulk edit.
pub const MAX_BULK: usize = 1000;
/// Ordinary creates that share one commit at most. They may share one event too.
const GROUP: usize = feed::LINKS_AN_EVENT;
const BULK_EDITS_WAITING: usize = 64;

pub struct Links {
    store: Store,
    changes: Arc<Changes>,
    cache: Arc<LinkCache>,
    finder: Finder,
    locks: Option<UrlLocks>,
    passwords: Arc<Passwords>,
    ids: Arc<Ids>,
    site: Arc<SiteService>,
    teams: Arc<Teams>,
    pseudonyms: Pseudonyms,
    /// The group commit: concurrent inserts share one transaction, and so one disk sync.
    inserts: Batcher<NewLink, Inserted>,
    /// One at a time, since each holds up all other edits.
    bulk_edits: Lane,
    anonymous_rate: Throttle,
}

impl Links {
    pub fn new(
        machinery: &Machinery,
        ids: Arc<Ids>,
        site: Arc<SiteService>,
        teams: Arc<Teams>,
        anonymous_a_minute: u32,
    ) -> Self {
        let store = machinery.store.clone();
        let inserts = Batcher::spawn_weighed(GROUP, weight_in_group, move |links: Vec<NewLink>| {
            let store = store.clone();
            async move { store.insert_links(links.into()).await }
        });
        let lock_in = |redis| UrlLocks::new(redis, Arc::clone(&machinery.metrics));
        Self {
            store: machinery.store.clone(),
            changes: Arc::clone(&machinery.changes),
            cache: Arc::clone(&machinery.cache),
            finder: machinery.finder.clone(),
            locks: machinery.redis.clone().map(lock_in),
            passwords: Arc::clone(&machinery.passwords),
            ids,
            site,
            teams,
            pseudonyms: machinery.pseudonyms.clone(),
            inserts,
            bulk_edits: Lane::new(1, BULK_EDITS_WAITING),
            anonymous_rate: Throttle::per_minute(anonymous_a_minute, "new links from your address"),
        }
    }

    /// For each step of long work, so that it ends when its user is removed or banned.
    async fn require_rights_kept(&self, actor: &Actor, owner: OwnerId) -> Result<()> {
        let Some(credential) = actor.credential() else { return Ok(()) };
        let now = self.store.authenticate(credential.kind, credential.hash.clone()).await?;
        actor.require_rights_kept(owner, now)
    }
}

/// An ordinary link is 1. Everyone's creates wait for the group under way, so it must stay quick.
fn weight_in_group(new: &NewLink) -> usize {
    let bytes = new.draft.url().len() + new.draft.options.other_target_bytes();
    new.draft.claims.len() + bytes / 2048 + new.draft.tags.len() / 4
}
