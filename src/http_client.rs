//! What all outgoing calls have in common: TLS, a time limit, and no redirects.

use std::error::Error;
use std::time::Duration;

#[expect(deprecated, reason = "the other provider needs cmake to build")]
pub fn builder(time_allowed: Duration) -> reqwest::ClientBuilder {
    // This fails only if it is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(time_allowed)
        .user_agent(concat!("snowlink/", env!("CARGO_PKG_VERSION")))
}

/// reqwest's own text is only a category and the URL.
pub fn cause(error: &reqwest::Error) -> String {
    let mut cause: &dyn Error = error;
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    cause.to_string()
}
