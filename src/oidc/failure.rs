//! What a user is told when single sign-on fails. The cause goes to the log.

use std::fmt::Display;

use crate::error::{Code, Error, quoted};

/// With all its sources, since the outermost of these errors says little.
fn chain(error: &dyn std::error::Error) -> String {
    let sources = std::iter::successors(error.source(), |error| error.source());
    sources.fold(error.to_string(), |text, source| format!("{text}: {source}"))
}

pub fn unreachable(cause: &dyn std::error::Error) -> Error {
    tracing::warn!(cause = chain(cause), "the sign-in provider gave no usable answer");
    Error::unavailable(
        "The sign-in provider did not answer properly, or not in time. Try again in a moment.",
    )
}

pub fn unusable(cause: &dyn std::error::Error) -> Error {
    tracing::error!(cause = chain(cause), "the sign-in provider does not fit --oidc-issuer");
    Error::unavailable(
        "The sign-in provider is not set up as this server expects. An admin finds the cause in \
         the server's log.",
    )
}

/// `code` is one of OAuth's, such as `invalid_grant`.
pub fn refused(code: &str) -> Error {
    if code == "invalid_grant" {
        let detail =
            "The sign-in provider says that this login is used up or too old. Log in again.";
        return Error::new(Code::Forbidden, detail);
    }
    tracing::error!(code, "the sign-in provider refused this client; check its ID and secret");
    let detail =
        format!("The sign-in provider refused this server with {}. Tell an admin.", quoted(code));
    Error::new(Code::Forbidden, detail)
}

pub fn unproven(cause: &dyn Display) -> Error {
    tracing::error!(cause = cause.to_string(), "the sign-in provider's ID token is not valid");
    Error::new(
        Code::Forbidden,
        "The sign-in provider's answer could not be verified, so you are not logged in. An admin \
         finds the cause in the server's log.",
    )
}
