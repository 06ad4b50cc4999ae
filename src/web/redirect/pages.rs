//! The pages that may stand before a redirect: the gate and the preview.

use actix_web::HttpResponse;
use askama::Template;

use crate::error::Result;
use crate::model::link::address::Address;
use crate::model::link::cached::CachedLink;
use crate::model::link::target::Target;
use crate::model::visit::Gate;
use crate::web::client::Client;
use crate::web::extract::form_state::FormState;
use crate::web::pages::frame::Frame;
use crate::web::reply;

#[derive(Template)]
#[template(path = "gate.html")]
struct GatePage {
    frame: Frame,
    needs_password: bool,
    form: FormState,
}

#[derive(Template)]
#[template(path = "preview.html")]
struct PreviewPage<'a> {
    frame: Frame,
    short_url: String,
    /// `None` if the link guards it.
    target: Option<&'a str>,
    host: Option<&'a str>,
    /// Where Go on leads, with the query that came with the preview.
    onward: String,
    /// Whether going on uses a click at once. That takes a form, so that two taps use one.
    uses_click: bool,
}

pub fn show_gate(client: Client<'_>, gate: Gate, form: FormState) -> Result<HttpResponse> {
    let frame = Frame::for_visitor(client);
    let page = GatePage { frame, needs_password: gate == Gate::Password, form };
    reply::gate_page(&page, page.form.error.as_ref())
}

pub fn preview(
    client: Client<'_>,
    link: &CachedLink,
    address: &Address,
    target: Option<&str>,
) -> Result<HttpResponse> {
    let options = link.options();
    let query = client.request.query_string();
    let mark = if query.is_empty() { "" } else { "?" };
    let short_url = client.base().key_url(&client.app.site.peek(), address.domain, &address.key);
    let page = PreviewPage {
        frame: Frame::for_visitor(client),
        onward: format!("{short_url}{mark}{query}"),
        short_url,
        target,
        host: target.and(link.target.as_ref()).and_then(Target::host),
        uses_click: options.max_clicks.is_some() && options.password_hash.is_none(),
    };
    reply::gate_page(&page, None)
}
