//! Settling a batch of rows: which are here already, which clash, and storing the rest.
//!
//! Looking first is what a dry run shares with a real one. The unique indexes still decide: a row
//! that loses a race is looked at again.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::quality::RandomState;
use foldhash::{HashMap, HashSet};
use futures_util::future::try_join_all;

use super::lookalikes;
use super::pace::Pace;
use crate::error::{Code, Error, Result, quoted};
use crate::link::key::Origin;
use crate::link::route::Address;
use crate::link::site::DomainId;
use crate::link::{Claim, Link};
use crate::redis::Budget;
use crate::shortener::{Caller, Shortener};
use crate::store::{Inserted, NewLink};

/// As for a create, each draw of a key that clashed skips twice as many IDs as the one before.
const ROUNDS: u32 = 16;
/// Keys or hashes in one read.
const LOOKUP: usize = 1000;

/// `Some` for a row that came without a key.
pub enum Outcome {
    Created(Option<Keyed>),
    Present(Option<Keyed>),
    Refused(Error),
}

pub struct Keyed {
    pub url: String,
    pub domain: DomainId,
    /// A dry run draws none.
    pub key: Option<String>,
}

struct Row {
    line: u64,
    is_keyless: bool,
    new: NewLink,
}

pub struct Batch<'a> {
    shortener: &'a Shortener,
    caller: &'a Caller,
    dry_run: bool,
    open: Vec<Row>,
    settled: Vec<(u64, Outcome)>,
    /// What rows have claimed that SQL does not show yet: in a dry run, all of the file so far.
    /// So it holds just 64 bits of each key's hash, and 32 of its link's owner and target.
    claimed: HashMap<[u8; 8], [u8; 4]>,
    hasher: RandomState,
    /// The last look found none of its rows in SQL, so the next batch is likely all new too.
    finds_nothing: bool,
}

impl<'a> Batch<'a> {
    pub fn new(shortener: &'a Shortener, caller: &'a Caller, dry_run: bool, rows: u64) -> Self {
        let mut claimed = HashMap::default();
        // Growing by steps would hold two tables at once.
        claimed.reserve(usize::try_from(rows).ok().filter(|_| dry_run).unwrap_or_default());
        let (open, settled, hasher) = (Vec::new(), Vec::new(), RandomState::default());
        Self { shortener, caller, dry_run, open, settled, claimed, hasher, finds_nothing: false }
    }

    pub fn push(&mut self, line: u64, draft: Result<NewLink>) {
        match draft {
            Ok(new) => self.open.push(Row { line, is_keyless: new.link.key.is_empty(), new }),
            Err(reason) => self.settled.push((line, Outcome::Refused(reason))),
        }
    }

    /// The outcome of each row since the last call, by line.
    pub async fn settle(&mut self, pace: &mut Pace) -> Result<Vec<(u64, Outcome)>> {
        if self.finds_nothing && self.can_skip_the_look() {
            let rows = std::mem::take(&mut self.open);
            if let Err(outage) = self.insert(rows, 0, pace).await {
                pace.sit_out(outage).await?;
            }
        }
        let mut round = 0;
        while !self.open.is_empty() {
            if round == ROUNDS {
                return Err(Error::unavailable("No free key was found this time. Try again."));
            }
            match self.try_round(round, pace).await {
                Ok(()) => round += 1,
                Err(outage) => pace.sit_out(outage).await?,
            }
        }
        self.settled.sort_by_key(|(line, _)| *line);
        Ok(std::mem::take(&mut self.settled))
    }

    /// Whether the unique indexes alone would turn away just the rows that a look would: no row
    /// competes with another of the batch, and none would be changed for its next try.
    fn can_skip_the_look(&self) -> bool {
        let mut keys = HashSet::default();
        let is_simple = |row: &'_ Row| !row.is_keyless && row.new.link.url_hash.is_none();
        let mut claims = self.open.iter().flat_map(|row| &row.new.link.keys);
        self.caller.actor.admin
            && !self.open.is_empty()
            && self.open.iter().all(is_simple)
            && claims.all(|claim| {
                claim.origin == Origin::Imported && keys.insert((claim.domain, &claim.key))
            })
    }

