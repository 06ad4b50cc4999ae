//! Redis as several servers: behind Sentinel, or as a Cluster.

use super::{Certificates, RedisServer, free_port, wait_until};

fn hosts(servers: &[RedisServer]) -> Vec<String> {
    servers.iter().map(|server| format!("127.0.0.1:{}", server.port)).collect()
}

/// A master, its replica and three Sentinels.
pub struct Sentinels {
    pub master: RedisServer,
    pub replica: RedisServer,
    pub sentinels: [RedisServer; 3],
}

impl Sentinels {
    pub fn started() -> Self {
        let master = RedisServer::with("--repl-diskless-sync-delay 0");
        let replica = RedisServer::with(&format!("--replicaof 127.0.0.1 {}", master.port));
        wait_until("the replica", || master.cli(&["info", "replication"]).contains("state=online"));
        let settings = format!(
            "sentinel monitor main 127.0.0.1 {} 2\nsentinel down-after-milliseconds main 1000\n\
             sentinel failover-timeout main 2000\n",
            master.port
        );
        let sentinels = [(); 3].map(|()| {
            let mut sentinel = RedisServer::stopped();
            std::fs::write(sentinel.folder.path().join("redis.conf"), &settings).unwrap();
            sentinel.options.push("--sentinel".into());
            sentinel.start();
            sentinel
        });
        let knows_all = |one: &RedisServer| one.cli(&["info"]).contains("slaves=1,sentinels=3");
        wait_until("the Sentinels", || sentinels.iter().all(knows_all));
        Self { master, replica, sentinels }
    }

    pub fn url(&self) -> String {
        format!("redis+sentinel://{}/main", hosts(&self.sentinels).join(","))
    }

    /// Asks the Sentinels, because the replica closes its clients' connections as it is promoted.
    pub fn has_failed_over(&self) -> bool {
        let port = self.replica.port.to_string();
        self.sentinels.iter().all(|sentinel| {
            sentinel.cli(&["sentinel", "get-master-addr-by-name", "main"]).ends_with(&port)
        })
    }
}

pub struct Cluster {
    pub masters: [RedisServer; 3],
}

impl Cluster {
    pub fn started() -> Self {
        let buses = [(); 3].map(|()| free_port());
        let masters = buses
            .map(|bus| RedisServer::with(&format!("--cluster-enabled yes --cluster-port {bus}")));
        let (port, bus) = (masters[0].port.to_string(), buses[0].to_string());
        let slots = [("0", "5460"), ("5461", "10922"), ("10923", "16383")];
        for (master, (first, last)) in masters.iter().zip(slots) {
            master.cli(&["cluster", "addslotsrange", first, last]);
            master.cli(&["cluster", "meet", "127.0.0.1", &port, &bus]);
        }
        let is_ok = |one: &RedisServer| one.cli(&["cluster", "info"]).contains("cluster_state:ok");
        wait_until("the Cluster", || masters.iter().all(is_ok));
        Self { masters }
    }

    pub fn url(&self) -> String {
        format!("redis+cluster://{}", hosts(&self.masters).join(","))
    }
}

/// A master and its one Sentinel that speak TLS, with their URL.
pub fn sentinel_over_tls(certificates: &Certificates) -> ([RedisServer; 2], String) {
    let master_port = free_port();
    let master = RedisServer::with(&certificates.redis_options(master_port));
    let port = free_port();
    let mut sentinel = RedisServer::stopped();
    let settings = format!("sentinel monitor main 127.0.0.1 {master_port} 1\n");
    std::fs::write(sentinel.folder.path().join("redis.conf"), settings).unwrap();
    let options = format!("--sentinel {} --tls-replication yes", certificates.redis_options(port));
    sentinel.options = options.split_whitespace().map(Into::into).collect();
    sentinel.start();
    ([master, sentinel], format!("rediss+sentinel://127.0.0.1:{port}/main"))
}

/// A Cluster of one master that speaks TLS, with its URL.
pub fn cluster_over_tls(certificates: &Certificates) -> (RedisServer, String) {
    let port = free_port();
    let master = RedisServer::with(&format!(
        "{} --tls-cluster yes --cluster-enabled yes --cluster-port {} \
         --cluster-announce-ip 127.0.0.1",
        certificates.redis_options(port),
        free_port()
    ));
    master.cli(&["cluster", "addslotsrange", "0", "16383"]);
    wait_until("the Cluster", || master.cli(&["cluster", "info"]).contains("cluster_state:ok"));
    (master, format!("rediss+cluster://127.0.0.1:{port}"))
}
