//! What a visitor brings along, as far as it can decide where a link leads.

use compact_str::CompactString;

use super::agent::Agent;
use super::country::Country;

/// By default a bot of which nothing is known.
#[derive(Debug, Clone, Default)]
pub struct Visitor<'a> {
    /// The visit's query string, as it was sent.
    pub query: &'a str,
    /// What follows a key that forwards paths and its slash, as it was sent.
    pub rest: &'a str,
    pub agent: Agent,
    pub country: Option<Country>,
    /// The one that they prefer most.
    pub language: Option<CompactString>,
    /// From 0 to 99. Without one, a split leaves them to the link's own target.
    pub bucket: Option<u8>,
    pub gave_password: bool,
    /// Whether this visit has been charged against the link's click cap.
    pub used_click: bool,
    /// Whether SQL has said that the cap has no click left.
    pub found_used_up: bool,
}
