//! Sources: the one name for all the hosts and apps that a big site sends visitors from.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::model::host;

/// Each host stands for its subdomains too, and the longest that fits wins. An Android app sends its
/// package name as the host. `*` is a country's ending, such as `de` or `co.uk`.
const SOURCES: &[(&str, &[&str])] = &[
    ("Instagram", &["instagram.com", "com.instagram.android"]),
    ("Facebook", &["facebook.com", "fb.com", "fb.me", "com.facebook.katana", "com.facebook.lite"]),
    ("Messenger", &["messenger.com", "com.facebook.orca"]),
    ("Threads", &["threads.net", "threads.com", "com.instagram.barcelona"]),
    ("WhatsApp", &["whatsapp.com", "wa.me", "l.wl.co", "com.whatsapp"]),
    ("X", &["x.com", "t.co", "twitter.com", "com.twitter.android"]),
    ("Bluesky", &["bsky.app", "xyz.blueskyweb.app"]),
    ("LinkedIn", &["linkedin.com", "lnkd.in", "com.linkedin.android"]),
    ("YouTube", &["youtube.com", "youtu.be", "com.google.android.youtube"]),
    ("TikTok", &["tiktok.com", "com.zhiliaoapp.musically"]),
    ("Reddit", &["reddit.com", "redd.it", "com.reddit.frontpage"]),
    ("Pinterest", &["pinterest.*", "pin.it", "com.pinterest"]),
    ("Snapchat", &["snapchat.com", "com.snapchat.android"]),
    ("Telegram", &["telegram.org", "t.me", "org.telegram.messenger", "org.telegram.messenger.web"]),
    ("Discord", &["discord.com", "discordapp.com", "com.discord"]),
    ("Slack", &["slack.com", "slack-redir.net", "com.slack"]),
    ("Teams", &["teams.microsoft.com", "teams.cdn.office.net", "com.microsoft.teams"]),
    ("VK", &["vk.com", "vk.ru", "com.vkontakte.android"]),
    ("Hacker News", &["news.ycombinator.com"]),
    ("ChatGPT", &["chatgpt.com", "chat.openai.com", "com.openai.chatgpt"]),
    ("Gmail", &["mail.google.com", "com.google.android.gm"]),
    (
        "Outlook",
        &[
            "outlook.com",
            "outlook.live.com",
            "outlook.office.com",
            "outlook.office365.com",
            "com.microsoft.office.outlook",
        ],
    ),
    ("Yahoo Mail", &["mail.yahoo.*", "com.yahoo.mobile.client.android.mail"]),
    ("Proton Mail", &["mail.proton.me", "ch.protonmail.android"]),
    ("Google", &["google.*", "com.google.android.googlequicksearchbox"]),
    ("Google Docs", &["docs.google.com", "drive.google.com"]),
    ("Google News", &["news.google.com"]),
    ("Bing", &["bing.com"]),
    ("DuckDuckGo", &["duckduckgo.com"]),
    ("Yahoo", &["yahoo.*"]),
    ("Yandex", &["yandex.*", "ya.ru"]),
    ("Baidu", &["baidu.com"]),
    ("Naver", &["naver.com"]),
    ("Ecosia", &["ecosia.org"]),
    ("Brave Search", &["search.brave.com"]),
];

/// The source of a referrer's host. Any other host is its own.
pub fn of(referrer: &str) -> &str {
    static BY_HOST: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let mut by_host = HashMap::default();
        for &(name, hosts) in SOURCES {
            by_host.extend(hosts.iter().map(|host| (stem(host), name)));
        }
        by_host
    });
    let find = |host| BY_HOST.get(host).or_else(|| BY_HOST.get(without_ending(host)?));
    host::with_parents(referrer).find_map(find).map_or(referrer, |name| name)
}

/// A known source's name as it is spelt here.
pub fn named(typed: &str) -> Option<&'static str> {
    SOURCES.iter().map(|(name, _)| *name).find(|name| name.eq_ignore_ascii_case(typed))
}

/// Substrings to search for: every host of `source` contains one of them.
pub fn marks(source: &str) -> Vec<&str> {
    match SOURCES.iter().find(|(name, _)| *name == source) {
        Some((_, hosts)) => hosts.iter().map(|host| stem(host)).collect(),
        None => vec![source],
    }
}

fn stem(host: &str) -> &str {
    host.trim_end_matches('*')
}

/// `google.` for `google.com`, `google.de` and `google.co.uk`.
fn without_ending(host: &str) -> Option<&str> {
    let (mut start, ending) = host.rsplit_once('.')?;
    if ending.len() == 2 {
        start = start.strip_suffix(".co").or(start.strip_suffix(".com")).unwrap_or(start);
    } else if ending != "com" {
        return None;
    }
    host.get(..=start.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_and_apps_of_one_site_are_one_source() {
        for (source, hosts) in [
            ("Instagram", "instagram.com l.instagram.com com.instagram.android"),
            ("Facebook", "m.facebook.com lm.facebook.com"),
            ("Google", "google.com google.de google.co.uk google.com.au images.google.fr"),
            ("Gmail", "mail.google.com com.google.android.gm"),
            ("Yahoo Mail", "mail.yahoo.com de.mail.yahoo.com mail.yahoo.co.jp"),
            ("Yahoo", "r.search.yahoo.com"),
        ] {
            for host in hosts.split(' ') {
                assert_eq!(of(host), source, "{host}");
                assert!(marks(source).iter().any(|mark| host.contains(mark)), "{host}");
            }
        }
        for own in ["direct", "notinstagram.com", "instagram.com.example", "google.example.de", ""]
        {
            assert_eq!(of(own), own);
        }
    }
}
