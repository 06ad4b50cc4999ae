//! On whose behalf a service is called, and what their role, their teams and their token allow.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::permission::{Permission, Role};
use crate::error::{Code, Error, Result, quoted};
use crate::model::account::UserId;
use crate::model::credential::{Credential, CredentialKind};
use crate::model::event::Author;
use crate::model::owner::{Owner, OwnerId};
use crate::model::principal::Principal;
use crate::model::team::{Membership, TeamRole};

/// After this long, a request's principal has to be read again before it is acted on.
const FRESH_FOR: Duration = Duration::from_millis(500);

#[derive(Debug, Clone)]
pub struct Actor {
    role: Role,
    principal: Option<Arc<Principal>>,
    /// The user or team whose links they have chosen to list, and to add to.
    focus: Option<Arc<Owner>>,
    /// When the principal was taken for this request.
    since: Option<Instant>,
}

impl Actor {
    pub const ANONYMOUS: Self =
        Self { role: Role::Anonymous, principal: None, focus: None, since: None };
    pub const OPERATOR: Self =
        Self { role: Role::Operator, principal: None, focus: None, since: None };

    pub fn of(principal: Arc<Principal>) -> Self {
        let role = if principal.user.admin { Role::Admin } else { Role::User };
        Self { role, principal: Some(principal), focus: None, since: Some(Instant::now()) }
    }

    pub fn id(&self) -> UserId {
        self.principal.as_ref().map_or(UserId::NOBODY, |principal| principal.user.id)
    }

    pub fn is_anonymous(&self) -> bool {
        self.role == Role::Anonymous
    }

    /// The user, as the owner of their own links.
    pub fn own(&self) -> Option<Owner> {
        self.principal.as_ref().map(|principal| principal.user.as_owner())
    }

    pub fn memberships(&self) -> &[Membership] {
        self.principal.as_ref().map_or(&[], |principal| &principal.memberships)
    }

    /// In alphabetical order.
    pub fn teams(&self) -> impl Iterator<Item = &Owner> {
        self.memberships().iter().map(|membership| &membership.team)
    }

    /// The user and their teams.
    pub fn known_owners(&self) -> impl Iterator<Item = Owner> {
        self.own().into_iter().chain(self.teams().chain(self.focus()).cloned())
    }

    pub fn author(&self) -> Author {
        match &self.principal {
            Some(principal) => Author::User {
                name: principal.user.name.as_str().into(),
                token: self.token().map(|token| token.name.as_str().into()),
            },
            None if self.is_anonymous() => Author::Anonymous,
            None => Author::CommandLine,
        }
    }

    /// The session or token that they came with.
    pub fn credential(&self) -> Option<&Credential> {
        self.principal.as_ref()?.credential.as_ref()
    }

    fn token(&self) -> Option<&Credential> {
        self.credential().filter(|credential| credential.kind == CredentialKind::Token)
    }

    fn token_team(&self) -> Option<OwnerId> {
        self.token()?.limits.team
    }

    /// Whether their request has taken so long that they may have lost their rights meanwhile.
    pub fn is_stale(&self) -> bool {
        self.since.is_some_and(|since| since.elapsed() > FRESH_FOR)
    }

    /// For long work on the links of `owner`. `current` is the principal of the same credential,
    /// read again, or `None` if the credential no longer works.
    pub fn require_rights_kept(&self, owner: OwnerId, current: Option<Principal>) -> Result<()> {
        if let Some(current) = current.map(|principal| Self::of(Arc::new(principal)))
            && current.role >= self.role
            && current.role_with(owner) >= self.role_with(owner)
        {
            return Ok(());
        }
        Err(Error::new(
            Code::Forbidden,
            "You lost your access to these links while this was running.",
        ))
    }

    pub fn may(&self, permission: Permission) -> bool {
        self.role >= permission.least_role()
            && self.token().is_none_or(|token| permission.is_within(&token.limits))
    }

