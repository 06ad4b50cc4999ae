//! An edit of all links that pass a filter, in as many requests as it takes.
//!
//! Each page carries how far the edit has got. So no node keeps anything between them, and any node
//! can take the next.

use std::time::Duration;

use actix_web::HttpResponse;
use askama::Template;
use tokio::time::Instant;

use crate::app::App;
use crate::error::{Error, Result};
use crate::links::bulk::Progress;
use crate::model::link::edit::Edit;
use crate::model::listing::Filter;
use crate::web::extract::form_state::FormState;
use crate::web::extract::session::Viewer;
use crate::web::pages::frame::Frame;
use crate::web::reply;

/// The script asks for the next page by itself.
const TIME_A_PAGE: Duration = Duration::from_secs(1);
/// Without it, each page takes a press. This is well within what a proxy waits for an answer.
const TIME_A_PRESS: Duration = Duration::from_secs(20);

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

/// An edit after one request's share of it.
pub struct Advanced {
    pub progress: Progress,
    /// What stopped it, after some links were changed. That is no refusal of the form: sending it
    /// again from the start would change those links twice.
    error: Option<Error>,
}

/// Starts the edit that `form` has confirmed, or goes on with it.
pub async fn advance(
    app: &App,
    user: &Viewer,
    filter: &Filter,
    edit: &Edit,
    form: &FormState,
) -> Result<Advanced> {
    let unreadable = || Error::malformed("The form does not say how many links are meant.");
    let mut progress = if form.has("progress") {
        serde_json::from_str(form.get("progress")).map_err(|_| unreadable())?
    } else {
        let expected = form.get("expect").parse().map_err(|_| unreadable())?;
        app.links.begin_matching(user.actor(), filter, expected).await?
    };
    let deadline = Instant::now() + if form.has("pressed") { TIME_A_PRESS } else { TIME_A_PAGE };
    match app.links.edit_matching(user.actor(), filter, edit, &mut progress, Some(deadline)).await {
        Err(error) if progress.changed == 0 => Err(error),
        outcome => Ok(Advanced { progress, error: outcome.err() }),
    }
}

impl Advanced {
    pub fn show(self, frame: Frame, page: &str, form: FormState) -> Result<HttpResponse> {
        let Self { progress, error } = self;
        let form =
            form.with("progress", serde_json::to_string(&progress).map_err(Error::internal)?);
        let fields = form.carried(&["pressed"]);
        reply::page(&ProgressPage { frame, progress, error, page, fields })
    }
}
