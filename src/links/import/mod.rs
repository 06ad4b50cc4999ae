//! Storing imported links in batches: which are here already, which clash, and writing the rest.
//!
//! Looking first is what a dry run shares with a real one. The unique indexes still decide: a row
//! that loses a race is looked at again.

mod claimed;
mod pace;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use futures_util::future::try_join_all;

use self::claimed::Claimed;
use self::pace::Pace;
use super::{Links, key_policy};
use crate::access::{Actor, Permission};
use crate::error::{Code, Error, Result, quoted};
use crate::model::link::Link;
use crate::model::link::address::Address;
use crate::model::link::claim::{Claim, Origin};
use crate::model::link::draft::{LinkDraft, NewLink};
use crate::model::link::key::Key;
use crate::model::site::DomainId;
use crate::redis::budget::Budget;
use crate::store::records::Inserted;

/// How often a batch is looked at and written before it is given up.
const ROUNDS: u32 = 16;
/// Keys or hashes in one read.
const LOOKUP: usize = 1000;

#[derive(Clone, Copy, Default)]
pub struct ImportMode {
    pub dry_run: bool,
    /// Whether the import has its process to itself: connections of its own, and no page that
    /// waits for it.
    pub is_command: bool,
}

/// What became of a row. The key is reported for a row that came without one.
pub enum RowOutcome {
    Created(Option<AssignedKey>),
    Present(Option<AssignedKey>),
    Refused(Error),
}

pub struct AssignedKey {
    pub url: String,
    pub domain: DomainId,
    /// A dry run draws none.
    pub key: Option<Key>,
}

struct Row {
    line: u64,
    is_keyless: bool,
    new: NewLink,
}

/// The stored links that a batch's rows may be, or clash with.
struct Stored<'a> {
    by_key: HashMap<(DomainId, &'a Key), &'a Link>,
    lookalikes: HashSet<Address>,
}

pub struct Importer<'a> {
    links: &'a Links,
    actor: Actor,
    mode: ImportMode,
    pace: Pace,
    open: Vec<Row>,
    settled: Vec<(u64, RowOutcome)>,
    claimed: Claimed,
    /// The last look found none of its rows in SQL, so the next batch is likely all new too.
    found_nothing: bool,
}

impl Links {
    /// For a file of so many `rows`.
    pub fn importer(&self, actor: Actor, mode: ImportMode, rows: u64) -> Result<Importer<'_>> {
        actor.require(Permission::ImportLinks)?;
        Ok(Importer {
            links: self,
            actor,
            mode,
            pace: Pace::new(&self.store, mode.is_command),
            open: Vec::new(),
            settled: Vec::new(),
            claimed: Claimed::with_room_for(if mode.dry_run { rows } else { 0 }),
            found_nothing: false,
        })
    }
}

