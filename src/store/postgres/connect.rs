//! Opening connections to PostgreSQL. The first one migrates the database.

use std::sync::Arc;
use std::time::Duration;

use diesel_async::{AsyncPgConnection, SimpleAsyncConnection};
use tokio::time::timeout;

use super::hosts::Hosts;
use super::session::Session;
use super::url::PostgresUrl;
use super::{migration, pooler, tls};

/// For a host that falls silent just after it has answered.
const SETUP_DEADLINE: Duration = Duration::from_secs(10);

/// A node that freezes inside a transaction must not hold the others' locks for long, and a
/// server set to acknowledge before the disk would break the promise of durability.
/// Every query here is meant for an index.
const SETUP: &str = "
    SET idle_in_transaction_session_timeout = '5s';
    SET statement_timeout = '20s';
    SET default_transaction_isolation = 'read committed';
    SET jit = off;
    SET random_page_cost = 1.1;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off';";

#[derive(Clone)]
pub struct Connector {
    hosts: Arc<Hosts>,
}

impl Connector {
    /// Returns once the database is migrated.
    pub async fn open(url: &PostgresUrl) -> Result<Self, String> {
        let tls = tls::connector(url.verify, url.root_cert.as_deref())?;
        let connector = Self { hosts: Arc::new(Hosts::new(url.hosts.clone(), tls)) };
        let first = connector.connect_first().await;
        let first = first.map_err(|cause| format!("cannot connect to PostgreSQL: {cause}"))?;
        migration::run(first)
            .await
            .map_err(|cause| format!("cannot migrate the database: {cause}"))?;
        Ok(connector)
    }

    pub async fn connect(&self) -> Result<AsyncPgConnection, String> {
        set_up(self.hosts.connect().await?.session).await
    }

    /// Looks for a pooler before anything is set that its other clients would inherit.
    async fn connect_first(&self) -> Result<AsyncPgConnection, String> {
        let mut first = self.hosts.connect().await?;
        let second = self.hosts.open_session(first.host);
        pooler::refuse_shared_sessions(&mut first.session, second).await?;
        set_up(first.session).await
    }
}

async fn set_up(session: Session) -> Result<AsyncPgConnection, String> {
    let mut conn = session.into_diesel().await?;
    let outcome = timeout(SETUP_DEADLINE, conn.batch_execute(SETUP)).await;
    outcome.map_err(|_| "no answer in time")?.map_err(|cause| cause.to_string())?;
    Ok(conn)
}
