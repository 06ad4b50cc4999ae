//! From one row's cells to a link, read by the conventions of its source.
//!
//! A value that cannot be read refuses its row: nothing is overwritten later, so a link that came
//! in without its date or count could not be mended by a second run.

use jiff::Timestamp;
use strum::VariantArray;

use super::cell::{Cell, is_spreadsheet_error};
use super::choice_cells::ChoiceCells;
use super::date::DateParser;
use super::field::Field;
use super::input::unreadable;
use super::keys::{HostAndKey, KeyCells, decoded, key_warning};
use super::mapping::Mapping;
use super::status::Status;
use super::{number, sources};
use crate::error::Result;
use crate::model::import::Position;
use crate::model::link::ban::Ban;
use crate::model::link::label;
use crate::model::link::options::Options;
use crate::model::{text, time};
use crate::transfer::archive::{AliasRecord, LinkRecord};
use crate::transfer::note::{Note, Remarks, Warning};

const UNKNOWN_STATUS: Warning = Warning::new(
    "These links have a status that is not known here, and come in open",
    "To turn such links off, write “disabled” as their status.",
);
const NOT_MARKED: Warning = Warning::new(
    "These links have an empty cell in the column that says which are enabled, and come in open",
    "To turn such links off, write “no” there.",
);
const ERROR_AS_TEXT: Warning = Warning::new(
    "These links have a spreadsheet's error, such as #N/A, as their title or tags",
    "It is kept as text.",
);

pub struct Row<'a> {
    pub mapping: &'a Mapping,
    pub cells: &'a [String],
    pub position: Position,
}

impl<'a> Row<'a> {
    pub fn link(&self, dates: &mut DateParser, remarks: &mut Remarks) -> Result<LinkRecord> {
        // Every date is read before any fault counts, since each may settle the file's date order.
        let created_at = self.time(self.cell(Field::CreatedAt), dates);
        let starts_at = self.time(self.cell(Field::StartsAt), dates);
        let expires_at = self.earliest(Field::ExpiresAt, dates);
        let split_until = self.time(self.cell(Field::SplitUntil), dates);
        self.check_cells(remarks)?;
        let url = self.url()?;
        let host_and_key = self.host_and_key(remarks)?;
        let redirect_status = self.cell(Field::RedirectStatus).count()?.map(TryInto::try_into);
        let options = Options {
            ban: self.ban(),
            starts_at: starts_at?,
            expires_at: expires_at?,
            redirect_status: redirect_status.transpose()?.unwrap_or_default(),
            max_clicks: self.max_clicks()?,
            password_hash: None,
            forward_query: self.forwards_query(!host_and_key.key.is_empty())?,
            disabled: self.is_disabled(dates, remarks)?,
            // These have targets, which are judged later, so `add_choices` gives them as text.
            rules: Vec::new(),
            split: Vec::new(),
            fallback_url: None,
            forward_path: self.cell(Field::ForwardPath).flag()?.unwrap_or(false),
            unknown: serde_json::Map::new(),
        };
        let mut link = LinkRecord {
            url: url.into(),
            owner: self.cell(Field::Owner).text.into(),
            team: self.cell(Field::Team).text.into(),
            created_by: self.filled_cells(Field::CreatedBy).next().map(|cell| cell.text.into()),
            title: self.title(remarks),
            tags: self.tags(),
            external_id: self.text_unless_null(Field::ExternalId).into(),
            created_at: created_at?,
            // The column may hold the password itself, or a hash of another kind.
            has_password: self.filled_cells(Field::HasPassword).any(Cell::is_set),
            deleted_at: self.is_deleted(dates)?.then(Timestamp::now),
            clicks: self.cell(Field::Clicks).count()?,
            bots: self.cell(Field::Bots).count()?,
            uses: self.cell(Field::Uses).count()?.filter(|_| options.max_clicks.is_some()),
            ..LinkRecord::with_options(options)
        };
        self.add_keys(&mut link, host_and_key);
        self.warn_of_aliases(remarks);
        self.add_choices(&mut link, split_until?, remarks)?;
        Ok(link)
    }

