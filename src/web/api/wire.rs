//! A link as the API shows it.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::link::Link;
use crate::link::base::Base;
use crate::link::site::Site;

#[derive(Serialize, ToSchema)]
#[schema(as = Link)]
pub struct LinkJson<'a> {
    key: &'a str,
    short_url: String,
    url: &'a str,
    /// Null for the default domain.
    domain: Option<&'a str>,
    title: Option<&'a str>,
    tags: Vec<&'a str>,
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
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    deleted_at: Option<Timestamp>,
    /// By people, those from before an import included.
    clicks: i64,
    bots: i64,
}

impl<'a> LinkJson<'a> {
    pub fn new(link: &'a Link, base: &Base, site: &'a Site) -> Self {
        let rules = &link.rules;
        Self {
            key: &link.key,
            short_url: base.short_url(site, link),
            url: &link.url,
            domain: site.host(link.domain),
            title: link.title.as_deref(),
            tags: link.tags.iter().map(String::as_str).collect(),
            aliases: link.aliases().collect(),
            former_urls: base.former_urls(site, link),
            redirect_status: rules.redirect_status.code(),
            starts_at: rules.starts_at,
            expires_at: rules.expires_at,
            max_clicks: rules.max_clicks,
            has_password: rules.password_hash.is_some(),
            forward_query: rules.forward_query,
            disabled: rules.disabled,
            created_at: link.created_at,
            deleted_at: link.deleted_at,
            clicks: link.totals.clicks,
            bots: link.totals.bots,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct LinkList<'a> {
    pub links: Vec<LinkJson<'a>>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

impl<'a> LinkList<'a> {
    pub fn new(
        links: &'a [Link],
        next_cursor: Option<String>,
        base: &Base,
        site: &'a Site,
    ) -> Self {
        Self {
            links: links.iter().map(|link| LinkJson::new(link, base, site)).collect(),
            next_cursor,
        }
    }
}
