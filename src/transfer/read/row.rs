//! From one row's cells to a link, with each source's habits undone.
//!
//! A value that cannot be read refuses its row: nothing is overwritten later, so a link that came
//! in without its date or count could not be mended by a second run.

use jiff::Timestamp;
use percent_encoding::percent_decode_str;

use super::cells::unreadable;
use super::columns::{Columns, Field, Source};
use super::date::DateParser;
use super::number;
use crate::error::{Error, Result, quoted};
use crate::model::link::label;
use crate::model::link::options::Options;
use crate::model::text;
use crate::transfer::archive::{AliasRecord, LinkRecord};
use crate::transfer::note::Note;

const SHORTENED_TITLE: &str = "Titles that were too long were shortened.";
/// What databases and people write for "no value".
const NOTHING: [&str; 7] = ["null", "\\n", "n/a", "na", "none", "never", "-"];

pub struct Row<'a> {
    pub columns: &'a Columns,
    pub cells: &'a [String],
    pub line: u64,
}

impl Row<'_> {
    pub fn link(&self, dates: &mut DateParser, notes: &mut Vec<Note>) -> Result<LinkRecord> {
        // Every date is read before any fault counts, since each may settle the file's date order.
        let created_at = self.time(Field::Created, dates);
        let starts_at = self.time(Field::Starts, dates);
        let expires_at = self.time(Field::Expires, dates);
        let status = self.value(Field::Status).to_lowercase();
        let is_off = ["disabled", "inactive", "banned", "blocked", "paused"].contains(&&*status);
        let redirect_status = self.count(Field::RedirectStatus)?.map(TryInto::try_into);
        let mut link = LinkRecord {
            url: self.text(Field::Url).into(),
            owner: self.text(Field::Owner).into(),
            title: self.title(notes),
            tags: self.tags(),
            created_at: created_at?,
            // The column may hold the password itself, or a hash of another kind.
            has_password: self.flag(Field::Password).unwrap_or(true),
            deleted_at: (status == "deleted").then(Timestamp::now),
            ..LinkRecord::with_options(Options {
                starts_at: starts_at?,
                expires_at: expires_at?,
                redirect_status: redirect_status.transpose()?.unwrap_or_default(),
                max_clicks: self.count(Field::MaxClicks)?.filter(|most| *most > 0),
                password_hash: None,
                forward_query: self.flag(Field::ForwardQuery)?,
                disabled: self.flag(Field::Disabled)? || is_off,
                unknown: serde_json::Map::new(),
            })
        };
        link.clicks = self.count(Field::Clicks)?;
        link.bots = self.count(Field::Bots)?;
        if link.url.is_empty() {
            return Err(unreadable("This row has no URL."));
        }
        self.add_keys(&mut link)?;
        Ok(link)
    }

    fn add_keys(&self, link: &mut LinkRecord) -> Result<()> {
        let source = self.columns.source;
        let short = self.text(Field::ShortUrl);
        let (mut host, path) = match source {
            Source::Chhoto => (String::new(), short.to_owned()),
            _ => address(short, matches!(source, Source::Dub | Source::Bitly)),
        };
        let written = self.text(Field::Key);
        let key = match source {
            Source::Snowlink => written.to_owned(),
            _ if written.contains("://") => {
                let key;
                (host, key) = address(written, true);
                key
            }
            Source::YourlsPlugin => decoded(written.trim_matches('/')),
            _ => decoded(written.strip_prefix('/').unwrap_or(written)),
        };
        link.key = match path.rsplit('/').next() {
            _ if key.is_empty() || key == path.trim() => path,
            // A spreadsheet turns the key 007 into 7, but leaves the short URL alone.
            Some(last) if !last.is_empty() && key.parse::<f64>().is_ok() => last.into(),
            _ => key,
        };
        if !host.is_empty() && link.key.is_empty() || source == Source::Dub && link.key == "_root" {
            return Err(unreadable(format!(
                "This is where {} itself leads, not a short link. An admin can set that as the \
                 domain's root redirect.",
                quoted(&host)
            )));
        }

        let domain = self.value(Field::Domain);
        link.domain = match source {
            Source::Snowlink => domain.into(),
            // In a list of pages without keys, "domain" describes the target.
            _ if !host.is_empty() || link.key.is_empty() || domain == "DEFAULT" => host,
            _ => domain.to_lowercase(),
        };
        let list = |field| {
            let parts = self.text(field).split([' ', ',', '|', '\n']);
            parts.filter(|part| !part.is_empty() && *part != "NULL")
        };
        let alias = |key, domain| AliasRecord { key, domain, ..AliasRecord::default() };
        link.aliases.extend(list(Field::Aliases).map(|key| alias(decoded(key), None)));
        let former = list(Field::FormerKeys).map(|former| address(former, true));
        link.aliases.extend(former.map(|(host, key)| alias(key, Some(host))));
        // A custom link is the one that people know, so the link is shown under it.
        for (host, key) in list(Field::CustomUrls).rev().map(|custom| address(custom, false)) {
            let host = if host.is_empty() { link.domain.clone() } else { host };
            let domain = std::mem::replace(&mut link.domain, host);
            link.aliases.push(alias(std::mem::replace(&mut link.key, key), Some(domain)));
        }
        link.aliases.retain(|alias| !alias.key.is_empty());
        if link.key.is_empty() && !link.aliases.is_empty() {
            link.key = link.aliases.remove(0).key;
        }
        Ok(())
    }

    /// A cell without the apostrophe that kept it from being a formula.
    fn text(&self, field: Field) -> &str {
        let cell = self.columns.place(field).and_then(|place| self.cells.get(place));
        let text =
            cell.map_or("", |cell| cell.trim_matches(|c: char| c.is_whitespace() || c == '\0'));
        let escaped: &[char] = match self.columns.source {
            Source::Snowlink => &['=', '+', '-', '@', '\''],
            Source::Dub => &['=', '+', '-', '@'],
            _ => &[],
        };
        text.strip_prefix('\'').filter(|rest| rest.starts_with(escaped)).unwrap_or(text)
    }

    /// A cell that holds no words of a user's, so that "n/a" can only mean "empty".
    fn value(&self, field: Field) -> &str {
        let text = self.text(field);
        if NOTHING.iter().any(|nothing| nothing.eq_ignore_ascii_case(text)) { "" } else { text }
    }

    fn words(&self, field: Field) -> &str {
        match self.text(field) {
            "NULL" | "\\N" if self.columns.source != Source::Snowlink => "",
            text => text,
        }
    }

    /// Other shorteners copy titles from pages, line breaks and all. No link is lost over one.
    fn title(&self, notes: &mut Vec<Note>) -> String {
        let title = text::nfc(self.words(Field::Title));
        let title = title.replace(|c: char| c.is_control() || c == '\u{a0}', " ");
        let kept = label::cut_title(&title);
        if kept.len() < title.len() {
            notes.push(Note::new(SHORTENED_TITLE));
        }
        kept.into()
    }

    fn tags(&self) -> Vec<String> {
        let marks: &[char] = match self.columns.source {
            Source::Snowlink | Source::Dub => &[','],
            Source::Shlink => &['|', ','],
            _ => &['|', ',', ';'],
        };
        let tags = self.words(Field::Tags).split(marks).filter(|tag| !tag.is_empty());
        tags.map(|tag| tag.replace(char::is_control, " ")).collect()
    }

    fn time(&self, field: Field, dates: &mut DateParser) -> Result<Option<Timestamp>> {
        let text = self.value(field);
        if text.is_empty() || text.starts_with("0000-00-00") || number::count(text) == Some(0) {
            return Ok(None);
        }
        let time = dates.read(text, self.line);
        time.map(Some).ok_or_else(|| self.not_a(field, "a date like 2025-03-04 10:20"))
    }

    fn count(&self, field: Field) -> Result<Option<i64>> {
        match self.value(field) {
            "" => Ok(None),
            text => {
                number::count(text).map(Some).ok_or_else(|| self.not_a(field, "a whole number"))
            }
        }
    }

    fn flag(&self, field: Field) -> Result<bool> {
        match &*self.value(field).to_lowercase() {
            "" | "false" | "f" | "no" | "n" | "0" => Ok(false),
            "true" | "t" | "yes" | "y" | "1" => Ok(true),
            _ => Err(self.not_a(field, "true or false")),
        }
    }

    fn not_a(&self, field: Field, wanted: &str) -> Error {
        let name = self.columns.place(field).map_or("", |place| self.columns.names[place].trim());
        unreadable(format!("{} under {} is not {wanted}.", quoted(self.text(field)), quoted(name)))
    }
}

/// The host and key of a short URL. Without a scheme or a slash it is a bare key, unless it
/// `has_host` for certain.
fn address(short: &str, has_host: bool) -> (String, String) {
    let (rest, has_host) =
        short.split_once("://").map_or((short, has_host), |(_, rest)| (rest, true));
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    match rest.split_once('/') {
        Some((host, path)) if has_host || host.is_empty() || host.contains(['.', ':']) => {
            (host.to_lowercase(), decoded(path))
        }
        None if has_host && rest.contains(['.', ':']) => (rest.to_lowercase(), String::new()),
        _ => (String::new(), decoded(rest)),
    }
}

/// The key that a visitor asks for when a printed link ends in `text`.
fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8().map_or_else(|_| text.into(), Into::into)
}
