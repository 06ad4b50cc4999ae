//! The queries. This folder is compiled twice, under `store::sqlite` and `store::postgres`, and
//! `dialect` is whichever of the two it finds itself in.
//!
//! Transactions are begun and ended by the caller, as `queries.rs` says. Rows that two
//! transactions may both write are written in sorted order.

pub mod abuse;
pub mod archive;
mod backlog;
mod beneath;
pub mod caps;
mod changes;
pub mod claims;
mod combinations;
mod composite_key;
mod count_rows;
mod counts;
pub mod credentials;
pub mod credits;
pub mod deliveries;
pub mod digests;
pub mod edit;
pub mod erase;
pub mod events;
pub mod expiry;
pub mod external_ids;
pub mod feed;
mod feed_events;
mod filter;
pub mod identities;
pub mod ids;
pub mod imports;
pub mod insert;
pub mod install;
pub mod keyed_calls;
pub mod link_clicks;
pub mod link_count;
pub mod links;
pub mod listing;
pub mod lookup;
pub mod merge;
pub mod misses;
pub mod moves;
pub mod owners;
pub mod parcels;
pub mod past;
pub mod path_claims;
pub mod poll;
mod prelude;
pub mod principals;
mod quarters;
mod raw;
pub mod receipts;
mod reclaim;
pub mod reports;
pub mod sending;
pub mod shares;
pub mod similar;
pub mod site;
pub mod skeletons;
pub mod stretch;
mod subjects;
pub mod tags;
pub mod teams;
pub mod top_links;
pub mod undo;
pub mod users;
pub mod webhooks;
pub mod words;
