//! The page that asks what to replace at the start of targets, and shows what would come of it.

use actix_web::HttpResponse;
use askama::Template;

use crate::app::App;
use crate::error::Result;
use crate::model::link::edit::Edit;
use crate::model::link::replace::Replacement;
use crate::model::link::target::Target;
use crate::model::listing::{Filter, Listing, Sort};
use crate::secret;
use crate::web::extract::form_state::FormState;
use crate::web::extract::session::Viewer;
use crate::web::pages::frame::Frame;
use crate::web::pages::link_view::LinkView;
use crate::web::reply;

const SAMPLES: u16 = 8;

#[derive(Template)]
#[template(path = "links/replace.html")]
struct ReplacePage {
    frame: Frame,
    form: FormState,
    /// Where the form goes.
    page: String,
    selected: usize,
    preview: Option<Preview>,
}

struct Preview {
    count: usize,
    /// Each with its targets that change, old and new.
    samples: Vec<(LinkView, Vec<(Target, Target)>)>,
}

fn fingerprint(form: &FormState) -> String {
    secret::digest(format!("{:?}", [form.get("from"), form.get("to")]))
}

/// Whether the user has confirmed just this replacement, after seeing its preview.
pub fn is_previewed(form: &FormState) -> bool {
    form.get("previewed") == fingerprint(form)
}

/// `selected` links pass `filter`. `edit` is what the form's two fields come to.
pub async fn preview(
    app: &App,
    user: &Viewer,
    page: String,
    mut form: FormState,
    filter: Filter,
    selected: usize,
    edit: Result<Edit>,
) -> Result<HttpResponse> {
    let preview = match edit {
        _ if !form.has("from") && !form.has("to") => Ok(None),
        Ok(Edit::Replace(replacement)) => {
            find_changes(app, user, filter, &replacement).await.map(Some)
        }
        Ok(_) => Ok(None),
        Err(error) => Err(error),
    };
    let preview = match preview {
        Ok(preview) => preview,
        Err(error) => {
            form = form.retry(error)?;
            None
        }
    };
    let page = ReplacePage { frame: Frame::new(user, "links"), form, page, selected, preview };
    reply::form_page(&page, page.form.error.as_ref())
}

async fn find_changes(
    app: &App,
    user: &Viewer,
    filter: Filter,
    replacement: &Replacement,
) -> Result<Preview> {
    let filter = Filter { target_prefix: Some(replacement.from.as_str().into()), ..filter };
    let count = app.links.count(user.actor(), &filter).await?;
    let first =
        app.links.screen(user.actor(), Listing::first(filter, Sort::Newest, SAMPLES)).await?;
    let mut samples = Vec::new();
    for link in first.links {
        let mut changes = Vec::new();
        for old in link.targets() {
            let new = replacement.apply(old.as_str());
            let new = new.map_err(|error| error.about(&link.key).at("to"))?;
            changes.extend(new.map(|new| (old.clone(), new)));
        }
        samples.push((LinkView::new(link, &user.caller, &user.site), changes));
    }
    Ok(Preview { count, samples })
}
