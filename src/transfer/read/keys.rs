//! A row's key and host, from the columns that claim them.

use percent_encoding::percent_decode_str;

use super::cell::Cell;
use super::input::unreadable;
use super::sources::{KeySpelling, Source};
use crate::error::{Error, Result, quoted};
use crate::model::import::Position;
use crate::transfer::note::{Remarks, Warning};

const UNTYPABLE: Warning = Warning::new(
    "These links have a key with #, ? or \\, which a browser does not send as part of a key",
    "They can only be visited with %23, %3F or %5C in its place.",
);
const MANGLED: Warning = Warning::new(
    "These keys look like numbers that a spreadsheet has rounded",
    "If they were, export the file again with the key column as text.",
);
const CUT_SHORT_URL: Warning = Warning::new(
    "These short URLs have a ? or # in the file, and only the part before it is the key",
    "Visits still arrive, but the rest cannot tell two links apart.",
);

const PLACEHOLDER: Warning = Warning::new(
    "These keys may stand for “no key”, and are imported as they are",
    "To have a key generated, leave its cell empty.",
);
const PATH_LEFT_OUT: Warning = Warning::new(
    "These links have a path before their key in the short URL, and it is left out",
    "They keep their address if this server runs under that path. Otherwise, leave out the key \
     column.",
);

/// What one column says of where a link is.
#[derive(Default)]
pub struct HostAndKey {
    /// Empty if it names none.
    pub host: String,
    pub key: String,
}

impl HostAndKey {
    /// Without a scheme or a slash a short URL is a bare key, unless it `has_host` for certain.
    pub fn from_short_url(short: &str, has_host: bool) -> Self {
        let (rest, has_host) = match short.split_once("://") {
            Some((_, rest)) => (rest, true),
            None => (short, has_host),
        };
        let rest = without_query(rest);
        let (host, path) = match rest.split_once('/') {
            Some((host, path)) if has_host || host.is_empty() || host.contains(['.', ':']) => {
                (host, path)
            }
            None if has_host && rest.contains(['.', ':']) => (rest, ""),
            _ => ("", rest),
        };
        Self { host: host.to_lowercase(), key: decoded(path) }
    }

    fn from_key(written: &str, spelling: KeySpelling) -> Self {
        let key = match spelling {
            KeySpelling::Literal => written.to_owned(),
            _ if written.contains("://") => return Self::from_short_url(written, true),
            KeySpelling::BetweenSlashes => decoded(written.trim_matches('/')),
            KeySpelling::Path => decoded(written.strip_prefix('/').unwrap_or(written)),
        };
        Self { host: String::new(), key }
    }
}

/// The cells of one row that claim its key, none of them empty.
pub struct KeyCells<'a> {
    pub keys: Vec<Cell<'a>>,
    pub short_urls: Vec<Cell<'a>>,
    /// Whether a short URL only gives the host where there is a key.
    pub key_wins: bool,
    pub source: &'a Source,
    pub position: Position,
}

/// What one of those cells says.
struct Reading<'a> {
    cell: Cell<'a>,
    value: HostAndKey,
    is_short_url: bool,
}

impl KeyCells<'_> {
    /// Empty for a row without a key. Columns that disagree are a question for the whole file.
    pub fn host_and_key(self, remarks: &mut Remarks) -> Result<HostAndKey> {
        let mut readings = self.readings();
        let Some(first) = readings.next() else { return Ok(HostAndKey::default()) };
        let HostAndKey { mut host, mut key } = first.value;
        for Reading { cell, value: other, is_short_url } in readings {
            if host.is_empty() {
                host = other.host;
            }
            match agreed_key(&key, &other.key, is_short_url) {
                Some(agreed) => {
                    if other.key.trim_end_matches('/').len() > agreed.len() {
                        remarks.warnings.push(PATH_LEFT_OUT);
                    }
                    key = agreed.to_owned();
                }
                None if is_short_url && self.key_wins && !self.keys.is_empty() => {}
                None => return Err(self.disagreement(first.cell, cell)),
            }
        }
        if key.is_empty() && (!host.is_empty() || first.cell.text == "/") {
            let place = if host.is_empty() { "the site".into() } else { quoted(&host) };
            return Err(unreadable(format!(
                "This is where {place} itself leads, not a short link. An admin can set that as \
                 the domain's root redirect."
            )));
        }
        if self.source.key_spelling != KeySpelling::Literal {
            remarks.warnings.extend(key_warning(first.cell.text, &key));
        }
        Ok(HostAndKey { host, key })
    }

    /// The keys first, and then the short URLs.
    fn readings(&self) -> impl Iterator<Item = Reading<'_>> {
        let keys = self.keys.iter().map(|&cell| Reading {
            cell,
            value: HostAndKey::from_key(cell.text, self.source.key_spelling),
            is_short_url: false,
        });
        let short_urls = self.short_urls.iter().map(|&cell| Reading {
            cell,
            value: HostAndKey::from_short_url(cell.text, self.source.short_urls_have_host),
            is_short_url: true,
        });
        keys.chain(short_urls)
    }

    fn disagreement(&self, first: Cell<'_>, other: Cell<'_>) -> Error {
        let detail = format!(
            "The columns {} and {} both give the key, and line {} has {} in one and {} in the other. \
             Choose one of them as the key, or leave one out.",
            quoted(first.column),
            quoted(other.column),
            self.position,
            quoted(first.text),
            quoted(other.text)
        );
        Error::invalid("columns", detail).for_example(format!("key={}", first.column))
    }
}

/// The key that both stand for, if they agree.
fn agreed_key<'a>(key: &'a str, other: &'a str, is_short_url: bool) -> Option<&'a str> {
    if key == other.trim() {
        return Some(other);
    }
    if !is_short_url {
        return None;
    }
    let last = other.rsplit('/').next().unwrap_or_default();
    // Before the key may come the sub-path of the old server.
    let before_key = other.trim_end_matches('/').strip_suffix(without_query(key));
    if key == "_root" && other.is_empty() {
        // Dub's name for a domain's own redirect.
        Some(other)
    } else if before_key.is_some_and(|before| before.is_empty() || before.ends_with('/')) {
        Some(key)
    } else if is_same_number(key, last) {
        // A spreadsheet turns the key 007 into 7, but leaves the short URL alone.
        Some(last)
    } else {
        None
    }
}

/// A spreadsheet shows a long number with as few as two digits, as in 1.2E+11.
fn is_same_number(shown: &str, exact: &str) -> bool {
    let (Some(number), Ok(exact)) = (as_number(shown), exact.parse::<f64>()) else { return false };
    let rounding = if shown.contains("E+") { number / 20.0 } else { 0.0 };
    (number - exact).abs() <= rounding
}

fn as_number(text: &str) -> Option<f64> {
    text.replace(',', ".").parse().ok()
}

/// For `key`, which the file has as `written`.
pub fn key_warning(written: &str, key: &str) -> Option<Warning> {
    const UNSENT: [char; 3] = ['#', '?', '\\'];
    if ["N/A", "n/a", "NULL", "\\N", "TBD", "-"].contains(&written) {
        Some(PLACEHOLDER)
    } else if written.contains(UNSENT) {
        Some(if key.contains(UNSENT) { UNTYPABLE } else { CUT_SHORT_URL })
    } else {
        (key.contains("E+") && as_number(key).is_some()).then_some(MANGLED)
    }
}

fn without_query(text: &str) -> &str {
    text.split(['?', '#']).next().unwrap_or_default()
}

/// The key that a visitor asks for when a printed link ends in `text`.
pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8().map_or_else(|_| text.into(), Into::into)
}
