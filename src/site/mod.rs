//! The admins' say over the whole server: domains, the block list, anonymous use and the brand.

pub mod brand;
mod domains;
mod redirects;

use std::sync::Arc;

use arc_swap::Guard;
use jiff::Timestamp;

use crate::access::{Actor, Permission};
use crate::cache::changes::Changes;
use crate::error::Result;
use crate::machinery::Machinery;
use crate::model::host;
use crate::model::link::target::{ExtraScheme, Target};
use crate::model::site::Site;
use crate::store::Store;

pub struct SiteService {
    store: Store,
    changes: Arc<Changes>,
    extra_schemes: Vec<ExtraScheme>,
    /// The operator's setting, which overrides the admins' stored choice.
    fixed_anonymous: Option<bool>,
}

impl SiteService {
    pub fn new(
        machinery: &Machinery,
        extra_schemes: Vec<ExtraScheme>,
        fixed_anonymous: Option<bool>,
    ) -> Self {
        let changes = Arc::clone(&machinery.changes);
        Self { store: machinery.store.clone(), changes, extra_schemes, fixed_anonymous }
    }

    /// The site as this node last heard of it.
    pub fn current(&self) -> Arc<Site> {
        self.changes.site()
    }

    /// The same, cheaper, for a look within one synchronous step.
    pub fn peek(&self) -> Guard<Arc<Site>> {
        self.changes.peek_site()
    }

    /// The site as SQL has it just now.
    pub async fn latest(&self) -> Result<Site> {
        self.store.site().await
    }

    /// A URL with a scheme that this server allows.
    pub fn parse_target(&self, text: &str) -> Result<Target> {
        Target::parse(text, &self.extra_schemes)
    }

    pub fn extra_schemes(&self) -> &[ExtraScheme] {
        &self.extra_schemes
    }

    pub fn allows_anonymous(&self) -> bool {
        self.fixed_anonymous.unwrap_or_else(|| self.peek().anonymous)
    }

    pub async fn set_anonymous(&self, actor: &Actor, allowed: bool) -> Result<()> {
        actor.require(Permission::ManageSite)?;
        self.changes.after(self.store.set_anonymous(allowed, actor.author())).await
    }

    /// Each blocked host, and since when.
    pub async fn blocks(&self, actor: &Actor) -> Result<Vec<(String, Timestamp)>> {
        actor.require(Permission::ManageSite)?;
        self.store.blocks().await
    }

    /// A block covers the host's subdomains and every port. Says whether the list changed.
    pub async fn set_block(&self, actor: &Actor, typed: &str, blocked: bool) -> Result<bool> {
        actor.require(Permission::ManageSite)?;
        let host = host::parse_name(typed, "host")?;
        self.changes.after(self.store.set_block(host, blocked, actor.author())).await
    }

    /// Unlike `set_block`, does not wait for this node to read the whole list again.
    pub async fn import_block(&self, actor: &Actor, typed: &str) -> Result<()> {
        actor.require(Permission::MoveServer)?;
        self.store.set_block(host::parse_name(typed, "host")?, true, actor.author()).await.map(drop)
    }
}
