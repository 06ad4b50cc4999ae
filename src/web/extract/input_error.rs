//! Serde's complaints, in a caller's words and not Rust's.

use std::fmt::Display;

use serde_path_to_error::Segment;

use crate::error::{Code, Error, reworded};

/// A value of the wrong name or type in `place`, such as the query string.
pub fn input_error(place: &str, error: &serde_path_to_error::Error<impl Display>) -> Error {
    // Serde repeats the offending value, however long it is.
    const SHOWN: usize = 400;
    let text = reworded(error);
    let cut = text.floor_char_boundary(SHOWN);
    let end = if cut < text.len() { "…" } else { "." };
    let refusal = Error::new(Code::InvalidField, format!("In the {place}: {}{end}", &text[..cut]));
    match error.path().iter().next() {
        Some(Segment::Map { key }) if key.len() <= SHOWN => refusal.at(key.clone()),
        _ => refusal,
    }
}
