//! People and bots, told apart by user agent, and people's browser, system and device.
//!
//! `woothee` names browsers and the well-known crawlers. Most bots are not well known, and give
//! themselves away by a word, or by naming no browser engine. Which words and engines those are is
//! known from the `iscrawl` crate (Apache-2.0). It is not called, because its cache can give one
//! user agent the verdict on another, and cannot be turned off.

use std::hash::BuildHasher;

use quick_cache::sync::Cache;

use crate::model::clicks::{OTHER, UNKNOWN};

/// Verdicts remembered, by a hash of the user agent.
const VERDICTS: usize = 8192;
/// Only so much of a user agent is read, so that a long one costs no more than a usual one.
const JUDGED_BYTES: usize = 480;

/// What bots call themselves, and the web or mail address that they leave for their hosts.
const BOT_WORDS: [&str; 11] = [
    "@", "bot", "checker", "crawl", "feed", "fetch", "http", "monitor", "preview", "ptst", "spider",
];

/// Every browser that people use names one of these.
const ENGINES: [&str; 12] = [
    "gecko",
    "icab",
    "konqueror",
    "links",
    "lynx",
    "mosaic",
    "msie",
    "netfront",
    "netsurf",
    "opera",
    "trident",
    "webkit",
];

/// Programs that drive a real browser engine and carry none of the usual words for a bot.
const AUTOMATED: [&str; 8] = [
    "headless",
    "phantomjs",
    "lighthouse",
    "googleimageproxy",
    "google-",
    "-google",
    "ms-office",
    "powershell",
];

/// Makers whose phones' names hold "bot".
const NOT_BOTS: [&str; 2] = ["cubot", "abbott"];

