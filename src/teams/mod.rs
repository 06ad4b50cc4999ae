//! Teams and their members, and the owners that a caller can name.

pub mod owners;

use std::sync::Arc;

use jiff::Timestamp;

use crate::access::{Actor, Permission};
use crate::cache::changes::Changes;
use crate::error::{Error, Result};
use crate::machinery::Machinery;
use crate::model::account::{User, UserId, no_user_named, parse_name};
use crate::model::owner::{Owner, OwnerId};
use crate::model::team::{Member, Membership, Team, TeamRole};
use crate::model::time;
use crate::store::Store;
use crate::store::records::MemberChange;

pub struct Teams {
    store: Store,
    changes: Arc<Changes>,
}

impl Teams {
    pub fn new(machinery: &Machinery) -> Self {
        Self { store: machinery.store.clone(), changes: Arc::clone(&machinery.changes) }
    }

    /// Every team of the server, in alphabetical order.
    pub async fn all(&self, actor: &Actor) -> Result<Vec<Team>> {
        actor.require(Permission::ManageUsers)?;
        self.store.teams().await
    }

    /// Whoever makes a team is its first owner. The command line's has no members.
    pub async fn add(&self, actor: &Actor, name: &str) -> Result<Owner> {
        actor.require(Permission::UseTeams)?;
        let first_owner = actor.own().map(|_| actor.id());
        let added =
            self.store.add_team(parse_name(name)?, time::now(), first_owner, actor.author());
        self.changes
            .after(added)
            .await
            .map_err(|error| if error.is_outage() { error } else { error.at("name") })
    }

    pub async fn import(
        &self,
        actor: &Actor,
        name: String,
        created_at: Timestamp,
    ) -> Result<Owner> {
        actor.require(Permission::MoveServer)?;
        self.store.add_team(name, created_at, None, actor.author()).await
    }

    pub async fn by_id(&self, actor: &Actor, id: OwnerId) -> Result<Owner> {
        actor.require(Permission::UseTeams)?;
        let team = self.store.owners_by_ids(vec![id]).await?.pop();
        team.filter(|team| team.is_team && actor.sees_links_of(id))
            .ok_or(Error::not_found("You are in no such team."))
    }

    pub async fn remove(&self, actor: &Actor, team: &Owner) -> Result<()> {
        actor.require(Permission::UseTeams)?;
        actor.require_role_with(team.id, TeamRole::Owner)?;
        self.changes.after(self.store.remove_team(team.clone(), actor.author())).await
    }

    pub async fn members(&self, actor: &Actor, team: OwnerId) -> Result<Vec<Member>> {
        actor.require(Permission::UseTeams)?;
        actor.require_role_with(team, TeamRole::Viewer)?;
        self.store.members(team).await
    }

    pub async fn memberships_of(&self, actor: &Actor, user: User) -> Result<Vec<Membership>> {
        actor.require(Permission::ManageUsers)?;
        Ok(self.store.principal(user).await?.memberships)
    }

    /// Adds the user named `name`, or changes their role. Returns the role that they had.
    pub async fn set_member(
        &self,
        actor: &Actor,
        team: &Owner,
        name: &str,
        role: TeamRole,
    ) -> Result<Option<TeamRole>> {
        actor.require_role_with(team.id, TeamRole::Owner)?;
        let user = self.store.user_by_name(parse_name(name)?).await?;
        let user = user.ok_or_else(|| Error::invalid("name", no_user_named(name)))?;
        self.change_member(actor, team, user.id, Some(role)).await
    }

    /// Anyone may leave. Says whether `user` was a member.
    pub async fn remove_member(&self, actor: &Actor, team: &Owner, user: UserId) -> Result<bool> {
        if user != actor.id() {
            actor.require_role_with(team.id, TeamRole::Owner)?;
        }
        Ok(self.change_member(actor, team, user, None).await?.is_some())
    }

    async fn change_member(
        &self,
        actor: &Actor,
        team: &Owner,
        user: UserId,
        role: Option<TeamRole>,
    ) -> Result<Option<TeamRole>> {
        actor.require(Permission::UseTeams)?;
        let asked_by = (!actor.may(Permission::ManageUsers)).then_some(actor.id());
        let change = MemberChange { team: team.clone(), user, role, asked_by };
        self.changes.after(self.store.change_member(change, actor.author())).await
    }
}
