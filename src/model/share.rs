//! A share: the stats of a link or a tag, at an address that needs no login.

use jiff::Timestamp;
use serde::Deserialize;

use super::account::UserId;
use super::link::LinkId;
use super::link::address::Address;
use super::owner::OwnerId;

pub const MAX_SHARES: i64 = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct ShareId(pub i64);

#[derive(Debug, Clone, PartialEq)]
pub enum ShareSubject {
    Link(LinkId),
    /// The links of the share's owner that carry it.
    Tag(String),
}

#[derive(Debug, Clone)]
pub struct ShareDraft {
    /// The unguessable part of its address.
    pub secret: String,
    /// It works only while this user may edit the links of `owner`.
    pub maker: UserId,
    pub owner: OwnerId,
    pub subject: ShareSubject,
    /// Whom it is for. Its readers do not see that.
    pub name: Option<String>,
    /// The name of the time zone that it is shown in, so that all who have it see the same days.
    pub zone: String,
}

#[derive(Debug, Clone)]
pub struct Share {
    pub id: ShareId,
    pub created_at: Timestamp,
    pub terms: ShareDraft,
    /// The shown key of a shared link.
    pub address: Option<Address>,
}

impl Share {
    /// Its page, below the server's base.
    pub fn path(&self) -> String {
        format!("/-/shared/{}", self.terms.secret)
    }

    pub fn tag(&self) -> Option<&str> {
        match &self.terms.subject {
            ShareSubject::Tag(tag) => Some(tag),
            ShareSubject::Link(_) => None,
        }
    }
}
