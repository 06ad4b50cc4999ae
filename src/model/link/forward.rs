//! Forwarded paths: cutting a visit's path into a key and its rest, and joining that to a target.

use std::borrow::Cow;

use percent_encoding::{
    AsciiSet, CONTROLS, percent_decode_str, percent_encode, utf8_percent_encode,
};

use super::address::Address;
use super::target::{self, Target};
use crate::model::site::DomainId;
use crate::model::text::ESCAPED_IN_URLS;

/// The most parts between slashes in a key that forwards. An unknown path costs a lookup for each.
pub const MAX_PARTS: usize = 8;
/// For all placeholders together, so that many cannot blow a long rest up.
const MAX_REST_BYTES: usize = 8 << 10;
const PLACEHOLDER: &str = "{path}";
/// As a target's path holds it.
const ESCAPED_PLACEHOLDER: &str = "%7Bpath%7D";

/// What would end a path, and the backslash, which browsers take for a slash.
const ESCAPED_IN_PATH: &AsciiSet = &CONTROLS.add(b' ').add(b'?').add(b'#').add(b'\\');

/// Each start of `path` that a key which forwards could be, with what follows its slash. The
/// shortest comes first.
pub fn cuts(path: &str) -> impl Iterator<Item = (&str, &str)> {
    path.match_indices('/').take(MAX_PARTS).map(|(at, _)| (&path[..at], &path[at + 1..]))
}

/// The same for a percent-encoded path without its first slash, the longest first.
pub fn addresses(domain: DomainId, path: &str) -> Vec<(Address, &str)> {
    let address = |(key, rest)| Some((Address::from_path(domain, key)?, rest));
    let mut addresses: Vec<_> = cuts(path).filter_map(address).collect();
    addresses.reverse();
    addresses
}

/// A target with its placeholder as people type it.
pub fn unescaped(url: &str) -> Cow<'_, str> {
    let (start, end) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
    if start.contains(ESCAPED_PLACEHOLDER) {
        (start.replace(ESCAPED_PLACEHOLDER, PLACEHOLDER) + end).into()
    } else {
        url.into()
    }
}

/// A target, cut where the rest of a path may go.
pub struct Template<'a> {
    /// The scheme with the host, which no rest can touch.
    origin: &'a str,
    has_host: bool,
    path: String,
    /// With its `?`, as the fragment has its `#`.
    query: &'a str,
    fragment: &'a str,
}

impl<'a> Template<'a> {
    pub fn of(target: &'a Target) -> Self {
        let (start, query, fragment) = target::parts(target.as_str());
        let (origin, path) = match target.authority_and_path() {
            Some((_, path)) => start.split_at(start.len() - path.len()),
            None => start.split_at(start.find(':').map_or(0, |colon| colon + 1)),
        };
        let has_host = target.host().is_some();
        Self { origin, has_host, path: unescaped(path).into_owned(), query, fragment }
    }

    pub fn placeholders(&self) -> usize {
        self.path.matches(PLACEHOLDER).count() + self.query.matches(PLACEHOLDER).count()
    }

    pub fn has_placeholder_in_fragment(&self) -> bool {
        self.fragment.contains(PLACEHOLDER)
    }

    /// `None` if `rest` would climb out of the target's path, or is too long.
    pub fn join(&self, rest: &str) -> Option<String> {
        let Self { origin, fragment, .. } = self;
        if rest.len() * self.placeholders().max(1) > MAX_REST_BYTES {
            return None;
        }
        let as_value = || {
            let decoded: Cow<'_, [u8]> = percent_decode_str(rest).into();
            percent_encode(&decoded, ESCAPED_IN_URLS).to_string()
        };
        // Without a host, as in `mailto:`, a slash or an @ could change whom the URL means.
        let as_path = if self.has_host {
            utf8_percent_encode(rest.trim_start_matches('/'), ESCAPED_IN_PATH).to_string()
        } else {
            as_value()
        };
        let path = if self.placeholders() > 0 {
            self.path.replace(PLACEHOLDER, &as_path)
        } else if self.has_host && !as_path.is_empty() {
            format!("{}/{as_path}", self.path.strip_suffix('/').unwrap_or(&self.path))
        } else {
            self.path.clone()
        };
        let query = self.query.replace(PLACEHOLDER, &as_value());
        let url = format!("{origin}{path}{query}{fragment}");
        (climbs(&path) <= climbs(&self.path)).then_some(url)
    }
}

