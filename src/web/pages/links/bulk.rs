//! The actions of the list's bulk bar, on the ticked links or on all that match.

use actix_web::web::Data;
use actix_web::{HttpResponse, post};
use serde::Deserialize;

use super::bulk_wording::{describe, outcome};
use super::list::{self, QuickAdd};
use super::{progress, replace};
use crate::access::Permission;
use crate::app::App;
use crate::error::{Code, Error, Result, quoted};
use crate::links::bulk::{BulkAction, BulkInput};
use crate::model::link::edit::Edit;
use crate::model::link::{Link, LinkId};
use crate::model::listing::{Filter, Listing, Presence, Sort};
use crate::model::text::{grouped, links};
use crate::teams::owners::OwnerInput;
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::list_query::PageQuery;
use crate::web::pages::forms::confirm::{self, Confirmation, Input};
use crate::web::pages::frame::Frame;
use crate::web::pages::link_view::LinkView;
use crate::web::pages::owner_menu;

/// How many of the links the confirmation page lists.
const NAMED_LINKS: u16 = 5;

#[derive(Deserialize)]
struct BulkForm {
    action: BulkAction,
    #[serde(default, rename = "id")]
    ids: Vec<String>,
    /// A checkbox: all that match, in place of `ids`.
    #[serde(default)]
    all: String,
    #[serde(default)]
    tags: String,
    #[serde(default)]
    from: String,
    #[serde(default)]
    to: String,
    #[serde(default)]
    destination: String,
    #[serde(default)]
    reason: String,
}

/// One press in the bulk bar, or on a page that follows it.
struct Job<'a> {
    app: &'a App,
    user: &'a PageUser,
    query: &'a PageQuery,
    input: &'a BulkForm,
    form: &'a FormState,
}

#[post("/links")]
pub async fn edit_links(
    user: PageUser,
    app: Data<App>,
    QueryString(query): QueryString<PageQuery>,
    form: Form<BulkForm>,
) -> Result<HttpResponse> {
    let job = Job { app: &app, user: &user, query: &query, input: &form.input, form: &form.state };
    match job.run().await {
        Ok(response) => Ok(response),
        // More or fewer links match than the user was told, so they are asked again.
        Err(error) if error.is_at("expect") => job.ask(Some(error.without_field())).await,
        Err(error) if error.is_at("reason") || error.is_at(owner_menu::FIELD) => {
            job.ask(Some(error)).await
        }
        Err(error) => {
            // A banned link, or one that the user may only read, can be unticked.
            let is_about_ticks = error.code == Code::Forbidden && !job.is_for_all();
            let form =
                if is_about_ticks { form.state.failed(error) } else { form.state.retry(error)? };
            list::render(&app, &user, query, QuickAdd::default(), form).await
        }
    }
}

