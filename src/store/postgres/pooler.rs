//! Recognising a pooler that lends one server session to several clients, as PgBouncer does in
//! transaction mode. Settings and prepared statements would leak to its other clients.
//!
//! No pooler announces its mode, so two connections ask which server process they are talking to.

use std::time::Duration;

use tokio::time::timeout;

use super::session::Session;

const UNSUPPORTED: &str = "it is behind a pooler in transaction or statement mode, which is not \
    supported; connect directly, or set the pooler to session mode (PgBouncer: pool_mode = session)";

/// The `SET` leaves nothing behind. It is for proxies that give a client a session of its own once
/// it has set something. The start time tells apart two servers behind one address.
const SERVER_PROCESS: &str = "
    SET jit TO DEFAULT;
    SELECT pg_backend_pid() || ' ' || extract(epoch FROM pg_postmaster_start_time())";

/// On a busy pooler, one round could look like session mode by chance.
const ROUNDS: usize = 3;
/// A full pool in session mode keeps the second connection waiting.
const PATIENCE: Duration = Duration::from_secs(3);

/// `second` opens another connection to the same host. If that fails or has to wait, as it does at
/// a connection limit, nothing is proven and the start goes on.
pub async fn refuse_shared_sessions(
    first: &mut Session,
    second: impl Future<Output = Result<Session, String>>,
) -> Result<(), String> {
    match timeout(PATIENCE, are_shared(first, second)).await {
        Ok(Ok(true)) => Err(UNSUPPORTED.into()),
        _ => Ok(()),
    }
}

async fn are_shared(
    first: &mut Session,
    second: impl Future<Output = Result<Session, String>>,
) -> Result<bool, String> {
    let own = first.query_value(SERVER_PROCESS).await?;
    let mut second = second.await?;
    for _ in 0..ROUNDS {
        // A pooler that takes its sessions in turn gives another one at each query.
        for _ in 0..2 {
            if first.query_value(SERVER_PROCESS).await? != own {
                return Ok(true);
            }
        }
        // One that takes the last used session gives the same to both connections.
        if second.query_value(SERVER_PROCESS).await? == own {
            return Ok(true);
        }
    }
    Ok(false)
}
