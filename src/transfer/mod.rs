//! Moving links in and out: reading other shorteners' files, importing them, and exporting ours.
//!
//! Both directions stream, so a file's size does not decide the memory that they take. Secrets
//! and the server's own settings pass only for the operator at the command line.

mod archive;
mod export;
mod import;
mod read;
mod record;
mod sheet;

pub use self::export::{Export, Format};
pub use self::import::{Destination, Event, Import, Options, Report};
pub use self::read::{DateOrder, Input, parse_encoding};
pub use self::sheet::{KEY_TABLE_HEADER, key_table_row};
