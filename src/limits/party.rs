//! Whose share of the node some work counts against.

use std::net::IpAddr;

use crate::model::account::UserId;
use crate::model::link::LinkId;
use crate::model::owner::OwnerId;

tokio::task_local! {
    static CURRENT: Party;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Party {
    /// Upkeep, shared batches and the command line. Each has few calls under way at once, so
    /// they wait in no lane.
    Node,
    User(UserId),
    /// A caller who is not logged in. For IPv6, their /64.
    Address(IpAddr),
    /// All visitors of one link, wherever they come from.
    Link(LinkId),
    /// The visitors of all links of one user or team.
    Owner(OwnerId),
}

impl Party {
    /// Whom the running task works for.
    pub fn current() -> Self {
        CURRENT.try_with(|party| *party).unwrap_or(Self::Node)
    }

    /// Makes this the current party while `work` runs.
    pub fn scope<Work: Future>(self, work: Work) -> impl Future<Output = Work::Output> {
        CURRENT.scope(self, work)
    }
}
