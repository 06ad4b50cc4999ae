//! An OpenID Connect provider, and the code flow with it.
//!
//! Nothing is asked of it until someone logs in, so it cannot hold up the start or a redirect.

mod attempt;
mod claims;
mod discovery;
mod failure;
mod http;

use std::time::Duration;

use openidconnect::core::{CoreAuthenticationFlow, CoreClientAuthMethod};
use openidconnect::{
    AuthType, AuthorizationCode, ClaimsVerificationError, ClientId, ClientSecret, IssuerUrl,
    OAuth2TokenResponse, RedirectUrl, RequestTokenError, Scope, TokenResponse,
};
use tokio::time::Instant;

pub use self::attempt::Attempt;
pub use self::claims::Person;
use self::claims::{Client, IdToken, IdTokenClaims};
use self::discovery::Discovery;
use self::http::Http;
use crate::error::{Error, Result};
use crate::limits::lane::Lane;
use crate::limits::party::Party;

/// Anyone can come back with a made-up code, and each is a call to the provider.
const EXCHANGES_AT_ONCE: usize = 8;
const EXCHANGES_WAITING: usize = 256;
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct ProviderSettings {
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
}

impl ProviderSettings {
    /// The error is about the issuer.
    pub fn new(
        issuer: String,
        client_id: String,
        client_secret: Option<String>,
    ) -> Result<Self, &'static str> {
        let is_plain = |issuer: &IssuerUrl| {
            let url = issuer.url();
            matches!(url.scheme(), "http" | "https")
                && url.query().is_none()
                && url.fragment().is_none()
        };
        let issuer = IssuerUrl::new(issuer).ok().filter(is_plain);
        Ok(Self {
            issuer: issuer.ok_or("expected an address like https://id.example.com")?,
            client_id: ClientId::new(client_id),
            client_secret: client_secret.map(ClientSecret::new),
        })
    }
}

pub struct Provider {
    settings: ProviderSettings,
    http: Http,
    discovery: Discovery,
    exchanges: Lane,
}

impl Provider {
    pub fn new(settings: ProviderSettings) -> Self {
        let http = Http::default();
        let discovery = Discovery::new(settings.issuer.clone(), http.clone());
        Self {
            settings,
            http,
            discovery,
            exchanges: Lane::new(EXCHANGES_AT_ONCE, EXCHANGES_WAITING),
        }
    }

    pub fn issuer(&self) -> &str {
        self.settings.issuer.as_str()
    }

    /// Where to send the browser.
    pub async fn login_url(&self, attempt: &Attempt) -> Result<String> {
        let metadata = self.discovery.recent().await?;
        // Some providers need this scope to name groups, and others refuse a scope that they lack.
        let offered = metadata.scopes_supported().into_iter().flatten();
        let groups =
            offered.filter(|scope| scope.as_str() == "groups").cloned().collect::<Vec<_>>();
        let state = attempt.state();
        let nonce = attempt.nonce();
        let (url, ..) = self
            .client(metadata, attempt)?
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, || state, || nonce)
            .add_scopes(["profile", "email"].map(|name| Scope::new(name.into())))
            .add_scopes(groups)
            .set_pkce_challenge(attempt.challenge())
            .url();
        Ok(url.into())
    }

    /// Whom the provider gave `code` to.
    pub async fn person(
        &self,
        attempt: &Attempt,
        code: &str,
        needs_groups: bool,
    ) -> Result<Person> {
        let _slot = self.exchanges.enter(Party::current(), Instant::now() + PATIENCE).await?;
        let client = self.client(self.discovery.recent().await?, attempt)?;
        let send = |request| self.http.send(request);
        let exchange = client.exchange_code(AuthorizationCode::new(code.into()));
        let exchange = exchange.map_err(|cause| failure::unusable(&cause))?;
        let answer = exchange.set_pkce_verifier(attempt.verifier()).request_async(&send).await;
        let tokens = answer.map_err(|cause| match &cause {
            RequestTokenError::ServerResponse(refusal) => {
                failure::refused(refusal.error().as_ref())
            }
            _ => failure::unreachable(&cause),
        })?;
        let id_token =
            tokens.id_token().ok_or_else(|| failure::unproven(&"there is no ID token"))?;
        let claims = self.verified(id_token, &client, attempt).await?;

        let mut person = Person::of(&claims);
        // A provider may keep all but the subject out of the ID token.
        let lacks_claims = person.name.is_none() || (needs_groups && person.groups.is_none());
        let subject = Some(claims.subject().clone());
        if lacks_claims
            && let Ok(request) = client.user_info(tokens.access_token().clone(), subject)
        {
            let info = request.request_async(&send).await;
            person.complete(&info.map_err(|cause| failure::unreachable(&cause))?);
        }
        Ok(person)
    }

    async fn verified(
        &self,
        token: &IdToken,
        client: &Client,
        attempt: &Attempt,
    ) -> Result<IdTokenClaims> {
        let verify = |client: &Client| {
            // Some providers add their own project as an audience. This client has to be one too.
            let verifier = client.id_token_verifier().set_other_audience_verifier_fn(|_| true);
            token.claims(&verifier, &attempt.nonce()).cloned()
        };
        let claims = match verify(client) {
            // The provider may have changed its keys a moment ago.
            Err(ClaimsVerificationError::SignatureVerification(_)) => {
                verify(&self.client(self.discovery.fresh().await?, attempt)?)
            }
            outcome => outcome,
        };
        claims.map_err(|cause| failure::unproven(&cause))
    }

    fn client(&self, metadata: discovery::Metadata, attempt: &Attempt) -> Result<Client> {
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic =
            methods.is_none_or(|all| all.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let ProviderSettings { client_id, client_secret, .. } = self.settings.clone();
        let callback = RedirectUrl::new(attempt.callback.clone())
            .map_err(|_| Error::malformed("The request's host is not valid."))?;
        Ok(Client::from_provider_metadata(metadata, client_id, client_secret)
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
            .set_redirect_uri(callback))
    }
}
