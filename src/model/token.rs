//! What an API token is limited to.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, EnumString, VariantArray, VariantNames};

use super::owner::OwnerId;

/// None implies another. The names are stored.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Serialize,
    Deserialize,
    Display,
    EnumMessage,
    EnumString,
    VariantArray,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TokenScope {
    #[strum(message = "Make links.")]
    Create,
    #[strum(message = "List and export links, and read their stats.")]
    Read,
    #[strum(message = "Change, move and delete links.")]
    Write,
    #[strum(message = "Read the metrics, as Prometheus does.")]
    Metrics,
    #[strum(message = "Draw unique IDs.")]
    Ids,
}

impl TokenScope {
    pub fn about(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }
}

/// By default, a token may do all that its user may.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TokenLimits {
    /// `None` for all.
    pub scopes: Option<Vec<TokenScope>>,
    /// The one team whose links it reaches.
    pub team: Option<OwnerId>,
}

impl TokenLimits {
    pub fn restricts(&self) -> bool {
        *self != Self::default()
    }

    pub fn has_scope(&self, scope: TokenScope) -> bool {
        self.scopes.as_ref().is_none_or(|scopes| scopes.contains(&scope))
    }

    /// As in "create,read". `None` for all.
    pub fn scope_list(&self) -> Option<String> {
        let names: Vec<_> = self.scopes.as_ref()?.iter().map(TokenScope::to_string).collect();
        Some(names.join(","))
    }
}
