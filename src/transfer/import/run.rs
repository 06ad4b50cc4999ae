//! A pass over a file's rows: read on a thread of their own, drafted, and settled in batches.
//!
//! Only a few chunks and one batch are in memory at a time.

use tokio::sync::mpsc::{self, Sender};

use super::batch::{Batch, Keyed, Outcome};
use super::draft::Drafter;
use super::pace::Pace;
use super::report::{Event, Report};
use crate::error::{Code, Error, Result};
use crate::transfer::archive::Line;
use crate::transfer::read::{Entry, Reader};

/// The weight of the entries that the reading thread hands over at once, and how many such
/// chunks it may be ahead.
const CHUNK: usize = 250;
const CHUNKS_AHEAD: usize = 16;

pub struct Run<'a, F> {
    pub drafter: Drafter<'a>,
    pub batch: Batch<'a>,
    pub pace: Pace,
    pub report: Report,
    pub observe: F,
}

impl<F: FnMut(Event<'_>)> Run<'_, F> {
    /// Imports either the `keyless` rows or all the others.
    pub async fn pass(
        &mut self,
        open: impl FnOnce() -> Result<Reader> + Send + 'static,
        keyless: bool,
    ) -> Result<()> {
        let (sender, mut chunks) = mpsc::channel(CHUNKS_AHEAD);
        let reading = tokio::task::spawn_blocking(move || read(open()?, keyless, &sender));
        let mut weight = 0;
        while let Some(chunk) = chunks.recv().await {
            weight += chunk.iter().map(weight_of).sum::<usize>();
            chunk.into_iter().for_each(|entry| self.draft(entry));
            if weight >= self.pace.batch_weight() {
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
                    self.report.offer_sample(line, &new.link);
                    if loses_password {
                        self.report.note_lost_password(&new.link);
                    }
                })
            }
            Ok(_) => return,
            Err(unreadable) => Err(unreadable),
        };
        notes.into_iter().for_each(|note| self.report.note_row(note, line));
        self.batch.push(line, draft);
    }

    pub async fn settle(&mut self) -> Result<()> {
        for (line, outcome) in self.batch.settle(&mut self.pace).await? {
            match outcome {
                Outcome::Created(keyed) => {
                    self.report.created += 1;
                    self.tell(keyed);
                }
                Outcome::Present(keyed) => {
                    self.report.present += 1;
                    self.report.mark_sample(line, "Already here");
                    self.tell(keyed);
                }
                Outcome::Refused(reason) => {
                    self.report.refused += 1;
                    // A row that was refused for anything else is not in the sample.
                    if reason.code == Code::KeyTaken {
                        self.report.mark_sample(line, "Refused");
                    }
                    (self.observe)(Event::Refused { line, reason: &reason });
                }
            }
        }
        (self.observe)(Event::Progress { rows: self.report.rows() });
        Ok(())
    }

    fn tell(&mut self, keyed: Option<Keyed>) {
        let Some(Keyed { url, domain, key }) = keyed else { return };
        self.report.keyless += 1;
        let (base, site) = (&self.drafter.caller.base, self.drafter.shortener.site());
        let short_url = key.map(|key| base.key_url(&site, domain, &key)).unwrap_or_default();
        (self.observe)(Event::Keyed { url: &url, short_url: &short_url });
    }
}

/// Ends with the file, or when nobody receives any more.
fn read(mut reader: Reader, keyless: bool, sender: &Sender<Vec<Entry>>) -> Result<()> {
    let (mut chunk, mut weight) = (Vec::new(), 0);
    while let Some(entry) = reader.read()? {
        if matches!(&entry.record, Ok(Line::Link(link)) if link.key.is_empty()) == keyless {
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
