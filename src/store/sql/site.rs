//! Domains, blocks, the brand and the anonymous switch. Every write here goes to the change log.

use jiff::Timestamp;

use super::changes;
use super::prelude::*;
use crate::error::{Code, Error};
use crate::model::brand::{Brand, Logo};
use crate::model::color::Color;
use crate::model::host;
use crate::model::link::target::Target;
use crate::model::site::{Domain, DomainId, DomainSettings, Site};
use crate::model::time::from_millis;
use crate::store::schema::{blocks, brand, domains, install, link_keys};

// Every node holds both lists in memory.
const MAX_DOMAINS: usize = 1000;
const MAX_BLOCKS: i64 = 10_000;

pub async fn site(conn: &mut Conn) -> StoreResult<Site> {
    type Row = (i64, String, bool, Option<String>, Option<String>);
    let domain = |(id, host, shares_keys, root_url, not_found_url): Row| Domain {
        id: DomainId(id),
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

pub async fn set_brand(conn: &mut Conn, new: Brand) -> StoreResult<()> {
    changes::begin(conn).await?;
    diesel::update(brand::table)
        .set((
            brand::name.eq(new.name),
            brand::color.eq(new.color.map(|color| color.to_string())),
            brand::contact.eq(new.contact.map(|contact| contact.to_string())),
            brand::logo.eq(new.logo.map(|logo| logo.png.to_vec())),
        ))
        .execute(conn)
        .await?;
    changes::record(conn, &[Change::Site]).await
}

fn conflict<T>(detail: String) -> StoreResult<T> {
    Err(Error::new(Code::Conflict, detail).at("host").into())
}

pub async fn set_anonymous(conn: &mut Conn, allowed: bool) -> StoreResult<()> {
    changes::begin(conn).await?;
    diesel::update(install::table).set(install::anonymous.eq(allowed)).execute(conn).await?;
    changes::record(conn, &[Change::Site]).await
}

pub async fn add_domain(conn: &mut Conn, new: DomainSettings) -> StoreResult<()> {
    changes::begin(conn).await?;
    let site = site(conn).await?;
    if site.domain(&new.host).is_some() {
        return conflict(format!("{} is a domain of this server already.", host::name(&new.host)));
    }
    if site.domains().len() >= MAX_DOMAINS {
        return conflict(format!("A server has {MAX_DOMAINS} domains at most."));
    }
    diesel::insert_into(domains::table)
        .values((
            domains::host.eq(new.host),
            domains::shares_keys.eq(new.shares_keys),
            domains::root_url.eq(new.root_url),
            domains::not_found_url.eq(new.not_found_url),
        ))
        .execute(conn)
        .await?;
    changes::record(conn, &[Change::Site]).await
}

/// Changes the port and the two redirects. The name, and whose keys it serves, are fixed.
pub async fn update_domain(conn: &mut Conn, id: DomainId, new: DomainSettings) -> StoreResult<()> {
    changes::begin(conn).await?;
    diesel::update(domains::table.find(id.0))
        .set((
            domains::host.eq(new.host),
            domains::root_url.eq(new.root_url),
            domains::not_found_url.eq(new.not_found_url),
        ))
        .execute(conn)
        .await?;
    changes::record(conn, &[Change::Site]).await
}

/// A domain that has issued keys stays: without it they would lead to the default domain's links.
pub async fn remove_domain(conn: &mut Conn, id: DomainId) -> StoreResult<()> {
    changes::begin(conn).await?;
    // The delete comes first, because it waits for creates that are under way.
    diesel::delete(domains::table.find(id.0)).execute(conn).await?;
    let keys = link_keys::table.filter(link_keys::domain_id.eq(id.0)).select(link_keys::link_id);
    if !keys.limit(1).load::<i64>(conn).await?.is_empty() {
        return conflict("This domain has links, so it cannot be removed.".into());
    }
    changes::record(conn, &[Change::Site]).await
}

pub async fn blocks(conn: &mut Conn) -> StoreResult<Vec<(String, Timestamp)>> {
    let rows: Vec<(String, i64)> = blocks::table.order(blocks::host).load(conn).await?;
    Ok(rows.into_iter().map(|(host, since)| (host, from_millis(since))).collect())
}

/// Says whether that changed the list.
pub async fn set_block(conn: &mut Conn, host: String, blocked: bool) -> StoreResult<bool> {
    changes::begin(conn).await?;
    let rows = if !blocked {
        diesel::delete(blocks::table.find(host)).execute(conn).await?
    } else if blocks::table.count().get_result::<i64>(conn).await? >= MAX_BLOCKS {
        return conflict(format!("The block list holds {MAX_BLOCKS} hosts at most."));
    } else {
        diesel::insert_into(blocks::table)
            .values((
                blocks::host.eq(host),
                blocks::created_at.eq(Timestamp::now().as_millisecond()),
            ))
            .on_conflict_do_nothing()
            .execute(conn)
            .await?
    };
    changes::record(conn, &[Change::Site]).await?;
    Ok(rows > 0)
}
