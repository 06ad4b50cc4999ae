//! Results on stdout, and questions on a terminal.

use std::io::{IsTerminal, Write};

use crate::app::Fatal;

/// Unlike `println!`, does not panic when the reader of a pipe has had enough.
pub fn print(line: impl std::fmt::Display) -> Result<(), Fatal> {
    match std::io::stdout().write_all(format!("{line}\n").as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// A script is not asked, and gets a yes.
pub fn confirm(question: &str) -> Result<bool, Fatal> {
    if !std::io::stdin().is_terminal() {
        return Ok(true);
    }
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}