/// Apps and browsers that `woothee` takes for the engine that they are built on.
const BROWSERS: [(&str, &str); 16] = [
    ("instagram", "Instagram"),
    ("fban/", "Facebook"),
    ("fbav/", "Facebook"),
    ("musical_ly", "TikTok"),
    ("bytedancewebview", "TikTok"),
    ("linkedinapp", "LinkedIn"),
    ("snapchat", "Snapchat"),
    ("pinterest", "Pinterest"),
    ("twitter", "X"),
    ("micromessenger", "WeChat"),
    (" line/", "LINE"),
    ("telegram-android", "Telegram"),
    ("samsungbrowser", "Samsung Internet"),
    ("duckduckgo", "DuckDuckGo"),
    ("edga/", "Edge"),
    ("edgios/", "Edge"),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Agent {
    Bot,
    Person { browser: &'static str, system: &'static str, device: &'static str },
}

impl Agent {
    /// Someone who pressed a button, whatever their user agent says.
    pub fn as_person(self) -> Self {
        match self {
            Self::Bot => Self::Person { browser: UNKNOWN, system: UNKNOWN, device: UNKNOWN },
            person => person,
        }
    }
}

pub struct Agents {
    hasher: foldhash::quality::RandomState,
    verdicts: Cache<u64, Agent>,
}

impl Agents {
    pub fn new() -> Self {
        Self { hasher: Default::default(), verdicts: Cache::new(VERDICTS) }
    }

    pub fn classify(&self, user_agent: &[u8]) -> Agent {
        let user_agent = user_agent.get(..JUDGED_BYTES).unwrap_or(user_agent);
        let hash = self.hasher.hash_one(user_agent);
        self.verdicts.get(&hash).unwrap_or_else(|| {
            let verdict = judge(&String::from_utf8_lossy(user_agent));
            self.verdicts.insert(hash, verdict);
            verdict
        })
    }
}

fn judge(user_agent: &str) -> Agent {
    let lower = user_agent.to_ascii_lowercase();
    let has = |word: &str| lower.contains(word);
    let without_makers = NOT_BOTS.iter().fold(lower.clone(), |text, maker| text.replace(maker, ""));
    let has_bot_word = BOT_WORDS.iter().any(|word| without_makers.contains(word));
    if has_bot_word || AUTOMATED.into_iter().any(has) || !ENGINES.into_iter().any(has) {
        return Agent::Bot;
    }

    let parsed = woothee::parser::Parser::new().parse(user_agent).unwrap_or_default();
    let app = BROWSERS.into_iter().find(|(mark, _)| has(mark)).map(|(_, name)| name);
    if parsed.category == "crawler" && !NOT_BOTS.into_iter().any(has) {
        return Agent::Bot;
    }
    let known = |name: &str| {
        let mut names = woothee::dataset::DATASET.values().map(|entry| entry.name);
        names.find(|known| *known == name)
    };
    let system = match parsed.os {
        os if os.starts_with("Windows") => "Windows",
        "iPhone" | "iPad" | "iPod" | "iOS" => "iOS",
        "Mac OSX" => "macOS",
        os => known(os).unwrap_or(UNKNOWN),
    };
    let is_tablet = has("ipad") || has("tablet") || (system == "Android" && !has("mobile"));
    let device = match parsed.category {
        "pc" => "desktop",
        "smartphone" | "mobilephone" if is_tablet => "tablet",
        "smartphone" | "mobilephone" => "phone",
        "appliance" => OTHER,
        _ => UNKNOWN,
    };
    Agent::Person { browser: app.or_else(|| known(parsed.name)).unwrap_or(UNKNOWN), system, device }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) \
        AppleWebKit/605.1.15 (KHTML, like Gecko)";
    const BLINK: &str = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0.0.0";

    fn classify(user_agent: &str) -> Agent {
        Agents::new().classify(user_agent.as_bytes())
    }

    #[test]
    fn crawlers_libraries_and_link_previews_are_bots() {
        for bot in [
            "",
            "curl/8.5.0",
            "python-requests/2.32.3",
            "Go-http-client/2.0",
            "okhttp/4.12.0",
            "node",
            "Mozilla/5.0 (Windows NT 10.0; Microsoft Windows 10.0.19045; en-US) PowerShell/7.4.2",
            "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
            "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)",
            "WhatsApp/2.23.20.0 A",
            "TelegramBot (like TwitterBot)",
            "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
            "facebookexternalhit/1.1",
            "Mastodon/4.3.0 (http.rb/5.2.0; +https://social.example/)",
            "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_11_1) AppleWebKit/601.2.4 (KHTML, like Gecko) \
             Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
            "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
            "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 HeadlessChrome/126.0.0.0 Safari/537.36",
        ] {
            assert_eq!(classify(bot), Agent::Bot, "{bot}");
        }
    }

    #[test]
    fn browsers_and_in_app_browsers_are_people() {
        let android =
            |model, end| format!("Mozilla/5.0 (Linux; Android 14; {model}) {BLINK} {end}");
        let windows = format!("Mozilla/5.0 (Windows NT 10.0; Win64; x64) {BLINK} Safari/537.36");
        let cases = [
            (windows.clone(), ["Chrome", "Windows", "desktop"]),
            (format!("{windows} Edg/126.0.0.0"), ["Edge", "Windows", "desktop"]),
            (
                "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0".into(),
                ["Firefox", "Linux", "desktop"],
            ),
            (
                format!("{IPHONE} Version/17.5 Mobile/15E148 Safari/604.1"),
                ["Safari", "iOS", "phone"],
            ),
            (format!("{IPHONE} Mobile/15E148 Instagram 339.0.3"), ["Instagram", "iOS", "phone"]),
            (
                format!("{IPHONE} Mobile/15E148 [FBAN/FBIOS;FBAV/470.0]"),
                ["Facebook", "iOS", "phone"],
            ),
            (format!("{IPHONE} Mobile/15E148 Twitter for iPhone/10.48"), ["X", "iOS", "phone"]),
            (android("CUBOT P80", "Mobile Safari/537.36"), ["Chrome", "Android", "phone"]),
            (android("SM-X710", "Safari/537.36"), ["Chrome", "Android", "tablet"]),
            (
                android("K", "Mobile Safari/537.36 Telegram-Android/11.1"),
                ["Telegram", "Android", "phone"],
            ),
        ];
        for (user_agent, [browser, system, device]) in cases {
            assert_eq!(
                classify(&user_agent),
                Agent::Person { browser, system, device },
                "{user_agent}"
            );
        }
    }

    #[test]
    fn user_agents_that_differ_only_in_the_middle_get_their_own_verdicts() {
        let agents = Agents::new();
        let verdict = |word| agents.classify(format!("{IPHONE} {word} Safari/604.1").as_bytes());
        assert_ne!(verdict("Mobile"), Agent::Bot);
        assert_eq!(verdict("Spider"), Agent::Bot);
    }
}
