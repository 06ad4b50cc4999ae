//! Where PostgreSQL is, and how to talk to it, from `DATABASE_URL`.

use std::error::Error as _;

use tokio_postgres::config::SslMode;

use super::tls::Verify;

#[derive(Clone)]
pub struct PostgresUrl {
    pub(super) config: tokio_postgres::Config,
    pub(super) verify: Verify,
    pub(super) root_cert: Option<String>,
}

impl std::str::FromStr for PostgresUrl {
    type Err = String;

    /// The driver knows only some of libpq's TLS options, so those are read here.
    fn from_str(url: &str) -> Result<Self, String> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let mut mode = "prefer";
        let mut root_cert = None;
        let mut rest = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = value,
                Some(("sslrootcert", value)) => {
                    let path = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
                    root_cert = Some(path.into_owned());
                }
                _ => rest.push(pair),
            }
        }
        let (mode, verify) = match mode {
            "disable" => (SslMode::Disable, Verify::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, Verify::Nothing),
            "require" if root_cert.is_none() => (SslMode::Require, Verify::Nothing),
            "require" | "verify-ca" => (SslMode::Require, Verify::Issuer),
            "verify-full" => (SslMode::Require, Verify::IssuerAndHost),
            _ => {
                let modes = "disable, allow, prefer, require, verify-ca or verify-full";
                return Err(format!("sslmode is one of {modes}"));
            }
        };
        let mut config: tokio_postgres::Config =
            format!("{base}?{}", rest.join("&")).parse().map_err(|cause| explain(&cause))?;
        config.ssl_mode(mode);
        if config.get_application_name().is_none() {
            config.application_name("snowlink");
        }
        Ok(Self { config, verify, root_cert })
    }
}

/// The driver's own text is only a category; the cause is in its source.
pub(super) fn explain(error: &tokio_postgres::Error) -> String {
    let text = error.source().map_or_else(|| error.to_string(), ToString::to_string);
    text.replace('\n', " ")
}
