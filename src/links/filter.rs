//! What a caller asks of a list or a bulk edit, and its check against this server.

use super::Links;
use crate::access::Permission;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::model::account::parse_name;
use crate::model::host;
use crate::model::link::address::Address;
use crate::model::link::cached::Lookup;
use crate::model::link::key;
use crate::model::link::target::Target;
use crate::model::link::{LinkId, external_id, label};
use crate::model::listing::{Filter, Presence, State};
use crate::model::owner::{Maker, Pseudonym};
use crate::model::search::Search;
use crate::model::text::unless_blank;
use crate::redis::budget::Budget;

/// An empty text asks for nothing.
#[derive(Default)]
pub struct FilterInput<'a> {
    pub search: &'a str,
    pub tag: &'a str,
    pub deleted: bool,
    pub state: Option<State>,
    /// Empty for the default domain.
    pub domain: Option<&'a str>,
    pub target_host: &'a str,
    /// These two are refused if empty.
    pub url: Option<&'a str>,
    pub external_id: Option<&'a str>,
    /// A user's name, or an anonymous maker's pseudonym.
    pub created_by: &'a str,
}

impl Links {
    pub async fn filter(&self, caller: &Caller, input: FilterInput<'_>) -> Result<Filter> {
        let FilterInput {
            search,
            tag,
            deleted,
            state,
            domain,
            target_host,
            url,
            external_id,
            created_by,
        } = input;
        let domain = domain.map(|name| caller.domain(&self.site.peek(), Some(name)));
        let target_host =
            unless_blank(target_host).map(|text| host::parse_name(text, "target_host"));
        if deleted && state.is_some_and(|state| state != State::Deleted) {
            return Err(Error::invalid("state", "A deleted link has no other state."));
        }
        let is_deleted = deleted || state == Some(State::Deleted);
        let mut filter = Filter {
            presence: if is_deleted { Presence::Deleted } else { Presence::Live },
            tag: label::tag(tag, "tag")?,
            state,
            domain: domain.transpose()?,
            target_host: target_host.transpose()?,
            target: exact(url, "url")?.map(Target::parse_exported).transpose()?,
            external_id: match exact(external_id, external_id::FIELD)? {
                Some(id) => external_id::parse(id)?,
                None => None,
            },
            ..Filter::default()
        };
        match self.short_url_in(caller, search.trim()) {
            Some(address) => match self.link_at(caller, &address).await? {
                Some(link) => filter.among = Some(vec![link]),
                // It may be the start of a key.
                None => filter.search = Search::parse(&address.key),
            },
            None => filter.search = Search::parse(search),
        }
        if let Some(name) = unless_blank(created_by) {
            filter.maker = self.maker_named(caller, name).await?;
            // Like a maker who has made nothing, so that the filter does not tell who exists.
            if filter.maker.is_none() {
                filter.among = Some(Vec::new());
            }
        }
        Ok(filter)
    }

    async fn maker_named(&self, caller: &Caller, name: &str) -> Result<Option<Maker>> {
        if let Some(pseudonym) = Pseudonym::parse(name) {
            let may_ask = caller.actor.may(Permission::ReachAllLinks);
            return Ok(may_ask.then_some(Maker::Anonymous(pseudonym)));
        }
        let user = self.store.user_by_name(parse_name(name).unwrap_or_default()).await?;
        Ok(user.map(|user| Maker::User(user.id)))
    }

    /// The address in `text`, if it is a short URL or a key after a slash.
    fn short_url_in(&self, caller: &Caller, text: &str) -> Option<Address> {
        let site = self.site.peek();
        match text.strip_prefix('/') {
            Some(rest) => {
                Address::from_path(site.keys_of(&caller.host), rest.split(['?', '#']).next()?)
            }
            None => caller.address_in(&site, text),
        }
    }

    /// The link that a visit to `address` comes to, if the caller may see it.
    async fn link_at(&self, caller: &Caller, address: &Address) -> Result<Option<LinkId>> {
        let addresses = [address.clone()].into_iter().chain(address.previewed()).collect();
        let mut lookups = self.store.look_up(addresses).await?;
        lookups.retain(|lookup| !matches!(lookup, Lookup::Missing));
        if lookups.is_empty() && address.key.contains('/') {
            let path = key::to_path(&address.key).to_string();
            let forwarder =
                self.finder.find_forwarder(address.domain, &path, Budget::new()).await?;
            lookups.extend(forwarder.map(|found| Lookup::Exact(found.link)));
        }
        if let Some(Lookup::Near(near)) = lookups.first() {
            lookups = self.store.look_up([near.clone()].into()).await?;
        }
        Ok(match lookups.first() {
            Some(Lookup::Exact(link)) if caller.actor.sees_links_of(link.owner) => Some(link.id),
            _ => None,
        })
    }
}

/// A program that looks for one link must not get all because its value was missing.
fn exact<'a>(text: Option<&'a str>, field: &'static str) -> Result<Option<&'a str>> {
    let empty =
        || Error::invalid(field, format!("{field} is empty. Leave it out to list all links."));
    text.map(|text| unless_blank(text).ok_or_else(empty)).transpose()
}
