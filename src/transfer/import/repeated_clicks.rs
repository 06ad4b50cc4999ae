//! Adding up the clicks of rows without a key that are one link.
//!
//! The sums are known before the first link is stored, so a run that is killed leaves no link with
//! only a part of its clicks.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;

use super::clicks;
use super::draft::Drafter;
use super::entries::Entries;
use crate::error::Result;
use crate::model::link::draft::LinkDraft;
use crate::transfer::archive::Line;
use crate::transfer::note::{Note, Remarks};

const ADDED_UP: &str = "Rows without a key that are the same link have their clicks added up.";

#[derive(Default)]
pub struct RepeatedClicks {
    /// Sorted by `row`. A map would take twice the memory.
    sums: Vec<Sum>,
    hasher: RandomState,
}

struct Sum {
    /// 64 bits of the hash by which the row is known.
    row: u64,
    clicks: i64,
    bots: i64,
}

impl RepeatedClicks {
    pub async fn find(mut keyless: Entries, drafter: &Drafter<'_>) -> Result<Self> {
        let hasher = RandomState::default();
        let mut rows = Vec::new();
        while let Some(chunk) = keyless.next_chunk().await? {
            for entry in chunk {
                let Some(Ok(Line::Link(link))) = entry.record else { continue };
                let Ok(new) = drafter.draft(*link, &mut Remarks::default()) else { continue };
                let totals = new.draft.totals;
                let row = hasher.hash_one(&new.draft.url_hash);
                rows.push(Sum { row, clicks: totals.clicks, bots: totals.bots });
            }
        }
        rows.sort_unstable_by_key(|sum| sum.row);
        let repeated = rows.chunk_by(|a, b| a.row == b.row).filter(|same| same.len() > 1);
        let add_up = |same: &[Sum]| Sum {
            row: same[0].row,
            clicks: same.iter().map(|sum| sum.clicks).fold(0, i64::saturating_add),
            bots: same.iter().map(|sum| sum.bots).fold(0, i64::saturating_add),
        };
        Ok(Self { sums: repeated.map(add_up).collect(), hasher })
    }

    /// Gives `draft` the clicks of all its rows. Only the first of them is stored.
    pub fn add_to(&self, draft: &mut LinkDraft, remarks: &mut Remarks) -> Result<()> {
        if self.sums.is_empty() || draft.key.is_some() {
            return Ok(());
        }
        let row = self.hasher.hash_one(&draft.url_hash);
        let Ok(place) = self.sums.binary_search_by_key(&row, |sum| sum.row) else { return Ok(()) };
        let Sum { clicks, bots, .. } = self.sums[place];
        let totals = &mut draft.totals;
        let more = clicks::checked_total(clicks, "clicks")? - totals.clicks;
        totals.bots = clicks::checked_total(bots, "bots")?;
        totals.clicks += more;
        totals.imported += more;
        if draft.options.max_clicks.is_some() {
            totals.uses += more;
        }
        remarks.notes.push(Note::new(ADDED_UP));
        Ok(())
    }
}
