//! The routes as actix has them, listed for the metrics and for the `Allow` header of a 405.

use std::sync::{Arc, OnceLock};

use actix_web::dev::ResourceDef;
use actix_web::http::{Method, header};
use actix_web::introspection::{IntrospectionNode, IntrospectionTree};
use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse};

use super::client;
use crate::app::App;
use crate::error::{Code, Error, Result};
use crate::metrics::RouteMetrics;

pub struct Route {
    pub method: String,
    pub pattern: String,
    pub metrics: Arc<RouteMetrics>,
    matcher: ResourceDef,
}

impl Route {
    fn new(app: &App, method: &str, pattern: &str) -> Self {
        Self {
            method: method.into(),
            pattern: pattern.into(),
            metrics: app.metrics().route(method, pattern),
            matcher: ResourceDef::new(pattern),
        }
    }
}

pub struct Routes {
    app: Data<App>,
    reserved: OnceLock<Vec<Route>>,
    visit: Route,
    confirm: Route,
    unrouted: Route,
}

impl Routes {
    pub fn new(app: Data<App>) -> Self {
        Self {
            reserved: OnceLock::new(),
            visit: Route::new(&app, "GET", "/{key}"),
            confirm: Route::new(&app, "POST", "/{key}"),
            unrouted: Route::new(&app, "OTHER", "/{unrouted}"),
            app,
        }
    }

    /// actix shows its routes only to a request, so the first one brings them.
    pub fn learn(&self, request: &HttpRequest) {
        self.reserved.get_or_init(|| {
            let mut routes = Vec::new();
            if let Some(tree) = request.app_data::<Data<IntrospectionTree>>() {
                self.collect(&tree.root, &mut routes);
            }
            routes
        });
    }

    fn collect(&self, node: &IntrospectionNode, routes: &mut Vec<Route>) {
        if !client::is_key_path(&node.full_path) {
            let route = |method: &Method| Route::new(&self.app, method.as_str(), &node.full_path);
            routes.extend(node.methods.iter().map(route));
        }
        for child in &node.children {
            self.collect(child, routes);
        }
    }

    fn reserved(&self) -> impl Iterator<Item = &Route> {
        self.reserved.get().into_iter().flatten()
    }

    pub fn visit(&self) -> &Route {
        &self.visit
    }

    /// The route that has answered `request`.
    pub fn matched(&self, request: &HttpRequest) -> &Route {
        let has_method = |route: &&Route| route.method == request.method().as_str();
        let found = if client::is_key_path(request.path()) {
            [&self.visit, &self.confirm].into_iter().find(has_method)
        } else {
            let pattern = request.match_pattern().unwrap_or_default();
            self.reserved().filter(has_method).find(|route| route.pattern == pattern)
        };
        found.unwrap_or(&self.unrouted)
    }

    fn methods_at(&self, path: &str) -> Vec<&str> {
        let routes: Vec<_> = if client::is_key_path(path) {
            vec![&self.visit, &self.confirm]
        } else {
            self.reserved().filter(|route| route.matcher.is_match(path)).collect()
        };
        let mut methods: Vec<_> = routes.iter().map(|route| route.method.as_str()).collect();
        if methods.contains(&"GET") {
            methods.push("HEAD");
        }
        methods
    }
}

pub async fn unrouted(request: HttpRequest, routes: Data<Routes>) -> Result<HttpResponse> {
    let allowed = routes.methods_at(request.path()).join(", ");
    if allowed.is_empty() {
        return Err(Error::not_found("There is no page or API route at this address."));
    }
    let hint =
        if request.path() == "/api/v1/links" { " New links go to POST /shorten." } else { "" };
    let detail = format!("This address takes only {allowed}.{hint}");
    let mut response = HttpResponse::from_error(Error::new(Code::MethodNotAllowed, detail));
    response.headers_mut().insert(header::ALLOW, allowed.try_into().map_err(Error::internal)?);
    Ok(response)
}
