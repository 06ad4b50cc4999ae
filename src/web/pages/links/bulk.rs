//! The actions of the list's bulk bar, on the ticked links or on all that match.

use actix_web::web::Data;
use actix_web::{HttpResponse, post};
use serde::Deserialize;

use super::list::{self, QuickAdd};
use super::{progress, replace};
use crate::app::App;
use crate::error::{Code, Error, Result, quoted};
use crate::links::bulk::{BulkAction, BulkInput};
use crate::model::link::edit::Edit;
use crate::model::link::{Link, LinkId};
use crate::model::listing::{Filter, Listing, Presence, Sort};
use crate::model::text::{grouped, links};
use crate::web::extract::form::Form;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::list_query::PageQuery;
use crate::web::pages::forms::confirm::{self, Confirmation};
use crate::web::pages::frame::Frame;
use crate::web::pages::link_view::LinkView;

/// A question names so many of its links.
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
        Err(error) if error.is_at("expect") => job.ask(Some(error)).await,
        Err(error) => {
            list::render(&app, &user, query, QuickAdd::default(), form.state.retry(error)?).await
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

    fn ids(&self) -> Vec<LinkId> {
        self.input.ids.iter().filter_map(|id| id.parse().ok()).map(LinkId).collect()
    }

    async fn run(&self) -> Result<HttpResponse> {
        let Self { app, user, query, input, form } = *self;
        if input.action == BulkAction::Purge {
            self.check_all_are_deleted().await?;
        }
        let is_unseen_replace = input.action == BulkAction::Replace && !replace::is_previewed(form);
        if is_unseen_replace || confirm::is_wanted(form) && (self.is_removal() || self.is_for_all())
        {
            return self.ask(None).await;
        }
        let edit = self.edit().await?;
        if !self.is_for_all() {
            let links = app.links.editable_by_ids(user.actor(), self.ids()).await?;
            let count = links.len();
            let changed = app.links.edit_many(user.actor(), links, edit).await?.changed;
            return user.go_with(&query.address(), &outcome(input.action, changed, count));
        }
        let advanced = progress::advance(app, user, &self.filter().await?, &edit, form).await?;
        let progress = advanced.progress;
        if !progress.is_done {
            return advanced.show(Frame::new(user, "links"), &query.address(), form.clone());
        }
        let notice = outcome(input.action, progress.changed, progress.looked_at);
        user.go_with(&query.first_page().address(), &notice)
    }

    async fn edit(&self) -> Result<Edit> {
        let BulkForm { action, tags, from, to, .. } = self.input;
        let mut tags: Vec<String> = tags.split(',').map(|tag| tag.trim().into()).collect();
        if matches!(action, BulkAction::Tag | BulkAction::Untag) {
            self.app.links.spell_as_in_use(self.user.actor(), &mut tags, &[]).await?;
        }
        self.app
            .links
            .bulk_edit(&self.user.caller, BulkInput { action: *action, tags: &tags, from, to })
    }

    /// The links that are meant.
    async fn filter(&self) -> Result<Filter> {
        if self.is_for_all() {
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
        Err(Error::new(Code::Conflict, detail))
    }

    async fn ask(&self, error: Option<Error>) -> Result<HttpResponse> {
        let Self { app, user, query, input, .. } = *self;
        let filter = self.filter().await?;
        let count = app.links.count(user.actor(), &filter).await?;
        let mut form = self.form.clone().with("expect", count).without(&["ask"]);
        form.error = error.map(|error| Error { field: None, ..error });
        let page = query.address();
        if input.action == BulkAction::Replace {
            let edit = self.edit().await;
            return replace::preview(app, user, page, form, filter, count, edit).await;
        }
        let (deed, consequence) = describe(input.action, &self.edit().await?, &links(count));
        let frame = Frame::new(user, "links");
        let name = |link| frame.readable(&LinkView::new(link, &user.caller, &user.site).short_url);
        let mut named: Vec<_> = self.first_links(filter).await?.into_iter().map(name).collect();
        if count > named.len() {
            let whose = if frame.sees_all_links() { ", of any user" } else { "" };
            named.push(format!("and {} more{whose}", grouped(count - named.len())));
        }
        Confirmation {
            frame,
            named,
            form,
            question: format!("{deed}?"),
            consequence: consequence.into(),
            button: deed,
            is_dangerous: self.is_removal(),
            page,
        }
        .reply()
    }
}

/// What is about to be done to `links`, and what follows from it.
fn describe(action: BulkAction, edit: &Edit, links: &str) -> (String, &'static str) {
    const ALL_PAGES: &str = "These are all that match, on every page.";
    let tags = match edit {
        Edit::AddTags(tags) | Edit::RemoveTags(tags) => quoted(&tags.join(", ")),
        _ => String::new(),
    };
    match action {
        BulkAction::Tag => (format!("Add {tags} to {links}"), ALL_PAGES),
        BulkAction::Untag => (format!("Remove {tags} from {links}"), ALL_PAGES),
        BulkAction::Enable => (format!("Enable {links}"), ALL_PAGES),
        BulkAction::Restore => (format!("Restore {links}"), ALL_PAGES),
        BulkAction::Replace => (format!("Change {links}"), ALL_PAGES),
        BulkAction::Disable => {
            (format!("Disable {links}"), "Visitors are turned away until you enable a link again.")
        }
        BulkAction::Delete => (
            format!("Delete {links}"),
            "Visitors are told that a deleted link is gone. You can restore it under Deleted.",
        ),
        BulkAction::Purge => (
            format!("Purge {links}"),
            "This erases targets, options, history and clicks, and cannot be undone. The keys \
             stay taken.",
        ),
    }
}

fn outcome(action: BulkAction, changed: usize, looked_at: usize) -> Notice {
    let (done, not_done) = match action {
        BulkAction::Tag => ("Tagged", "had that tag already"),
        BulkAction::Untag => ("Removed the tag from", "did not have that tag"),
        BulkAction::Disable => ("Disabled", "had been disabled before"),
        BulkAction::Enable => ("Enabled", "had not been disabled"),
        BulkAction::Delete => ("Deleted", "had been deleted before"),
        BulkAction::Restore => ("Restored", "had not been deleted"),
        BulkAction::Purge => ("Purged", "had been purged before"),
        BulkAction::Replace => ("Changed the target of", "had nothing to replace"),
    };
    let others = looked_at.saturating_sub(changed);
    let rest = if others > 0 { format!(" {} {not_done}.", links(others)) } else { String::new() };
    if changed == 0 {
        return Notice::warning(format!("Nothing was changed.{rest}"));
    }
    Notice::done(format!("{done} {}.{rest}", links(changed)))
}
