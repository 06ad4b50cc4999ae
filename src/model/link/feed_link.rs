//! How a stored event names a link for the feed. The serialised shape is a storage format.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::address::Address;
use crate::model::site::DomainId;

/// Its domain and shown key at the time, and perhaps its new clicks.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FeedLink(
    i64,
    CompactString,
    #[serde(default, skip_serializing_if = "Option::is_none")] Option<i64>,
);

impl FeedLink {
    pub fn new(domain: DomainId, key: &str) -> Self {
        Self(domain.0, key.into(), None)
    }

    pub fn with_clicks(self, clicks: i64) -> Self {
        Self(self.0, self.1, Some(clicks))
    }

    pub fn address(&self) -> Address {
        Address::new(DomainId(self.0), &self.1)
    }

    pub fn clicks(&self) -> Option<i64> {
        self.2
    }
}
