//! The first pass over a file: all that has to be known before any of it is stored.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::transfer::archive::Line;
use crate::transfer::read::{DateParser, Reader, Source};

/// Twice the domains that a server can have.
const MAX_HOSTS: usize = 2000;
const MAX_SERVER_LINES: usize = 100_000;

pub struct Survey {
    pub source: Source,
    pub rows: u64,
    /// The rows among them that have no key.
    pub keyless: u64,
    /// How many keys each host has, as the file spells it. Empty stands for no host.
    pub hosts: BTreeMap<String, u64>,
    pub dates: DateParser,
    /// Our own export in the operator's hands: its secrets and settings are taken as they are.
    pub is_trusted: bool,
    /// The lines of a trusted export that are not links.
    pub server: Vec<(u64, Line)>,
    pub has_skipped_server: bool,
    /// The last line of an export that should have had more.
    pub cut_short_at: Option<u64>,
    pub stated_total: Option<u64>,
    pub unused_columns: Vec<String>,
}

impl Survey {
    pub fn of(mut reader: Reader, moves_server: bool) -> Result<Self> {
        let is_trusted = moves_server && reader.is_archive();
        let mut source = None;
        let mut rows = 0;
        let mut keyless = 0;
        let mut hosts = BTreeMap::<String, u64>::new();
        let mut server = Vec::new();
        let mut has_skipped_server = false;
        let mut awaits_end = false;
        let mut ended_with = None;
        let mut last_line = 0;
        while let Some(entry) = reader.read()? {
            last_line = entry.line;
            match entry.record {
                Ok(Line::Link(link)) => {
                    rows += 1;
                    keyless += u64::from(link.key.is_empty());
                    source.get_or_insert(reader.source());
                    link.hosts().for_each(|host| *hosts.entry(host.into()).or_default() += 1);
                }
                Ok(Line::Snowlink { exported_at, .. }) => awaits_end = exported_at.is_some(),
                Ok(Line::End { links }) => {
                    awaits_end = false;
                    ended_with = Some(links);
                }
                Ok(line) if is_trusted => server.push((entry.line, line)),
                Ok(_) => has_skipped_server = true,
                Err(_) => rows += 1,
            }
            if hosts.len() > MAX_HOSTS {
                let detail = format!(
                    "The short links in this file are on over {MAX_HOSTS} hosts. Check that the \
                     columns of short and long URLs are not swapped."
                );
                return Err(Error::invalid("file", detail));
            }
            if server.len() > MAX_SERVER_LINES {
                let detail =
                    format!("An export has {MAX_SERVER_LINES} users and settings at most.");
                return Err(Error::invalid("file", detail));
            }
        }
        Ok(Self {
            source: source.unwrap_or(reader.source()),
            rows,
            keyless,
            hosts,
            is_trusted,
            server,
            has_skipped_server,
            cut_short_at: awaits_end.then_some(last_line),
            stated_total: reader.stated_total().or(ended_with),
            unused_columns: reader.unused_columns(),
            dates: reader.dates.settled()?,
        })
    }
}
