//! The one error that users see, as a page, a problem document or a line in a terminal.
//!
//! Its text is always written for a person and never holds internal detail: causes that only an
//! operator can act on go to the log.

use std::borrow::Cow;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub code: Code,
    pub detail: Cow<'static, str>,
    /// The input field at fault, so that a form can show the message beside it.
    pub field: Option<Cow<'static, str>>,
    /// Seconds until another try may succeed.
    pub retry_after: Option<u64>,
}

macro_rules! codes {
    ($($variant:ident => $status:literal, $name:literal, $title:literal;)*) => {
        /// What went wrong. Programs rely on the names, so they never change.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Code { $($variant),* }

        impl Code {
            pub fn status(self) -> u16 { match self { $(Self::$variant => $status),* } }
            pub fn name(self) -> &'static str { match self { $(Self::$variant => $name),* } }
            pub fn title(self) -> &'static str { match self { $(Self::$variant => $title),* } }
        }
    };
}

codes! {
    MalformedRequest => 400, "malformed_request", "The request cannot be read";
    InvalidField => 400, "invalid_field", "A value is not accepted";
    InvalidUrl => 400, "invalid_url", "This URL cannot be shortened";
    InvalidKey => 400, "invalid_key", "This key cannot be used";
    KeyReserved => 400, "key_reserved", "This key is reserved";
    HostBlocked => 400, "host_blocked", "This host is blocked";
    Unauthorized => 401, "unauthorized", "Log in to go on";
    Forbidden => 403, "forbidden", "This is not allowed";
    WrongPassword => 403, "wrong_password", "Wrong password";
    NotFound => 404, "not_found", "Nothing here";
    NotStarted => 404, "not_started", "This link is not open yet";
    MethodNotAllowed => 405, "method_not_allowed", "This method is not supported";
    RequestTimeout => 408, "request_timeout", "The request took too long";
    KeyTaken => 409, "key_taken", "This key is taken";
    Conflict => 409, "conflict", "This cannot be done now";
    Expired => 410, "expired", "This link has expired";
    UsedUp => 410, "used_up", "This link is used up";
    Disabled => 410, "disabled", "This link is turned off";
    Blocked => 410, "blocked", "This link is blocked";
    Deleted => 410, "deleted", "This link was deleted";
    TooLarge => 413, "too_large", "The request is too large";
    UnsupportedMediaType => 415, "unsupported_media_type", "This content type is not supported";
    RateLimited => 429, "rate_limited", "Too many requests";
    Internal => 500, "internal", "Something broke";
    Unavailable => 503, "unavailable", "Back in a moment";
    Overloaded => 503, "overloaded", "The server is busy";
}

impl Error {
    pub fn new(code: Code, detail: impl Into<Cow<'static, str>>) -> Self {
        Self { code, detail: detail.into(), field: None, retry_after: None }
    }

    pub fn invalid(field: &'static str, detail: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::InvalidField, detail).at(field)
    }

    pub fn not_found(detail: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::NotFound, detail)
    }

    pub fn unavailable(detail: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::Unavailable, detail).retry_after(2)
    }

    pub fn database_down() -> Self {
        Self::unavailable("The database is not answering. Try again in a few seconds.")
    }

    pub fn overloaded() -> Self {
        Self::new(Code::Overloaded, "The server has more work than it can take. Try again shortly.")
            .retry_after(1)
    }

    /// A fault of ours. The cause is logged, not shown.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!(%cause, "internal error");
        Self::new(Code::Internal, "The server hit an error of its own. Its log has the cause.")
    }

    pub fn at(self, field: impl Into<Cow<'static, str>>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    pub fn is_at(&self, field: &str) -> bool {
        self.field.as_deref() == Some(field)
    }

    pub fn retry_after(self, seconds: u64) -> Self {
        Self { retry_after: Some(seconds), ..self }
    }

    /// Whether the server, and not the input, is the reason.
    pub fn is_outage(&self) -> bool {
        self.code.status() >= 500
    }
}

/// A JSON parser's complaint without its line and column, which count from the start of whatever
/// piece it was given.
pub fn without_position(complaint: &str) -> &str {
    complaint.rsplit_once(" at line ").map_or(complaint, |(problem, _)| problem)
}

/// A user's text, short and free of control characters, for use inside a message.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    let mut shown = String::new();
    for c in text.chars().take(SHOWN) {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    let more = if text.chars().nth(SHOWN).is_some() { "…" } else { "" };
    format!("“{shown}{more}”")
}
