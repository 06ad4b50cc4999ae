//! Making, reading and changing one link, and listing them.

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::wire::{LinkJson, LinkList};
use crate::error::{Code, Error, Result};
use crate::link::Link;
use crate::link::edit::Edit;
use crate::shortener::{Caller, Fields, Filter, Which};
use crate::web::qr::{Format, Qr};
use crate::web::request::Request;
use crate::web::{body, reply};

/// The path's part of a link's address, for the OpenAPI document.
#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
#[expect(dead_code, reason = "the router reads the value")]
pub struct KeyPath {
    /// Any of the link's keys, as one percent-encoded segment.
    key: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct OnDomain {
    /// The key's domain; empty for the default one. Absent: the domain of this request.
    domain: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Deletion {
    domain: Option<String>,
    /// Also erase the target, options, history and clicks. Only the key stays, taken for good.
    purge: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct QrQuery {
    domain: Option<String>,
    #[param(inline)]
    format: Option<Format>,
}

#[derive(Serialize, ToSchema)]
struct History {
    /// Newest first.
    history: Vec<EarlierTarget>,
}

#[derive(Serialize, ToSchema)]
struct EarlierTarget {
    url: String,
    #[schema(value_type = String, format = DateTime)]
    replaced_at: Timestamp,
}

pub fn which<'a>(request: &'a Request, domain: &'a Option<String>) -> Which<'a> {
    Which::Key { key: &request.param, domain: domain.as_deref() }
}

fn answer(
    request: &Request,
    caller: &Caller,
    status: StatusCode,
    link: &Link,
) -> Result<HttpResponse> {
    let site = request.app().shortener.changes.peek_site();
    Ok(reply::private(status).json(LinkJson::new(link, &caller.base, &site)))
}

/// Shorten a URL
///
/// Without a key or options, the same URL from the same owner gives the same link again.
#[utoipa::path(post, path = "/shorten", security((), ("token" = [])), request_body = Fields, responses(
    (status = 201, description = "A new link", body = LinkJson),
    (status = 200, description = "The link that this URL already had", body = LinkJson),
))]
pub async fn shorten(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_caller().await?;
    let fields = request.only_json(body::LIMIT).await?;
    let made = request.app().shortener.create(&caller, fields).await?;
    answer(
        request,
        &caller,
        if made.is_new { StatusCode::CREATED } else { StatusCode::OK },
        &made.link,
    )
}

/// List and search your links
#[utoipa::path(get, path = "/api/v1/links", operation_id = "list_links", params(Filter), responses(
    (status = 200, description = "One page. An admin sees everyone's links.", body = LinkList),
))]
pub async fn list(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_user().await?;
    let shortener = &request.app().shortener;
    let page = shortener.list(&caller, &request.query()?).await?;
    let next = page.next.map(|cursor| cursor.to_string());
    reply::json(LinkList::new(&page.links, next, &caller.base, &shortener.site()))
}

/// Read a link
#[utoipa::path(get, path = "/api/v1/links/{key}", operation_id = "get_link", params(KeyPath, OnDomain), responses(
    (status = 200, description = "The link", body = LinkJson),
))]
pub async fn show(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_user().await?;
    let OnDomain { domain } = request.query()?;
    let link = request.app().shortener.link(&caller, which(request, &domain)).await?;
    if link.deleted_at.is_some() {
        let way_back =
            if link.purged { "It was purged too" } else { "POST to its /restore to undo that" };
        return Err(Error::new(Code::Deleted, format!("This link is deleted. {way_back}.")));
    }
    answer(request, &caller, StatusCode::OK, &link)
}

/// Change a link
#[utoipa::path(patch, path = "/api/v1/links/{key}", operation_id = "update_link", params(KeyPath, OnDomain),
    request_body = Fields, responses((status = 200, description = "The link as it now is", body = LinkJson)))]
pub async fn update(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_user().await?;
    let OnDomain { domain } = request.query()?;
    let fields = request.json(body::LIMIT).await?;
    let link = request.app().shortener.update(&caller, which(request, &domain), fields).await?;
    answer(request, &caller, StatusCode::OK, &link)
}

/// Delete a link
///
/// Its keys answer 410 from then on, and never go to another link.
#[utoipa::path(delete, path = "/api/v1/links/{key}", operation_id = "delete_link", params(KeyPath, Deletion),
    responses((status = 204, description = "Deleted")))]
pub async fn delete(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_user().await?;
    let Deletion { domain, purge } = request.query()?;
    let edit = if purge == Some(true) { Edit::Purge } else { Edit::Delete };
    request.app().shortener.edit(&caller, which(request, &domain), edit).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Undo a delete
#[utoipa::path(post, path = "/api/v1/links/{key}/restore", operation_id = "restore_link", params(KeyPath, OnDomain),
    responses((status = 200, description = "The link, live again", body = LinkJson)))]
pub async fn restore(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_user().await?;
    let OnDomain { domain } = request.query()?;
    let link =
        request.app().shortener.edit(&caller, which(request, &domain), Edit::Restore).await?;
    answer(request, &caller, StatusCode::OK, &link)
}

/// List a link's earlier targets
#[utoipa::path(get, path = "/api/v1/links/{key}/history", operation_id = "link_history", params(KeyPath, OnDomain),
    responses((status = 200, description = "The last 1,000 at most", body = History)))]
pub async fn history(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_user().await?;
    let OnDomain { domain } = request.query()?;
    let shortener = &request.app().shortener;
    let history =
        shortener.history(&shortener.link(&caller, which(request, &domain)).await?).await?;
    let earlier = history
        .into_iter()
        .map(|past| EarlierTarget { url: past.url, replaced_at: past.replaced_at });
    reply::json(History { history: earlier.collect() })
}

/// Get a link's QR code
#[utoipa::path(get, path = "/api/v1/links/{key}/qr", operation_id = "link_qr", params(KeyPath, QrQuery), responses(
    (status = 200, description = "SVG, or PNG if asked for", content(("image/svg+xml"), ("image/png"))),
))]
pub async fn qr(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_user().await?;
    let QrQuery { domain, format } = request.query()?;
    let shortener = &request.app().shortener;
    let link = shortener.link(&caller, which(request, &domain)).await?;
    Qr::new(&caller.base.short_url(&shortener.site(), &link))?.file(format.unwrap_or_default())
}
