//! `snowlink user`.

use std::io::IsTerminal;

use clap::{Args, Subcommand};

use super::output::print;
use crate::access::Actor;
use crate::accounts::logins::LOGIN_LINK_MINUTES;
use crate::accounts::users::NewUser;
use crate::app::{App, Fatal};
use crate::model::account::User;
use crate::model::link::ban;
use crate::model::link::edit::Edit;
use crate::model::listing::Filter;
use crate::model::text::links;
use crate::teams::owners::OwnerInput;

#[derive(Subcommand)]
pub enum UserCommand {
    /// Add a user. The password comes from a prompt, or from stdin when that is no terminal
    Add {
        name: String,
        /// Let them see all links and manage the server
        #[arg(long)]
        admin: bool,
    },
    /// List the users
    List,
    /// Set a new password, read as for `add`, and end the user's sessions
    Reset { name: String },
    /// Print a link that logs the user in once, with neither a password nor single sign-on
    Login { name: String },
    /// End a user's link to single sign-on
    Unlink { name: String },
    /// Make a user an admin
    Promote { name: String },
    /// Make an admin an ordinary user
    Demote { name: String },
    /// Shut out a user's logins and tokens. Their links keep working
    Disable { name: String },
    /// Let a disabled user in again
    Enable { name: String },
    /// Give all of a user's links to another user or to a team
    HandOver {
        name: String,
        #[command(flatten)]
        new_owner: NewOwner,
    },
    /// Disable a user, and ban all links that they own or have made
    Ban {
        name: String,
        /// The links' owners see it
        #[arg(long)]
        reason: String,
    },
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct NewOwner {
    /// The user who gets them
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// The team that gets them
    #[arg(long, value_name = "TEAM")]
    team: Option<String>,
}

impl UserCommand {
    pub async fn run(self, app: &App) -> Result<(), Fatal> {
        let accounts = &app.accounts;
        let operator = &Actor::OPERATOR;
        match &self {
            Self::Add { name, admin } => {
                let new = NewUser { name, password: &read_password()?, admin: *admin };
                let user = accounts.add_user(operator, new).await?;
                eprintln!("Added the {} {}.", if user.admin { "admin" } else { "user" }, user.name);
            }
            Self::List => {
                for user in accounts.users(operator).await? {
                    let role = if user.admin { "admin" } else { "user" };
                    let state = if user.disabled { "disabled" } else { "active" };
                    print(format!("{}\t{role}\t{state}", user.name))?;
                }
            }
            Self::Reset { name } => {
                let user = accounts.user(operator, name).await?;
                accounts.reset_password(operator, user.id, &read_password()?).await?;
                eprintln!("Changed the password of {}.", user.name);
            }
            Self::Login { name } => {
                print_login_link(app, &accounts.user(operator, name).await?).await?
            }
            Self::Unlink { name } => {
                let user = accounts.user(operator, name).await?;
                if !accounts.unlink_sign_on_of(operator, user.id).await? {
                    return Err(format!("{} is not linked to single sign-on.", user.name).into());
                }
                eprintln!("Single sign-on no longer leads to {}.", user.name);
            }
            Self::Promote { name } | Self::Demote { name } => {
                let user = accounts.user(operator, name).await?;
                let admin = matches!(self, Self::Promote { .. });
                accounts.set_admin(operator, user.id, admin).await?;
                eprintln!("{} is {} an admin.", user.name, if admin { "now" } else { "no longer" });
            }
            Self::Disable { name } => {
                let user = accounts.user(operator, name).await?;
                accounts.set_disabled(operator, user.id, true).await?;
                eprintln!("{} is now disabled.", user.name);
                offer_hand_over(app, &user).await?;
            }
            Self::Enable { name } => {
                let user = accounts.user(operator, name).await?;
                accounts.set_disabled(operator, user.id, false).await?;
                eprintln!("{} is now active.", user.name);
            }
            Self::HandOver { name, new_owner } => {
                hand_over(app, &accounts.user(operator, name).await?, new_owner).await?
            }
            Self::Ban { name, reason } => {
                let user = accounts.user(operator, name).await?;
                accounts.ban_user(operator, user.id, reason).await?;
                let edit = Edit::Ban(ban::parse_reason(reason)?);
                let banned =
                    app.links.edit_all(operator, &Filter::owned_or_made_by(user.id), &edit).await?;
                eprintln!("{} is disabled. Banned {}.", user.name, links(banned));
            }
        }
        Ok(())
    }
}

async fn print_login_link(app: &App, user: &User) -> Result<(), Fatal> {
    if user.disabled {
        return Err(format!("{} is disabled, so a login link would not work.", user.name).into());
    }
    let secret = app.accounts.create_login_link(&Actor::OPERATOR, user).await?;
    eprintln!("This logs {} in once, within {LOGIN_LINK_MINUTES} minutes.", user.name);
    print(format!("{}/-/login?token={secret}", app.settings.base().url()))
}

async fn offer_hand_over(app: &App, user: &User) -> Result<(), Fatal> {
    let actor = Actor::OPERATOR.focused_on(user.as_owner())?;
    let count = app.links.count(&actor, &Filter::default()).await?;
    if count > 0 {
        eprintln!(
            "They have {}. To pass those on: snowlink user hand-over {} --owner NAME (or --team TEAM)",
            links(count),
            user.name
        );
    }
    Ok(())
}

async fn hand_over(app: &App, user: &User, new_owner: &NewOwner) -> Result<(), Fatal> {
    let actor = Actor::OPERATOR.focused_on(user.as_owner())?;
    let input =
        OwnerInput { team: new_owner.team.clone().map(Some), user: new_owner.owner.clone() };
    let to = app.teams.destination(&actor, &input).await?.ok_or("Say who gets the links.")?;
    let moved = app.links.edit_all(&actor, &Filter::live_or_deleted(), &Edit::Move(to)).await?;
    app.links.move_clicks(None).await?;
    eprintln!("Moved {}.", links(moved));
    if let Some(name) = &new_owner.owner
        && app.accounts.user(&Actor::OPERATOR, name).await?.disabled
    {
        eprintln!("{name} is disabled, so only admins can manage these links.");
    }
    Ok(())
}

fn read_password() -> Result<String, Fatal> {
    if !std::io::stdin().is_terminal() {
        let mut line = String::new();
        std::io::stdin().read_line(&mut line)?;
        return Ok(line.trim_end_matches(['\r', '\n']).to_owned());
    }
    let password = rpassword::prompt_password("Password: ")?;
    if password != rpassword::prompt_password("Once more: ")? {
        return Err("The two passwords differ. Nothing was changed.".into());
    }
    Ok(password)
}
