//! Our own JSON Lines format. Every other source is read into its `LinkRecord` too.
//!
//! These shapes are a file format, described in docs/migrating.md. A change that an older release
//! would misread needs a new `VERSION`.

use compact_str::CompactString;
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::model::account::Identity;
use crate::model::clicks::combination::NAMES;
use crate::model::clicks::counts::Breakdown;
use crate::model::id::Counters;
use crate::model::link::ban::Ban;
use crate::model::link::choice::{self, Rule, Variant};
use crate::model::link::claim::Origin;
use crate::model::link::options::{Options, RedirectStatus, is_default};
use crate::model::link::target::Target;
use crate::model::site::DomainSettings;
use crate::model::team::TeamRole;
use crate::model::token::TokenScope;

/// Of an export that holds nothing but what the first release reads.
pub const FIRST_VERSION: u32 = 1;
/// Adds the brand, teams, identities, tokens' limits, bans, makers other than the owner, rules,
/// splits, forwarded paths, fallbacks, external IDs and the combinations of clicks.
pub const VERSION: u32 = 2;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Line {
    /// Always the first. A file that says when it was exported has to close with `End`.
    Snowlink {
        version: u32,
        exported_at: Option<Timestamp>,
    },
    Server {
        key_secret: String,
        anonymous: bool,
    },
    /// It comes before the lines that name it.
    Team {
        name: String,
        created_at: Timestamp,
    },
    User(UserRecord),
    Domain {
        #[serde(flatten)]
        settings: DomainSettings,
        /// The teams that it is reserved for.
        #[serde(default, skip_serializing_if = "is_default")]
        teams: Vec<String>,
    },
    Block {
        host: String,
    },
    Brand(BrandRecord),
    Link(Box<LinkRecord>),
    Counters(Counters),
    End {
        links: u64,
    },
}

