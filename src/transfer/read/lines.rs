//! Numbered lines, whichever way they end. None is held past its limit.

use std::io::BufRead;

use super::input::{read_failed, unreadable};
use super::text::{Text, TextFile};
use crate::error::{Error, Result};

pub struct TextLine {
    pub number: u64,
    pub text: String,
    /// It was longer than the limit, and `text` is only its start.
    pub is_cut: bool,
}

impl TextLine {
    /// Blank, or the fence around a file that was copied from a chat.
    pub fn is_filler(&self) -> bool {
        let text = self.text.trim_matches(|c: char| c.is_whitespace() || c.is_control());
        text.is_empty() || text.starts_with("```")
    }
}

pub struct Lines {
    text: Text,
    limit: usize,
    number: u64,
    after_cr: bool,
}

impl Lines {
    pub fn open(file: &TextFile, limit: usize) -> Result<Self> {
        Ok(Self { text: file.text()?, limit, number: 0, after_cr: false })
    }

    /// The next line that is no filler.
    pub fn read_filled(&mut self) -> Result<Option<TextLine>> {
        loop {
            match self.read()? {
                Some(line) if line.is_filler() && !line.is_cut => {}
                line => return Ok(line),
            }
        }
    }

    pub fn read(&mut self) -> Result<Option<TextLine>> {
        let mut bytes = Vec::new();
        let mut is_cut = false;
        loop {
            let buffer = self.text.fill_buf().map_err(read_failed)?;
            if std::mem::take(&mut self.after_cr) && buffer.first() == Some(&b'\n') {
                self.text.consume(1);
                continue;
            }
            if buffer.is_empty() && bytes.is_empty() {
                return Ok(None);
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            let kept = length.min(self.limit - bytes.len());
            is_cut |= kept < length;
            bytes.extend_from_slice(&buffer[..kept]);
            self.after_cr = buffer.get(length) == Some(&b'\r');
            self.text.consume(length + usize::from(end.is_some()));
            if end.is_some() || length == 0 {
                break;
            }
        }
        self.number += 1;
        // Only a line that was cut can end inside a character.
        let mut text = String::from_utf8(bytes)
            .unwrap_or_else(|cut| String::from_utf8_lossy(cut.as_bytes()).into_owned());
        // Files that were joined with `cat` keep a byte order mark at each seam.
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(Some(TextLine { number: self.number, text, is_cut }))
    }
}

pub fn row_too_long(limit: usize) -> Error {
    unreadable(format!("This row is over {} KiB long.", limit >> 10))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transfer::read::Input;

    #[test]
    fn every_kind_of_line_end_counts_once() {
        let input = Input::Upload(b"a\r\nb\rc\n\r\ntoo long\nd".as_slice().into());
        let mut lines = Lines::open(&TextFile::open(input, None).unwrap(), 3).unwrap();
        let read: Vec<_> = std::iter::from_fn(|| lines.read().unwrap()).collect();
        let texts: Vec<_> = read.iter().map(|line| line.text.as_str()).collect();
        assert_eq!(texts, ["a", "b", "c", "", "too", "d"]);
        assert_eq!((read[4].is_cut, read[5].number, read[5].is_cut), (true, 6, false));
    }
}
