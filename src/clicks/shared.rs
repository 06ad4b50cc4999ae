//! The report behind a share, without what its readers are not to learn.

use jiff::Timestamp;

use super::Clicks;
use super::stats::{Stats, StatsQuery};
use crate::access::{OpenShare, Scope};
use crate::error::Result;
use crate::model::clicks::filter::Facet;
use crate::model::clicks::report::ClickedLink;
use crate::model::clicks::targets;
use crate::model::link::Link;
use crate::model::site::Site;
use crate::model::visit;
use crate::store::records::Selection;

impl Clicks {
    /// A filter that could test a guess at a hidden key or target is dropped.
    pub async fn of_share(
        &self,
        open: &OpenShare,
        site: &Site,
        mut query: StatsQuery,
    ) -> Result<Stats> {
        let Some(link) = open.link() else {
            query.filter = query.filter.without(Facet::Key).without(Facet::Target);
            let share = open.share();
            let scope = Scope::Owner(share.terms.owner);
            let tag = Some(share.tag().unwrap_or_default().to_owned());
            let mut stats = self.stats(Selection::Links { scope, tag }, None, query).await?;
            stats.top_links.iter_mut().for_each(hide_if_private);
            stats.is_shared = true;
            return Ok(stats);
        };
        let shows_targets = shows_targets(link, site);
        let is_shown =
            |name| shows_targets && targets::of(link).iter().any(|target| target.name == name);
        if !query.filter.get(Facet::Target).is_some_and(is_shown) {
            query.filter = query.filter.without(Facet::Target);
        }
        let mut stats = self.stats(Selection::Link(link.id), Some(link), query).await?;
        if shows_targets {
            stats.breakdowns.hide_earlier_targets();
        } else {
            stats.breakdowns.hide_targets();
        }
        Ok(stats)
    }
}

/// Only where the link's preview shows them to anyone.
fn shows_targets(link: &Link, site: &Site) -> bool {
    !link.options.guards_target() && visit::why_closed(link, site, Timestamp::now()).is_none()
}

pub(super) fn hide_if_private(link: &mut ClickedLink) {
    if link.is_private {
        link.key = None;
        link.title = None;
    }
}
