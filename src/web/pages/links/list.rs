//! The list of links, with the field for a new one above it.

use actix_web::web::Data;
use actix_web::{HttpResponse, get};
use askama::Template;

use crate::app::App;
use crate::error::{Error, Result};
use crate::links::list::LoadedPage;
use crate::model::link::LinkId;
use crate::model::listing::{Cursor, Sort, State};
use crate::model::text::{fold, grouped, links};
use crate::web::extract::form_state::FormState;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::{PageUser, Viewer};
use crate::web::list_query::PageQuery;
use crate::web::pages::frame::Frame;
use crate::web::pages::link_form;
use crate::web::pages::link_view::LinkView;
use crate::web::pages::made::{Made, MadeQuery};
use crate::web::pages::owner_menu;
use crate::web::pages::select_option::SelectOption;
use crate::web::{href, reply};

/// Counting takes longer the more links there are, so the page stops here.
const MOST_COUNTED: usize = 10_000;
/// In the menu of domains, where an empty value is the default domain.
const ANY_DOMAIN: &str = "*";

/// The form for a new link, and the link that it made.
#[derive(Default)]
pub struct QuickAdd {
    pub form: FormState,
    pub made: Option<Made>,
}

#[derive(Template)]
#[template(path = "links/list.html")]
struct ListPage {
    frame: Frame,
    quick_add: QuickAdd,
    /// Of the bulk bar.
    form: FormState,
    query: PageQuery,
    links: Vec<LinkView>,
    count: usize,
    previous: Option<String>,
    next: Option<String>,
    tags: Vec<String>,
    domains: Vec<SelectOption>,
    /// Whether the links have anywhere to go.
    can_move: bool,
    /// For an admin: the links that wait in the queue of reports.
    reported: i64,
}

impl PageQuery {
    /// Without the server's sub-path.
    pub fn address(&self) -> String {
        href::with_query("/-/links", self)
    }

    pub fn first_page(&self) -> Self {
        Self { cursor: String::new(), before: String::new(), ..self.clone() }
    }

    /// The same owner's links, with no filter.
    fn cleared(&self) -> Self {
        Self { team: self.team.clone(), owner: self.owner.clone(), ..Self::default() }
    }

    pub fn shows_deleted(&self) -> bool {
        self.deleted == Some(true) || self.state == Some(State::Deleted)
    }
}