impl Importer<'_> {
    /// The weight of rows to push before the next `settle`, with an ordinary row as 1.
    pub fn batch_weight(&self) -> usize {
        self.pace.batch_weight()
    }

    pub fn push(&mut self, line: u64, row: Result<NewLink>) {
        match row {
            Ok(new) => self.open.push(Row { line, is_keyless: new.draft.key.is_none(), new }),
            Err(reason) => self.settled.push((line, RowOutcome::Refused(reason))),
        }
    }

    /// The outcome of each row since the last call, by line.
    pub async fn settle(&mut self) -> Result<Vec<(u64, RowOutcome)>> {
        if self.found_nothing && self.can_skip_the_look() {
            let rows = std::mem::take(&mut self.open);
            if let Err(outage) = self.insert(rows, 0).await {
                self.pace.wait_to_retry(outage).await?;
            }
        }
        let mut round = 0;
        while !self.open.is_empty() {
            if round == ROUNDS {
                return Err(key_policy::no_free_key());
            }
            match self.try_round(round).await {
                Ok(()) => round += 1,
                Err(outage) => self.pace.wait_to_retry(outage).await?,
            }
        }
        self.settled.sort_by_key(|(line, _)| *line);
        Ok(std::mem::take(&mut self.settled))
    }

    /// Brings the word index up to date, as a running server does by itself. If that fails,
    /// searches are only slower until one has.
    pub async fn finish(mut self) {
        if self.mode.is_command && !self.mode.dry_run {
            while self.pace.write(self.links.store.index_words()).await.unwrap_or(false) {}
        }
    }

    /// Whether the unique indexes alone would turn away just the rows that a look would: no row
    /// competes with another of the batch, and none would be changed for its next try.
    fn can_skip_the_look(&self) -> bool {
        let mut keys = HashSet::default();
        let is_simple = |row: &'_ Row| !row.is_keyless && row.new.draft.url_hash.is_none();
        let mut claims = self.open.iter().flat_map(|row| &row.new.draft.claims);
        self.actor.may(Permission::TakeLookalikeKeys)
            && !self.open.is_empty()
            && self.open.iter().all(is_simple)
            && claims.all(|claim| {
                claim.origin == Origin::Imported && keys.insert((claim.domain, &claim.key))
            })
    }

    /// After an error, every row that was not settled is still open.
    async fn try_round(&mut self, round: u32) -> Result<()> {
        let claims = self.open.iter().flat_map(|row| &row.new.draft.claims);
        let addresses: Vec<_> = claims.map(Claim::address).collect();
        let links = self.look(&addresses).await?;
        let lookalikes = self.links.lookalikes(self.actor, &addresses).await?;
        drop(addresses);
        let dry_run = self.mode.dry_run;
        self.found_nothing = links.is_empty() && !dry_run;
        let mut stored = Stored { by_key: HashMap::default(), lookalikes };
        let mut by_hash = HashMap::default();
        for link in &links {
            stored
                .by_key
                .extend(link.claims.iter().map(|claim| ((claim.domain, &claim.key), link)));
            by_hash.extend(link.url_hash.as_ref().map(|hash| (hash, link)));
        }
        if !dry_run {
            self.claimed.clear();
        }

        let mut fresh = Vec::with_capacity(self.open.len());
        for row in std::mem::take(&mut self.open) {
            let draft = &row.new.draft;
            let outcome = if let Some(hash) = draft.url_hash.as_ref().filter(|_| row.is_keyless) {
                let is_repeated = !self.claimed.add_hash(hash);
                match by_hash.get(hash) {
                    Some(first) => Some(RowOutcome::Present(Some(AssignedKey {
                        url: first.url().into(),
                        domain: first.domain,
                        key: Some(first.key.clone()),
                    }))),
                    None if is_repeated && dry_run => {
                        Some(RowOutcome::Present(Some(AssignedKey::of(draft))))
                    }
                    // An earlier row of this batch is the same link. The next round finds it.
                    None if is_repeated => {
                        self.open.push(row);
                        continue;
                    }
                    None => None,
                }
            } else {
                self.judge_keys(draft, &stored)
            };
            match outcome {
                Some(outcome) => self.settled.push((row.line, outcome)),
                None if dry_run => self.settled.push((row.line, created(draft, row.is_keyless))),
                None => fresh.push(row),
            }
        }
        if fresh.is_empty() { Ok(()) } else { self.insert(fresh, round).await }
    }

    /// The links that hold any of `addresses`, or the hash of an open row without a key.
    async fn look(&self, addresses: &[Address]) -> Result<Vec<Link>> {
        let keyless = self.open.iter().filter(|row| row.is_keyless);
        let hashes: Vec<_> =
            keyless.filter_map(|row| Some(row.new.draft.url_hash.clone()?.0)).collect();
        let mut links = Vec::new();
        for addresses in addresses.chunks(LOOKUP) {
            links.extend(self.links.store.links_by_keys(addresses.into()).await?);
        }
        for hashes in hashes.chunks(LOOKUP) {
            links.extend(self.links.store.links_by_hashes(hashes.into()).await?);
        }
        Ok(links)
    }

    /// The outcome for a link with keys, or `None` if they are all free, and are now its own.
    fn judge_keys(&mut self, draft: &LinkDraft, stored: &Stored<'_>) -> Option<RowOutcome> {
        let mut held = None;
        let mut free = None;
        for claim in &draft.claims {
            let holder = stored.by_key.get(&(claim.domain, &claim.key));
            let is_held_by_same_link = match holder {
                Some(holder) => Some(holder.owner == draft.owner && holder.target == draft.target),
                None => self.claimed.is_claimed_for(claim, draft),
            };
            match is_held_by_same_link {
                None if stored.lookalikes.contains(&claim.address()) => {
                    return taken(format!(
                        "The key {} differs only by case or punctuation from another user's.",
                        quoted(&claim.key)
                    ));
                }
                None => free = Some(claim),
                Some(true) => held = Some(claim),
                Some(false) => {
                    // Where a link leads is only for those who see it.
                    let may_tell = holder.is_some_and(|holder| {
                        holder.target == draft.target && self.actor.sees_links_of(holder.owner)
                    });
                    let by = if may_tell {
                        "a link to the same URL with another owner"
                    } else {
                        "another link"
                    };
                    return taken(format!("The key {} is taken by {by}.", quoted(&claim.key)));
                }
            }
        }
        match (held, free) {
            (Some(_), None) => Some(RowOutcome::Present(None)),
            (Some(held), Some(free)) => taken(format!(
                "The link {} is here already, but without the key {}. Add that as an alias.",
                quoted(&held.key),
                quoted(&free.key)
            )),
            (None, _) => {
                self.claimed.add_keys(draft);
                None
            }
        }
    }

    async fn insert(&mut self, mut rows: Vec<Row>, round: u32) -> Result<()> {
        let drawn = self.draw_keys(&mut rows, round).await;
        let labels: Vec<_> = rows.iter().map(|row| (row.line, row.is_keyless)).collect();
        let part_size = self.pace.transaction_rows(rows.len());
        let mut links = rows.into_iter().map(|row| row.new);
        let next_part = |_| links.by_ref().take(part_size).collect();
        let parts: Vec<Arc<[NewLink]>> =
            (0..labels.len().div_ceil(part_size)).map(next_part).collect();
        drop(links);

        // After a failure, some parts may be stored. The next round finds their rows there.
        let store = |part: &Arc<_>| self.links.store.import_links(Arc::clone(part));
        let inserted = match drawn {
            Ok(()) => self.pace.write(try_join_all(parts.iter().map(store))).await,
            Err(outage) => Err(outage),
        };
        let mut outcomes = inserted.iter().flatten().flatten();
        let links = parts.iter().flat_map(|part| &**part);
        for ((line, is_keyless), new) in labels.into_iter().zip(links) {
            match outcomes.next() {
                Some(Inserted::Created(_)) => {
                    self.settled.push((line, created(&new.draft, is_keyless)));
                }
                lost => {
                    let new = for_next_try(new.clone(), is_keyless, lost);
                    self.open.push(Row { line, is_keyless, new });
                }
            }
        }
        self.open.sort_by_key(|row| row.line);
        inserted.map(drop)
    }

    async fn draw_keys(&self, rows: &mut [Row], clashes: u32) -> Result<()> {
        for row in rows {
            self.links.ensure_key(&mut row.new.draft, clashes, &mut Budget::new()).await?;
        }
        Ok(())
    }
}

