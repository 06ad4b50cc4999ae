//! What every page has around its own content, and how pages write times and numbers.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use percent_encoding::percent_decode_str;
use strum::EnumMessage;

use super::notice::Notice;
use crate::access::{Actor, Permission};
use crate::model::account::User;
use crate::web::assets;
use crate::web::extract::session::Viewer;

pub struct Frame {
    /// The sub-path that every address on the page starts with.
    pub root: String,
    pub user: Option<Arc<User>>,
    actor: Actor,
    /// Empty without a login.
    pub csrf: String,
    pub zone: TimeZone,
    /// The entry of the navigation that the page belongs to, if any.
    pub section: &'static str,
    pub notice: Option<&'static str>,
}

impl Frame {
    pub fn new(viewer: &Viewer, section: &'static str) -> Self {
        let notice =
            Notice::in_query(viewer.request.query_string()).filter(|_| !section.is_empty());
        Self {
            root: viewer.caller.base.path.clone(),
            user: viewer.session.as_ref().map(|session| Arc::clone(&session.user)),
            actor: viewer.actor(),
            csrf: viewer.csrf_token().unwrap_or_default(),
            zone: viewer.zone(),
            section,
            notice: notice.and_then(|notice| notice.get_message()),
        }
    }

    /// For the pages of someone who follows a link, which have no navigation and set no cookie.
    pub fn for_visitor(root: &str) -> Self {
        Self {
            root: root.into(),
            user: None,
            actor: Actor::ANONYMOUS,
            csrf: String::new(),
            zone: TimeZone::UTC,
            section: "",
            notice: None,
        }
    }

    pub fn manages_users(&self) -> bool {
        self.actor.may(Permission::ManageUsers)
    }

    pub fn manages_site(&self) -> bool {
        self.actor.may(Permission::ManageSite)
    }

    pub fn sees_all_links(&self) -> bool {
        self.actor.may(Permission::ReachAllLinks)
    }

    /// The style sheet, the script and the icon.
    pub fn assets(&self) -> [String; 3] {
        [&assets::STYLE, &assets::SCRIPT, &assets::ICON]
            .map(|asset| format!("{}/-/assets/{}", self.root, asset.name))
    }

    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    pub fn date(&self, time: &Timestamp) -> String {
        self.zone.to_datetime(*time).strftime("%-d %b %Y").to_string()
    }

    pub fn time(&self, time: &Timestamp) -> String {
        self.zone.to_datetime(*time).strftime("%-d %b %Y, %H:%M").to_string()
    }

    pub fn number(&self, number: &i64) -> String {
        grouped(*number)
    }

    /// A short URL as people read it: no scheme and no escapes.
    pub fn readable(&self, short_url: &str) -> String {
        let rest = short_url.split_once("://").map_or(short_url, |(_, rest)| rest);
        percent_decode_str(rest).decode_utf8_lossy().into_owned()
    }
}

/// 1234567 as 1,234,567.
pub fn grouped(number: i64) -> String {
    let mut text = number.to_string();
    for place in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn digits_are_grouped_in_threes() {
        assert_eq!(
            [0, 999, 1000, 123_456, 1_234_567].map(super::grouped),
            ["0", "999", "1,000", "123,456", "1,234,567"]
        );
    }
}
