//! What an import tells its user: single rows as it goes, and a summary of bounded size at the end.

use std::collections::BTreeMap;

use super::sample::Sample;
use super::survey::Survey;
use super::warnings::{QuotedList, Warnings};
use crate::error::Error;
use crate::model::import::{ImportId, Position};
use crate::model::text::counted;
use crate::transfer::note::Note;
use crate::transfer::read::sources::{self, Source};

pub enum ImportEvent<'a> {
    Progress {
        rows: u64,
    },
    Refused {
        position: Position,
        reason: &'a Error,
    },
    /// A row that came without a key. In a dry run, `short_url` is empty unless the link exists.
    Keyed {
        url: &'a str,
        short_url: &'a str,
    },
}

pub struct ImportReport {
    /// `None` for a dry run.
    pub id: Option<ImportId>,
    source: &'static Source,
    dry_run: bool,
    pub created: u64,
    pub present: u64,
    pub refused: u64,
    /// Of those created or present, the ones that came without a key.
    pub keyless: u64,
    pub has_ownerless_links: bool,
    pub sample: Sample,
    pub warnings: Warnings,
    pub(super) users: u64,
    pub(super) teams: u64,
    pub(super) domains: u64,
    pub(super) blocks: u64,
    /// Whether tokens or identities were left out because their user was here already.
    pub(super) kept_tokens: bool,
    pub(super) placements: Vec<Placement>,
    notes: Vec<Note>,
    row_notes: BTreeMap<Note, NotedRows>,
}

/// The rows that one note applies to.
struct NotedRows {
    first: Position,
    count: u64,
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
        Self {
            id: None,
            source: survey.findings.source,
            dry_run,
            created: 0,
            present: 0,
            refused: 0,
            keyless: 0,
            has_ownerless_links: false,
            sample: Sample::default(),
            warnings: Warnings::new(survey),
            users: 0,
            teams: 0,
            domains: 0,
            blocks: 0,
            kept_tokens: false,
            placements: Vec::new(),
            notes: notes_on_file(survey),
            row_notes: BTreeMap::new(),
        }
    }

    pub(super) fn note(&mut self, text: impl Into<String>) {
        self.notes.push(Note::new(text.into()));
    }

    pub(super) fn note_row(&mut self, note: Note, position: Position) {
        self.row_notes.entry(note).or_insert(NotedRows { first: position, count: 0 }).count += 1;
    }

    pub fn rows(&self) -> u64 {
        self.created + self.present + self.refused
    }

    pub fn summary(&self) -> String {
        format!(
            "Read as {}: {} {}, {} already here, {} refused.",
            self.source.title,
            counted(self.created, "link"),
            if self.dry_run { "to import" } else { "imported" },
            self.present,
            self.refused
        )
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
        if self.teams > 0 {
            details.push(format!("The file adds {}.", counted(self.teams, "team")));
        }
        if self.kept_tokens {
            details
                .push("Users who are here already keep their own API tokens and sign-ons.".into());
        }
        let mut details: Vec<_> = details.into_iter().map(Note::new).collect();
        details.extend(self.notes.iter().cloned());
        for (Note { text, option }, NotedRows { first, count }) in &self.row_notes {
            let text = match count {
                1 => format!("Line {first}: {text}"),
                _ => format!("Line {first} and {} more: {text}", count - 1),
            };
            details.push(Note { text: text.into(), option: *option });
        }
        details
    }
}

fn notes_on_file(survey: &Survey) -> Vec<Note> {
    let findings = &survey.findings;
    let mut notes = findings.notes.clone();
    if let Some(Source { name, title, .. }) = findings.resembles
        && findings.source == &sources::TABLE
    {
        let text = format!("If this file is {title}, choose the source “{name}”.");
        notes.push(Note::about("source", text));
    }
    if let Some(encoding) = survey.other_encoding {
        let name = encoding.name();
        let text =
            format!("The text was read as {name}. If letters look wrong, name its encoding.");
        notes.push(Note::about("encoding", text));
    }
    if findings.dates.assumed_utc && !findings.source.times_are_utc {
        let text = "Times without a zone were read as UTC. If they are not, name their time zone.";
        notes.push(Note::about("time_zone", text));
    }
    let rows = survey.rows;
    if let Some(total) = findings.stated_total.filter(|total| *total > rows) {
        let text =
            format!("The source has {total} links, and this file {rows}. Import the rest too.");
        notes.push(Note::new(text));
    }
    if findings.lacks_last_page {
        notes.push(Note::new("The source has more pages than this file. Import the rest too."));
    }
    if survey.is_part {
        notes.push(Note::new(
            "This file lacks an export's first line, so it was read as a part of one.",
        ));
    }
    if survey.has_skipped_server {
        let text =
            "Users, domains and settings were left out: only the command line imports those.";
        notes.push(Note::new(text));
    }
    notes.extend(left_out_columns(survey));
    notes
}

fn left_out_columns(survey: &Survey) -> Option<Note> {
    let mut names = QuotedList::default();
    for column in survey.findings.columns.iter().filter(|column| column.field.is_none()) {
        names.add(&column.name);
    }
    if names.is_empty() {
        return None;
    }
    let text = format!("These columns were left out: {names}.");
    Some(if survey.has_key_column() {
        Note::new(text)
    } else {
        Note::about("columns", format!("{text} If one holds the keys, choose it as the key."))
    })
}
