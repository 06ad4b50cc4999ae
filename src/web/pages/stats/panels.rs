//! The lists of a report, as rows with a bar.

use super::chart::percent;
use super::query::ReportQuery;
use crate::clicks::breakdowns::NamedClicks;
use crate::clicks::stats::Stats;
use crate::model::clicks::filter::Facet;
use crate::model::clicks::targets::{self, CurrentTarget};
use crate::model::clicks::{DIRECT, source};
use crate::model::link::Link;
use crate::model::link::choice::Choice;
use crate::model::text;

const URL_CHARS: usize = 120;

pub struct Panel {
    /// The name of its facet.
    pub id: &'static str,
    pub heading: &'static str,
    pub rows: Vec<Row>,
    /// Whether its labels need the page's whole width.
    pub is_wide: bool,
}

#[derive(Default)]
pub struct Row {
    pub label: String,
    /// Empty unless the label is a country's code.
    pub flag: String,
    /// A second line.
    pub note: String,
    pub badge: &'static str,
    pub href: Option<String>,
    pub clicks: i64,
    /// Whether it is the row for the clicks that belong to no other.
    pub is_rest: bool,
    /// The length of its bar, in percent of the panel's longest.
    pub bar: f64,
    /// The referrers of a source.
    pub beneath: Vec<Row>,
}

impl Panel {
    pub fn new(id: &'static str, heading: &'static str, mut rows: Vec<Row>, is_wide: bool) -> Self {
        let largest = rows.iter().map(|row| row.clicks).max().unwrap_or(0);
        for row in &mut rows {
            row.bar = percent(row.clicks, largest);
            row.beneath.iter_mut().for_each(|row| row.bar = percent(row.clicks, largest));
        }
        Self { id, heading, rows, is_wide }
    }
}

/// Makes the panels of one report. Each row leads to the report with that row as one more filter.
pub struct Panels<'a> {
    pub stats: &'a Stats,
    pub query: &'a ReportQuery,
}

impl Panels<'_> {
    pub fn of_visitors(&self) -> Vec<Panel> {
        let plain =
            |facet: Facet, heading| Panel::new(facet.name(), heading, self.rows(facet), false);
        let mut countries = plain(Facet::Country, "Countries");
        countries.rows.iter_mut().for_each(|row| row.flag = flag(&row.label));
        vec![
            self.sources(),
            countries,
            plain(Facet::Device, "Devices"),
            plain(Facet::Browser, "Browsers"),
            plain(Facet::System, "Systems"),
        ]
    }

    /// Its keys and its targets, each unless there is only one.
    pub fn of_link(&self, link: &Link) -> Vec<Panel> {
        let has_choice = |panel: &Panel| panel.rows.iter().filter(|row| !row.is_rest).count() > 1;
        [self.keys(link), self.targets(link)].into_iter().filter(has_choice).collect()
    }

    fn rows(&self, facet: Facet) -> Vec<Row> {
        self.stats.breakdowns.get(facet).iter().map(|named| self.row(facet, named)).collect()
    }

    fn row(&self, facet: Facet, named: &NamedClicks) -> Row {
        let NamedClicks { ref name, clicks, is_rest, .. } = *named;
        let is_filter = !is_rest && self.stats.filter.get(facet).is_none();
        let note = match facet {
            Facet::Key if is_rest => "Not recorded for these clicks",
            Facet::Target if is_rest => "An earlier target, or not recorded",
            Facet::Source if name == DIRECT => "No referrer was sent",
            _ => "",
        };
        // The fragment keeps the reader at this list.
        let panel = if facet == Facet::Referrer { Facet::Source } else { facet }.name();
        let href =
            is_filter.then(|| format!("{}#by-{panel}", self.query.with(facet.name(), name).href()));
        Row { label: name.clone(), note: note.into(), href, clicks, is_rest, ..Row::default() }
    }

    fn sources(&self) -> Panel {
        let mut rows = self.rows(Facet::Source);
        for referrer in self.rows(Facet::Referrer) {
            let source = source::of(&referrer.label);
            let group = rows.iter_mut().find(|row| row.label == source && source != referrer.label);
            if let Some(group) = group {
                group.beneath.push(referrer);
            }
        }
        Panel::new("source", "Sources", rows, false)
    }

    /// Keys without clicks are listed too.
    fn keys(&self, link: &Link) -> Panel {
        let mut rows = self.rows(Facet::Key);
        for key in link.live_keys() {
            if self.stats.filter.get(Facet::Key).is_none()
                && !rows.iter().any(|row| row.label == key.as_str())
            {
                rows.push(Row { label: key.to_string(), ..Row::default() });
            }
        }
        Panel::new("key", "Keys", rows, true)
    }

    fn targets(&self, link: &Link) -> Panel {
        let counted = self.stats.breakdowns.get(Facet::Target);
        let current = targets::of(link);
        let find = |name: &str| current.iter().find(|target| target.name == name);
        let is_in_split =
            |named: &&NamedClicks| find(&named.name).is_some_and(|target| target.percent.is_some());
        // A rule's clicks cannot be told from the split's where both lead to one URL.
        let is_mixed = |target: &CurrentTarget| {
            target.percent.is_some()
                && target.choices.iter().any(|choice| matches!(choice, Choice::Rule(_)))
        };
        let split_clicks = if current.iter().any(is_mixed) {
            0
        } else {
            counted.iter().filter(is_in_split).map(|named| named.clicks).sum()
        };

        let mut rows = Vec::new();
        for named in counted {
            let mut row = self.row(Facet::Target, named);
            if !named.is_rest {
                row.label = target_label(named.url.as_deref());
                row.note = match find(&named.name) {
                    Some(target) => target_note(target, named.clicks, split_clicks),
                    None => "No longer a target".into(),
                };
            }
            rows.push(row);
        }
        // `counted` is empty for a share that hides the targets, so they must not be added here.
        if !counted.is_empty() && self.stats.filter.get(Facet::Target).is_none() {
            let is_counted = |name: &str| counted.iter().any(|named| named.name == name);
            for target in current.iter().filter(|target| !is_counted(&target.name)) {
                let note = target_note(target, 0, split_clicks);
                rows.push(Row { label: target_label(Some(&target.url)), note, ..Row::default() });
            }
        }
        Panel::new("target", "Targets", rows, true)
    }
}

/// The rules and variants that lead to `target`. Its share of `split_clicks` is left out if that is 0.
fn target_note(target: &CurrentTarget, clicks: i64, split_clicks: i64) -> String {
    let way = |choice: &Choice| match *choice {
        Choice::Own => "The link's target".into(),
        Choice::Rule(place) => format!("Rule {}", place + 1),
        Choice::Variant(place) => format!("Variant {}", place + 1),
    };
    let ways = target.choices.iter().map(way).collect::<Vec<String>>().join(", ");
    match target.percent {
        Some(set) if split_clicks > 0 => {
            format!(
                "{ways}: set to {set}% of the split, and got {:.0}% of it in this range",
                percent(clicks, split_clicks)
            )
        }
        Some(set) => format!("{ways}: set to {set}% of the split"),
        None => ways,
    }
}

pub fn target_label(url: Option<&str>) -> String {
    url.map_or("An earlier target".into(), |url| text::brief(url, URL_CHARS))
}

/// The emoji of a country's flag is its code in regional indicator symbols.
pub fn flag(code: &str) -> String {
    if code.len() != 2 || !code.bytes().all(|letter| letter.is_ascii_uppercase()) {
        return String::new();
    }
    code.bytes().filter_map(|letter| char::from_u32(0x1f1e6 + u32::from(letter - b'A'))).collect()
}