impl Line {
    /// For a line that is no link: whether the first release could not read it.
    pub fn is_newer(&self) -> bool {
        match self {
            Self::Team { .. } | Self::Brand(_) => true,
            Self::User(user) => {
                !user.identities.is_empty()
                    || user.tokens.iter().any(|token| token.scopes.is_some())
            }
            _ => false,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UserRecord {
    pub name: String,
    /// Empty for someone who only comes in by single sign-on.
    pub password_hash: String,
    #[serde(default)]
    pub admin: bool,
    #[serde(default)]
    pub disabled: bool,
    pub created_at: Timestamp,
    #[serde(default)]
    pub tokens: Vec<TokenRecord>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub identities: Vec<Identity>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub teams: Vec<MembershipRecord>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MembershipRecord {
    pub name: String,
    pub role: TeamRole,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenRecord {
    pub name: String,
    pub hash: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scopes: Option<Vec<TokenScope>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub team: Option<String>,
}

/// An empty text stands for none.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BrandRecord {
    pub name: String,
    pub color: String,
    pub contact: String,
    /// A PNG in base64.
    pub logo: String,
}

/// A link with names in the place of row numbers, which differ between databases.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LinkRecord {
    /// The tag of its `Line`, for when it is read by itself.
    #[serde(rename = "type", skip_serializing)]
    pub line_type: IgnoredAny,
    /// Empty if one is to be generated.
    pub key: String,
    pub url: String,
    /// Empty for the default domain.
    #[serde(skip_serializing_if = "is_default")]
    pub domain: String,
    #[serde(skip_serializing_if = "is_default")]
    pub origin: Option<Origin>,
    #[serde(skip_serializing_if = "is_default")]
    pub aliases: Vec<AliasRecord>,
    #[serde(skip_serializing_if = "is_default")]
    pub owner: String,
    #[serde(skip_serializing_if = "is_default")]
    pub team: String,
    /// Absent if its owner made it, and empty if nobody is known to have.
    #[serde(skip_serializing_if = "is_default")]
    pub created_by: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub external_id: String,
    pub created_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub redirect_status: RedirectStatus,
    #[serde(skip_serializing_if = "is_default")]
    pub starts_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub expires_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_clicks: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub has_password: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub password_hash: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub forward_query: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub disabled: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub rules: Vec<Rule<String>>,
    #[serde(skip_serializing_if = "is_default")]
    pub split: Vec<Variant<String>>,
    #[serde(skip_serializing_if = "is_default")]
    pub forward_path: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub fallback_url: String,
    #[serde(skip_serializing_if = "is_default")]
    pub ban: Option<Box<Ban>>,
    #[serde(skip_serializing_if = "is_default")]
    pub deleted_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub purged: bool,
    /// Whether shortening its URL again gives this link.
    #[serde(skip_serializing_if = "is_default")]
    pub shared: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub id: Option<IdRecord>,
    /// What `click_history` does not account for counts as from before the import.
    pub clicks: Option<i64>,
    pub bots: Option<i64>,
    /// Clicks charged against `max_clicks`; all of them if absent.
    #[serde(skip_serializing_if = "is_default")]
    pub uses: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub history: Vec<PastTargetRecord>,
    #[serde(skip_serializing_if = "is_default")]
    pub click_history: Vec<ClickRecord>,
    /// Options that a later release has stored. They are written for that release to import; this
    /// one refuses such a line rather than make a link without them.
    #[serde(flatten, skip_deserializing)]
    pub unknown_options: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AliasRecord {
    pub key: String,
    /// Absent for the link's own domain, empty for the default one.
    #[serde(skip_serializing_if = "is_default")]
    pub domain: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub origin: Option<Origin>,
    #[serde(skip_serializing_if = "is_default")]
    pub retired: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IdRecord {
    pub scheme: String,
    /// A string, since many JSON readers would round it.
    pub value: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct PastTargetRecord {
    pub url: String,
    pub replaced_at: Timestamp,
}

/// The clicks of the quarter hour that holds `at`. A breakdown left out is all "unknown".
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClickRecord {
    pub at: Timestamp,
    #[serde(default)]
    pub clicks: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub bots: i64,
    #[serde(default)]
    pub referrers: Breakdown,
    #[serde(default)]
    pub countries: Breakdown,
    #[serde(default)]
    pub browsers: Breakdown,
    #[serde(default)]
    pub systems: Breakdown,
    #[serde(default)]
    pub devices: Breakdown,
    /// Of those clicks that have one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub combinations: Option<CombinationsRecord>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CombinationsRecord {
    /// An empty one stands for a name that was folded.
    pub names: Vec<CompactString>,
    /// The positions in `names` of a referrer, country, browser, system, device, key and target,
    /// and then their clicks.
    pub clicks: Vec<[i64; NAMES + 1]>,
}

impl LinkRecord {
    /// A record that holds `options` and nothing else.
    pub fn with_options(options: Options) -> Self {
        let Options {
            redirect_status,
            starts_at,
            expires_at,
            max_clicks,
            password_hash,
            forward_query,
            disabled,
            rules,
            split,
            forward_path,
            fallback_url,
            ban,
            unknown,
        } = options;
        Self {
            redirect_status,
            starts_at,
            expires_at,
            max_clicks,
            has_password: password_hash.is_some(),
            password_hash,
            forward_query,
            disabled,
            rules: rules.iter().map(Rule::to_input).collect(),
            split: split.iter().map(Variant::to_input).collect(),
            forward_path,
            fallback_url: fallback_url.map(|url| url.to_string()).unwrap_or_default(),
            ban,
            unknown_options: unknown,
            ..Self::default()
        }
    }

    /// The options, if they are within their limits. `check_url` judges each of their targets.
    pub fn options(&self, check_url: impl Fn(&str) -> Result<Target>) -> Result<Options> {
        let options = Options {
            redirect_status: self.redirect_status,
            starts_at: self.starts_at,
            expires_at: self.expires_at,
            max_clicks: self.max_clicks,
            password_hash: self.password_hash.clone(),
            forward_query: self.forward_query,
            disabled: self.disabled || self.ban.is_some(),
            rules: choice::parse_rules(self.rules.clone(), &check_url)?,
            split: choice::parse_split(self.split.clone(), &check_url)?,
            forward_path: self.forward_path,
            fallback_url: choice::parse_fallback(&self.fallback_url, &check_url)?,
            ban: self.ban.clone(),
            unknown: serde_json::Map::new(),
        };
        options.checked()
    }

    /// The host of each of its keys; empty where the file names none.
    pub fn hosts(&self) -> impl Iterator<Item = &str> {
        let others = self.aliases.iter().filter_map(|alias| alias.domain.as_deref());
        std::iter::once(self.domain.as_str()).chain(others)
    }
}
