//! The unknown keys that people have asked for, with their visits.

use std::sync::Arc;

use diesel::upsert::excluded;

use super::prelude::*;
use super::raw;
use crate::model::link::address::Address;
use crate::model::miss::{KEPT_DAYS, MAX_MISSES, Miss};
use crate::model::site::DomainId;
use crate::model::time;
use crate::store::schema::misses;

/// Rows that are kept for being new, so that a full list still lets a key gather visits.
const NEWEST_KEPT: i64 = 200;

fn oldest_kept() -> i64 {
    now_millis() - KEPT_DAYS * 86_400_000
}

/// Each address comes once.
pub async fn add_misses(conn: &mut Conn, visits: Arc<[(Address, i64)]>) -> StoreResult<()> {
    dialect::lock(conn, AdvisoryLock::Misses).await?;
    diesel::delete(misses::table.filter(misses::visited_at.lt(oldest_kept())))
        .execute(conn)
        .await?;
    let now = now_millis();
    let mut rows = Vec::new();
    for (Address { domain, key }, count) in visits.iter() {
        rows.push((
            misses::domain_id.eq(domain.0),
            misses::key.eq(key.as_str()),
            misses::visits.eq(count),
            misses::visited_at.eq(now),
        ));
    }
    diesel::insert_into(misses::table)
        .values(rows)
        .on_conflict((misses::domain_id, misses::key))
        .do_update()
        .set((
            misses::visits.eq(misses::visits + excluded(misses::visits)),
            misses::visited_at.eq(now),
        ))
        .execute(conn)
        .await?;

    if misses::table.count().get_result::<i64>(conn).await? > MAX_MISSES {
        let not_among_first = |order: &str, most: i64| {
            format!(
                "(domain_id, key) NOT IN (SELECT domain_id, key FROM misses ORDER BY {order} LIMIT {most})"
            )
        };
        let sql = format!(
            "DELETE FROM misses WHERE {} AND {}",
            not_among_first("visits DESC, visited_at DESC", MAX_MISSES - NEWEST_KEPT),
            not_among_first("visited_at DESC, visits DESC", NEWEST_KEPT)
        );
        diesel::sql_query(sql).execute(conn).await?;
    }
    Ok(())
}

/// Most visited first. Keys that a link has by now are left out here, so that they do not use up
/// `limit`. Only a lookup can tell which others lead to a link, as a look-alike or a forwarded path.
pub async fn list_misses(conn: &mut Conn, limit: u16) -> StoreResult<Vec<Miss>> {
    #[derive(diesel::QueryableByName)]
    #[diesel(table_name = misses)]
    struct MissRow {
        domain_id: i64,
        key: String,
        visits: i64,
        visited_at: i64,
    }
    let sql = format!(
        "SELECT * FROM misses m WHERE visited_at >= {}
           AND domain_id IN (SELECT id FROM domains UNION SELECT 0)
           AND NOT EXISTS (SELECT 1 FROM link_keys k WHERE k.domain_id = m.domain_id AND k.key = m.key)
         ORDER BY visits DESC, visited_at DESC, key LIMIT {limit}",
        oldest_kept()
    );
    let miss = |MissRow { domain_id, key, visits, visited_at }| Miss {
        address: Address::new(DomainId(domain_id), &key),
        visits,
        visited_at: time::from_millis(visited_at),
    };
    Ok(raw::load(conn, sql).await?.into_iter().map(miss).collect())
}

pub async fn dismiss_miss(conn: &mut Conn, address: Address) -> StoreResult<()> {
    dialect::lock(conn, AdvisoryLock::Misses).await?;
    diesel::delete(misses::table.find((address.domain.0, address.key.as_str())))
        .execute(conn)
        .await?;
    Ok(())
}
