//! The first pass over a file: all that has to be known before any of it is stored.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::transfer::archive::Line;
use crate::transfer::read::{Calendar, Reader, Source};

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
    pub dates: Calendar,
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
    pub fn of(mut reader: Reader, is_operator: bool) -> Result<Self> {
        let is_trusted = is_operator && reader.is_archive();
        let (mut hosts, mut server) = (BTreeMap::<String, u64>::new(), Vec::new());
        let (mut rows, mut keyless, mut last_line, mut source) = (0, 0, 0, None);
        let (mut awaits_end, mut ended_with, mut has_skipped_server) = (false, None, false);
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
                Ok(Line::End { links }) => (awaits_end, ended_with) = (false, Some(links)),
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
