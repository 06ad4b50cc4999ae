//! The JSON API. Its shapes are a promise to programs: fields are added, never changed.
//!
//! A handler's attributes declare its route and its OpenAPI entry, and `routes` registers both.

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
use utoipa::openapi::OpenApi;
use utoipa_actix_web::service_config::ServiceConfig;
use utoipa_actix_web::{AppExt, scope};

use super::extract::token;
use crate::model::cors::CorsOrigin;

pub fn routes(config: &mut ServiceConfig, origins: &[CorsOrigin]) {
    // A scope, since a browser's preflight has another method and has to reach the middleware too.
    config.service(
        scope("/shorten")
            .service(shorten::shorten)
            .wrap(from_fn(token::identify))
            .wrap(cors::middleware(origins)),
    );
    config.service(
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
            .service(events::read_events)
            .service(events::get_feed_settings)
            .service(events::change_feed_settings)
            .service(webhooks::add_webhook)
            .service(webhooks::list_webhooks)
            .service(webhooks::remove_webhook)
            .service(export::export)
            .service(ids::draw_ids)
            .map(|scope| scope.service(openapi::openapi_json))
            .wrap(from_fn(token::identify))
            .wrap(cors::middleware(origins)),
    );
}

pub fn describe() -> OpenApi {
    let app = actix_web::App::new().into_utoipa_app().openapi(openapi::outline());
    let (_, document) = app.configure(|config| routes(config, &[])).split_for_parts();
    document
}
