//! The users and teams that a file's links refer to, and those that the operator's file brings along.
//!
//! A name may stand for someone else on this server. So once it has links, a file gives no token or
//! sign-on to a user who is here, and no member to a team that is.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::report::ImportReport;
use crate::access::{Actor, Permission};
use crate::error::{Error, Result, quoted};
use crate::model::account::{Identity, UserDraft, UserId, parse_name};
use crate::model::credential::CredentialDraft;
use crate::model::import::Position;
use crate::model::owner::{Owner, OwnerId};
use crate::model::text;
use crate::model::token::TokenLimits;
use crate::transfer::Transfer;
use crate::transfer::archive::{Line, MembershipRecord, TokenRecord, UserRecord};

pub struct Owners<'a> {
    transfer: &'a Transfer,
    actor: &'a Actor,
    dry_run: bool,
    has_links: bool,
    /// Those that the actor may give links to.
    users: HashMap<String, OwnerId>,
    teams: HashMap<String, OwnerId>,
    team_ids: HashSet<OwnerId>,
    /// Those that this import has added.
    new_teams: HashSet<OwnerId>,
    admins: HashSet<String>,
}

impl<'a> Owners<'a> {
    pub async fn open(
        transfer: &'a Transfer,
        actor: &'a Actor,
        dry_run: bool,
        has_links: bool,
    ) -> Result<Self> {
        let known = transfer.teams.destinations(actor).await?;
        let (teams, users): (Vec<_>, Vec<_>) = known.into_iter().partition(|owner| owner.is_team);
        let by_name =
            |owners: Vec<Owner>| owners.into_iter().map(|owner| (owner.name, owner.id)).collect();
        let mut admins = HashSet::default();
        if actor.may(Permission::MoveServer) {
            let users = transfer.accounts.users(actor).await?.into_iter();
            admins.extend(users.filter(|user| user.admin).map(|user| user.name));
        }
        let team_ids = teams.iter().map(|team| team.id).collect();
        Ok(Self {
            transfer,
            actor,
            dry_run,
            has_links,
            users: by_name(users),
            teams: by_name(teams),
            team_ids,
            new_teams: HashSet::default(),
            admins,
        })
    }

    pub fn has_users(&self) -> bool {
        !self.users.is_empty()
    }

    pub fn user(&self, name: &str) -> Option<OwnerId> {
        find(&self.users, name)
    }

    pub fn team(&self, name: &str) -> Option<OwnerId> {
        find(&self.teams, name)
    }

    pub fn is_team(&self, owner: OwnerId) -> bool {
        self.team_ids.contains(&owner)
    }

    pub fn required_team(&self, name: &str) -> Result<OwnerId> {
        self.team(name).ok_or_else(|| {
            Error::invalid("file", format!("There is no team named {}.", quoted(name)))
        })
    }

    /// Who gets to administer this server through `lines`, as a sentence.
    pub fn new_admins(&self, lines: &[(Position, Line)]) -> Option<String> {
        let mut admins = Vec::new();
        for (_, line) in lines {
            let Line::User(user) = line else { continue };
            let Ok(name) = parse_name(&user.name) else { continue };
            if user.admin && !self.users.contains_key(&name) {
                admins.push(format!("the admin {}", quoted(&name)));
            } else if self.admins.contains(&name) && !self.has_links {
                if !user.tokens.is_empty() {
                    admins.push(format!("API tokens for the admin {}", quoted(&name)));
                }
                if !user.identities.is_empty() {
                    admins.push(format!("a sign-on for the admin {}", quoted(&name)));
                }
            }
        }
        (!admins.is_empty()).then(|| format!("This file adds {}.", admins.join(", ")))
    }

    fn next_dry_run_id(&self) -> OwnerId {
        OwnerId(dry_run_id(self.users.len() + self.teams.len()))
    }

