//! What an import tells its user: single rows as it goes, and a summary of bounded size at the end.

use std::collections::BTreeMap;

use super::survey::Survey;
use crate::error::{Error, quoted};
use crate::model::link::draft::LinkDraft;
use crate::transfer::note::Note;
use crate::transfer::read::Source;

/// Column names or keys in one note.
const SHOWN: usize = 12;
const SAMPLE: usize = 8;

pub enum ImportEvent<'a> {
    Progress {
        rows: u64,
    },
    Refused {
        line: u64,
        reason: &'a Error,
    },
    /// A row that came without a key. In a dry run, `short_url` is empty unless the link exists.
    Keyed {
        url: &'a str,
        short_url: &'a str,
    },
}

pub struct ImportReport {
    source: Source,
    dry_run: bool,
    pub created: u64,
    pub present: u64,
    pub refused: u64,
    /// Of those created or present, the ones that came without a key.
    pub keyless: u64,
    /// The first links as they were read, for a person to check.
    pub sample: Vec<Sample>,
    pub(super) users: u64,
    pub(super) domains: u64,
    pub(super) blocks: u64,
    /// Whether tokens were left out because their user was here already.
    pub(super) kept_tokens: bool,
    pub(super) placements: Vec<Placement>,
    notes: Vec<Note>,
    /// The links that lost their password.
    turned_off: KeyList,
    /// The keys that came in though they look like another owner's.
    lookalikes: KeyList,
    row_notes: BTreeMap<Note, NotedRows>,
}

/// The first few of some keys, and how many more there are.
#[derive(Default)]
struct KeyList {
    first: Vec<String>,
    more: u64,
}

impl KeyList {
    fn add(&mut self, key: &str) {
        if self.first.len() < SHOWN {
            self.first.push(quoted(key));
        } else {
            self.more += 1;
        }
    }

    /// `None` if there are no keys.
    fn text(&self) -> Option<String> {
        let first = self.first.join(", ");
        match self.more {
            _ if first.is_empty() => None,
            0 => Some(first),
            more => Some(format!("{first} and {more} more")),
        }
    }
}

/// The rows that one note applies to.
struct NotedRows {
    first_line: u64,
    count: u64,
}

pub struct Sample {
    pub line: u64,
    pub link: LinkDraft,
    /// Why it does not go in, if it does not.
    pub left_out: Option<&'static str>,
}

pub(super) struct Placement {
    /// Empty for rows that name none.
    pub host: String,
    /// `None` for the default domain.
    pub domain: Option<String>,
    pub is_unknown: bool,
}

impl ImportReport {
    pub(super) fn new(survey: &Survey, dry_run: bool) -> Self {
        let mut report = Self {
            source: survey.source,
            dry_run,
            created: 0,
            present: 0,
            refused: 0,
            keyless: 0,
            sample: Vec::new(),
            users: 0,
            domains: 0,
            blocks: 0,
            kept_tokens: false,
            placements: Vec::new(),
            notes: Vec::new(),
            turned_off: KeyList::default(),
            lookalikes: KeyList::default(),
            row_notes: BTreeMap::new(),
        };
        if survey.dates.assumed_utc {
            let text =
                "Times without a zone were read as UTC. If they are not, name their time zone.";
            report.notes.push(Note::about("time_zone", text));
        }
        if let Some(total) = survey.stated_total.filter(|total| *total > survey.rows) {
            let rows = survey.rows;
            report.note(format!(
                "The source has {total} links, and this file {rows}. Import the rest too."
            ));
        }
        if !survey.unused_columns.is_empty() {
            let names = survey.unused_columns.iter().take(SHOWN).map(|name| quoted(name));
            report.note(format!(
                "These columns were left out: {}. If one holds the keys, name it “key”.",
                names.collect::<Vec<_>>().join(", ")
            ));
        }
        if survey.has_skipped_server {
            report.note(
                "Users, domains and settings were left out: only the command line imports those.",
            );
        }
        report
    }

    pub(super) fn note(&mut self, text: impl Into<String>) {
        self.notes.push(Note::new(text.into()));
    }

    pub(super) fn note_row(&mut self, note: Note, line: u64) {
        self.row_notes.entry(note).or_insert(NotedRows { first_line: line, count: 0 }).count += 1;
    }

    pub(super) fn note_lost_password(&mut self, link: &LinkDraft) {
        self.turned_off.add(link.key.as_deref().unwrap_or(link.url()));
    }

    pub(super) fn note_lookalike(&mut self, key: &str) {
        self.lookalikes.add(key);
    }

    pub(super) fn offer_sample(&mut self, line: u64, link: &LinkDraft) {
        if self.sample.len() < SAMPLE {
            self.sample.push(Sample { line, link: link.clone(), left_out: None });
            self.sample.sort_by_key(|row| row.line);
        }
    }

    pub(super) fn mark_sample(&mut self, line: u64, left_out: &'static str) {
        // A JSON file may have all its items on one line, and those cannot be told apart.
        let mut rows = self.sample.iter_mut().filter(|row| row.line == line);
        if let (Some(only), None) = (rows.next(), rows.next()) {
            only.left_out = Some(left_out);
        }
    }

    pub fn rows(&self) -> u64 {
        self.created + self.present + self.refused
    }

    pub fn summary(&self) -> String {
        format!(
            "Read as {}: {} {}, {} already here, {} refused.",
            self.source.name(),
            counted(self.created, "link"),
            if self.dry_run { "to import" } else { "imported" },
            self.present,
            self.refused
        )
    }

    /// What leaves a link less protected, or less open, than it was, or may cost it visitors.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.source == Source::Dub {
            let open =
                "Dub exports no passwords. A link that had one is open until you set it again.";
            warnings.push(open.into());
        }
        if let Some(keys) = self.turned_off.text() {
            warnings.push(format!(
                "Links whose password is not in the file come in turned off: {keys}. Give each a \
                 new password, then turn it on."
            ));
        }
        if let Some(keys) = self.lookalikes.text() {
            warnings.push(format!(
                "These keys differ from another owner's only by case, punctuation or invisible \
                 characters: {keys}. Each exact key works, but a mistyped one may reach the other \
                 link, or none."
            ));
        }
        warnings
    }

    /// Where the links go and what else is worth knowing, a sentence or two each.
    pub fn details(&self) -> Vec<Note> {
        let mut details = Vec::new();
        for Placement { host, domain, is_unknown } in &self.placements {
            let from = if host.is_empty() { "without a host".into() } else { format!("on {host}") };
            let to = domain
                .as_ref()
                .map_or("the default domain".into(), |to| format!("the domain {to}"));
            let why = if *is_unknown { ", since that host is not a domain here" } else { "" };
            details.push(format!("Links {from} go to {to}{why}."));
        }
        if self.users + self.domains + self.blocks > 0 {
            details.push(format!(
                "New on this server: {}, {} and {}.",
                counted(self.users, "user"),
                counted(self.domains, "domain"),
                counted(self.blocks, "blocked host")
            ));
        }
        if self.kept_tokens {
            details.push("Users who are here already keep their own API tokens.".into());
        }
        let mut details: Vec<_> = details.into_iter().map(Note::new).collect();
        details.extend(self.notes.iter().cloned());
        for (Note { text, option }, NotedRows { first_line, count }) in &self.row_notes {
            let text = match count {
                1 => format!("Line {first_line}: {text}"),
                _ => format!("Line {first_line} and {} more: {text}", count - 1),
            };
            details.push(Note { text: text.into(), option: *option });
        }
        details
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