    /// After an error, every row that was not settled is still open.
    async fn try_round(&mut self, round: u32, pace: &mut Pace) -> Result<()> {
        let claims = self.open.iter().flat_map(|row| &row.new.link.keys);
        let addresses: Vec<_> =
            claims.map(|claim| Address::new(claim.domain, &claim.key)).collect();
        let stored = self.stored(&addresses).await?;
        let (store, actor) = (&self.shortener.store, self.caller.actor);
        let of_others = match actor.admin {
            true => HashSet::default(),
            false => lookalikes::of_others(store, actor.id, &addresses).await?,
        };
        drop(addresses);
        self.finds_nothing = stored.is_empty() && !self.dry_run;
        let mut by_key = HashMap::default();
        for link in &stored {
            by_key.extend(link.keys.iter().map(|claim| ((claim.domain, &*claim.key), link)));
        }
        let by_hash = stored.iter().filter_map(|link| Some((link.url_hash.as_ref()?, link)));
        let by_hash: HashMap<_, _> = by_hash.collect();
        if !self.dry_run {
            self.claimed.clear();
        }

        let mut fresh = Vec::with_capacity(self.open.len());
        for row in std::mem::take(&mut self.open) {
            let link = &row.new.link;
            let outcome = if let Some(hash) = link.url_hash.as_ref().filter(|_| row.is_keyless) {
                let is_repeated = self.claimed.insert(self.mark(hash), [0; 4]).is_some();
                match by_hash.get(hash) {
                    Some(first) => Some(Outcome::Present(keyed(first, true))),
                    None if is_repeated && self.dry_run => {
                        Some(Outcome::Present(keyed(link, true)))
                    }
                    // The next round finds the key that its twin gets in this one.
                    None if is_repeated => {
                        self.open.push(row);
                        continue;
                    }
                    None => None,
                }
            } else {
                self.judge(link, &of_others, |claim| {
                    by_key.get(&(claim.domain, &*claim.key)).copied()
                })
            };
            let would_create =
                || self.dry_run.then(|| Outcome::Created(keyed(link, row.is_keyless)));
            match outcome.or_else(would_create) {
                Some(outcome) => self.settled.push((row.line, outcome)),
                None => fresh.push(row),
            }
        }
        if fresh.is_empty() { Ok(()) } else { self.insert(fresh, round, pace).await }
    }

    /// The links that hold any of `addresses`, or the hash of an open row without a key.
    async fn stored(&self, addresses: &[Address]) -> Result<Vec<Link>> {
        let keyless = self.open.iter().filter(|row| row.is_keyless);
        let hashes: Vec<_> =
            keyless.filter_map(|row| Some(row.new.link.url_hash.clone()?.0)).collect();
        let (store, mut stored) = (&self.shortener.store, Vec::new());
        for addresses in addresses.chunks(LOOKUP) {
            stored.extend(store.links_by_keys(addresses.into()).await?);
        }
        for hashes in hashes.chunks(LOOKUP) {
            stored.extend(store.links_by_hashes(hashes.into()).await?);
        }
        Ok(stored)
    }

