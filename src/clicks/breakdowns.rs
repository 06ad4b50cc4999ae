//! How a report's clicks divide by each facet, as far as that is listed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use strum::VariantArray;

use crate::model::clicks::filter::Facet;
use crate::model::clicks::report::ClickReport;
use crate::model::clicks::{OTHER, UNKNOWN, targets};
use crate::model::link::Link;
use crate::model::link::claim::MAX_KEYS;

const MAX_NAMES: usize = 250;

pub struct Breakdowns(BTreeMap<Facet, Vec<NamedClicks>>);

pub struct NamedClicks {
    pub name: String,
    pub clicks: i64,
    /// For a target, if it is still known.
    pub url: Option<String>,
    /// Whether it sums up the clicks that no listed name has. No filter selects those.
    pub is_rest: bool,
}

impl Breakdowns {
    /// Only a report on one `link` has keys and targets.
    pub(super) fn of(report: &ClickReport, link: Option<&Link>) -> Self {
        let facets =
            Facet::VARIANTS.iter().filter(|facet| link.is_some() || !facet.is_of_one_link());
        let mut breakdowns = Self(facets.map(|&facet| (facet, listed(report, facet))).collect());
        for target in link.into_iter().flat_map(targets::of) {
            breakdowns.set_url(&target.name, &target.url);
        }
        breakdowns
    }

    /// Largest first, with the rest last.
    pub fn get(&self, facet: Facet) -> &[NamedClicks] {
        self.0.get(&facet).map_or(&[], Vec::as_slice)
    }

    pub(super) fn lacks_urls(&self) -> bool {
        self.get(Facet::Target).iter().any(lacks_url)
    }

    pub(super) fn set_url(&mut self, name: &str, url: &str) {
        let mut targets = self.0.get_mut(&Facet::Target).into_iter().flatten();
        if let Some(target) = targets.find(|target| target.name == name) {
            target.url.get_or_insert_with(|| url.into());
        }
    }

    pub(super) fn hide_targets(&mut self) {
        self.0.remove(&Facet::Target);
    }

    /// Sums them up as "unknown". Their names are hashes of their URLs, and could confirm a guess.
    pub(super) fn hide_earlier_targets(&mut self) {
        if let Some(targets) = self.0.get_mut(&Facet::Target) {
            let hidden = targets.extract_if(.., |target| target.url.is_none());
            let clicks = hidden.map(|target| target.clicks).sum();
            targets.extend(rest(UNKNOWN, clicks));
        }
    }
}

fn lacks_url(target: &NamedClicks) -> bool {
    target.url.is_none() && !target.is_rest
}

fn listed(report: &ClickReport, facet: Facet) -> Vec<NamedClicks> {
    let mut sums = report.sums(facet);
    // A link may have a key that is called "other".
    let other = if facet.is_of_one_link() { None } else { sums.remove(OTHER) };
    let mut sums: Vec<_> = sums.into_iter().map(|(name, clicks)| (Reverse(clicks), name)).collect();
    sums.sort_unstable();
    sums.truncate(if facet == Facet::Key { MAX_KEYS } else { MAX_NAMES });

    let named = |(Reverse(clicks), name)| NamedClicks {
        name: String::from(name),
        clicks,
        url: None,
        is_rest: false,
    };
    let mut listed: Vec<_> = sums.into_iter().map(named).collect();
    let left = report.clicks - listed.iter().map(|row| row.clicks).sum::<i64>();
    let rest_name = if facet.is_of_one_link() { UNKNOWN } else { OTHER };
    // Among referrers "other" is mostly folded names, but a console is a real device of that name.
    let is_real_name = other == Some(left) && facet.place() != Facet::Referrer.place();
    listed.extend(rest(rest_name, left).map(|row| NamedClicks { is_rest: !is_real_name, ..row }));
    listed
}

fn rest(name: &str, clicks: i64) -> Option<NamedClicks> {
    (clicks > 0).then(|| NamedClicks { name: name.into(), clicks, url: None, is_rest: true })
}
