//! Drafting a file's rows, storing them in batches, and counting what became of each.

use super::draft::Drafter;
use super::entries::{Entries, weight_of};
use super::repeated_clicks::RepeatedClicks;
use super::report::{ImportEvent, ImportReport};
use super::tag_spellings::TagSpellings;
use crate::error::Result;
use crate::links::import::Importer;
use crate::links::import::outcome::{AssignedKey, RowOutcome};
use crate::model::import::Position;
use crate::model::link::draft::NewLink;
use crate::model::owner::OwnerId;
use crate::site::SiteService;
use crate::transfer::archive::{Line, LinkRecord};
use crate::transfer::note::{Remarks, Warning};
use crate::transfer::read::Entry;

const LOOKALIKE: Warning = Warning::new(
    "These keys differ from another owner's only by case, punctuation or invisible characters",
    "Each exact key works, but a mistyped one may reach the other link, or none.",
);
const LACKS_CHOICES: Warning = Warning::new(
    "These links are here already, and do not gain the rules, split or fallback that the file has",
    "Add those by hand, or undo the earlier import and run this one again.",
);
const RETARGETED: Warning = Warning::new(
    "These links came from rows of this file before, and have been given another target since",
    "The table of short URLs has their present target.",
);
const RESPELLED_TAG: Warning = Warning::new(
    "These tags differ from another only by case",
    "Each has stats of its own. To merge two, rename one under Settings → Tags.",
);

pub struct Run<'a, F> {
    pub drafter: Drafter<'a>,
    pub importer: Importer<'a>,
    pub repeated_clicks: RepeatedClicks,
    pub tags: TagSpellings,
    pub site: &'a SiteService,
    pub report: ImportReport,
    pub observe: F,
}

impl<F: FnMut(ImportEvent<'_>)> Run<'_, F> {
    pub async fn pass(&mut self, mut entries: Entries) -> Result<()> {
        let mut weight = 0;
        while let Some(chunk) = entries.next_chunk().await? {
            weight += chunk.iter().map(weight_of).sum::<usize>();
            chunk.into_iter().for_each(|entry| self.add_entry(entry));
            if weight >= self.importer.batch_weight() {
                weight = 0;
                self.flush().await?;
            }
        }
        self.flush().await
    }

    pub async fn finish(mut self) -> Result<ImportReport> {
        self.flush().await?;
        self.importer.finish(self.report.present, self.report.refused).await?;
        Ok(self.report)
    }

    fn add_entry(&mut self, Entry { position, record, mut remarks, .. }: Entry) {
        match record {
            Some(Ok(Line::Link(link))) => {
                let new = self.draft(position, *link, &mut remarks);
                self.importer.push(position, new);
            }
            Some(Err(unreadable)) => self.importer.push(position, Err(unreadable)),
            Some(Ok(_)) | None => {}
        }
        remarks.notes.into_iter().for_each(|note| self.report.note_row(note, position));
    }

    fn draft(
        &mut self,
        position: Position,
        link: LinkRecord,
        remarks: &mut Remarks,
    ) -> Result<NewLink> {
        let mut new = self.drafter.draft(link, remarks)?;
        let draft = &mut new.draft;
        self.repeated_clicks.add_to(draft, remarks)?;
        self.report.has_ownerless_links |= draft.owner == OwnerId::NOBODY;
        self.report.sample.offer(position, draft, &self.drafter.caller.base, self.site);
        for warning in remarks.warnings.drain(..) {
            self.report.warnings.add(warning, draft.key.as_deref().unwrap_or(draft.url()));
        }
        for tag in draft.tags.iter().filter(|tag| self.tags.add(tag)) {
            self.report.warnings.add(RESPELLED_TAG, tag);
        }
        Ok(new)
    }

    async fn flush(&mut self) -> Result<()> {
        for (position, outcome) in self.importer.flush().await? {
            match outcome {
                RowOutcome::Created(assigned) => {
                    self.report.created += 1;
                    self.report_key(assigned);
                }
                RowOutcome::CreatedLookalike(key) => {
                    self.report.created += 1;
                    self.report.warnings.add(LOOKALIKE, &key);
                }
                RowOutcome::Present(assigned) => self.count_present(position, assigned),
                RowOutcome::Retargeted(assigned) => {
                    self.report
                        .warnings
                        .add(RETARGETED, assigned.key.as_deref().unwrap_or_default());
                    self.count_present(position, Some(assigned));
                }
                RowOutcome::LacksChoices(key) => {
                    self.report.warnings.add(LACKS_CHOICES, &key);
                    self.count_present(position, None);
                }
                RowOutcome::Refused(reason) => {
                    self.report.refused += 1;
                    self.report.sample.mark(position, "Refused");
                    (self.observe)(ImportEvent::Refused { position, reason: &reason });
                }
            }
        }
        (self.observe)(ImportEvent::Progress { rows: self.report.rows() });
        Ok(())
    }

    fn count_present(&mut self, position: Position, assigned: Option<AssignedKey>) {
        self.report.present += 1;
        self.report.sample.mark(position, "Already here, and not changed");
        self.report_key(assigned);
    }

    fn report_key(&mut self, assigned: Option<AssignedKey>) {
        let Some(AssignedKey { url, domain, key }) = assigned else { return };
        self.report.keyless += 1;
        let base = &self.drafter.caller.base;
        let short_url = key.map(|key| base.key_url(&self.site.peek(), domain, &key));
        let short_url = short_url.unwrap_or_default();
        (self.observe)(ImportEvent::Keyed { url: &url, short_url: &short_url });
    }
}
