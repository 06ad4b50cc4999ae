//! From a file's bytes to numbered lines, whatever its encoding and line ends.
//!
//! No line is held past its limit, however long it is in the file.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::cells::unreadable;
use crate::error::{Error, Result, quoted};
use crate::transfer::note::Note;

/// Room for the longest target several times over.
pub const MAX_ROW_BYTES: usize = 256 * 1024;

pub const LEGACY_TEXT: Note = Note::about(
    "encoding",
    "Text that is not UTF-8 was read as Windows-1252. If letters look wrong, name the file's \
     encoding.",
);

const NOT_TEXT: [(&[u8], &str); 7] = [
    (b"PK\x03\x04", "a spreadsheet or a ZIP archive. Save it as CSV, or unpack it"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook. Save it as CSV"),
    (b"\x1f\x8b", "compressed with gzip. Unpack it first"),
    (b"SQLite format 3\0", "an SQLite database. Export its links first"),
    (b"%PDF-", "a PDF. Export the links as CSV"),
    (b"\xff\xfe\0\0", "in UTF-32. Save it as UTF-8"),
    (b"\0\0\xfe\xff", "in UTF-32. Save it as UTF-8"),
];

/// A file that can be read twice: once to judge it as a whole, and once to import it.
#[derive(Clone)]
pub enum Input {
    File(Arc<File>),
    /// An upload.
    Bytes(Arc<[u8]>),
}

pub type Text = BufReader<Box<dyn Read + Send>>;

impl Input {
    fn bytes(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::File(file) => {
                let mut file = Arc::clone(file);
                file.rewind()?;
                Box::new(file)
            }
            Self::Bytes(bytes) => Box::new(Cursor::new(Arc::clone(bytes))),
        })
    }

    /// The file from its start, in UTF-8 as far as its encoding is given or shows.
    pub(super) fn text(&self, given: Option<&'static Encoding>) -> Result<Text> {
        let mut head = Vec::new();
        self.bytes().and_then(|bytes| bytes.take(1024).read_to_end(&mut head)).map_err(failed)?;
        if let Some((_, what)) = NOT_TEXT.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Err(unreadable(format!("This file is {what}.")));
        }
        let zeros = |from| head.iter().skip(from).step_by(2).filter(|&&byte| byte == 0).count();
        let unmarked = match (zeros(0), zeros(1)) {
            (_, odd) if odd > head.len() / 4 => Some(UTF_16LE),
            (even, _) if even > head.len() / 4 => Some(UTF_16BE),
            _ => None,
        };
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(given.filter(|given| *given != UTF_8).or(unmarked))
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(self.bytes().map_err(failed)?);
        Ok(BufReader::with_capacity(64 * 1024, Box::new(decoded)))
    }
}

pub fn parse_encoding(name: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
        let detail = format!("{} is not an encoding like windows-1251 or shift_jis.", quoted(name));
        Error::invalid("encoding", detail)
    })
}

pub fn failed(cause: io::Error) -> Error {
    unreadable(format!("The file cannot be read: {cause}."))
}

/// The text, and whether it was Windows-1252. That is judged for each row, so that one pasted
/// from elsewhere does not garble the rest.
pub fn decode(bytes: Vec<u8>) -> (String, bool) {
    match String::from_utf8(bytes) {
        Ok(text) => (text, false),
        Err(other) => (WINDOWS_1252.decode_without_bom_handling(other.as_bytes()).0.into(), true),
    }
}

#[derive(Clone)]
pub struct TextLine {
    pub number: u64,
    pub text: String,
    pub legacy: bool,
    /// It was longer than the limit, and `text` is only its start.
    pub cut: bool,
}

impl TextLine {
    /// Blank, or the fence around a file that was copied from a chat.
    pub fn is_filler(&self) -> bool {
        let text = self.text.trim();
        text.is_empty() || text.starts_with("```")
    }
}

pub struct Lines {
    text: Text,
    limit: usize,
    number: u64,
    after_cr: bool,
    returned: VecDeque<TextLine>,
}

impl Lines {
    pub fn new(text: Text, limit: usize) -> Self {
        Self { text, limit, number: 0, after_cr: false, returned: VecDeque::new() }
    }

    pub fn read(&mut self) -> Result<Option<TextLine>> {
        if let Some(line) = self.returned.pop_front() {
            return Ok(Some(line));
        }
        let (mut bytes, mut cut) = (Vec::new(), false);
        loop {
            let buffer = self.text.fill_buf().map_err(failed)?;
            if std::mem::take(&mut self.after_cr) && buffer.first() == Some(&b'\n') {
                self.text.consume(1);
                continue;
            }
            if buffer.is_empty() && bytes.is_empty() {
                return Ok(None);
            }
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let length = end.unwrap_or(buffer.len());
            let kept = length.min(self.limit - bytes.len());
            cut |= kept < length;
            bytes.extend_from_slice(&buffer[..kept]);
            self.after_cr = buffer.get(length) == Some(&b'\r');
            self.text.consume(length + usize::from(end.is_some()));
            if end.is_some() || length == 0 {
                break;
            }
        }
        self.number += 1;
        let (mut text, legacy) = decode(bytes);
        // Files that were joined with `cat` keep a byte order mark at each seam.
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(Some(TextLine { number: self.number, text, legacy, cut }))
    }

    /// Has `lines` read again, in order, before any others.
    pub fn put_back(&mut self, lines: Vec<TextLine>) {
        lines.into_iter().rev().for_each(|line| self.returned.push_front(line));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(bytes: &[u8], limit: usize) -> Vec<(u64, String, bool)> {
        let mut lines = Lines::new(Input::Bytes(bytes.into()).text(None).unwrap(), limit);
        std::iter::from_fn(|| lines.read().unwrap()).map(|l| (l.number, l.text, l.cut)).collect()
    }

    #[test]
    fn every_kind_of_line_end_counts_once() {
        let read = lines(b"a\r\nb\rc\n\r\ntoo long\nd", 3);
        let texts: Vec<_> = read.iter().map(|(_, text, _)| text.as_str()).collect();
        assert_eq!(texts, ["a", "b", "c", "", "too", "d"]);
        assert_eq!((read[4].2, read[5].0, read[5].2), (true, 6, false));
    }

    #[test]
    fn a_legacy_row_leaves_its_neighbours_alone() {
        let read = lines(b"\xef\xbb\xbfb\xc3\xbcro\n\x80 b\xfcro", 99);
        assert_eq!((read[0].1.as_str(), read[1].1.as_str()), ("büro", "€ büro"));
    }

    #[test]
    fn a_workbook_is_named_as_one() {
        let error = Input::Bytes(b"PK\x03\x04..".as_slice().into()).text(None).err().unwrap();
        assert!(error.detail.contains("Save it as CSV"));
    }
}
