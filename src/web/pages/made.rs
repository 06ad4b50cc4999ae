//! The link that was just made. Its page has an address, so a reload or Back shows it again.
//!
//! Anyone can write such an address. So it shows only links that the viewer could have made, and of
//! an anonymous one no more than its preview and QR code would.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::error::Result;
use crate::links::create::Shortened;
use crate::model::link::LinkId;
use crate::model::link::address::Address;
use crate::model::visit::{Closed, Decision};
use crate::model::visitor::Visitor;
use crate::visits::{Found, Intent};
use crate::web::extract::session::Viewer;
use crate::web::qr::{self, InlineQr};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MadeQuery {
    /// The key.
    made: String,
    /// Its domain.
    #[serde(skip_serializing_if = "String::is_empty")]
    on: String,
    /// Whether the URL had this link already.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    known: bool,
}

pub struct Made {
    pub short_url: String,
    pub key: String,
    pub domain: String,
    pub target: Option<String>,
    /// For those who may see the link.
    pub id: Option<LinkId>,
    pub is_capped: bool,
    pub qr: Option<InlineQr>,
    pub closed: Option<Closed>,
    is_known: bool,
}

impl MadeQuery {
    pub fn of(Shortened { link, is_new }: &Shortened, viewer: &Viewer) -> Self {
        let on = viewer.site.host(link.domain).unwrap_or_default().into();
        Self { made: link.key.to_string(), on, known: !is_new }
    }

    pub async fn find(self, app: &App, viewer: &Viewer) -> Result<Option<Made>> {
        let domain = viewer.caller.domain(&viewer.site, Some(&self.on))?;
        let Some(address) = Address::typed(domain, &self.made) else { return Ok(None) };
        let Some(Found { link, address, .. }) = app.visits.find(address).await? else {
            return Ok(None);
        };
        let is_seen = viewer.actor().sees_links_of(link.owner);
        if !is_seen && link.owner != viewer.actor().id().into() {
            return Ok(None);
        }
        let visit = app.visits.visit(&link, Visitor::default(), Intent::Look, Timestamp::now());
        let decision = visit.await?.decision;
        let shows_target = is_seen || matches!(decision, Decision::Redirect(_));
        let target = link.target.as_ref().filter(|_| shows_target);
        let short_url = viewer.caller.base.key_url(&viewer.site, domain, &address.key);
        Ok(Some(Made {
            qr: qr::inline(short_url.clone()).await,
            short_url,
            key: address.key.into(),
            domain: self.on,
            target: target.map(|target| link.options().as_typed(target.as_str()).into()),
            id: is_seen.then_some(link.id),
            is_capped: link.options().max_clicks.is_some(),
            closed: match decision {
                Decision::Closed(why) | Decision::Fallback { why, .. } => Some(why),
                Decision::Redirect(_) | Decision::Gate(_) => None,
            },
            is_known: self.known,
        }))
    }
}

impl Made {
    pub fn headline(&self) -> String {
        match self.closed {
            Some(why) => format!("Your short link is made, but {}", why.reason()),
            None if self.is_known => "This address has a short link already".into(),
            None => "Your short link is ready".into(),
        }
    }
}
