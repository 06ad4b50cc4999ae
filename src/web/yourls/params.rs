//! A YOURLS call's parameters. As in PHP, a value in the body wins over one in the query string.

use actix_web::HttpRequest;
use actix_web::dev::Payload;
use actix_web::http::Method;

use crate::error::{Code, Result};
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

    /// `None` if it was not sent. YOURLS reads the digits at the start, and takes none for 0.
    pub fn number(&self, name: &str) -> Option<u32> {
        let text = self.get(name).trim().trim_start_matches('+');
        let digits = text.chars().map_while(|c| c.to_digit(10));
        let append = |number: u32, digit| number.saturating_mul(10).saturating_add(digit);
        (!text.is_empty()).then(|| digits.fold(0, append))
    }
}
