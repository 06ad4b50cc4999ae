//! The names of a person's browser, system and device.
//!
//! These names are stored with the counts, so changing one splits its line in every report. Links'
//! rules hold them too.

use std::collections::BTreeSet;

use woothee::parser::WootheeResult;

pub const OTHER: &str = "other";
pub const UNKNOWN: &str = "unknown";
pub const DEVICES: [&str; 6] = ["phone", "tablet", "desktop", "tv", OTHER, UNKNOWN];

/// Apps and browsers that `woothee` takes for the engine that they are built on, by their mark in a
/// user agent. The first match wins, so an app comes before the browser that it embeds.
const BROWSERS: &[(&str, &str)] = &[
    ("instagram", "Instagram"),
    ("fban/", "Facebook"),
    ("fbav/", "Facebook"),
    (" barcelona ", "Threads"),
    ("musical_ly", "TikTok"),
    ("bytedancewebview", "TikTok"),
    ("linkedinapp", "LinkedIn"),
    ("snapchat", "Snapchat"),
    ("pinterest", "Pinterest"),
    ("twitter", "X"),
    ("micromessenger", "WeChat"),
    (" line/", "LINE"),
    ("telegram-android", "Telegram"),
    ("kakaotalk", "KakaoTalk"),
    ("naver(", "Naver"),
    ("zalo", "Zalo"),
    ("__weibo__", "Weibo"),
    (" qq/", "QQ"),
    ("baiduboxapp", "Baidu"),
    ("baidubrowser", "Baidu"),
    (" gsa/", "Google Search App"),
    ("samsungbrowser", "Samsung Internet"),
    ("duckduckgo", "DuckDuckGo"),
    (" ddg/", "DuckDuckGo"),
    ("ecosia", "Ecosia"),
    ("edga/", "Edge"),
    ("edgios/", "Edge"),
    ("coc_coc_browser", "Coc Coc"),
    ("heytapbrowser", "HeyTap Browser"),
    ("oppobrowser", "HeyTap Browser"),
    ("huaweibrowser", "Huawei Browser"),
    ("miuibrowser", "Mi Browser"),
    ("mzbrowser", "Meizu Browser"),
    (" phx/", "Phoenix"),
    ("qqbrowser", "QQ Browser"),
    (" quark/", "Quark"),
    (" silk/", "Silk"),
    ("sogoumobilebrowser", "Sogou"),
    (" metasr ", "Sogou"),
    ("ucbrowser", "UC Browser"),
    ("ucweb", "UC Browser"),
    ("vivobrowser", "vivo Browser"),
    (" whale/", "Whale"),
    ("yabrowser", "Yandex Browser"),
    ("yandexsearch", "Yandex Browser"),
    ("yasearchbrowser", "Yandex Browser"),
    (" opios/", "Opera"),
    (" opr/", "Opera"),
    (" opt/", "Opera"),
    (" opx/", "Opera"),
];

/// Systems that `woothee` takes for Linux, or does not know.
const SYSTEMS: &[(&str, &str)] = &[
    // Android televisions misspell it, so that sites do not send their pages for phones.
    ("andr0id", "Android"),
    ("kaios", "KaiOS"),
    ("openharmony", "HarmonyOS"),
    ("tizen", "Tizen"),
    ("vidaa", "VIDAA"),
    ("web0s", "webOS"),
    ("webos", "webOS"),
];

/// Marks of televisions and their boxes, beside the word "TV".
const TELEVISIONS: &[&str] = &[
    "; aft", // Amazon's Fire TV models
    "andr0id",
    "androidtv",
    "appletv",
    "bravia",
    "chromecast",
    "crkey",
    "googletv",
    "hbbtv",
    "mibox",
    "mitv",
    "nettv",
    "roku",
    "smarttv",
    "tvbox",
    "web0s",
];

/// What `woothee` calls iOS and macOS.
const APPLE_NAMES: [&str; 4] = ["iPhone", "iPad", "iPod", "Mac OSX"];

const CONSOLES: &[&str] = &["nintendo", "playstation", "; xbox"];

