//! A link's fields as callers give them, and their one check on the way to a `Patch`.

use serde::{Deserialize, Deserializer};

use super::{Caller, Shortener};
use crate::error::{Code, Error, Result, quoted};
use crate::link::edit::Patch;
use crate::link::rules::{RedirectStatus, parse_time};
use crate::link::site::DomainId;
use crate::link::target::{self, Target};
use crate::link::{key, label};

/// Absent, null or a value.
type Given<T> = Option<Option<T>>;

/// The fields that a caller can set. In an edit, null clears a field and an absent one is kept.
#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields, expecting = "an object with a link's fields")]
#[schema(as = LinkFields)]
pub struct Fields {
    /// Where the link leads. Required for a new link. Without a scheme, https is assumed.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, max_length = 32768, example = "https://example.com/page")]
    pub url: Given<String>,
    /// Letters, digits, emoji and `-_.~/`. On a rename, the old key stays as an alias.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, min_length = 1, max_length = 128)]
    pub key: Given<String>,
    /// A registered host; null for the default domain. Absent: the domain of this request.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>)]
    pub domain: Given<String>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, max_length = 512)]
    pub title: Given<String>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<Vec<String>>, max_items = 32)]
    pub tags: Given<Vec<String>>,
    /// More keys for the same link. One that is removed answers 410 and is never reissued.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<Vec<String>>, max_items = 50)]
    pub aliases: Given<Vec<String>>,
    /// 301 (the default), 302, 307 or 308.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<i64>, minimum = 301, maximum = 308)]
    pub redirect_status: Given<i64>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub starts_at: Given<String>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Given<String>,
    /// How many people are let through in all.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<i64>, minimum = 1)]
    pub max_clicks: Given<i64>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, write_only, min_length = 1, max_length = 1024)]
    pub password: Given<String>,
    /// Whether a visit's query string is added to the target.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<bool>)]
    pub forward_query: Given<bool>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<bool>)]
    pub disabled: Given<bool>,
}

fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(value: D) -> Result<Given<T>, D::Error> {
    Option::deserialize(value).map(Some)
}

/// Checks a value if there is one, and keeps absent and null apart.
fn checked<T, U>(given: Given<T>, check: impl FnOnce(T) -> Result<U>) -> Result<Given<U>> {
    given.map(|value| value.map(check).transpose()).transpose()
}

fn or_default<T: Default>(given: Given<T>) -> Option<T> {
    given.map(Option::unwrap_or_default)
}

impl Fields {
    pub fn url(url: impl Into<String>) -> Self {
        Self { url: Some(Some(url.into())), ..Self::default() }
    }
}

impl Shortener {
    pub(super) async fn patch(&self, caller: &Caller, fields: Fields) -> Result<Patch> {
        let key = fields.key.flatten();
        let aliases = or_default(fields.aliases);
        key.iter().try_for_each(|key| check_sub_path(caller, key, "key"))?;
        aliases.iter().flatten().try_for_each(|key| check_sub_path(caller, key, "aliases"))?;
        let mut patch = Patch {
            url: or_default(fields.url).map(|url| self.target(caller, &url)).transpose()?,
            domain: or_default(fields.domain)
                .map(|name| self.domain(caller, Some(&name)))
                .transpose()?,
            key,
            aliases,
            title: checked(fields.title, |title| label::title(&title))?.map(Option::flatten),
            tags: or_default(checked(fields.tags, label::tags)?),
            redirect_status: or_default(checked(fields.redirect_status, RedirectStatus::try_from)?),
            starts_at: checked(fields.starts_at, |time| parse_time(&time, "starts_at"))?,
            expires_at: checked(fields.expires_at, |time| parse_time(&time, "expires_at"))?,
            max_clicks: fields.max_clicks,
            password_hash: None,
            forward_query: or_default(fields.forward_query),
            disabled: or_default(fields.disabled),
        };
        patch.password_hash = match fields.password {
            Some(Some(password)) if password.is_empty() => {
                return Err(Error::invalid(
                    "password",
                    "The password is empty. Send null for none.",
                ));
            }
            Some(Some(password)) => Some(Some(Box::pin(self.passwords.hash(password)).await?)),
            cleared_or_kept => cleared_or_kept,
        };
        Ok(patch)
    }

    /// A target that this server may link to, as it is stored.
    pub fn target(&self, caller: &Caller, text: &str) -> Result<String> {
        let target = Target::parse(text, &self.policy.extra_schemes)?;
        let site = self.changes.peek_site();
        if caller.base.is_short_link(&site, &caller.host, target.url()) {
            return target::refuse("That is a short link of this server already.");
        }
        if let Some(host) = site.block_on(target.url().as_str()) {
            let detail = format!("Links to {host} are blocked on this server.");
            return Err(Error::new(Code::HostBlocked, detail).at("url"));
        }
        Ok(target.into_string())
    }

    /// The keys that `name` stands for; without a name, those of the host that was asked.
    pub fn domain(&self, caller: &Caller, name: Option<&str>) -> Result<DomainId> {
        let site = self.changes.peek_site();
        name.map_or(Ok(site.keys_of(&caller.host)), |name| site.named(name, &caller.base.authority))
    }
}

/// Behind a proxy that strips the sub-path `/go`, the key `go/x` would arrive looking like `x`.
fn check_sub_path(caller: &Caller, key: &str, field: &'static str) -> Result<()> {
    if caller.base.path.is_empty()
        || caller.base.strip(&format!("/{}", key::to_path(key))).is_none()
    {
        return Ok(());
    }
    let detail = format!("{} repeats the server's own sub-path. Pick another key.", quoted(key));
    Err(Error::new(Code::KeyReserved, detail).at(field))
}
