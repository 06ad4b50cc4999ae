//! Finding the table in a text file: its separator, its header, and the rows below that.

use super::cells::{Cells, unreadable};
use super::columns::{Columns, Field, Source};
use super::split;
use super::text::{Lines, MAX_ROW_BYTES, TextLine};
use crate::error::{Result, quoted};
use crate::model::link::target::Target;

/// Lines with text among which the header is looked for.
const SAMPLE: usize = 50;
const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// No line holds one, so a list's URLs keep their commas.
const NO_SEPARATOR: char = '\n';

pub struct Table {
    lines: Lines,
    separator: char,
    pub columns: Columns,
}

struct Header {
    /// How many lines of the sample come before the first row.
    skip: usize,
    separator: char,
    columns: Columns,
}

impl Table {
    pub fn open(mut lines: Lines) -> Result<Self> {
        let (mut sample, mut filled) = (Vec::new(), 0);
        while filled < SAMPLE
            && let Some(line) = lines.read()?
        {
            if !line.text.trim().is_empty() {
                filled += 1;
                sample.push(line);
            }
        }
        let header = match named_header(&sample) {
            Some(header) => header,
            None => header_by_content(&sample)?,
        };
        lines.put_back(sample.split_off(header.skip));
        Ok(Self { lines, separator: header.separator, columns: header.columns })
    }

    pub fn read(&mut self) -> Result<Option<Cells>> {
        while let Some(line) = self.lines.read()? {
            let is_list = self.separator == NO_SEPARATOR;
            let is_bare = line.text.chars().all(|c| SEPARATORS.contains(&c));
            if line.is_filler() || is_bare || is_list && line.text.starts_with('#') {
                continue;
            }
            let cells = if line.cut {
                Err(unreadable(format!("This row is over {MAX_ROW_BYTES} bytes long.")))
            } else {
                split::row(&line, &mut self.lines, self.separator)?
            };
            if !cells.as_ref().is_ok_and(|cells| self.holds_no_link(cells)) {
                let cells = cells.and_then(|cells| self.fitted(cells));
                return Ok(Some(Cells { line: line.number, legacy: line.legacy, cells }));
            }
        }
        Ok(None)
    }

    /// An empty row, a row of totals, or the header again where two files were joined.
    fn holds_no_link(&self, cells: &[String]) -> bool {
        let Some(first) = cells.iter().map(|cell| cell.trim()).find(|cell| !cell.is_empty()) else {
            return true;
        };
        let url = self.columns.place(Field::Url).and_then(|place| cells.get(place));
        let is_total = ["total", "totals", "sum"].iter().any(|sum| first.eq_ignore_ascii_case(sum));
        is_total && url.is_none_or(|url| !url.contains([':', '.'])) || cells == self.columns.names
    }

    /// A row with cells out of place may have lost part of its URL.
    fn fitted(&self, cells: Vec<String>) -> Result<Vec<String>> {
        let names = &self.columns.names;
        let wanted = names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |at| at + 1);
        // People leave out empty cells at the end of a row. Programs do not.
        let is_short = cells.len() < wanted && self.columns.source != Source::Table;
        let is_long = cells.iter().skip(names.len()).any(|cell| !cell.trim().is_empty());
        if !is_short && !is_long {
            return Ok(cells);
        }
        let cause = if is_long {
            format!("Put quotes around a cell that holds {:?}.", self.separator)
        } else {
            "It may be cut short.".into()
        };
        let found = cells.len();
        Err(unreadable(format!(
            "This row has {found} cells where the header has {wanted}. {cause}"
        )))
    }
}

fn is_url(cell: &str) -> bool {
    let cell = cell.trim().trim_start_matches('<').to_ascii_lowercase();
    ["http://", "https://", "www."].iter().any(|start| cell.starts_with(start))
}

/// The line that names a URL column, and most other columns with it.
fn named_header(sample: &[TextLine]) -> Option<Header> {
    let mut best: Option<Header> = None;
    for (place, line) in sample.iter().enumerate().filter(|(_, line)| !line.text.contains("://")) {
        for separator in SEPARATORS {
            let Some(names) = split::cells(&line.text, separator) else { continue };
            let separator = if names.len() == 1 { NO_SEPARATOR } else { separator };
            let columns = Columns::new(names);
            let rank = |columns: &Columns| (columns.known(), columns.names.len());
            if columns.place(Field::Url).is_some()
                && best.as_ref().is_none_or(|best| rank(&columns) > rank(&best.columns))
            {
                best = Some(Header { skip: place + 1, separator, columns });
            }
        }
    }
    // A lone "Links" may be the title of a table whose own header is in another language.
    best.filter(|best| best.separator != NO_SEPARATOR || first_row(sample).is_none())
}

/// The place, separator and cells of the first row of a table that has URLs in it.
fn first_row(sample: &[TextLine]) -> Option<(usize, char, Vec<String>)> {
    SEPARATORS.into_iter().find_map(|separator| {
        let rows =
            sample.iter().map(|line| split::cells(&line.text, separator).unwrap_or_default());
        let rows: Vec<_> = rows.collect();
        let has_url = |cells: &&Vec<String>| cells.iter().any(|cell| is_url(cell));
        let place = rows.iter().position(|cells| has_url(&cells))?;
        let first = &rows[place];
        // A comma in the query of every URL of a list does not make it a table.
        let in_query = separator != '\t' && first[0].contains('?') && is_url(&first[0]);
        let has_header = place > 0 && rows[place - 1].len() == first.len();
        let is_table = rows.iter().filter(has_url).all(|cells| cells.len() > 1);
        (is_table && (has_header || !in_query)).then(|| (place, separator, first.clone()))
    })
}

/// With no telling name, the one column that holds URLs, or else a plain list.
fn header_by_content(sample: &[TextLine]) -> Result<Header> {
    const FIX: &str = "Name the column of long URLs “url”, and that of keys “key”.";
    let Some((place, separator, first)) = first_row(sample) else {
        let is_target = |line: &TextLine| {
            let text = line.text.trim_matches('"');
            is_url(text) || !text.contains([',', ' ']) && Target::parse(text, &[]).is_ok()
        };
        if sample.iter().any(is_target) {
            return Ok(Header { skip: 0, separator: NO_SEPARATOR, columns: Columns::list() });
        }
        return Err(unreadable(match sample.first() {
            None => "The file is empty.".into(),
            Some(line) => format!(
                "No URL column was found in this file, which starts with {}. {FIX}",
                quoted(&line.text)
            ),
        }));
    };
    let above = place.checked_sub(1).and_then(|above| split::cells(&sample[above].text, separator));
    let Some(names) = above.filter(|names| names.len() == first.len()) else {
        return Err(unreadable(format!(
            "Line {} has several cells, but no header above it says what they are. {FIX}",
            sample[place].number
        )));
    };
    let columns = Columns::new(names);
    let holds_urls = |at: &usize| is_url(&first[*at]) && !columns.is_known(*at);
    match (0..first.len()).filter(holds_urls).collect::<Vec<_>>()[..] {
        [only] => Ok(Header { skip: place, separator, columns: columns.with_url_at(only) }),
        _ => Err(unreadable(format!("It is not clear which column holds the long URLs. {FIX}"))),
    }
}
