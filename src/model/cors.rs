//! A site whose pages may call the API.

use url::Url;

#[derive(Debug, Clone, PartialEq)]
pub enum CorsOrigin {
    Any,
    /// As a browser writes it in its `Origin` header.
    Site(String),
}

impl std::str::FromStr for CorsOrigin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim() == "*" {
            return Ok(Self::Any);
        }
        let expected = "expected * or an origin like https://app.example.com, with no path";
        bare_origin(text).map(Self::Site).ok_or(expected)
    }
}

/// `None` if `text` has anything beside a scheme, a host and a port.
fn bare_origin(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    // `Url::origin` knows only the web's schemes, and a browser extension has one of its own.
    let origin = format!("{}://{}", url.scheme(), url.authority());
    let is_bare = url.has_host()
        && !text.contains('*')
        && url.username().is_empty()
        && url.as_str().trim_end_matches('/') == origin;
    is_bare.then_some(origin)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_written_as_browsers_send_it() {
        for (typed, sent) in [
            (" HTTPS://App.Example.com:443/", "https://app.example.com"),
            ("http://localhost:3000", "http://localhost:3000"),
            ("https://bücher.example", "https://xn--bcher-kva.example"),
            ("chrome-extension://abcdef", "chrome-extension://abcdef"),
        ] {
            assert_eq!(typed.parse(), Ok(CorsOrigin::Site(sent.into())));
        }
        for typed in [
            "example.com",
            "null",
            "https://*.example.com",
            "https://a.example/app",
            "https://u@a.example",
        ] {
            assert!(typed.parse::<CorsOrigin>().is_err(), "{typed}");
        }
    }
}
