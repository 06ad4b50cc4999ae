//! What a visit to a link comes to. Redirects, previews and the badges in lists all ask here.

use std::borrow::Cow;

use jiff::Timestamp;

use super::link::Link;
use super::link::cached::CachedLink;
use super::link::draft::LinkDraft;
use super::link::options::{Options, RedirectStatus};
use super::link::target::Target;
use super::site::Site;
use crate::error::{Code, Error};

/// What a visitor brings along.
#[derive(Debug, Clone, Copy, Default)]
pub struct Visitor<'a> {
    /// The visit's query string, as it was sent.
    pub query: &'a str,
    pub gave_password: bool,
    /// Whether this visit has been charged against the link's click cap.
    pub used_click: bool,
}

#[derive(Debug, PartialEq)]
pub enum Decision<'a> {
    Redirect(Redirect<'a>),
    Gate(Gate),
    Closed(Closed),
}

#[derive(Debug, PartialEq)]
pub struct Redirect<'a> {
    pub to: Cow<'a, str>,
    pub status: RedirectStatus,
    pub cache: CachePolicy,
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

/// Why a link turns every visitor away.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Closed {
    Banned,
    Deleted,
    Blocked,
    Disabled,
    Expired,
    NotStarted,
    /// Only SQL counts a cap's clicks, so `decide` gives `Gate::ClickCap` and never this.
    UsedUp,
}

pub fn decide<'a>(
    link: &'a CachedLink,
    site: &Site,
    visitor: &Visitor<'_>,
    now: Timestamp,
) -> Decision<'a> {
    let Some(target) = &link.target else { return Decision::Closed(why_gone(link.options())) };
    if let Some(why) = closed_to_all(target, link.options(), site, now) {
        return Decision::Closed(why);
    }
    // Every option is named, so that a new one does not compile until it is given its effect.
    let Options {
        redirect_status,
        starts_at: _,
        expires_at,
        max_clicks,
        ref password_hash,
        forward_query,
        disabled: _,
        ban: _,
        unknown: _,
    } = *link.options();
    if password_hash.is_some() && !visitor.gave_password {
        return Decision::Gate(Gate::Password);
    }
    if max_clicks.is_some() && !visitor.used_click {
        return Decision::Gate(Gate::ClickCap);
    }

    let to = if forward_query && !visitor.query.is_empty() {
        target.with_query(visitor.query).into()
    } else {
        target.as_str().into()
    };
    let cache = match expires_at {
        _ if link.options().guards_target() => CachePolicy::Never,
        Some(end) => CachePolicy::ReusableFor(end.duration_since(now).as_secs()),
        None => CachePolicy::Reusable,
    };
    Decision::Redirect(Redirect { to, status: redirect_status, cache })
}

/// For a link that is deleted. Its ban is the graver fact.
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
    } else if site.block_on(target).is_some() {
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
    let is_used_up = options.max_clicks.is_some_and(|most| uses >= most);
    closed_to_all(target, options, site, now).or(is_used_up.then_some(Closed::UsedUp))
}

impl Closed {
    /// For a badge.
    pub fn label(self) -> &'static str {
        match self {
            Self::Banned => "Banned",
            Self::Deleted => "Deleted",
            Self::Blocked => "Blocked",
            Self::Disabled => "Disabled",
            Self::Expired => "Expired",
            Self::NotStarted => "Scheduled",
            Self::UsedUp => "Used up",
        }
    }

    /// For an owner, after "because" or "but".
    pub fn reason(self) -> &'static str {
        match self {
            Self::Banned => "an admin has banned it",
            Self::Deleted => "it is deleted",
            Self::Blocked => "its target's host is blocked",
            Self::Disabled => "it is disabled",
            Self::Expired => "it has expired",
            Self::NotStarted => "it opens later",
            Self::UsedUp => "it is used up",
        }
    }
}

