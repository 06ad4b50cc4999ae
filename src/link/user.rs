//! Who owns links, and who is asking.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::key;
use crate::error::{Code, Error, Result};

pub const MAX_NAME_CHARS: usize = 64;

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

impl User {
    pub fn actor(&self) -> Actor {
        Actor { id: self.id, admin: self.admin }
    }
}

/// A user name in the form that it is stored and compared in.
pub fn parse_name(text: &str) -> Result<String> {
    let name = key::nfc(text.trim()).to_lowercase();
    let fits = (1..=MAX_NAME_CHARS).contains(&name.chars().count())
        && name.chars().all(|c| c.is_alphanumeric() || "._-@+".contains(c));
    fits.then_some(name).ok_or_else(|| {
        let detail = format!("A name is 1 to {MAX_NAME_CHARS} letters, digits or . _ - @ +");
        Error::invalid("name", detail)
    })
}

/// On whose behalf a service is called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Actor {
    pub id: UserId,
    pub admin: bool,
}

impl Actor {
    pub const ANONYMOUS: Self = Self { id: UserId::NOBODY, admin: false };
    /// Whoever runs the command line holds the database anyway.
    pub const OPERATOR: Self = Self { id: UserId::NOBODY, admin: true };

    pub fn require_login(self) -> Result<()> {
        if self == Self::ANONYMOUS {
            let detail = "This needs a login, or an API token in “Authorization: Bearer …”.";
            return Err(Error::new(Code::Unauthorized, detail));
        }
        Ok(())
    }

    pub fn require_admin(self) -> Result<()> {
        if self == Self::ANONYMOUS {
            return Err(Error::new(
                Code::Unauthorized,
                "This needs an admin's login or API token.",
            ));
        }
        self.admin.then_some(()).ok_or(Error::new(Code::Forbidden, "Only an admin can do this."))
    }

    /// The one owner whose links this actor sees; `None` for all.
    pub fn scope(self) -> Result<Option<UserId>> {
        self.require_login()?;
        Ok((!self.admin).then_some(self.id))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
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
    pub user: UserId,
    pub kind: CredentialKind,
    pub hash: String,
    pub name: String,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}
