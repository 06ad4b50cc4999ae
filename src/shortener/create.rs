//! Making a link. However many ask at once, a plain URL gets one link and one key.

use super::{Caller, Fields, Shortener};
use crate::cache::Stamp;
use crate::error::{Code, Error, Result};
use crate::id::{Ids, Scheme, parse_tag};
use crate::link::key::{self, Origin};
use crate::link::route::Address;
use crate::link::user::Actor;
use crate::link::{Claim, Link, UrlHash};
use crate::redis::Budget;
use crate::store::Inserted;

/// A generated key clashes only with a custom or imported one, or after a change of scheme.
/// Those may lie in a run, so each draw skips twice as many IDs as the one before.
const KEY_DRAWS: u32 = 14;
const MAX_IDS: i64 = 10_000;

#[derive(Debug)]
pub struct Shortened {
    pub link: Link,
    /// `false` if the URL had this link already.
    pub is_new: bool,
}

impl Shortener {
    pub async fn create(&self, caller: &Caller, fields: Fields) -> Result<Shortened> {
        self.admit(caller)?;
        let fields = Fields { url: fields.url.or(Some(None)), ..fields };
        let patch = self.patch(caller, fields).await?;
        let mut link = Link::new(caller.actor.id, self.domain(caller, None)?, String::new());
        link.apply(patch)?;
        link.url_hash = link.is_plain().then(|| UrlHash::of(&link));

        let mut budget = Budget::new();
        let lock = match (&self.locks, &link.url_hash) {
            (Some(locks), Some(hash)) => Some(locks.acquire(hash, &mut budget).await),
            _ => None,
        };
        // The remembered link may have been edited since, so its row has the last word.
        if let Some(key) = lock.as_ref().and_then(|lock| lock.known_key.as_ref())
            && let Some(known) = self.store.link_by_key(Address::new(link.domain, key)).await?
            && known.url_hash == link.url_hash
            && known.url == link.url
        {
            return Ok(Shortened { link: known, is_new: false });
        }

        let (shortened, stamp) = self.insert(link, &mut budget).await?;
        let writes = self.routes.welcome(&shortened.link, stamp);
        match (lock, &self.locks) {
            (Some(lock), _) => lock.finish(&shortened.link.key, writes),
            (None, Some(locks)) => locks.redis.write_behind(writes),
            (None, None) => {}
        }
        Ok(shortened)
    }

    /// IDs for other programs to use.
    pub async fn draw_ids(
        &self,
        actor: Actor,
        scheme: Scheme,
        tag: &str,
        count: i64,
    ) -> Result<Vec<i64>> {
        actor.require_admin()?;
        if !(1..=MAX_IDS).contains(&count) {
            return Err(Error::invalid("count", format!("count is from 1 to {MAX_IDS}.")));
        }
        self.safe_ids()?.draw(scheme, &parse_tag(tag)?, count).await
    }

    fn safe_ids(&self) -> Result<&Ids> {
        if self.changes.awaits_restored() {
            return Err(Error::unavailable(
                "The database has lost recent changes. No key or ID is issued until its operator \
                 has run “snowlink restored”.",
            ));
        }
        Ok(&self.ids)
    }

    fn admit(&self, caller: &Caller) -> Result<()> {
        if caller.actor != Actor::ANONYMOUS {
            return Ok(());
        }
        if !self.allows_anonymous() {
            let detail =
                "Making links here needs a login, or an API token in “Authorization: Bearer …”.";
            return Err(Error::new(Code::Unauthorized, detail));
        }
        self.policy.anonymous_rate.take(caller.client)
    }

    async fn insert(&self, mut draft: Link, budget: &mut Budget) -> Result<(Shortened, Stamp)> {
        for draw in 0..KEY_DRAWS {
            let mut link = draft.clone();
            if link.key.is_empty() {
                self.give_key(&mut link, draw, budget).await?;
            }
            let stamp = self.changes.stamp();
            match self.inserts.submit(link.clone().into()).await? {
                Inserted::Created(id) => {
                    return Ok((Shortened { link: Link { id, ..link }, is_new: true }, stamp));
                }
                Inserted::Existing(first) if first.url == link.url => {
                    return Ok((Shortened { link: *first, is_new: false }, stamp));
                }
                // Two URLs with one hash: this one goes without.
                Inserted::Existing(_) => draft.url_hash = None,
                Inserted::KeyTaken(taken) if draft.keys.iter().any(|own| own.key == taken.key) => {
                    let field = if taken.key == draft.key { "key" } else { "aliases" };
                    return Err(key::taken(&taken.key).at(field));
                }
                Inserted::KeyTaken(_) | Inserted::Again => {}
            }
        }
        Err(Error::unavailable("No free key was found this time. Try again."))
    }

    /// Gives a link without a key a generated one. `clashes` is how often that has failed.
    pub async fn give_key(&self, link: &mut Link, clashes: u32, budget: &mut Budget) -> Result<()> {
        let mut skip = (1 << clashes.min(KEY_DRAWS)) - 1;
        loop {
            let generated = self.safe_ids()?.for_link(self.policy.scheme, skip, budget).await?;
            let key = self.keys.key(generated.id)?;
            if !key::is_reserved(&key) {
                let origin = Origin::Generated;
                link.keys.push(Claim {
                    domain: link.domain,
                    key: key.clone(),
                    origin,
                    retired: false,
                });
                link.keys.sort();
                (link.key, link.generated) = (key, Some(generated));
                return Ok(());
            }
            skip = 0;
        }
    }
}