impl ListPage {
    /// Each order, its label, and whether it is the chosen one.
    fn sorts(&self) -> [(Sort, &'static str, bool); 3] {
        [(Sort::Newest, "Newest"), (Sort::Oldest, "Oldest"), (Sort::Clicks, "Most clicks")]
            .map(|(sort, label)| (sort, label, sort == self.query.sort.unwrap_or_default()))
    }

    fn states(&self) -> [(State, &'static str, bool); 7] {
        let chosen = self.query.state.or(self.query.shows_deleted().then_some(State::Deleted));
        [
            (State::Active, "Active"),
            (State::Scheduled, "Scheduled"),
            (State::Expired, "Expired"),
            (State::UsedUp, "Used up"),
            (State::Disabled, "Disabled"),
            (State::Banned, "Banned"),
            (State::Deleted, "Deleted"),
        ]
        .map(|(state, label)| (state, label, Some(state) == chosen))
    }

    /// Whether a filter other than the search and Deleted is set.
    fn has_filters(&self) -> bool {
        let PageQuery { tag, state, domain, target_host, url, external_id, created_by, .. } =
            &self.query;
        [tag, target_host, created_by].iter().any(|text| !text.is_empty())
            || url.is_some()
            || external_id.is_some()
            || state.is_some_and(|state| state != State::Deleted)
            || domain.is_some()
    }

    fn is_narrowed(&self) -> bool {
        self.has_filters() || !self.query.q.is_empty()
    }

    /// Whether the user has come to make a link, and not to go on with the list.
    fn focuses_url(&self) -> bool {
        let is_plain =
            !self.is_narrowed() && self.previous.is_none() && !self.query.shows_deleted();
        is_plain
            && self.quick_add.made.is_none()
            && self.quick_add.form.error.is_none()
            && self.form.error.is_none()
    }

    fn total(&self) -> String {
        match self.count {
            0..=MOST_COUNTED => links(self.count),
            _ => format!("More than {}", links(MOST_COUNTED)),
        }
    }

    fn all_matching(&self) -> String {
        match self.count {
            0..=MOST_COUNTED => format!("All {} that match", grouped(self.count)),
            _ => "All that match".into(),
        }
    }

    fn with_tag(&self, tag: &str) -> String {
        PageQuery { tag: tag.into(), ..self.query.first_page() }.address()
    }

    /// A search does not cover tags, so one for a tag's name is offered that tag.
    fn searched_tag(&self) -> Option<&String> {
        self.tags.iter().find(|tag| fold(tag) == fold(self.query.q.trim()))
    }

    fn only_tag(&self, tag: &str) -> String {
        PageQuery { tag: tag.into(), ..self.query.cleared() }.address()
    }

    fn among_deleted(&self) -> String {
        PageQuery { state: Some(State::Deleted), ..self.query.first_page() }.address()
    }

    fn unfiltered(&self) -> String {
        let state = self.query.shows_deleted().then_some(State::Deleted);
        PageQuery { state, sort: self.query.sort, ..self.query.cleared() }.address()
    }

    fn is_selected(&self, id: &LinkId) -> bool {
        self.form.all("id").any(|selected| selected == id.to_string())
    }

    fn is_new(&self, id: &LinkId) -> bool {
        self.quick_add.made.as_ref().is_some_and(|made| made.id == Some(*id))
    }

    fn made_by(&self, maker: &str) -> String {
        PageQuery { created_by: maker.into(), ..self.query.first_page() }.address()
    }

    /// Whether the links may have different makers.
    fn shows_makers(&self) -> bool {
        self.frame.sees_all_links() || self.frame.other_owner().is_some_and(|owner| owner.is_team)
    }

    fn has_banned(&self) -> bool {
        self.links.iter().any(|view| view.link.is_banned())
    }
}

#[get("/links")]
pub async fn list_links(
    user: PageUser,
    app: Data<App>,
    QueryString(mut query): QueryString<PageQuery>,
    QueryString(made): QueryString<MadeQuery>,
) -> Result<HttpResponse> {
    query.domain.take_if(|domain| domain == ANY_DOMAIN);
    let quick_add = QuickAdd { made: made.find(&app, &user).await?, ..QuickAdd::default() };
    render(&app, &user, query, quick_add, FormState::default()).await
}

/// The list without a filter, as a user's home page.
pub async fn render_home(app: &App, user: &Viewer, quick_add: QuickAdd) -> Result<HttpResponse> {
    render(app, user, PageQuery::default(), quick_add, FormState::default()).await
}

pub async fn render(
    app: &App,
    user: &Viewer,
    mut query: PageQuery,
    quick_add: QuickAdd,
    mut form: FormState,
) -> Result<HttpResponse> {
    // A form of another page may lead here, and the list's own addresses have to keep its team.
    match user.actor().focus() {
        Some(team) if team.is_team => query.team.clone_from(&team.name),
        Some(owner) => query.owner.clone_from(&owner.name),
        None => {}
    }
    let frame = Frame::new(user, "links");
    let actor = user.actor();
    let reported =
        if frame.manages_site() { app.abuse.count_reported_links(actor).await? } else { 0 };
    // An admin who is alone has nobody to move links to.
    let destinations = owner_menu::entries(app, actor, Some(actor.owner())).await?;
    let tags = app.links.tags(actor).await?;
    // Boxed, since its future is large and would be a part of every handler that shows the list.
    let (screen, count) = match Box::pin(find(app, user, &query)).await {
        Ok(found) => found,
        Err(error) if error.is_outage() => return Err(error),
        Err(error) => {
            form = form.retry(error)?;
            (LoadedPage::default(), 0)
        }
    };
    let before = |place: Cursor| PageQuery { before: place.to_string(), ..query.first_page() };
    let after = |place: Cursor| PageQuery { cursor: place.to_string(), ..query.first_page() };
    let names = app.teams.names_in(actor, &screen.links).await?;
    let view = |link| LinkView::new(link, &user.caller, &user.site).named(&names, actor);
    let page = ListPage {
        links: screen.links.into_iter().map(view).collect(),
        count,
        previous: screen.previous.map(|place| before(place).address()),
        next: screen.next.map(|place| after(place).address()),
        tags,
        domains: link_form::domain_choices(&user.site, &user.caller),
        can_move: !destinations.is_empty(),
        reported,
        frame,
        quick_add,
        form,
        query,
    };
    reply::form_page(&page, page.form.error.as_ref().or(page.quick_add.form.error.as_ref()))
}

/// The page's links, and how many there are on all pages.
async fn find(app: &App, user: &Viewer, query: &PageQuery) -> Result<(LoadedPage, usize)> {
    let filter = app.links.filter(&user.caller, query.filter()).await?;
    let listing = query.listing(filter.clone()).map_err(|error: Error| {
        error.saying("This address does not name a page of the list. Start from the first.")
    })?;
    let screen = app.links.screen(user.actor(), listing).await?;
    let count = match (screen.previous, screen.next) {
        (None, None) => screen.links.len(),
        _ => app.links.count_up_to(user.actor(), &filter, MOST_COUNTED + 1).await?,
    };
    Ok((screen, count))
}
