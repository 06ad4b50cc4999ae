//! Storing imported links in batches: which are here already, which clash, and writing the rest.
//!
//! The lookup before each write is what a dry run shares with a real one. The unique indexes still decide: a row
//! that loses a race is looked up again.

mod claimed;
mod clashes;
mod lookalikes;
mod pace;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use futures_util::future::try_join_all;

use self::claimed::Claimed;
use self::clashes::{Clashes, Keys};
use self::lookalikes::OnLookalike;
use self::pace::Pace;
use super::{Links, key_policy};
use crate::access::{Actor, Permission};
use crate::error::{Error, Result};
use crate::model::link::Link;
use crate::model::link::address::Address;
use crate::model::link::claim::{Claim, Origin};
use crate::model::link::draft::{LinkDraft, NewLink};
use crate::model::link::key::Key;
use crate::model::site::DomainId;
use crate::redis::budget::Budget;
use crate::store::records::Inserted;

/// How often a batch is looked up and written before it is given up.
const ROUNDS: u32 = 16;
/// Hashes in one read.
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
    /// Created, though this key of it looks like another owner's.
    CreatedLookalike(Key),
    Present(Option<AssignedKey>),
    Refused(Error),
}

pub struct AssignedKey {
    pub url: String,
    pub domain: DomainId,
    /// A dry run draws none.
    pub key: Option<Key>,
}

struct OpenRow {
    line: u64,
    is_keyless: bool,
    new: NewLink,
}

pub struct Importer<'a> {
    links: &'a Links,
    actor: Actor,
    mode: ImportMode,
    on_lookalike: OnLookalike,
    /// The keys of this batch that look like another owner's.
    lookalikes: HashSet<Address>,
    pace: Pace,
    open: Vec<OpenRow>,
    settled: Vec<(u64, RowOutcome)>,
    claimed: Claimed,
    /// The last lookup found none of its rows in SQL, so the next batch is likely all new too.
    found_nothing: bool,
}

impl Links {
    /// For a file of so many `rows`. A restore is of an export of our own.
    pub fn importer(
        &self,
        actor: Actor,
        mode: ImportMode,
        rows: u64,
        is_restore: bool,
    ) -> Result<Importer<'_>> {
        actor.require(Permission::ImportLinks)?;
        Ok(Importer {
            links: self,
            actor,
            mode,
            on_lookalike: OnLookalike::new(actor, is_restore),
            lookalikes: HashSet::default(),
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
        match row.and_then(|new| self.actor.require_importable(&new.draft).map(|()| new)) {
            Ok(mut new) => {
                new.key_check = self.on_lookalike.key_check(&new.draft);
                self.open.push(OpenRow { line, is_keyless: new.draft.key.is_none(), new });
            }
            Err(reason) => self.settled.push((line, RowOutcome::Refused(reason))),
        }
    }

    /// The outcome of each row since the last call, by line.
    pub async fn settle(&mut self) -> Result<Vec<(u64, RowOutcome)>> {
        if self.found_nothing
            && self.can_skip_lookup()
            && let Err(outage) = self.try_without_lookup().await
        {
            self.pace.wait_to_retry(outage).await?;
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

    /// Whether the unique indexes alone would turn away just the rows that a lookup would: no row
    /// competes with another of the batch, and none would be changed for its next try.
    fn can_skip_lookup(&self) -> bool {
        let mut keys = HashSet::default();
        let is_simple = |row: &'_ OpenRow| !row.is_keyless && row.new.draft.url_hash.is_none();
        let mut claims = self.open.iter().flat_map(|row| &row.new.draft.claims);
        self.on_lookalike != OnLookalike::Refuse
            && !self.open.is_empty()
            && self.open.iter().all(is_simple)
            && claims.all(|claim| {
                claim.origin == Origin::Imported && keys.insert((claim.domain, &claim.key))
            })
    }

    async fn try_without_lookup(&mut self) -> Result<()> {
        self.find_lookalikes().await?;
        let rows = std::mem::take(&mut self.open);
        self.insert(rows, 0).await
    }

    async fn find_lookalikes(&mut self) -> Result<()> {
        let drafts = self.open.iter().map(|row| &row.new.draft).collect();
        self.lookalikes = self.on_lookalike.find(&self.links.store, drafts).await?;
        Ok(())
    }

    /// After an error, every row that was not settled is still open.
    async fn try_round(&mut self, round: u32) -> Result<()> {
        let claims = self.open.iter().flat_map(|row| &row.new.draft.claims);
        let addresses: Vec<_> = claims.map(Claim::address).collect();
        let holders = clashes::holders(&self.links.store, &addresses).await?;
        drop(addresses);
        let links = self.links_of_keyless_rows().await?;
        self.find_lookalikes().await?;
        let dry_run = self.mode.dry_run;
        self.found_nothing = holders.is_empty() && links.is_empty() && !dry_run;
        let refused = (self.on_lookalike == OnLookalike::Refuse).then_some(&self.lookalikes);
        let clashes = Clashes::new(self.actor, holders, refused);
        let by_hash: HashMap<_, _> =
            links.iter().filter_map(|link| Some((link.url_hash.as_ref()?, link))).collect();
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
                match clashes.judge(draft, &mut self.claimed) {
                    Ok(Keys::Free) => None,
                    Ok(Keys::HeldBySameLink) => Some(RowOutcome::Present(None)),
                    Err(taken) => Some(RowOutcome::Refused(taken)),
                }
            };
            match outcome {
                Some(outcome) => self.settled.push((row.line, outcome)),
                None if dry_run => {
                    self.settled.push((row.line, self.created(draft, row.is_keyless)))
                }
                None => fresh.push(row),
            }
        }
        if fresh.is_empty() { Ok(()) } else { self.insert(fresh, round).await }
    }

    /// The links that hold the hash of an open row without a key.
    async fn links_of_keyless_rows(&self) -> Result<Vec<Link>> {
        let keyless = self.open.iter().filter(|row| row.is_keyless);
        let hashes: Vec<_> =
            keyless.filter_map(|row| Some(row.new.draft.url_hash.clone()?.0)).collect();
        let mut links = Vec::new();
        for hashes in hashes.chunks(LOOKUP) {
            links.extend(self.links.store.links_by_hashes(hashes.into()).await?);
        }
        Ok(links)
    }

    async fn insert(&mut self, mut rows: Vec<OpenRow>, round: u32) -> Result<()> {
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
                    self.settled.push((line, self.created(&new.draft, is_keyless)));
                }
                lost => {
                    let new = for_next_try(new.clone(), is_keyless, lost);
                    self.open.push(OpenRow { line, is_keyless, new });
                }
            }
        }
        self.open.sort_by_key(|row| row.line);
        inserted.map(drop)
    }

    fn created(&self, draft: &LinkDraft, is_keyless: bool) -> RowOutcome {
        match draft.claims.iter().find(|claim| self.lookalikes.contains(&claim.address())) {
            Some(lookalike) if !is_keyless => RowOutcome::CreatedLookalike(lookalike.key.clone()),
            _ => RowOutcome::Created(is_keyless.then(|| AssignedKey::of(draft))),
        }
    }

    async fn draw_keys(&self, rows: &mut [OpenRow], clashes: u32) -> Result<()> {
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
        Some(Inserted::KeyTaken(_)) => key_policy::treat_as_imported(draft),
        _ => {}
    }
    new
}

impl AssignedKey {
    fn of(draft: &LinkDraft) -> Self {
        Self { url: draft.url().into(), domain: draft.domain, key: draft.key.clone() }
    }
}
