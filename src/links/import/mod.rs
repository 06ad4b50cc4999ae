//! Storing imported links in batches: which are here already, which clash, and writing the rest.
//!
//! The lookup before each write is what a dry run shares with a real one. The unique indexes still decide: a row
//! that loses a race is looked up again.

mod claimed;
mod clashes;
mod external_ids;
mod keyless;
mod lookalikes;
pub mod outcome;
mod pace;
mod part;
pub mod undo;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use futures_util::future::try_join_all;

use self::claimed::Claimed;
use self::clashes::Clashes;
use self::external_ids::HeldExternalIds;
use self::keyless::KnownRows;
use self::lookalikes::OnLookalike;
use self::outcome::{AssignedKey, RowOutcome};
use self::pace::Pace;
use super::{Links, key_policy};
use crate::access::Actor;
use crate::error::Result;
use crate::model::import::{ImportId, Position};
use crate::model::link::address::Address;
use crate::model::link::claim::{Claim, Origin};
use crate::model::link::draft::{LinkDraft, NewLink};
use crate::model::link::path_claims::PathClaims;
use crate::model::link::{ImportTrace, LinkId};
use crate::redis::budget::Budget;
use crate::store::records::Inserted;

/// How often a batch is looked up and written before it is given up.
const ROUNDS: u32 = 16;

#[derive(Clone, Copy, Default)]
pub struct ImportMode {
    pub dry_run: bool,
    /// Whether the import has its process to itself: connections of its own, and no page that
    /// waits for it.
    pub is_command: bool,
}

/// The file whose rows an importer is given.
pub struct ImportedFile<'a> {
    pub name: &'a str,
    pub rows: u64,
    /// An export of our own, in the operator's hands.
    pub is_restore: bool,
}

struct PendingRow {
    position: Position,
    is_keyless: bool,
    new: NewLink,
}

pub struct Importer<'a> {
    links: &'a Links,
    actor: &'a Actor,
    /// `None` in a dry run.
    pub id: Option<ImportId>,
    is_command: bool,
    on_lookalike: OnLookalike,
    /// The keys of this batch that look like another owner's.
    lookalikes: HashSet<Address>,
    pace: Pace,
    pending: Vec<PendingRow>,
    outcomes: Vec<(Position, RowOutcome)>,
    claimed: Claimed,
    /// The last lookup found none of its rows in SQL, so the next batch is likely all new too.
    found_nothing: bool,
}

impl Links {
    /// Unless it is a dry run, the import is on record from here on.
    pub async fn importer<'a>(
        &'a self,
        actor: &'a Actor,
        mode: ImportMode,
        file: ImportedFile<'_>,
    ) -> Result<Importer<'a>> {
        actor.require_may_import()?;
        let mut id = None;
        if !mode.dry_run {
            id = Some(
                self.store
                    .begin_import(actor.id(), actor.owner(), file.name.into(), actor.author())
                    .await?,
            );
        }
        Ok(Importer {
            links: self,
            actor,
            id,
            is_command: mode.is_command,
            on_lookalike: OnLookalike::new(actor, file.is_restore),
            lookalikes: HashSet::default(),
            pace: Pace::new(&self.store, mode.is_command),
            pending: Vec::new(),
            outcomes: Vec::new(),
            claimed: Claimed::with_room_for(if mode.dry_run { file.rows } else { 0 }),
            found_nothing: false,
        })
    }
}

