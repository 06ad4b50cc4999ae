//! HTTP: the redirect, the API and the pages.
//!
//! A path is either reserved, and then one of `routes`, or it is a key. So no page can ever
//! shadow a link, and a redirect walks no route table.

mod api;
mod assets;
mod body;
mod client;
mod health;
mod multipart;
mod pages;
mod qr;
mod redirect;
mod reply;
mod request;
mod routes;
mod stats_csv;
mod yourls;

use std::future::ready;
use std::net::TcpListener;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix_web::dev::{Server, ServiceRequest, ServiceResponse, fn_service};
use actix_web::{HttpResponse, HttpServer};
use futures_util::FutureExt;
use futures_util::future::Either;

use self::request::Request;
use self::routes::{Endpoint, Router};
use crate::app::App;

/// Longer than the 60 s after which common proxies drop an idle connection themselves.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
const STOP_SECONDS: u64 = 10;
const CONNECTIONS_A_WORKER: usize = 8192;

/// What one worker thread serves from.
pub struct Web {
    app: Arc<App>,
    router: Router,
    redirects: redirect::Settings,
}

/// Serves until `stop`, and then finishes the requests under way.
pub fn server(
    app: Arc<App>,
    listener: TcpListener,
    stop: impl Future<Output = ()> + Send + 'static,
) -> std::io::Result<Server> {
    let factory = move || {
        let web = Rc::new(Web {
            router: Router::new(&app.metrics),
            redirects: redirect::Settings::new(&app.settings),
            app: Arc::clone(&app),
        });
        actix_web::App::new().default_service(fn_service(move |request| serve(&web, request)))
    };
    let server = HttpServer::new(factory)
        .keep_alive(KEEP_ALIVE)
        .tcp_nodelay(true)
        .max_connections(CONNECTIONS_A_WORKER)
        .shutdown_signal(stop)
        .shutdown_timeout(STOP_SECONDS);
    Ok(server.listen(listener)?.run())
}

fn serve(
    web: &Rc<Web>,
    request: ServiceRequest,
) -> impl Future<Output = actix_web::Result<ServiceResponse>> + use<> {
    let started = Instant::now();
    let mut request = Request::new(Rc::clone(web), request);
    if let Some(response) = redirect::from_memory(&request) {
        return Either::Left(ready(Ok(finish(request, web.router.redirect(), started, response))));
    }
    let web = Rc::clone(web);
    let answer = async move {
        let endpoint = web.router.find(&mut request);
        let response = match (endpoint.handler)(&request).await {
            Ok(response) => response,
            Err(error) => reply::error(&request, endpoint.kind, &error),
        };
        Ok(finish(request, endpoint, started, response))
    };
    Either::Right(answer.boxed_local())
}

fn finish(
    request: Request,
    endpoint: &Endpoint,
    started: Instant,
    response: HttpResponse,
) -> ServiceResponse {
    let (status, took) = (response.status().as_u16(), started.elapsed());
    endpoint.metrics.observe(status, took);
    // The route stands in for the path, which may be a secret key.
    tracing::debug!(method = endpoint.method, route = endpoint.path, status, ?took, "request");
    request.abandon_body();
    ServiceResponse::new(request.http, response)
}
