//! What an import prints while it runs: a bar, refused rows, and the table of generated keys.

use std::io::{self, BufWriter, Write};

use indicatif::{ProgressBar, ProgressStyle};

use crate::app::Fatal;
use crate::transfer::csv_output::{KEY_TABLE_HEADER, key_table_row};
use crate::transfer::import::report::ImportEvent;

/// Drawn on a terminal only.
pub fn bar(length: u64, unit: &str) -> Result<ProgressBar, Fatal> {
    let template = format!("{{wide_bar}} {{human_pos}}/{{human_len}} {unit}, {{eta}} left");
    Ok(ProgressBar::new(length).with_style(ProgressStyle::with_template(&template)?))
}

/// Holds back a batch's lines, so that the bar is cleared and drawn once for them all.
pub struct Progress {
    bar: ProgressBar,
    /// `None` until a row has come without a key.
    table: Option<Vec<u8>>,
    refusals: Vec<String>,
    failure: Option<io::Error>,
}

impl Progress {
    pub fn new(rows: u64) -> Result<Self, Fatal> {
        Ok(Self { bar: bar(rows, "rows")?, table: None, refusals: Vec::new(), failure: None })
    }

    /// Returns why the table of keys could not be written, if it could not.
    pub fn finish(mut self) -> Option<io::Error> {
        self.flush();
        self.bar.finish_and_clear();
        self.failure
    }

    pub fn show(&mut self, event: ImportEvent<'_>) {
        match event {
            ImportEvent::Progress { rows } => {
                self.flush();
                self.bar.set_position(rows);
            }
            ImportEvent::Refused { position, reason } => {
                self.refusals.push(format!("line {position}: {reason}"))
            }
            ImportEvent::Keyed { url, short_url } => match key_table_row(url, short_url) {
                Ok(row) => self.table.get_or_insert_with(|| KEY_TABLE_HEADER.into()).extend(row),
                Err(error) => self.failure = Some(io::Error::other(error)),
            },
        }
    }

    fn flush(&mut self) {
        let table = self.table.as_mut().map(std::mem::take).unwrap_or_default();
        let written = self.bar.suspend(|| {
            let mut stderr = BufWriter::new(io::stderr());
            let _ = self.refusals.drain(..).try_for_each(|line| writeln!(stderr, "{line}"));
            io::stdout().write_all(&table)
        });
        // A reader that has had enough, such as `head`, does not stop the import.
        if let Some(cause) = written.err().filter(|cause| cause.kind() != io::ErrorKind::BrokenPipe)
        {
            self.failure = Some(cause);
        }
    }
}
