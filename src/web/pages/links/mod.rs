//! The dashboard's pages about links.

pub mod detail;
pub mod list;

use jiff::Timestamp;

use crate::error::{Code, Error, Result};
use crate::link::site::Site;
use crate::link::{Link, LinkId};
use crate::shortener::{Caller, Which};
use crate::web::request::Request;

/// A link, with what pages say about it.
pub struct Shown {
    pub link: Link,
    pub short_url: String,
    /// Empty for the default domain.
    pub domain: String,
    /// Why it does not redirect just now.
    pub closed: Option<&'static str>,
}

impl Shown {
    pub fn new(link: Link, caller: &Caller, site: &Site) -> Self {
        let closed = match link.closed(Timestamp::now()).map(|closed| closed.code) {
            _ if link.purged => Some("Purged"),
            Some(Code::Deleted) => Some("Deleted"),
            _ if site.block_on(&link.url).is_some() => Some("Blocked"),
            Some(Code::Expired) => Some("Expired"),
            Some(Code::UsedUp) => Some("Used up"),
            Some(Code::NotStarted) => Some("Scheduled"),
            Some(_) => Some("Disabled"),
            None => None,
        };
        let domain = site.host(link.domain).unwrap_or_default().to_owned();
        Self { short_url: caller.base.short_url(site, &link), domain, closed, link }
    }

    /// As much of the target as a line has room for.
    pub fn brief_url(&self) -> &str {
        self.link.url.get(..200).unwrap_or(&self.link.url)
    }
}

/// The link that a page's address is about.
pub fn which(request: &Request) -> Result<Which<'static>> {
    let id = request.param.parse().map_err(|_| Error::not_found("You have no such link."))?;
    Ok(Which::Id(LinkId(id)))
}
