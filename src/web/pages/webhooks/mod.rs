//! Webhooks and the feed, under Settings.

pub mod deliveries;
pub mod list;
