//! How many wrong passwords a minute allows.

use std::hash::Hash;
use std::net::IpAddr;

use crate::error::Result;
use crate::limits::throttle::Throttle;

/// The limits on the guesses at one kind of subject: accounts, or links.
pub struct GuessLimits {
    by_subject_and_address: Throttle,
    by_address: Throttle,
    by_subject: Throttle,
}

impl GuessLimits {
    pub fn for_accounts() -> Self {
        Self {
            by_subject_and_address: throttle(5),
            by_address: throttle(30),
            // Higher, so that one address cannot lock the rightful user out.
            by_subject: throttle(60),
        }
    }

    /// A link's password is typed by many people, and a whole office may share one address.
    pub fn for_links() -> Self {
        Self {
            by_subject_and_address: throttle(15),
            by_address: throttle(30),
            by_subject: throttle(180),
        }
    }

    pub fn check(&self, subject: impl Hash + Copy, address: IpAddr) -> Result<()> {
        self.by_subject_and_address.check((subject, address))?;
        self.by_address.check(address)?;
        self.by_subject.check(subject)
    }

    pub fn count_wrong(&self, subject: impl Hash + Copy, address: IpAddr) {
        self.by_subject_and_address.count((subject, address));
        self.by_address.count(address);
        self.by_subject.count(subject);
    }
}

/// The one limit for a browser that has logged in to the account before.
pub fn for_known_browsers() -> Throttle {
    throttle(5)
}

fn throttle(limit: u32) -> Throttle {
    Throttle::per_minute(limit, "wrong passwords")
}
