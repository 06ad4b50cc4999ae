//! One Redis server, a master behind Sentinel, or a Cluster, behind one kind of connection.

use deadpool_redis::{cluster, sentinel};
use futures_util::future::try_join_all;
use percent_encoding::percent_decode_str;
use redis::aio::{ConnectionLike, MultiplexedConnection};
use redis::cluster_async::ClusterConnection;
use redis::io::tcp::TcpSettings;
use redis::{Cmd, ConnectionInfo, IntoConnectionInfo, Pipeline, RedisFuture, RedisResult, Value};

const FORMS: &str = "expected redis://HOST:PORT, rediss://HOST:PORT, \
    redis+sentinel://HOST:PORT,HOST:PORT/MASTER or redis+cluster://HOST:PORT,HOST:PORT";
/// Ends a `rediss://` URL whose certificates are not to be checked.
const INSECURE: &str = "#insecure";
const CERTIFICATE_ADVICE: &str = "name the certificate's authority in SSL_CERT_FILE, or the \
    certificate itself if it is self-signed with CA:FALSE. It needs the host in its \
    subjectAltName. To encrypt without any check, end the URL with #insecure";

pub enum Pool {
    Single(deadpool_redis::Pool),
    Sentinel(sentinel::Pool),
    Cluster(cluster::Pool),
}

impl Pool {
    /// Connects to nothing yet. Returns the hosts too, as a name for logs that holds no password.
    pub fn new(url: &str) -> Result<(Self, String), String> {
        let fragment = if url.ends_with(INSECURE) { INSECURE } else { "" };
        let (scheme, rest) = url.trim_end_matches(INSECURE).split_once("://").ok_or(FORMS)?;
        let (scheme, kind) = scheme.split_once('+').unwrap_or((scheme, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        if !matches!(scheme, "redis" | "rediss") || hosts.split(',').any(str::is_empty) {
            return Err(FORMS.into());
        }
        let nodes = |login: &str| -> Result<Vec<_>, String> {
            let url_of = |host| format!("{scheme}://{login}@{host}{fragment}");
            hosts.split(',').map(|host| node(&url_of(host))).collect()
        };
        let pool = match kind {
            "" => {
                let manager = deadpool_redis::Manager::new(node(url)?).map_err(|_| FORMS)?;
                deadpool_redis::Pool::builder(manager).build().map(Self::Single)
            }
            "cluster" if !matches!((path, query), ("" | "0", "")) => {
                return Err("a Cluster takes no database number and no options".into());
            }
            "cluster" => {
                let manager = cluster::Manager::new(nodes(login)?, false).map_err(|_| FORMS)?;
                cluster::Pool::builder(manager).build().map(Self::Cluster)
            }
            "sentinel" => {
                let (master, db) = path.split_once('/').unwrap_or((path, "0"));
                let master = (!master.is_empty()).then(|| master.to_owned()).ok_or(FORMS)?;
                let db = db.parse().map_err(|_| FORMS)?;
                let on_master = master_login(tls_mode(scheme, fragment), login, db);
                let password = match query.split_once('=') {
                    _ if query.is_empty() => "",
                    Some(("sentinel_password", password)) if !password.contains('&') => password,
                    _ => return Err("the one option for Sentinel is sentinel_password".into()),
                };
                let sentinels = nodes(&format!(":{password}"))?;
                let role = sentinel::SentinelServerType::Master;
                let manager = sentinel::Manager::new(sentinels, master, Some(on_master), role);
                sentinel::Pool::builder(manager.map_err(|_| FORMS)?).build().map(Self::Sentinel)
            }
            _ => return Err(FORMS.into()),
        };
        Ok((pool.map_err(|cause| cause.to_string())?, hosts.into()))
    }

    /// Takes a connection out of the pool for good. It is multiplexed, so one serves a whole
    /// thread, where a checkout for each request would cost two more round trips.
    pub async fn connect(&self) -> Result<Connection, String> {
        match self {
            Self::Single(pool) => {
                pool.get().await.map(deadpool_redis::Connection::take).map(Connection::Single)
            }
            Self::Sentinel(pool) => {
                pool.get().await.map(sentinel::Connection::take).map(Connection::Single)
            }
            Self::Cluster(pool) => {
                pool.get().await.map(cluster::Connection::take).map(Connection::Cluster)
            }
        }
        .map_err(|error| match error {
            deadpool_redis::PoolError::Backend(cause) => with_advice(cause.to_string()),
            other => other.to_string(),
        })
    }
}

fn node(url: &str) -> Result<ConnectionInfo, String> {
    let info = url.into_connection_info().map_err(|_| FORMS)?;
    Ok(info.set_tcp_settings(TcpSettings::default().set_nodelay(true)))
}

/// Goes by rustls's words, since the Cluster client passes on only the text of a failure.
fn with_advice(cause: String) -> String {
    if cause.contains("invalid peer certificate") {
        return format!("{cause}; {CERTIFICATE_ADVICE}");
    }
    cause
}

fn tls_mode(scheme: &str, fragment: &str) -> Option<sentinel::TlsMode> {
    match (scheme, fragment) {
        ("rediss", INSECURE) => Some(sentinel::TlsMode::Insecure),
        ("rediss", _) => Some(sentinel::TlsMode::Secure),
        _ => None,
    }
}

fn master_login(
    tls_mode: Option<sentinel::TlsMode>,
    login: &str,
    db: i64,
) -> sentinel::SentinelNodeConnectionInfo {
    let (username, password) = login.split_once(':').unwrap_or((login, ""));
    let given = |text: &str| {
        (!text.is_empty()).then(|| percent_decode_str(text).decode_utf8_lossy().into_owned())
    };
    sentinel::SentinelNodeConnectionInfo {
        tls_mode,
        redis_connection_info: Some(deadpool_redis::RedisConnectionInfo {
            db,
            username: given(username),
            password: given(password),
            ..Default::default()
        }),
    }
}

#[derive(Clone)]
pub enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

impl Connection {
    /// Sends commands together. In a Cluster each may go to another server.
    pub async fn all(&mut self, pipeline: &Pipeline) -> RedisResult<Vec<Value>> {
        match self {
            Self::Single(conn) => conn.req_packed_commands(pipeline, 0, pipeline.len()).await,
            Self::Cluster(conn) => {
                let send = |command| {
                    let mut conn = conn.clone();
                    async move { conn.req_packed_command(command).await }
                };
                try_join_all(pipeline.cmd_iter().map(send)).await
            }
        }
    }
}

impl ConnectionLike for Connection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        match self {
            Self::Single(conn) => conn.req_packed_command(command),
            Self::Cluster(conn) => conn.req_packed_command(command),
        }
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        pipeline: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        match self {
            Self::Single(conn) => conn.req_packed_commands(pipeline, offset, count),
            Self::Cluster(conn) => conn.req_packed_commands(pipeline, offset, count),
        }
    }

    fn get_db(&self) -> i64 {
        match self {
            Self::Single(conn) => conn.get_db(),
            Self::Cluster(conn) => conn.get_db(),
        }
    }
}
