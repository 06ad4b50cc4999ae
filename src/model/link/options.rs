//! The options that decide how, when and to whom a link redirects.
//!
//! Whatever converts them to or from another shape names every field, without `..`, so that the
//! compiler points at each place that a new option needs.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ban::Ban;
use super::choice::{Rule, Variant};
use super::forward;
use super::target::Target;
use crate::error::{Code, Error, Result};
use crate::model::time;

/// The largest whole number that every JSON reader holds exactly.
pub const MAX_CLICKS: i64 = (1 << 53) - 1;
/// A link's rules, split and fallback together, as JSON. Every node holds them in memory.
const MAX_CHOICE_BYTES: usize = 64 << 10;

/// The JSON of this is stored, cached, and hashed to recognise an imported row without a key. So
/// a new field has to be left out of it while it has its default, by `skip_serializing_if`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub redirect_status: RedirectStatus,
    pub starts_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
    pub max_clicks: Option<i64>,
    pub password_hash: Option<String>,
    pub forward_query: bool,
    pub disabled: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub rules: Vec<Rule>,
    /// For the visits that no rule takes.
    #[serde(skip_serializing_if = "is_default")]
    pub split: Vec<Variant>,
    #[serde(skip_serializing_if = "is_default")]
    pub forward_path: bool,
    /// For a link that has not started, has expired or is used up.
    #[serde(skip_serializing_if = "is_default")]
    pub fallback_url: Option<Target>,
    /// No patch changes it.
    #[serde(skip_serializing_if = "is_default")]
    pub ban: Option<Box<Ban>>,
    /// Options that a later release has stored. This one cannot honour them, but keeps them
    /// through edits and caches.
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, serde_json::Value>,
}

/// A new value for each option, or `None` to keep the one it has.
#[derive(Debug, Clone, Default)]
pub struct OptionsPatch {
    pub redirect_status: Option<RedirectStatus>,
    pub starts_at: Option<Option<Timestamp>>,
    pub expires_at: Option<Option<Timestamp>>,
    pub max_clicks: Option<Option<i64>>,
    pub password_hash: Option<Option<String>>,
    pub forward_query: Option<bool>,
    pub disabled: Option<bool>,
    pub rules: Option<Vec<Rule>>,
    pub split: Option<Vec<Variant>>,
    pub forward_path: Option<bool>,
    pub fallback_url: Option<Option<Target>>,
}

impl Options {
    pub fn patched(self, patch: OptionsPatch) -> Result<Self> {
        if self.ban.is_some() && patch.disabled == Some(false) {
            let detail = "This link is banned. Lift the ban to enable it.";
            return Err(Error::conflict(detail).at("disabled"));
        }
        let options = Self {
            redirect_status: patch.redirect_status.unwrap_or(self.redirect_status),
            starts_at: patch.starts_at.unwrap_or(self.starts_at),
            expires_at: patch.expires_at.unwrap_or(self.expires_at),
            max_clicks: patch.max_clicks.unwrap_or(self.max_clicks),
            password_hash: patch.password_hash.unwrap_or(self.password_hash),
            forward_query: patch.forward_query.unwrap_or(self.forward_query),
            disabled: patch.disabled.unwrap_or(self.disabled),
            rules: patch.rules.unwrap_or(self.rules),
            split: patch.split.unwrap_or(self.split),
            forward_path: patch.forward_path.unwrap_or(self.forward_path),
            fallback_url: patch.fallback_url.unwrap_or(self.fallback_url),
            ban: self.ban,
            unknown: self.unknown,
        };
        options.checked()
    }

