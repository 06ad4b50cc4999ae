//! A pass over a file's rows: read on a thread of their own, drafted, and settled in batches.
//!
//! Only a few chunks and one batch are in memory at a time.

use tokio::sync::mpsc::{self, Sender};

use super::draft::Drafter;
use super::report::{ImportEvent, ImportReport};
use crate::error::{Code, Error, Result};
use crate::links::import::{AssignedKey, Importer, RowOutcome};
use crate::site::SiteService;
use crate::transfer::archive::Line;
use crate::transfer::read::{Entry, Reader};

/// The weight of the entries that the reading thread hands over at once, and how many such
/// chunks it may be ahead.
const CHUNK: usize = 250;
const CHUNKS_AHEAD: usize = 16;

/// Which of a file's rows a pass imports.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// Those with a key, and those that cannot be read.
    Keyed,
    Keyless,
}

impl Pass {
    fn of(entry: &Entry) -> Self {
        match &entry.record {
            Ok(Line::Link(link)) if link.key.is_empty() => Self::Keyless,
            _ => Self::Keyed,
        }
    }
}

pub struct Run<'a, F> {
    pub drafter: Drafter<'a>,
    pub importer: Importer<'a>,
    pub site: &'a SiteService,
    pub report: ImportReport,
    pub observe: F,
}

impl<F: FnMut(ImportEvent<'_>)> Run<'_, F> {
    pub async fn pass(
        &mut self,
        pass: Pass,
        open: impl FnOnce() -> Result<Reader> + Send + 'static,
    ) -> Result<()> {
        let (sender, mut chunks) = mpsc::channel(CHUNKS_AHEAD);
        let reading = tokio::task::spawn_blocking(move || read(open()?, pass, &sender));
        let mut weight = 0;
        while let Some(chunk) = chunks.recv().await {
            weight += chunk.iter().map(weight_of).sum::<usize>();
            chunk.into_iter().for_each(|entry| self.draft(entry));
            if weight >= self.importer.batch_weight() {
                weight = 0;
                self.settle().await?;
            }
            // Where this shares a thread with redirects, they get their turn.
            tokio::task::yield_now().await;
        }
        reading.await.map_err(Error::internal)??;
        self.settle().await
    }

    fn draft(&mut self, Entry { line, record, mut notes, .. }: Entry) {
        let draft = match record {
            Ok(Line::Link(link)) => {
                let loses_password = self.drafter.loses_password(&link);
                self.drafter.draft(*link, &mut notes).inspect(|new| {
                    self.report.offer_sample(line, &new.draft);
                    if loses_password {
                        self.report.note_lost_password(&new.draft);
                    }
                })
            }
            Ok(_) => return,
            Err(unreadable) => Err(unreadable),
        };
        notes.into_iter().for_each(|note| self.report.note_row(note, line));
        self.importer.push(line, draft);
    }

    pub async fn settle(&mut self) -> Result<()> {
        for (line, outcome) in self.importer.settle().await? {
            match outcome {
                RowOutcome::Created(assigned) => {
                    self.report.created += 1;
                    self.report_key(assigned);
                }
                RowOutcome::CreatedLookalike(key) => {
                    self.report.created += 1;
                    self.report.note_lookalike(&key);
                }
                RowOutcome::Present(assigned) => {
                    self.report.present += 1;
                    self.report.mark_sample(line, "Already here");
                    self.report_key(assigned);
                }
                RowOutcome::Refused(reason) => {
                    self.report.refused += 1;
                    // A row that was refused for anything else is not in the sample.
                    if reason.code == Code::KeyTaken {
                        self.report.mark_sample(line, "Refused");
                    }
                    (self.observe)(ImportEvent::Refused { line, reason: &reason });
                }
            }
        }
        (self.observe)(ImportEvent::Progress { rows: self.report.rows() });
        Ok(())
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

/// Ends with the file, or when nobody receives any more.
fn read(mut reader: Reader, pass: Pass, sender: &Sender<Vec<Entry>>) -> Result<()> {
    let mut chunk = Vec::new();
    let mut weight = 0;
    while let Some(entry) = reader.read()? {
        if Pass::of(&entry) == pass {
            weight += weight_of(&entry);
            chunk.push(entry);
        }
        if weight >= CHUNK {
            weight = 0;
            if sender.blocking_send(std::mem::take(&mut chunk)).is_err() {
                break;
            }
        }
    }
    let _ = sender.blocking_send(chunk);
    Ok(())
}

/// An entry's cost in memory and in writing, with an ordinary row as 1.
fn weight_of(entry: &Entry) -> usize {
    let quarters = match &entry.record {
        Ok(Line::Link(link)) => link.click_history.len(),
        _ => 0,
    };
    1 + entry.bytes / 400 + 2 * quarters
}
