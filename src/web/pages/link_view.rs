//! A link, with what pages say about it.

use jiff::Timestamp;

use crate::caller::Caller;
use crate::model::link::Link;
use crate::model::site::Site;
use crate::model::visit;

pub struct LinkView {
    pub link: Link,
    pub short_url: String,
    /// Empty for the default domain.
    pub domain: String,
    /// The badge that says why it does not redirect just now.
    pub closed: Option<&'static str>,
}

impl LinkView {
    pub fn new(link: Link, caller: &Caller, site: &Site) -> Self {
        let closed = visit::why_closed(&link, site, Timestamp::now());
        let closed = closed.map(|why| if link.is_purged() { "Purged" } else { why.label() });
        let domain = site.host(link.domain).unwrap_or_default().to_owned();
        Self { short_url: caller.base.short_url(site, &link), domain, closed, link }
    }

    /// As much of the target as a line has room for.
    pub fn brief_url(&self) -> &str {
        let url = self.link.url();
        url.get(..200).unwrap_or(url)
    }
}
