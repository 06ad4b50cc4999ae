//! Watching what the JSON parser reads, for each item's line and to bound its size.
//!
//! The parser takes one byte at a time, so both are exact.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use crate::transfer::read::limits::ROW_BYTES;

pub struct Meter {
    line: Cell<u64>,
    /// The bytes of the item that is being read.
    pub item_bytes: Cell<usize>,
}

impl Meter {
    pub fn from_line(line: u64) -> Self {
        Self { line: line.into(), item_bytes: 0.into() }
    }

    pub fn line(&self) -> u64 {
        self.line.get()
    }
}

pub struct Metered<'a, R> {
    text: R,
    pub meter: &'a Meter,
    previous: u8,
}

impl<'a, R: BufRead> Metered<'a, R> {
    pub fn new(text: R, meter: &'a Meter) -> Self {
        Self { text, meter, previous: 0 }
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        Ok(self.text.fill_buf()?.first().copied())
    }

    fn pass(&mut self, byte: u8) {
        self.text.consume(1);
        if byte == b'\r' || byte == b'\n' && self.previous != b'\r' {
            self.meter.line.set(self.meter.line() + 1);
        }
        self.previous = byte;
    }

    /// Passes what may stand between top-level values: space, a comma, a `//` comment, or the fence
    /// around a file that was copied from a chat. Says whether a value follows.
    pub fn skip_to_value(&mut self) -> io::Result<bool> {
        self.meter.item_bytes.set(0);
        let mut is_in_remark = false;
        while let Some(byte) = self.peek()? {
            match byte {
                b'\r' | b'\n' => is_in_remark = false,
                b'/' | b'`' => is_in_remark = true,
                b' ' | b'\t' | b',' => {}
                _ if is_in_remark => {}
                _ => return Ok(true),
            }
            self.pass(byte);
        }
        Ok(false)
    }
}

impl<R: BufRead> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (Some(byte), Some(first)) = (self.peek()?, buffer.first_mut()) else { return Ok(0) };
        let item_bytes = self.meter.item_bytes.get() + 1;
        if item_bytes > ROW_BYTES {
            return Err(io::Error::other(format!("an item is over {} KiB long", ROW_BYTES >> 10)));
        }
        self.meter.item_bytes.set(item_bytes);
        self.pass(byte);
        *first = byte;
        Ok(1)
    }
}
