//! The query string of a stats page. Its links lead to the same page with one field changed.

use super::form::{Preset, StatsForm};
use crate::model::clicks::filter::ClickFilter;
use crate::web::extract::form_state::FormState;
use crate::web::pages::frame::Frame;

#[derive(Default)]
pub struct ReportQuery(FormState);

impl ReportQuery {
    pub fn new(form: &StatsForm, filter: &ClickFilter) -> Self {
        let mut query = Self::default();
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
    pub fn with(&self, name: &str, value: &str) -> Self {
        if value.is_empty() {
            self.without(&[name])
        } else {
            Self(self.0.clone().with(name, value))
        }
    }

    pub fn without(&self, names: &[&str]) -> Self {
        Self(self.0.clone().without(names))
    }

    pub fn with_preset(&self, preset: Preset) -> Self {
        self.without(&["from", "to"]).with("range", preset.into())
    }

    pub fn without_filters(&self, filter: &ClickFilter) -> Self {
        self.without(&filter.iter().map(|(facet, _)| facet.name()).collect::<Vec<_>>())
    }

    /// The same range and filters on the page of one link.
    pub fn for_one_link(&self) -> Self {
        self.without(&["tag", "links", "team", "owner"])
    }

    /// What the form for dates has to send along.
    pub fn beside_dates(&self) -> Vec<(String, String)> {
        self.0.carried(&["range", "from", "to", "tag"])
    }

    pub fn href(&self) -> String {
        format!("?{}", self.0.encoded())
    }
}
