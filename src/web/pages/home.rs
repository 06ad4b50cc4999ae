//! Shortening a URL. A user's home is their list, and anyone else's the form.

use actix_web::middleware::from_fn;
use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use super::forms;
use super::frame::Frame;
use super::link_form::prefill::Prefill;
use super::link_form::{self, LinkForm, OptionFields};
use super::links::list::{self, QuickAdd};
use super::made::{Made, MadeQuery};
use super::select_option::SelectOption;
use crate::access::Permission;
use crate::app::App;
use crate::error::Result;
use crate::links::create::Shortened;
use crate::links::read::LinkRef;
use crate::model::link::LinkId;
use crate::model::link::choice::{Rule, Variant};
use crate::web::client::Client;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::{self, Viewer};
use crate::web::{href, reply};

/// By default, nginx refuses an answer with over 4 KiB of headers.
const LONGEST_ADDRESS: usize = 2000;

#[derive(Template)]
#[template(path = "home.html")]
struct HomePage {
    frame: Frame,
    values: LinkForm,
    form: FormState,
    is_open: bool,
    domains: Vec<SelectOption>,
    tags_in_use: Vec<String>,
    /// What stands before a key.
    prefix: String,
    made: Option<Made>,
}

#[derive(Deserialize)]
struct NewQuery {
    /// The link to duplicate.
    copy: Option<LinkId>,
}

/// A domain may send its root elsewhere, and does so even if the session cannot be looked up.
#[get("/", wrap = "from_fn(session::identify)")]
pub async fn show_root(
    request: HttpRequest,
    app: Data<App>,
    viewer: Result<Viewer>,
    made: Result<QueryString<MadeQuery>>,
) -> Result<HttpResponse> {
    match app.site.root_redirect(Client::new(&request, &app).host()) {
        Some(url) => reply::temporary_redirect(url.as_str()),
        None => show_home(&app, &viewer?, made?.0).await,
    }
}

async fn show_home(app: &App, viewer: &Viewer, made: MadeQuery) -> Result<HttpResponse> {
    let made = made.find(app, viewer).await?;
    if viewer.session.is_none() {
        return render(app, viewer, blank(viewer), FormState::default(), made).await;
    }
    let quick_add = QuickAdd { made, ..QuickAdd::default() };
    list::render_home(app, viewer, quick_add).await
}

#[get("/new")]
pub async fn show_form(
    viewer: Viewer,
    app: Data<App>,
    QueryString(query): QueryString<NewQuery>,
    QueryString(prefill): QueryString<Prefill>,
    QueryString(made): QueryString<MadeQuery>,
) -> Result<HttpResponse> {
    let Some(id) = query.copy else {
        let made = made.find(&app, &viewer).await?;
        if viewer.session.is_none() && !prefill.url().is_empty() {
            // Without these rights, this leads to the login form and from there back.
            app.links.require_may_create(viewer.actor())?;
            if !prefill.team.is_empty() {
                viewer.actor().require(Permission::UseTeams)?;
            }
        }
        let options = OptionFields { title: prefill.title(), ..OptionFields::default() };
        let values =
            LinkForm { url: prefill.url().into(), key: prefill.key, options, ..blank(&viewer) };
        return render(&app, &viewer, values, FormState::default(), made).await;
    };
    let link = app.links.get(&viewer.caller, LinkRef::Id(id)).await?;
    let values = LinkForm::copy_of(&link, &viewer.site, &viewer.zone())?;
    let kind = if link.options.password_hash.is_some() { "locked" } else { "open" };
    let mut form = FormState::default().with("copy", kind);
    if link.options.chooses() {
        form = form.with("rules_of", link.id);
    }
    render(&app, &viewer, values, form, None).await
}

#[post("/", wrap = "from_fn(forms::receive)", wrap = "from_fn(session::identify)")]
pub async fn shorten(viewer: Viewer, app: Data<App>, form: Form<LinkForm>) -> Result<HttpResponse> {
    let Form { input: mut values, state } = form;
    // The list's Options button carries the URL over to the whole form.
    if state.has("more") {
        return show_options(&app, &viewer, values.url).await;
    }
    values.apply_campaign(&state);
    let made = match create(&app, &viewer, &values, &state).await {
        Ok(made) => MadeQuery::of(&made, &viewer),
        Err(error) if state.has("quick") && viewer.session.is_some() => {
            let quick_add = QuickAdd { form: state.failed(error), made: None };
            return list::render_home(&app, &viewer, quick_add).await;
        }
        Err(error) => return render(&app, &viewer, values, state.failed(error), None).await,
    };
    // A program that posts the form has no nonce, and may follow no redirect.
    if state.nonce().is_empty() {
        return show_home(&app, &viewer, made).await;
    }
    let page = if viewer.session.is_some() {
        "/-/links"
    } else if app.site.root_redirect(&viewer.caller.host).is_some() {
        "/-/new"
    } else {
        "/"
    };
    Ok(viewer.go_to(&href::with_query(page, made)))
}

/// At an address of its own if the URL fits into one, so that Back and Reload come to it again.
async fn show_options(app: &App, viewer: &Viewer, url: String) -> Result<HttpResponse> {
    let page = href::with_query("/-/new", [("url", &url)]);
    if page.len() <= LONGEST_ADDRESS {
        return Ok(viewer.go_to(&page));
    }
    render(app, viewer, LinkForm { url, ..blank(viewer) }, FormState::default(), None).await
}

async fn create(
    app: &App,
    viewer: &Viewer,
    values: &LinkForm,
    state: &FormState,
) -> Result<Shortened> {
    let mut input = values.changes()?;
    input.is_copy = state.has("copy");
    // The form has no controls for these.
    if let Ok(original) = state.get("rules_of").parse() {
        let original = app.links.get(&viewer.caller, LinkRef::Id(LinkId(original))).await?;
        input.choices.rules = Some(original.options.rules.iter().map(Rule::to_input).collect());
        input.choices.split = Some(original.options.split.iter().map(Variant::to_input).collect());
    }
    if let (Some(tags), Some(_)) = (&mut input.tags, &viewer.session) {
        app.links.spell_as_in_use(viewer.actor(), tags, &[]).await?;
    }
    app.links.create(&viewer.caller, input).await
}

fn blank(viewer: &Viewer) -> LinkForm {
    let domain = viewer.site.host(viewer.site.keys_of(&viewer.caller.host)).map(Into::into);
    LinkForm { domain, ..LinkForm::default() }
}

async fn render(
    app: &App,
    viewer: &Viewer,
    values: LinkForm,
    form: FormState,
    made: Option<Made>,
) -> Result<HttpResponse> {
    let caller = &viewer.caller;
    let page = HomePage {
        frame: Frame::new(viewer, "new"),
        tags_in_use: link_form::tag_choices(app, viewer, &form).await,
        values,
        form,
        is_open: app.links.may_create(&caller.actor),
        domains: link_form::open_domain_choices(&viewer.site, caller, caller.actor.owner(), None),
        prefix: format!("{}{}/", caller.base.authority, caller.base.path),
        made,
    };
    reply::form_page(&page, page.form.error.as_ref())
}
