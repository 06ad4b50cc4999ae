//! The one error that users see, as a page, a problem document or a line in a terminal.
//!
//! Its text is always written for a person and never holds internal detail: causes that only an
//! operator can act on go to the log.

use std::borrow::Cow;

use strum::{EnumMessage, IntoStaticStr};

use crate::request_id::RequestId;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub code: Code,
    pub detail: Cow<'static, str>,
    /// The input field at fault, so that a form can show the message beside it.
    pub field: Option<Cow<'static, str>>,
    /// A value for that field which would mend it.
    pub example: Option<Box<str>>,
    /// Seconds until another try may succeed.
    pub retry_after: Option<u64>,
}

/// What went wrong, with the title of its page. Programs rely on the names, so they never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumMessage, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    #[strum(message = "The request cannot be read")]
    MalformedRequest,
    #[strum(message = "A value is not accepted")]
    InvalidField,
    #[strum(message = "This URL cannot be shortened")]
    InvalidUrl,
    #[strum(message = "This key cannot be used")]
    InvalidKey,
    #[strum(message = "This key is reserved")]
    KeyReserved,
    #[strum(message = "This host is blocked")]
    HostBlocked,
    #[strum(message = "Log in to go on")]
    Unauthorized,
    #[strum(message = "This is not allowed")]
    Forbidden,
    #[strum(message = "Wrong password")]
    WrongPassword,
    #[strum(message = "Nothing here")]
    NotFound,
    #[strum(message = "This link is not open yet")]
    NotStarted,
    #[strum(message = "This method is not supported")]
    MethodNotAllowed,
    #[strum(message = "The request took too long")]
    RequestTimeout,
    #[strum(message = "This key is taken")]
    KeyTaken,
    #[strum(message = "This external ID is taken")]
    ExternalIdTaken,
    #[strum(message = "This cannot be done now")]
    Conflict,
    #[strum(message = "This link has expired")]
    Expired,
    #[strum(message = "This link is used up")]
    UsedUp,
    #[strum(message = "This link is turned off")]
    Disabled,
    #[strum(message = "This link is blocked")]
    Blocked,
    #[strum(message = "This link was taken down")]
    Banned,
    #[strum(message = "This link was deleted")]
    Deleted,
    #[strum(message = "This cursor has expired")]
    CursorExpired,
    #[strum(message = "The request is too large")]
    TooLarge,
    #[strum(message = "This content type is not supported")]
    UnsupportedMediaType,
    #[strum(message = "This Idempotency-Key is used")]
    IdempotencyKeyReused,
    #[strum(message = "Too many requests")]
    RateLimited,
    #[strum(message = "Something broke")]
    Internal,
    #[strum(message = "Back in a moment")]
    Unavailable,
    #[strum(message = "The server is busy")]
    Overloaded,
}

impl Code {
    pub fn status(self) -> u16 {
        match self {
            Self::MalformedRequest
            | Self::InvalidField
            | Self::InvalidUrl
            | Self::InvalidKey
            | Self::KeyReserved
            | Self::HostBlocked => 400,
            Self::Unauthorized => 401,
            Self::Forbidden | Self::WrongPassword => 403,
            Self::NotFound | Self::NotStarted => 404,
            Self::MethodNotAllowed => 405,
            Self::RequestTimeout => 408,
            Self::KeyTaken | Self::ExternalIdTaken | Self::Conflict => 409,
            Self::Expired
            | Self::UsedUp
            | Self::Disabled
            | Self::Blocked
            | Self::Banned
            | Self::Deleted
            | Self::CursorExpired => 410,
            Self::TooLarge => 413,
            Self::UnsupportedMediaType => 415,
            Self::IdempotencyKeyReused => 422,
            Self::RateLimited => 429,
            Self::Internal => 500,
            Self::Unavailable | Self::Overloaded => 503,
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn title(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }
}

impl Error {
    pub fn new(code: Code, detail: impl Into<Cow<'static, str>>) -> Self {
        Self { code, detail: detail.into(), field: None, example: None, retry_after: None }
    }

    pub fn invalid(field: &'static str, detail: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::InvalidField, detail).at(field)
    }

    pub fn not_found(detail: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::NotFound, detail)
    }

    pub fn conflict(detail: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::Conflict, detail)
    }

    pub fn unavailable(detail: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::Unavailable, detail).retry_after(2)
    }

    pub fn database_down() -> Self {
        Self::unavailable("The database is not answering. Try again in a few seconds.")
    }

    /// Whether the database is away or only slow at this one call is not known.
    pub fn database_late() -> Self {
        Self::unavailable("The database did not answer in time. Try again in a few seconds.")
    }

    pub fn overloaded() -> Self {
        Self::new(Code::Overloaded, "The server has more work than it can take. Try again shortly.")
            .retry_after(1)
    }

    pub fn malformed(detail: impl Into<Cow<'static, str>>) -> Self {
        Self::new(Code::MalformedRequest, detail)
    }

    /// A fault of ours. The cause is logged, not shown.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        // Work that several requests share, such as a group commit, gets an ID of its own.
        let id = RequestId::current().unwrap_or_else(RequestId::random);
        tracing::error!(%id, %cause, "internal error");
        let detail = format!(
            "The server hit an error of its own. Its log has the cause, under the ID {id}."
        );
        Self::new(Code::Internal, detail)
    }

    pub fn at(self, field: impl Into<Cow<'static, str>>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    /// For a form that has no control for the field, and so shows the message at its head.
    pub fn without_field(self) -> Self {
        Self { field: None, ..self }
    }

    /// Names the link at fault among many.
    pub fn about(self, key: &str) -> Self {
        let detail = format!("The link {} was refused: {}", quoted(key), self.detail);
        self.saying(detail)
    }

    pub fn saying(self, detail: impl Into<Cow<'static, str>>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    pub fn for_example(self, value: impl Into<Box<str>>) -> Self {
        Self { example: Some(value.into()), ..self }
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

/// Serde's complaint in a user's words. The line and column are left out, since they count from
/// the start of whatever piece it was given.
pub fn reworded(complaint: impl ToString) -> String {
    const WORDS: [(&str, &str); 6] = [
        ("unsupported value", "given more than once"),
        ("expected a sequence", "expected a list"),
        ("expected f64", "expected a number"),
        ("expected i64", "expected a whole number"),
        ("unknown variant", "unknown value"),
        ("invalid type:", "wrong type:"),
    ];
    let text = complaint.to_string();
    let problem = text.rsplit_once(" at line ").map_or(&*text, |(problem, _)| problem);
    WORDS.iter().fold(problem.into(), |text, (from, to)| text.replacen(from, to, 1))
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
