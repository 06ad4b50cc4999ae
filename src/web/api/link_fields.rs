//! A link's fields as the API takes them.

use serde::{Deserialize, Deserializer};
use utoipa::ToSchema;

use super::choices::{self, RuleFields, VariantFields};
use crate::error::{Error, Result};
use crate::links::input::{ChoicesInput, LinkInput};
use crate::model::link::external_id;
use crate::model::link::options::{OptionsPatch, RedirectStatus};
use crate::model::time;
use crate::teams::owners::OwnerInput;
use crate::web::extract::short_list::ShortList;

/// Absent, null or a value.
pub type Given<T> = Option<Option<T>>;

/// The fields that a caller can set. In an edit, null clears a field and an absent one is kept.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields, expecting = "an object with a link's fields")]
pub struct LinkFields {
    /// Where the link leads. Required for a new link. Without a scheme, https is assumed.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, max_length = 32768, example = "https://example.com/page")]
    url: Given<String>,
    /// Letters, digits, emoji and `-_.~/`. On a rename, the old key stays as an alias.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, min_length = 1, max_length = 128)]
    key: Given<String>,
    /// A registered host; null for the default domain. Absent: the domain of this request.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>)]
    domain: Given<String>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, max_length = 512)]
    title: Given<String>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<Vec<String>>, max_items = 32)]
    tags: Given<ShortList<String>>,
    /// Your own ID for it, unique for its owner. A create that repeats one gives that link if `url`
    /// is the same, and else 409. Not for anonymous callers.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, min_length = 1, max_length = 255)]
    external_id: Given<String>,
    /// More keys for the same link. One that is removed answers 410 and is never reissued.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<Vec<String>>, max_items = 50)]
    aliases: Given<ShortList<String>>,
    /// 301 (the default), 302, 307 or 308.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<i64>, minimum = 301, maximum = 308)]
    redirect_status: Given<i64>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, format = DateTime)]
    starts_at: Given<String>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, format = DateTime)]
    expires_at: Given<String>,
    /// How many visits are let through in all.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<i64>, minimum = 1)]
    max_clicks: Given<i64>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, write_only, min_length = 1, max_length = 1024)]
    password: Given<String>,
    /// Whether a visit's query string is added to the target.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<bool>)]
    forward_query: Given<bool>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<bool>)]
    disabled: Given<bool>,
    /// The first that matches a visit decides where it goes. Not for anonymous callers.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<Vec<RuleFields>>, max_items = 50)]
    rules: Given<ShortList<RuleFields>>,
    /// For visits that no rule took. What is left of 100 goes to `url`. Not for anonymous callers.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<Vec<VariantFields>>, max_items = 9)]
    split: Given<ShortList<VariantFields>>,
    /// Whether `/KEY/rest` sends `rest` on: in place of `{path}` in the target's path or query, or
    /// else added to its path.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<bool>)]
    forward_path: Given<bool>,
    /// Where visitors go while the link has not started, has expired or is used up. Not for
    /// anonymous callers.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>, max_length = 32768)]
    fallback_url: Given<String>,
    /// The team that owns it; null for yourself. In an edit it moves the link: into a team takes an
    /// editor, and out of one its owner. Null leaves a link that is no team's where it is.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<String>)]
    team: Given<String>,
    /// For admins: the user who owns it.
    #[serde(deserialize_with = "given")]
    #[schema(value_type = String)]
    owner: Given<String>,
}

pub fn owner_input(team: Given<String>, owner: Given<String>) -> Result<OwnerInput> {
    if owner == Some(None) {
        return Err(Error::invalid("owner", "owner is a user's name, and cannot be emptied."));
    }
    Ok(OwnerInput { team, user: owner.flatten() })
}

pub fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    value: D,
) -> Result<Given<T>, D::Error> {
    Option::deserialize(value).map(Some)
}

/// Checks a value if there is one, and keeps absent and null apart.
fn checked<T, U>(given: Given<T>, check: impl FnOnce(T) -> Result<U>) -> Result<Given<U>> {
    given.map(|value| value.map(check).transpose()).transpose()
}

/// A blank ID is most likely one that a program failed to fill in. Treated as none, it would give
/// several of that program's records the same link.
fn not_blank(id: String) -> Result<String> {
    if id.trim().is_empty() {
        return Err(Error::invalid(
            external_id::FIELD,
            "The external ID is empty. Send null for none.",
        ));
    }
    Ok(id)
}

fn or_default<T: Default>(given: Given<T>) -> Option<T> {
    given.map(Option::unwrap_or_default)
}

impl LinkFields {
    pub fn into_input(self) -> Result<LinkInput> {
        Ok(LinkInput {
            url: or_default(self.url),
            owner: owner_input(self.team, self.owner)?,
            key: self.key,
            domain: or_default(self.domain),
            title: or_default(self.title),
            tags: or_default(self.tags).map(|tags| tags.0),
            external_id: or_default(checked(self.external_id, not_blank)?),
            aliases: or_default(self.aliases).map(|aliases| aliases.0),
            password: self.password,
            choices: ChoicesInput {
                rules: or_default(self.rules).map(choices::rules_input).transpose()?,
                split: or_default(self.split).map(choices::split_input),
                fallback_url: or_default(self.fallback_url),
            },
            options: OptionsPatch {
                redirect_status: or_default(checked(
                    self.redirect_status,
                    RedirectStatus::try_from,
                )?),
                starts_at: checked(self.starts_at, |text| time::parse(&text, "starts_at"))?,
                expires_at: checked(self.expires_at, |text| time::parse(&text, "expires_at"))?,
                max_clicks: self.max_clicks,
                password_hash: None,
                forward_query: or_default(self.forward_query),
                disabled: or_default(self.disabled),
                rules: None,
                split: None,
                forward_path: or_default(self.forward_path),
                fallback_url: None,
            },
            ..LinkInput::default()
        })
    }
}
