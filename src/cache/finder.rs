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

    /// The link and the rest of `path`, if memory alone can tell. Like every path here, it is
    /// percent-encoded and lacks its first slash.
    pub fn remembered<'p>(
        &self,
        domain: DomainId,
        path: &'p str,
    ) -> Option<(Arc<CachedLink>, &'p str)> {
        let whole = Address::from_path(domain, path);
        if let Some(link) = whole.as_ref().and_then(|whole| self.cache.remembered(whole)) {
            return Some((link, ""));
        }
        self.remembered_forwarder(domain, path).map(|(link, _, rest)| (link, rest))
    }

    /// The longest start of `path` that is known to forward, if by its list of the keys beneath it
    /// neither the whole path nor a longer start is a key.
    fn remembered_forwarder<'p>(
        &self,
        domain: DomainId,
        path: &'p str,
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
                    unknown.extend(Address::from_path(domain, path));
                    let beneath = link.beneath()?;
                    if unknown.iter().any(|asked| beneath.may_have(&asked.key)) {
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
        if let Some((link, address, rest)) = self.remembered_forwarder(domain, path) {
            return Ok(Some(Found::forwarded(link, address, rest)));
        }
        if let Some(whole) = Address::from_path(domain, path)
            && let Some(found) = self.find(whole).await?
        {
            return Ok(Some(found));
        }
        // They are asked for at once, so that they share a query.
        let starts = forward::addresses(domain, path).into_iter();
        let found = try_join_all(starts.map(|(start, rest)| self.find_forwarder(start, rest)));
        Ok(found.await?.into_iter().flatten().next())
    }

    async fn find_forwarder(&self, mut start: Address, rest: &str) -> Result<Option<Found>> {
        let mut budget = Budget::new();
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
    pub async fn find(&self, mut address: Address) -> Result<Option<Found>> {
        let mut budget = Budget::new();
        let mut lookup = self.cache.find(&address, &mut budget).await?;
        let mut is_preview = false;
        if let (Lookup::Missing, Some(previewed)) = (&lookup, address.previewed()) {
            address = previewed;
            is_preview = true;
            lookup = self.cache.find(&address, &mut budget).await?;
        }
        if let Lookup::Near(near) = lookup {
            address = near;
            lookup = self.cache.find(&address, &mut budget).await?;
        }
        Ok(match lookup {
            Lookup::Exact(link) => Some(Found { link, address, rest: String::new(), is_preview }),
            Lookup::Near(_) | Lookup::Missing => None,
        })
    }
}
