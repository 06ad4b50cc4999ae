//! Domains, blocks, the brand and the anonymous switch. Every write here goes to the change log,
//! and leaves an event.

use foldhash::HashMap;
use jiff::Timestamp;

use super::prelude::*;
use super::{changes, events, owners};
use crate::error::{Code, Error};
use crate::model::brand::{Brand, Logo};
use crate::model::color::Color;
use crate::model::event::{Author, Event, EventKind, or_empty, yes_or_no};
use crate::model::host;
use crate::model::link::target::Target;
use crate::model::owner::OwnerId;
use crate::model::site::{Domain, DomainId, DomainSettings, Site};
use crate::model::time::from_millis;
use crate::store::schema::{blocks, brand, domain_teams, domains, install, link_keys};

// Every node holds both lists in memory.
const MAX_DOMAINS: usize = 1000;
const MAX_BLOCKS: i64 = 10_000;

pub async fn site(conn: &mut Conn) -> StoreResult<Site> {
    type Row = (i64, String, bool, Option<String>, Option<String>);
    let mut teams = HashMap::<i64, Vec<OwnerId>>::default();
    for (domain, team) in domain_teams::table.order(domain_teams::team_id).load(conn).await? {
        teams.entry(domain).or_default().push(OwnerId(team));
    }
    let domain = |(id, host, shares_keys, root_url, not_found_url): Row| Domain {
        id: DomainId(id),
        teams: teams.remove(&id).unwrap_or_default(),
        settings: DomainSettings { host, shares_keys, root_url, not_found_url },
    };
    let mut site = Site::new(
        install::table.select(install::anonymous).get_result(conn).await?,
        domains::table.load(conn).await?.into_iter().map(domain).collect(),
        blocks::table.select(blocks::host).load(conn).await?,
    );
    site.brand = read_brand(conn).await?;
    Ok(site)
}

async fn read_brand(conn: &mut Conn) -> StoreResult<Brand> {
    type Row = (i64, Option<String>, Option<String>, Option<String>, Option<Vec<u8>>);
    let (_, name, color, contact, logo): Row = brand::table.get_result(conn).await?;
    Ok(Brand {
        name,
        color: color.and_then(|color| Color::parse(&color, "color").ok()),
        contact: contact.map(Target::from_stored),
        logo: logo.map(Logo::new),
    })
}

/// The last step of each write.
async fn record(conn: &mut Conn, event: Event) -> StoreResult<()> {
    let is_idle_save = matches!(event.kind, EventKind::SiteChanged | EventKind::DomainChanged)
        && event.changes.is_empty();
    if !is_idle_save {
        events::record(conn, event).await?;
    }
    changes::record(conn, &[Change::Site]).await
}

pub async fn set_brand(conn: &mut Conn, new: Brand, author: Author) -> StoreResult<()> {
    changes::begin(conn).await?;
    let old = read_brand(conn).await?;
    let new_logo = if new.logo.is_some() { "changed" } else { "removed" };
    let event = Event::new(EventKind::SiteChanged, &author, "the site")
        .changing("Name", old.name(), new.name())
        .changing("Colour", or_empty(old.color), or_empty(new.color))
        .changing("Contact", old.contact_text(), new.contact_text())
        .setting("Logo", if old.logo == new.logo { "" } else { new_logo });
    diesel::update(brand::table)
        .set((
            brand::name.eq(new.name),
            brand::color.eq(new.color.map(|color| color.to_string())),
            brand::contact.eq(new.contact.map(|contact| contact.to_string())),
            brand::logo.eq(new.logo.map(|logo| logo.png.to_vec())),
        ))
        .execute(conn)
        .await?;
    record(conn, event).await
}

fn conflict<T>(detail: String) -> StoreResult<T> {
    Err(Error::new(Code::Conflict, detail).at("host").into())
}

pub async fn set_anonymous(conn: &mut Conn, allowed: bool, author: Author) -> StoreResult<()> {
    changes::begin(conn).await?;
    let old: bool = install::table.select(install::anonymous).get_result(conn).await?;
    diesel::update(install::table).set(install::anonymous.eq(allowed)).execute(conn).await?;
    let event = Event::new(EventKind::SiteChanged, &author, "the site");
    record(conn, event.changing("Anonymous links", yes_or_no(old), yes_or_no(allowed))).await
}

fn with_redirects(event: Event, old: Option<&DomainSettings>, new: &DomainSettings) -> Event {
    let root = |domain: &DomainSettings| or_empty(domain.root_url.as_ref());
    let not_found = |domain: &DomainSettings| or_empty(domain.not_found_url.as_ref());
    event.changing("Its root leads to", or_empty(old.map(root)), root(new)).changing(
        "Unknown keys lead to",
        or_empty(old.map(not_found)),
        not_found(new),
    )
}

async fn find_domain(conn: &mut Conn, id: DomainId) -> StoreResult<Domain> {
    let found = site(conn).await?.domains().into_iter().find(|domain| domain.id == id).cloned();
    Ok(found.ok_or(Error::not_found("There is no such domain."))?)
}

