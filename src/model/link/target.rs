//! Targets: from pasted text to the exact URL that a browser would have gone to.
//!
//! The WHATWG serialisation is what is stored, compared and sent. No part of it is ever decoded
//! or rebuilt.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::{Code, Error, Result, quoted};
use crate::model::host;

const MAX_BYTES: usize = 32_768;

const ALWAYS: [&str; 5] = ["http", "https", "mailto", "tel", "sms"];
/// These run code or read local data in the visitor's browser.
const NEVER: [&str; 5] = ["javascript", "data", "file", "blob", "vbscript"];

/// A scheme that the operator allows beside the usual ones.
#[derive(Debug, Clone)]
pub struct ExtraScheme(String);

impl std::str::FromStr for ExtraScheme {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let scheme = text.trim().to_ascii_lowercase();
        if !is_scheme(&scheme) {
            return Err("a scheme is a word such as ftp or magnet, without the colon".into());
        }
        if NEVER.contains(&scheme.as_str()) {
            return Err(format!("{scheme} links can harm visitors and are never allowed"));
        }
        Ok(Self(scheme))
    }
}

/// Only the caches deserialise one. A user's text goes through `parse`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target(Box<str>);

impl Target {
    pub fn parse(text: &str, extra: &[ExtraScheme]) -> Result<Self> {
        let text = unwrapped(text);
        if text.is_empty() {
            return refuse("Enter the URL to shorten.");
        }
        check_length(text)?;
        if text.contains(char::is_control) {
            return refuse("The URL has a line break or control character in it. Send one URL.");
        }

        let scheme = text.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
        let parsed = match scheme.filter(|scheme| is_scheme(scheme)) {
            Some(s) if ALWAYS.contains(&&*s) || extra.iter().any(|extra| extra.0 == s) => {
                Url::parse(text)
            }
            Some(s) if NEVER.contains(&&*s) => {
                return refuse(format!(
                    "Links of the kind {} are not allowed, even with --extra-schemes: they can \
                     harm visitors.",
                    quoted(&format!("{s}:"))
                ));
            }
            Some(s) if !starts_with_host(text) => {
                return refuse(format!(
                    "Links of the kind {} are not allowed. If that is a typo, use http, https, \
                     mailto, tel or sms. If not, the server's operator can add it to --extra-schemes.",
                    quoted(&format!("{s}:"))
                ));
            }
            _ if starts_with_host(text) => Url::parse(&format!("https://{text}")),
            _ if text.contains('@') && !text.contains([' ', '/']) => {
                return refuse("That looks like an email address. Put mailto: in front of it.");
            }
            _ => return refuse("That is not a URL. Enter one like https://example.com/page."),
        };
        let url = parsed.or_else(|cause| refuse(format!("That is not a valid URL: {cause}.")))?;

        if !url.username().is_empty() || url.password().is_some() {
            return refuse(
                "Remove the user name or password before the “@”: it can hide the host.",
            );
        }
        if url.as_str().len() == url.scheme().len() + 1 {
            return refuse(format!("Something has to follow {}.", quoted(url.as_str())));
        }
        check_length(url.as_str())?;
        Ok(Self(url.as_str().into()))
    }

    /// A target that some Snowlink server accepted once. Its allowed schemes may have differed
    /// from ours, and the link has to move all the same.
    pub fn parse_exported(text: &str) -> Result<Self> {
        let scheme = text.split_once(':').and_then(|(scheme, _)| scheme.parse().ok());
        Self::parse(text, &[]).or_else(|_| Self::parse(text, scheme.as_slice()))
    }

    /// For the store: a target that was parsed before it was written.
    pub fn from_stored(text: String) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The host with its port, and the path. `None` for `mailto:` and the like.
    pub fn authority_and_path(&self) -> Option<(&str, &str)> {
        let rest = self.0.split_once(':')?.1.strip_prefix("//")?;
        let rest = rest.split(['?', '#']).next()?;
        Some(rest.split_at(rest.find('/').unwrap_or(rest.len())))
    }

    pub fn host(&self) -> Option<&str> {
        self.authority_and_path().map(|(authority, _)| host::without_port(authority))
    }
}

/// `url` with a visit's raw `query` added before the fragment.
pub fn with_query(url: &str, query: &str) -> String {
    let (start, own, fragment) = parts(url);
    let joint = match own {
        "" => "?",
        _ if own == "?" || own.ends_with('&') => "",
        _ => "&",
    };
    format!("{start}{own}{joint}{query}{fragment}")
}

