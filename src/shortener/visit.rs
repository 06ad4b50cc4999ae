//! Following a link: finding what a path means, and deciding whether the visitor gets through.

use std::borrow::Cow;
use std::net::IpAddr;
use std::sync::Arc;

use jiff::Timestamp;

use super::Shortener;
use crate::error::{Code, Error, Result};
use crate::link::route::{Address, Lookup, Route};
use crate::link::{deleted, rules, target};
use crate::redis::Budget;

pub struct Found {
    pub route: Arc<Route>,
    /// The key as it is stored, which the visitor may have misspelt.
    pub address: Address,
    /// The visitor added a `+` to look without going.
    pub preview: bool,
}

/// How a visitor comes to a link.
pub enum Approach<'a> {
    /// A bot, a prefetch, a HEAD request or the preview page: none may use up a click.
    Looking,
    Going,
    /// With the password form or the go-on button.
    Confirming {
        password: &'a str,
        client: IpAddr,
    },
}

pub enum Passage {
    Open,
    NeedsPassword,
    /// A capped link's target is only for those who use a click.
    NeedsConfirming,
}

impl Shortener {
    /// The exact key always wins, as a tombstone too, and over the preview's `+`.
    pub async fn find(&self, address: Address) -> Result<Option<Found>> {
        let mut budget = Budget::new();
        let mut found = self.routes.find(&address, &mut budget).await?;
        let mut address = address;
        let mut preview = false;
        if let (Lookup::Missing, Some(key)) = (&found, address.key.strip_suffix('+')) {
            (address, preview) = (Address::new(address.domain, key), true);
            found = self.routes.find(&address, &mut budget).await?;
        }
        if let Lookup::Meant(meant) = found {
            address = meant;
            found = self.routes.find(&address, &mut budget).await?;
        }
        Ok(match found {
            Lookup::Exact(route) => Some(Found { route, address, preview }),
            Lookup::Meant(_) | Lookup::Missing => None,
        })
    }

    /// Where an open link sends a visitor who came with `query`, or why it is closed. The caller
    /// still has to `pass` a link that guards its target.
    pub fn destination<'r>(
        &self,
        route: &'r Route,
        query: &str,
        now: Timestamp,
    ) -> Result<Cow<'r, str>> {
        let url = route.url.as_deref().ok_or_else(deleted)?;
        let rules = route.rules();
        if self.changes.peek_site().block_on(url).is_some() {
            return Err(Error::new(Code::Blocked, "This link led to a site that is blocked here."));
        }
        if let Some(closed) = rules.closed(now) {
            return Err(closed);
        }
        let forwards = rules.forward_query && !query.is_empty();
        Ok(if forwards { target::with_query(url, query).into() } else { url.into() })
    }

    /// Checks the password and uses a click, as far as the link asks for either.
    pub async fn pass(&self, route: &Route, approach: Approach<'_>) -> Result<Passage> {
        let rules = route.rules();
        let stopped = match (approach, &rules.password_hash) {
            (Approach::Confirming { password, client }, Some(hash)) => {
                let subject = format!("link {}", route.link);
                if !self.passwords.verify(password, Some(hash), &subject, client).await? {
                    let wrong = Error::new(Code::WrongPassword, "That is not the password.");
                    return Err(wrong.at("password"));
                }
                None
            }
            (_, Some(_)) => Some(Passage::NeedsPassword),
            (Approach::Looking, None) if rules.max_clicks.is_some() => {
                Some(Passage::NeedsConfirming)
            }
            (_, None) => None,
        };
        let has_room = match (rules.max_clicks, &stopped) {
            (None, _) => true,
            (Some(most), Some(_)) => self.store.clicks_used(route.link).await? < most,
            (Some(_), None) => self.store.use_click(route.link).await?,
        };
        if has_room { Ok(stopped.unwrap_or(Passage::Open)) } else { Err(rules::used_up()) }
    }
}
