//! The export's line for a link whose past is too large to hold at once.
//!
//! The earlier targets and the clicks are written first, as they are read. The link's own fields
//! come last, so that its totals can cover any click that came in meanwhile.

use super::record;
use crate::access::ReadableLink;
use crate::error::{Error, Result};
use crate::json_items::JsonItems;
use crate::links::Links;
use crate::links::stream::PastStream;
use crate::transfer::archive::LinkRecord;

pub struct LongLine {
    step: Step,
    /// Of the export.
    version: u32,
    record: LinkRecord,
    past_targets: PastStream,
    past_clicks: PastStream,
    items: JsonItems,
    /// Starts with the imported clicks, which have no date and so are not in the history.
    clicks_written: i64,
    bots_written: i64,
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
            past_targets: links.past(link),
            past_clicks: links.past(link),
            items: JsonItems::default(),
            clicks_written: link.totals.imported,
            bots_written: 0,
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
        let part = self.past_targets.next_targets().await?;
        self.items.append(text, part.items.into_iter().map(record::of_past_target))?;
        if part.is_last {
            text.extend(br#"],"click_history":["#);
            self.items = JsonItems::default();
            self.step = Step::Clicks;
        }
        Ok(())
    }

    async fn write_clicks(&mut self, text: &mut Vec<u8>) -> Result<()> {
        let mut part = self.past_clicks.next_clicks().await?;
        for (_, clicks) in &part.items {
            self.clicks_written += clicks.counts.clicks;
            self.bots_written += clicks.counts.bots;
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
        self.record.clicks = self.record.clicks.max(Some(self.clicks_written));
        self.record.bots = self.record.bots.max(Some(self.bots_written));
        let object = serde_json::to_vec(&self.record).map_err(Error::internal)?;
        // The line has its opening brace already.
        text.extend(&object[1..]);
        text.push(b'\n');
        self.step = Step::Done;
        Ok(())
    }
}
