//! What the form's menus offer.

use crate::app::App;
use crate::caller::Caller;
use crate::error::Error;
use crate::model::owner::OwnerId;
use crate::model::site::{DomainId, Site};
use crate::web::extract::form_state::FormState;
use crate::web::extract::session::Viewer;
use crate::web::pages::select_option::SelectOption;

/// The domains that have keys of their own, and the default one. Empty if there is no choice.
pub fn domain_choices(site: &Site, caller: &Caller) -> Vec<SelectOption> {
    choices(site, caller, |_| true)
}

/// The same without those that are closed to `owner`. A link may stay on its `present` one.
pub fn open_domain_choices(
    site: &Site,
    caller: &Caller,
    owner: OwnerId,
    present: Option<DomainId>,
) -> Vec<SelectOption> {
    choices(site, caller, |id| present == Some(id) || caller.actor.may_use_domain(site, id, owner))
}

fn choices(
    site: &Site,
    caller: &Caller,
    is_offered: impl Fn(DomainId) -> bool,
) -> Vec<SelectOption> {
    let own = site.domains().into_iter().filter(|domain| domain.keys() != DomainId::DEFAULT);
    let hosts = own.filter(|domain| is_offered(domain.id)).map(|domain| &domain.settings.host);
    let option = |host: &String| SelectOption { value: host.clone(), label: host.clone() };
    let mut choices: Vec<_> = hosts.map(option).collect();
    // Without the menu, a link would go on the domain of this request.
    if !choices.is_empty() || site.keys_of(&caller.host) != DomainId::DEFAULT {
        choices
            .insert(0, SelectOption { value: String::new(), label: caller.base.authority.clone() });
    }
    choices
}

/// The tags to complete from. Empty if they cannot be read, since an error page would lose what
/// the user has typed.
pub async fn tag_choices(app: &App, viewer: &Viewer, form: &FormState) -> Vec<String> {
    if viewer.session.is_none() || form.error.as_ref().is_some_and(Error::is_outage) {
        return Vec::new();
    }
    app.links.tags(viewer.actor()).await.unwrap_or_default()
}
