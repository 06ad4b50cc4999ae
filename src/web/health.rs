//! What a load balancer, an orchestrator and Prometheus ask.

use actix_web::HttpResponse;
use actix_web::http::{StatusCode, header};
use serde_json::json;

use super::reply;
use super::request::Request;
use crate::error::Result;

/// The process is alive.
pub async fn healthy(_: &Request) -> Result<HttpResponse> {
    reply::json(json!({"status": "ok"}))
}

/// Without SQL a node still serves its caches. Taking it out of rotation would stop those links
/// too, on every node at once, so it is unready only if it has no cache to serve from.
pub async fn ready(request: &Request) -> Result<HttpResponse> {
    let app = request.app();
    let has_redis = app.redis.as_ref().is_some_and(|redis| redis.is_up());
    let has_cache =
        (app.settings.memory_cache > 0 || has_redis) && !app.shortener.changes.saw_restore();
    let degraded = app.degraded();
    if !app.store.can_read() && !has_cache {
        return Ok(reply::private(StatusCode::SERVICE_UNAVAILABLE)
            .insert_header((header::RETRY_AFTER, 2))
            .json(json!({"status": "unavailable", "degraded": degraded})));
    }
    reply::json(
        json!({"status": if degraded.is_empty() { "ok" } else { "degraded" }, "degraded": degraded}),
    )
}

pub async fn metrics(request: &Request) -> Result<HttpResponse> {
    request.api_user().await?.actor.require_admin()?;
    Ok(reply::private(StatusCode::OK)
        .content_type("application/openmetrics-text; version=1.0.0; charset=utf-8")
        .body(request.app().metrics_text()?))
}
