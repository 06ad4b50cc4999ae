//! Finding a table's header among its first rows, which may have titles above it.

use super::cell::is_url;
use super::collector::ColumnHint;
use super::field::Field;
use super::mapping::Mapping;
use super::mapping_choices::MappingChoices;
use super::sources;
use super::table::{Header, TableRow};
use crate::model::link::target::Target;

/// Rows with text among which the header is looked for.
pub const HEAD_ROWS: usize = 50;

/// The first rows of a file, cut into cells in one of the possible ways.
pub struct FirstRows {
    pub rows: Vec<TableRow>,
    /// Whether a URL may hold the separator.
    pub may_cut_urls: bool,
}

/// The header, and which of `candidates` shows it.
pub fn find(candidates: &[FirstRows], choices: &MappingChoices) -> Option<(usize, Header)> {
    let mut best = None;
    let mut best_rank = None;
    for (index, candidate) in candidates.iter().enumerate() {
        for row in &candidate.rows {
            let rank = rank_as_header(row, choices);
            if rank > best_rank {
                best = Some((index, row));
                best_rank = rank;
            }
        }
    }
    let named = best.map(|(index, row)| (index, Header::of(row, ColumnHint::Table)));
    if best.is_some_and(|(_, row)| row.filled().count() > 1) {
        return named;
    }
    // A lone "Links" may be the title of a table whose own header is in another language.
    let by_content = |(index, candidate)| Some((index, above_first_url(candidate)?));
    candidates.iter().enumerate().find_map(by_content).or(named)
}

/// For a row that names the URL column: how many of its columns are known, and how many it has.
fn rank_as_header(row: &TableRow, choices: &MappingChoices) -> Option<(usize, usize)> {
    if row.cells.iter().any(|cell| cell.contains("://")) {
        return None;
    }
    // A header stays the header when its URL column is left out.
    let usual = Mapping::usual(row.cells.clone());
    let chosen =
        Mapping::new(row.cells.clone(), choices.source.unwrap_or(&sources::TABLE), choices);
    let has_url = usual.has(Field::Url) || chosen.has(Field::Url);
    has_url.then(|| (usual.mapped_columns().max(chosen.mapped_columns()), row.cells.len()))
}

/// With no telling name, the header is the row above the first that holds a URL.
fn above_first_url(FirstRows { rows, may_cut_urls }: &FirstRows) -> Option<Header> {
    let has_url = |row: &TableRow| row.filled().any(is_url);
    let index = rows.iter().position(has_url)?;
    let first = &rows[index].cells;
    let above = rows[..index].last().filter(|above| above.cells.len() == first.len());
    // A comma in the query of every URL of a list does not make it a table.
    let is_in_query = *may_cut_urls && first[0].contains('?') && is_url(&first[0]);
    let has_lone_url = rows.iter().any(|row| row.cells.len() == 1 && has_url(row));
    if has_lone_url || (is_in_query && above.is_none()) {
        return None;
    }
    let Some(above) = above else {
        let widest = rows.iter().map(|row| row.cells.len()).max()?;
        return Some(Header {
            line: 0,
            names: vec![String::new(); widest],
            hint: ColumnHint::NoHeader,
        });
    };
    let known = Mapping::usual(above.cells.clone());
    let holds_urls = |column: &usize| is_url(&first[*column]) && known.field_of(*column).is_none();
    let hint = match (0..first.len()).filter(holds_urls).collect::<Vec<_>>()[..] {
        [only] => ColumnHint::UrlsIn(only),
        _ => ColumnHint::Table,
    };
    Some(Header::of(above, hint))
}

/// For `rows` of one cell each, if there are URLs among them.
pub fn of_list(rows: &[TableRow]) -> Option<Header> {
    let is_target =
        |text: &str| is_url(text) || !text.contains([',', ' ']) && Target::parse(text, &[]).is_ok();
    rows.iter().flat_map(TableRow::filled).any(is_target).then(Header::of_list)
}

/// For a table in which nothing looks like a URL, so that the user can still choose its columns.
pub fn widest_first_row(candidates: &[FirstRows]) -> Option<(usize, Header)> {
    let firsts = candidates
        .iter()
        .enumerate()
        .filter_map(|(index, candidate)| Some((index, candidate.rows.first()?)));
    let (index, widest) = firsts.max_by_key(|(_, row)| row.cells.len())?;
    (widest.cells.len() > 1).then(|| (index, Header::of(widest, ColumnHint::Table)))
}
