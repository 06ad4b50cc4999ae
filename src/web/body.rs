//! Reading input: JSON, forms and query strings, each within a size and a time.
//!
//! Whatever cannot be read is refused with its cause. Nothing is repaired or ignored.

use std::fmt::Display;
use std::time::Duration;

use actix_web::dev::Payload;
use actix_web::http::header;
use futures_util::StreamExt;
use percent_encoding::percent_decode;
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use super::request::Request;
use crate::error::{Code, Error, Result, quoted, without_position};

/// Room for the longest target with every byte escaped.
pub const LIMIT: usize = 256 << 10;
const PATIENCE: Duration = Duration::from_secs(5);
/// A body earns a second more for each so many bytes that arrive.
const SLOWEST_BYTES: usize = 32 << 10;

fn malformed(detail: String) -> Error {
    Error::new(Code::MalformedRequest, detail)
}

impl Request {
    pub async fn body(&self, limit: usize) -> Result<Vec<u8>> {
        let too_large = || {
            Error::new(
                Code::TooLarge,
                format!("A request body here has {} KiB at most.", limit >> 10),
            )
        };
        if self
            .header(header::CONTENT_LENGTH)
            .parse()
            .is_ok_and(|length: u64| length > limit as u64)
        {
            return Err(too_large());
        }
        let mut body = Vec::new();
        let start = tokio::time::Instant::now();
        // An error leaves the rest in place for `abandon_body`.
        while let Some(mut payload) = self.payload.take() {
            let deadline =
                start + PATIENCE + Duration::from_secs((body.len() / SLOWEST_BYTES) as u64);
            let next = tokio::time::timeout_at(deadline, payload.next()).await;
            self.payload.set(Some(payload));
            match next {
                Ok(None) => self.payload.set(None),
                Ok(Some(Ok(chunk))) if body.len() + chunk.len() > limit => return Err(too_large()),
                Ok(Some(Ok(chunk))) => body.extend_from_slice(&chunk),
                Ok(Some(Err(_))) => return Err(malformed("The request body broke off.".into())),
                Err(_) => {
                    let detail = "The request body stopped arriving. Send it again.";
                    return Err(Error::new(Code::RequestTimeout, detail));
                }
            }
        }
        Ok(body)
    }

    /// actix drains a dropped chunked body with no limit in size or time, but closes the
    /// connection if the body is still held when the answer goes out. So it is held a moment.
    pub fn abandon_body(&self) {
        if let Some(payload @ Payload::H1 { .. }) = self.payload.take()
            && self.http.headers().contains_key(header::TRANSFER_ENCODING)
        {
            actix_web::rt::spawn(async move {
                tokio::time::sleep(Duration::from_secs(1)).await;
                drop(payload);
            });
        }
    }

    fn expect_type(&self, wanted: &[&str]) -> Result<()> {
        let given = self.header(header::CONTENT_TYPE).split(';').next().unwrap_or_default().trim();
        if wanted.iter().any(|wanted| given.eq_ignore_ascii_case(wanted)) {
            return Ok(());
        }
        let detail = format!("Send the body with “Content-Type: {}”.", wanted[0]);
        Err(Error::new(Code::UnsupportedMediaType, detail))
    }

    pub async fn json<T: DeserializeOwned>(&self, limit: usize) -> Result<T> {
        self.expect_type(&["application/json", "application/merge-patch+json"])?;
        let body = self.body(limit).await?;
        from_json(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body))
    }

    /// For a route whose body is all its input.
    pub async fn only_json<T: DeserializeOwned>(&self, limit: usize) -> Result<T> {
        if let Some((name, _)) = self.query_form()?.pairs().next() {
            let detail =
                format!("{} is in the query string. Send fields in the JSON body.", quoted(name));
            return Err(Error::new(Code::InvalidField, detail));
        }
        self.json(limit).await
    }

    /// An empty value is as good as none, except where it names the default domain. `done` is
    /// for the frame around a page.
    pub fn query<T: DeserializeOwned>(&self) -> Result<T> {
        let given = |pair: &&str| match pair.split_once('=') {
            Some(("done", _)) => false,
            Some((name, "")) => name == "domain",
            _ => true,
        };
        let query: Vec<_> = self.http.query_string().split('&').filter(given).collect();
        let query = query.join("&");
        let reader = serde_html_form::Deserializer::from_bytes(query.as_bytes());
        serde_path_to_error::deserialize(reader).map_err(|error| misfit("query string", &error))
    }

    /// The body of a form, with no check of where it came from. A bare button may send none.
    pub async fn plain_form(&self) -> Result<Form> {
        let body = self.body(LIMIT).await?;
        if !body.is_empty() {
            self.expect_type(&["application/x-www-form-urlencoded"])?;
        }
        Form::parse(&body)
    }

    pub fn query_form(&self) -> Result<Form> {
        Form::parse(self.http.query_string().as_bytes())
    }
}