impl From<Closed> for Error {
    fn from(why: Closed) -> Self {
        match why {
            Closed::Banned => {
                Self::new(Code::Banned, "The admins of this site have taken this link down.")
            }
            Closed::Deleted => {
                Self::new(Code::Deleted, "This link was deleted and no longer leads anywhere.")
            }
            Closed::Blocked => {
                Self::new(Code::Blocked, "This link led to a site that is blocked here.")
            }
            Closed::Disabled => Self::new(Code::Disabled, "This link has been turned off."),
            Closed::Expired => {
                Self::new(Code::Expired, "This link was only open for a time, which is over.")
            }
            Closed::NotStarted => {
                Self::new(Code::NotStarted, "This link opens later. Please come back then.")
            }
            Closed::UsedUp => Self::new(
                Code::UsedUp,
                "This link could be opened a set number of times, and has been.",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::link::LinkId;
    use crate::model::link::options::Options;
    use crate::model::link::target::Target;
    use crate::model::owner::OwnerId;

    const URL: &str = "https://example.com/#top";

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn link(options: Options) -> CachedLink {
        CachedLink::new(LinkId(1), OwnerId(1), Some(Target::parse(URL, &[]).unwrap()), options)
    }

    fn redirect(to: &str, cache: CachePolicy) -> Decision<'_> {
        Decision::Redirect(Redirect { to: to.into(), status: RedirectStatus::default(), cache })
    }

    #[test]
    fn a_link_is_open_from_its_start_until_just_before_its_expiry() {
        let link = link(Options {
            starts_at: Some(at(10)),
            expires_at: Some(at(20)),
            ..Options::default()
        });
        let visit = |second| decide(&link, &Site::default(), &Visitor::default(), at(second));
        assert_eq!(visit(9), Decision::Closed(Closed::NotStarted));
        assert_eq!(visit(10), redirect(URL, CachePolicy::ReusableFor(10)));
        assert_eq!(visit(19), redirect(URL, CachePolicy::ReusableFor(1)));
        assert_eq!(visit(20), Decision::Closed(Closed::Expired));
    }

    #[test]
    fn the_password_comes_before_the_cap_and_neither_may_be_cached() {
        let password_hash = Some("hash".into());
        let link = link(Options { password_hash, max_clicks: Some(1), ..Options::default() });
        let visit = |gave_password, used_click| {
            let visitor = Visitor { query: "", gave_password, used_click };
            decide(&link, &Site::default(), &visitor, at(0))
        };
        assert_eq!(visit(false, false), Decision::Gate(Gate::Password));
        assert_eq!(visit(false, true), Decision::Gate(Gate::Password));
        assert_eq!(visit(true, false), Decision::Gate(Gate::ClickCap));
        assert_eq!(visit(true, true), redirect(URL, CachePolicy::Never));
    }

    #[test]
    fn the_most_lasting_reason_is_given_and_no_password_gets_past_it() {
        let visitor = Visitor { query: "", gave_password: true, used_click: true };
        let blocking = Site::new(true, Vec::new(), vec!["example.com".into()]);
        let mut link =
            link(Options { disabled: true, expires_at: Some(at(1)), ..Options::default() });
        assert_eq!(
            decide(&link, &Site::default(), &visitor, at(5)),
            Decision::Closed(Closed::Disabled)
        );
        assert_eq!(decide(&link, &blocking, &visitor, at(5)), Decision::Closed(Closed::Blocked));
        link.target = None;
        assert_eq!(decide(&link, &blocking, &visitor, at(5)), Decision::Closed(Closed::Deleted));
    }

    #[test]
    fn a_query_is_passed_on_only_if_the_link_says_so() {
        let visitor = Visitor { query: "a=1", ..Visitor::default() };
        for (forward_query, to) in [(false, URL), (true, "https://example.com/?a=1#top")] {
            let link = link(Options { forward_query, ..Options::default() });
            let decision = decide(&link, &Site::default(), &visitor, at(0));
            assert_eq!(decision, redirect(to, CachePolicy::Reusable));
        }
    }
}
