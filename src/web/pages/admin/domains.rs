//! The server's short domains.

use actix_web::HttpResponse;
use askama::Template;

use super::retry_row;
use crate::error::{Error, Result};
use crate::link::site::{Domain, DomainId, DomainSettings};
use crate::shortener::Caller;
use crate::web::body::Form;
use crate::web::pages::{Frame, row_id, unknown_action, with_form};
use crate::web::reply;
use crate::web::request::Request;

#[derive(Template)]
#[template(path = "admin/domains.html")]
struct DomainsPage<'a> {
    frame: Frame<'a>,
    form: Form,
    default_host: &'a str,
    domains: Vec<Domain>,
    /// The domain whose redirects were refused, and are shown as they were typed.
    retyped: Option<DomainId>,
}

pub async fn list(request: &Request) -> Result<HttpResponse> {
    render(request, &request.page_user().await?, Form::default(), None)
}

pub async fn submit(request: &Request) -> Result<HttpResponse> {
    let caller = request.page_user().await?;
    let form = request.form().await?;
    let shortener = &request.app().shortener;
    let typed = DomainSettings {
        host: form.get("host").into(),
        shares_keys: form.get("keys") == "shared",
        root_url: Some(form.get("root_url").into()),
        not_found_url: Some(form.get("not_found_url").into()),
    };
    let domain = || row_id(&form).map(DomainId);
    let changed = match form.get("action") {
        // Own keys stop the links already printed with a host, so they are never assumed.
        "add" if !form.has("keys") => Err(Error::invalid("keys", "Choose which keys it serves.")),
        "add" => shortener.add_domain(&caller, typed.clone()).await.map(|()| "added"),
        "save" => {
            shortener.update_domain(caller.actor, domain()?, typed.clone()).await.map(|()| "saved")
        }
        "remove" => shortener.remove_domain(caller.actor, domain()?).await.map(|()| "removed"),
        _ => Err(unknown_action()),
    };
    match changed {
        Ok(done) => Ok(reply::see_other(request, &format!("/-/domains?done={done}"))),
        Err(error) => {
            let refused = domain().ok().filter(|_| form.get("action") == "save");
            render(request, &caller, retry_row(form, error)?, refused.map(|id| (id, typed)))
        }
    }
}

fn render(
    request: &Request,
    caller: &Caller,
    form: Form,
    refused: Option<(DomainId, DomainSettings)>,
) -> Result<HttpResponse> {
    caller.actor.require_admin()?;
    let site = request.app().shortener.site();
    let mut domains: Vec<_> = site.domains().into_iter().cloned().collect();
    let retyped = refused.and_then(|(id, typed)| {
        let shown = &mut domains.iter_mut().find(|domain| domain.id == id)?.settings;
        (shown.root_url, shown.not_found_url) = (typed.root_url, typed.not_found_url);
        Some(id)
    });
    let (frame, default_host) = (Frame::new(request, "domains"), &caller.base.authority);
    let page = DomainsPage { frame, form, default_host, domains, retyped };
    with_form(&page, &page.form)
}
