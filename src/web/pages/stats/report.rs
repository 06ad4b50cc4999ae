//! A report as the dashboard and a share both show it.

use jiff::{Timestamp, ToSpan};
use strum::{EnumMessage, VariantArray};

use super::chart::{Chart, percent};
use super::form::{Preset, StatsForm};
use super::map::{self, Region};
use super::panels::{self, Panel, Panels, Row};
use super::query::ReportQuery;
use crate::clicks::stats::{MANY_LINKS, Stats};
use crate::model::base::Base;
use crate::model::clicks::filter::Facet;
use crate::model::clicks::report::ClickedLink;
use crate::model::clicks::targets;
use crate::model::link::Link;
use crate::model::site::Site;
use crate::web::pages::frame::Frame;

pub struct Report {
    pub form: StatsForm,
    pub stats: Stats,
    /// That of this page.
    pub query: ReportQuery,
    pub chips: Vec<Chip>,
    pub chart: Chart,
    pub panels: Vec<Panel>,
    /// From before an import, for one link.
    pub imported_clicks: i64,
}

/// A filter in use.
pub struct Chip {
    pub facet: &'static str,
    pub label: String,
    pub is_country: bool,
    /// The page without it.
    pub href: String,
}

pub struct PresetLink {
    pub label: &'static str,
    pub href: String,
    pub is_current: bool,
}

impl Report {
    pub fn of_link(form: StatsForm, stats: Stats, link: &Link) -> Self {
        let query = ReportQuery::new(&form, &stats.filter);
        let first = Panels { stats: &stats, query: &query }.of_link(link);
        Self::new(form, stats, query, first, Some(link))
    }

    pub fn of_many(form: StatsForm, stats: Stats, frame: &Frame, base: &Base, site: &Site) -> Self {
        let query = ReportQuery::new(&form, &stats.filter).of_overview(&form, frame);
        let row = |link: &ClickedLink| {
            let short_url = link.key.as_ref().map(|key| base.key_url(site, link.domain, key));
            let short_url = short_url.map_or("A private link".into(), |url| frame.readable(&url));
            let page =
                format!("{}/-/links/{}/stats{}", frame.root, link.id, query.for_one_link().href());
            Row {
                note: if link.title.is_some() { short_url.clone() } else { String::new() },
                label: link.title.clone().unwrap_or(short_url),
                badge: if link.is_deleted { "Deleted" } else { "" },
                href: frame.user.is_some().then_some(page),
                clicks: link.clicks,
                ..Row::default()
            }
        };
        let heading = if form.lists_all_links { "Links" } else { "Top links" };
        let mut top_links =
            vec![Panel::new("link", heading, stats.top_links.iter().map(row).collect(), true)];
        top_links.retain(|panel| !panel.rows.is_empty());
        Self::new(form, stats, query, top_links, None)
    }

    fn new(
        form: StatsForm,
        stats: Stats,
        query: ReportQuery,
        mut panels: Vec<Panel>,
        link: Option<&Link>,
    ) -> Self {
        panels.extend(Panels { stats: &stats, query: &query }.of_visitors());
        let chip = |(facet, name): (Facet, &str)| Chip {
            facet: facet.name(),
            label: if facet == Facet::Target {
                target_label(name, &stats, link)
            } else {
                name.into()
            },
            is_country: facet == Facet::Country,
            href: query.without(&[facet.name()]).href(),
        };
        let chips = stats.filter.iter().map(chip).collect();
        let imported_clicks = link.map_or(0, |link| link.totals.imported);
        Self { chart: Chart::new(&stats), form, stats, query, chips, panels, imported_clicks }
    }

    pub fn preset_links(&self) -> Vec<PresetLink> {
        let link = |&preset: &Preset| PresetLink {
            label: preset.get_message().unwrap_or_default(),
            href: self.query.with_preset(preset).href(),
            is_current: self.form.preset == Some(preset),
        };
        Preset::VARIANTS.iter().map(link).collect()
    }

    /// Whole percents, but never 0 for something, nor 100 for less than all.
    pub fn share(&self, clicks: &i64) -> String {
        match percent(*clicks, self.stats.clicks) {
            share if *clicks > 0 && share < 1.0 => "<1%".into(),
            share if *clicks < self.stats.clicks && share > 99.0 => ">99%".into(),
            share => format!("{share:.0}%"),
        }
    }

    /// The change against the period before, in whole percents.
    pub fn trend(&self) -> Option<f64> {
        let before = self.stats.previous_clicks.filter(|&before| before > 0)?;
        // Adding zero turns a negative zero into a plain one.
        Some(percent(self.stats.clicks - before, before).round() + 0.0)
    }

    pub fn last_moment(&self) -> Timestamp {
        self.stats.to.timestamp() - 1.second()
    }

    pub fn is_over(&self) -> bool {
        self.stats.to.timestamp() <= Timestamp::now()
    }

    pub fn regions(&self) -> Vec<Region<'_>> {
        let countries = self.panels.iter().find(|panel| panel.id == Facet::Country.name());
        countries.map(|panel| map::regions(&panel.rows)).unwrap_or_default()
    }

    /// The rows that a panel shows at first, and those that it keeps folded away.
    pub fn first_and_rest<'a>(&self, panel: &'a Panel) -> (&'a [Row], &'a [Row]) {
        let shown = if panel.id == "link" { MANY_LINKS } else { 10 };
        panel.rows.split_at(panel.rows.len().min(shown))
    }
}

fn target_label(name: &str, stats: &Stats, link: Option<&Link>) -> String {
    let Some(link) = link else { return name.into() };
    let counted = stats.breakdowns.get(Facet::Target).iter().find(|target| target.name == name);
    let current = targets::of(link).into_iter().find(|target| target.name == name);
    let url = current.map(|target| target.url).or_else(|| counted?.url.clone());
    panels::target_label(url.as_deref())
}
