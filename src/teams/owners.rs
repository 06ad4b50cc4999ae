//! Between owners and their names: whose links a caller asks for, and where they can send one.

use foldhash::HashSet;

use super::Teams;
use crate::access::{Actor, Permission};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::model::account::{no_user_named, parse_name};
use crate::model::link::Link;
use crate::model::link::edit::Destination;
use crate::model::owner::{Owner, OwnerId, OwnerNames};
use crate::model::team::TeamRole;

/// The fields `team` and `owner` of a link or a bulk edit.
#[derive(Debug, Default)]
pub struct OwnerInput {
    /// `Some(None)` stands for the caller's own.
    pub team: Option<Option<String>>,
    pub user: Option<String>,
}

impl Teams {
    /// One that the actor is not to know of is "not found".
    pub async fn named(&self, actor: &Actor, typed: &str) -> Result<Owner> {
        if actor.is_anonymous() {
            actor.require(Permission::UseTeams)?;
        }
        let name = parse_name(typed).unwrap_or_default();
        let mut team = actor.known_owners().find(|owner| owner.is_team && owner.name == name);
        if team.is_none() && actor.may(Permission::ReachAllLinks) {
            team = self.store.team_by_name(name).await?;
        }
        team.filter(|team| actor.sees_links_of(team.id))
            .ok_or_else(|| actor.no_such_team(typed).at("team"))
    }

    /// Only an admin can name another user.
    async fn user_named(&self, actor: &Actor, typed: &str) -> Result<Owner> {
        let name = parse_name(typed).unwrap_or_default();
        if let Some(own) = actor.own().filter(|own| own.name == name) {
            return Ok(own);
        }
        actor.require(Permission::ReachAllLinks)?;
        let user = self.store.user_by_name(name).await?;
        let user = user.ok_or_else(|| Error::invalid("owner", no_user_named(typed)))?;
        Ok(user.as_owner())
    }

    async fn team_or_user_named(
        &self,
        actor: &Actor,
        team: Option<&str>,
        user: Option<&str>,
    ) -> Result<Option<Owner>> {
        match (team, user) {
            (Some(_), Some(_)) => Err(Error::invalid(
                "owner",
                "A link is a team's or a user's. Give team or owner, not both.",
            )),
            (Some(team), None) => self.named(actor, team).await.map(Some),
            (None, Some(user)) => self.user_named(actor, user).await.map(Some),
            (None, None) => Ok(None),
        }
    }

    /// The actor, turned to the links of a `team` or a `user`. An empty text names none.
    pub async fn focus(&self, actor: &Actor, team: &str, user: &str) -> Result<Actor> {
        let team = (!team.is_empty()).then_some(team);
        let user = (!user.is_empty()).then_some(user);
        match self.team_or_user_named(actor, team, user).await? {
            Some(owner) => actor.focused_on(owner),
            None => Ok(actor.clone()),
        }
    }

    /// The same for an API call. A token that lacks the scope for `purpose` is told that first.
    pub async fn focus_caller(
        &self,
        caller: Caller,
        purpose: Permission,
        team: &str,
        user: &str,
    ) -> Result<Caller> {
        caller.actor.require(purpose)?;
        Ok(Caller { actor: self.focus(&caller.actor, team, user).await?, ..caller })
    }

    /// `None` if `input` names nobody. Whether a link may go there is not checked yet.
    pub async fn destination(
        &self,
        actor: &Actor,
        input: &OwnerInput,
    ) -> Result<Option<Destination>> {
        let team = input.team.as_ref().and_then(Option::as_deref);
        Ok(match self.team_or_user_named(actor, team, input.user.as_deref()).await? {
            Some(owner) => Some(Destination { owner: owner.id, is_only_out_of_teams: false }),
            None if input.team.is_some() => {
                Some(Destination { owner: actor.id().into(), is_only_out_of_teams: true })
            }
            None => None,
        })
    }

    /// The users and teams that the actor may give links to.
    pub async fn destinations(&self, actor: &Actor) -> Result<Vec<Owner>> {
        if actor.may(Permission::ReachAllLinks) {
            return self.store.all_owners().await;
        }
        let owners = actor.teams().cloned().chain(actor.own());
        Ok(owners.filter(|owner| actor.has_role_with(owner.id, TeamRole::Editor)).collect())
    }

    /// For owners and makers that the caller has come upon in what they may see. Their own name and
    /// those of their teams take no query.
    pub async fn names(
        &self,
        actor: &Actor,
        ids: impl IntoIterator<Item = OwnerId>,
    ) -> Result<OwnerNames> {
        let mut names: OwnerNames = actor.known_owners().collect();
        let is_unknown = |id: &OwnerId| *id != OwnerId::NOBODY && names.get(*id).is_none();
        let unknown: HashSet<_> = ids.into_iter().filter(is_unknown).collect();
        if !unknown.is_empty() {
            names.extend(self.store.owners_by_ids(unknown.into_iter().collect()).await?);
        }
        Ok(names)
    }

    pub async fn names_in<'a>(
        &self,
        actor: &Actor,
        links: impl IntoIterator<Item = &'a Link>,
    ) -> Result<OwnerNames> {
        let ids = |link: &Link| [Some(link.owner), link.maker.user().map(OwnerId::from)];
        let ids: Vec<_> = links.into_iter().flat_map(ids).flatten().collect();
        self.names(actor, ids).await
    }
}
