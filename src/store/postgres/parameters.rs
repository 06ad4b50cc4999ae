//! The connection parameters of a `postgres://` URL, with libpq's `PG*` variables as defaults.
//!
//! The driver can read a URL, but does not tell what the URL left out, and refuses some of libpq's
//! parameters. So the URL is split here, and the driver gets the parameters that it knows.

use std::collections::BTreeMap;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use tokio_postgres::Config;

use super::session::explain;

/// Each parameter that has a variable.
const VARIABLES: &[(&str, &str)] = &[
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
];

/// Parameters with an entry for each host, between commas. Naming one again adds to it.
const LISTS: &[&str] = &["host", "hostaddr", "port"];

#[derive(Default)]
pub struct Parameters {
    /// Bytes, since a password need not be UTF-8.
    values: BTreeMap<String, Vec<u8>>,
    /// The variables that supplied a value, for errors to name.
    pub variables_used: Vec<&'static str>,
}

impl Parameters {
    pub fn from_url(url: &str) -> Result<Self, String> {
        let (_, rest) = url.split_once("://").ok_or("expected postgres://")?;
        // The login ends at the first @, so that a password may hold a bare / or ?.
        let (login, rest) = match rest.split_once('@') {
            Some(parts) if !rest.starts_with(['/', '?']) => parts,
            _ => ("", rest),
        };
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, dbname) = rest.split_once('/').unwrap_or((rest, ""));

        let mut parameters = Self::default();
        parameters.set("user", user);
        parameters.set("password", password);
        parameters.set("dbname", dbname);
        parameters.set_hosts(hosts)?;
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').ok_or("a parameter after ? has no =")?;
            parameters.set(&percent_decode_str(name).decode_utf8_lossy(), value);
        }
        Ok(parameters)
    }

    fn set_hosts(&mut self, hosts: &str) -> Result<(), String> {
        if hosts.contains('@') {
            return Err("write an @ in the user or the password as %40".into());
        }
        let (names, ports): (Vec<_>, Vec<_>) = hosts.split(',').map(split_port).unzip();
        self.set("host", &names.join(","));
        self.set("port", &ports.join(","));
        Ok(())
    }

    /// An empty value counts as none.
    fn set(&mut self, name: &str, encoded: &str) {
        if encoded.is_empty() {
            return;
        }
        let value = self.values.entry(name.into()).or_default();
        if LISTS.contains(&name) && !value.is_empty() {
            value.push(b',');
        } else {
            value.clear();
        }
        value.extend(percent_decode_str(encoded));
    }

    /// Fills in what the URL left out. `read` gives the value of a variable.
    pub fn add_defaults(&mut self, read: impl Fn(&str) -> Option<String>) {
        for &(name, variable) in VARIABLES {
            if !self.values.contains_key(name)
                && let Some(value) = read(variable).filter(|value| !value.is_empty())
            {
                self.values.insert(name.into(), value.into_bytes());
                self.variables_used.push(variable);
            }
        }
    }

    pub fn take(&mut self, name: &str) -> Option<String> {
        self.values.remove(name).map(|value| String::from_utf8_lossy(&value).into_owned())
    }

    pub fn take_list(&mut self, name: &str) -> Vec<String> {
        self.take(name).map_or_else(Vec::new, |list| list.split(',').map(Into::into).collect())
    }

    /// Hands all that is left to the driver, which refuses what it does not know.
    pub fn take_rest(&mut self) -> Result<Config, String> {
        let password = self.values.remove("password");
        // The driver lacks libpq's `primary`. A primary that refuses writes is of no use here.
        if let Some(wanted) = self.values.get_mut("target_session_attrs")
            && wanted == b"primary"
        {
            *wanted = b"read-write".into();
        }
        let encode = |bytes: &[u8]| percent_encode(bytes, NON_ALPHANUMERIC).to_string();
        let pairs: Vec<_> = std::mem::take(&mut self.values)
            .iter()
            .map(|(name, value)| format!("{}={}", encode(name.as_bytes()), encode(value)))
            .collect();
        let url = format!("postgres://?{}", pairs.join("&"));
        let mut config: Config = url.parse().map_err(|cause| explain(&cause))?;
        if let Some(password) = password {
            config.password(password);
        }
        Ok(config)
    }
}

/// Splits `name:port` or `[IPv6 address]:port`. Either part may be empty.
fn split_port(host: &str) -> (&str, &str) {
    match host.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, rest)) => (address, rest.strip_prefix(':').unwrap_or(rest)),
        None => host.split_once(':').unwrap_or((host, "")),
    }
}
