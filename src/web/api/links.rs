//! Reading and changing one link, and listing them.

use actix_web::http::StatusCode;
use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, delete, get, patch, post};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::link_fields::LinkFields;
use super::link_json::{LinkJson, LinkList, link_response, list_response};
use crate::access::Permission;
use crate::app::App;
use crate::error::{Code, Error, Result};
use crate::json_items::JsonItems;
use crate::links::read::LinkRef;
use crate::model::link::edit::Edit;
use crate::web::extract::json::JsonBody;
use crate::web::extract::query::QueryString;
use crate::web::extract::token::ApiUser;
use crate::web::list_query::ListQuery;
use crate::web::qr::{self, QrFormat, StyleInput};
use crate::web::streamed;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct KeyPath {
    /// Any of the link's keys, as one percent-encoded segment.
    key: String,
}

impl KeyPath {
    pub fn on<'a>(&'a self, domain: &'a Option<String>) -> LinkRef<'a> {
        LinkRef::Key { key: &self.key, domain: domain.as_deref() }
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DomainQuery {
    /// The key's domain; empty for the default one. Absent: the domain of this request.
    pub domain: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct DeleteQuery {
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
    format: Option<QrFormat>,
    /// Of the code, in hex. It has to be clearly darker than the background.
    #[param(example = "1d5fe0")]
    color: Option<String>,
    #[param(example = "ffffff")]
    background: Option<String>,
    /// The width in pixels. A PNG has about 1,024 if absent.
    #[param(minimum = 64, maximum = 2048)]
    size: Option<u32>,
    /// Puts the site's logo in the middle.
    logo: Option<bool>,
    /// One of the link's aliases, to draw in place of its key.
    alias: Option<String>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes what `link_history` writes")]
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

/// List and search your links
#[utoipa::path(tag = "links", params(ListQuery), responses(
    (status = 200, description = "One page. An admin sees everyone's links.", body = LinkList),
))]
#[get("/links")]
pub async fn list_links(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    QueryString(query): QueryString<ListQuery>,
) -> Result<HttpResponse> {
    let caller =
        app.teams.focus_caller(caller, Permission::ReadLinks, &query.team, &query.owner).await?;
    let filter = app.links.filter(&caller, query.filter()).await?;
    let page = app.links.list(&caller.actor, query.listing(filter.clone())?).await?;
    let total = match query.count {
        Some(true) => Some(app.links.count(&caller.actor, &filter).await?),
        Some(false) | None => None,
    };
    let next = page.next.map(|cursor| cursor.to_string());
    list_response(page.links, next, total, caller, app).await
}

/// Read a link
#[utoipa::path(tag = "links", params(KeyPath, DomainQuery), responses(
    (status = 200, description = "The link", body = LinkJson),
))]
#[get("/links/{key}")]
pub async fn get_link(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    path: Path<KeyPath>,
    QueryString(query): QueryString<DomainQuery>,
) -> Result<HttpResponse> {
    let link = app.links.get(&caller, path.on(&query.domain)).await?;
    if link.deleted_at.is_some() {
        let way_back = if link.is_purged() {
            "It was purged too"
        } else {
            "POST to its /restore to undo that"
        };
        return Err(Error::new(Code::Deleted, format!("This link is deleted. {way_back}.")));
    }
    link_response(&app, &caller, StatusCode::OK, &link).await
}

/// Change a link
#[utoipa::path(tag = "links", params(KeyPath, DomainQuery), request_body = LinkFields, responses(
    (status = 200, description = "The link as it now is", body = LinkJson),
))]
#[patch("/links/{key}")]
pub async fn update_link(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    path: Path<KeyPath>,
    QueryString(query): QueryString<DomainQuery>,
    JsonBody(fields): JsonBody<LinkFields>,
) -> Result<HttpResponse> {
    let link = app.links.get_editable(&caller, path.on(&query.domain)).await?;
    let link = app.links.update(&caller, &link, fields.into_input()?).await?;
    link_response(&app, &caller, StatusCode::OK, &link).await
}

/// Delete a link
///
/// Its keys answer 410 from then on, and never go to another link.
#[utoipa::path(tag = "links", params(KeyPath, DeleteQuery), responses(
    (status = 204, description = "Deleted"),
))]
#[delete("/links/{key}")]
pub async fn delete_link(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    path: Path<KeyPath>,
    QueryString(query): QueryString<DeleteQuery>,
) -> Result<HttpResponse> {
    let link = app.links.get_editable(&caller, path.on(&query.domain)).await?;
    let edit = if query.purge == Some(true) { Edit::Purge } else { Edit::Delete };
    app.links.edit(&caller.actor, &link, edit).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Undo a delete
#[utoipa::path(tag = "links", params(KeyPath, DomainQuery), responses(
    (status = 200, description = "The link, live again", body = LinkJson),
))]
#[post("/links/{key}/restore")]
pub async fn restore_link(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    path: Path<KeyPath>,
    QueryString(query): QueryString<DomainQuery>,
) -> Result<HttpResponse> {
    let link = app.links.get_editable(&caller, path.on(&query.domain)).await?;
    let link = app.links.edit(&caller.actor, &link, Edit::Restore).await?;
    link_response(&app, &caller, StatusCode::OK, &link).await
}

/// List a link's earlier targets
#[utoipa::path(tag = "links", params(KeyPath, DomainQuery), responses(
    (status = 200, description = "The last 1,000 at most", body = History),
))]
#[get("/links/{key}/history")]
pub async fn link_history(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    path: Path<KeyPath>,
    QueryString(query): QueryString<DomainQuery>,
) -> Result<HttpResponse> {
    let link = app.links.get(&caller, path.on(&query.domain)).await?;
    let mut past = app.links.past(&link);
    let write_part = async move |items: &mut JsonItems, text: &mut Vec<u8>| {
        let part = past.next_targets().await?;
        let earlier = part.items.into_iter().map(|past| EarlierTarget {
            url: past.target.to_string(),
            replaced_at: past.replaced_at,
        });
        items.append(text, earlier)?;
        Ok(part.is_last)
    };
    streamed::json_array(r#"{"history":["#, write_part, "]}".into()).await
}

/// Get a link's QR code
#[utoipa::path(tag = "links", params(KeyPath, QrQuery), responses(
    (status = 200, description = "SVG, or PNG if asked for", content(("image/svg+xml"), ("image/png"))),
))]
#[get("/links/{key}/qr")]
pub async fn link_qr(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    path: Path<KeyPath>,
    QueryString(query): QueryString<QrQuery>,
) -> Result<HttpResponse> {
    let link = app.links.get(&caller, path.on(&query.domain)).await?;
    let site = app.site.current();
    let style = StyleInput {
        color: query.color,
        background: query.background,
        size: query.size,
        logo: query.logo,
    };
    let key = link.key_or_alias(query.alias.as_deref())?;
    let short_url = caller.base.key_url(&site, link.domain, key);
    qr::download(short_url, key, query.format.unwrap_or_default(), style.check(&site.brand)?).await
}