/// Every name that a system can get, the usual ones first.
pub fn systems() -> Vec<&'static str> {
    let is_renamed = |name: &&str| name.starts_with("Windows") || APPLE_NAMES.contains(name);
    let rare = woothee_names(&["os", "full"]).filter(|name| !is_renamed(name));
    all_names(&["iOS", "Android", "Windows", "macOS", "Linux", "ChromeOS"], SYSTEMS, rare)
}

/// Every name that a browser can get, the usual ones first.
pub fn browsers() -> Vec<&'static str> {
    let rare = woothee_names(&["browser", "full"]).filter(|name| *name != "SamsungBrowser");
    let rare = rare.chain(["Android Browser"]);
    all_names(&["Chrome", "Safari", "Firefox", "Edge"], BROWSERS, rare)
}

fn woothee_names(kinds: &[&str]) -> impl Iterator<Item = &'static str> {
    let entries = woothee::dataset::DATASET.values();
    let wanted =
        entries.filter(|entry| kinds.contains(&entry.browser_type) && entry.category != "crawler");
    wanted.map(|entry| entry.name)
}

fn all_names(
    usual: &[&'static str],
    marked: &[(&str, &'static str)],
    rare: impl Iterator<Item = &'static str>,
) -> Vec<&'static str> {
    let mut others: BTreeSet<_> = marked.iter().map(|(_, name)| *name).chain(rare).collect();
    others.retain(|name| !usual.contains(name));
    usual.iter().copied().chain(others).chain([UNKNOWN]).collect()
}

/// A user agent in lower case, and what `woothee` made of it.
pub struct ParsedAgent<'a> {
    pub lower: &'a str,
    pub parsed: WootheeResult<'a>,
}

impl ParsedAgent<'_> {
    pub fn browser(&self, system: &str) -> &'static str {
        if let Some(name) = self.first_match(BROWSERS) {
            return name;
        }
        // Every WebKit browser says "Safari", which itself runs on neither of these.
        match (self.parsed.name, self.parsed.os) {
            ("Safari", _) if system == "Android" => "Android Browser",
            ("Safari", "Linux") => UNKNOWN,
            (name, _) => woothee_name(name),
        }
    }

    pub fn system(&self) -> &'static str {
        self.first_match(SYSTEMS).unwrap_or_else(|| match self.parsed.os {
            os if os.starts_with("Windows") => "Windows",
            "iPhone" | "iPad" | "iPod" | "iOS" => "iOS",
            "Mac OSX" => "macOS",
            os => woothee_name(os),
        })
    }

    pub fn device(&self, system: &str) -> &'static str {
        if self.has_any(CONSOLES) {
            return OTHER;
        }
        if self.is_television() {
            return "tv";
        }
        let says_mobile = self.lower.contains("mobile");
        let is_tablet = self.has_any(&["ipad", "tablet"]) || (system == "Android" && !says_mobile);
        match self.parsed.category {
            "smartphone" | "mobilephone" if is_tablet => "tablet",
            "smartphone" | "mobilephone" => "phone",
            "appliance" => OTHER,
            // `woothee` takes a phone with a system that it does not know for a Linux PC.
            _ if says_mobile && !matches!(system, "Windows" | "macOS" | "ChromeOS") => "phone",
            "pc" => "desktop",
            _ => UNKNOWN,
        }
    }

    fn is_television(&self) -> bool {
        let mut words = self.lower.split(|c: char| !c.is_ascii_alphanumeric());
        // Phones with a tuner have "TV" in their model's name too.
        let says_tv = words.any(|word| word == "tv" || word == "dtv") && !self.has_any(&["mobile"]);
        says_tv || self.has_any(TELEVISIONS)
    }

    fn has_any(&self, marks: &[&str]) -> bool {
        marks.iter().any(|mark| self.lower.contains(mark))
    }

    fn first_match(&self, names: &[(&str, &'static str)]) -> Option<&'static str> {
        names.iter().find(|(mark, _)| self.lower.contains(mark)).map(|(_, name)| *name)
    }
}

/// The same name from `woothee`'s own table, where it outlives the user agent.
fn woothee_name(name: &str) -> &'static str {
    let mut names = woothee::dataset::DATASET.values().map(|entry| entry.name);
    names.find(|known| *known == name).unwrap_or(UNKNOWN)
}
