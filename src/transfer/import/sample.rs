//! A file's first links as they will be stored, for a person to check.

use jiff::Timestamp;

use crate::model::base::Base;
use crate::model::import::Position;
use crate::model::link::draft::LinkDraft;
use crate::model::visit::{self, Closed};
use crate::site::SiteService;

const ROWS: usize = 8;

#[derive(Default)]
pub struct Sample {
    /// In the order of the file.
    pub rows: Vec<SampleRow>,
}

pub struct SampleRow {
    pub position: Position,
    pub link: LinkDraft,
    /// `None` for a link that gets a new key.
    pub short_url: Option<String>,
    pub closed: Option<Closed>,
    /// Why it does not go in, if it does not.
    pub left_out: Option<&'static str>,
}

impl SampleRow {
    pub fn state(&self) -> &'static str {
        self.left_out.or(self.closed.map(Closed::label)).unwrap_or("Open")
    }
}

impl Sample {
    /// Rows without a key are offered last, wherever they stand.
    pub(super) fn offer(
        &mut self,
        position: Position,
        link: &LinkDraft,
        base: &Base,
        site: &SiteService,
    ) {
        let place = self.rows.partition_point(|row| row.position < position);
        if place == ROWS {
            return;
        }
        let site = site.peek();
        let row = SampleRow {
            position,
            short_url: link.key.as_ref().map(|key| base.key_url(&site, link.domain, key)),
            closed: visit::why_draft_closed(link, &site, Timestamp::now()),
            link: link.clone(),
            left_out: None,
        };
        self.rows.insert(place, row);
        self.rows.truncate(ROWS);
    }

    pub(super) fn mark(&mut self, position: Position, left_out: &'static str) {
        if let Some(row) = self.rows.iter_mut().find(|row| row.position == position) {
            row.left_out = Some(left_out);
        }
    }
}
