//! Users, and who they are at a sign-in provider.

use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup};
use icu_properties::{CodePointMapData, CodePointSetData};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::text;
use crate::error::{Error, Result, quoted};

const MAX_NAME_CHARS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UserId(pub i64);

impl UserId {
    /// Stands for an anonymous caller, and for the command line.
    pub const NOBODY: Self = Self(0);
}

#[derive(Debug, Clone)]
pub struct User {
    pub id: UserId,
    pub name: String,
    /// Empty for someone who only comes in by single sign-on.
    pub password_hash: String,
    pub admin: bool,
    pub disabled: bool,
    pub created_at: Timestamp,
}

impl User {
    pub fn has_password(&self) -> bool {
        !self.password_hash.is_empty()
    }
}

/// Who someone is at a sign-in provider. It is part of the export format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    pub issuer: String,
    pub subject: String,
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

/// The text of the error, whose code depends on where the name was given.
pub fn no_user_named(typed: &str) -> String {
    format!("There is no user named {}.", quoted(typed))
}

/// The nearest thing to `wanted` that is a name, with room left for a number after it.
pub fn name_like(wanted: &str) -> String {
    let is_allowed = |c: &char| parse_name(&format!("a{c}")).is_ok();
    let dotted = wanted.split_whitespace().collect::<Vec<_>>().join(".").to_lowercase();
    let name: String = dotted.chars().filter(is_allowed).take(MAX_NAME_CHARS - 10).collect();
    parse_name(&name).unwrap_or_else(|_| "user".into())
}

/// Scripts such as Devanagari and Thai cannot be written without these.
fn is_visible_mark(c: char) -> bool {
    GeneralCategoryGroup::Mark.contains(CodePointMapData::<GeneralCategory>::new().get(c))
        && !CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_at_a_provider_gives_a_name_here() {
        let long = "x".repeat(100);
        for (wanted, name) in [
            ("Front  Desk", "front.desk"),
            ("a|1", "a1"),
            ("\u{301}", "user"),
            ("", "user"),
            (&long, &long[..54]),
        ] {
            assert_eq!(name_like(wanted), name);
        }
    }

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
