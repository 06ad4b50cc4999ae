//! The links of a report beyond its best, read a stretch at a time while they are sent.

use foldhash::HashSet;

use super::Clicks;
use super::shared::hide_if_private;
use super::stats::Stats;
use crate::error::Result;
use crate::model::clicks::report::ClickedLink;
use crate::model::link::LinkId;
use crate::store::Store;
use crate::store::records::ClickQuery;

pub struct MoreLinks {
    store: Store,
    counted: ClickQuery,
    is_shared: bool,
    listed: HashSet<LinkId>,
    /// `None` at the end.
    after: Option<LinkId>,
}

impl Clicks {
    /// `None` if `stats` lists them all.
    pub fn more_links(&self, stats: &Stats) -> Option<MoreLinks> {
        stats.may_have_more_links.then(|| MoreLinks {
            store: self.store.clone(),
            counted: stats.counted.clone(),
            is_shared: stats.is_shared,
            listed: stats.top_links.iter().map(|link| link.id).collect(),
            after: Some(LinkId(0)),
        })
    }
}

impl MoreLinks {
    pub async fn next(&mut self) -> Result<Option<Vec<ClickedLink>>> {
        while let Some(after) = self.after {
            let (mut links, next) = self.store.clicked_links(self.counted.clone(), after).await?;
            self.after = next;
            links.retain(|link| !self.listed.contains(&link.id));
            if self.is_shared {
                links.iter_mut().for_each(hide_if_private);
            }
            if !links.is_empty() {
                return Ok(Some(links));
            }
        }
        Ok(None)
    }
}
