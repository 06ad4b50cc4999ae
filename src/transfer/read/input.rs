//! The bytes of a file, which are read more than once: first to judge it as a whole.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::sync::Arc;

use super::limits::{self, Limits};
use crate::error::{Error, Result};

pub enum Input {
    File(Arc<File>),
    Upload(Arc<[u8]>),
}

pub trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

impl Input {
    /// From the start. A file has one position, so this ends any earlier reader's use of it.
    pub(super) fn bytes(&self) -> Result<Box<dyn ReadSeek>> {
        let mut bytes: Box<dyn ReadSeek> = match self {
            Self::File(file) => Box::new(Arc::clone(file)),
            Self::Upload(bytes) => Box::new(Cursor::new(Arc::clone(bytes))),
        };
        bytes.rewind().map_err(read_failed)?;
        Ok(bytes)
    }

    pub(super) fn limits(&self) -> &'static Limits {
        match self {
            Self::File(_) => &limits::COMMAND,
            Self::Upload(_) => &limits::UPLOAD,
        }
    }
}

/// The next `most` bytes, or all that are left.
pub fn read_up_to(reader: impl Read, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(most).read_to_end(&mut bytes).map_err(read_failed)?;
    Ok(bytes)
}

pub fn unreadable(detail: impl Into<Cow<'static, str>>) -> Error {
    Error::invalid("file", detail)
}

pub fn read_failed(cause: io::Error) -> Error {
    unreadable(format!("The file cannot be read: {cause}."))
}
