//! What a visit to a link comes to. Redirects, previews and the badges in lists all ask here.

mod closed;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::iter::once;

use jiff::Timestamp;

pub use self::closed::Closed;
use super::link::Link;
use super::link::cached::CachedLink;
use super::link::choice::{self, Choice};
use super::link::draft::LinkDraft;
use super::link::forward::Template;
use super::link::options::{Options, RedirectStatus};
use super::link::target::{self, Target};
use super::site::Site;
use super::visitor::Visitor;

#[derive(Debug, PartialEq)]
pub enum Decision<'a> {
    Redirect(Redirect<'a>),
    /// The link is closed for now, and sends its visitors here. That is no click.
    Fallback {
        to: Cow<'a, str>,
        why: Closed,
    },
    Gate(Gate),
    Closed(Closed),
}

#[derive(Debug, PartialEq)]
pub struct Redirect<'a> {
    pub to: Cow<'a, str>,
    pub status: RedirectStatus,
    pub cache: CachePolicy,
    pub choice: Choice,
    /// What `to` was made from.
    pub target: &'a Target,
}

/// Whether a browser may repeat a redirect without asking again.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CachePolicy {
    Never,
    /// For as long as the server's settings allow.
    Reusable,
    /// Likewise, but the link expires in so many seconds.
    ReusableFor(i64),
}

/// What a visitor has to get past before they learn the target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Gate {
    Password,
    ClickCap,
}

pub fn decide<'a>(
    link: &'a CachedLink,
    site: &Site,
    visitor: &Visitor<'_>,
    now: Timestamp,
) -> Decision<'a> {
    let Some(target) = &link.target else { return Decision::Closed(why_gone(link.options())) };
    let options = link.options();
    let used_up = visitor.found_used_up.then_some(Closed::UsedUp);
    if let Some(why) = closed_to_all(target, options, site, now).or(used_up) {
        return turn_away(why, options, visitor);
    }
    // Every option is named, so that a new one does not compile until it is given its effect.
    let Options {
        redirect_status,
        starts_at: _,
        expires_at,
        max_clicks,
        ref password_hash,
        forward_query: _,
        disabled: _,
        ref rules,
        ref split,
        forward_path: _,
        fallback_url: _,
        ban: _,
        unknown: _,
    } = *options;
    let (choice, chosen) =
        choice::choose(rules, link.sieve(), split, visitor, now).unwrap_or((Choice::Own, target));
    // This comes before the gates, so that a bad path uses no click.
    let Some(to) = destination(chosen, options, visitor) else {
        return Decision::Closed(Closed::BadPath);
    };
    if password_hash.is_some() && !visitor.gave_password {
        return Decision::Gate(Gate::Password);
    }
    if max_clicks.is_some() && !visitor.used_click {
        return Decision::Gate(Gate::ClickCap);
    }

    let cache = match expires_at {
        _ if options.guards_target() || options.chooses() => CachePolicy::Never,
        Some(end) => CachePolicy::ReusableFor(end.duration_since(now).as_secs()),
        None => CachePolicy::Reusable,
    };
    Decision::Redirect(Redirect { to, status: redirect_status, cache, choice, target: chosen })
}

/// `target` with what the link passes on of the visit. `None` if the path cannot be passed on.
pub fn destination<'a>(
    target: &'a Target,
    options: &Options,
    visitor: &Visitor<'_>,
) -> Option<Cow<'a, str>> {
    let template = options.forward_path.then(|| Template::of(target));
    filled_in(target, template, options, visitor)
}

/// The same for the fallback. That is mostly one fixed page, so only a `{path}` gets the path.
pub fn fallback<'a>(options: &'a Options, visitor: &Visitor<'_>) -> Option<Cow<'a, str>> {
    let fallback = options.fallback_url.as_ref()?;
    let template = options.forward_path.then(|| Template::of(fallback));
    filled_in(fallback, template.filter(|template| template.placeholders() > 0), options, visitor)
}

/// Without a `template`, the target does not get the path.
fn filled_in<'a>(
    target: &'a Target,
    template: Option<Template<'_>>,
    options: &Options,
    visitor: &Visitor<'_>,
) -> Option<Cow<'a, str>> {
    let url: Cow<'_, str> = match template {
        Some(template) => template.join(visitor.rest)?.into(),
        None => target.as_str().into(),
    };
    if options.forward_query && !visitor.query.is_empty() {
        return Some(target::with_query(&url, visitor.query).into());
    }
    Some(url)
}

fn turn_away<'a>(why: Closed, options: &'a Options, visitor: &Visitor<'_>) -> Decision<'a> {
    let to = why.falls_back().then(|| fallback(options, visitor)).flatten();
    to.map_or(Decision::Closed(why), |to| Decision::Fallback { to, why })
}

/// For a deleted link. If it is banned too, visitors are told of the ban.
fn why_gone(options: &Options) -> Closed {
    if options.ban.is_some() { Closed::Banned } else { Closed::Deleted }
}

fn closed_to_all(
    target: &Target,
    options: &Options,
    site: &Site,
    now: Timestamp,
) -> Option<Closed> {
    if options.ban.is_some() {
        Some(Closed::Banned)
    } else if site.block_on_any(once(target).chain(options.other_targets())).is_some() {
        Some(Closed::Blocked)
    } else if options.disabled {
        Some(Closed::Disabled)
    } else if options.expires_at.is_some_and(|end| end <= now) {
        Some(Closed::Expired)
    } else if options.starts_at.is_some_and(|start| now < start) {
        Some(Closed::NotStarted)
    } else {
        None
    }
}

/// Why `link` would turn a visitor away at `now`, if it would.
pub fn why_closed(link: &Link, site: &Site, now: Timestamp) -> Option<Closed> {
    let target = link.target.as_ref().filter(|_| link.deleted_at.is_none());
    why_parts_closed(target, &link.options, link.totals.uses, site, now)
}

/// The same for a link that is not stored yet.
pub fn why_draft_closed(draft: &LinkDraft, site: &Site, now: Timestamp) -> Option<Closed> {
    let target = draft.target.as_ref().filter(|_| draft.deleted_at.is_none());
    why_parts_closed(target, &draft.options, draft.totals.uses, site, now)
}

fn why_parts_closed(
    target: Option<&Target>,
    options: &Options,
    uses: i64,
    site: &Site,
    now: Timestamp,
) -> Option<Closed> {
    let Some(target) = target else { return Some(why_gone(options)) };
    closed_to_all(target, options, site, now).or(options.is_used_up(uses).then_some(Closed::UsedUp))
}
