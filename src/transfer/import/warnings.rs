//! What leaves a link less protected, or less open, than it was, or may cost it visitors.

use std::collections::BTreeMap;

use super::survey::Survey;
use crate::error::quoted;
use crate::transfer::note::Warning;
use crate::transfer::read::field::Field;

/// Keys or names in one sentence.
const SHOWN: usize = 12;

pub struct Warnings {
    of_file: Vec<String>,
    of_links: BTreeMap<Warning, QuotedList>,
}

impl Warnings {
    pub(super) fn new(survey: &Survey) -> Self {
        let findings = &survey.findings;
        let mut of_file = Vec::new();
        for warning in findings.source.warnings {
            if !warning.unless_column_for.is_some_and(|field| findings.has_column_for(field)) {
                of_file.push(warning.text.to_owned());
            }
        }
        of_file.extend(second_url_column(survey));
        Self { of_file, of_links: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, warning: Warning, key: &str) {
        self.of_links.entry(warning).or_default().add(key);
    }

    pub fn texts(&self) -> Vec<String> {
        let mut texts = self.of_file.clone();
        for (Warning { subject, advice }, keys) in &self.of_links {
            texts.push(format!("{subject}: {keys}. {advice}"));
        }
        texts
    }
}

/// Without keys, the column that was taken for the targets may be that of the old short URLs.
fn second_url_column(survey: &Survey) -> Option<String> {
    let columns = &survey.findings.columns;
    let taken = columns.iter().find(|column| column.field == Some(Field::Url))?;
    let other = columns.iter().find(|column| column.field.is_none() && column.holds_urls())?;
    (!survey.has_key_column()).then(|| {
        format!(
            "The targets are from {}, and every link gets a new key. {} holds URLs too: if one of \
             the two has your old short URLs, choose it as the short URL and the other as the target.",
            quoted(&taken.name),
            quoted(&other.name)
        )
    })
}

/// The first few of some keys or names, and how many more there are.
#[derive(Default)]
pub struct QuotedList {
    first: Vec<String>,
    more: u64,
}

impl QuotedList {
    pub fn add(&mut self, text: &str) {
        if self.first.len() < SHOWN {
            self.first.push(quoted(text));
        } else {
            self.more += 1;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_empty()
    }
}

impl std::fmt::Display for QuotedList {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.first.join(", "))?;
        if self.more > 0 { write!(f, " and {} more", self.more) } else { Ok(()) }
    }
}
