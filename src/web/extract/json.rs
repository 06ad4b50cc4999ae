//! A JSON body. Whatever cannot be read is refused with its cause; nothing is repaired or ignored.

use actix_web::dev::Payload;
use actix_web::{FromRequest, HttpRequest};
use futures_util::future::LocalBoxFuture;
use serde::de::DeserializeOwned;

use super::body;
use super::input_error::input_error;
use crate::error::{Error, Result};

/// One JSON object of at most `LIMIT` bytes.
pub struct JsonBody<T, const LIMIT: usize = { body::LIMIT }>(pub T);

/// The same, still to be parsed.
pub struct JsonText<const LIMIT: usize = { body::LIMIT }>(pub Vec<u8>);

impl<const LIMIT: usize> JsonText<LIMIT> {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        parse_object(self.0.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.0))
    }
}

impl<const LIMIT: usize> FromRequest for JsonText<LIMIT> {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let request = request.clone();
        let payload = payload.take();
        Box::pin(async move {
            body::expect_type(&request, &["application/json", "application/merge-patch+json"])?;
            body::read(&request, payload, LIMIT).await.map(Self)
        })
    }
}

impl<T: DeserializeOwned, const LIMIT: usize> FromRequest for JsonBody<T, LIMIT> {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let text = JsonText::<LIMIT>::from_request(request, payload);
        Box::pin(async move { text.await?.parse().map(Self) })
    }
}

/// Only an object, though serde would also read an array as a struct's fields in order.
pub fn parse_object<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    if json.trim_ascii_start().first() != Some(&b'{') {
        return Err(Error::malformed("Expected a JSON object, which starts with “{”."));
    }
    if let Ok(value) = serde_json::from_slice(json) {
        return Ok(value);
    }
    let mut reader = serde_json::Deserializer::from_slice(json);
    match serde_path_to_error::deserialize::<_, T>(&mut reader) {
        Err(error) if error.inner().is_data() => Err(input_error("JSON", &error)),
        Err(error) => {
            Err(Error::malformed(format!("The body is not valid JSON: {}.", error.inner())))
        }
        Ok(_) => Err(Error::malformed("The body has more text after its JSON object.")),
    }
}
