//! A YOURLS call's parameters. As in PHP, a value in the body wins over one in the query string.

use actix_web::HttpRequest;
use actix_web::dev::Payload;
use actix_web::http::Method;

use crate::error::Result;
use crate::web::extract::form_state::FormState;
use crate::web::extract::{body, form};

#[derive(Default)]
pub struct Params {
    query: FormState,
    body: FormState,
}

impl Params {
    pub async fn read(&mut self, request: &HttpRequest, payload: Payload) -> Result<()> {
        self.query = FormState::parse(request.query_string().as_bytes())?;
        if request.method() == Method::POST {
            // PHP's curl, which the YOURLS samples use, posts an array as multipart.
            (self.body, _) = form::read_unchecked(request, payload, body::LIMIT).await?;
        }
        Ok(())
    }

    /// Empty if it was not sent.
    pub fn get(&self, name: &str) -> &str {
        if self.body.has(name) { self.body.get(name) } else { self.query.get(name) }
    }
}