/// A link that was not stored, changed so that its next try can go through.
fn for_next_try(mut new: NewLink, is_keyless: bool, lost: Option<&Inserted>) -> NewLink {
    let draft = &mut new.draft;
    match lost {
        _ if is_keyless => {
            draft.key = None;
            draft.claims.clear();
            draft.generated = None;
        }
        // Its URL has a shared link here already.
        Some(Inserted::Existing(_)) => draft.url_hash = None,
        // A custom key may not differ from another by case alone, but an imported one may.
        Some(Inserted::KeyTaken(_)) => {
            let custom = draft.claims.iter_mut().filter(|claim| claim.origin == Origin::Custom);
            custom.for_each(|claim| claim.origin = Origin::Imported);
        }
        _ => {}
    }
    new
}

impl AssignedKey {
    fn of(draft: &LinkDraft) -> Self {
        Self { url: draft.url().into(), domain: draft.domain, key: draft.key.clone() }
    }
}

fn created(draft: &LinkDraft, is_keyless: bool) -> RowOutcome {
    RowOutcome::Created(is_keyless.then(|| AssignedKey::of(draft)))
}

fn taken(detail: String) -> Option<RowOutcome> {
    Some(RowOutcome::Refused(Error::new(Code::KeyTaken, detail)))
}
