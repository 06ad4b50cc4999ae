//! Whether a user agent is a program's.
//!
//! Most bots are not well known, and give themselves away by a word, by an address for their hosts
//! to write to, or by naming no browser engine. Some of these words and engines come from the
//! `iscrawl` crate (Apache-2.0). It is not called, because its cache can give one user agent the
//! verdict on another, and cannot be turned off.

/// What bots say that they do. "bot" itself needs more care: see `says_bot`.
const BOT_WORDS: &[&str] = &[
    "checker",
    "crawl",
    "favicon",
    "feed",
    "fetch",
    "http",
    "inspector",
    "monitor",
    "preview",
    "spider",
    "synthetic",
    "uptime",
    // An AI assistant that opens a page for its user is named like `Vendor-User/1.0`.
    "-user/",
    // A browser closes the bracket after "like Gecko". Bots put their name into it.
    "like gecko;",
];

/// Programs that drive a real browser engine and carry none of the words above.
const AUTOMATED: &[&str] =
    &["-google", "google-", "googleimageproxy", "headless", "ms-office", "phantomjs", "powershell"];

/// Uptime and speed monitors that only add their name to a browser's user agent.
const MONITORS: &[&str] = &[
    "catchpoint",
    "checkly",
    "cloudflare",
    "datadog",
    "gtmetrix",
    "lighthouse",
    "newrelic",
    "pingdom",
    "ptst",
    "site24x7",
    "statuscake",
    "thousandeyes",
    "uptrends",
];

/// Every browser that people use names one of these engines or platforms.
const ENGINES: &[&str] = &[
    "gecko",
    "webkit",
    "hbbtv",
    "icab",
    "konqueror",
    "links",
    "lynx",
    "midp",
    "mosaic",
    "msie",
    "netfront",
    "netsurf",
    "opera",
    "trident",
    "ucweb",
];

/// Endings that make a dotted name a site's. Not all endings do, since apps send `com.maker.app`.
const SITE_ENDINGS: &[&str] = &["ai", "com", "io", "net", "org"];

/// `lower` is the user agent in lower case.
pub fn is_bot(lower: &str) -> bool {
    let has_any = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    !has_any(ENGINES)
        || has_any(BOT_WORDS)
        || has_any(AUTOMATED)
        || has_any(MONITORS)
        || says_bot(lower)
        || has_mail_address(lower)
        || names_a_site(lower)
}

/// Whether a word ends in "bot". Inside a word it is chance, and Cubot makes phones.
fn says_bot(lower: &str) -> bool {
    lower.match_indices("bot").any(|(at, bot)| {
        let before = &lower[..at];
        let after = lower[at + bot.len()..].trim_start_matches('s');
        !before.ends_with("cu") && !after.starts_with(char::is_alphabetic)
    })
}

/// An `@` alone is no address: apps write `android@120.0.1`, and locales `th_TH@calendar=buddhist`.
fn has_mail_address(lower: &str) -> bool {
    lower.split('@').skip(1).any(|after| {
        let host = after.split(|c| !is_host_character(c)).next().unwrap_or_default();
        ending(host).is_some()
    })
}

fn names_a_site(lower: &str) -> bool {
    let mut endings = lower.split(|c| !is_host_character(c)).filter_map(ending);
    endings.any(|ending| SITE_ENDINGS.contains(&ending))
}

fn is_host_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '.'
}

/// The letters after the last dot, if `name` has the shape of a host's name.
fn ending(name: &str) -> Option<&str> {
    let (start, ending) = name.trim_end_matches('.').rsplit_once('.')?;
    let is_word = ending.len() >= 2 && ending.bytes().all(|byte| byte.is_ascii_alphabetic());
    (is_word && !start.is_empty()).then_some(ending)
}
