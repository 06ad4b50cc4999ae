//! What the form's menus offer.

use crate::app::App;
use crate::caller::Caller;
use crate::error::Error;
use crate::model::site::{DomainId, Site};
use crate::web::extract::form_state::FormState;
use crate::web::extract::session::Viewer;

/// The value and label of each domain that a link can be put on. Empty if there is no choice.
pub fn domain_choices(site: &Site, caller: &Caller) -> Vec<(String, String)> {
    let own = site.domains().into_iter().filter(|domain| domain.keys() != DomainId::DEFAULT);
    let mut choices: Vec<_> =
        own.map(|domain| (domain.settings.host.clone(), domain.settings.host.clone())).collect();
    if !choices.is_empty() {
        choices.insert(0, (String::new(), caller.base.authority.clone()));
    }
    choices
}

/// The tags to complete from. A form that is shown again must not be lost for want of them.
pub async fn tag_choices(app: &App, viewer: &Viewer, form: &FormState) -> Vec<String> {
    if viewer.session.is_none() || form.error.as_ref().is_some_and(Error::is_outage) {
        return Vec::new();
    }
    app.links.tags(viewer.actor()).await.unwrap_or_default()
}
