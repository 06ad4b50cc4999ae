//! Links as the API writes them: one, or a list.

use std::borrow::Cow;

use actix_web::HttpResponse;
use actix_web::http::StatusCode;
use actix_web::web::Data;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::choices::{self, RuleFields, RuleJson, VariantFields};
use crate::app::App;
use crate::caller::Caller;
use crate::error::Result;
use crate::json_items::JsonItems;
use crate::links::stream::LinkStream;
use crate::model::base::Base;
use crate::model::link::Link;
use crate::model::link::choice::Variant;
use crate::model::link::key::Key;
use crate::model::link::options::Options;
use crate::model::owner::OwnerNames;
use crate::model::site::Site;
use crate::web::{reply, streamed};

#[derive(Serialize, ToSchema)]
#[schema(as = Link)]
pub struct LinkJson<'a> {
    key: &'a str,
    short_url: String,
    url: Cow<'a, str>,
    /// Null for the default domain.
    domain: Option<&'a str>,
    title: Option<&'a str>,
    tags: Vec<&'a str>,
    external_id: Option<&'a str>,
    aliases: Vec<&'a str>,
    /// Short URLs that still work on the domains it was moved from.
    former_urls: Vec<String>,
    redirect_status: u16,
    #[schema(value_type = Option<String>, format = DateTime)]
    starts_at: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    expires_at: Option<Timestamp>,
    max_clicks: Option<i64>,
    /// Whether visitors need a password.
    has_password: bool,
    forward_query: bool,
    disabled: bool,
    #[schema(value_type = Vec<RuleFields>)]
    rules: Vec<RuleJson<'a>>,
    #[schema(value_type = Vec<VariantFields>)]
    split: Vec<Variant<Cow<'a, str>>>,
    forward_path: bool,
    fallback_url: Option<Cow<'a, str>>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    deleted_at: Option<Timestamp>,
    /// By people, those from before an import included.
    clicks: i64,
    bots: i64,
    /// The team that owns it, if one does.
    team: Option<&'a str>,
    /// The user who owns it. Null for a team's link, and for an anonymous one.
    owner: Option<&'a str>,
    /// The user who made it, if one did.
    created_by: Option<&'a str>,
    /// An admin's ban. A visit gets 410 `banned`, and only an admin can change the link.
    ban: Option<BanJson<'a>>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Ban)]
struct BanJson<'a> {
    reason: &'a str,
    #[schema(value_type = String, format = DateTime)]
    at: Timestamp,
}

impl<'a> LinkJson<'a> {
    pub fn new(link: &'a Link, base: &Base, site: &'a Site, names: &'a OwnerNames) -> Self {
        let Options {
            redirect_status,
            starts_at,
            expires_at,
            max_clicks,
            ref password_hash,
            forward_query,
            disabled,
            rules: _,
            split: _,
            forward_path,
            ref fallback_url,
            ref ban,
            unknown: _,
        } = link.options;
        Self {
            key: &link.key,
            short_url: base.short_url(site, link),
            url: link.typed_url(),
            domain: site.host(link.domain),
            title: link.title.as_deref(),
            tags: link.tags.iter().map(String::as_str).collect(),
            external_id: link.external_id.as_deref(),
            aliases: link.aliases().map(Key::as_str).collect(),
            former_urls: base.former_urls(site, link),
            redirect_status: redirect_status.code(),
            starts_at,
            expires_at,
            max_clicks,
            has_password: password_hash.is_some(),
            forward_query,
            disabled,
            rules: choices::rules_json(&link.options),
            split: choices::split_json(&link.options),
            forward_path,
            fallback_url: fallback_url.as_ref().map(|url| link.options.as_typed(url.as_str())),
            created_at: link.created_at,
            deleted_at: link.deleted_at,
            clicks: link.totals.clicks,
            bots: link.totals.bots,
            team: names.team(link.owner),
            owner: names.user(link.owner),
            created_by: names.maker(link.maker),
            ban: ban.as_ref().map(|ban| BanJson { reason: &ban.reason, at: ban.at }),
        }
    }
}

pub async fn link_response(
    app: &App,
    caller: &Caller,
    status: StatusCode,
    link: &Link,
) -> Result<HttpResponse> {
    let names = app.teams.names_in(&caller.actor, [link]).await?;
    Ok(reply::private(status).json(LinkJson::new(link, &caller.base, &app.site.peek(), &names)))
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes what `list_response` writes")]
pub struct LinkList<'a> {
    links: Vec<LinkJson<'a>>,
    /// Null on the last page.
    next_cursor: Option<String>,
    /// Only with `count=true`.
    #[schema(nullable = false)]
    total: Option<usize>,
}

pub async fn list_response(
    mut links: LinkStream,
    next_cursor: Option<String>,
    total: Option<usize>,
    caller: Caller,
    app: Data<App>,
) -> Result<HttpResponse> {
    let total = total.map(|total| format!(r#","total":{total}"#)).unwrap_or_default();
    let closing = format!(r#"],"next_cursor":{}{total}}}"#, serde_json::Value::from(next_cursor));
    let write_part = async move |items: &mut JsonItems, text: &mut Vec<u8>| {
        let part = links.next().await?;
        let names = app.teams.names_in(&caller.actor, &part.items).await?;
        let site = app.site.current();
        items.append(
            text,
            part.items.iter().map(|link| LinkJson::new(link, &caller.base, &site, &names)),
        )?;
        Ok(part.is_last)
    };
    streamed::json_array(r#"{"links":["#, write_part, closing).await
}
