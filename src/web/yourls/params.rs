//! A YOURLS call's parameters. As in PHP, a value in the body wins over one in the query string.

use actix_web::HttpRequest;
use actix_web::dev::Payload;
use actix_web::http::Method;

use crate::error::{Code, Error, Result};
use crate::web::extract::form_state::FormState;
use crate::web::extract::{body, form};

#[derive(Default)]
pub struct Params {
    query: FormState,
    body: FormState,
}

impl Params {
    pub async fn read(&mut self, request: &HttpRequest, payload: Payload) -> Result<()> {
        self.query = FormState::of_query(request)?;
        if request.method() != Method::POST {
            return Ok(());
        }
        // PHP's curl, which the YOURLS samples use, posts an array as multipart.
        match form::read_unchecked(request, payload, body::LIMIT).await {
            Ok((form, _upload)) => self.body = form,
            // PHP ignores a body that is no form. Without a call in the query, the error helps more.
            Err(error) if error.code == Code::UnsupportedMediaType && self.query.has("action") => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Empty if it was not sent.
    pub fn get(&self, name: &str) -> &str {
        if self.body.has(name) { self.body.get(name) } else { self.query.get(name) }
    }

    /// `None` if it was not sent.
    pub fn number(&self, name: &'static str) -> Result<Option<u32>> {
        let text = Some(self.get(name)).filter(|text| !text.is_empty());
        let number = text.map(str::parse).transpose();
        number.map_err(|_| Error::invalid(name, format!("{name} is a whole number.")))
    }
}
