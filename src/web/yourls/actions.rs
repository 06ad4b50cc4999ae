//! The YOURLS actions, each as one call to a service and the fields that YOURLS would answer with.

use jiff::Timestamp;
use strum::EnumString;

use super::answer::{Answer, Fields, Value};
use super::params::Params;
use crate::app::App;
use crate::caller::Caller;
use crate::error::{Code, Error, Result};
use crate::links::create::Shortened;
use crate::links::input::LinkInput;
use crate::links::read::LinkRef;
use crate::model::link::target::Target;
use crate::model::link::{Link, label};
use crate::model::listing::Ranking;

/// The release of YOURLS whose answers these follow. Clients compare it with ones they know.
const VERSION: &str = "1.10.0";
const DEFAULT_LIMIT: u32 = 10;

#[derive(EnumString)]
#[strum(serialize_all = "kebab-case")]
enum Action {
    Shorturl,
    Expand,
    UrlStats,
    Stats,
    DbStats,
    Version,
}

struct Call<'a> {
    app: &'a App,
    caller: &'a Caller,
    params: &'a Params,
}

pub async fn run(app: &App, caller: &Caller, params: &Params) -> Result<Answer> {
    let call = Call { app, caller, params };
    match params.get("action").parse() {
        Ok(Action::Shorturl) => call.shorten().await,
        Ok(Action::Expand) => call.expand().await,
        Ok(Action::UrlStats) => call.link_stats().await,
        Ok(Action::Stats) => call.stats().await,
        Ok(Action::DbStats) => call.totals("db-stats", Fields::default()).await,
        Ok(Action::Version) => {
            let fields = Fields::default().text("version", VERSION);
            Ok(Answer::success(fields.text("snowlink", env!("CARGO_PKG_VERSION")), VERSION))
        }
        Err(_) => Err(Error::invalid(
            "action",
            "Unknown or missing action. Use shorturl, expand, url-stats, stats, db-stats or version.",
        )),
    }
}

impl Call<'_> {
    async fn shorten(&self) -> Result<Answer> {
        let given = |name| Some(self.params.get(name).trim()).filter(|text| !text.is_empty());
        let url = self.params.get("url");
        let input = LinkInput {
            key: given("keyword").map(|key| Some(key.into())),
            title: given("title").map(label::usable_title),
            ..LinkInput::url(url)
        };
        let created = self.app.links.create(self.caller, input).await;
        let Shortened { link, is_new } = match created {
            Err(error) if error.code == Code::InvalidUrl && self.is_short_link(url) => {
                let message = format!("Error: {error}");
                return Ok(Answer::failure(
                    400,
                    "error:noloop",
                    &message,
                    Fields::default(),
                    &message,
                ));
            }
            created => created?,
        };
        let short_url = self.short_url(&link);
        let title = title(&link);
        let stored = Fields::default()
            .text("keyword", &link.key)
            .text("url", link.url())
            .text("title", title)
            .text("date", time(link.created_at))
            .text("ip", "");
        let fields = Fields::default().with("url", Value::Fields(stored));
        let fields = fields.text("title", title).text("shorturl", &short_url);
        if !is_new {
            let message =
                format!("{} already exists in database (short URL: {short_url})", link.url());
            return Ok(Answer::failure(400, "error:url", &message, fields, &short_url));
        }
        let message = format!("{} added to database", link.url());
        Ok(Answer::success(fields.text("status", "success").text("message", message), short_url))
    }

    fn is_short_link(&self, url: &str) -> bool {
        let site = self.app.site.peek();
        Target::parse(url, &[]).is_ok_and(|target| self.caller.is_short_link(&site, &target))
    }

    async fn expand(&self) -> Result<Answer> {
        let (key, domain) = self.address()?;
        let site = self.app.site.current();
        let domain = self.caller.domain(&site, domain.as_deref())?;
        let link = self.app.links.expand(&self.caller.actor, domain, &key).await?;
        let fields = Fields::default()
            .text("keyword", &key)
            .text("shorturl", self.caller.base.key_url(&site, domain, &key))
            .text("longurl", &link.url)
            .text("title", link.title.unwrap_or_default())
            .text("message", "success");
        Ok(Answer::success(fields, link.url))
    }

    async fn link_stats(&self) -> Result<Answer> {
        let (key, domain) = self.address()?;
        let wanted = LinkRef::Key { key: &key, domain: domain.as_deref() };
        let link = self.app.links.get(self.caller, wanted).await?;
        if link.deleted_at.is_some() {
            return Err(Error::not_found("This link was deleted."));
        }
        let fields = Fields::default().with("link", self.listed(&link)).text("message", "success");
        Ok(Answer::success(fields, link.totals.clicks.to_string()))
    }

    async fn stats(&self) -> Result<Answer> {
        let ranking = match self.params.get("filter") {
            "bottom" => Ranking::FewestClicks,
            "last" => Ranking::Newest,
            "rand" | "random" => Ranking::Random,
            // YOURLS takes any other filter for `top`.
            _ => Ranking::MostClicks,
        };
        let start = self.params.number("start")?.unwrap_or(0);
        let limit = self.params.number("limit")?.unwrap_or(DEFAULT_LIMIT);
        let links = self.app.links.ranked(&self.caller.actor, ranking, start, limit).await?;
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
        let (links, clicks) = self.app.clicks.totals(&self.caller.actor).await?;
        let totals = Fields::default().with("total_links", Value::Number(links));
        let totals = totals.with("total_clicks", Value::Number(clicks));
        let fields = fields.with(name, Value::Fields(totals)).text("message", "success");
        Ok(Answer::success(fields, format!("{links} links, {clicks} clicks")))
    }

    /// The key in `shorturl`, and its domain if it is a whole URL.
    fn address(&self) -> Result<(String, Option<String>)> {
        let text = self.params.get("shorturl").trim();
        if !url::Url::parse(text).is_ok_and(|url| url.has_host()) {
            return Ok((text.into(), None));
        }
        let site = self.app.site.peek();
        let address = self.caller.address_in(&site, text);
        let address = address.ok_or(Error::not_found("That is not a short URL of this server."))?;
        Ok((address.key.into(), Some(site.host(address.domain).unwrap_or_default().into())))
    }

    fn short_url(&self, link: &Link) -> String {
        self.caller.base.short_url(&self.app.site.peek(), link)
    }

    /// No address is ever stored, so `ip` is empty.
    fn listed(&self, link: &Link) -> Value {
        let fields = Fields::default()
            .text("shorturl", self.short_url(link))
            .text("url", link.url())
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
