//! A query string, as a typed value.

use std::future::{Ready, ready};

use actix_web::dev::Payload;
use actix_web::{FromRequest, HttpRequest};
use serde::de::DeserializeOwned;

use super::form_state::FormState;
use super::input_error::input_error;
use crate::error::{Code, Error, Result, quoted};

/// An empty value is as good as none, except for the default domain and in an exact lookup. `done`
/// is ignored, since the first release put it into the addresses of pages.
pub struct QueryString<T>(pub T);

impl<T: DeserializeOwned> FromRequest for QueryString<T> {
    type Error = Error;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(parse(request.query_string()).map(Self))
    }
}

fn parse<T: DeserializeOwned>(query: &str) -> Result<T> {
    let is_given = |pair: &&str| match pair.split_once('=') {
        Some(("done", _)) => false,
        Some((name, "")) => ["domain", "url", "external_id"].contains(&name),
        _ => true,
    };
    let query = query.split('&').filter(is_given).collect::<Vec<_>>().join("&");
    let parser = serde_html_form::Deserializer::from_bytes(query.as_bytes());
    serde_path_to_error::deserialize(parser).map_err(|error| input_error("query string", &error))
}

/// For a route whose JSON body is all its input.
pub struct NoQuery;

impl FromRequest for NoQuery {
    type Error = Error;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(refuse_all_but(&[], request).map(|()| Self))
    }
}

/// For a route whose JSON body is all its input, but for the query parameters in `known`.
pub fn refuse_all_but(known: &[&str], request: &HttpRequest) -> Result<()> {
    let query = FormState::of_query(request)?;
    let Some((name, _)) = query.pairs().find(|(name, _)| !known.contains(name)) else {
        return Ok(());
    };
    let detail = format!("{} is in the query string. Send fields in the JSON body.", quoted(name));
    Err(Error::new(Code::InvalidField, detail))
}
