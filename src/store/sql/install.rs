//! The one row that identifies a deployment.

use jiff::Timestamp;

use super::prelude::*;
use crate::store::schema::install;

pub async fn find_install(conn: &mut Conn) -> StoreResult<Option<Install>> {
    let row = install::table.select((install::install_id, install::key_secret));
    let row = row.get_result::<(String, String)>(conn).await.optional()?;
    Ok(row.map(|(id, key_secret)| Install { id, key_secret }))
}

/// Stores `fresh`, unless another node was first, and returns the one that holds.
pub async fn ensure_install(conn: &mut Conn, fresh: Install) -> StoreResult<Install> {
    diesel::insert_into(install::table)
        .values((
            install::id.eq(1),
            install::install_id.eq(&fresh.id),
            install::key_secret.eq(&fresh.key_secret),
            install::anonymous.eq(true),
            install::last_change.eq(0),
            install::restored_at.eq(0),
        ))
        .on_conflict_do_nothing()
        .execute(conn)
        .await?;
    Ok(find_install(conn).await?.unwrap_or(fresh))
}

/// Changes nothing, yet has to reach the disk: SQLite would skip an update to the same value.
pub async fn try_write(conn: &mut Conn) -> StoreResult<()> {
    for _ in 0..2 {
        let flipped = install::anonymous.eq(diesel::dsl::not(install::anonymous));
        diesel::update(install::table).set(flipped).execute(conn).await?;
    }
    Ok(())
}

/// Takes over another deployment's secret if there are no links yet. Says whether it now holds.
pub async fn adopt_key_secret(conn: &mut Conn, secret: String) -> StoreResult<bool> {
    if !super::links::has_links(conn).await? {
        diesel::update(install::table).set(install::key_secret.eq(&secret)).execute(conn).await?;
    }
    Ok(find_install(conn).await?.is_some_and(|install| install.key_secret == secret))
}

/// Sets a new install ID, so that nothing in Redis is read any more, and moves the ID counters
/// past whatever the backup lacks.
pub async fn mark_restored(conn: &mut Conn, install_id: String, now: Timestamp) -> StoreResult<()> {
    diesel::update(install::table)
        .set((install::install_id.eq(install_id), install::restored_at.eq(now.as_millisecond())))
        .execute(conn)
        .await?;
    super::ids::skip_ahead(conn, now).await
}
