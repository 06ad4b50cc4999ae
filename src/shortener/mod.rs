//! What the product does with links, for pages, API and command line alike.
//!
//! Who may do what is decided here and nowhere else.

mod create;
mod fields;
mod inquire;
mod manage;
mod site;
mod visit;

use std::net::IpAddr;
use std::sync::Arc;

pub use self::create::Shortened;
pub use self::fields::Fields;
pub use self::manage::{Filter, MAX_BULK, Which};
pub use self::visit::{Approach, Found, Passage};
use crate::cache::{Changes, Routes};
use crate::id::{Ids, KeyMaker, Scheme};
use crate::link::base::Base;
use crate::link::site::Site;
use crate::link::target::ExtraScheme;
use crate::link::user::Actor;
use crate::lock::UrlLocks;
use crate::runtime::{Batcher, Throttle};
use crate::secret::Passwords;
use crate::store::{Inserted, NewLink, Store};

/// Creates that share one commit at most.
const GROUP: usize = 500;

pub struct Shortener {
    pub store: Store,
    pub changes: Arc<Changes>,
    pub routes: Routes,
    pub locks: Option<UrlLocks>,
    pub ids: Ids,
    pub keys: KeyMaker,
    pub passwords: Arc<Passwords>,
    pub inserts: Batcher<NewLink, Inserted>,
    pub policy: Policy,
}

/// The operator's settings that bear on links.
pub struct Policy {
    pub scheme: Scheme,
    pub extra_schemes: Vec<ExtraScheme>,
    /// Overrides the admins' stored choice.
    pub anonymous: Option<bool>,
    pub anonymous_rate: Throttle,
}

/// Who is asking, and by which address they reached us.
#[derive(Debug, Clone)]
pub struct Caller {
    pub actor: Actor,
    /// For IPv6, the /64 that one client usually has to itself.
    pub client: IpAddr,
    pub base: Base,
    /// The host that the request named. Its domain is meant where none is given.
    pub host: String,
}

impl Caller {
    pub fn operator(base: Base) -> Self {
        let host = base.authority.clone();
        Self { actor: Actor::OPERATOR, client: IpAddr::from([127, 0, 0, 1]), base, host }
    }
}

impl Shortener {
    /// The group commit: concurrent inserts share one transaction, and so one disk sync.
    pub fn inserts(store: &Store) -> Batcher<NewLink, Inserted> {
        let store = store.clone();
        Batcher::spawn(GROUP, move |links: Vec<NewLink>| {
            let store = store.clone();
            async move { store.insert_links(links.into()).await }
        })
    }

    pub fn site(&self) -> Arc<Site> {
        self.changes.site()
    }

    pub fn allows_anonymous(&self) -> bool {
        self.policy.anonymous.unwrap_or_else(|| self.changes.peek_site().anonymous)
    }
}
