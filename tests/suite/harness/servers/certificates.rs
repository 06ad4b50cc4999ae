//! A throwaway certificate authority, and a certificate of its for 127.0.0.1.

use std::process::Command;

use tempfile::TempDir;

use super::{RedisServer, free_port, output_of};

pub struct Certificates(TempDir);

impl Certificates {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let request = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        for details in [
            "-subj /CN=authority -keyout ca.key -out ca.crt",
            "-subj /CN=server -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        ] {
            let args = request.split(' ').chain(details.split_whitespace());
            output_of(Command::new("openssl").args(args).current_dir(&folder));
        }
        Self(folder)
    }

    /// Of `ca.crt`, `server.crt` or `server.key`.
    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    /// A Redis with this certificate, and the URL of its TLS port.
    pub fn redis(&self) -> (RedisServer, String) {
        let (port, cert, key) = (free_port(), self.path("server.crt"), self.path("server.key"));
        let server = RedisServer::with(&format!(
            "--tls-port {port} --tls-cert-file {cert} --tls-key-file {key} --tls-auth-clients no"
        ));
        (server, format!("rediss://127.0.0.1:{port}"))
    }
}
