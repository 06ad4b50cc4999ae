//! The options that decide how, when and to whom a link redirects.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result, quoted};

/// The largest whole number that every JSON reader holds exactly.
pub const MAX_CLICKS: i64 = (1 << 53) - 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub redirect_status: RedirectStatus,
    pub starts_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
    pub max_clicks: Option<i64>,
    pub password_hash: Option<String>,
    pub forward_query: bool,
    pub disabled: bool,
}

impl Rules {
    pub fn closed(&self, now: Timestamp) -> Option<Error> {
        if self.disabled {
            Some(Error::new(Code::Disabled, "This link has been turned off."))
        } else if self.expires_at.is_some_and(|end| end <= now) {
            Some(Error::new(Code::Expired, "This link was only open for a time, which is over."))
        } else if self.starts_at.is_some_and(|start| now < start) {
            Some(Error::new(Code::NotStarted, "This link opens later. Please come back then."))
        } else {
            None
        }
    }

    /// Whether the target is only for those who give a password or use a click.
    pub fn guards_target(&self) -> bool {
        self.max_clicks.is_some() || self.password_hash.is_some()
    }

    pub fn check(&self) -> Result<()> {
        if self.max_clicks.is_some_and(|most| !(1..=MAX_CLICKS).contains(&most)) {
            let detail = format!("The click cap is a whole number from 1 to {MAX_CLICKS}.");
            return Err(Error::invalid("max_clicks", detail));
        }
        match (self.starts_at, self.expires_at) {
            (Some(start), Some(end)) if end <= start => {
                Err(Error::invalid("expires_at", "The expiry has to be after the start."))
            }
            _ => Ok(()),
        }
    }
}

pub fn used_up() -> Error {
    Error::new(Code::UsedUp, "This link could be opened a set number of times, and has been.")
}

/// An RFC 3339 time, to the millisecond that is stored.
pub fn parse_time(text: &str, field: &'static str) -> Result<Timestamp> {
    let time = text.parse::<Timestamp>().ok().filter(|time| time.as_second() >= 0);
    time.map(|time| super::from_millis(time.as_millisecond())).ok_or_else(|| {
        let detail = format!(
            "{field} needs a time from 1970 on with its zone, like 2027-03-04T10:20:30Z, not {}.",
            quoted(text)
        );
        Error::invalid(field, detail)
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "i64", into = "i64")]
pub struct RedirectStatus(u16);

impl RedirectStatus {
    pub fn code(self) -> u16 {
        self.0
    }
}

impl Default for RedirectStatus {
    fn default() -> Self {
        Self(301)
    }
}

impl TryFrom<i64> for RedirectStatus {
    type Error = Error;

    fn try_from(status: i64) -> Result<Self> {
        match u16::try_from(status) {
            Ok(status @ (301 | 302 | 307 | 308)) => Ok(Self(status)),
            _ => Err(Error::invalid(
                "redirect_status",
                format!("The redirect status is 301, 302, 307 or 308, not {status}."),
            )),
        }
    }
}

impl From<RedirectStatus> for i64 {
    fn from(status: RedirectStatus) -> Self {
        status.0.into()
    }
}
