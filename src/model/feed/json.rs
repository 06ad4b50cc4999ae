//! An event as JSON. The feed and webhooks give the same.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::{EventType, FeedEvent};
use crate::model::base::Base;
use crate::model::event::{Author, EXPIRY, FieldChange, START};
use crate::model::link::trail;
use crate::model::site::Site;

#[derive(Serialize)]
pub struct EventJson<'a> {
    id: String,
    r#type: EventType,
    at: Timestamp,
    actor: Option<&'a str>,
    data: Data<'a>,
}

#[derive(Serialize)]
struct Data<'a> {
    key: &'a str,
    domain: Option<&'a str>,
    short_url: String,
    url: Option<&'a str>,
    external_id: Option<&'a str>,
    team: Option<&'a str>,
    owner: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    clicks: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<BTreeMap<String, Change<'a>>>,
}

#[derive(Serialize)]
struct Change<'a> {
    old: Option<&'a str>,
    new: Option<&'a str>,
}

impl FeedEvent {
    pub fn json<'a>(&'a self, base: &Base, site: &'a Site) -> EventJson<'a> {
        let team = self.owner.as_ref().filter(|owner| owner.is_team);
        let user = self.owner.as_ref().filter(|owner| !owner.is_team);
        let is_edit = matches!(self.event_type, EventType::Updated | EventType::Restored);
        EventJson {
            id: self.cursor.to_string(),
            r#type: self.event_type,
            at: self.at,
            actor: match &self.author {
                Author::User { name, .. } => Some(name),
                Author::Anonymous | Author::CommandLine | Author::SingleSignOn => None,
            },
            data: Data {
                key: &self.address.key,
                domain: site.host(self.address.domain),
                short_url: base.key_url(site, self.address.domain, &self.address.key),
                url: self.link.url.as_deref(),
                external_id: self.link.external_id.as_deref(),
                team: team.map(|team| team.name.as_str()),
                owner: user.map(|user| user.name.as_str()),
                clicks: self.clicks,
                changes: is_edit.then(|| self.changes.iter().map(change).collect()),
            },
        }
    }
}

fn change(change: &FieldChange) -> (String, Change<'_>) {
    let old = non_empty(&change.old);
    let new = non_empty(&change.new);
    (api_name(&change.field), Change { old, new })
}

fn non_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

/// The API's name for a field that `link::trail` has stored as `label`.
fn api_name(label: &str) -> String {
    let name = match label {
        trail::TARGET => "url",
        START => "starts_at",
        EXPIRY => "expires_at",
        trail::CLICK_CAP => "max_clicks",
        trail::FORWARDS_QUERY => "forward_query",
        trail::FORWARDS_PATHS => "forward_path",
        trail::FALLBACK => "fallback_url",
        trail::BAN_REASON => "ban",
        _ if label.starts_with("Rule") => "rules",
        _ => label,
    };
    name.to_lowercase().replace(' ', "_")
}