    /// The options as they are stored, if they are within their limits.
    pub fn checked(mut self) -> Result<Self> {
        self.starts_at = time::storable(self.starts_at, "starts_at")?;
        self.expires_at = time::storable(self.expires_at, "expires_at")?;
        if self.max_clicks.is_some_and(|most| !(1..=MAX_CLICKS).contains(&most)) {
            let detail = format!("The click cap is a whole number from 1 to {MAX_CLICKS}.");
            return Err(Error::invalid("max_clicks", detail));
        }
        if self.starts_at.zip(self.expires_at).is_some_and(|(start, end)| end <= start) {
            return Err(Error::invalid("expires_at", "The expiry has to be after the start."));
        }
        self.check_choice_bytes()?;
        Ok(self)
    }

    pub fn check_choice_bytes(&self) -> Result<()> {
        if !self.chooses() {
            return Ok(());
        }
        let json = serde_json::to_vec(&(&self.rules, &self.split, &self.fallback_url));
        if json.map_err(Error::internal)?.len() <= MAX_CHOICE_BYTES {
            return Ok(());
        }
        let kib = MAX_CHOICE_BYTES >> 10;
        let detail =
            format!("A link's rules, split and fallback have {kib} KiB at most, together.");
        Err(Error::new(Code::InvalidField, detail))
    }

    pub fn is_used_up(&self, uses: i64) -> bool {
        self.max_clicks.is_some_and(|most| uses >= most)
    }

    /// Whether the answer depends on the visitor.
    pub fn chooses(&self) -> bool {
        !self.rules.is_empty() || !self.split.is_empty()
    }

    /// The targets of its rules and its split.
    pub fn choices(&self) -> impl Iterator<Item = &Target> {
        let of_rules = self.rules.iter().map(|rule| &rule.url);
        of_rules.chain(self.split.iter().map(|variant| &variant.url))
    }

    /// Every place that the link can lead, beside its own target.
    pub fn other_targets(&self) -> impl Iterator<Item = &Target> {
        self.choices().chain(&self.fallback_url)
    }

    pub fn other_target_bytes(&self) -> usize {
        self.other_targets().map(|target| target.as_str().len()).sum()
    }

    /// One of the link's targets, with `{path}` unescaped if that is a placeholder here.
    pub fn as_typed<'a>(&self, url: &'a str) -> Cow<'a, str> {
        if self.forward_path { forward::unescaped(url) } else { url.into() }
    }

    pub fn lift_ban(&mut self) {
        if let Some(ban) = self.ban.take() {
            self.disabled = ban.was_disabled;
        }
    }

    pub fn ban_reason(&self) -> Option<&str> {
        self.ban.as_ref().map(|ban| ban.reason.as_str())
    }

    /// Whether the target is only for those who give a password or use a click.
    pub fn guards_target(&self) -> bool {
        self.max_clicks.is_some() || self.password_hash.is_some()
    }

    /// Whether a request of any method is redirected, for the client to repeat at the target.
    pub fn keeps_method(&self) -> bool {
        matches!(self.redirect_status.code(), 307 | 308) && !self.guards_target()
    }
}

/// For `skip_serializing_if`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "i64", into = "i64")]
pub struct RedirectStatus(u16);

impl RedirectStatus {
    pub fn code(self) -> u16 {
        self.0
    }
}

impl Default for RedirectStatus {
    fn default() -> Self {
        Self(301)
    }
}

impl TryFrom<i64> for RedirectStatus {
    type Error = Error;

    fn try_from(status: i64) -> Result<Self> {
        match u16::try_from(status) {
            Ok(status @ (301 | 302 | 307 | 308)) => Ok(Self(status)),
            _ => Err(Error::invalid(
                "redirect_status",
                format!("The redirect status is 301, 302, 307 or 308, not {status}."),
            )),
        }
    }
}

impl From<RedirectStatus> for i64 {
    fn from(status: RedirectStatus) -> Self {
        status.0.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_json_of_default_options_never_changes() {
        let released = concat!(
            r#"{"redirect_status":301,"starts_at":null,"expires_at":null,"max_clicks":null,"#,
            r#""password_hash":null,"forward_query":false,"disabled":false}"#
        );
        assert_eq!(serde_json::to_string(&Options::default()).unwrap(), released);
    }
}
