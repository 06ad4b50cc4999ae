//! A pass over a file's rows, read on a thread of their own. Only a few chunks are in memory at a time.

use std::sync::Arc;

use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio::task::JoinHandle;

use crate::error::{Error, Result};
use crate::limits::lane::Slot;
use crate::transfer::archive::Line;
use crate::transfer::read::{DateParser, Document, Entry};

/// The weight of the entries that the reading thread hands over at once, and how many such
/// chunks it may be ahead.
const CHUNK_WEIGHT: usize = 250;
const CHUNKS_AHEAD: usize = 16;

/// Which of a file's rows a pass gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// Those with a key, and those that cannot be read.
    Keyed,
    Keyless,
}

impl Pass {
    fn of(entry: &Entry) -> Self {
        match &entry.record {
            Some(Ok(Line::Link(link))) if link.key.is_empty() => Self::Keyless,
            _ => Self::Keyed,
        }
    }
}

pub struct Entries {
    chunks: Receiver<Vec<Entry>>,
    reading: JoinHandle<Result<()>>,
}

impl Entries {
    pub fn read(
        document: &Arc<Document>,
        dates: DateParser,
        pass: Pass,
        slot: Option<Arc<Slot>>,
    ) -> Self {
        let (sender, chunks) = mpsc::channel(CHUNKS_AHEAD);
        let document = Arc::clone(document);
        let reading = tokio::task::spawn_blocking(move || {
            let _slot = slot;
            send_all(&document, dates, pass, &sender)
        });
        Self { chunks, reading }
    }

    /// `None` at the end of the file.
    pub async fn next_chunk(&mut self) -> Result<Option<Vec<Entry>>> {
        // Where this shares a thread with redirects, they get their turn.
        tokio::task::yield_now().await;
        let chunk = self.chunks.recv().await;
        if chunk.is_none() {
            (&mut self.reading).await.map_err(Error::internal)??;
        }
        Ok(chunk)
    }
}

/// Ends with the file, or when nobody receives any more.
fn send_all(
    document: &Document,
    dates: DateParser,
    pass: Pass,
    sender: &Sender<Vec<Entry>>,
) -> Result<()> {
    let send = |chunk| {
        sender.blocking_send(chunk).map_err(|_| Error::unavailable("The import has stopped."))
    };
    let mut chunk = Vec::new();
    let mut weight = 0;
    document.read(dates, &mut |entry| {
        if Pass::of(&entry) == pass {
            weight += weight_of(&entry);
            chunk.push(entry);
        }
        if weight < CHUNK_WEIGHT {
            return Ok(());
        }
        weight = 0;
        send(std::mem::take(&mut chunk))
    })?;
    send(chunk)
}

/// An entry's cost in memory and in writing, with an ordinary row as 1.
pub fn weight_of(entry: &Entry) -> usize {
    let more_rows = match &entry.record {
        Some(Ok(Line::Link(link))) => link.aliases.len() + 2 * link.click_history.len(),
        _ => 0,
    };
    1 + entry.bytes / 400 + more_rows
}
