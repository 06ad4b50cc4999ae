//! One attempt to log in. Its state, nonce and PKCE verifier all follow from a secret that only the
//! browser keeps, so any node can finish what another began.

use openidconnect::{CsrfToken, Nonce, PkceCodeChallenge, PkceCodeVerifier};

use crate::secret;

pub struct Attempt {
    secret: String,
    /// The address that the provider sends the browser back to.
    pub(super) callback: String,
}

impl Attempt {
    pub fn new(secret: String, callback: String) -> Self {
        Self { secret, callback }
    }

    fn derived(&self, purpose: &str) -> String {
        secret::digest(format!("{purpose} {}", self.secret))
    }

    pub fn state_text(&self) -> String {
        self.derived("state")
    }

    pub(super) fn state(&self) -> CsrfToken {
        CsrfToken::new(self.state_text())
    }

    pub(super) fn nonce(&self) -> Nonce {
        Nonce::new(self.derived("nonce"))
    }

    pub(super) fn verifier(&self) -> PkceCodeVerifier {
        PkceCodeVerifier::new(self.derived("verifier"))
    }

    pub(super) fn challenge(&self) -> PkceCodeChallenge {
        PkceCodeChallenge::from_code_verifier_sha256(&self.verifier())
    }
}
