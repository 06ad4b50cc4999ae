//! The addresses that a stats page leads to: itself with one thing changed.

use super::form::StatsForm;
use crate::model::clicks::filter::ClickFilter;
use crate::web::pages::frame::Frame;

/// The fields of a query string.
#[derive(Clone)]
pub struct PageQuery(Vec<(&'static str, String)>);

impl PageQuery {
    pub fn new(form: &StatsForm, filter: &ClickFilter) -> Self {
        let mut query = Self(Vec::new());
        let filters = filter.iter().map(|(facet, name)| (facet.name(), name));
        for (name, value) in form.range_fields().into_iter().chain(filters) {
            query = query.with(name, value);
        }
        query
    }

    /// For a page about many links: also which those are, and how many are listed.
    pub fn of_overview(self, form: &StatsForm, frame: &Frame) -> Self {
        let query = self
            .with("tag", &form.tag)
            .with("links", if form.lists_all_links { "all" } else { "" });
        match frame.focus_field() {
            Some((name, value)) => query.with(name, value),
            None => query,
        }
    }

    /// An empty value removes the field.
    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut fields = self.without(&[name]).0;
        fields.extend((!value.is_empty()).then(|| (name, value.to_owned())));
        Self(fields)
    }

    pub fn without(&self, names: &[&str]) -> Self {
        Self(self.0.iter().filter(|(name, _)| !names.contains(name)).cloned().collect())
    }

    pub fn with_range(&self, preset: &str) -> Self {
        self.without(&["from", "to"]).with("range", preset)
    }

    pub fn without_filters(&self, filter: &ClickFilter) -> Self {
        self.without(&filter.iter().map(|(facet, _)| facet.name()).collect::<Vec<_>>())
    }

    /// The same range and filters on the page of one link.
    pub fn for_one_link(&self) -> Self {
        self.without(&["tag", "links", "team", "owner"])
    }

    /// What the form for dates has to send along.
    pub fn beside_dates(&self) -> Vec<(&'static str, String)> {
        self.without(&["range", "from", "to", "tag"]).0
    }

    pub fn href(&self) -> String {
        format!("?{}", serde_html_form::to_string(&self.0).unwrap_or_default())
    }
}