impl Job<'_> {
    fn is_for_all(&self) -> bool {
        !self.input.all.is_empty()
    }

    fn is_removal(&self) -> bool {
        matches!(self.input.action, BulkAction::Delete | BulkAction::Purge)
    }

    /// Whether the page that asks has a field of its own.
    fn needs_input(&self) -> bool {
        matches!(self.input.action, BulkAction::Move | BulkAction::Ban)
    }

    fn ids(&self) -> Vec<LinkId> {
        self.input.ids.iter().filter_map(|id| id.parse().ok()).map(LinkId).collect()
    }

    async fn run(&self) -> Result<HttpResponse> {
        let Self { app, user, query, input, form } = *self;
        if input.action == BulkAction::Purge {
            self.check_all_are_deleted().await?;
        }
        let is_unseen_replace = input.action == BulkAction::Replace && !replace::is_previewed(form);
        let is_worth_asking = self.is_removal() || self.is_for_all() || self.needs_input();
        if is_unseen_replace || confirm::is_wanted(form) && is_worth_asking {
            return self.ask(None).await;
        }
        let edit = self.edit().await?;
        if !self.is_for_all() {
            let links = app.links.editable_by_ids(user.actor(), self.ids()).await?;
            let count = links.len();
            let changed = app.links.edit_many(user.actor(), links, edit).await?.changed;
            return user.go_with(&query.address(), &outcome(input.action, changed, count, 0));
        }
        let step = progress::advance(app, user.actor(), &self.filter().await?, &edit, form).await?;
        let progress = step.progress;
        if !progress.is_done {
            return step.show(Frame::new(user, "links"), &query.address(), form.clone());
        }
        let notice = outcome(input.action, progress.changed, progress.looked_at, progress.banned);
        user.go_with(&query.first_page().address(), &notice)
    }

    async fn edit(&self) -> Result<Edit> {
        let BulkForm { action, tags, from, to, destination, reason, .. } = self.input;
        let mut tags: Vec<String> = tags.split(',').map(|tag| tag.trim().into()).collect();
        if matches!(action, BulkAction::Tag | BulkAction::Untag) {
            self.app.links.spell_as_in_use(self.user.actor(), &mut tags, &[]).await?;
        }
        let owner = if *action == BulkAction::Move {
            owner_menu::input(destination)?
        } else {
            OwnerInput::default()
        };
        let input = BulkInput { action: *action, tags: &tags, from, to, owner, reason };
        self.app.links.parse_bulk_edit(&self.user.caller, input).await
    }

    /// The links that are meant.
    async fn filter(&self) -> Result<Filter> {
        if self.is_for_all() {
            self.user.actor().scope_to_edit()?;
            return self.app.links.filter(&self.user.caller, self.query.filter()).await;
        }
        let links = self.app.links.editable_by_ids(self.user.actor(), self.ids()).await?;
        Ok(Filter::among(links.into_iter().map(|link| link.id()).collect()))
    }

    async fn first_links(&self, filter: Filter) -> Result<Vec<Link>> {
        let listing = Listing::first(filter, Sort::Newest, NAMED_LINKS);
        Ok(self.app.links.screen(self.user.actor(), listing).await?.links)
    }

    /// Purge is offered for deleted links, and one may have been restored since.
    async fn check_all_are_deleted(&self) -> Result<()> {
        let filter = self.filter().await?;
        if filter.presence == Presence::Deleted {
            return Ok(());
        }
        let live = self.first_links(Filter { presence: Presence::Live, ..filter }).await?;
        let Some(link) = live.first() else { return Ok(()) };
        let detail =
            format!("Nothing was purged, because {} is not deleted now.", quoted(&link.key));
        Err(Error::conflict(detail))
    }

    async fn ask(&self, error: Option<Error>) -> Result<HttpResponse> {
        let Self { app, user, query, input, .. } = *self;
        let filter = self.filter().await?;
        let count = app.links.count(user.actor(), &filter).await?;
        let mut form = self.form.clone().with("expect", count).without(&["ask"]);
        form.error = error;
        let page = query.address();
        if input.action == BulkAction::Replace {
            let edit = self.edit().await;
            return replace::preview(app, user, page, form, filter, count, edit).await;
        }
        let frame = Frame::new(user, "links");
        let mut tags = String::new();
        let asked_for = match input.action {
            BulkAction::Move => {
                let from = (!frame.sees_all_links()).then(|| user.actor().owner());
                Some(Input::Destination(owner_menu::entries(app, user.actor(), from).await?))
            }
            BulkAction::Ban => {
                user.actor().require(Permission::BanLinks)?;
                Some(Input::BanReason)
            }
            _ => {
                if let Edit::AddTags(list) | Edit::RemoveTags(list) = self.edit().await? {
                    tags = quoted(&list.join(", "));
                }
                None
            }
        };
        let (button, consequence) = describe(input.action, &tags, &links(count));
        let name = |link| frame.readable(&LinkView::new(link, &user.caller, &user.site).short_url);
        let mut named: Vec<_> = self.first_links(filter).await?.into_iter().map(name).collect();
        if count > named.len() {
            let whose = if frame.sees_all_links() { ", of any user" } else { "" };
            named.push(format!("and {} more{whose}", grouped(count - named.len())));
        }
        Confirmation {
            named,
            input: asked_for,
            is_dangerous: self.is_removal() || input.action == BulkAction::Ban,
            ..Confirmation::new(frame, form, button, consequence, &page)
        }
        .reply()
    }
}
