//! Two questions that YOURLS clients ask: where a key leads, and which links lead a ranking.
//!
//! Of another's link, a user learns no more than a visitor would without using a click.

use jiff::Timestamp;

use super::Shortener;
use crate::error::{Code, Error, Result};
use crate::link::listing::Ranking;
use crate::link::route::{Address, Route};
use crate::link::site::DomainId;
use crate::link::user::Actor;
use crate::link::{Link, key};

const MAX_RANKED: u32 = 1000;

impl Shortener {
    pub async fn expand(&self, actor: Actor, domain: DomainId, key: &str) -> Result<Link> {
        let scope = actor.scope()?;
        let missing = || Error::not_found("There is no such short URL.");
        let key = key::nfc(key);
        if key.contains('\0') {
            return Err(missing());
        }
        let is_live = |link: &Link| {
            let mut live = link.keys.iter().filter(|claim| !claim.retired);
            link.deleted_at.is_none()
                && live.any(|claim| claim.domain == domain && claim.key == key)
        };
        let link = self.store.link_by_key(Address::new(domain, &key)).await?;
        let link = link.filter(is_live).ok_or_else(missing)?;
        if scope.is_none_or(|own| own == link.owner) {
            return Ok(link);
        }
        let route = Route::of(&link);
        self.destination(&route, "", Timestamp::now())
            .map_err(|closed| Error::not_found(closed.detail))?;
        if link.rules.guards_target() {
            let detail =
                "This link has a password or a click cap, so only its owner sees its target.";
            return Err(Error::new(Code::Forbidden, detail));
        }
        Ok(Link { title: None, ..link })
    }

    pub async fn ranked(
        &self,
        actor: Actor,
        ranking: Ranking,
        start: u32,
        limit: u32,
    ) -> Result<Vec<Link>> {
        self.store.ranked_links(actor.scope()?, ranking, start, limit.min(MAX_RANKED)).await
    }
}
