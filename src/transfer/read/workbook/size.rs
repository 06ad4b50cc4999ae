//! Refusing a workbook that would take too much memory, before the reader opens it.
//!
//! A workbook is a ZIP archive whose parts refer to each other, so a small file can stand for a
//! huge one.

use std::io::{self, BufRead, BufReader, Read};

use foldhash::HashMap;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::sheets::not_a_workbook;
use crate::error::{Error, Result};
use crate::transfer::read::input::{Input, unreadable};

/// The reader scans a number format once for each style that uses it.
const STYLES_BYTES: u64 = 1 << 20;
/// A cell or a shared text takes more than this.
const TEXT_BYTES: u64 = 16;
/// What the reader holds for a sheet or a hyperlink, apart from its texts.
const ENTRY_BYTES: u64 = 128;

pub fn check(input: &Input) -> Result<()> {
    let limit = input.limits().workbook_bytes;
    let mut archive = ZipArchive::new(BufReader::new(input.bytes()?)).map_err(not_a_workbook)?;
    // The sizes that an archive states may be false, so each part is unpacked and counted.
    let mut room = limit;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(not_a_workbook)?;
        let is_styles = part.name().to_ascii_lowercase().ends_with("styles.xml");
        let size = io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(not_a_workbook)?;
        room = room.checked_sub(size).ok_or_else(|| too_large(input))?;
        if is_styles && size > STYLES_BYTES {
            let mib = STYLES_BYTES >> 20;
            return Err(unreadable(format!(
                "This workbook's cell styles unpack to over {mib} MiB. Save its links as CSV."
            )));
        }
    }

    let mut copies =
        Copies { input, announced_texts: 0, entries: 0, relationships: HashMap::default() };
    for index in 0..archive.len() {
        copies.scan(BufReader::new(archive.by_index(index).map_err(not_a_workbook)?))?;
    }
    if copies.bytes() > limit { Err(too_large(input)) } else { Ok(()) }
}

pub fn too_large(input: &Input) -> Error {
    let mib = input.limits().workbook_bytes >> 20;
    unreadable(format!("This workbook unpacks to over {mib} MiB. Save its links as CSV."))
}

/// Memory that the reader takes on the workbook's word. It makes room for as many texts as are
/// announced, and copies a relationship into each sheet or hyperlink that has its ID.
struct Copies<'a> {
    input: &'a Input,
    announced_texts: u64,
    /// Sheets and hyperlinks.
    entries: u64,
    relationships: HashMap<Box<str>, Relationship>,
}

#[derive(Default)]
struct Relationship {
    bytes: u64,
    uses: u64,
}

impl Copies<'_> {
    /// A part that is not XML, such as a picture, ends at its first fault.
    fn scan(&mut self, part: impl BufRead) -> Result<()> {
        let mut xml = quick_xml::Reader::from_reader(part);
        xml.config_mut().check_end_names = false;
        let mut buffer = Vec::new();
        loop {
            buffer.clear();
            match xml.read_event_into(&mut buffer) {
                Ok(Event::Start(tag) | Event::Empty(tag)) => self.add(&tag)?,
                Ok(Event::Eof) | Err(_) => return Ok(()),
                Ok(_) => {}
            }
        }
    }

    fn add(&mut self, tag: &BytesStart<'_>) -> Result<()> {
        let name = tag.local_name().into_inner();
        if !["sst", "Relationship", "sheet", "hyperlink"].contains(&name) {
            return Ok(());
        }
        let most = self.input.limits().workbook_bytes / ENTRY_BYTES;
        self.entries += u64::from(name != "Relationship");
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(not_a_workbook)?;
            let value = &*attribute.value;
            match attribute.key.local_name().into_inner() {
                "uniqueCount" => {
                    self.announced_texts = self.announced_texts.max(value.parse().unwrap_or(0));
                }
                "Id" => {
                    let relationship = self.relationships.entry(value.into()).or_default();
                    relationship.bytes = relationship.bytes.max(tag.len() as u64);
                }
                "id" => self.relationships.entry(value.into()).or_default().uses += 1,
                _ => {}
            }
            if self.relationships.len() as u64 > most || self.entries > most {
                return Err(too_large(self.input));
            }
        }
        Ok(())
    }

    fn bytes(&self) -> u64 {
        let copied = self.relationships.values().map(|each| each.bytes * each.uses).sum();
        self.announced_texts.saturating_mul(TEXT_BYTES).max(copied)
    }
}
