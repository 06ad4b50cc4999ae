//! What a load balancer, an orchestrator and Prometheus ask.

use actix_web::http::{StatusCode, header};
use actix_web::web::{Data, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse, get};
use serde_json::json;

use super::extract::token;
use super::reply;
use crate::app::App;
use crate::error::Result;

pub fn routes(config: &mut ServiceConfig) {
    config.service(healthy).service(ready).service(metrics);
}

/// The process is alive.
#[get("/-/healthy")]
async fn healthy() -> Result<HttpResponse> {
    reply::json(json!({"status": "ok"}))
}

#[get("/-/ready")]
async fn ready(app: Data<App>) -> Result<HttpResponse> {
    let degraded = app.degraded();
    if !app.is_ready() {
        return Ok(reply::private(StatusCode::SERVICE_UNAVAILABLE)
            .insert_header((header::RETRY_AFTER, 2))
            .json(json!({"status": "unavailable", "degraded": degraded})));
    }
    let status = if degraded.is_empty() { "ok" } else { "degraded" };
    reply::json(json!({"status": status, "degraded": degraded}))
}

#[get("/-/metrics")]
async fn metrics(request: HttpRequest, app: Data<App>) -> Result<HttpResponse> {
    let token = token::sent(&request)?.ok_or_else(token::missing)?;
    let reader = app.accounts.metrics_reader(token).await?;
    Ok(reply::private(StatusCode::OK)
        .content_type("application/openmetrics-text; version=1.0.0; charset=utf-8")
        .body(app.metrics_text(&reader)?))
}
