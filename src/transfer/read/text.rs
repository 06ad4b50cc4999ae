//! From a file's bytes to text, in one encoding for the whole file.

use std::io::{BufReader, Read, Seek, SeekFrom};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::input::{Input, ReadSeek, read_failed, read_up_to, unreadable};
use crate::error::{Error, Result, quoted};

const CHUNK: u16 = u16::MAX;
/// The detector is slow, so it sees only so many chunks from the first that is not ASCII.
const DETECTED_CHUNKS: usize = 16;

const NOT_TEXT: [(&[u8], &str); 6] = [
    (b"\xd0\xcf\x11\xe0", "an old or encrypted Excel workbook. Save it as xlsx or CSV"),
    (b"\x1f\x8b", "compressed with gzip. Unpack it first"),
    (b"SQLite format 3\0", "an SQLite database. Export its links first"),
    (b"%PDF-", "a PDF. Export the links as CSV"),
    (b"\xff\xfe\0\0", "in UTF-32. Save it as UTF-8"),
    (b"\0\0\xfe\xff", "in UTF-32. Save it as UTF-8"),
];

pub type Text = BufReader<Box<dyn Read>>;

/// A file in which every byte is valid in its encoding.
pub struct TextFile {
    pub input: Input,
    pub encoding: &'static Encoding,
    /// Past the byte order mark.
    start: u64,
}

impl TextFile {
    pub fn open(input: Input, given: Option<&'static Encoding>) -> Result<Self> {
        let head = read_up_to(input.bytes()?, 1024)?;
        if let Some((_, what)) = NOT_TEXT.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Err(unreadable(format!("This file is {what}.")));
        }
        let (marked, start) = Encoding::for_bom(&head).unzip();
        let encoding = match given.or(marked).or_else(|| unmarked_utf16(&head)) {
            Some(encoding) => encoding,
            None => detect(&input)?,
        };
        let file = Self { input, encoding, start: start.unwrap_or(0) as u64 };
        file.check_is_text()?;
        file.check_every_byte()?;
        Ok(file)
    }

    fn bytes(&self) -> Result<Box<dyn ReadSeek>> {
        let mut bytes = self.input.bytes()?;
        bytes.seek(SeekFrom::Start(self.start)).map_err(read_failed)?;
        Ok(bytes)
    }

    /// The file from its start, in UTF-8.
    pub fn text(&self) -> Result<Text> {
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(self.encoding))
            .bom_sniffing(false)
            .build(self.bytes()?);
        Ok(BufReader::with_capacity(CHUNK.into(), Box::new(decoded)))
    }

    /// Most legacy encodings give a character for any byte, so an image would pass as valid.
    fn check_is_text(&self) -> Result<()> {
        let head = read_up_to(self.text()?, 1024)?;
        let is_control = |byte: &&u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        // Some programs pad a file with zeros.
        let head = head.iter().rev().skip_while(|byte| **byte == 0);
        if head.clone().filter(is_control).count() > 2 + head.count() / 50 {
            return Err(wrong_encoding(format!(
                "This file is not text: read as {}, it is full of control characters. Export the \
                 links as CSV or, if it is text, name its encoding.",
                self.encoding.name()
            )));
        }
        Ok(())
    }

    /// The decoder would put U+FFFD in place of a wrong byte, and a key would be stored with it.
    fn check_every_byte(&self) -> Result<()> {
        let mut bytes = self.bytes()?;
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        // No byte becomes more than three.
        let mut text = String::with_capacity(4 * usize::from(CHUNK));
        let mut line = 1;
        loop {
            let chunk = read_up_to(&mut bytes, CHUNK.into())?;
            text.clear();
            let (outcome, _) =
                decoder.decode_to_string_without_replacement(&chunk, &mut text, chunk.is_empty());
            line += memchr::memchr_iter(b'\n', text.as_bytes()).count();
            if outcome != DecoderResult::InputEmpty {
                return Err(wrong_encoding(format!(
                    "Line {line} is not valid {}. Name the file's encoding, or save all of it as \
                     UTF-8.",
                    self.encoding.name()
                )));
            }
            if chunk.is_empty() {
                return Ok(());
            }
        }
    }
}

fn wrong_encoding(detail: String) -> Error {
    Error::invalid("encoding", detail).for_example("windows-1252")
}

/// The detector does not know UTF-16. In that, every other byte of a URL is zero.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let zeros = |from| head.iter().skip(from).step_by(2).filter(|&&byte| byte == 0).count();
    match (zeros(0), zeros(1)) {
        (_, odd) if odd > head.len() / 4 => Some(UTF_16LE),
        (even, _) if even > head.len() / 4 => Some(UTF_16BE),
        _ => None,
    }
}

fn detect(input: &Input) -> Result<&'static Encoding> {
    let mut bytes = input.bytes()?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut chunks = 0;
    while chunks < DETECTED_CHUNKS {
        let chunk = read_up_to(&mut bytes, CHUNK.into())?;
        chunks += usize::from(detector.feed(&chunk, chunk.is_empty()));
        if chunk.is_empty() {
            break;
        }
    }
    // Without a Western hint, a lone £ or ï is taken for a letter of another script.
    Ok(detector.guess(Some(b"uk"), Utf8Detection::Allow))
}

pub fn parse_encoding(name: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
        let detail = format!("{} is not an encoding like windows-1251 or shift_jis.", quoted(name));
        Error::invalid("encoding", detail)
    })
}
