//! Letting the pages of other sites call the API. They send a token, and never a cookie.

use actix_cors::Cors;
use actix_web::http::header;
use actix_web::middleware::Condition;

use super::retries;
use crate::model::cors::CorsOrigin;

/// Seconds for which a browser need not ask again.
const PREFLIGHT_LIFE: usize = 3600;

/// With no `origins`, the middleware does nothing.
pub fn middleware(origins: &[CorsOrigin]) -> Condition<Cors> {
    let mut cors = Cors::default()
        .allowed_methods(["GET", "POST", "PATCH", "DELETE"])
        .allow_any_header()
        .expose_headers([header::RETRY_AFTER, header::CONTENT_DISPOSITION, retries::REPLAYED])
        .max_age(PREFLIGHT_LIFE);
    for origin in origins {
        cors = match origin {
            CorsOrigin::Any => cors.allow_any_origin().send_wildcard(),
            CorsOrigin::Site(site) => cors.allowed_origin(site),
        };
    }
    Condition::new(!origins.is_empty(), cors)
}
