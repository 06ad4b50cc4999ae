//! What an edit of a link leaves in the activity trail.

use jiff::Timestamp;

use super::Link;
use super::choice::{Rule, Variant};
use super::conditions::Clause;
use super::feed_link::FeedLink;
use super::key::Key;
use super::options::Options;
use crate::model::event::{Author, EXPIRY, Event, EventKind, START, or_empty, yes_or_no};
use crate::model::owner::OwnerNames;
use crate::model::site::Site;

// The labels that the feed translates into the API's names. They are stored, so they cannot change.
pub const TARGET: &str = "Target";
pub const CLICK_CAP: &str = "Click cap";
pub const FORWARDS_QUERY: &str = "Forwards the query";
pub const FORWARDS_PATHS: &str = "Forwards paths";
pub const FALLBACK: &str = "Fallback";
pub const BAN_REASON: &str = "Reason";

/// `names` has the two owners, if they differ.
pub fn of_edit(old: &Link, new: &Link, author: &Author, site: &Site, names: &OwnerNames) -> Event {
    let event = Event::new(kind(old, new), author, new.key.as_str());
    let mut event = event.for_owner(new.owner).on_link(new.id);
    event.feed_links.push(FeedLink::new(new.domain, &new.key));
    if new.is_purged() {
        return event;
    }
    if old.owner != new.owner {
        let owner =
            |link: &Link| names.get(link.owner).map_or("nobody".into(), ToString::to_string);
        event = event.changing("Owner", owner(old), owner(new));
        event.former_owner = Some(old.owner);
    }
    let domain = |link: &Link| site.host(link.domain).unwrap_or("the default domain");
    let aliases = |link: &Link| link.aliases().map(Key::as_str).collect::<Vec<_>>().join(", ");
    let event = event
        .changing(TARGET, old.url(), new.url())
        .changing("Key", &old.key, &new.key)
        .changing("Domain", domain(old), domain(new))
        .changing("Aliases", aliases(old), aliases(new))
        .changing("Title", or_empty(old.title.as_ref()), or_empty(new.title.as_ref()))
        .changing("Tags", old.tags.join(", "), new.tags.join(", "))
        .changing(
            "External ID",
            or_empty(old.external_id.as_ref()),
            or_empty(new.external_id.as_ref()),
        );
    with_options(event, &old.options, &new.options)
}

fn kind(old: &Link, new: &Link) -> EventKind {
    let begins = |holds: fn(&Link) -> bool| holds(new) && !holds(old);
    if begins(Link::is_purged) {
        EventKind::LinkPurged
    } else if begins(Link::is_banned) {
        EventKind::LinkBanned
    } else if begins(|link| !link.is_banned()) {
        EventKind::LinkUnbanned
    } else if begins(|link| link.deleted_at.is_some()) {
        EventKind::LinkDeleted
    } else if begins(|link| link.deleted_at.is_none()) {
        EventKind::LinkRestored
    } else if old.owner != new.owner {
        EventKind::LinkMoved
    } else {
        EventKind::LinkUpdated
    }
}

fn with_options(event: Event, old: &Options, new: &Options) -> Event {
    let Options {
        redirect_status,
        starts_at,
        expires_at,
        max_clicks,
        password_hash,
        forward_query,
        disabled,
        rules: _,
        split: _,
        forward_path: _,
        fallback_url: _,
        ban,
        unknown: _,
    } = new;
    let (old_password, new_password) = match (&old.password_hash, password_hash) {
        (None, Some(_)) => ("", "set"),
        (Some(_), None) => ("set", ""),
        (old, new) if old != new => ("", "changed"),
        _ => ("", ""),
    };
    let event = event
        .changing("Redirect status", old.redirect_status.code(), redirect_status.code())
        .changing(START, or_empty(old.starts_at), or_empty(*starts_at))
        .changing(EXPIRY, or_empty(old.expires_at), or_empty(*expires_at))
        .changing(CLICK_CAP, or_empty(old.max_clicks), or_empty(*max_clicks))
        .changing("Password", old_password, new_password)
        .changing(FORWARDS_QUERY, yes_or_no(old.forward_query), yes_or_no(*forward_query));
    let event = with_choices(event, old, new);
    // A ban disables the link as a matter of course.
    if old.ban == *ban {
        event.changing("Disabled", yes_or_no(old.disabled), yes_or_no(*disabled))
    } else {
        event.changing(BAN_REASON, or_empty(old.ban_reason()), or_empty(new.ban_reason()))
    }
}

/// Where a link leads beside its target. A new link has these in its first entry too.
pub fn with_choices(event: Event, old: &Options, new: &Options) -> Event {
    with_rules(event, &old.rules, &new.rules)
        .changing("Split", split_text(&old.split), split_text(&new.split))
        .changing(FORWARDS_PATHS, yes_or_no(old.forward_path), yes_or_no(new.forward_path))
        .changing(
            FALLBACK,
            or_empty(old.fallback_url.as_ref()),
            or_empty(new.fallback_url.as_ref()),
        )
}

/// Leaves out the unchanged rules at the start and at the end, since a long value is cut.
fn with_rules(event: Event, old: &[Rule], new: &[Rule]) -> Event {
    if old == new {
        return event;
    }
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let from_end = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = from_end.take_while(|(old, new)| old == new).count();
    let old = &old[start..old.len() - end];
    let new = &new[start..new.len() - end];
    let first = start + 1;
    let last = start + old.len().max(new.len());
    let field =
        if first == last { format!("Rule {first}") } else { format!("Rules {first} to {last}") };
    match (old, new) {
        ([a, b], [c, d]) if a == d && b == c => event.setting(&field, "swapped"),
        _ => event.changing(&field, rules_text(old), rules_text(new)),
    }
}

fn rules_text(rules: &[Rule]) -> String {
    let clause = |Clause { about, verb, value }| format!("the {about} {verb} {value}");
    let sentence = |Rule { when, url }: &Rule| {
        let clauses: Vec<_> = when.clauses(Timestamp::to_string).into_iter().map(clause).collect();
        format!("If {}, go to {url}", clauses.join(" and "))
    };
    rules.iter().map(sentence).collect::<Vec<_>>().join(" · ")
}

fn split_text(split: &[Variant]) -> String {
    let variants = split.iter().map(|Variant { url, percent }| format!("{percent}% to {url}"));
    variants.collect::<Vec<_>>().join(", ")
}
