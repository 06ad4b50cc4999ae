//! The page of a link's rules and split, with the tester.

mod actions;
mod page;
mod rule_form;
mod split_form;
mod tester;

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, get, post};
use serde::Deserialize;

use self::actions::{RulesAction, RulesEdit};
use self::page::render;
use self::tester::TestQuery;
use crate::app::App;
use crate::error::Result;
use crate::links::read::LinkRef;
use crate::model::link::LinkId;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::pages::link_view;

#[derive(Deserialize)]
struct EditQuery {
    /// The `rule_form::id` of the rule whose form is open.
    #[serde(default)]
    edit: String,
}

#[get("/links/{id}/rules")]
pub async fn show_rules(
    user: PageUser,
    app: Data<App>,
    id: Path<LinkId>,
    QueryString(query): QueryString<EditQuery>,
    QueryString(test): QueryString<TestQuery>,
) -> Result<HttpResponse> {
    let link = app.links.get(&user.caller, LinkRef::Id(*id)).await?;
    render(&app, &user, &link, FormState::default().with("rule", query.edit), None, test).await
}

#[post("/links/{id}/rules")]
pub async fn change_rules(
    user: PageUser,
    app: Data<App>,
    id: Path<LinkId>,
    Form { input: action, state }: Form<RulesAction>,
) -> Result<HttpResponse> {
    let outcome = async {
        let link = app.links.get_editable(&user.caller, LinkRef::Id(*id)).await?;
        let check_url = |url: &str| app.links.check_new_target(&user.caller, url);
        let RulesEdit { input, done, moved_to } = action.edit_of(&link, &state, check_url)?;
        let edited = app.links.update(&user.caller, &link, input).await?;
        let anchor = moved_to.map(|place| format!("#rule-{}", place + 1)).unwrap_or_default();
        let notice = link_view::notice(done, &edited, &user.site);
        user.unfocused().go_with(&format!("/-/links/{id}/rules{anchor}"), &notice)
    };
    match outcome.await {
        Ok(response) => Ok(response),
        Err(error) => {
            let form = state.retry(action.place_error(error))?;
            let link = app.links.get(&user.caller, LinkRef::Id(*id)).await?;
            render(&app, &user, &link, form, Some(action.action), TestQuery::default()).await
        }
    }
}