/// One JSON object. Serde would also read an array as a struct's fields in order.
pub fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    if json.trim_ascii_start().first() != Some(&b'{') {
        return Err(malformed("Expected a JSON object, which starts with “{”.".into()));
    }
    if let Ok(value) = serde_json::from_slice(json) {
        return Ok(value);
    }
    let mut reader = serde_json::Deserializer::from_slice(json);
    match serde_path_to_error::deserialize::<_, T>(&mut reader) {
        Err(error) if error.inner().is_data() => Err(misfit("JSON", &error)),
        Err(error) => Err(malformed(format!("The body is not valid JSON: {}.", error.inner()))),
        Ok(_) => Err(malformed("The body has more text after its JSON object.".into())),
    }
}

/// A value of the wrong name or type, in a caller's words and not Rust's.
fn misfit(place: &str, error: &serde_path_to_error::Error<impl Display>) -> Error {
    // Serde repeats the offending value, however long it is.
    const SHOWN: usize = 400;
    const WORDS: [(&str, &str); 4] = [
        ("expected a sequence", "expected a list"),
        ("expected i64", "expected a whole number"),
        ("unknown variant", "unknown value"),
        ("invalid type:", "wrong type:"),
    ];
    let text = WORDS.iter().fold(error.to_string(), |text, (from, to)| text.replacen(from, to, 1));
    let text = without_position(&text);
    let cut = text.floor_char_boundary(SHOWN);
    let end = if cut < text.len() { "…" } else { "." };
    let misfit = Error::new(Code::InvalidField, format!("In the {place}: {}{end}", &text[..cut]));
    match error.path().iter().next() {
        Some(Segment::Map { key }) if key.len() <= SHOWN => misfit.at(key.clone()),
        _ => misfit,
    }
}

/// A form's values, and what was wrong with them, so that it can be shown again as it was typed.
#[derive(Debug, Clone, Default)]
pub struct Form {
    values: Vec<(String, String)>,
    pub error: Option<Error>,
}

impl Form {
    fn parse(encoded: &[u8]) -> Result<Self> {
        let decode = |part: &[u8]| {
            let spaced: Vec<u8> =
                part.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }).collect();
            let text = percent_decode(&spaced).decode_utf8().map(String::from);
            text.map_err(|_| malformed("The form is not encoded in UTF-8.".into()))
        };
        let mut form = Self::default();
        for pair in encoded.split(|&byte| byte == b'&').filter(|pair| !pair.is_empty()) {
            let mut parts = pair.splitn(2, |&byte| byte == b'=');
            let mut next = || decode(parts.next().unwrap_or_default());
            form.values.push((next()?, next()?));
        }
        Ok(form)
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.values.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// Empty if it was not sent.
    pub fn get(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// Whether a field has a value, or a checkbox is ticked.
    pub fn has(&self, name: &str) -> bool {
        !self.get(name).is_empty()
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.values.retain(|(key, _)| key != name);
        self.values.push((name.into(), value.to_string()));
        self
    }

    pub fn failed(self, error: Error) -> Self {
        Self { error: Some(error), ..self }
    }

    pub fn error_at(&self, name: &str) -> Option<&str> {
        self.error.as_ref().filter(|error| error.is_at(name)).map(|error| &*error.detail)
    }

    /// An error that belongs to no one field.
    pub fn general_error(&self) -> Option<&str> {
        self.error.as_ref().filter(|error| error.field.is_none()).map(|error| &*error.detail)
    }
}
