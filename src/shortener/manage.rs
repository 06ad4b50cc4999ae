//! Listing, reading and changing links. A user reaches only their own; an admin reaches all.
//!
//! Another user's link is "not found", exactly like one that does not exist.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Caller, Fields, Shortener};
use crate::error::{Code, Error, Result, quoted};
use crate::link::edit::Edit;
use crate::link::listing::{Cursor, Listing, Page, Sort};
use crate::link::route::Address;
use crate::link::target::Target;
use crate::link::user::Actor;
use crate::link::words::Search;
use crate::link::{Link, LinkId, PastTarget, key, label};

pub const MAX_BULK: usize = 1000;
const DEFAULT_PAGE: u16 = 50;
const MAX_PAGE: u16 = 1000;

/// How a caller names a link.
#[derive(Debug, Clone, Copy)]
pub enum Which<'a> {
    Id(LinkId),
    Key { key: &'a str, domain: Option<&'a str> },
}

#[derive(Debug, Clone, Default, Deserialize, Serialize, utoipa::IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// Words that each have to start a word of the key, an alias, the target or the title.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub q: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tag: String,
    #[param(inline)]
    pub sort: Option<Sort>,
    /// List the deleted links that can be restored, in place of the live ones.
    pub deleted: Option<bool>,
    /// 50 if absent.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u16>,
    /// The `next_cursor` of the page before.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cursor: String,
}

impl Shortener {
    pub async fn list(&self, caller: &Caller, filter: &Filter) -> Result<Page> {
        let owner = caller.actor.scope()?;
        let limit = filter.limit.unwrap_or(DEFAULT_PAGE);
        if !(1..=MAX_PAGE).contains(&limit) {
            return Err(Error::invalid("limit", format!("limit is from 1 to {MAX_PAGE}.")));
        }
        let listing = Listing {
            owner,
            search: Search::parse(&self.without_own_base(caller, &filter.q)),
            tag: label::tag(&filter.tag, "tag")?,
            deleted: filter.deleted.unwrap_or_default(),
            sort: filter.sort.unwrap_or_default(),
            after: (!filter.cursor.is_empty())
                .then(|| Cursor::parse(&filter.cursor))
                .transpose()?,
            limit,
        };
        self.store.list_links(listing).await
    }

    /// Someone who searches for a short URL means its key.
    fn without_own_base(&self, caller: &Caller, text: &str) -> String {
        let target = Target::parse(text, &[]).ok();
        let url = target.as_ref().map(Target::url);
        let own = url.filter(|url| caller.base.is_short_link(&self.site(), &caller.host, url));
        let key = own.and_then(|url| key::from_path(caller.base.strip(url.path())?));
        key.map_or_else(|| text.into(), Into::into)
    }

    pub async fn tags(&self, actor: Actor) -> Result<Vec<String>> {
        self.store.tags(actor.scope()?).await
    }

    /// Deleted links included.
    pub async fn link(&self, caller: &Caller, which: Which<'_>) -> Result<Link> {
        caller.actor.require_login()?;
        let link = match which {
            Which::Id(id) => self.store.link_by_id(id).await?,
            Which::Key { key, .. } if key.contains('\0') => None,
            Which::Key { key, domain } => {
                let address = Address::new(self.domain(caller, domain)?, &key::nfc(key));
                self.store.link_by_key(address).await?
            }
        };
        link.filter(|link| may_manage(caller.actor, link)).ok_or_else(no_such_link)
    }

    pub async fn history(&self, link: &Link) -> Result<Vec<PastTarget>> {
        self.store.history(link.id).await
    }

    pub async fn update(
        &self,
        caller: &Caller,
        which: Which<'_>,
        mut fields: Fields,
    ) -> Result<Link> {
        let link = self.link(caller, which).await?;
        if fields.key == Some(None) {
            return Err(Error::invalid(
                "key",
                "A link always has a key. Leave key out to keep it.",
            ));
        }
        // An unchanged target is not judged again, so that a blocked link can still be retitled.
        fields.url.take_if(|url| url.as_deref() == Some(&link.url));
        let edit = Edit::Patch(Box::new(self.patch(caller, fields).await?));
        self.write(link.id, edit).await
    }

    pub async fn edit(&self, caller: &Caller, which: Which<'_>, edit: Edit) -> Result<Link> {
        let link = self.link(caller, which).await?;
        self.write(link.id, edit).await
    }

    /// The links behind `keys`, if all are the caller's to manage.
    pub async fn ids_of(
        &self,
        caller: &Caller,
        keys: &[String],
        domain: Option<&str>,
    ) -> Result<Vec<LinkId>> {
        check_bulk(keys.len())?;
        let domain = self.domain(caller, domain)?;
        let possible = keys.iter().filter(|key| !key.contains('\0'));
        let addresses = possible.map(|key| Address::new(domain, &key::nfc(key))).collect();
        let links = self.store.links_by_keys(addresses).await?;
        let own = links.iter().filter(|link| may_manage(caller.actor, link));
        let ids: HashMap<_, _> = own
            .flat_map(|link| {
                link.keys.iter().map(|claim| ((claim.domain, claim.key.as_str()), link.id))
            })
            .collect();
        let id = |key: &String| {
            let id = ids.get(&(domain, &*key::nfc(key))).copied();
            id.ok_or_else(|| {
                Error::not_found(format!("You have no link with the key {}.", quoted(key)))
            })
        };
        keys.iter().map(id).collect()
    }

    /// Makes one edit to all of `ids`, or to none.
    pub async fn edit_many(
        &self,
        actor: Actor,
        mut ids: Vec<LinkId>,
        edit: Edit,
    ) -> Result<Vec<Link>> {
        actor.require_login()?;
        ids.sort();
        ids.dedup();
        check_bulk(ids.len())?;
        let links = self.store.links_by_ids(ids.clone()).await?;
        if links.iter().filter(|link| may_manage(actor, link)).count() < ids.len() {
            return Err(no_such_link());
        }
        self.changes.after(self.store.edit_many_links(ids, edit)).await
    }

    async fn write(&self, id: LinkId, edit: Edit) -> Result<Link> {
        let mut edited = self.changes.after(self.store.edit_links(vec![id], edit)).await?;
        edited.pop().ok_or_else(no_such_link)
    }
}

fn check_bulk(count: usize) -> Result<()> {
    match count {
        0 => Err(Error::new(Code::InvalidField, "Select at least one link first.")),
        1..=MAX_BULK => Ok(()),
        _ => Err(Error::new(Code::InvalidField, format!("Select {MAX_BULK} links at most."))),
    }
}

fn may_manage(actor: Actor, link: &Link) -> bool {
    actor.admin || actor.id == link.owner
}

fn no_such_link() -> Error {
    Error::not_found("You have no such link. Check the key, its case and its domain.")
}
