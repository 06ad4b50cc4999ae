//! The tester: where a link would send a made-up visitor. It counts no click.

use jiff::Timestamp;
use serde::Deserialize;

use crate::error::{Error, Result, quoted};
use crate::model::agent::Agent;
use crate::model::country::Country;
use crate::model::link::Link;
use crate::model::link::attribute::Attribute;
use crate::model::link::cached::CachedLink;
use crate::model::link::choice::Choice;
use crate::model::site::Site;
use crate::model::visit::{self, Decision};
use crate::model::visitor::Visitor;
use crate::web::pages::link_form::local_time;

const fn person(device: &'static str, system: &'static str, browser: &'static str) -> Agent {
    Agent::Person { browser, system, device }
}

/// Each with its usual browser.
pub const DEVICES: [(&str, Agent); 10] = [
    ("iPhone", person("phone", "iOS", "Safari")),
    ("iPad", person("tablet", "iOS", "Safari")),
    ("Android phone", person("phone", "Android", "Chrome")),
    ("Android tablet", person("tablet", "Android", "Chrome")),
    ("Windows PC", person("desktop", "Windows", "Chrome")),
    ("Mac", person("desktop", "macOS", "Safari")),
    ("Linux PC", person("desktop", "Linux", "Firefox")),
    ("Chromebook", person("desktop", "ChromeOS", "Chrome")),
    ("TV", person("tv", "Tizen", "Samsung Internet")),
    ("Bot", Agent::Bot),
];

/// The text of each control. Without a device, nothing is tested.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TestQuery {
    pub test_device: String,
    pub test_browser: String,
    pub test_country: String,
    pub test_language: String,
    pub test_time: String,
    pub test_query: String,
    pub test_path: String,
    pub tz: String,
}

pub struct Outcome {
    /// The place of the rule that takes the visit.
    pub rule: Option<usize>,
    pub text: String,
    pub url: Option<String>,
}

impl TestQuery {
    pub fn run(&self, link: &Link, site: &Site) -> Result<Outcome> {
        let zone = local_time::zone(&self.tz);
        let time = local_time::read(&self.test_time, &zone, "test_time")?;
        let visitor = Visitor {
            query: self.test_query.trim().trim_start_matches('?'),
            rest: self.test_path.trim().trim_start_matches('/'),
            agent: self.agent()?,
            country: Country::parse(self.test_country.as_bytes()),
            language: self.language()?.map(Into::into),
            bucket: None,
            gave_password: true,
            used_click: true,
            found_used_up: link.options.is_used_up(link.totals.uses),
        };
        let cached = CachedLink::of(link);
        let decision = visit::decide(&cached, site, &visitor, time.unwrap_or_else(Timestamp::now));
        Ok(outcome(link, decision))
    }

    fn agent(&self) -> Result<Agent> {
        let Some(&(_, agent)) = DEVICES.iter().find(|(name, _)| *name == self.test_device) else {
            let detail = format!("{} is not in the list.", quoted(&self.test_device));
            return Err(Error::invalid("test_device", detail));
        };
        Ok(match (agent, Attribute::Browser.name_of(&self.test_browser)) {
            (Agent::Person { device, system, .. }, Some(browser)) => {
                person(device, system, browser)
            }
            _ => agent,
        })
    }

    fn language(&self) -> Result<Option<&str>> {
        let language = self.test_language.trim();
        if language.is_empty() {
            return Ok(None);
        }
        Attribute::Language.check(language).map_err(|error| error.at("test_language"))?;
        Ok(Some(language))
    }
}

fn outcome(link: &Link, decision: Decision<'_>) -> Outcome {
    let nowhere = |text| Outcome { rule: None, text, url: None };
    match decision {
        Decision::Redirect(redirect) => {
            let url = Some(redirect.to.into());
            match redirect.choice {
                Choice::Rule(place) => Outcome {
                    rule: Some(place),
                    text: format!("Rule {} takes it.", place + 1),
                    url,
                },
                _ if link.options.split.is_empty() => Outcome {
                    url,
                    ..nowhere("No rule takes it, so it goes to the link's target.".into())
                },
                _ => nowhere("No rule takes it, so the split decides.".into()),
            }
        }
        Decision::Fallback { to, why } => {
            let text = format!("The link sends it to the fallback, because {}.", why.reason());
            Outcome { url: Some(to.into()), ..nowhere(text) }
        }
        Decision::Closed(why) => {
            nowhere(format!("The link turns it away, because {}.", why.reason()))
        }
        Decision::Gate(_) => nowhere("It stops at the link's password or click cap.".into()),
    }
}
