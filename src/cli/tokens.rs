//! `snowlink token`.

use clap::{Subcommand, value_parser};

use super::output::print;
use crate::access::Actor;
use crate::accounts::tokens::{MAX_DAYS, NewToken};
use crate::app::{App, Fatal};
use crate::config::one_of;
use crate::model::token::TokenScope;

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Print a new API token for a user
    Create {
        name: String,
        /// What the token is called in the user's list
        #[arg(long, default_value = "command line")]
        label: String,
        /// What it may do, with commas between. None implies another [default: all that its user may]
        #[arg(long = "scope", value_name = "SCOPES", value_delimiter = ',', value_parser = one_of::<TokenScope>())]
        scopes: Vec<TokenScope>,
        /// The one team whose links it reaches
        #[arg(long, value_name = "TEAM")]
        team: Option<String>,
        /// Days until it stops working [default: never]
        #[arg(long, value_name = "DAYS", value_parser = value_parser!(u32).range(1..=i64::from(MAX_DAYS)))]
        expires_in: Option<u32>,
    },
}

impl TokenCommand {
    pub async fn run(self, app: &App) -> Result<(), Fatal> {
        let Self::Create { name, label, scopes, team, expires_in } = self;
        let operator = &Actor::OPERATOR;
        let user = app.accounts.user(operator, &name).await?;
        if user.disabled {
            return Err(format!("{} is disabled, so a token would not work.", user.name).into());
        }
        let team = match team {
            Some(name) => Some(app.teams.named(operator, &name).await?),
            None => None,
        };
        let new = NewToken { label: &label, scopes: &scopes, team, days: expires_in };
        print(app.accounts.create_token_for(operator, user, new).await?)
    }
}
