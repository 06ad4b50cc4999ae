//! Slips in typing or pasting a target that still make a valid URL, though one that leads nowhere.
//!
//! Only new targets are judged here. One that a link has or had is kept as it is.

use std::net::Ipv4Addr;

use super::target::{Target, refuse, starts_with_host, unwrapped};
use crate::error::{Result, quoted};

/// Query parameters that carry a sentence, which may well have a URL in it.
const TEXT_PARAMETERS: [&str; 13] = [
    "body",
    "description",
    "details",
    "message",
    "msg",
    "prompt",
    "q",
    "query",
    "quote",
    "status",
    "subject",
    "text",
    "title",
];

/// Refuses `typed` with its likely cause. `parsed` is what it gave, if it gave a target.
pub fn check(typed: &str, parsed: Option<&Target>) -> Result<()> {
    let typed = unwrapped(typed);
    if let Some(second) = second_url(typed) {
        return refuse(format!(
            "That looks like two URLs, the second being {}. Send one. If it is one, write its \
             spaces as %20.",
            quoted(second)
        ));
    }
    if let Some(start) = doubled_start(typed) {
        return refuse(format!(
            "The URL starts twice, perhaps from pasting. Remove the first {}.",
            quoted(start)
        ));
    }
    let Some(target) = parsed.filter(|target| has_web_scheme(target.as_str())) else {
        return Ok(());
    };
    let host = target.host().unwrap_or_default();
    match host.parse() {
        Ok(address) => check_address(typed, address),
        Err(_) if host.starts_with('[') => Ok(()),
        Err(_) => check_host_name(host),
    }
}

fn strip_prefix_in_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// What follows `http:` or `https:` and their slashes.
fn after_web_scheme(text: &str) -> Option<&str> {
    let rest =
        ["https:", "http:"].iter().find_map(|start| strip_prefix_in_any_case(text, start))?;
    Some(rest.trim_start_matches('/'))
}

fn has_web_scheme(text: &str) -> bool {
    after_web_scheme(text).is_some()
}

/// What stands before the real start of the URL: the first `https://` of `https://https://a.example`.
fn doubled_start(typed: &str) -> Option<&str> {
    for scheme in ["mailto:", "tel:", "sms:"] {
        if let Some(rest) = strip_prefix_in_any_case(typed, scheme) {
            return strip_prefix_in_any_case(rest, scheme).map(|_| scheme);
        }
    }
    let rest = after_web_scheme(typed)?;
    let (first_half, second_half) = typed.split_at_checked(typed.len() / 2).unwrap_or((typed, ""));
    if first_half == second_half {
        return Some(first_half);
    }

    // The second scheme is read as the host, or as the end of it.
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let name = authority.trim_end_matches(':');
    let has_colon = name.len() < authority.len();
    let lower = name.to_ascii_lowercase();
    let before_scheme = match lower.strip_suffix("https").or_else(|| lower.strip_suffix("http")) {
        Some(before) if has_colon && !path.is_empty() => before.len(),
        Some("") if path.starts_with("//") => 0,
        _ if has_colon && path.starts_with("//") && !name.contains(['.', ']']) => 0,
        _ => return None,
    };
    typed.get(..typed.len() - rest.len() + before_scheme)
}

/// A URL that follows the first one after a space.
fn second_url(typed: &str) -> Option<&str> {
    // A line break is refused as such by the parser.
    let is_space = |c: char| c.is_whitespace() && !c.is_control();
    let (first, rest) = typed.split_once(is_space)?;
    let is_url = first.contains(':') || starts_with_host(first);
    if !is_url || ends_in_text_parameter(first) {
        return None;
    }
    let words = rest.split(is_space).map(|word| word.trim_start_matches(['<', '(', '"', '\'']));
    let words: Vec<_> = words.filter(|word| word.contains(char::is_alphanumeric)).collect();
    match words[..] {
        [only] if has_web_scheme(only) || only.starts_with("www.") => Some(only),
        // Several words in a query are a sentence, unless they go straight on with a URL.
        [next, ..] if first.contains('?') => has_web_scheme(next).then_some(next),
        _ if rest.contains('?') => {
            let query_start = words.iter().position(|word| word.contains('?'))?;
            words[..=query_start].iter().copied().find(|word| has_web_scheme(word))
        }
        _ => words.into_iter().find(|word| has_web_scheme(word)),
    }
}