    pub fn require(&self, permission: Permission) -> Result<()> {
        if self.may(permission) {
            return Ok(());
        }
        Err(match (self.role, permission.least_role()) {
            (role, least) if role >= least => self.token_refusal(permission),
            (_, Role::Operator) => {
                Error::new(Code::Forbidden, "Only the command line can do this.")
            }
            (Role::Anonymous, Role::Admin) => {
                Error::new(Code::Unauthorized, "This needs an admin's login or API token.")
            }
            (Role::Anonymous, _) => Error::new(
                Code::Unauthorized,
                "This needs a login, or an API token in “Authorization: Bearer …”.",
            ),
            _ => Error::new(Code::Forbidden, "Only an admin can do this."),
        })
    }

    fn token_refusal(&self, permission: Permission) -> Error {
        let is_lacking = |scope: &_| self.token().is_some_and(|t| !t.limits.has_scope(*scope));
        match permission.scope().filter(is_lacking) {
            Some(scope) => {
                Error::new(Code::Forbidden, format!("This needs a token with the scope {scope}."))
            }
            None => Error::new(Code::Forbidden, "This needs a token without a team or scopes."),
        }
    }

    /// What they may do with the links of `owner`. `None` if they are not to know of those. A user
    /// has the role `Owner` for their own links, and an admin for everyone's.
    pub fn role_with(&self, owner: OwnerId) -> Option<TeamRole> {
        if self.is_anonymous() || self.token_team().is_some_and(|team| team != owner) {
            return None;
        }
        if self.role >= Role::Admin || owner == self.id().into() {
            return Some(TeamRole::Owner);
        }
        let membership = self.memberships().iter().find(|membership| membership.team.id == owner);
        membership.map(|membership| membership.role)
    }

    pub fn sees_links_of(&self, owner: OwnerId) -> bool {
        self.role_with(owner).is_some()
    }

    pub fn has_role_with(&self, owner: OwnerId, least: TeamRole) -> bool {
        self.role_with(owner) >= Some(least)
    }

    pub fn require_role_with(&self, owner: OwnerId, least: TeamRole) -> Result<()> {
        if self.has_role_with(owner, least) {
            return Ok(());
        }
        let token_team = self.token_team();
        let known_owner = self.known_owners().find(|known| known.id == owner);
        let detail = match (self.role_with(owner), known_owner) {
            (Some(role), Some(team)) => format!(
                "Only {} of {team} can do this, and you are {}.",
                least.with_article(),
                role.with_article()
            ),
            _ if token_team == Some(owner) => "This token's user is no longer in its team.".into(),
            _ if token_team.is_some() => {
                "This token is for one team's links, and reaches no others.".into()
            }
            _ => "Only an admin can do this for another user.".into(),
        };
        Err(Error::new(Code::Forbidden, detail))
    }

    /// The same actor, who from here on lists, reports on and adds to the links of `owner`.
    pub fn focused_on(&self, owner: Owner) -> Result<Self> {
        if !self.sees_links_of(owner.id) {
            return Err(self.focus_refusal(&owner));
        }
        Ok(Self { focus: Some(Arc::new(owner)), ..self.clone() })
    }

    fn focus_refusal(&self, owner: &Owner) -> Error {
        match self.require_role_with(owner.id, TeamRole::Viewer) {
            Err(refusal) if !owner.is_team => refusal,
            _ => self.no_such_team(&owner.name),
        }
    }

    /// The same whether the team is missing, or is not to be known of.
    pub fn no_such_team(&self, name: &str) -> Error {
        let name = quoted(name);
        Error::not_found(if self.may(Permission::ReachAllLinks) {
            format!("There is no team named {name}.")
        } else if self.token_team().is_some() {
            format!("This token is not for a team named {name}.")
        } else {
            format!("You are in no team named {name}.")
        })
    }

    /// The owner that they have chosen, or else the team that their token is limited to.
    pub fn focus(&self) -> Option<&Owner> {
        self.focus.as_deref().or_else(|| self.principal.as_ref()?.token_team.as_ref())
    }

    /// The owner of what this actor makes.
    pub fn owner(&self) -> OwnerId {
        self.focus().map_or(self.id().into(), |owner| owner.id)
    }
}
