//! Picking the items out of JSON, one at a time.
//!
//! Items are the elements of a top-level array, those of an array such as `data` in an API's
//! answer, or top-level objects as in JSON Lines. Several answers may follow one another. This
//! only finds where each item ends; `serde_json` reads it, so a broken item costs just itself.

use std::io::{Bytes, Read};

use serde_json::Value;

use super::cells::{Cells, unreadable};
use super::columns::Columns;
use super::text::{self, MAX_ROW_BYTES, Text};
use crate::error::{Result, without_position};

const LIST_NAMES: [&str; 5] = ["data", "links", "urls", "items", "results"];
/// Objects inside an item whose fields are taken as its own. These are from Shlink's API.
const NESTED: [(&str, &str, &str); 4] = [
    ("meta", "validSince", "validSince"),
    ("meta", "validUntil", "validUntil"),
    ("meta", "maxVisits", "maxVisits"),
    ("visitsSummary", "total", "visits"),
];

pub struct Json {
    bytes: Bytes<Text>,
    line: u64,
    previous: u8,
    in_list: bool,
    /// The answer around the present list, without that list's items.
    wrapper: Option<Piece>,
    /// Those of the latest item.
    pub columns: Columns,
    /// How many links the source says it has, in all its pages.
    pub total: Option<u64>,
}

/// Part of the file, and how deep in brackets and quotes its end is.
#[derive(Default)]
struct Piece {
    line: u64,
    bytes: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
    had_list: bool,
}

impl Piece {
    /// Says whether the piece is now whole.
    fn push(&mut self, byte: u8) -> bool {
        match (self.in_string, byte) {
            (true, _) if self.escaped => self.escaped = false,
            (true, b'\\') => self.escaped = true,
            (_, b'"') => self.in_string = !self.in_string,
            (false, b'{' | b'[') => self.depth += 1,
            (false, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
            (false, b' ' | b'\t' | b'\r' | b'\n') => return false,
            _ => {}
        }
        if self.bytes.len() < MAX_ROW_BYTES {
            self.bytes.push(byte);
        }
        self.depth == 0 && !self.in_string
    }

    fn opens_list(&self) -> bool {
        let name = self.bytes.strip_suffix(b"\":[").filter(|_| !self.in_string);
        let name = name.and_then(|text| text.rsplit(|&byte| byte == b'"').next());
        name.is_some_and(|name| LIST_NAMES.iter().any(|list| list.as_bytes() == name))
    }
}

impl Json {
    pub fn new(text: Text) -> Self {
        let (bytes, columns) = (text.bytes(), Columns::list());
        Self { bytes, line: 1, previous: 0, in_list: false, wrapper: None, columns, total: None }
    }

    pub fn read(&mut self) -> Result<Option<Cells>> {
        while let Some(byte) = self.byte()? {
            match (self.in_list, &mut self.wrapper, byte) {
                (true, wrapper, b']') => {
                    self.in_list = false;
                    wrapper.as_mut().map(|wrapper| wrapper.push(byte));
                }
                (true, _, b'{' | b'[' | b'"') => return self.item(byte).map(Some),
                (false, Some(wrapper), _) => {
                    let is_whole = wrapper.push(byte);
                    self.in_list = wrapper.opens_list();
                    wrapper.had_list |= self.in_list;
                    match self.wrapper.take_if(|_| is_whole) {
                        Some(item) if !item.had_list => return Ok(Some(self.cells(item))),
                        Some(answer) => self.note_total(&answer),
                        None => {}
                    }
                }
                (false, None, b'[') => self.in_list = true,
                (false, None, b'{') => {
                    self.wrapper.insert(Piece { line: self.line, ..Piece::default() }).push(byte);
                }
                (.., b' ' | b'\t' | b'\r' | b'\n' | b',') => {}
                // A comment, or the fence around a file that was copied from a chat.
                (.., b'/' | b'`') => while self.byte()?.is_some_and(|b| !b"\r\n".contains(&b)) {},
                _ => {
                    let line = self.line;
                    return Err(unreadable(format!("Line {line} is not JSON that lists links.")));
                }
            }
        }
        if self.in_list || self.wrapper.is_some() {
            return Err(self.cut_short());
        }
        Ok(None)
    }

    fn byte(&mut self) -> Result<Option<u8>> {
        let Some(byte) = self.bytes.next().transpose().map_err(text::failed)? else {
            return Ok(None);
        };
        self.line += u64::from(byte == b'\r' || byte == b'\n' && self.previous != b'\r');
        self.previous = byte;
        Ok(Some(byte))
    }

    fn cut_short(&self) -> crate::error::Error {
        unreadable(format!(
            "The JSON ends in line {} with a bracket or quote still open. It may be cut short.",
            self.line
        ))
    }

    fn item(&mut self, mut byte: u8) -> Result<Cells> {
        let mut item = Piece { line: self.line, ..Piece::default() };
        while !item.push(byte) {
            byte = self.byte()?.ok_or_else(|| self.cut_short())?;
        }
        Ok(self.cells(item))
    }

    fn note_total(&mut self, answer: &Piece) {
        let answer: Value = serde_json::from_slice(&answer.bytes).unwrap_or_default();
        let total = answer.get("total").or(answer.pointer("/shortUrls/pagination/totalItems"));
        self.total = total.and_then(Value::as_u64).or(self.total);
    }

    fn cells(&mut self, item: Piece) -> Cells {
        let is_cut = item.bytes.len() >= MAX_ROW_BYTES;
        let (text, legacy) = text::decode(item.bytes);
        let cells = match serde_json::from_str(&text) {
            _ if is_cut => {
                Err(unreadable(format!("This item is over {MAX_ROW_BYTES} bytes long.")))
            }
            Ok(Value::String(url)) => Ok(self.named(vec![("url".into(), url)])),
            Ok(Value::Object(mut fields)) => {
                for (outer, inner, name) in NESTED {
                    if let Some(value) = fields.get(outer).and_then(|outer| outer.get(inner)) {
                        fields.insert(name.into(), value.clone());
                    }
                }
                Ok(self
                    .named(fields.into_iter().map(|(name, value)| (name, cell(value))).collect()))
            }
            Ok(_) => Err(unreadable("This item is neither a URL nor an object with one.")),
            Err(cause) => Err(unreadable(format!("This item is not JSON: {}.", problem(&cause)))),
        };
        Cells { line: item.line, legacy, cells }
    }

    fn named(&mut self, fields: Vec<(String, String)>) -> Vec<String> {
        let (names, cells): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        if names != self.columns.names {
            self.columns = Columns::new(names);
        }
        cells
    }
}

/// A value as a table would hold it.
fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(values) => values.into_iter().map(cell).collect::<Vec<_>>().join(","),
        Value::Object(mut fields) => fields.remove("name").map(cell).unwrap_or_default(),
        other => other.to_string(),
    }
}

/// The parser's complaint, short and without its position.
pub fn problem(cause: &serde_json::Error) -> String {
    let text = cause.to_string();
    let text = without_position(&text);
    let text = text.split(", expected one of").next().unwrap_or(text);
    text.chars().filter(|c| !c.is_control()).take(200).collect()
}
