//! Whose links a page is about. It is part of the page's address and of each of its forms', so a
//! tab keeps its team whatever is chosen in another.

use actix_web::HttpRequest;

use super::form_state::FormState;
use crate::access::Actor;
use crate::app::App;
use crate::error::Result;
use crate::model::owner::Owner;
use crate::web::href;

const TEAM: &str = "team";
const OWNER: &str = "owner";

/// `actor`, focused on the team or user that the request's query names.
pub async fn of_request(app: &App, request: &HttpRequest, actor: &Actor) -> Result<Actor> {
    // A query that cannot be read is for the page itself to refuse.
    let query = FormState::of_query(request).unwrap_or_default();
    app.teams.focus(actor, query.get(TEAM), query.get(OWNER)).await
}

/// The query parameter that names `owner`, and its value.
pub fn parameter(owner: &Owner) -> (&'static str, &str) {
    (if owner.is_team { TEAM } else { OWNER }, &owner.name)
}

/// `address` for the links of `owner`, unless it names someone already.
pub fn address(address: &str, owner: Option<&Owner>) -> String {
    let (_, query) = address.split_once('?').unwrap_or_default();
    let is_named =
        query.split('&').any(|pair| matches!(pair.split_once('='), Some((TEAM | OWNER, _))));
    let Some(owner) = owner.filter(|_| !is_named) else { return address.into() };
    let separator = if query.is_empty() { '?' } else { '&' };
    format!("{address}{separator}{}", href::query([parameter(owner)]))
}
