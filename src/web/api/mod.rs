//! The JSON API. Its shapes are a promise to programs: fields are added, never changed.
//!
//! A handler's attributes declare its route and its OpenAPI entry, and `with_v1_routes` lists it for both.

mod batch;
mod bulk;
mod choices;
mod cors;
mod event_schema;
mod events;
pub mod export;
mod ids;
mod link_fields;
mod link_json;
mod links;
mod misses;
pub mod openapi;
mod retries;
mod shares;
mod shorten;
mod stats;
mod stats_json;
mod webhooks;

use actix_web::middleware::from_fn;
use actix_web::web::{self, ServiceConfig};
use utoipa::openapi::OpenApi;
use utoipa_actix_web::AppExt;

use super::extract::token;
use crate::model::cors::CorsOrigin;

/// Takes actix's own scope, or the one that also describes its routes. Every request thread has a
/// router, and descriptions would add a megabyte to each.
macro_rules! with_v1_routes {
    ($scope:expr) => {
        $scope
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
            .service(events::read_events)
            .service(events::get_feed_settings)
            .service(events::change_feed_settings)
            .service(webhooks::add_webhook)
            .service(webhooks::list_webhooks)
            .service(webhooks::remove_webhook)
            .service(export::export)
            .service(ids::draw_ids)
    };
}

pub fn routes(config: &mut ServiceConfig, origins: &[CorsOrigin]) {
    // A scope, since a browser's preflight has another method and has to reach the middleware too.
    let shorten = web::scope("/shorten").service(shorten::shorten);
    let v1 = with_v1_routes!(web::scope("/api/v1")).service(openapi::openapi_json);
    for scope in [shorten, v1] {
        config.service(scope.wrap(from_fn(token::identify)).wrap(cors::middleware(origins)));
    }
}

pub fn describe() -> OpenApi {
    let (_, document) = actix_web::App::new()
        .into_utoipa_app()
        .openapi(openapi::outline())
        .service(utoipa_actix_web::scope("/shorten").service(shorten::shorten))
        .service(with_v1_routes!(utoipa_actix_web::scope("/api/v1")))
        .split_for_parts();
    document
}
