//! Reading the site, and changing its blocks, its brand and its anonymous switch.

use foldhash::HashMap;
use jiff::Timestamp;

use super::prelude::*;
use super::{changes, events};
use crate::error::Error;
use crate::model::brand::{Brand, Logo};
use crate::model::color::Color;
use crate::model::event::{Author, Event, EventKind, or_empty, yes_or_no};
use crate::model::link::target::Target;
use crate::model::owner::OwnerId;
use crate::model::site::{Domain, DomainId, DomainSettings, Site};
use crate::model::time::from_millis;
use crate::store::schema::{blocks, brand, domain_teams, domains, install};

/// Every node holds the list in memory.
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

/// The last step of each write to the site: its event, and its entry in the change log.
pub(super) async fn record_change(conn: &mut Conn, event: Event) -> StoreResult<()> {
    let changes_nothing = matches!(event.kind, EventKind::SiteChanged | EventKind::DomainChanged)
        && event.changes.is_empty();
    if !changes_nothing {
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
    record_change(conn, event).await
}

pub async fn set_anonymous(conn: &mut Conn, allowed: bool, author: Author) -> StoreResult<()> {
    changes::begin(conn).await?;
    let old: bool = install::table.select(install::anonymous).get_result(conn).await?;
    diesel::update(install::table).set(install::anonymous.eq(allowed)).execute(conn).await?;
    let event = Event::new(EventKind::SiteChanged, &author, "the site");
    record_change(conn, event.changing("Anonymous links", yes_or_no(old), yes_or_no(allowed))).await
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
        let detail = format!("The block list holds {MAX_BLOCKS} hosts at most.");
        return Err(Error::conflict(detail).at("host").into());
    } else {
        diesel::insert_into(blocks::table)
            .values((blocks::host.eq(host), blocks::created_at.eq(now_millis())))
            .on_conflict_do_nothing()
            .execute(conn)
            .await?
    };
    if rows > 0 {
        record_change(conn, event).await?;
    }
    Ok(rows > 0)
}
