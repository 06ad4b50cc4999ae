//! Where PostgreSQL is, and how to talk to it, from `DATABASE_URL` and the `PG*` variables.

use std::net::IpAddr;
use std::path::Path;

use tokio_postgres::Config;
use tokio_postgres::config::SslMode;

use super::parameters::Parameters;
use super::tls::{SYSTEM_ROOTS, Verify};

const DEFAULT_PORT: u16 = 5432;
/// libpq's folder is fixed when it is built: the first by Linux distributions, the second by
/// PostgreSQL itself.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

#[derive(Clone)]
pub struct PostgresUrl {
    /// In the URL's order, and never empty.
    pub(super) hosts: Vec<Host>,
    pub(super) verify: Verify,
    pub(super) root_cert: Option<String>,
}

#[derive(Clone)]
pub(super) struct Host {
    /// For logs and errors. It holds no password.
    pub name: String,
    /// Leads to this host alone.
    pub config: Config,
}

impl std::str::FromStr for PostgresUrl {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        Self::parse(url, |variable| std::env::var(variable).ok())
    }
}

impl PostgresUrl {
    fn parse(url: &str, read_variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let mut parameters = Parameters::from_url(url)?;
        parameters.add_defaults(read_variable);
        let variables = parameters.variables_used.join(", ");
        Self::from_parameters(parameters).map_err(|cause| match variables.as_str() {
            "" => cause,
            _ => format!("{cause} (read together with {variables})"),
        })
    }

    fn from_parameters(mut parameters: Parameters) -> Result<Self, String> {
        let root_cert = parameters.take("sslrootcert");
        let (mode, verify) = tls_of(parameters.take("sslmode").as_deref(), root_cert.as_deref())?;
        let names = parameters.take_list("host");
        let addresses = parameters.take_list("hostaddr");
        let ports = parameters.take_list("port");

        let mut shared = parameters.take_rest()?;
        shared.ssl_mode(mode);
        if shared.get_application_name().is_none() {
            shared.application_name("snowlink");
        }
        let hosts = hosts_of(&shared, &names, &addresses, &ports)?;
        Ok(Self { hosts, verify, root_cert })
    }
}

fn tls_of(mode: Option<&str>, root_cert: Option<&str>) -> Result<(SslMode, Verify), String> {
    // Anyone can get a certificate from the system's roots, so only the host name proves anything.
    let trusts_system = root_cert == Some(SYSTEM_ROOTS);
    match mode.unwrap_or(if trusts_system { "verify-full" } else { "prefer" }) {
        weak @ ("disable" | "allow" | "prefer") if trusts_system => Err(format!(
            "sslmode={weak} checks no certificate, so it cannot go with sslrootcert=system; \
             use sslmode=verify-full"
        )),
        "disable" => Ok((SslMode::Disable, Verify::Nothing)),
        "allow" | "prefer" => Ok((SslMode::Prefer, Verify::Nothing)),
        "require" if root_cert.is_none() => Ok((SslMode::Require, Verify::Nothing)),
        "require" | "verify-ca" if !trusts_system => Ok((SslMode::Require, Verify::Issuer)),
        "require" | "verify-ca" | "verify-full" => Ok((SslMode::Require, Verify::IssuerAndHost)),
        _ => {
            Err("sslmode is one of disable, allow, prefer, require, verify-ca or verify-full"
                .into())
        }
    }
}

fn hosts_of(
    shared: &Config,
    names: &[String],
    addresses: &[String],
    ports: &[String],
) -> Result<Vec<Host>, String> {
    let count = names.len().max(addresses.len()).max(1);
    if !names.is_empty() && !addresses.is_empty() && names.len() != addresses.len() {
        return Err("give one hostaddr for each host".into());
    }
    if ports.len() > 1 && ports.len() != count {
        return Err("give one port, or one for each host".into());
    }
    let host = |index| {
        let port = match entry(ports, if ports.len() == 1 { 0 } else { index }) {
            Some(port) => port.parse().map_err(|_| "the port is not a number up to 65535")?,
            None => DEFAULT_PORT,
        };
        let address = entry(addresses, index);
        let name = entry(names, index).or(address).unwrap_or_else(|| socket_folder(port));
        let address = address.map(str::parse).transpose();
        let address = address.map_err(|_| "hostaddr is not an IP address")?;
        Ok(Host::new(shared.clone(), name, address, port))
    };
    (0..count).map(host).collect()
}

/// An empty entry stands for the default.
fn entry(list: &[String], index: usize) -> Option<&str> {
    list.get(index).map(String::as_str).filter(|entry| !entry.is_empty())
}

fn socket_folder(port: u16) -> &'static str {
    let has_socket = |folder: &&str| Path::new(&socket_path(folder, port)).exists();
    SOCKET_FOLDERS.into_iter().find(has_socket).unwrap_or(SOCKET_FOLDERS[0])
}

fn socket_path(folder: &str, port: u16) -> String {
    format!("{folder}/.s.PGSQL.{port}")
}

impl Host {
    fn new(mut config: Config, name: &str, address: Option<IpAddr>, port: u16) -> Self {
        config.host(name).port(port);
        if let Some(address) = address {
            config.hostaddr(address);
        } else if name.starts_with('/') {
            // PostgreSQL has no TLS on a Unix socket, and libpq ignores `sslmode` there.
            config.ssl_mode(SslMode::Disable);
            return Self { name: socket_path(name, port), config };
        }
        Self { name: format!("{name} port {port}"), config }
    }
}

#[cfg(test)]
mod tests;
