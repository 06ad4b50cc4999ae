//! Results on stdout.

use std::io::Write;

use crate::app::Fatal;

/// Unlike `println!`, does not panic when the reader of a pipe has had enough.
pub fn print(line: impl std::fmt::Display) -> Result<(), Fatal> {
    match std::io::stdout().write_all(format!("{line}\n").as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
