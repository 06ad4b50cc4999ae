//! `snowlink team`.

use clap::Subcommand;

use super::output::print;
use crate::access::Actor;
use crate::app::{App, Fatal};
use crate::config::one_of;
use crate::model::team::TeamRole;

#[derive(Subcommand)]
pub enum TeamCommand {
    /// Add a team without members
    Add { team: String },
    /// Add a user to a team, or change their role
    Member {
        team: String,
        user: String,
        /// A viewer reads, an editor also makes and changes links, an owner also manages members
        #[arg(long, value_parser = one_of::<TeamRole>())]
        role: TeamRole,
    },
    /// Take a user out of a team, and revoke their tokens for it
    RemoveMember { team: String, user: String },
    /// Remove a team that has no links
    Remove { team: String },
    /// Print each team, with its members and their roles
    List,
}

impl TeamCommand {
    pub async fn run(self, app: &App) -> Result<(), Fatal> {
        let teams = &app.teams;
        let operator = &Actor::OPERATOR;
        match self {
            Self::Add { team } => eprintln!("Added {}.", teams.add(operator, &team).await?),
            Self::Member { team, user, role } => {
                let team = teams.named(operator, &team).await?;
                teams.set_member(operator, &team, &user, role).await?;
                eprintln!("{user} is {} of {team}.", role.with_article());
            }
            Self::RemoveMember { team, user } => {
                let team = teams.named(operator, &team).await?;
                let user = app.accounts.user(operator, &user).await?;
                if !teams.remove_member(operator, &team, user.id).await? {
                    return Err(format!("{} is not in {team}.", user.name).into());
                }
                eprintln!("Removed {} from {team}.", user.name);
            }
            Self::Remove { team } => {
                let team = teams.named(operator, &team).await?;
                teams.remove(operator, &team).await?;
                eprintln!("Removed {team}.");
            }
            Self::List => {
                for team in teams.all(operator).await? {
                    let members = teams.members(operator, team.id).await?.into_iter();
                    let members: Vec<_> = members
                        .map(|member| format!("{} ({})", member.name, member.role))
                        .collect();
                    print(format!("{}\t{}", team.name, members.join(", ")))?;
                }
            }
        }
        Ok(())
    }
}