    pub async fn add_team(
        &mut self,
        name: &str,
        created_at: Timestamp,
        report: &mut ImportReport,
    ) -> Result<()> {
        let name = parse_name(name)?;
        if self.teams.contains_key(&name) {
            return Ok(());
        }
        let id = if self.dry_run {
            self.next_dry_run_id()
        } else {
            self.transfer.teams.import(self.actor, name.clone(), created_at).await?.id
        };
        report.teams += 1;
        self.teams.insert(name, id);
        self.team_ids.insert(id);
        self.new_teams.insert(id);
        Ok(())
    }

    pub async fn add_user(&mut self, record: UserRecord, report: &mut ImportReport) -> Result<()> {
        let name = parse_name(&record.name)?;
        let known = self.user(&name);
        let id = match known {
            Some(id) => id,
            None => self.store_user(name.clone(), &record, report).await?,
        };
        for membership in &record.teams {
            self.add_membership(&name, membership).await?;
        }
        // The file may also have been imported before, and its tokens revoked since.
        if known.is_some() && self.has_links {
            report.kept_tokens |= !record.tokens.is_empty() || !record.identities.is_empty();
            return Ok(());
        }
        for token in record.tokens {
            self.add_token(UserId(id.0), token).await?;
        }
        for identity in record.identities {
            self.add_identity(UserId(id.0), identity).await?;
        }
        Ok(())
    }

    async fn store_user(
        &mut self,
        name: String,
        record: &UserRecord,
        report: &mut ImportReport,
    ) -> Result<OwnerId> {
        let password_hash = match record.password_hash.as_str() {
            "" => String::new(),
            hash => required_text(hash, "A password hash")?,
        };
        let draft = UserDraft {
            name: name.clone(),
            password_hash,
            admin: record.admin,
            disabled: record.disabled,
            created_at: record.created_at,
        };
        let id = if self.dry_run {
            self.next_dry_run_id()
        } else {
            self.transfer.accounts.import_user(self.actor, draft).await?.id.into()
        };
        report.users += 1;
        self.users.insert(name, id);
        Ok(id)
    }

    async fn add_membership(&self, user: &str, record: &MembershipRecord) -> Result<()> {
        let team = Owner::team(self.required_team(&record.name)?, &record.name);
        if !self.dry_run && (self.new_teams.contains(&team.id) || !self.has_links) {
            self.transfer.teams.set_member(self.actor, &team, user, record.role).await?;
        }
        Ok(())
    }

    async fn add_token(&self, user: UserId, token: TokenRecord) -> Result<()> {
        let team = token.team.map(|name| self.required_team(&name)).transpose()?;
        let draft = CredentialDraft {
            hash: required_text(&token.hash, "A token's hash")?,
            limits: TokenLimits { scopes: token.scopes, team },
            name: required_text(&token.name, "A token's name")?,
            created_at: token.created_at,
            expires_at: token.expires_at,
        };
        if !self.dry_run {
            self.transfer.accounts.import_token(self.actor, user, draft).await?;
        }
        Ok(())
    }

    async fn add_identity(&self, user: UserId, identity: Identity) -> Result<()> {
        required_text(&identity.issuer, "An issuer")?;
        required_text(&identity.subject, "A subject")?;
        if !self.dry_run {
            self.transfer.accounts.import_identity(self.actor, user, identity).await?;
        }
        Ok(())
    }
}

fn find(by_name: &HashMap<String, OwnerId>, name: &str) -> Option<OwnerId> {
    by_name.get(name).or_else(|| by_name.get(&parse_name(name).ok()?)).copied()
}

/// A dry run numbers what it would add below zero, where no row is.
pub fn dry_run_id(taken: usize) -> i64 {
    -1 - i64::try_from(taken).unwrap_or_default()
}

pub fn required_text(value: &str, what: &str) -> Result<String> {
    text::line(value, "file", what, 1024)?
        .ok_or_else(|| Error::invalid("file", format!("{what} cannot be {}.", quoted(value))))
}
