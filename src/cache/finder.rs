//! Finding the link that a path means: a key, or else the longest start of it that forwards.

use std::sync::Arc;

use futures_util::future::try_join_all;

use super::links::LinkCache;
use crate::error::Result;
use crate::metrics::Metrics;
use crate::model::link::address::Address;
use crate::model::link::beneath::is_same_start;
use crate::model::link::cached::{CachedLink, Lookup};
use crate::model::link::forward;
use crate::model::site::DomainId;
use crate::redis::budget::Budget;

#[derive(Clone)]
pub struct Finder {
    cache: Arc<LinkCache>,
    metrics: Arc<Metrics>,
}

pub struct Found {
    pub link: Arc<CachedLink>,
    /// The key as it is stored, which the visitor may have misspelt.
    pub address: Address,
    /// What follows a key that forwards paths, as it was sent.
    pub rest: String,
    /// The visitor added a `+` to look without going.
    pub is_preview: bool,
}

impl Found {
    fn forwarded(link: Arc<CachedLink>, address: Address, rest: &str) -> Self {
        Self { link, address, rest: rest.into(), is_preview: false }
    }
}

impl Finder {
    pub fn new(cache: &Arc<LinkCache>, metrics: &Arc<Metrics>) -> Self {
        Self { cache: Arc::clone(cache), metrics: Arc::clone(metrics) }
    }

    /// The link, its key and the rest of `path`, if memory alone can tell. Like every path here, it
    /// is percent-encoded and lacks its first slash.
    pub fn remembered<'p>(
        &self,
        domain: DomainId,
        path: &'p str,
    ) -> Option<(Arc<CachedLink>, Address, &'p str)> {
        let whole = Address::from_path(domain, path);
        if let Some(link) = whole.as_ref().and_then(|whole| self.cache.remembered(whole)) {
            return Some((link, whole?, ""));
        }
        self.remembered_forwarder(domain, path, whole.as_ref())
    }

    /// The longest start of `path` that is known to forward, if by its list of the keys beneath it
    /// neither the `whole` path nor a longer start is a key.
    fn remembered_forwarder<'p>(
        &self,
        domain: DomainId,
        path: &'p str,
        whole: Option<&Address>,
    ) -> Option<(Arc<CachedLink>, Address, &'p str)> {
        let mut unknown = Vec::new();
        for (start, rest) in forward::addresses(domain, path) {
            let (known, address) = match self.cache.peek(&start) {
                Some(Lookup::Near(near)) if is_same_start(&near.key, &start.key) => {
                    (self.cache.peek(&near), near)
                }
                known => (known, start),
            };
            match known {
                Some(Lookup::Exact(link)) if link.options().forward_path => {
                    let beneath = link.beneath()?;
                    if unknown.iter().chain(whole).any(|asked| beneath.may_have(&asked.key)) {
                        return None;
                    }
                    self.metrics.memory_hits.inc();
                    return Some((link, address, rest));
                }
                Some(_) => {}
                None => unknown.push(address),
            }
        }
        None
    }

    pub async fn find_path(&self, domain: DomainId, path: &str) -> Result<Option<Found>> {
        let whole = Address::from_path(domain, path);
        if let Some((link, address, rest)) = self.remembered_forwarder(domain, path, whole.as_ref())
        {
            return Ok(Some(Found::forwarded(link, address, rest)));
        }
        let mut budget = Budget::new();
        if let Some(whole) = whole
            && let Some(found) = self.find(whole, &mut budget).await?
        {
            return Ok(Some(found));
        }
        self.find_forwarder(domain, path, budget).await
    }

    /// The longest start of `path` that forwards, for a path that is no key.
    pub async fn find_forwarder(
        &self,
        domain: DomainId,
        path: &str,
        budget: Budget,
    ) -> Result<Option<Found>> {
        // They are asked for at once, so that they share a query and the time left for Redis.
        let starts = forward::addresses(domain, path).into_iter();
        let found = starts.map(|(start, rest)| self.find_start(start, rest, budget.clone()));
        Ok(try_join_all(found).await?.into_iter().flatten().next())
    }

    /// The link at `start`, if it forwards paths.
    async fn find_start(
        &self,
        mut start: Address,
        rest: &str,
        mut budget: Budget,
    ) -> Result<Option<Found>> {
        let mut lookup = self.cache.find(&start, &mut budget).await?;
        if let Lookup::Near(near) = &lookup
            && is_same_start(&near.key, &start.key)
        {
            start = near.clone();
            lookup = self.cache.find(&start, &mut budget).await?;
        }
        Ok(match lookup {
            Lookup::Exact(link) if link.options().forward_path => {
                Some(Found::forwarded(link, start, rest))
            }
            _ => None,
        })
    }

    /// Only a key. The exact one always wins, as a tombstone too, and over the preview's `+`.
    pub async fn find(&self, mut address: Address, budget: &mut Budget) -> Result<Option<Found>> {
        let mut lookup = self.cache.find(&address, budget).await?;
        let mut is_preview = false;
        if let (Lookup::Missing, Some(previewed)) = (&lookup, address.previewed()) {
            address = previewed;
            is_preview = true;
            lookup = self.cache.find(&address, budget).await?;
        }
        if let Lookup::Near(near) = lookup {
            address = near;
            lookup = self.cache.find(&address, budget).await?;
        }
        Ok(match lookup {
            Lookup::Exact(link) => Some(Found { link, address, rest: String::new(), is_preview }),
            Lookup::Near(_) | Lookup::Missing => None,
        })
    }
}
