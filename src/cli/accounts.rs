//! `snowlink user` and `snowlink token`.

use std::io::IsTerminal;

use clap::Subcommand;

use super::output::print;
use crate::access::Actor;
use crate::accounts::users::NewUser;
use crate::app::{App, Fatal};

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
    /// Shut out a user's logins and tokens. Their links keep working
    Disable { name: String },
    /// Let a disabled user in again
    Enable { name: String },
}

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Print a new API token for a user
    Create {
        name: String,
        /// What the token is called in the user's list
        #[arg(long, default_value = "command line")]
        label: String,
    },
}

impl UserCommand {
    pub async fn run(self, app: &App) -> Result<(), Fatal> {
        let accounts = &app.accounts;
        let operator = Actor::OPERATOR;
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
            Self::Disable { name } | Self::Enable { name } => {
                let user = accounts.user(operator, name).await?;
                let disabled = matches!(self, Self::Disable { .. });
                accounts.set_disabled(operator, user.id, disabled).await?;
                eprintln!("{} is now {}.", user.name, if disabled { "disabled" } else { "active" });
            }
        }
        Ok(())
    }
}

impl TokenCommand {
    pub async fn run(self, app: &App) -> Result<(), Fatal> {
        let Self::Create { name, label } = self;
        let user = app.accounts.user(Actor::OPERATOR, &name).await?;
        if user.disabled {
            return Err(format!("{} is disabled, so a token would not work.", user.name).into());
        }
        print(app.accounts.create_token(Actor::of(&user), &label).await?)
    }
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
