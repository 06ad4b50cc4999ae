//! An edit of all links that pass a filter, in as many requests as it takes.
//!
//! Each page carries how far the edit has got. So no node keeps anything between them, and any node
//! can take the next.

use std::time::Duration;

use actix_web::HttpResponse;
use askama::Template;
use tokio::time::Instant;

use crate::access::Actor;
use crate::app::App;
use crate::error::{Error, Result};
use crate::links::bulk::Progress;
use crate::model::link::edit::Edit;
use crate::model::listing::Filter;
use crate::model::text::links;
use crate::web::extract::form_state::FormState;
use crate::web::pages::frame::Frame;
use crate::web::reply;

/// How long one request works if the page's script sent it.
const TIME_A_PAGE: Duration = Duration::from_secs(1);
/// The same if the user pressed Go on. This is well within what a proxy waits for an answer.
const TIME_A_PRESS: Duration = Duration::from_secs(20);

/// A value for the field `expect`: edit whatever matches, without checking the count.
pub const ANY_NUMBER: &str = "any";

#[derive(Template)]
#[template(path = "links/progress.html")]
struct ProgressPage<'a> {
    frame: Frame,
    progress: Progress,
    error: Option<Error>,
    /// Where the form goes.
    page: &'a str,
    fields: Vec<(String, String)>,
}

/// The outcome of one request of the edit.
pub struct Step {
    pub progress: Progress,
    /// What stopped it, after some links were changed. That is no refusal of the form: sending it
    /// again from the start would change those links twice.
    error: Option<Error>,
}

/// Starts the edit that `form` has confirmed, or goes on with it.
pub async fn advance(
    app: &App,
    actor: &Actor,
    filter: &Filter,
    edit: &Edit,
    form: &FormState,
) -> Result<Step> {
    let unreadable = || Error::malformed("The form does not say how many links are meant.");
    let mut progress = if form.has("progress") {
        serde_json::from_str(form.get("progress")).map_err(|_| unreadable())?
    } else {
        let expected = match form.get("expect") {
            ANY_NUMBER => None,
            number => Some(number.parse().map_err(|_| unreadable())?),
        };
        app.links.begin_matching(actor, filter, expected).await?
    };
    let deadline = Instant::now() + if form.has("pressed") { TIME_A_PRESS } else { TIME_A_PAGE };
    match app.links.edit_matching(actor, filter, edit, &mut progress, Some(deadline)).await {
        Err(error) if progress.changed == 0 => Err(error),
        outcome => Ok(Step { progress, error: outcome.err() }),
    }
}

impl Step {
    pub fn show(self, frame: Frame, page: &str, form: FormState) -> Result<HttpResponse> {
        let Self { progress, error } = self;
        let form =
            form.with("progress", serde_json::to_string(&progress).map_err(Error::internal)?);
        let fields = form.carried(&["pressed"]);
        reply::page(&ProgressPage { frame, progress, error, page, fields })
    }
}

/// A sentence to end a notice with, or nothing.
pub fn banned_note(banned: usize) -> String {
    match banned {
        0 => String::new(),
        1 => " 1 link is banned, and was left as it is.".into(),
        _ => format!(" {} are banned, and were left as they are.", links(banned)),
    }
}
