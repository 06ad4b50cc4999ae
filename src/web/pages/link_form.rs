//! Between a link and the values of its form.

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

use crate::clicks::parse_zone;
use crate::error::{Error, Result};
use crate::link::site::{DomainId, Site};
use crate::link::{Link, key};
use crate::secret;
use crate::shortener::{Caller, Fields};
use crate::web::body::Form;

/// The fields that the home page folds away.
pub const OPTIONS: [&str; 9] = [
    "title",
    "tags",
    "aliases",
    "starts_at",
    "expires_at",
    "max_clicks",
    "password",
    "forward_query",
    "disabled",
];

/// A form that shows `link`, with times in `zone`.
pub fn filled(link: &Link, site: &Site, zone: &TimeZone) -> Form {
    let rules = &link.rules;
    let local = |time: Option<Timestamp>| {
        let text =
            time.map(|time| zone.to_datetime(time).strftime("%Y-%m-%dT%H:%M:%S").to_string());
        // Browsers leave zero seconds out, and an untouched field has to come back the same.
        text.map(|text| text.strip_suffix(":00").unwrap_or(&text).to_owned()).unwrap_or_default()
    };
    let ticked = |on| if on { "on" } else { "" };
    let form = Form::default()
        .with("url", &link.url)
        .with("key", &link.key)
        .with("domain", site.host(link.domain).unwrap_or_default())
        .with("title", link.title.as_deref().unwrap_or_default())
        .with("tags", link.tags.join(", "))
        .with("aliases", link.aliases().map(key::to_list).collect::<Vec<_>>().join(", "))
        .with("redirect_status", rules.redirect_status.code())
        .with("starts_at", local(rules.starts_at))
        .with("expires_at", local(rules.expires_at))
        .with("max_clicks", rules.max_clicks.map(|most| most.to_string()).unwrap_or_default())
        .with("forward_query", ticked(rules.forward_query))
        .with("disabled", ticked(rules.disabled));
    let marks: Vec<_> = form.pairs().map(|(name, value)| mark(name, value.trim())).collect();
    form.with("shown", marks.join(" "))
}

/// Stands for a field as the page showed it.
fn mark(name: &str, value: &str) -> String {
    secret::digest(&format!("{name}={value}"))[..12].into()
}

/// The fields that the user changed. The others are not sent, so a page that has been open for a
/// while undoes nobody else's edit, and nothing is rounded or judged again.
pub fn changes(form: &Form) -> Result<Fields> {
    let zone = parse_zone(form.get("tz")).unwrap_or(TimeZone::UTC);
    let text = |name| {
        let value = form.get(name).trim();
        (!form.get("shown").contains(&mark(name, value)))
            .then(|| Some(value.to_owned()).filter(|value| !value.is_empty()))
    };
    let flag = |name| text(name).map(|value| Some(value.is_some()));
    let list = |name, read: fn(&str) -> String| {
        let items = |list: String| {
            list.split(',').map(str::trim).filter(|item| !item.is_empty()).map(read).collect()
        };
        text(name).map(|value| value.map(items))
    };
    fn parsed<T>(
        given: Option<Option<String>>,
        parse: impl Fn(&str) -> Option<T>,
        refusal: Error,
    ) -> Result<Option<Option<T>>> {
        given.map(|value| value.map(|text| parse(&text).ok_or(refusal)).transpose()).transpose()
    }
    let number = |name| {
        parsed(text(name), |text| text.parse().ok(), Error::invalid(name, "Enter a whole number."))
    };
    let time = |name| {
        let exact = |text: &str| {
            Some(zone.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok()?.to_string())
        };
        parsed(
            text(name),
            exact,
            Error::invalid(name, "Enter a date and time like 2027-03-04T10:20."),
        )
    };
    Ok(Fields {
        url: text("url"),
        key: text("key"),
        domain: form.all("domain").next().and_then(|_| text("domain")),
        title: text("title"),
        tags: list("tags", str::to_owned),
        aliases: list("aliases", key::from_list),
        redirect_status: number("redirect_status")?,
        starts_at: time("starts_at")?,
        expires_at: time("expires_at")?,
        max_clicks: number("max_clicks")?,
        password: match form.get("password") {
            "" => form.has("no_password").then_some(None),
            password => Some(Some(password.into())),
        },
        forward_query: flag("forward_query"),
        disabled: flag("disabled"),
    })
}

/// The value and label of each domain that a link can be put on. Empty if there is no choice.
pub fn domain_choices(site: &Site, caller: &Caller) -> Vec<(String, String)> {
    let own = site.domains().into_iter().filter(|domain| domain.keys() != DomainId::DEFAULT);
    let mut choices: Vec<_> =
        own.map(|domain| (domain.settings.host.clone(), domain.settings.host.clone())).collect();
    if !choices.is_empty() {
        choices.insert(0, (String::new(), caller.base.authority.clone()));
    }
    choices
}
