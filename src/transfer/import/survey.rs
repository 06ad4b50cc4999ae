//! The first pass over a file: all that has to be known before any of it is stored.

use std::collections::BTreeMap;

use encoding_rs::Encoding;

use crate::error::{Error, Result};
use crate::model::import::Position;
use crate::transfer::archive::{Line, LinkRecord};
use crate::transfer::read::field::Field;
use crate::transfer::read::{DateParser, Document, Entry, Findings};

/// Twice the domains that a server can have.
const MAX_HOSTS: usize = 2000;
const MAX_SERVER_LINES: usize = 100_000;

pub struct Survey {
    pub findings: Findings,
    /// `None` for UTF-8.
    pub other_encoding: Option<&'static Encoding>,
    pub rows: u64,
    /// The rows among them that have no key.
    pub keyless: u64,
    has_keyless_clicks: bool,
    /// How many keys each host has, as the file spells it. Empty stands for no host.
    pub hosts: BTreeMap<String, u64>,
    /// Our own export in the operator's hands: its secrets and settings are taken as they are.
    pub is_trusted: bool,
    /// The lines of a trusted export that are not links.
    pub server_lines: Vec<(Position, Line)>,
    pub has_skipped_server: bool,
    /// An export without its first line.
    pub is_part: bool,
    /// The last line of an export that should have had more.
    pub cut_short_at: Option<u64>,
}

#[derive(Default)]
struct Tally {
    takes_server: bool,
    rows: u64,
    keyless: u64,
    has_keyless_clicks: bool,
    hosts: BTreeMap<String, u64>,
    server_lines: Vec<(Position, Line)>,
    has_skipped_server: bool,
    has_first_line: bool,
    awaits_end: bool,
    stated_links: Option<u64>,
    last_line: u64,
}

impl Survey {
    pub fn of(
        document: &Document,
        dates: DateParser,
        is_operator: bool,
        links_only: bool,
    ) -> Result<Self> {
        let is_trusted = is_operator && document.is_archive();
        let mut tally = Tally { takes_server: is_trusted && !links_only, ..Tally::default() };
        let mut findings = document.read(dates, &mut |entry| tally.add(entry))?;
        findings.stated_total = findings.stated_total.or(tally.stated_links);
        if tally.hosts.len() > MAX_HOSTS {
            let detail = format!(
                "The short links in this file are on over {MAX_HOSTS} hosts. Check that the \
                 columns of short and long URLs are not swapped."
            );
            findings.question.get_or_insert(Error::invalid("columns", detail));
        }
        Ok(Self {
            findings,
            other_encoding: document.other_encoding(),
            rows: tally.rows,
            keyless: tally.keyless,
            has_keyless_clicks: tally.has_keyless_clicks,
            hosts: tally.hosts,
            is_trusted,
            server_lines: tally.server_lines,
            has_skipped_server: tally.has_skipped_server && !links_only,
            is_part: document.is_archive() && !tally.has_first_line,
            cut_short_at: tally.awaits_end.then_some(tally.last_line),
        })
    }

    pub fn has_key_column(&self) -> bool {
        self.findings.columns.iter().any(|column| column.field.is_some_and(Field::gives_key))
    }

    /// Whether rows without a key may be the same link, and have clicks to add up.
    pub fn may_repeat_clicks(&self) -> bool {
        self.keyless > 1 && self.has_keyless_clicks
    }
}

impl Tally {
    fn add(&mut self, Entry { position, record, .. }: Entry) -> Result<()> {
        self.last_line = position.line;
        match record {
            None => {}
            Some(Err(_)) => self.rows += 1,
            Some(Ok(Line::Link(link))) => self.add_link(&link),
            Some(Ok(Line::Snowlink { exported_at, .. })) => {
                self.has_first_line = true;
                self.awaits_end = exported_at.is_some();
            }
            Some(Ok(Line::End { links })) => {
                self.awaits_end = false;
                self.stated_links = Some(links);
            }
            Some(Ok(line)) if self.takes_server => self.server_lines.push((position, line)),
            Some(Ok(_)) => self.has_skipped_server = true,
        }
        if self.server_lines.len() > MAX_SERVER_LINES {
            let detail = format!("An export has {MAX_SERVER_LINES} users and settings at most.");
            return Err(Error::invalid("file", detail));
        }
        Ok(())
    }

    fn add_link(&mut self, link: &LinkRecord) {
        self.rows += 1;
        if link.key.is_empty() {
            self.keyless += 1;
            self.has_keyless_clicks |=
                link.clicks.max(link.bots) > Some(0) || !link.click_history.is_empty();
        }
        for host in link.hosts() {
            // One host past the limit is enough to refuse the file.
            if self.hosts.len() <= MAX_HOSTS {
                *self.hosts.entry(host.into()).or_default() += 1;
            }
        }
    }
}
