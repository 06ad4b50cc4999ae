//! A target's campaign parameters. Setting one leaves every other byte of the URL as it is.

use percent_encoding::{AsciiSet, utf8_percent_encode};
use url::form_urlencoded;

use crate::model::text::ESCAPED_IN_URLS;

/// What `encodeURIComponent` escapes, and the apostrophe, which a browser escapes in a query.
const ESCAPED: &AsciiSet = &ESCAPED_IN_URLS.remove(b'!').remove(b'*').remove(b'(').remove(b')');

/// The query is without its `?`.
fn parts(url: &str) -> (&str, &str, &str) {
    let (start, query, fragment) = super::target::parts(url);
    (start, query.strip_prefix('?').unwrap_or(query), fragment)
}

/// The first value of the parameter `name`. Empty if there is none.
pub fn read(url: &str, name: &str) -> String {
    let (_, query, _) = parts(url);
    let found = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name);
    found.map(|(_, value)| value.into_owned()).unwrap_or_default()
}

/// An empty `value` removes the parameter.
pub fn write(url: &str, name: &str, value: &str) -> String {
    if read(url, name) == value {
        return url.into();
    }
    let (start, query, fragment) = parts(url);
    let is_named = |pair: &str| pair.split('=').next() == Some(name);
    let new = format!("{name}={}", utf8_percent_encode(value, ESCAPED));
    let mut pairs: Vec<&str> =
        if query.is_empty() { Vec::new() } else { query.split('&').collect() };
    if value.is_empty() {
        pairs.retain(|pair| !is_named(pair));
    } else if let Some(place) = pairs.iter().position(|pair| is_named(pair)) {
        pairs[place] = &new;
    } else {
        pairs.push(&new);
    }
    let mark = if pairs.is_empty() { "" } else { "?" };
    format!("{start}{mark}{}{fragment}", pairs.join("&"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_parameter_is_set_in_its_place() {
        let url = "https://example.com/?a=%2f+b&utm_source=old+news&&z#f?utm_term=x";
        assert_eq!(read(url, "utm_source"), "old news");
        assert_eq!(read(url, "utm_term"), "");
        assert_eq!(write(url, "utm_source", "old news"), url);
        assert_eq!(write(url, "utm_source", "a&b ü"), url.replace("old+news", "a%26b%20%C3%BC"));
        assert_eq!(
            write("https://example.com/?utm_term=x#f", "utm_term", ""),
            "https://example.com/#f"
        );
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn adding_and_removing_gives_the_same_bytes(
            rest in "(\\?[a-c=&+%?]{1,8})?(#[a-c?&=]{0,4})?",
            value in "\\PC{1,8}"
        ) {
            let url = format!("https://example.com/{rest}");
            let added = write(&url, "utm_medium", &value);
            prop_assert_eq!(read(&added, "utm_medium"), value);
            prop_assert_eq!(write(&added, "utm_medium", ""), url);
        }
    }
}
