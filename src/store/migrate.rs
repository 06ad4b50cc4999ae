//! What migrating has in common on both stores.

use diesel::backend::Backend;
use diesel::migration::MigrationSource;
use diesel_migrations::{EmbeddedMigrations, MigrationHarness};

pub type MigrationError = Box<dyn std::error::Error + Send + Sync>;

/// Refuses a database that a later release has migrated: this one could damage it.
pub fn refuse_unknown<Db: Backend>(
    conn: &mut impl MigrationHarness<Db>,
    migrations: &EmbeddedMigrations,
) -> Result<(), MigrationError> {
    let known = MigrationSource::<Db>::migrations(migrations)?;
    let applied = conn.applied_migrations()?;
    if applied.iter().any(|version| !known.iter().any(|known| known.name().version() == *version)) {
        return Err("it was written by a newer Snowlink or by another program".into());
    }
    Ok(())
}
