//! Between a link and the values of its form.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::local_time;
use crate::error::{Error, Result, quoted};
use crate::links::input::{ChoicesInput, LinkInput};
use crate::model::link::Link;
use crate::model::link::edit::SeenLists;
use crate::model::link::key::{self, Key};
use crate::model::link::options::{Options, OptionsPatch, RedirectStatus};
use crate::model::link::target::Target;
use crate::model::site::Site;
use crate::secret;
use crate::teams::owners::OwnerInput;

/// The text of each control. That of a checkbox is empty unless it is ticked.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkForm {
    pub url: String,
    pub key: String,
    /// `None` on a server with one domain, where the form offers no choice.
    pub domain: Option<String>,
    /// A digest of each control as the page first showed it, and then of the target's parts.
    pub shown: String,
    /// The two lists as the page first showed them, if it showed a link.
    #[serde(skip_serializing)]
    pub shown_tags: Option<String>,
    #[serde(skip_serializing)]
    pub shown_aliases: Option<String>,
    /// The zone that the page showed its times in.
    #[serde(skip_serializing)]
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
    pub forward_path: String,
    pub fallback_url: String,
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
            rules: _,
            split: _,
            forward_path,
            ref fallback_url,
            ban: _,
            unknown: _,
        } = link.options;
        let aliases: Vec<_> = link.aliases().map(|alias| key::to_list(alias)).collect();
        let fallback_url = fallback_url.as_ref().map_or("", Target::as_str);
        let form = Self {
            url: link.typed_url().into(),
            key: link.key.to_string(),
            domain: Some(site.host(link.domain).unwrap_or_default().into()),
            shown: String::new(),
            shown_tags: Some(link.tags.join(", ")),
            shown_aliases: Some(aliases.join(", ")),
            tz: zone.iana_name().unwrap_or("UTC").into(),
            options: OptionFields {
                title: link.title.clone().unwrap_or_default(),
                tags: link.tags.join(", "),
                aliases: aliases.join(", "),
                redirect_status: redirect_status.code().to_string(),
                starts_at: local_time::write(starts_at, zone),
                expires_at: local_time::write(expires_at, zone),
                max_clicks: max_clicks.map(|most| most.to_string()).unwrap_or_default(),
                password: String::new(),
                no_password: String::new(),
                forward_query: ticked(forward_query),
                disabled: ticked(disabled),
                forward_path: ticked(forward_path),
                fallback_url: link.options.as_typed(fallback_url).into(),
            },
        };
        Ok(Self { shown: format!("{} {}", form.digests()?, form.target_digests()), ..form })
    }

    /// A form for a new link that is like `link`, but for its keys and its password.
    pub fn copy_of(link: &Link, site: &Site, zone: &TimeZone) -> Result<Self> {
        let Self { url, domain, tz, options, .. } = Self::of(link, site, zone)?;
        let disabled = if link.is_banned() { String::new() } else { options.disabled };
        let options = OptionFields { aliases: String::new(), disabled, ..options };
        Ok(Self { url, domain, tz, options, ..Self::default() })
    }

    /// The name and text of each control.
    fn controls(&self) -> Result<Vec<(String, String)>> {
        let values = serde_json::to_value(self).map_err(Error::internal)?;
        let values = values.as_object().into_iter().flatten().filter(|(name, _)| *name != "shown");
        let control =
            |(name, value): (&String, &Value)| Some((name.clone(), value.as_str()?.trim().into()));
        Ok(values.filter_map(control).collect())
    }

    fn digests(&self) -> Result<String> {
        let digests: Vec<_> =
            self.controls()?.iter().map(|(name, text)| digest(name, text)).collect();
        Ok(digests.join(" "))
    }

    /// Refuses to change a field that someone else has changed since the page was opened, but only
    /// once: the form then counts their value as seen. The two lists and the campaign are merged instead.
    pub fn check_against(&mut self, link: &Link, site: &Site) -> Result<()> {
        if self.shown.is_empty() {
            return Ok(());
        }
        let typed = self.controls()?;
        let controls = Self::of(link, site, &self.zone())?.controls()?;
        for (place, (name, current)) in controls.into_iter().enumerate() {
            let mine = typed.iter().find(|(other, _)| *other == name);
            let mine = mine.and_then(|(_, text)| self.changed(&name, text));
            let is_clash = mine.is_some_and(|mine| mine != current)
                && self.changed(&name, &current).is_some()
                && !["tags", "aliases"].contains(&name.as_str());
            if is_clash {
                self.count_as_shown(place, &digest(&name, &current));
                if name == "url"
                    && let Some(merged) = self.campaign_added_to(&current)
                {
                    self.url = merged;
                    continue;
                }
                let now = if current.is_empty() { "empty".into() } else { quoted(&current) };
                let detail = format!(
                    "Nothing is saved, because the link has changed since you opened this page. \
                     This field is now {now}. Save again to replace that with yours."
                );
                return Err(Error::conflict(detail).at(name));
            }
        }
        Ok(())
    }

    fn count_as_shown(&mut self, control: usize, new: &str) {
        let digests = self.shown.split(' ').enumerate();
        let digests = digests.map(|(place, old)| if place == control { new } else { old });
        self.shown = digests.collect::<Vec<_>>().join(" ");
    }

    fn zone(&self) -> TimeZone {
        local_time::zone(&self.tz)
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
            forward_path,
            fallback_url,
        } = &self.options;
        let status = self.number("redirect_status", redirect_status)?;
        let status =
            status.map(|code| code.map_or(Ok(RedirectStatus::default()), TryInto::try_into));
        let domain = self.domain.as_deref().and_then(|domain| self.changed("domain", domain));
        Ok(LinkInput {
            external_id: None,
            receipt: None,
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
            choices: ChoicesInput {
                fallback_url: self.changed("fallback_url", fallback_url).map(Into::into),
                ..ChoicesInput::default()
            },
            options: OptionsPatch {
                redirect_status: status.transpose()?,
                starts_at: self.time("starts_at", starts_at)?,
                expires_at: self.time("expires_at", expires_at)?,
                max_clicks: self.number("max_clicks", max_clicks)?,
                password_hash: None,
                forward_query: self.checkbox("forward_query", forward_query),
                disabled: self.checkbox("disabled", disabled),
                rules: None,
                split: None,
                forward_path: self.checkbox("forward_path", forward_path),
                fallback_url: None,
            },
            seen: SeenLists {
                tags: self.shown_tags.as_deref().map(|tags| items(tags).map(Into::into).collect()),
                aliases: self.shown_aliases.as_deref().map(|aliases| {
                    items(aliases)
                        .filter_map(|alias| Key::parse(&key::from_list(alias)).ok())
                        .collect()
                }),
                ..SeenLists::default()
            },
            owner: OwnerInput::default(),
            is_copy: false,
            restores: false,
        })
    }

    /// `None` if the control still has the text that the page showed.
    pub(super) fn changed<'a>(&self, name: &str, text: &'a str) -> Option<&'a str> {
        let text = text.trim();
        (!self.shown.contains(&digest(name, text))).then_some(text)
    }

    fn checkbox(&self, name: &str, text: &str) -> Option<bool> {
        self.changed(name, text).map(|text| !text.is_empty())
    }

    fn list(&self, name: &str, text: &str, read: fn(&str) -> String) -> Option<Vec<String>> {
        Some(items(self.changed(name, text)?).map(read).collect())
    }

    /// `None` if the control is unchanged, and `Some(None)` if it was emptied.
    fn number(&self, name: &'static str, text: &str) -> Result<Option<Option<i64>>> {
        let unreadable = |_| Error::invalid(name, "Enter a whole number.");
        Ok(match self.changed(name, text) {
            None => None,
            Some("") => Some(None),
            Some(text) => Some(Some(text.parse().map_err(unreadable)?)),
        })
    }

    fn time(&self, name: &'static str, text: &str) -> Result<Option<Option<Timestamp>>> {
        self.changed(name, text).map(|text| local_time::read(text, &self.zone(), name)).transpose()
    }
}

/// The parts of a text with commas between them.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// Short, since the form carries one for every control.
pub fn digest(name: &str, text: &str) -> String {
    secret::digest(format!("{name}={text}"))[..12].into()
}

fn ticked(is_on: bool) -> String {
    if is_on { "on".into() } else { String::new() }
}
