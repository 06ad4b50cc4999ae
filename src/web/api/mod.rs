//! The JSON API. Its shapes are a promise to programs: fields are added, never changed.
//!
//! A handler's attributes declare its route and its OpenAPI entry, and `routes` registers both.

mod batch;
mod bulk;
mod choices;
pub mod export;
mod ids;
mod links;
mod misses;
pub mod openapi;
mod shares;
mod stats;
mod stats_json;
mod wire;

use actix_web::middleware::from_fn;
use utoipa::openapi::OpenApi;
use utoipa_actix_web::service_config::ServiceConfig;
use utoipa_actix_web::{AppExt, scope};

use super::extract::token;

pub fn routes(config: &mut ServiceConfig) {
    config.service(links::shorten).service(
        scope("/api/v1")
            .service(links::list_links)
            .service(batch::create_links)
            .service(bulk::edit_links)
            .service(links::get_link)
            .service(links::update_link)
            .service(links::delete_link)
            .service(links::restore_link)
            .service(links::link_history)
            .service(links::link_qr)
            .service(stats::link_stats)
            .service(stats::erase_clicks)
            .service(stats::overview)
            .service(shares::add_share)
            .service(shares::list_shares)
            .service(shares::end_share)
            .service(misses::list_misses)
            .service(export::export)
            .service(ids::draw_ids)
            .map(|scope| scope.service(openapi::openapi_json))
            .wrap(from_fn(token::identify)),
    );
}

pub fn describe() -> OpenApi {
    let app = actix_web::App::new().into_utoipa_app().openapi(openapi::outline());
    let (_, document) = app.configure(routes).split_for_parts();
    document
}
