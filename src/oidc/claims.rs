//! What the provider says of a person, and the library's types with the claim `groups` added.

use openidconnect::core::{
    CoreAuthDisplay, CoreAuthPrompt, CoreErrorResponseType, CoreGenderClaim, CoreJsonWebKey,
    CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm, CoreRevocableToken,
    CoreRevocationErrorResponse, CoreTokenIntrospectionResponse, CoreTokenType,
};
use openidconnect::{
    AdditionalClaims, EmptyExtraTokenFields, EndpointMaybeSet, EndpointNotSet, EndpointSet,
    IdTokenFields, StandardErrorResponse, StandardTokenResponse, UserInfoClaims,
};
use serde::{Deserialize, Serialize};

use crate::model::account::Identity;

pub struct Person {
    pub identity: Identity,
    /// What they are called there, or else their mail address. It proves nothing.
    pub name: Option<String>,
    pub groups: Option<Vec<String>>,
}

impl Person {
    pub(super) fn of(claims: &IdTokenClaims) -> Self {
        let name = claims.preferred_username().map(|name| name.to_string());
        Self {
            identity: Identity {
                issuer: claims.issuer().to_string(),
                subject: claims.subject().to_string(),
            },
            name: name.or_else(|| claims.email().map(|email| email.to_string())),
            groups: claims.additional_claims().list(),
        }
    }

    pub(super) fn complete(&mut self, info: &UserInfoClaims<GroupsClaim, CoreGenderClaim>) {
        let name = info.preferred_username().map(|name| name.to_string());
        let email = info.email().map(|email| email.to_string());
        self.name = self.name.take().or(name).or(email);
        self.groups = self.groups.take().or(info.additional_claims().list());
    }

    pub fn is_in(&self, group: &str) -> bool {
        self.groups.iter().flatten().any(|own| own == group)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GroupsClaim {
    groups: Option<Groups>,
}

/// Some providers send a single group without its list.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Groups {
    Many(Vec<String>),
    One(String),
}

impl AdditionalClaims for GroupsClaim {}

impl GroupsClaim {
    fn list(&self) -> Option<Vec<String>> {
        Some(match self.groups.clone()? {
            Groups::Many(groups) => groups,
            Groups::One(group) => vec![group],
        })
    }
}

pub type IdTokenClaims = openidconnect::IdTokenClaims<GroupsClaim, CoreGenderClaim>;
pub type IdToken = openidconnect::IdToken<
    GroupsClaim,
    CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm,
    CoreJwsSigningAlgorithm,
>;
type TokenFields = IdTokenFields<
    GroupsClaim,
    EmptyExtraTokenFields,
    CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm,
    CoreJwsSigningAlgorithm,
>;

/// As discovery sets it up.
pub type Client = openidconnect::Client<
    GroupsClaim,
    CoreAuthDisplay,
    CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm,
    CoreJsonWebKey,
    CoreAuthPrompt,
    StandardErrorResponse<CoreErrorResponseType>,
    StandardTokenResponse<TokenFields, CoreTokenType>,
    CoreTokenIntrospectionResponse,
    CoreRevocableToken,
    CoreRevocationErrorResponse,
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;
