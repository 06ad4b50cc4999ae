//! The YOURLS API, so that its plugins and tools keep working with a Snowlink token.
//!
//! Every answer, an error too, has YOURLS's shape, and an HTTP status equal to the one in its
//! body. Who may do what is the same as in our own API.

mod actions;
mod answer;

use actix_web::HttpResponse;
use actix_web::http::Method;

use self::answer::{Answer, Format};
use super::body::{self, Form};
use super::request::Request;
use crate::error::{Code, Error, Result};
use crate::shortener::Caller;

/// As in PHP, a value in the body wins over one in the query string.
#[derive(Default)]
struct Params {
    query: Form,
    body: Form,
}

impl Params {
    async fn read(&mut self, request: &Request) -> Result<()> {
        self.query = request.query_form()?;
        if request.http.method() == Method::POST {
            // PHP's curl, which the YOURLS samples use, posts an array as multipart.
            self.body = match request.is_multipart() {
                true => request.multipart(body::LIMIT).await?.0,
                false => request.plain_form().await?,
            };
        }
        Ok(())
    }

    /// Empty if it was not sent.
    fn get(&self, name: &str) -> &str {
        if self.body.has(name) { self.body.get(name) } else { self.query.get(name) }
    }
}

pub async fn call(request: &Request) -> Result<HttpResponse> {
    let mut params = Params::default();
    let read = params.read(request).await;
    let format = Format::parse(params.get("format"));
    let answer = async {
        read?;
        let caller = authenticate(request, &params).await?;
        format.clone()?;
        actions::run(request, &caller, &params).await
    };
    answer.await.unwrap_or_else(Answer::from).render(format.unwrap_or_default())
}

async fn authenticate(request: &Request, params: &Params) -> Result<Caller> {
    let forbidden = |detail| Err(Error::new(Code::Forbidden, detail));
    match (params.get("signature").trim(), params.get("username")) {
        ("", "") => match request.api_user().await {
            Err(error) if !error.is_outage() => forbidden("Send an API token as signature."),
            caller => caller,
        },
        ("", name) => {
            let (accounts, password) = (&request.app().accounts, params.get("password"));
            let user = accounts.check_password(name, password, request.client()).await?;
            Ok(request.caller(user.actor()))
        }
        _ if !params.get("timestamp").is_empty() => forbidden(
            "Timed signatures cannot be checked, since tokens are stored as hashes. Send the \
             token itself as signature, without timestamp.",
        ),
        (token, _) => request.token_caller(token).await,
    }
}