/// How many `..` a server could see in `path`. Some decode it first, or drop what follows a `;`.
fn climbs(path: &str) -> usize {
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    let names = decoded.split(['/', '\\']).filter_map(|segment| segment.split([';', '\0']).next());
    names.filter(|name| name.trim() == "..").count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use url::Url;

    use super::*;

    const REST: &str =
        "(/|\\.|\\.\\.|%2e|%2E|%2f|%5c|\\\\|@|:|;|&|=|\\+|%|%20|a|é|\\{path\\}){0,8}";

    fn join(url: &str, rest: &str) -> Option<String> {
        Template::of(&Target::parse(url, &["app".parse().unwrap()]).unwrap()).join(rest)
    }

    #[test]
    fn the_rest_goes_to_the_placeholder_or_the_end_of_the_path() {
        for (url, rest, joined) in [
            ("https://h/browse", "A-1", "https://h/browse/A-1"),
            ("https://h/browse/?a=1#f", "x/y/", "https://h/browse/x/y/?a=1#f"),
            ("https://h/browse", "", "https://h/browse"),
            ("https://h/", "/evil.example", "https://h/evil.example"),
            ("https://h/", "\\evil.example", "https://h/%5Cevil.example"),
            ("https://h/u/{path}/posts", "a%2fb+c", "https://h/u/a%2fb+c/posts"),
            ("https://h/u/{path}", "", "https://h/u/"),
            ("https://h/?q={path}&x", "a%20b/c&d=+", "https://h/?q=a%20b%2Fc%26d%3D%2B&x"),
            ("https://h/?q={path}", "../a", "https://h/?q=..%2Fa"),
            ("https://h/a#{path}", "b", "https://h/a/b#{path}"),
            ("https://h/", "https://old.example/a", "https://h/https://old.example/a"),
            ("app://open", "@other", "app://open/@other"),
            ("app:/{path}", "/host", "app:/%2Fhost"),
            ("mailto:{path}@example.com", "a@b,c", "mailto:a%40b%2Cc@example.com"),
            ("tel:123", "4", "tel:123"),
        ] {
            assert_eq!(join(url, rest).as_deref(), Some(joined), "{url} with {rest}");
        }
    }

    #[test]
    fn a_rest_that_climbs_or_is_too_long_is_refused() {
        let long = "a".repeat(5000);
        for (url, rest) in [
            ("https://h/a/", ".."),
            ("https://h/a/", "b/%2e%2E/../c"),
            ("https://h/a/", "..%2fb"),
            ("https://h/a/", "..\\b"),
            ("https://h/a/", "..;/b"),
            ("https://h/a/.{path}", "."),
            ("https://h/a/%2{path}", "e./b"),
            ("https://h/{path}/{path}", &long),
        ] {
            assert_eq!(join(url, rest), None, "{url} with {rest}");
        }
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn no_rest_leaves_the_host_or_the_path(
            start in "(https://h|http://h:81|app://h)/(a/|a/b/)?",
            end in "(x|\\.?\\{path\\}(\\{path\\}|/z)?)?(\\?k=\\{path\\})?(#f)?",
            rest in REST,
        ) {
            let url = format!("{start}{end}");
            let Some(joined) = join(&url, &rest) else {
                let decoded = percent_decode_str(&rest).decode_utf8_lossy();
                prop_assert!(decoded.contains('.'));
                return Ok(());
            };
            prop_assert!(joined.bytes().all(|byte| byte.is_ascii_graphic()));
            let followed = Url::parse(&joined).unwrap();
            prop_assert!(followed.as_str().starts_with(&start), "{followed}");
            prop_assert_eq!(followed.fragment(), url.ends_with("#f").then_some("f"));
            prop_assert_eq!(followed.query_pairs().count(), usize::from(url.contains('?')));
        }

        #[test]
        fn a_query_gets_the_rest_as_one_value(rest in REST) {
            let followed = Url::parse(&join("https://h/?q={path}", &rest).unwrap()).unwrap();
            let pairs: Vec<_> = followed.query_pairs().collect();
            prop_assert_eq!(pairs, [("q".into(), percent_decode_str(&rest).decode_utf8_lossy())]);
        }

        #[test]
        fn a_path_keeps_the_bytes_of_the_rest(rest in "a([aZ/@:;&=+~-]|%[3-9a-fA-F][0-9bB]){0,12}") {
            prop_assert_eq!(join("https://h/a", &rest), Some(format!("https://h/a/{rest}")));
        }
    }
}
