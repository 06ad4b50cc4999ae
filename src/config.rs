//! The settings. Each is a flag and an environment variable, and is checked before anything starts.
//!
//! The URLs may hold passwords, so they are checked apart from clap, which would repeat a bad value.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Args, ValueEnum, value_parser};
use ipnet::IpNet;
use strum::VariantNames;
use tracing::level_filters::LevelFilter;

use crate::accounts::SignOnSettings;
use crate::ids::KeyOrder;
use crate::model::base::Base;
use crate::model::cors::CorsOrigin;
use crate::model::id::Scheme;
use crate::model::link::target::ExtraScheme;
use crate::oidc::ProviderSettings;
use crate::redis::Redis;
use crate::store::DatabaseUrl;

#[derive(Args, Clone)]
#[command(next_help_heading = "Settings")]
pub struct Settings {
    /// Address and port to serve on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080", value_parser = listen_address)]
    pub listen: SocketAddr,

    /// sqlite:PATH or postgres://…; migrated at start
    #[arg(long, value_name = "URL", default_value = "sqlite:snowlink.db")]
    pub database_url: String,

    /// redis://, rediss://, redis+sentinel://H:P,H:P/MASTER or redis+cluster://H:P,H:P
    #[arg(long, value_name = "URL")]
    redis_url: Option<String>,

    /// The public address of short links, perhaps with a sub-path [default: the request's host]
    #[arg(long, value_name = "URL")]
    pub base_url: Option<Base>,

    /// Where the IDs behind generated keys come from
    #[arg(long, value_name = "SCHEME", default_value = "snowflake", value_parser = one_of::<Scheme>())]
    pub id_scheme: Scheme,

    /// Whether generated keys hide their order
    #[arg(long, value_name = "ORDER", default_value = "scrambled", value_parser = one_of::<KeyOrder>())]
    pub key_order: KeyOrder,

    /// Least length of a scrambled key, 4 to 8
    #[arg(long, value_name = "N", default_value = "7", value_parser = value_parser!(u8).range(4..=8))]
    pub min_key_length: u8,

    /// Data centre number in snowflake64 IDs, 0 to 31
    #[arg(long, value_name = "N", default_value = "0", value_parser = value_parser!(u8).range(0..=31))]
    pub datacenter: u8,

    /// Comma-separated independent Redis servers for daily IDs [default: --redis-url]
    #[arg(long, value_name = "URLS")]
    id_redis_urls: Option<String>,

    /// Whether links can be made without a login [default: the admins' choice, at first true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub anonymous: Option<bool>,

    /// Anonymous creates a minute for each client address; 0 for no limit
    #[arg(long, value_name = "N", default_value = "30")]
    pub anonymous_rate: u32,

    /// The issuer of an OpenID Connect provider, for single sign-on
    #[arg(long, value_name = "URL")]
    oidc_issuer: Option<String>,

    /// This server's client ID at that provider
    #[arg(long, value_name = "ID")]
    oidc_client_id: Option<String>,

    /// Its client secret, unless it is a public client
    #[arg(long, value_name = "SECRET", allow_hyphen_values = true)]
    oidc_client_secret: Option<String>,

    /// The provider's group that may log in; * for anyone
    #[arg(long, value_name = "GROUP")]
    oidc_user_group: Option<String>,

    /// The provider's group whose members are admins [default: admins are made here]
    #[arg(long, value_name = "GROUP")]
    oidc_admin_group: Option<String>,

    /// Whether users can log in with a password
    #[arg(long, value_name = "BOOL", default_value = "true", num_args = 0..=1, default_missing_value = "true")]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub password_login: bool,

    /// Comma-separated URL schemes to allow beside http, https, mailto, tel and sms
    #[arg(long, value_name = "SCHEMES", value_delimiter = ',')]
    pub extra_schemes: Vec<ExtraScheme>,

    /// MiB of links cached in this process, in front of Redis; 0 for none
    #[arg(long, value_name = "MIB", default_value = "64", value_parser = value_parser!(u64).range(0..=262_144))]
    pub memory_cache: u64,

    /// Seconds for which a browser may reuse a redirect, unseen by edits and counts
    #[arg(long, value_name = "SECONDS", default_value = "0")]
    pub redirect_max_age: u32,

    /// Comma-separated networks whose X-Forwarded-* and country headers are believed
    #[arg(long, value_name = "CIDRS", value_delimiter = ',', value_parser = network)]
    pub trusted_proxies: Vec<IpNet>,

    /// Comma-separated origins whose pages may call the API, or *
    #[arg(long, value_name = "ORIGINS", value_delimiter = ',')]
    pub cors_origins: Vec<CorsOrigin>,

    /// Comma-separated private or loopback networks that webhooks may reach
    #[arg(long, value_name = "CIDRS", value_delimiter = ',', value_parser = network)]
    pub webhook_networks: Vec<IpNet>,

    /// A MaxMind-format database, for the countries of clicks
    #[arg(long, value_name = "FILE")]
    pub geoip: Option<PathBuf>,

