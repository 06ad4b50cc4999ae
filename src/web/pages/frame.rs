//! What every page has around its own content, and how pages write times and numbers.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use percent_encoding::percent_decode_str;

use super::session;
use crate::clicks::parse_zone;
use crate::link::user::User;
use crate::web::assets;
use crate::web::request::Request;

/// What `?done=` may announce. The text is ours, so a crafted link cannot put words on a page.
const NOTICES: [(&str, &str); 17] = [
    ("welcome", "You are the admin of this server. Welcome."),
    ("saved", "Saved."),
    ("added", "Added."),
    ("removed", "Removed."),
    ("all-tag", "The selected links have the tag."),
    ("all-untag", "The tag is removed from the selected links."),
    ("all-disable", "The selected links are disabled."),
    ("all-enable", "The selected links are enabled."),
    ("all-delete", "The selected links are deleted. You can restore them under Deleted."),
    ("all-restore", "The selected links are restored."),
    ("deleted", "Deleted. Visitors now see that the link is gone; you can restore it."),
    ("restored", "Restored. The link works again."),
    ("purged", "Purged. Only the key is left, and it stays taken."),
    ("reverted", "The link leads to its earlier target again."),
    ("revoked", "The token is revoked."),
    ("password", "The password is changed, and other sessions are ended."),
    ("logged-out", "You are logged out."),
];

pub struct Frame<'a> {
    /// The sub-path that every address on the page starts with.
    pub root: &'a str,
    pub user: Option<&'a User>,
    pub csrf: String,
    pub zone: TimeZone,
    /// The entry of the navigation that the page belongs to. Empty for a visitor's pages, which
    /// have no navigation and set no cookie.
    pub section: &'static str,
    pub notice: Option<&'static str>,
}

impl<'a> Frame<'a> {
    pub fn new(request: &'a Request, section: &'static str) -> Self {
        let done =
            request.http.query_string().split('&').find_map(|pair| pair.strip_prefix("done="));
        let notice = NOTICES.iter().find(|(name, _)| Some(*name) == done && !section.is_empty());
        Self {
            root: request.root(),
            user: request.viewer.get().map(|user| &**user),
            csrf: session::csrf_token(request),
            zone: viewers_zone(request),
            section,
            notice: notice.map(|(_, text)| *text),
        }
    }

    pub fn is_admin(&self) -> bool {
        self.user.is_some_and(|user| user.admin)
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

/// The zone that the page's script reported.
pub fn viewers_zone(request: &Request) -> TimeZone {
    let cookie = request.http.cookie("snowlink_zone");
    cookie.and_then(|zone| parse_zone(zone.value()).ok()).unwrap_or(TimeZone::UTC)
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
