//! A throwaway certificate for a server, and the authority that signed it.

use std::process::Command;

use tempfile::TempDir;

use super::{RedisServer, free_port, output_of};

pub struct Certificates(TempDir);

impl Certificates {
    /// For 127.0.0.1.
    pub fn new() -> Self {
        let request =
            "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        Self::made_by(&format!(
            "{request} -subj /CN=authority -keyout ca.key -out ca.crt
             {request} -subj /CN=server -keyout server.key -out server.crt -CA ca.crt \
                 -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 \
                 -addext basicConstraints=CA:FALSE"
        ))
    }

    /// `script` is for the shell, and has to write `server.crt` and `server.key`.
    pub fn made_by(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        output_of(Command::new("sh").args(["-e", "-c", script]).current_dir(&folder));
        Self(folder)
    }

    /// Of `ca.crt`, `server.crt` or `server.key`.
    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    /// A Redis with this certificate, and the URL of its TLS port.
    pub fn redis(&self) -> (RedisServer, String) {
        let port = free_port();
        (RedisServer::with(&self.redis_options(port)), format!("rediss://127.0.0.1:{port}"))
    }

    /// Redis's own connections to other servers trust the same certificate.
    pub(super) fn redis_options(&self, port: u16) -> String {
        let cert = self.path("server.crt");
        let key = self.path("server.key");
        format!(
            "--tls-port {port} --tls-cert-file {cert} --tls-key-file {key} \
             --tls-ca-cert-file {cert} --tls-auth-clients no"
        )
    }
}
