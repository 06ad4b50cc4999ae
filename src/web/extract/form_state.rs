//! A form's values as they were typed, and what was wrong with them, so that a page can show it
//! again.

use actix_web::HttpRequest;
use percent_encoding::percent_decode;
use serde::Deserialize;
use serde::de::value::{self, MapDeserializer};

use crate::error::{Code, Error, Result};
use crate::web::href;

/// Twice the ticked rows of the longest list. Each field costs far more memory than its bytes.
const MAX_FIELDS: usize = 2000;

/// Refuses bad UTF-8. The parser alone would put U+FFFD in its place, and that would be stored.
pub fn parser(encoded: &[u8]) -> Result<serde_html_form::Deserializer<'_>> {
    if encoded.split(|byte| *byte == b'&').nth(MAX_FIELDS).is_some() {
        return Err(Error::new(Code::TooLarge, format!("A form has {MAX_FIELDS} fields at most.")));
    }
    percent_decode(encoded).decode_utf8().map_err(|_| not_utf8())?;
    Ok(serde_html_form::Deserializer::from_bytes(encoded))
}

pub fn not_utf8() -> Error {
    Error::malformed("The form is not encoded in UTF-8.")
}

/// Our own pages never send a form that does not fit its type, so there is no field to point at.
pub fn typed<'de, T: Deserialize<'de>>(form: impl serde::Deserializer<'de>) -> Result<T> {
    // Every value is a text, so only these two things can be wrong.
    T::deserialize(form).map_err(|_| {
        Error::malformed("The form asks for an action that does not exist, or has a field twice.")
    })
}

#[derive(Debug, Clone, Default)]
pub struct FormState {
    values: Vec<(String, String)>,
    pub error: Option<Error>,
}

impl FormState {
    pub fn parse(encoded: &[u8]) -> Result<Self> {
        Ok(Self { values: typed(parser(encoded)?)?, error: None })
    }

    pub fn of_query(request: &HttpRequest) -> Result<Self> {
        Self::parse(request.query_string().as_bytes())
    }

    /// For a `T` whose fields are texts and plain enums.
    pub fn to_typed<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        typed(MapDeserializer::<_, value::Error>::new(self.pairs()))
    }

    pub fn encoded(&self) -> String {
        href::query(&self.values)
    }

    /// The nonce that tells one showing of a page from another.
    pub fn nonce(&self) -> &str {
        self.get("once")
    }

    /// For a page that sends this form on: all but `left_out`, and what each page adds itself.
    pub fn carried(&self, left_out: &[&str]) -> Vec<(String, String)> {
        let is_carried =
            |name: &str| !left_out.contains(&name) && !["csrf", "once"].contains(&name);
        self.values.iter().filter(|(name, _)| is_carried(name)).cloned().collect()
    }

    /// A new password, unless its repetition differs. That field may be left empty.
    pub fn new_password(&self) -> Result<&str> {
        if self.has("repeated") && self.get("repeated") != self.get("password") {
            return Err(Error::invalid("repeated", "The two passwords differ. Type both again."));
        }
        Ok(self.get("password"))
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

    pub fn without(mut self, names: &[&str]) -> Self {
        self.values.retain(|(name, _)| !names.contains(&name.as_str()));
        self
    }

    pub fn failed(self, error: Error) -> Self {
        Self { error: Some(error), ..self }
    }

    /// The form with `error`, to be shown again. A 401, 403 or 404 that is about no field is
    /// returned instead, for the error page.
    pub fn retry(self, error: Error) -> Result<Self> {
        let is_about_access =
            matches!(error.code, Code::Unauthorized | Code::Forbidden | Code::NotFound);
        if is_about_access && error.field.is_none() { Err(error) } else { Ok(self.failed(error)) }
    }

    /// The same after a button on a row of a list. It has no field, so the error heads the page.
    pub fn retry_row(error: Error) -> Result<Self> {
        Self::default().retry(error.without_field())
    }

    pub fn error_at(&self, name: &str) -> Option<&str> {
        self.error.as_ref().filter(|error| error.is_at(name)).map(|error| &*error.detail)
    }

    /// An error that belongs to no one field.
    pub fn general_error(&self) -> Option<&str> {
        self.error.as_ref().filter(|error| error.field.is_none()).map(|error| &*error.detail)
    }
}
