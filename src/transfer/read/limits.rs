//! How much a file may hold. docs/migrating.md states each of these.
//!
//! An upload gets less where it shares a server's memory and its database with everyone else.

/// Room for the longest target several times over.
pub const ROW_BYTES: usize = 256 << 10;
/// Each is a menu in the preview.
pub const COLUMNS: usize = 200;

pub struct Limits {
    /// One link with years of busy click history is one line of an export.
    pub export_line_bytes: usize,
    /// A link is stored in one transaction.
    pub quarters_of_a_link: usize,
    /// For its files unpacked, and again for the text of its cells.
    pub workbook_bytes: u64,
    /// What to do about a row of an export that is past these.
    pub advice: &'static str,
}

pub const COMMAND: Limits = Limits {
    export_line_bytes: 1024 << 20,
    quarters_of_a_link: usize::MAX,
    workbook_bytes: 64 << 20,
    advice: "",
};

pub const UPLOAD: Limits = Limits {
    export_line_bytes: 1 << 20,
    quarters_of_a_link: 5000,
    workbook_bytes: 16 << 20,
    advice: " Import this link with “snowlink import”.",
};
