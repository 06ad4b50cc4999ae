//! Two questions that only YOURLS clients ask: where a key leads, and which links lead a ranking.
//!
//! Of another's link, a user learns no more than a visitor would without using a click.

use jiff::Timestamp;

use super::Links;
use crate::access::{Actor, Permission};
use crate::error::{Code, Error, Result};
use crate::model::link::address::Address;
use crate::model::link::cached::CachedLink;
use crate::model::link::{Link, claim};
use crate::model::listing::Ranking;
use crate::model::site::DomainId;
use crate::model::visit::{self, Decision};
use crate::model::visitor::Visitor;

const MAX_RANKED: u32 = 1000;

pub struct Expanded {
    pub url: String,
    /// Only for those who may read the link.
    pub title: Option<String>,
}

impl Links {
    pub async fn expand(&self, actor: &Actor, domain: DomainId, key: &str) -> Result<Expanded> {
        actor.require(Permission::ReadLinks)?;
        let missing = || Error::not_found("There is no such short URL.");
        let address = Address::typed(domain, key).ok_or_else(missing)?;
        let is_live = |link: &Link| {
            let mut live_keys = claim::live_keys(&link.claims, domain);
            link.deleted_at.is_none() && live_keys.any(|key| key.as_str() == address.key)
        };
        let link = self.store.link_by_key(address.clone()).await?;
        let link = link.filter(is_live).ok_or_else(missing)?;
        if actor.sees_links_of(link.owner) {
            return Ok(Expanded { url: link.url().into(), title: link.title });
        }
        let link = CachedLink::of(&link);
        match visit::decide(&link, &self.site.peek(), &Visitor::default(), Timestamp::now()) {
            Decision::Redirect(redirect) => Ok(Expanded { url: redirect.to.into(), title: None }),
            Decision::Closed(why) | Decision::Fallback { why, .. } => {
                Err(Error::not_found(Error::from(why).detail))
            }
            Decision::Gate(_) => Err(Error::new(
                Code::Forbidden,
                "This link has a password or a click cap, so only its owner sees its target.",
            )),
        }
    }

    pub async fn ranked(
        &self,
        actor: &Actor,
        ranking: Ranking,
        start: u32,
        limit: u32,
    ) -> Result<Vec<Link>> {
        self.store.ranked_links(actor.scope()?, ranking, start, limit.min(MAX_RANKED)).await
    }
}
