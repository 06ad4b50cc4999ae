//! The tags in use, and renaming one. A rename to another tag's name merges the two.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use super::progress;
use crate::app::App;
use crate::error::{Error, Result, quoted};
use crate::model::link::edit::Edit;
use crate::model::link::label::{self, MAX_COUNTED_LINKS, MAX_LISTED_TAGS};
use crate::model::listing::Filter;
use crate::model::text::{counted, grouped, links};
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::PageUser;
use crate::web::pages::forms::confirm::{self, Confirmation};
use crate::web::pages::frame::Frame;
use crate::web::reply;

const PAGE: &str = "/-/tags";

#[derive(Template)]
#[template(path = "links/tags.html")]
struct TagsPage {
    frame: Frame,
    form: FormState,
    tags: Vec<(String, i64)>,
}

impl TagsPage {
    fn count(&self, count: &i64) -> String {
        let more = if *count > MAX_COUNTED_LINKS { "More than " } else { "" };
        format!("{more}{}", counted(grouped(MAX_COUNTED_LINKS.min(*count)), "link"))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RenameForm {
    from: String,
    to: String,
}

#[get("/tags")]
pub async fn list_tags(user: PageUser, app: Data<App>) -> Result<HttpResponse> {
    render(&app, &user, FormState::default()).await
}

#[post("/tags")]
pub async fn rename_tag(
    user: PageUser,
    app: Data<App>,
    form: Form<RenameForm>,
) -> Result<HttpResponse> {
    match rename(&app, &user, &form).await {
        Ok(response) => Ok(response),
        Err(error) => {
            let is_at_field = error.is_at("from") || error.is_at("to");
            let error = if is_at_field { error } else { error.without_field() };
            render(&app, &user, form.state.retry(error)?).await
        }
    }
}

fn one_tag(text: &str, field: &'static str) -> Result<String> {
    let tag = label::tags([text]).map_err(|error| error.at(field))?.pop();
    tag.ok_or(Error::invalid(field, "Enter a tag."))
}

fn having(tag: &str) -> Filter {
    Filter { tag: Some(tag.into()), ..Filter::live_or_deleted() }
}

async fn rename(app: &App, user: &PageUser, form: &Form<RenameForm>) -> Result<HttpResponse> {
    user.actor().scope_to_edit()?;
    let from = one_tag(&form.input.from, "from")?;
    let to = one_tag(&form.input.to, "to")?;
    if from == to {
        return Err(Error::invalid("to", "That is its name already."));
    }
    if confirm::is_wanted(&form.state) {
        return ask(app, user, &from, &to, form.state.clone()).await;
    }
    let edit = Edit::RenameTag { from: from.clone(), to: to.clone() };
    let step = progress::advance(app, user.actor(), &having(&from), &edit, &form.state).await?;
    let progress = step.progress;
    if !progress.is_done {
        return step.show(Frame::new(user, "tags"), PAGE, form.state.clone());
    }
    let changed = links(progress.changed);
    let banned = progress::banned_note(progress.banned);
    let text = format!("{} is now {} on {changed}.{banned}", quoted(&from), quoted(&to));
    user.go_with(PAGE, &Notice::done(text))
}

async fn ask(
    app: &App,
    user: &PageUser,
    from: &str,
    to: &str,
    form: FormState,
) -> Result<HttpResponse> {
    let count = app.links.count(user.actor(), &having(from)).await?;
    if count == 0 {
        return Err(Error::invalid("from", format!("No link has the tag {}.", quoted(from))));
    }
    let is_merge = app.links.count_up_to(user.actor(), &having(to), 1).await? > 0;
    let (verb, preposition, warning) = if is_merge {
        ("Merge", "into", " The two cannot be told apart afterwards.")
    } else {
        ("Rename", "to", "")
    };
    let frame = Frame::new(user, "tags");
    let consequence = format!("This changes {}.{warning}", links(count));
    Confirmation {
        question: format!("{verb} {} {preposition} {}?", quoted(from), quoted(to)),
        ..Confirmation::new(frame, form.with("expect", count), verb.into(), &consequence, PAGE)
    }
    .reply()
}

async fn render(app: &App, user: &PageUser, form: FormState) -> Result<HttpResponse> {
    let tags = app.links.counted_tags(user.actor()).await?;
    let page = TagsPage { frame: Frame::new(user, "tags"), form, tags };
    reply::form_page(&page, page.form.error.as_ref())
}