pub async fn add_domain(conn: &mut Conn, new: DomainSettings, author: Author) -> StoreResult<()> {
    changes::begin(conn).await?;
    let site = site(conn).await?;
    if site.domain(&new.host).is_some() {
        return conflict(format!("{} is a domain of this server already.", host::name(&new.host)));
    }
    if site.domains().len() >= MAX_DOMAINS {
        return conflict(format!("A server has {MAX_DOMAINS} domains at most."));
    }
    let event = Event::new(EventKind::DomainAdded, &author, &new.host)
        .setting("Keys of its own", yes_or_no(!new.shares_keys));
    let event = with_redirects(event, None, &new);
    diesel::insert_into(domains::table)
        .values((
            domains::host.eq(new.host),
            domains::shares_keys.eq(new.shares_keys),
            domains::root_url.eq(new.root_url),
            domains::not_found_url.eq(new.not_found_url),
        ))
        .execute(conn)
        .await?;
    record(conn, event).await
}

/// Changes the port and the two redirects. The name, and whose keys it serves, are fixed.
pub async fn update_domain(
    conn: &mut Conn,
    id: DomainId,
    new: DomainSettings,
    author: Author,
) -> StoreResult<()> {
    changes::begin(conn).await?;
    let old = find_domain(conn, id).await?.settings;
    let event = Event::new(EventKind::DomainChanged, &author, &new.host)
        .changing("Host", &old.host, &new.host);
    let event = with_redirects(event, Some(&old), &new);
    diesel::update(domains::table.find(id.0))
        .set((
            domains::host.eq(new.host),
            domains::root_url.eq(new.root_url),
            domains::not_found_url.eq(new.not_found_url),
        ))
        .execute(conn)
        .await?;
    record(conn, event).await
}

/// With no `teams`, it is open to all.
pub async fn reserve_domain(
    conn: &mut Conn,
    id: DomainId,
    teams: Vec<OwnerId>,
    author: Author,
) -> StoreResult<()> {
    changes::begin(conn).await?;
    let old = find_domain(conn, id).await?;
    let teams = owners::teams_by_ids(conn, &teams).await?;
    let old_teams = owners::teams_by_ids(conn, &old.teams).await?;
    diesel::delete(domain_teams::table.filter(domain_teams::domain_id.eq(id.0)))
        .execute(conn)
        .await?;
    for team in &teams {
        let row = (domain_teams::domain_id.eq(id.0), domain_teams::team_id.eq(team.id.0));
        diesel::insert_into(domain_teams::table).values(row).execute(conn).await?;
    }
    let [old_names, new_names] = [old_teams, teams]
        .map(|teams| teams.into_iter().map(|team| team.name).collect::<Vec<_>>().join(", "));
    let event = Event::new(EventKind::DomainChanged, &author, old.settings.host);
    record(conn, event.changing("Reserved for", old_names, new_names)).await
}

/// A domain that has issued keys stays: without it they would lead to the default domain's links.
pub async fn remove_domain(conn: &mut Conn, id: DomainId, author: Author) -> StoreResult<()> {
    changes::begin(conn).await?;
    let host = find_domain(conn, id).await?.settings.host;
    // The delete comes first, because it waits for creates that are under way.
    diesel::delete(domains::table.find(id.0)).execute(conn).await?;
    let keys = link_keys::table.filter(link_keys::domain_id.eq(id.0)).select(link_keys::link_id);
    if !keys.limit(1).load::<i64>(conn).await?.is_empty() {
        return conflict("This domain has links, so it cannot be removed.".into());
    }
    diesel::delete(domain_teams::table.filter(domain_teams::domain_id.eq(id.0)))
        .execute(conn)
        .await?;
    record(conn, Event::new(EventKind::DomainRemoved, &author, host)).await
}

pub async fn blocks(conn: &mut Conn) -> StoreResult<Vec<(String, Timestamp)>> {
    let rows: Vec<(String, i64)> = blocks::table.order(blocks::host).load(conn).await?;
    Ok(rows.into_iter().map(|(host, since)| (host, from_millis(since))).collect())
}

/// Says whether that changed the list.
pub async fn set_block(
    conn: &mut Conn,
    host: String,
    blocked: bool,
    author: Author,
) -> StoreResult<bool> {
    changes::begin(conn).await?;
    let kind = if blocked { EventKind::HostBlocked } else { EventKind::HostUnblocked };
    let event = Event::new(kind, &author, &host);
    let rows = if !blocked {
        diesel::delete(blocks::table.find(host)).execute(conn).await?
    } else if blocks::table.count().get_result::<i64>(conn).await? >= MAX_BLOCKS {
        return conflict(format!("The block list holds {MAX_BLOCKS} hosts at most."));
    } else {
        diesel::insert_into(blocks::table)
            .values((blocks::host.eq(host), blocks::created_at.eq(now_millis())))
            .on_conflict_do_nothing()
            .execute(conn)
            .await?
    };
    if rows > 0 {
        record(conn, event).await?;
    }
    Ok(rows > 0)
}
