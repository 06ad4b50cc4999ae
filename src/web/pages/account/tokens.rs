//! A user's API tokens.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use jiff::Timestamp;
use serde::Deserialize;
use strum::VariantArray;

use super::token_uses::TokenUses;
use crate::access::Permission;
use crate::accounts::tokens::{self, MAX_DAYS, NewToken};
use crate::app::App;
use crate::error::Result;
use crate::model::credential::Credential;
use crate::model::owner::{Owner, OwnerNames};
use crate::model::team::TeamRole;
use crate::model::token::{TokenLimits, TokenScope};
use crate::web::extract::form::{Form, RowField};
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::reply;

#[derive(Template)]
#[template(path = "account/tokens.html")]
struct TokensPage {
    frame: Frame,
    form: FormState,
    tokens: Vec<Credential>,
    /// The teams of `tokens`.
    names: OwnerNames,
    /// What a new token can be limited to.
    scopes: Vec<TokenScope>,
    teams: Vec<Owner>,
    /// Shown this once.
    new_token: Option<TokenUses>,
}

impl TokensPage {
    fn has_expired(&self, token: &Credential) -> bool {
        token.expires_at.is_some_and(|end| end <= Timestamp::now())
    }

    fn has_limits(&self) -> bool {
        !ticked_scopes(&self.form).is_empty() || self.form.has("team") || self.form.has("days")
    }
}

fn scope_field(scope: &TokenScope) -> String {
    format!("scope_{scope}")
}

fn ticked_scopes(form: &FormState) -> Vec<TokenScope> {
    TokenScope::VARIANTS.iter().copied().filter(|scope| form.has(&scope_field(scope))).collect()
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum TokenAction {
    Add(TokenForm),
    Revoke(RowField),
}

/// With a field `scope_NAME` for each scope that is ticked.
#[derive(Default, Deserialize)]
#[serde(default)]
struct TokenForm {
    name: String,
    team: String,
    days: String,
}

#[get("/tokens")]
pub async fn list_tokens(user: PageUser, app: Data<App>) -> Result<HttpResponse> {
    render(&app, &user, FormState::default(), None).await
}

#[post("/tokens")]
pub async fn change_tokens(
    user: PageUser,
    app: Data<App>,
    form: Form<TokenAction>,
) -> Result<HttpResponse> {
    match form.input {
        TokenAction::Add(typed) => {
            match create(&app, &user, &typed, &ticked_scopes(&form.state)).await {
                Ok(token) => render(&app, &user, FormState::default(), Some(token)).await,
                Err(error) => render(&app, &user, form.state.retry(error)?, None).await,
            }
        }
        TokenAction::Revoke(row) => {
            match app.accounts.revoke_token(user.actor(), row.id()?).await {
                Ok(()) => user.go_with("/-/tokens", &Notice::done("The token is revoked.")),
                Err(error) => render(&app, &user, FormState::default().failed(error), None).await,
            }
        }
    }
}

async fn create(
    app: &App,
    user: &PageUser,
    typed: &TokenForm,
    scopes: &[TokenScope],
) -> Result<TokenUses> {
    let days = match typed.days.trim() {
        "" => None,
        days => Some(days.parse().map_err(|_| tokens::bad_days())?),
    };
    let team = match typed.team.as_str() {
        "" => None,
        name => Some(app.teams.named(user.actor(), name).await?),
    };
    let limits = TokenLimits {
        scopes: (!scopes.is_empty()).then(|| scopes.into()),
        team: team.as_ref().map(|team| team.id),
    };
    let makes_links =
        limits.team.is_none_or(|team| user.actor().has_role_with(team, TeamRole::Editor));
    let new = NewToken { label: &typed.name, scopes, team, days };
    let token = app.accounts.create_token(user.actor(), new).await?;
    Ok(TokenUses::new(token, &limits, makes_links, &user.caller.base.url()))
}

async fn render(
    app: &App,
    user: &PageUser,
    form: FormState,
    new_token: Option<TokenUses>,
) -> Result<HttpResponse> {
    let actor = user.actor();
    let tokens = app.accounts.tokens(actor).await?;
    let teams_of_tokens: Vec<_> = tokens.iter().filter_map(|token| token.limits.team).collect();
    let scopes = TokenScope::VARIANTS.iter().copied();
    let page = TokensPage {
        frame: Frame::new(user, "tokens"),
        form,
        tokens,
        names: app.teams.names(actor, teams_of_tokens).await?,
        scopes: scopes.filter(|scope| actor.may(Permission::of_scope(*scope))).collect(),
        teams: actor.teams().cloned().collect(),
        new_token,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
