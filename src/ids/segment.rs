//! Segment IDs: ranges of a counter in SQL, one counter for each business tag.
//!
//! A range is used only after the transaction that took it has committed. What a process holds
//! when it stops is skipped, never issued again.

use std::ops::Range;
use std::sync::Arc;

use quick_cache::sync::Cache;
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use crate::error::{Error, Result, quoted};
use crate::store::Store;

/// The tag that short links count under.
pub const LINKS_TAG: &str = "links";
/// Tags whose ranges are held in memory.
const TAGS: usize = 10_000;

pub fn parse_tag(text: &str) -> Result<String> {
    let fits = (1..=128).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-:".contains(&byte));
    if !fits {
        let detail =
            format!("A tag is 1 to 128 letters, digits or . _ - : and not {}.", quoted(text));
        return Err(Error::invalid("tag", detail));
    }
    Ok(text.to_owned())
}

pub struct Segments {
    store: Store,
    tags: Cache<String, Arc<Mutex<Buffers>>>,
}

#[derive(Default)]
struct Buffers {
    current: Range<i64>,
    /// The ID at which a tenth of `current` is used.
    refill_at: i64,
    next: Option<JoinHandle<Result<Range<i64>>>>,
}

impl Segments {
    pub fn new(store: Store) -> Self {
        Self { store, tags: Cache::new(TAGS) }
    }

    pub async fn draw(&self, tag: &str, count: i64) -> Result<Vec<i64>> {
        let buffers = self.tags.get_or_insert_with(tag, || Ok::<_, Error>(Arc::default()))?;
        let mut buffers = buffers.lock().await;
        let mut ids = Vec::new();
        let mut wanted = count;
        while wanted > 0 {
            if buffers.current.is_empty() {
                let range = Box::pin(self.next_range(&mut buffers, tag, wanted)).await?;
                buffers.refill_at = range.start + (range.end - range.start) / 10;
                buffers.current = range;
            }
            let Range { start, end } = buffers.current;
            buffers.current.start = end.min(start + wanted);
            ids.extend(start..buffers.current.start);
            wanted -= buffers.current.start - start;
        }
        if buffers.next.is_none() && buffers.current.start >= buffers.refill_at {
            let store = self.store.clone();
            let tag = tag.to_owned();
            buffers.next = Some(tokio::spawn(async move { store.take_segment(tag, 1).await }));
        }
        Ok(ids)
    }

    /// The range fetched in the background or, failing that, one fetched now.
    async fn next_range(
        &self,
        buffers: &mut Buffers,
        tag: &str,
        wanted: i64,
    ) -> Result<Range<i64>> {
        if let Some(fetching) = buffers.next.take()
            && let Ok(Ok(range)) = fetching.await
        {
            return Ok(range);
        }
        self.store.take_segment(tag.to_owned(), wanted).await
    }
}
