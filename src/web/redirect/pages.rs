//! The pages that may stand before a redirect: the gate and the preview.

use std::borrow::Cow;

use actix_web::HttpResponse;
use actix_web::http::header;
use askama::Template;

use crate::clicks::referrer_host;
use crate::error::Result;
use crate::model::clicks::DIRECT;
use crate::model::link::cached::CachedLink;
use crate::model::link::target::Target;
use crate::model::visit::{self, Closed, Decision, Gate};
use crate::model::visitor::Visitor;
use crate::visits::Found;
use crate::web::client::{Client, header_bytes};
use crate::web::extract::form_state::FormState;
use crate::web::pages::frame::Frame;
use crate::web::reply;

/// The field in which a gate's form carries on where its visitor came from.
pub const REFERRER: &str = "came_from";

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
    /// Where this visitor would go. `None` if the link guards it.
    target: Option<&'a str>,
    host: Option<String>,
    /// Why that is the fallback, if it is.
    closed: Option<Closed>,
    /// Where other visitors may go.
    others: Vec<Cow<'a, str>>,
    fallback: Option<Cow<'a, str>>,
    forwards_paths: bool,
    /// Where Go on leads, with the query that came with the preview.
    onward: String,
    /// Whether going on uses a click at once. That takes a form, so that two taps use one.
    uses_click: bool,
    form: FormState,
}

/// The form of a gate that `client` has come upon. It holds no more of the referrer than is counted,
/// and not our own host, which they name when they come from the preview.
pub fn first_visit(client: Client<'_>) -> FormState {
    let came_from = referrer_host(header_bytes(client.request, header::REFERER));
    let own = referrer_host(format!("https://{}", client.host()).as_bytes());
    if came_from == DIRECT || came_from == own {
        return FormState::default();
    }
    FormState::default().with(REFERRER, format!("https://{came_from}"))
}

pub fn show_gate(client: Client<'_>, gate: Gate, form: FormState) -> Result<HttpResponse> {
    let frame = Frame::for_visitor(client);
    let page = GatePage { frame, needs_password: gate == Gate::Password, form };
    reply::gate_page(&page, page.form.error.as_ref())
}

/// Of a link that is closed for now it shows only the fallback, which any visitor would learn.
pub fn preview(
    client: Client<'_>,
    Found { link, address, .. }: &Found,
    visitor: &Visitor<'_>,
    decision: &Decision<'_>,
) -> Result<HttpResponse> {
    let options = link.options();
    let mark = if visitor.query.is_empty() { "" } else { "?" };
    let short_url = client.base().key_url(&client.app.site.peek(), address.domain, &address.key);
    let mut page = PreviewPage {
        frame: Frame::for_visitor(client),
        onward: format!("{short_url}{mark}{}", visitor.query),
        short_url,
        target: None,
        host: None,
        closed: None,
        others: Vec::new(),
        fallback: None,
        forwards_paths: options.forward_path,
        uses_click: false,
        form: first_visit(client),
    };
    match decision {
        Decision::Redirect(redirect) => {
            page.target = Some(&redirect.to);
            page.others = other_places(link, visitor, &redirect.to);
            page.fallback = visit::fallback(options, visitor);
        }
        Decision::Fallback { to, why } => {
            page.target = Some(to);
            page.closed = Some(*why);
        }
        Decision::Gate(_) | Decision::Closed(_) => {
            page.uses_click = options.max_clicks.is_some() && options.password_hash.is_none();
        }
    }
    page.host = page.target.and_then(|url| Target::from_stored(url.into()).host().map(Into::into));
    reply::gate_page(&page, None)
}

/// Each once, and without the conditions, since a rule's query may be a secret. The visitor's own
/// query is left out, so that a long one is not repeated for each.
fn other_places<'a>(link: &'a CachedLink, visitor: &Visitor<'_>, own: &str) -> Vec<Cow<'a, str>> {
    let options = link.options();
    let mut places = Vec::new();
    for target in link.target.iter().chain(options.choices()) {
        let place = options.as_typed(target.as_str());
        let is_own = visit::destination(target, options, visitor).is_some_and(|url| url == own);
        if !is_own && !places.contains(&place) {
            places.push(place);
        }
    }
    places
}
