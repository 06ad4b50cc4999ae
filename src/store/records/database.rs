//! The database as a whole: how it is opened, what identifies it, and what it forgets.

/// Whether a missing SQLite file is made or reported.
#[derive(Clone, Copy, PartialEq)]
pub enum IfMissing {
    Create,
    Fail,
}

pub struct PoolUse {
    pub open: usize,
    pub idle: usize,
}

/// What identifies one deployment.
#[derive(Debug, Clone)]
pub struct Install {
    pub id: String,
    pub key_secret: String,
}

/// What is past the time for which it is kept.
#[derive(Debug, Clone, Copy)]
pub enum Expired {
    Events,
    /// Those that are in no trail.
    FeedEvents,
    AnonymousMakers,
    MovedLinks,
}