impl Importer<'_> {
    /// The weight of rows to push before the next `flush`, with an ordinary row as 1.
    pub fn batch_weight(&self) -> usize {
        self.pace.batch_weight()
    }

    pub fn push(&mut self, position: Position, row: Result<NewLink>) {
        let site = self.links.site.peek();
        match row.and_then(|new| self.actor.require_importable(&new.draft, &site).map(|()| new)) {
            Ok(mut new) => {
                let is_keyless = new.draft.key.is_none();
                new.key_check = self.on_lookalike.key_check(&new.draft);
                new.draft.import = ImportTrace {
                    id: self.id,
                    is_undone: false,
                    history_until: new.past.clicks.iter().map(|(quarter, _)| *quarter).max(),
                    row_hash: new.draft.url_hash.clone().filter(|_| is_keyless),
                };
                self.pending.push(PendingRow { position, is_keyless, new });
            }
            Err(reason) => self.outcomes.push((position, RowOutcome::Refused(reason))),
        }
    }

    /// The outcome of each row since the last call, in the order of the file.
    pub async fn flush(&mut self) -> Result<Vec<(Position, RowOutcome)>> {
        self.links.require_rights_kept(self.actor, self.actor.owner()).await?;
        if self.found_nothing
            && self.can_skip_lookup()
            && let Err(outage) = self.try_without_lookup().await
        {
            self.pace.wait_to_retry(outage).await?;
        }
        let mut round = 0;
        while !self.pending.is_empty() {
            if round == ROUNDS {
                return Err(key_policy::no_free_key());
            }
            match self.try_round(round).await {
                Ok(()) => round += 1,
                Err(outage) => self.pace.wait_to_retry(outage).await?,
            }
        }
        self.outcomes.sort_by_key(|(position, _)| *position);
        Ok(std::mem::take(&mut self.outcomes))
    }

    /// Completes the record, with the counts of rows that were here already and that were refused.
    pub async fn finish(mut self, present: u64, refused: u64) -> Result<()> {
        let Some(id) = self.id else { return Ok(()) };
        let store = &self.links.store;
        store
            .finish_import(id, present.cast_signed(), refused.cast_signed(), self.actor.author())
            .await?;
        // A running server brings the word index up to date by itself. If this fails, searches are
        // only slower until one has.
        while self.is_command && self.pace.write(store.index_words()).await.unwrap_or(false) {}
        Ok(())
    }

    /// Whether the unique indexes alone would turn away just the rows that a lookup would: no row
    /// competes with another of the batch, and none would be changed for its next try.
    fn can_skip_lookup(&self) -> bool {
        let mut keys = HashSet::default();
        let is_simple = |row: &PendingRow| !row.is_keyless && row.new.draft.url_hash.is_none();
        let mut claims = self.pending.iter().flat_map(|row| &row.new.draft.claims);
        let mut external_ids = HashSet::default();
        let mut wanted_ids =
            self.pending.iter().filter_map(|row| row.new.draft.owned_external_id());
        self.on_lookalike != OnLookalike::Refuse
            && !self.pending.is_empty()
            && wanted_ids.all(|id| external_ids.insert(id))
            && self.pending.iter().all(is_simple)
            && claims.all(|claim| {
                claim.origin == Origin::Imported && keys.insert((claim.domain, &claim.key))
            })
    }

    async fn try_without_lookup(&mut self) -> Result<()> {
        self.find_lookalikes().await?;
        let rows = std::mem::take(&mut self.pending);
        self.insert(rows, 0).await
    }

    async fn find_lookalikes(&mut self) -> Result<()> {
        let drafts = self.pending.iter().map(|row| &row.new.draft).collect();
        self.lookalikes = self.on_lookalike.find(&self.links.store, drafts).await?;
        Ok(())
    }

    /// After an error, every row without an outcome is still pending.
    async fn try_round(&mut self, round: u32) -> Result<()> {
        let claims = self.pending.iter().flat_map(|row| &row.new.draft.claims);
        let addresses: Vec<_> = claims.map(Claim::address).collect();
        let holders = clashes::holders(&self.links.store, &addresses).await?;
        drop(addresses);
        let hashes = self.pending.iter().filter_map(|row| row.new.draft.import.row_hash.clone());
        let known = KnownRows::find(&self.links.store, hashes.map(|hash| hash.0).collect()).await?;
        let wanted =
            self.pending.iter().filter_map(|row| row.new.draft.owned_external_id()).collect();
        let external_ids = HeldExternalIds::find(&self.links.store, wanted).await?;
        self.find_lookalikes().await?;
        let dry_run = self.id.is_none();
        self.found_nothing = holders.is_empty() && known.is_empty() && !dry_run;
        let refused = (self.on_lookalike == OnLookalike::Refuse).then_some(&self.lookalikes);
        let clashes = Clashes::new(self.actor, holders, refused);
        if !dry_run {
            known.store_row_hashes(&self.links.store).await?;
            self.claimed.clear();
        }

        let mut to_insert = Vec::with_capacity(self.pending.len());
        for mut row in std::mem::take(&mut self.pending) {
            let outcome = if let Some(hash) = &row.new.draft.import.row_hash {
                let is_repeated = !self.claimed.add_hash(hash);
                match known.judge(&mut row.new) {
                    None if is_repeated && dry_run => {
                        Some(RowOutcome::Present(Some(AssignedKey::of_draft(&row.new.draft))))
                    }
                    // An earlier row of this batch is the same link. The next round finds it.
                    None if is_repeated => {
                        row.new.draft.clear_generated_key();
                        self.pending.push(row);
                        continue;
                    }
                    outcome => outcome,
                }
            } else {
                clashes.judge(&mut row.new, &mut self.claimed)
            };
            if let Some(outcome) = outcome {
                self.outcomes.push((row.position, outcome));
            } else if let Err(taken) = external_ids.claim(&row.new.draft, &mut self.claimed) {
                self.outcomes.push((row.position, RowOutcome::Refused(taken)));
            } else {
                to_insert.push(row);
            }
        }
        if dry_run {
            self.pretend_to_insert(to_insert).await
        } else {
            self.insert(to_insert, round).await
        }
    }

    async fn pretend_to_insert(&mut self, rows: Vec<PendingRow>) -> Result<()> {
        // No stored link has a negative number.
        let numbered = || (1..).map(|number| LinkId(-number)).zip(&rows);
        let paths: Arc<[_]> =
            numbered().filter_map(|(id, row)| PathClaims::of_new(id, &row.new)).collect();
        let mut refusals = HashMap::default();
        if !paths.is_empty() {
            refusals = self.links.store.path_refusals(paths).await?;
        }
        for (id, row) in numbered() {
            let created = || self.created(&row.new.draft, row.is_keyless);
            let outcome = refusals.remove(&id).map_or_else(created, RowOutcome::Refused);
            self.outcomes.push((row.position, outcome));
        }
        Ok(())
    }

    async fn insert(&mut self, mut rows: Vec<PendingRow>, round: u32) -> Result<()> {
        let Some(id) = self.id.filter(|_| !rows.is_empty()) else { return Ok(()) };
        // The caches may hold such keys as gone, or hold the keys above them.
        let outdates_caches = rows.iter().any(|row| {
            row.new.takes_keys_back || row.new.draft.claims.iter().any(Claim::is_nested)
        });
        let drawn = self.draw_keys(&mut rows, round).await;
        let row_details: Vec<_> = rows.iter().map(|row| (row.position, row.is_keyless)).collect();
        let part_size = self.pace.transaction_rows(rows.len());
        let parts = into_parts(rows, part_size);

        // After a failure, some parts may be stored. The next round finds their rows there.
        let store =
            |part: &Arc<_>| self.links.store_part(id, Arc::clone(part), self.actor.author());
        let inserted = match drawn {
            Ok(()) => self.pace.write(try_join_all(parts.iter().map(store))).await,
            Err(outage) => Err(outage),
        };
        let mut results = inserted.iter().flatten().flatten();
        let links = parts.iter().flat_map(|part| &**part);
        for ((position, is_keyless), new) in row_details.into_iter().zip(links) {
            match results.next() {
                Some(Inserted::Created(_)) => {
                    self.outcomes.push((position, self.created(&new.draft, is_keyless)));
                }
                Some(Inserted::Refused(refusal)) => {
                    self.outcomes.push((position, RowOutcome::Refused(refusal.clone())));
                }
                result => {
                    let new = for_next_try(new.clone(), is_keyless, result);
                    self.pending.push(PendingRow { position, is_keyless, new });
                }
            }
        }
        self.pending.sort_by_key(|row| row.position);
        inserted?;
        if outdates_caches { self.links.changes.catch_up().await } else { Ok(()) }
    }

    fn created(&self, draft: &LinkDraft, is_keyless: bool) -> RowOutcome {
        match draft.claims.iter().find(|claim| self.lookalikes.contains(&claim.address())) {
            Some(lookalike) if !is_keyless => RowOutcome::CreatedLookalike(lookalike.key.clone()),
            _ => RowOutcome::Created(is_keyless.then(|| AssignedKey::of_draft(draft))),
        }
    }

    async fn draw_keys(&self, rows: &mut [PendingRow], clashes: u32) -> Result<()> {
        for row in rows {
            self.links.ensure_key(&mut row.new.draft, clashes, &mut Budget::new()).await?;
        }
        Ok(())
    }
}

/// Each part is stored in one transaction.
fn into_parts(rows: Vec<PendingRow>, part_size: usize) -> Vec<Arc<[NewLink]>> {
    let count = rows.len().div_ceil(part_size);
    let mut links = rows.into_iter().map(|row| row.new);
    (0..count).map(|_| links.by_ref().take(part_size).collect()).collect()
}

/// A link that was not stored, changed so that its next try can go through.
fn for_next_try(mut new: NewLink, is_keyless: bool, result: Option<&Inserted>) -> NewLink {
    let draft = &mut new.draft;
    match result {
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
