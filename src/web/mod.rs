//! HTTP: the redirect, the API and the pages.
//!
//! A path is either reserved or a key, and keys are routed first. So no page can ever shadow a
//! link.

mod api;
mod assets;
mod client;
mod detached;
mod extract;
mod front;
mod health;
mod heavy;
mod href;
mod list_query;
mod pages;
mod problem;
mod qr;
mod redirect;
mod reply;
mod routes;
mod server;
mod stats_csv;
mod streamed;
mod yourls;

use std::net::TcpListener;
use std::rc::Rc;
use std::sync::Arc;

use actix_web::dev::{Server, Service};
use actix_web::web::{self, Data, PathConfig};
use futures_util::TryFutureExt;

use self::api::openapi::DescribeApi;
use self::front::Front;
use self::redirect::Redirects;
use self::routes::Routes;
use crate::app::App;
use crate::error::Error;

/// Serves until `stop`, and then finishes the requests under way.
pub fn server(
    app: Arc<App>,
    listener: TcpListener,
    stop: impl Future<Output = ()> + Send + 'static,
) -> std::io::Result<Server> {
    let shared = Data::from(Arc::clone(&app));
    let worker = move || {
        let app = &shared;
        let routes = Data::new(Routes::new(app.clone()));
        let redirects = Data::new(Redirects::new(&app.settings));
        let front = Rc::new(Front::new(app.clone(), routes.clone(), redirects.clone()));
        let no_such_link = |_, _: &_| Error::not_found("You have no such link.").into();
        actix_web::App::new()
            .configure(redirect::routes)
            .configure(|config| api::routes(config, &app.settings.cors_origins))
            .service(yourls::call)
            .configure(health::routes)
            .configure(assets::routes)
            .service(qr::download_qr)
            .configure(pages::routes)
            .default_service(web::to(routes::unrouted))
            .app_data(app.clone())
            .app_data(routes)
            .app_data(redirects)
            .app_data(Data::new(DescribeApi(api::describe)))
            .app_data(PathConfig::default().error_handler(no_such_link))
            .wrap_fn(|request, router| router.call(request).map_ok(pages::error::show_to_browsers))
            .wrap_fn(move |request, router| front.serve(request, router))
    };
    server::run(listener, worker, app.metrics(), stop)
}
