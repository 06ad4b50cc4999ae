//! Users and their credentials.

use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup};
use icu_properties::{CodePointMapData, CodePointSetData};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::text;
use crate::error::{Error, Result};

const MAX_NAME_CHARS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UserId(pub i64);

impl UserId {
    /// The owner of anonymous links. A value, not NULL, so that unique indexes hold.
    pub const NOBODY: Self = Self(0);
}

#[derive(Debug, Clone)]
pub struct User {
    pub id: UserId,
    pub name: String,
    pub password_hash: String,
    pub admin: bool,
    pub disabled: bool,
    pub created_at: Timestamp,
}

/// A user who is not stored yet.
#[derive(Debug, Clone)]
pub struct UserDraft {
    pub name: String,
    pub password_hash: String,
    pub admin: bool,
    pub disabled: bool,
    pub created_at: Timestamp,
}

/// A user name in the form that it is stored and compared in.
pub fn parse_name(typed: &str) -> Result<String> {
    let name = text::nfc(typed.trim()).to_lowercase();
    let fits = (1..=MAX_NAME_CHARS).contains(&name.chars().count())
        && !name.starts_with(|c: char| is_visible_mark(c) && !c.is_alphanumeric())
        && name.chars().all(|c| c.is_alphanumeric() || is_visible_mark(c) || "._-@+".contains(c));
    if !fits {
        let detail = format!("A name is 1 to {MAX_NAME_CHARS} letters, digits or . _ - @ +");
        return Err(Error::invalid("name", detail));
    }
    Ok(name)
}

/// Scripts such as Devanagari and Thai cannot be written without these.
fn is_visible_mark(c: char) -> bool {
    GeneralCategoryGroup::Mark.contains(CodePointMapData::<GeneralCategory>::new().get(c))
        && !CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

/// The names are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum CredentialKind {
    Session,
    Token,
    /// The one-time link for making the first admin.
    Setup,
}

/// A secret that the server handed out. Only its hash is kept.
#[derive(Debug, Clone)]
pub struct Credential {
    pub id: i64,
    pub hash: String,
    pub name: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

/// A credential that is not stored yet.
#[derive(Debug, Clone)]
pub struct CredentialDraft {
    pub hash: String,
    pub name: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_be_in_any_script_but_hides_nothing() {
        for name in ["लक्ष्मी", "น้ำผึ้ง", "தமிழ்", "josé"] {
            assert_eq!(parse_name(name).unwrap(), name);
        }
        for name in ["", "a b", "a\u{fe0f}", "a\u{200d}", "\u{301}a"] {
            assert!(parse_name(name).is_err(), "{name:?}");
        }
    }
}
