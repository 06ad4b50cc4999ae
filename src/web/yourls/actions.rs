//! The YOURLS actions, each as one call to a service and the fields that YOURLS would answer with.

use jiff::Timestamp;

use super::Params;
use super::answer::{Answer, Fields, Value};
use crate::error::{Code, Error, Result};
use crate::link::listing::Ranking;
use crate::link::target::Target;
use crate::link::{Link, key};
use crate::shortener::{self, Caller, Shortened, Which};
use crate::web::request::Request;

/// The release of YOURLS whose answers these follow. Clients compare it with ones they know.
const VERSION: &str = "1.10.0";
const DEFAULT_LIMIT: u32 = 10;

struct Call<'a> {
    request: &'a Request,
    caller: &'a Caller,
    params: &'a Params,
}

pub async fn run(request: &Request, caller: &Caller, params: &Params) -> Result<Answer> {
    let call = Call { request, caller, params };
    match params.get("action") {
        "shorturl" => call.shorten().await,
        "expand" => call.expand().await,
        "url-stats" => call.link_stats().await,
        "stats" => call.stats().await,
        "db-stats" => call.totals("db-stats", Fields::default()).await,
        "version" => {
            let fields = Fields::default().text("version", VERSION);
            Ok(Answer::success(fields.text("snowlink", env!("CARGO_PKG_VERSION")), VERSION))
        }
        _ => Err(Error::invalid(
            "action",
            "Unknown or missing action. Use shorturl, expand, url-stats, stats, db-stats or version.",
        )),
    }
}

impl Call<'_> {
    async fn shorten(&self) -> Result<Answer> {
        let given = |name| Some(self.params.get(name).trim()).filter(|text| !text.is_empty());
        let url = self.params.get("url");
        let fields = shortener::Fields {
            key: given("keyword").map(|key| Some(key.into())),
            // Clients pass on a page's title as they find it.
            title: given("title").map(|title| Some(title.replace(char::is_control, " "))),
            ..shortener::Fields::url(url)
        };
        let created = self.request.app().shortener.create(self.caller, fields).await;
        let Shortened { link, is_new } = match created {
            Err(error) if error.code == Code::InvalidUrl && self.is_short_link(url) => {
                let (message, none) = (format!("Error: {error}"), Fields::default());
                return Ok(Answer::failure(400, "error:noloop", &message, none, &message));
            }
            created => created?,
        };
        let (short_url, title) = (self.short_url(&link), title(&link));
        let stored = Fields::default()
            .text("keyword", &link.key)
            .text("url", &link.url)
            .text("title", title)
            .text("date", time(link.created_at))
            .text("ip", "");
        let fields = Fields::default().with("url", Value::Fields(stored));
        let fields = fields.text("title", title).text("shorturl", &short_url);
        if !is_new {
            let message =
                format!("{} already exists in database (short URL: {short_url})", link.url);
            return Ok(Answer::failure(400, "error:url", &message, fields, &short_url));
        }
        let message = format!("{} added to database", link.url);
        Ok(Answer::success(fields.text("status", "success").text("message", message), short_url))
    }

    fn is_short_link(&self, url: &str) -> bool {
        let (site, Caller { base, host, .. }) = (self.request.app().shortener.site(), self.caller);
        Target::parse(url, &[]).is_ok_and(|target| base.is_short_link(&site, host, target.url()))
    }

    async fn expand(&self) -> Result<Answer> {
        let (key, domain) = self.address()?;
        let shortener = &self.request.app().shortener;
        let domain = shortener.domain(self.caller, domain.as_deref())?;
        let link = shortener.expand(self.caller.actor, domain, &key).await?;
        let fields = Fields::default()
            .text("keyword", &key)
            .text("shorturl", self.caller.base.key_url(&shortener.site(), domain, &key))
            .text("longurl", &link.url)
            .text("title", title(&link))
            .text("message", "success");
        Ok(Answer::success(fields, link.url))
    }

    async fn link_stats(&self) -> Result<Answer> {
        let (key, domain) = self.address()?;
        let which = Which::Key { key: &key, domain: domain.as_deref() };
        let link = self.request.app().shortener.link(self.caller, which).await?;
        if link.deleted_at.is_some() {
            return Err(Error::not_found("This link was deleted."));
        }
        let fields = Fields::default().with("link", self.listed(&link)).text("message", "success");
        Ok(Answer::success(fields, link.totals.clicks.to_string()))
    }

    async fn stats(&self) -> Result<Answer> {
        let ranking = match self.params.get("filter") {
            "" | "top" => Ranking::MostClicks,
            "bottom" => Ranking::FewestClicks,
            "last" => Ranking::Newest,
            "rand" | "random" => Ranking::Random,
            _ => return Err(Error::invalid("filter", "filter is top, bottom, last or rand.")),
        };
        let number = |name: &'static str, absent| match self.params.get(name) {
            "" => Ok(absent),
            text => {
                text.parse().map_err(|_| Error::invalid(name, format!("{name} is a whole number.")))
            }
        };
        let (start, limit) = (number("start", 0)?, number("limit", DEFAULT_LIMIT)?);
        let links =
            self.request.app().shortener.ranked(self.caller.actor, ranking, start, limit).await?;
        let mut fields = Fields::default();
        if !links.is_empty() {
            let add =
                |all: Fields, (link, number)| all.with(format!("link_{number}"), self.listed(link));
            let listed = links.iter().zip(1..).fold(Fields::default(), add);
            fields = fields.with("links", Value::Fields(listed));
        }
        self.totals("stats", fields).await
    }

    async fn totals(&self, name: &'static str, fields: Fields) -> Result<Answer> {
        let (links, clicks) = self.request.app().clicks.totals(self.caller.actor).await?;
        let totals = Fields::default().with("total_links", Value::Number(links));
        let totals = totals.with("total_clicks", Value::Number(clicks));
        let fields = fields.with(name, Value::Fields(totals)).text("message", "success");
        Ok(Answer::success(fields, format!("{links} links, {clicks} clicks")))
    }

    /// The key in `shorturl`, and its domain if it is a whole URL.
    fn address(&self) -> Result<(String, Option<String>)> {
        let text = self.params.get("shorturl").trim();
        let Some(url) = url::Url::parse(text).ok().filter(url::Url::has_host) else {
            return Ok((text.into(), None));
        };
        let site = self.request.app().shortener.site();
        let is_ours = self.caller.base.is_short_link(&site, &self.caller.host, &url);
        let key = self.caller.base.strip(url.path()).filter(|_| is_ours).and_then(key::from_path);
        let key = key.ok_or(Error::not_found("That is not a short URL of this server."))?;
        let domain = site.host(site.keys_of(url.authority())).unwrap_or_default();
        Ok((key.into(), Some(domain.into())))
    }

    fn short_url(&self, link: &Link) -> String {
        self.caller.base.short_url(&self.request.app().shortener.site(), link)
    }

    /// No address is ever stored, so `ip` is empty.
    fn listed(&self, link: &Link) -> Value {
        let fields = Fields::default()
            .text("shorturl", self.short_url(link))
            .text("url", &link.url)
            .text("title", title(link))
            .text("timestamp", time(link.created_at))
            .text("ip", "");
        Value::Fields(fields.with("clicks", Value::Number(link.totals.clicks)))
    }
}

fn title(link: &Link) -> &str {
    link.title.as_deref().unwrap_or_default()
}

fn time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S").to_string()
}
