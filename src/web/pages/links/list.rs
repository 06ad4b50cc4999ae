//! The list of links, with search and bulk actions.

use actix_web::web::Data;
use actix_web::{HttpResponse, get, post};
use askama::Template;
use foldhash::HashMap;
use serde::Deserialize;

use crate::app::App;
use crate::error::{Error, Result};
use crate::model::account::UserId;
use crate::model::link::LinkId;
use crate::model::link::edit::BulkAction;
use crate::model::listing::Sort;
use crate::web::api::links::ListQuery;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::pages::link_view::LinkView;
use crate::web::pages::notice::Notice;
use crate::web::reply;

#[derive(Template)]
#[template(path = "links/list.html")]
struct ListPage {
    frame: Frame,
    form: FormState,
    filter: ListQuery,
    links: Vec<LinkView>,
    tags: Vec<String>,
    /// For those who see everyone's links.
    owners: HashMap<UserId, String>,
    /// The query strings of this page, the first and the next.
    here: String,
    first: Option<String>,
    next: Option<String>,
}

impl ListPage {
    /// Each order, its label, and whether it is the chosen one.
    fn sorts(&self) -> [(Sort, &'static str, bool); 3] {
        [(Sort::Newest, "Newest"), (Sort::Oldest, "Oldest"), (Sort::Clicks, "By clicks")]
            .map(|(sort, label)| (sort, label, sort == self.filter.sort.unwrap_or_default()))
    }

    fn shows_deleted(&self) -> bool {
        self.filter.deleted == Some(true)
    }

    fn is_selected(&self, id: &LinkId) -> bool {
        self.form.all("id").any(|selected| selected == id.to_string())
    }

    fn owner(&self, id: &UserId) -> &str {
        self.owners.get(id).map_or("anonymous", String::as_str)
    }
}

fn query_string(filter: &ListQuery) -> Result<String> {
    serde_html_form::to_string(filter).map_err(Error::internal)
}

#[derive(Deserialize)]
struct BulkForm {
    action: BulkAction,
    #[serde(default, rename = "id")]
    ids: Vec<String>,
    #[serde(default)]
    tags: String,
}

#[get("/links")]
pub async fn list_links(
    user: PageUser,
    app: Data<App>,
    QueryString(filter): QueryString<ListQuery>,
) -> Result<HttpResponse> {
    render(&app, &user, filter, FormState::default()).await
}

#[post("/links")]
pub async fn edit_links(
    user: PageUser,
    app: Data<App>,
    QueryString(filter): QueryString<ListQuery>,
    form: Form<BulkForm>,
) -> Result<HttpResponse> {
    if let Err(error) = apply(&app, &user, &form.input).await {
        return render(&app, &user, filter, form.state.retry(error)?).await;
    }
    let notice = match form.input.action {
        BulkAction::Tag => Notice::AllTag,
        BulkAction::Untag => Notice::AllUntag,
        BulkAction::Disable => Notice::AllDisable,
        BulkAction::Enable => Notice::AllEnable,
        BulkAction::Delete => Notice::AllDelete,
        BulkAction::Restore => Notice::AllRestore,
    };
    let same_list = format!("{}&{}", notice.on("/-/links"), query_string(&filter)?);
    Ok(user.go_to(same_list.trim_end_matches('&')))
}

async fn apply(app: &App, user: &PageUser, form: &BulkForm) -> Result<()> {
    let edit = form.action.edit(form.tags.split(','))?;
    let ids = form.ids.iter().filter_map(|id| id.parse().ok()).map(LinkId).collect();
    let links = app.links.editable_by_ids(user.actor(), ids).await?;
    app.links.edit_many(user.actor(), links, edit).await?;
    Ok(())
}

async fn render(
    app: &App,
    user: &PageUser,
    filter: ListQuery,
    form: FormState,
) -> Result<HttpResponse> {
    let caller = &user.caller;
    let frame = Frame::new(user, "links");
    let owners = async {
        if frame.sees_all_links() {
            app.accounts.owner_names(caller.actor).await
        } else {
            Ok(HashMap::default())
        }
    };
    let (mut found, tags, owners) = tokio::try_join!(
        app.links.list(caller, filter.filter()),
        app.links.tags(caller.actor),
        owners
    )?;
    // A page of very large links ends early.
    let links = found.links.next().await?.items;
    let site = app.site.current();
    let at = |cursor: String| query_string(&ListQuery { cursor, ..filter.clone() });
    let page = ListPage {
        frame,
        form,
        links: links.into_iter().map(|link| LinkView::new(link, caller, &site)).collect(),
        tags,
        owners,
        here: query_string(&filter)?,
        first: (!filter.cursor.is_empty()).then(|| at(String::new())).transpose()?,
        next: found.after_first_part.map(|cursor| at(cursor.to_string())).transpose()?,
        filter,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