/// What comes before the query, the query with its `?`, and the fragment with its `#`.
pub fn parts(url: &str) -> (&str, &str, &str) {
    let (head, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
    let (start, query) = head.split_at(head.find('?').unwrap_or(head.len()));
    (start, query, fragment)
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub fn refuse<T>(detail: impl Into<Cow<'static, str>>) -> Result<T> {
    Err(Error::new(Code::InvalidUrl, detail).at("url"))
}

fn check_length(text: &str) -> Result<()> {
    match text.len() {
        0..=MAX_BYTES => Ok(()),
        bytes => refuse(format!("A URL has {MAX_BYTES} bytes at most; this one has {bytes}.")),
    }
}

/// Without the space and angle brackets that mail and chat put around a URL.
pub(super) fn unwrapped(text: &str) -> &str {
    let blank = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}');
    let text = text.trim_matches(blank);
    let inner = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    inner.map_or(text, |inner| inner.trim_matches(blank))
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

/// Whether `text` opens with a host that has a dot or a port.
pub(super) fn starts_with_host(text: &str) -> bool {
    let authority = text.split(['/', '?', '#']).next().unwrap_or_default();
    if authority.contains(['@', ' ']) || authority.starts_with('.') {
        return false;
    }
    match authority.rsplit_once(':') {
        Some((host, port)) => {
            !host.is_empty() && !port.is_empty() && port.bytes().all(|b| b.is_ascii_digit())
        }
        None => authority.trim_end_matches('.').contains('.'),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(text: &str) -> Result<String> {
        Target::parse(text, &[]).map(|target| target.to_string())
    }

    #[test]
    fn a_host_with_a_port_is_no_scheme() {
        assert_eq!(parse("localhost:3000/a").unwrap(), "https://localhost:3000/a");
        assert_eq!(parse("[::1]:80").unwrap(), "https://[::1]:80/");
        assert_eq!(parse("a.example/?u=http://b").unwrap(), "https://a.example/?u=http://b");
        assert!(parse("javascript:1").is_err());
    }

    #[test]
    fn the_limit_holds_before_and_after_escaping() {
        let url = |path: String| format!("https://example.com/{path}");
        assert!(parse(&url("a".repeat(MAX_BYTES - 20))).is_ok());
        assert!(parse(&url("a".repeat(MAX_BYTES - 19))).is_err());
        assert!(parse(&url("ä".repeat(MAX_BYTES / 4))).is_err());
    }

    #[test]
    fn extra_schemes_open_only_harmless_ones() {
        assert!(parse("ftp://example.com/a").unwrap_err().detail.contains("ftp:"));
        assert!(Target::parse("FTP://example.com/a", &["ftp".parse().unwrap()]).is_ok());
        assert!("JavaScript".parse::<ExtraScheme>().is_err());
    }

    #[test]
    fn a_forwarded_query_goes_before_the_fragment() {
        assert_eq!(with_query("http://h/", "a=%2f"), "http://h/?a=%2f");
        assert_eq!(with_query("http://h/?", "a"), "http://h/?a");
        assert_eq!(with_query("http://h/?x=1#f?g", "a+b"), "http://h/?x=1&a+b#f?g");
        assert_eq!(with_query("http://h/#f?g", "a"), "http://h/?a#f?g");
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        /// Refused texts are drawn again, and too many of them fail the test.
        #[test]
        fn a_stored_target_is_stable_and_fit_for_a_header(
            text in "(https?://|mailto:|tel:|)[a-zé]{1,4}\\.[a-z]{2}(:8[0-9])?[/?#]\\PC{0,20}"
        ) {
            prop_assume!(parse(&text).is_ok());
            let target = Target::parse(&text, &[]).unwrap();
            let stored = target.as_str();
            prop_assert!(stored.bytes().all(|b| (0x20..0x7f).contains(&b)));
            prop_assert_eq!(parse(stored).unwrap(), stored);
            let url = Url::parse(stored).unwrap();
            prop_assert_eq!(target.host(), url.host_str());
            let parts = url.has_authority().then(|| (url.authority(), url.path()));
            prop_assert_eq!(target.authority_and_path(), parts);
        }

        #[test]
        fn escapes_in_a_query_are_never_touched(query in "([a-z=&+]|%[0-9a-fA-F]{2}){0,12}") {
            let url = format!("https://example.com/?{query}");
            prop_assert_eq!(parse(&url).unwrap(), url);
        }

        #[test]
        fn no_spelling_lets_a_script_through(text in "[ <\t]{0,2}[jJ]ava[\t\n]?[sS]cript:\\PC{0,9}") {
            prop_assert!(parse(&text).is_err());
        }
    }
}
