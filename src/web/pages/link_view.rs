//! A link, with what pages say about it.

use jiff::Timestamp;

use crate::access::{Actor, Permission};
use crate::app::App;
use crate::caller::Caller;
use crate::error::Result;
use crate::model::link::Link;
use crate::model::owner::{Maker, Owner, OwnerNames};
use crate::model::site::Site;
use crate::model::visit;
use crate::web::extract::notice::Notice;

pub struct LinkView {
    pub link: Link,
    pub short_url: String,
    /// Empty for the default domain.
    pub domain: String,
    /// The badge that says why it does not redirect just now.
    pub closed: Option<&'static str>,
    /// The blocked host that stops it.
    pub block: Option<String>,
    pub is_editable: bool,
    /// This and `maker` are filled in by `named`.
    pub owner: Option<Owner>,
    pub maker: Option<MakerView>,
}

pub struct MakerView {
    pub label: String,
    /// For the list's filter `created_by`.
    pub filter: String,
}

/// Announces an edit, with a warning if `link` does not redirect after it.
pub fn notice(text: &str, link: &Link, site: &Site) -> Notice {
    let Some(why) = visit::why_closed(link, site, Timestamp::now()) else {
        return Notice::done(text);
    };
    let state = if why.falls_back() && link.options.fallback_url.is_some() {
        "It leads to its fallback now"
    } else {
        "It does not redirect now"
    };
    Notice::warning(format!("{text} {state}, because {}.", why.reason()))
}

impl LinkView {
    pub fn new(link: Link, caller: &Caller, site: &Site) -> Self {
        let closed = visit::why_closed(&link, site, Timestamp::now());
        let closed = closed.map(|why| if link.is_purged() { "Purged" } else { why.label() });
        let domain = site.host(link.domain).unwrap_or_default().to_owned();
        let is_editable = caller.actor.editable_id(link.ownership()).is_ok();
        let short_url = caller.base.short_url(site, &link);
        let block = site.block_on_any(link.targets()).map(Into::into);
        Self { short_url, domain, closed, block, is_editable, owner: None, maker: None, link }
    }

    pub fn named(self, names: &OwnerNames, actor: &Actor) -> Self {
        let maker = match self.link.maker {
            Maker::Anonymous(pseudonym) if actor.may(Permission::ReachAllLinks) => {
                Some(MakerView {
                    label: format!("anonymous {}", pseudonym.brief()),
                    filter: pseudonym.to_string(),
                })
            }
            maker => {
                names.maker(maker).map(|name| MakerView { label: name.into(), filter: name.into() })
            }
        };
        Self { owner: names.get(self.link.owner).cloned(), maker, ..self }
    }

    /// For a page about one link. Someone's own link that they made themselves names nobody.
    pub async fn for_heading(app: &App, link: &Link, caller: &Caller) -> Result<Self> {
        let view = Self::new(link.clone(), caller, &app.site.current());
        let user = caller.actor.id();
        if link.owner == user.into() && link.maker == Maker::User(user) {
            return Ok(view);
        }
        Ok(view.named(&app.teams.names_in(&caller.actor, [link]).await?, &caller.actor))
    }

    /// As much of the target as a line has room for.
    pub fn brief_url(&self) -> String {
        self.link.typed_url().chars().take(200).collect()
    }
}
