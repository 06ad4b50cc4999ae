//! Sessions, API tokens and one-time links.

use jiff::Timestamp;
use strum::IntoStaticStr;

use super::token::TokenLimits;

/// The names are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum CredentialKind {
    Session,
    Token,
    /// The one-time link for making the first admin.
    Setup,
    /// A one-time link from the command line, by which a user logs in.
    Login,
}

/// How a session began. It is stored as the session's name.
#[derive(Debug, Clone, Copy, PartialEq, IntoStaticStr)]
pub enum LoginWay {
    #[strum(serialize = "")]
    Password,
    #[strum(serialize = "single sign-on")]
    SingleSignOn,
    #[strum(serialize = "login link")]
    Link,
}

/// A secret that the server handed out. Only its hash is kept.
#[derive(Debug, Clone)]
pub struct Credential {
    pub id: i64,
    pub kind: CredentialKind,
    pub hash: String,
    pub name: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub limits: TokenLimits,
    /// Kept for tokens alone, to the minute.
    pub last_used_at: Option<Timestamp>,
}

/// A credential that is not stored yet.
#[derive(Debug, Clone)]
pub struct CredentialDraft {
    pub hash: String,
    pub limits: TokenLimits,
    pub name: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}
