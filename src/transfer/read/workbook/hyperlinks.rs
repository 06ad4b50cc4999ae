//! The hyperlinks behind a sheet's cells.

use std::collections::BTreeMap;

use calamine::Dimensions;

use super::sheets::{Sheets, line_of, not_a_workbook};
use crate::error::{Result, quoted};
use crate::transfer::read::cell::{Cell, is_url};

/// The addresses behind cells, by column and last line, with the first line.
pub struct Hyperlinks(BTreeMap<(usize, u64), (u64, String)>);

impl Hyperlinks {
    pub fn read(sheets: &mut Sheets, sheet: &str) -> Result<Self> {
        let mut addresses = BTreeMap::new();
        for link in sheets.hyperlinks_by_sheet_name(sheet).map_err(not_a_workbook)? {
            let Some(target) = link.target else { continue };
            // The reader leaves `&amp;` as it is, and Excel keeps the fragment apart.
            let fragment = link.location.map(|name| format!("#{name}")).unwrap_or_default();
            let address = target + &fragment;
            let address = quick_xml::escape::unescape(&address).map_err(not_a_workbook)?;
            let Dimensions { start: (first_row, column), end: (last_row, _) } = link.range;
            let place = (column as usize, line_of(last_row));
            addresses.insert(place, (line_of(first_row), address.into_owned()));
        }
        Ok(Self(addresses))
    }

    pub fn at(&self, column: usize, line: u64) -> Option<&str> {
        let (_, (first, address)) = self.0.range((column, line)..=(column, u64::MAX)).next()?;
        (*first <= line).then_some(address)
    }
}

/// Whether `cell` stands for `address` without being it. Excel keeps a cell's old hyperlink when a
/// new URL is typed into it, so of two different URLs neither is taken.
pub fn is_label_of(cell: Cell<'_>, address: &str) -> Result<bool> {
    let bare = |url: &str| {
        let url = url.trim().split_once("://").map_or(url.trim(), |(_, rest)| rest);
        percent_encoding::percent_decode_str(url.trim_end_matches('/')).collect::<Vec<_>>()
    };
    if bare(cell.text) == bare(address) {
        return Ok(false);
    }
    let start = bare(cell.text.trim().trim_end_matches(['.', '…']));
    if is_url(cell.text) && !bare(address).starts_with(&start) {
        let address = quoted(address);
        return Err(cell.refuse(&format!("has a hyperlink to another URL, {address}.")));
    }
    Ok(true)
}
