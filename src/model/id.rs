//! The ID schemes, and the counters that keep their IDs from repeating.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantNames};

#[derive(
    Debug, Clone, Copy, PartialEq, Deserialize, Display, EnumString, IntoStaticStr, VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scheme {
    Snowflake,
    Snowflake64,
    Segment,
    Daily,
}

/// The ID that a link's first key was made from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GeneratedId {
    pub scheme: Scheme,
    pub id: i64,
}

/// Every counter, for moving to another database. The serialised shapes from here on are part of
/// the export format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Counters {
    pub restored_at: i64,
    pub workers: Vec<WorkerMark>,
    pub segments: Vec<SegmentTag>,
    pub daily: DailyMark,
}

/// The last tick that a Snowflake worker may have used.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WorkerMark {
    pub scheme: String,
    pub worker: i64,
    pub high_water: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SegmentTag {
    pub tag: String,
    pub max_id: i64,
    pub step: i64,
    pub description: String,
}

/// How much of the sequence of a day since 1970 is spent.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct DailyMark {
    pub day: i64,
    pub reserved: i64,
}
