//! Clicks as they are batched, stored and added up. The serialised shapes here are storage formats.

pub mod combination;
pub mod counts;
pub mod day;
pub mod filter;
pub mod parcel;
pub mod report;
pub mod source;
pub mod targets;

use std::ops::{Index, IndexMut};

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use strum::{EnumCount, IntoStaticStr, VariantArray};

pub use super::agent::{OTHER, UNKNOWN};
use super::link::LinkId;
use super::owner::OwnerId;

/// Every time zone in use is a whole number of quarter hours from UTC.
pub const QUARTER_SECONDS: i64 = 900;
pub const QUARTERS_A_DAY: i64 = 96;

pub const DIRECT: &str = "direct";
/// In place of a name that there was no room for. Sums show it as "other", but it is kept apart
/// from that real name, since a filter can judge only the real one.
pub const FOLDED: &str = "";

/// What is kept of a visitor. The order is stored.
#[derive(Debug, Clone, Copy, PartialEq, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Dimension {
    Referrer,
    Country,
    Browser,
    System,
    Device,
}

/// One value for each dimension.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ByDimension<T>([T; Dimension::COUNT]);

impl<T> ByDimension<T> {
    pub fn from_fn(mut value: impl FnMut(Dimension) -> T) -> Self {
        Self(std::array::from_fn(|index| value(Dimension::VARIANTS[index])))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Dimension, &T)> {
        Dimension::VARIANTS.iter().copied().zip(&self.0)
    }

    pub fn take(&mut self, dimension: Dimension) -> T
    where
        T: Default,
    {
        std::mem::take(&mut self[dimension])
    }
}

impl<T> Index<Dimension> for ByDimension<T> {
    type Output = T;

    fn index(&self, dimension: Dimension) -> &T {
        &self.0[dimension as usize]
    }
}

impl<T> IndexMut<Dimension> for ByDimension<T> {
    fn index_mut(&mut self, dimension: Dimension) -> &mut T {
        &mut self.0[dimension as usize]
    }
}

/// All that is kept of whoever clicked. `None` is a bot, of which nothing is kept.
pub type VisitorProfile = Option<ByDimension<CompactString>>;

/// What a stored row counts the clicks of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    Link(LinkId),
    Owner(OwnerId),
    Everyone,
}

/// The time that a stored row covers, by its first quarter hour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Period {
    Quarter(i64),
    /// A day in UTC.
    Day(i64),
}

impl Period {
    pub fn day_of(quarter: i64) -> Self {
        Self::Day(day_start(quarter))
    }
}

/// The first quarter hour of the UTC day that holds `quarter`.
pub fn day_start(quarter: i64) -> i64 {
    quarter - quarter.rem_euclid(QUARTERS_A_DAY)
}
