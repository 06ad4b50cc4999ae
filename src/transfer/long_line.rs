//! The export's line for a link whose past is too large to hold at once.
//!
//! The earlier targets and the clicks are written first, as they are read. The link's own fields
//! come last, so that its totals can cover any click that came in meanwhile.

use super::archive::LinkRecord;
use super::record;
use crate::access::ReadableLink;
use crate::error::{Error, Result};
use crate::json_items::JsonItems;
use crate::links::Links;
use crate::links::stream::PastStream;

pub struct LongLine {
    step: Step,
    /// Of the export.
    version: u32,
    record: LinkRecord,
    targets: PastStream,
    clicks: PastStream,
    items: JsonItems,
    /// The imported clicks, and all that are written so far.
    people: i64,
    bots: i64,
}

enum Step {
    Opening,
    Targets,
    Clicks,
    Fields,
    Done,
}

impl LongLine {
    /// `record` is that of `link` without its past.
    pub fn new(links: &Links, link: &ReadableLink, record: LinkRecord, version: u32) -> Self {
        Self {
            version,
            step: Step::Opening,
            record,
            targets: links.past(link),
            clicks: links.past(link),
            items: JsonItems::default(),
            people: link.totals.imported,
            bots: 0,
        }
    }

    /// `None` once the line is whole.
    pub async fn next_part(&mut self) -> Result<Option<Vec<u8>>> {
        let mut text = Vec::new();
        match self.step {
            Step::Opening => {
                text.extend(br#"{"type":"link","history":["#);
                self.step = Step::Targets;
            }
            Step::Targets => self.write_targets(&mut text).await?,
            Step::Clicks => self.write_clicks(&mut text).await?,
            Step::Fields => self.write_fields(&mut text)?,
            Step::Done => return Ok(None),
        }
        Ok(Some(text))
    }

    async fn write_targets(&mut self, text: &mut Vec<u8>) -> Result<()> {
        let part = self.targets.next_targets().await?;
        self.items.append(text, part.items.into_iter().map(record::of_past_target))?;
        if part.is_last {
            text.extend(br#"],"click_history":["#);
            self.items = JsonItems::default();
            self.step = Step::Clicks;
        }
        Ok(())
    }

    async fn write_clicks(&mut self, text: &mut Vec<u8>) -> Result<()> {
        let mut part = self.clicks.next_clicks().await?;
        for (_, clicks) in &part.items {
            self.people += clicks.counts.clicks;
            self.bots += clicks.counts.bots;
        }
        record::fit_to_version(&mut part.items, self.version);
        self.items.append(text, part.items.into_iter().map(record::of_quarter))?;
        if part.is_last {
            text.extend(b"],");
            self.step = Step::Fields;
        }
        Ok(())
    }

    fn write_fields(&mut self, text: &mut Vec<u8>) -> Result<()> {
        self.record.clicks = self.record.clicks.max(Some(self.people));
        self.record.bots = self.record.bots.max(Some(self.bots));
        let object = serde_json::to_vec(&self.record).map_err(Error::internal)?;
        // The line has its opening brace already.
        text.extend(&object[1..]);
        text.push(b'\n');
        self.step = Step::Done;
        Ok(())
    }
}