    /// A cell without the apostrophe that kept it from being a formula.
    fn cell_at(&self, index: usize) -> Cell<'a> {
        let text = self.cells.get(index).map_or("", String::as_str);
        let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\0');
        let unescaped = text
            .strip_prefix('\'')
            .filter(|rest| rest.starts_with(self.mapping.source.escaped_starts));
        Cell { column: &self.mapping.names[index], text: unescaped.unwrap_or(text) }
    }

    /// The cells that feed `field` and are not empty.
    fn filled_cells(&self, field: Field) -> impl Iterator<Item = Cell<'a>> {
        let cells = self.mapping.indexes(field).iter().map(|index| self.cell_at(*index));
        cells.filter(|cell| !cell.text.is_empty())
    }

    fn cell(&self, field: Field) -> Cell<'a> {
        self.filled_cells(field).next().unwrap_or_default()
    }

    /// Our own export holds only what was stored, whatever it looks like.
    fn is_own_export(&self) -> bool {
        self.mapping.source == &sources::SNOWLINK
    }

    /// Refuses a row with a spreadsheet's error or a JSON object in the place of a value.
    fn check_cells(&self, remarks: &mut Remarks) -> Result<()> {
        let is_suspect = |cell: &String| cell.trim_start().starts_with(['#', '{']);
        if self.is_own_export() || !self.cells.iter().any(is_suspect) {
            return Ok(());
        }
        for &field in Field::VARIANTS.iter().filter(|field| **field != Field::HasPassword) {
            for cell in self.filled_cells(field) {
                let is_error = is_spreadsheet_error(cell.text);
                match field {
                    Field::Title | Field::Tags if is_error => remarks.warnings.push(ERROR_AS_TEXT),
                    Field::Title => {}
                    _ if is_error => {
                        return Err(cell.refuse("is a spreadsheet's error, not a value."));
                    }
                    _ if cell.text.starts_with("{\"") && !field.holds_json() => {
                        return Err(cell.refuse("is an object, not a value."));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn url(&self) -> Result<&'a str> {
        let cell = self.cell(Field::Url);
        if cell.text.is_empty() {
            return Err(unreadable("This row has no URL."));
        }
        if self.mapping.source.template_mark.is_some_and(|mark| cell.text.contains(mark)) {
            return Err(cell.refuse("is a template, and a link here has one fixed target."));
        }
        Ok(cell.text)
    }

    fn host_and_key(&self, remarks: &mut Remarks) -> Result<HostAndKey> {
        let cells = KeyCells {
            keys: self.filled_cells(Field::Key).collect(),
            short_urls: self.filled_cells(Field::ShortUrl).collect(),
            key_wins: self.mapping.is_key_chosen,
            source: self.mapping.source,
            position: self.position,
        };
        cells.host_and_key(remarks)
    }

    fn add_keys(&self, link: &mut LinkRecord, HostAndKey { host, key }: HostAndKey) {
        let domain = self.cell(Field::Domain).value();
        link.domain = if self.is_own_export() {
            domain.into()
        } else if !host.is_empty() || key.is_empty() || domain == "DEFAULT" {
            // In a list of pages without keys, "domain" describes the target.
            host
        } else {
            domain.to_lowercase()
        };
        link.key = key;

        let alias = |key, domain| AliasRecord { key, domain, ..AliasRecord::default() };
        link.aliases.extend(self.list(Field::Aliases).map(|key| alias(decoded(key), None)));
        let former =
            self.list(Field::FormerKeys).map(|former| HostAndKey::from_short_url(former, true));
        link.aliases.extend(former.map(|former| alias(former.key, Some(former.host))));
        // A custom link is the one that people know, so the link is shown under it.
        for custom in self.list(Field::CustomUrls).rev() {
            let HostAndKey { host, key } = HostAndKey::from_short_url(custom, false);
            let host = if host.is_empty() { link.domain.clone() } else { host };
            let domain = std::mem::replace(&mut link.domain, host);
            link.aliases.push(alias(std::mem::replace(&mut link.key, key), Some(domain)));
        }
        link.aliases.retain(|alias| !alias.key.is_empty());
        if link.key.is_empty() && !link.aliases.is_empty() {
            let first = link.aliases.remove(0);
            link.key = first.key;
            if let Some(host) = first.domain.filter(|host| !host.is_empty()) {
                link.domain = host;
            }
        }
    }

    fn list(&self, field: Field) -> impl DoubleEndedIterator<Item = &'a str> {
        let parts = self.cell(field).text.split([' ', ',', '|', '\n']);
        parts.filter(|part| !["", "NULL", "N/A", "n/a"].contains(part))
    }

    fn text_unless_null(&self, field: Field) -> &str {
        match self.cell(field).text {
            "NULL" | "\\N" if !self.is_own_export() => "",
            text => text,
        }
    }

    /// A table says neither when the ban was made, nor whether the link was open before it.
    fn ban(&self) -> Option<Box<Ban>> {
        let reason = self.cell(Field::BanReason).text;
        let ban = || Ban { reason: reason.into(), at: time::now(), was_disabled: true };
        (!reason.is_empty()).then(ban).map(Box::new)
    }

    /// Other shorteners copy titles from pages, line breaks and all. No link is lost over one.
    fn title(&self, remarks: &mut Remarks) -> String {
        let title = text::nfc(self.text_unless_null(Field::Title));
        let title = title.replace(|c: char| c.is_control() || c == '\u{a0}', " ");
        let kept = label::cut_title(&title);
        if kept.len() < title.len() {
            remarks.notes.push(Note::new("Titles that were too long were shortened."));
        }
        kept.into()
    }

    fn tags(&self) -> Vec<String> {
        let tags = self.text_unless_null(Field::Tags).split(self.mapping.source.tag_separators);
        tags.filter(|tag| !tag.is_empty()).map(|tag| tag.replace(char::is_control, " ")).collect()
    }

    fn time(&self, cell: Cell<'_>, dates: &mut DateParser) -> Result<Option<Timestamp>> {
        let text = cell.value();
        let is_zero = text.starts_with('0') && number::count(text) == Some(0);
        if text.is_empty() || is_zero || text.starts_with("0000-00-00") {
            return Ok(None);
        }
        let time = dates.read(text, self.position.line);
        time.map(Some).ok_or_else(|| cell.is_not("a date like 2025-03-04 10:20"))
    }

    fn earliest(&self, field: Field, dates: &mut DateParser) -> Result<Option<Timestamp>> {
        let times: Result<Vec<_>> =
            self.filled_cells(field).map(|cell| self.time(cell, dates)).collect();
        Ok(times?.into_iter().flatten().min())
    }

    /// 0 and -1 both stand for "no cap".
    fn max_clicks(&self) -> Result<Option<i64>> {
        let cell = self.cell(Field::MaxClicks);
        if cell.text.strip_prefix(['-', '−']).and_then(number::count) == Some(1) {
            return Ok(None);
        }
        Ok(cell.count()?.filter(|most| *most > 0))
    }

    /// A row without a key never was one of the source's links, so the source's default is not for it.
    fn forwards_query(&self, has_key: bool) -> Result<bool> {
        let forwards = self.cell(Field::ForwardQuery).flag()?;
        let drops = self.cell(Field::DropQuery).flag()?;
        let usual = self.mapping.source.forwards_query && has_key;
        Ok(forwards.or(drops.map(|drops| !drops)).unwrap_or(usual))
    }

    /// Whether a column of `field` says yes, or gives the time when it happened.
    fn has_happened(&self, field: Field, dates: &mut DateParser) -> Result<bool> {
        let mut has_happened = false;
        for cell in self.filled_cells(field) {
            has_happened |= match cell.flag() {
                Ok(flag) => flag == Some(true),
                Err(no_flag) => self.time(cell, dates).map_err(|_| no_flag)?.is_some(),
            };
        }
        Ok(has_happened)
    }

    fn has_status(&self, status: Status) -> bool {
        self.filled_cells(Field::Status).any(|cell| Status::of(cell.value()) == status)
    }

    fn is_disabled(&self, dates: &mut DateParser, remarks: &mut Remarks) -> Result<bool> {
        let mut is_disabled = self.has_happened(Field::Disabled, dates)?;
        for cell in self.filled_cells(Field::Enabled) {
            is_disabled |= cell.flag()? == Some(false);
        }
        if is_disabled || self.has_status(Status::Off) {
            return Ok(true);
        }
        if self.has_status(Status::Unknown) {
            remarks.warnings.push(UNKNOWN_STATUS);
        }
        if self.mapping.has(Field::Enabled) && !self.cell(Field::Enabled).is_set() {
            remarks.warnings.push(NOT_MARKED);
        }
        Ok(false)
    }

    fn is_deleted(&self, dates: &mut DateParser) -> Result<bool> {
        Ok(self.has_happened(Field::Deleted, dates)? || self.has_status(Status::Deleted))
    }

    fn warn_of_aliases(&self, remarks: &mut Remarks) {
        if !self.is_own_export() {
            let mut aliases = self.list(Field::Aliases).chain(self.list(Field::CustomUrls));
            remarks.warnings.extend(aliases.find_map(|alias| key_warning(alias, alias)));
        }
    }

    fn add_choices(
        &self,
        link: &mut LinkRecord,
        split_until: Option<Timestamp>,
        remarks: &mut Remarks,
    ) -> Result<()> {
        let cells = ChoiceCells {
            rules: self.cell(Field::Rules),
            ios: self.cell(Field::IosUrl),
            android: self.cell(Field::AndroidUrl),
            devices: self.cell(Field::DeviceUrls),
            countries: self.cell(Field::CountryUrls),
            split: self.cell(Field::Split),
            split_until,
            fallback: self.cell(Field::FallbackUrl),
            rule_signs: self
                .mapping
                .rule_columns
                .iter()
                .map(|index| self.cell_at(*index))
                .collect(),
        };
        // A row without a key is known again by its options, so a source's must not gain any.
        if link.key.is_empty() && !self.is_own_export() && self.mapping.source != &sources::TABLE {
            cells.leave_out(remarks);
            return Ok(());
        }
        cells.add_to(link, remarks)
    }
}
