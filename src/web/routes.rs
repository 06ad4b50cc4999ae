//! Every route, in one table.

use actix_web::HttpResponse;
use actix_web::dev::{Path, ResourceDef};
use actix_web::http::{Method, header};
use futures_util::future::LocalBoxFuture;

use super::pages::{self, account, admin, links, transfer};
use super::request::Request;
use super::{api, assets, health, qr, redirect, reply, yourls};
use crate::error::{Code, Error, Result};
use crate::link::key;
use crate::metrics::{Metrics, RouteMetrics};

type Handler = for<'a> fn(&'a Request) -> LocalBoxFuture<'a, Result<HttpResponse>>;

/// Who a route is for, which decides how it asks for a login.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Page,
    Api,
}

pub struct Endpoint {
    pub method: &'static str,
    pub path: &'static str,
    pub kind: Kind,
    pub handler: Handler,
    pub metrics: RouteMetrics,
    pattern: ResourceDef,
}

macro_rules! endpoints {
    ($metrics:ident; $($kind:ident $method:ident $path:literal => $handler:path,)*) => {
        [$(Endpoint {
            method: stringify!($method),
            path: $path,
            kind: Kind::$kind,
            handler: |request| Box::pin($handler(request)),
            metrics: $metrics.route(stringify!($method), $path),
            pattern: ResourceDef::new($path),
        }),*]
    };
}

fn reserved(metrics: &Metrics) -> Vec<Endpoint> {
    Vec::from(endpoints! { metrics;
        Api POST "/shorten" => api::links::shorten,
        Api POST "/api/v1/ids" => api::ids::draw,
        Api GET "/api/v1/links" => api::links::list,
        Api POST "/api/v1/links/batch" => api::batch::create,
        Api POST "/api/v1/links/bulk" => api::batch::edit,
        Api GET "/api/v1/links/{key}" => api::links::show,
        Api PATCH "/api/v1/links/{key}" => api::links::update,
        Api DELETE "/api/v1/links/{key}" => api::links::delete,
        Api POST "/api/v1/links/{key}/restore" => api::links::restore,
        Api GET "/api/v1/links/{key}/history" => api::links::history,
        Api GET "/api/v1/links/{key}/qr" => api::links::qr,
        Api GET "/api/v1/links/{key}/stats" => api::stats::of_link,
        Api GET "/api/v1/stats" => api::stats::overview,
        Api GET "/api/v1/export" => api::export::export,
        Api GET "/api/v1/openapi.json" => api::openapi::document,
        Api GET "/yourls-api.php" => yourls::call,
        Api POST "/yourls-api.php" => yourls::call,

        Page GET "/" => pages::home::root,
        Page POST "/" => pages::home::shorten,
        Page GET "/-/new" => pages::home::form,
        Page GET "/-/qr" => qr::download,
        Page GET "/-/setup" => account::setup::form,
        Page POST "/-/setup" => account::setup::submit,
        Page GET "/-/login" => account::login::form,
        Page POST "/-/login" => account::login::submit,
        Page POST "/-/logout" => account::login::log_out,
        Page GET "/-/account" => account::password::form,
        Page POST "/-/account" => account::password::submit,
        Page GET "/-/tokens" => account::tokens::list,
        Page POST "/-/tokens" => account::tokens::submit,
        Page GET "/-/links" => links::list::show,
        Page POST "/-/links" => links::list::bulk,
        Page GET "/-/links/{id}" => links::detail::show,
        Page POST "/-/links/{id}" => links::detail::submit,
        Page GET "/-/links/{id}/stats" => pages::stats::of_link,
        Page GET "/-/stats" => pages::stats::overview,
        Page GET "/-/import" => transfer::import::form,
        Page POST "/-/import" => transfer::import::submit,
        Page GET "/-/export" => transfer::export::show,
        Page GET "/-/users" => admin::users::list,
        Page POST "/-/users" => admin::users::submit,
        Page GET "/-/domains" => admin::domains::list,
        Page POST "/-/domains" => admin::domains::submit,
        Page GET "/-/blocks" => admin::blocks::list,
        Page POST "/-/blocks" => admin::blocks::submit,

        Api GET "/-/healthy" => health::healthy,
        Api GET "/-/ready" => health::ready,
        Api GET "/-/metrics" => health::metrics,
        Api GET "/-/assets/{name}" => assets::serve,
        Api GET "/favicon.ico" => assets::favicon,
        Api GET "/robots.txt" => assets::robots,
    })
}

pub struct Router {
    reserved: Vec<Endpoint>,
    visit: Endpoint,
    confirm: Endpoint,
    unrouted: Endpoint,
}

impl Router {
    pub fn new(metrics: &Metrics) -> Self {
        let [visit, confirm, unrouted] = endpoints! { metrics;
            Api GET "/{key}" => redirect::visit,
            Api POST "/{key}" => redirect::confirm,
            Api OTHER "/{unrouted}" => unrouted,
        };
        Self { reserved: reserved(metrics), visit, confirm, unrouted }
    }

    pub fn redirect(&self) -> &Endpoint {
        &self.visit
    }

    /// Also tells `request` its path's variable part. HEAD is served wherever GET is.
    pub fn find(&self, request: &mut Request) -> &Endpoint {
        let method = if request.is_head() { "GET" } else { request.http.method().as_str() };
        if request.asks_for_key() {
            let for_keys = [&self.visit, &self.confirm].into_iter().find(|e| e.method == method);
            return for_keys.unwrap_or(&self.unrouted);
        }
        let mut path = Path::new(request.path());
        let mut candidates = self.reserved.iter().filter(|endpoint| endpoint.method == method);
        let found = candidates.find(|endpoint| endpoint.pattern.capture_match_info(&mut path));
        let param = path.iter().next().map(|(_, segment)| segment.to_owned());
        request.param = param.as_deref().and_then(key::from_path).unwrap_or_default().into_owned();
        found.unwrap_or(&self.unrouted)
    }

    fn methods(&self, request: &Request) -> Vec<&'static str> {
        let mut methods: Vec<_> = match request.asks_for_key() {
            true => vec!["GET", "POST"],
            false => {
                let here = self.reserved.iter().filter(|e| e.pattern.is_match(request.path()));
                here.map(|endpoint| endpoint.method).collect()
            }
        };
        methods.extend(methods.contains(&"GET").then_some(Method::HEAD.as_str()));
        methods
    }
}

async fn unrouted(request: &Request) -> Result<HttpResponse> {
    let allowed = request.web.router.methods(request).join(", ");
    if allowed.is_empty() {
        return Err(Error::not_found("There is no page or API route at this address."));
    }
    let hint =
        if request.path() == "/api/v1/links" { " New links go to POST /shorten." } else { "" };
    let error =
        Error::new(Code::MethodNotAllowed, format!("This address takes only {allowed}.{hint}"));
    let mut response = reply::error(request, Kind::Api, &error);
    response.headers_mut().insert(header::ALLOW, allowed.try_into().map_err(Error::internal)?);
    Ok(response)
}
