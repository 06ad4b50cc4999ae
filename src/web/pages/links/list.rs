//! The list of links, with search and bulk actions.

use actix_web::HttpResponse;
use askama::Template;
use serde::Deserialize;
use serde::de::value::StrDeserializer;

use super::Shown;
use crate::error::{Error, Result};
use crate::link::LinkId;
use crate::link::listing::Sort;
use crate::link::user::{User, UserId};
use crate::shortener::{Caller, Filter};
use crate::web::api::batch::BulkAction;
use crate::web::body::Form;
use crate::web::pages::{Frame, retry, unknown_action, with_form};
use crate::web::reply;
use crate::web::request::Request;

#[derive(Template)]
#[template(path = "links/list.html")]
struct ListPage<'a> {
    frame: Frame<'a>,
    form: Form,
    filter: Filter,
    links: Vec<Shown>,
    tags: Vec<String>,
    /// For admins, who see everyone's links.
    users: Vec<User>,
    /// The query strings of this page, the first and the next.
    here: String,
    first: Option<String>,
    next: Option<String>,
}

impl ListPage<'_> {
    fn sorts(&self) -> [(&'static str, &'static str, bool); 3] {
        [
            (Sort::Newest, "newest", "Newest"),
            (Sort::Oldest, "oldest", "Oldest"),
            (Sort::Clicks, "clicks", "By clicks"),
        ]
        .map(|(sort, value, label)| (value, label, sort == self.filter.sort.unwrap_or_default()))
    }

    fn shows_deleted(&self) -> bool {
        self.filter.deleted == Some(true)
    }

    fn is_selected(&self, id: &LinkId) -> bool {
        self.form.all("id").any(|selected| selected == id.to_string())
    }

    fn owner(&self, id: &UserId) -> &str {
        self.users.iter().find(|user| user.id == *id).map_or("anonymous", |user| &user.name)
    }
}

fn query_string(filter: &Filter) -> Result<String> {
    serde_html_form::to_string(filter).map_err(Error::internal)
}

pub async fn show(request: &Request) -> Result<HttpResponse> {
    render(request, &request.page_user().await?, Form::default()).await
}

pub async fn bulk(request: &Request) -> Result<HttpResponse> {
    let caller = request.page_user().await?;
    let form = request.form().await?;
    let action = BulkAction::deserialize(StrDeserializer::<serde::de::value::Error>::new(
        form.get("action"),
    ));
    let ids = form.all("id").filter_map(|id| id.parse().ok()).map(LinkId).collect();
    let edited = match action.map_err(|_| unknown_action())?.edit(form.get("tags").split(',')) {
        Ok(edit) => request.app().shortener.edit_many(caller.actor, ids, edit).await,
        Err(error) => Err(error),
    };
    match edited {
        Ok(_) => {
            let here = query_string(&request.query()?)?;
            Ok(reply::see_other(
                request,
                format!("/-/links?done=all-{}&{here}", form.get("action")).trim_end_matches('&'),
            ))
        }
        Err(error) => render(request, &caller, retry(form, error)?).await,
    }
}

async fn render(request: &Request, caller: &Caller, form: Form) -> Result<HttpResponse> {
    let app = request.app();
    let filter: Filter = request.query()?;
    let users = async {
        if caller.actor.admin { app.accounts.users(caller.actor).await } else { Ok(Vec::new()) }
    };
    let (found, tags, users) = tokio::try_join!(
        app.shortener.list(caller, &filter),
        app.shortener.tags(caller.actor),
        users
    )?;
    let site = app.shortener.site();
    let at = |cursor: String| query_string(&Filter { cursor, ..filter.clone() });
    let page = ListPage {
        frame: Frame::new(request, "links"),
        form,
        links: found.links.into_iter().map(|link| Shown::new(link, caller, &site)).collect(),
        tags,
        users,
        here: query_string(&filter)?,
        first: (!filter.cursor.is_empty()).then(|| at(String::new())).transpose()?,
        next: found.next.map(|cursor| at(cursor.to_string())).transpose()?,
        filter,
    };
    with_form(&page, &page.form)
}