fn ends_in_text_parameter(url: &str) -> bool {
    let Some((_, parameters)) = url.split_once(['?', '#']) else { return false };
    let last = parameters.rsplit('&').next().unwrap_or_default();
    let Some((name, _)) = last.split_once('=') else { return false };
    // A text fragment is written `#:~:text=`.
    let name = name.rsplit([':', '?']).next().unwrap_or_default();
    TEXT_PARAMETERS.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Browsers read any number as an IPv4 address: `12:30` is port 30 of 0.0.0.12.
fn check_address(typed: &str, address: Ipv4Addr) -> Result<()> {
    let after_scheme = after_web_scheme(typed);
    let host = after_scheme.unwrap_or(typed).split([':', '/', '?', '#']).next().unwrap_or_default();
    let numbers = host.trim_end_matches('.').split('.').map(|number| number.parse::<u8>().ok());
    let is_written_out = numbers.eq(address.octets().map(Some));
    // After a scheme, a short form such as `127.1` is meant, unless no host can have the address.
    let is_reachable = address.octets()[0] != 0 || address.is_unspecified();
    if is_written_out || (after_scheme.is_some() && is_reachable) {
        return Ok(());
    }
    refuse(format!(
        "{} looks like a number, a time or a date. As a URL it would lead to the address \
         {address}. Enter one like https://example.com/page.",
        quoted(typed)
    ))
}

fn check_host_name(host: &str) -> Result<()> {
    let is_foreign = |c: &char| !c.is_ascii_alphanumeric() && !"-_.".contains(*c);
    let cause = match host.chars().find(is_foreign) {
        Some(',') if !host.ends_with(',') => "has a comma. Is it meant to be a dot?".into(),
        Some(c) => format!("has “{c}” in it, which no host name has. Remove it."),
        None if host.starts_with('.') || host.contains("..") => "has a dot too many.".into(),
        None => return Ok(()),
    };
    refuse(format!("The host {} {cause}", quoted(host)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn judge(typed: &str) -> Result<()> {
        check(typed, Target::parse(typed, &[]).ok().as_ref())
    }

    #[test]
    fn slips_are_refused_with_their_cause() {
        let cases = [
            ("HTTP://Https://a.example", "the first “HTTP://”"),
            ("https://https//a.example", "the first “https://”"),
            ("https://http:/a.example", "the first “https://”"),
            ("https://ftp://a.example", "the first “https://”"),
            ("https://www.https://a.example", "the first “https://www.”"),
            ("https://a.examplehttps://b.example/", "the first “https://a.example”"),
            ("https://a.example/xhttps://a.example/x", "the first “https://a.example/x”"),
            ("mailto:mailto:a@a.example", "the first “mailto:”"),
            ("https://a.example https://b.example", "two URLs"),
            ("a.example/x\u{a0}www.b.example", "two URLs"),
            ("<https://a.example/x> <https://b.example/y>", "two URLs"),
            ("https://a.example/x or https://b.example/?y=1", "two URLs"),
            ("https://a.example/?id=1 https://b.example/ https://c.example/", "two URLs"),
            ("https://www,example.com/", "comma"),
            ("https://example.com,", "“,”"),
            ("https://example.com)", "“)”"),
            ("example..com", "dot too many"),
            ("3.14", "3.0.0.14"),
            ("26.12.2026", "a date"),
            ("https://12:30", "0.0.0.12"),
        ];
        for (typed, cause) in cases {
            let error = judge(typed).expect_err(typed);
            assert!(error.detail.contains(cause), "{typed}: {error}");
        }
    }

    #[test]
    fn real_urls_that_resemble_slips_pass() {
        let urls = [
            "https://a.example//https://b.example",
            "https://a.example/w_100,https://b.example/c.png",
            "https://a.example/share?text=Look https://b.example",
            "https://a.example/share?note=look at https://b.example",
            "https://a.example/my page?text=see https://b.example",
            "https://a.example/#:~:text=see https://b.example",
            "https://a.example/Report on www.b.example.pdf",
            "mailto:a@a.example,b@b.example?body=See https://b.example",
            "https://http.cat/404",
            "http://http:8080/",
            "http://apache-http/",
            "https://a.example./",
            "http://127.1:8000/",
            "http://0.0.0.0:8000/",
            "192.168.001.005",
            "[::1]:80",
        ];
        for url in urls {
            assert!(Target::parse(url, &[]).is_ok(), "{url}");
            judge(url).expect(url);
        }
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn a_url_with_a_sound_host_and_no_space_passes(
            url in "(https?://|)[a-zé_]{1,4}\\.[a-z]{2}(:8[0-9])?[/?#]([a-zé/:,.?=]|https://){0,9}"
        ) {
            prop_assert!(judge(&url).is_ok());
        }
    }
}
