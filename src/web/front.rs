//! The middleware that every request meets first.
//!
//! It answers a usual redirect from memory, without the router. Any other request gets an ID, a
//! span and a party, and goes on. Both kinds are counted and logged here.

use std::future::ready;
use std::rc::Rc;
use std::time::Instant;

use actix_web::body::{BodySize, MessageBody};
use actix_web::dev::{Service, ServiceRequest, ServiceResponse};
use actix_web::http::{Method, Uri};
use actix_web::web::Data;
use actix_web::{HttpMessage, Result};
use futures_util::FutureExt;
use futures_util::future::Either;
use tracing::Instrument;

use super::client::{self, Client, HeadRequest};
use super::extract::body;
use super::redirect::{DeclinedPrefetch, Redirects};
use super::routes::{Route, Routes};
use crate::app::App;
use crate::limits::party::Party;
use crate::request_id::RequestId;

pub struct Front {
    app: Data<App>,
    routes: Data<Routes>,
    redirects: Data<Redirects>,
}

impl Front {
    pub fn new(app: Data<App>, routes: Data<Routes>, redirects: Data<Redirects>) -> Self {
        Self { app, routes, redirects }
    }

    pub fn serve<Router>(
        self: &Rc<Self>,
        mut request: ServiceRequest,
        router: &Router,
    ) -> impl Future<Output = Result<ServiceResponse>> + use<Router>
    where
        Router: Service<ServiceRequest, Response = ServiceResponse, Error = actix_web::Error>,
        Router::Future: 'static,
    {
        let started = Instant::now();
        if let Some(connection) = client::connection(request.request()) {
            connection.start_request();
        }
        body::hold_if_unread(&mut request);
        let client = Client::new(request.request(), &self.app);
        let path = below_root(client.root(), request.path());
        if let Some(response) = self.redirects.answer_from_memory(client, path) {
            // This path cannot fail, so it pays for a span only when every request is logged.
            let _span = tracing::debug_span!("request", id = %RequestId::random()).entered();
            let response = request.into_response(response);
            record(self.routes.visit(), started, &response);
            return Either::Left(ready(Ok(response)));
        }

        let party = client::charge_to(request.request(), Party::Address(client.network()));
        self.routes.learn(request.request());
        self.strip_root(&mut request);
        route_head_as_get(&mut request);
        let id = RequestId::random();
        let front = Rc::clone(self);
        let answered = router.call(request).inspect(move |answer| {
            if let Ok(response) = answer {
                record(front.routes.matched(response.request()), started, response);
                note_if_streamed(response);
            }
        });
        // At the level of errors, the span is on whenever anything at all is logged.
        let span = tracing::error_span!("request", %id);
        Either::Right(id.scope(party.scope(answered)).instrument(span).boxed_local())
    }

    /// Routes are declared without the sub-path that the server may be hosted under.
    fn strip_root(&self, request: &mut ServiceRequest) {
        let root = Client::new(request.request(), &self.app).root();
        let path = below_root(root, request.path());
        if path == request.path() {
            return;
        }
        let stripped = match request.uri().query() {
            Some(query) => format!("{path}?{query}"),
            None => path.to_owned(),
        };
        if let Ok(uri) = Uri::try_from(stripped) {
            request.match_info_mut().get_mut().update(&uri);
            request.head_mut().uri = uri;
        }
    }
}

/// A proxy may have removed `root` already.
fn below_root<'a>(root: &str, path: &'a str) -> &'a str {
    match path.strip_prefix(root) {
        Some("") => "/",
        Some(below) if below.starts_with('/') => below,
        _ => path,
    }
}

/// actix has noted the real method by now, and leaves the answer's body out.
fn route_head_as_get(request: &mut ServiceRequest) {
    if request.method() == Method::HEAD {
        request.head_mut().method = Method::GET;
        request.extensions_mut().insert(HeadRequest);
    }
}

fn note_if_streamed(response: &ServiceResponse) {
    if response.response().body().size() == BodySize::Stream
        && let Some(connection) = client::connection(response.request())
    {
        connection.start_streaming();
    }
}

fn record(route: &Route, started: Instant, response: &ServiceResponse) {
    let status = response.status().as_u16();
    let took = started.elapsed();
    // It is a 503 only because browsers take that to mean "ask again when someone clicks".
    if status != 503 || !response.response().extensions().contains::<DeclinedPrefetch>() {
        route.metrics.observe(status, took);
    }
    // The route stands in for the path, which may be a secret key.
    tracing::debug!(method = route.method, route = route.pattern, status, ?took, "request");
}