    /// A trusted proxy's header with the visitor's country, such as CF-IPCountry
    #[arg(long, value_name = "NAME", value_parser = header_name)]
    pub country_header: Option<String>,

    /// How log lines on stderr are written
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,

    /// off, error, warn, info or debug; debug logs every request
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log_level: LevelFilter,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// Makes a setting valid before and after any command, and gives it its variable.
pub fn as_setting(arg: clap::Arg) -> clap::Arg {
    let name = arg.get_id().as_str().to_uppercase();
    let variable = match name.as_str() {
        "DATABASE_URL" | "REDIS_URL" => name,
        _ => format!("SNOWLINK_{name}"),
    };
    let arg = arg.global(true).hide_env_values(true).allow_negative_numbers(true);
    // Compose files and systemd units often leave a variable set but empty.
    let is_empty = std::env::var_os(&variable).is_some_and(|value| value.is_empty());
    if is_empty { arg } else { arg.env(variable) }
}

impl Settings {
    /// What clap has left unchecked.
    pub fn check(&self) -> Result<(), String> {
        self.database()?;
        self.redis()?;
        self.id_redis()?;
        self.sign_on()?;
        Ok(())
    }

    pub fn database(&self) -> Result<DatabaseUrl, String> {
        self.database_url.parse().map_err(|cause| format!("--database-url: {cause}"))
    }

    pub fn redis(&self) -> Result<Option<&str>, String> {
        let url = self.redis_url.as_deref().filter(|url| !url.is_empty());
        url.map(Redis::check_url).transpose().map_err(|cause| format!("--redis-url: {cause}"))?;
        Ok(url)
    }

    /// `None` if daily IDs use the main Redis.
    pub fn id_redis(&self) -> Result<Option<Vec<String>>, String> {
        let Some(list) = self.id_redis_urls.as_deref().filter(|list| !list.is_empty()) else {
            return match (self.id_scheme, self.redis()?) {
                (Scheme::Daily, None) => {
                    Err("--id-scheme: daily needs Redis; set --redis-url or --id-redis-urls".into())
                }
                _ => Ok(None),
            };
        };
        let mut urls: Vec<String> = Vec::new();
        for part in list.split(',').map(str::trim) {
            match urls.last_mut() {
                // A Sentinel or Cluster URL has commas of its own.
                Some(url) if !part.contains("://") => url.extend([",", part]),
                _ => urls.push(part.into()),
            }
        }
        for url in &urls {
            Redis::check_url(url).map_err(|cause| format!("--id-redis-urls: {cause}"))?;
        }
        Ok(Some(urls))
    }

    /// `None` without single sign-on.
    pub fn sign_on(&self) -> Result<Option<SignOnSettings>, String> {
        let given = |value: &Option<String>| value.clone().filter(|value| !value.is_empty());
        let client_id = given(&self.oidc_client_id);
        let client_secret = given(&self.oidc_client_secret);
        let user_group = given(&self.oidc_user_group);
        let admin_group = given(&self.oidc_admin_group);
        let Some(issuer) = given(&self.oidc_issuer) else {
            return match client_id.or(client_secret).or(user_group).or(admin_group) {
                Some(_) => Err("--oidc-issuer: the other --oidc settings need it".into()),
                None => Ok(None),
            };
        };
        let client_id = client_id.ok_or("--oidc-client-id: single sign-on needs it")?;
        let user_group = user_group
            .ok_or("--oidc-user-group: name the group that may log in, or give * for anyone")?;
        if admin_group.as_deref() == Some("*") {
            return Err("--oidc-admin-group: name a group; * would make everyone an admin".into());
        }
        let provider = ProviderSettings::new(issuer, client_id, client_secret);
        let provider = provider.map_err(|cause| format!("--oidc-issuer: {cause}"))?;
        let user_group = (user_group != "*").then_some(user_group);
        Ok(Some(SignOnSettings { provider, user_group, admin_group }))
    }

    pub fn knows_countries(&self) -> bool {
        self.geoip.is_some() || (self.country_header.is_some() && !self.trusted_proxies.is_empty())
    }

    /// The base of short links where no request says otherwise.
    pub fn base(&self) -> Base {
        self.base_url.clone().unwrap_or_else(|| Base::listening_on(self.listen))
    }
}

fn listen_address(text: &str) -> Result<SocketAddr, &'static str> {
    let addresses = text.to_socket_addrs().into_iter().flatten();
    addresses.min().ok_or("expected an address and a port, like 127.0.0.1:8080")
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    let single = || text.parse::<IpAddr>().map(IpNet::from);
    text.parse().or_else(|_| single()).map_err(|_| "expected a network like 10.0.0.0/8")
}

fn header_name(text: &str) -> Result<String, &'static str> {
    let fits = (1..=128).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    fits.then(|| text.to_ascii_lowercase()).ok_or("expected a header name like CF-IPCountry")
}

/// Accepts the names of an enum's variants, and lists them in the help.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}
