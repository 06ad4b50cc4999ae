//! One request, and who is behind it.
//!
//! The API believes only a bearer token and the pages only a session cookie, so a browser cannot
//! be tricked into calling the API.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::sync::Arc;

use actix_web::HttpRequest;
use actix_web::dev::{Payload, ServiceRequest};
use actix_web::http::Method;
use actix_web::http::header::{self, AsHeaderName};

use super::Web;
use crate::app::App;
use crate::error::{Code, Error, Result};
use crate::link::key;
use crate::link::user::{Actor, CredentialKind, User};
use crate::shortener::Caller;

pub struct Request {
    pub web: Rc<Web>,
    pub http: HttpRequest,
    pub payload: Cell<Option<Payload>>,
    /// The route's one variable segment, decoded.
    pub param: String,
    /// Set once a page has looked the session up.
    pub viewer: OnceCell<Arc<User>>,
}

impl Request {
    pub fn new(web: Rc<Web>, request: ServiceRequest) -> Self {
        let (http, payload) = request.into_parts();
        Self {
            web,
            http,
            payload: Some(payload).into(),
            param: String::new(),
            viewer: OnceCell::new(),
        }
    }

    pub fn app(&self) -> &App {
        &self.web.app
    }

    /// The sub-path that the server is hosted under, or nothing.
    pub fn root(&self) -> &str {
        self.app().settings.base_url.as_ref().map_or("", |base| &base.path)
    }

    /// The raw path below `root`. A proxy may have removed the sub-path already.
    pub fn path(&self) -> &str {
        let path = self.http.uri().path();
        match path.strip_prefix(self.root()) {
            Some("") => "/",
            Some(below) if below.starts_with('/') => below,
            _ => path,
        }
    }

    /// The path without its first slash, still percent-encoded.
    pub fn raw_key(&self) -> &str {
        self.path().get(1..).unwrap_or_default()
    }

    pub fn asks_for_key(&self) -> bool {
        let key = self.raw_key();
        !key.is_empty() && !key::is_reserved(key)
    }

    pub fn is_head(&self) -> bool {
        self.http.method() == Method::HEAD
    }

    /// Empty if the header is absent.
    pub fn header_bytes(&self, name: impl AsHeaderName) -> &[u8] {
        self.http.headers().get(name).map_or(&[], |value| value.as_bytes())
    }

    /// Empty if the header is absent or is not text.
    pub fn header(&self, name: impl AsHeaderName) -> &str {
        std::str::from_utf8(self.header_bytes(name)).unwrap_or_default()
    }

    pub fn caller(&self, actor: Actor) -> Caller {
        Caller { actor, client: self.client(), base: self.base(), host: self.host().to_owned() }
    }

    /// The caller of the API: anonymous without a token, and refused with a bad one.
    pub async fn api_caller(&self) -> Result<Caller> {
        if !self.http.headers().contains_key(header::AUTHORIZATION) {
            return Ok(self.caller(Actor::ANONYMOUS));
        }
        match self.header(header::AUTHORIZATION).split_once(' ') {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                self.token_caller(token.trim()).await
            }
            _ => {
                Err(Error::new(Code::Unauthorized, "Send the token as “Authorization: Bearer …”."))
            }
        }
    }

    /// For routes that are nothing without a login, which is asked for before any input is read.
    pub async fn api_user(&self) -> Result<Caller> {
        let caller = self.api_caller().await?;
        if caller.actor == Actor::ANONYMOUS {
            let detail = "This needs an API token in “Authorization: Bearer …”. A login does not count here.";
            return Err(Error::new(Code::Unauthorized, detail));
        }
        Ok(caller)
    }

    pub async fn token_caller(&self, token: &str) -> Result<Caller> {
        match self.app().accounts.authenticate(CredentialKind::Token, token).await? {
            Some(user) => Ok(self.caller(user.actor())),
            None => Err(Error::new(
                Code::Unauthorized,
                "This API token is unknown or revoked, or its user is disabled.",
            )),
        }
    }
}
