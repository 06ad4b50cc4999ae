//! Adding, changing and removing domains. They are read with the rest of the site.

use super::prelude::*;
use super::site::{record_change, site};
use super::{changes, owners};
use crate::error::Error;
use crate::model::event::{Author, Event, EventKind, or_empty, yes_or_no};
use crate::model::host;
use crate::model::owner::{Owner, OwnerId};
use crate::model::site::{Domain, DomainId, DomainSettings};
use crate::store::schema::{domain_teams, domains, link_keys};

/// Every node holds the list in memory.
const MAX_DOMAINS: usize = 1000;

fn conflict<T>(detail: String) -> StoreResult<T> {
    Err(Error::conflict(detail).at("host").into())
}

fn with_redirects(event: Event, old: Option<&DomainSettings>, new: &DomainSettings) -> Event {
    let root = |domain: &DomainSettings| or_empty(domain.root_url.as_ref());
    let not_found = |domain: &DomainSettings| or_empty(domain.not_found_url.as_ref());
    let event = event.changing("Its root leads to", or_empty(old.map(root)), root(new));
    event.changing("Unknown keys lead to", or_empty(old.map(not_found)), not_found(new))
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
    record_change(conn, event).await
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
    record_change(conn, event).await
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
    clear_reservations(conn, id).await?;
    for team in &teams {
        let row = (domain_teams::domain_id.eq(id.0), domain_teams::team_id.eq(team.id.0));
        diesel::insert_into(domain_teams::table).values(row).execute(conn).await?;
    }
    let event = Event::new(EventKind::DomainChanged, &author, old.settings.host);
    record_change(conn, event.changing("Reserved for", names(&old_teams), names(&teams))).await
}

fn names(teams: &[Owner]) -> String {
    let names: Vec<_> = teams.iter().map(|team| team.name.as_str()).collect();
    names.join(", ")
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
    clear_reservations(conn, id).await?;
    record_change(conn, Event::new(EventKind::DomainRemoved, &author, host)).await
}

async fn clear_reservations(conn: &mut Conn, id: DomainId) -> StoreResult<()> {
    diesel::delete(domain_teams::table.filter(domain_teams::domain_id.eq(id.0)))
        .execute(conn)
        .await?;
    Ok(())
}