    /// The outcome for a link with keys, or `None` if they are all free, and are now its own.
    fn judge<'l>(
        &mut self,
        link: &Link,
        of_others: &HashSet<Address>,
        holder: impl Fn(&Claim) -> Option<&'l Link>,
    ) -> Option<Outcome> {
        let [a, b, c, d, ..] = self.mark((link.owner, &link.url));
        let (own, mut held, mut free) = ([a, b, c, d], None, None);
        for claim in &link.keys {
            let stored = holder(claim);
            let is_same = stored.map(|other| other.owner == link.owner && other.url == link.url);
            let claimed = || self.claimed.get(&self.mark((claim.domain, &claim.key)));
            match is_same.or_else(|| claimed().map(|other| *other == own)) {
                None if of_others.contains(&Address::new(claim.domain, &claim.key)) => {
                    return taken(format!(
                        "The key {} differs only by case or punctuation from another user's.",
                        quoted(&claim.key)
                    ));
                }
                None => free = Some(claim),
                Some(true) => held = Some(claim),
                Some(false) => {
                    // Only an admin may learn where another's link leads.
                    let same_url = stored.is_some_and(|other| other.url == link.url);
                    let by = match same_url && self.caller.actor.admin {
                        true => "a link to the same URL with another owner",
                        false => "another link",
                    };
                    return taken(format!("The key {} is taken by {by}.", quoted(&claim.key)));
                }
            }
        }
        match (held, free) {
            (Some(_), None) => Some(Outcome::Present(None)),
            (Some(held), Some(free)) => taken(format!(
                "The link {} is here already, but without the key {}. Add that as an alias.",
                quoted(&held.key),
                quoted(&free.key)
            )),
            (None, _) => {
                for claim in &link.keys {
                    self.claimed.insert(self.mark((claim.domain, &claim.key)), own);
                }
                None
            }
        }
    }

    fn mark(&self, of: impl Hash) -> [u8; 8] {
        self.hasher.hash_one(of).to_le_bytes()
    }

    async fn insert(&mut self, mut rows: Vec<Row>, round: u32, pace: &mut Pace) -> Result<()> {
        let mut drawn = Ok(());
        for row in rows.iter_mut().filter(|row| row.is_keyless) {
            drawn = self.shortener.give_key(&mut row.new.link, round, &mut Budget::new()).await;
            if drawn.is_err() {
                break;
            }
        }
        let labels: Vec<_> = rows.iter().map(|row| (row.line, row.is_keyless)).collect();
        let (count, size) = (rows.len(), pace.transaction_rows(rows.len()));
        let mut links = rows.into_iter().map(|row| row.new);
        let part = |_| links.by_ref().take(size).collect();
        let parts: Vec<Arc<[NewLink]>> = (0..count.div_ceil(size)).map(part).collect();
        drop(links);

        // After a failure, some parts may be stored. The next round finds their rows there.
        let store = |part: &Arc<_>| self.shortener.store.import_links(Arc::clone(part));
        let inserted = match drawn {
            Ok(()) => pace.write(try_join_all(parts.iter().map(store))).await,
            Err(outage) => Err(outage),
        };
        let mut outcomes = inserted.iter().flatten().flatten();
        for ((line, is_keyless), new) in
            labels.into_iter().zip(parts.iter().flat_map(|part| &**part))
        {
            match outcomes.next() {
                Some(Inserted::Created(_)) => {
                    self.settled.push((line, Outcome::Created(keyed(&new.link, is_keyless))));
                }
                lost => {
                    self.open.push(Row { line, is_keyless, new: redrafted(new, is_keyless, lost) })
                }
            }
        }
        self.open.sort_by_key(|row| row.line);
        inserted.map(drop)
    }
}

/// A link that was not stored, changed so that its next try can go through.
fn redrafted(new: &NewLink, is_keyless: bool, lost: Option<&Inserted>) -> NewLink {
    let mut new = new.clone();
    let link = &mut new.link;
    match lost {
        _ if is_keyless => {
            (link.key, link.keys, link.generated) = (String::new(), Vec::new(), None)
        }
        // Its URL has a shared link here already.
        Some(Inserted::Existing(_)) => link.url_hash = None,
        // A custom key may not differ from another by case alone, but an imported one may.
        Some(Inserted::KeyTaken(_)) => {
            let custom = link.keys.iter_mut().filter(|claim| claim.origin == Origin::Custom);
            custom.for_each(|claim| claim.origin = Origin::Imported);
        }
        _ => {}
    }
    new
}

fn keyed(link: &Link, is_keyless: bool) -> Option<Keyed> {
    let key = || (!link.key.is_empty()).then(|| link.key.clone());
    is_keyless.then(|| Keyed { url: link.url.clone(), domain: link.domain, key: key() })
}

fn taken(detail: String) -> Option<Outcome> {
    Some(Outcome::Refused(Error::new(Code::KeyTaken, detail)))
}
