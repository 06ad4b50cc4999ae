//! Between a link and the values of its form.

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use serde::{Deserialize, Serialize};

use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::links::input::LinkInput;
use crate::model::link::options::{Options, OptionsPatch, RedirectStatus};
use crate::model::link::{Link, key};
use crate::model::site::{DomainId, Site};
use crate::model::time::parse_zone;
use crate::secret;

/// The text of each control. A ticked checkbox has some, and any other has none.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkForm {
    pub url: String,
    pub key: String,
    /// `None` on a server with one domain, where the form offers no choice.
    pub domain: Option<String>,
    /// A digest of each control as the page first showed it.
    pub shown: String,
    /// The zone that the page showed its times in.
    pub tz: String,
    #[serde(flatten)]
    pub options: OptionFields,
}

/// The controls in `parts/link_options.html`, which the home page folds away.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OptionFields {
    pub title: String,
    pub tags: String,
    pub aliases: String,
    pub redirect_status: String,
    pub starts_at: String,
    pub expires_at: String,
    pub max_clicks: String,
    pub password: String,
    pub no_password: String,
    pub forward_query: String,
    pub disabled: String,
}

impl OptionFields {
    /// The redirect status is a menu, which always has a value.
    pub fn are_blank(&self) -> bool {
        *self == Self { redirect_status: self.redirect_status.clone(), ..Self::default() }
    }
}

impl LinkForm {
    /// A form that shows `link`, with times in `zone`.
    pub fn of(link: &Link, site: &Site, zone: &TimeZone) -> Result<Self> {
        let Options {
            redirect_status,
            starts_at,
            expires_at,
            max_clicks,
            password_hash: _,
            forward_query,
            disabled,
            unknown: _,
        } = link.options;
        let aliases: Vec<_> = link.aliases().map(|alias| key::to_list(alias)).collect();
        let form = Self {
            url: link.url().into(),
            key: link.key.to_string(),
            domain: Some(site.host(link.domain).unwrap_or_default().into()),
            shown: String::new(),
            tz: String::new(),
            options: OptionFields {
                title: link.title.clone().unwrap_or_default(),
                tags: link.tags.join(", "),
                aliases: aliases.join(", "),
                redirect_status: redirect_status.code().to_string(),
                starts_at: local_time(starts_at, zone),
                expires_at: local_time(expires_at, zone),
                max_clicks: max_clicks.map(|most| most.to_string()).unwrap_or_default(),
                password: String::new(),
                no_password: String::new(),
                forward_query: ticked(forward_query),
                disabled: ticked(disabled),
            },
        };
        Ok(Self { shown: form.digests()?, ..form })
    }

    fn digests(&self) -> Result<String> {
        let values = serde_json::to_value(self).map_err(Error::internal)?;
        let values = values.as_object().into_iter().flatten();
        let digests = values.filter_map(|(name, value)| Some(digest(name, value.as_str()?.trim())));
        Ok(digests.collect::<Vec<_>>().join(" "))
    }

    /// The fields that the user changed. The others are left out, so a page that has been open
    /// for a while undoes nobody else's edit, and nothing is rounded or judged again.
    pub fn changes(&self) -> Result<LinkInput> {
        let OptionFields {
            title,
            tags,
            aliases,
            redirect_status,
            starts_at,
            expires_at,
            max_clicks,
            password,
            no_password,
            forward_query,
            disabled,
        } = &self.options;
        let status = self.number("redirect_status", redirect_status)?;
        let status =
            status.map(|code| code.map_or(Ok(RedirectStatus::default()), TryInto::try_into));
        let domain = self.domain.as_deref().and_then(|domain| self.changed("domain", domain));
        Ok(LinkInput {
            url: self.changed("url", &self.url).map(Into::into),
            key: self.changed("key", &self.key).map(|key| (!key.is_empty()).then(|| key.into())),
            domain: domain.map(Into::into),
            title: self.changed("title", title).map(Into::into),
            tags: self.list("tags", tags, str::to_owned),
            aliases: self.list("aliases", aliases, key::from_list),
            password: match password.as_str() {
                "" if no_password.is_empty() => None,
                "" => Some(None),
                password => Some(Some(password.into())),
            },
            options: OptionsPatch {
                redirect_status: status.transpose()?,
                starts_at: self.time("starts_at", starts_at)?,
                expires_at: self.time("expires_at", expires_at)?,
                max_clicks: self.number("max_clicks", max_clicks)?,
                password_hash: None,
                forward_query: self.checkbox("forward_query", forward_query),
                disabled: self.checkbox("disabled", disabled),
            },
        })
    }

    /// `None` if the control still has the text that the page showed.
    fn changed<'a>(&self, name: &str, text: &'a str) -> Option<&'a str> {
        let text = text.trim();
        (!self.shown.contains(&digest(name, text))).then_some(text)
    }

    fn checkbox(&self, name: &str, text: &str) -> Option<bool> {
        self.changed(name, text).map(|text| !text.is_empty())
    }

    fn list(&self, name: &str, text: &str, read: fn(&str) -> String) -> Option<Vec<String>> {
        let items = self.changed(name, text)?.split(',').map(str::trim);
        Some(items.filter(|item| !item.is_empty()).map(read).collect())
    }

    fn number(&self, name: &'static str, text: &str) -> Result<Option<Option<i64>>> {
        self.parsed(name, text, "Enter a whole number.", |text| text.parse().ok())
    }

    fn time(&self, name: &'static str, text: &str) -> Result<Option<Option<Timestamp>>> {
        let zone = parse_zone(&self.tz).unwrap_or(TimeZone::UTC);
        self.parsed(name, text, "Enter a date and time like 2027-03-04T10:20.", |text| {
            zone.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok()
        })
    }

    /// `None` if the control is unchanged, and `Some(None)` if it was emptied.
    fn parsed<T>(
        &self,
        name: &'static str,
        text: &str,
        advice: &'static str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<Option<T>>> {
        Ok(match self.changed(name, text) {
            None => None,
            Some("") => Some(None),
            Some(text) => Some(Some(parse(text).ok_or(Error::invalid(name, advice))?)),
        })
    }
}

/// Short, since the form carries one for every control.
fn digest(name: &str, text: &str) -> String {
    secret::digest(&format!("{name}={text}"))[..12].into()
}

fn ticked(is_on: bool) -> String {
    if is_on { "on".into() } else { String::new() }
}

fn local_time(time: Option<Timestamp>, zone: &TimeZone) -> String {
    let Some(time) = time else { return String::new() };
    let text = zone.to_datetime(time).strftime("%Y-%m-%dT%H:%M:%S").to_string();
    // Browsers leave zero seconds out, and an untouched field has to come back the same.
    text.strip_suffix(":00").unwrap_or(&text).to_owned()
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
