//! The provider's addresses and keys.
//!
//! They are kept only for a moment. So a browser is not sent to a provider that has gone down, and
//! yet a crowd at the login page costs the provider little.

use std::sync::Arc;
use std::time::{Duration, Instant};

use openidconnect::core::CoreProviderMetadata;
use openidconnect::{DiscoveryError, IssuerUrl};
use tokio::sync::Mutex;

use super::failure;
use super::http::Http;
use crate::error::{Error, Result};

const KEPT_FOR: Duration = Duration::from_secs(1);

pub type Metadata = CoreProviderMetadata;
type Answer = (Instant, Result<Metadata>);

pub struct Discovery {
    issuer: IssuerUrl,
    http: Http,
    /// Locked while it is asked for, so that all who wait share one answer, or one failure.
    last: Arc<Mutex<Option<Answer>>>,
}

impl Discovery {
    pub fn new(issuer: IssuerUrl, http: Http) -> Self {
        Self { issuer, http, last: Arc::default() }
    }

    pub async fn recent(&self) -> Result<Metadata> {
        self.no_older_than(KEPT_FOR).await
    }

    pub async fn fresh(&self) -> Result<Metadata> {
        self.no_older_than(Duration::ZERO).await
    }

    async fn no_older_than(&self, age: Duration) -> Result<Metadata> {
        let asked_at = Instant::now();
        let mut last = Arc::clone(&self.last).lock_owned().await;
        if let Some((at, answer)) = &*last
            && *at + age > asked_at
        {
            return answer.clone();
        }
        let issuer = self.issuer.clone();
        let http = self.http.clone();
        // In a task of its own, or callers who hang up could keep it from ever finishing.
        let asking = tokio::spawn(async move {
            let answer = discover(issuer, http).await;
            *last = Some((Instant::now(), answer.clone()));
            answer
        });
        asking.await.map_err(Error::internal)?
    }
}

async fn discover(issuer: IssuerUrl, http: Http) -> Result<Metadata> {
    let send = move |request| http.send(request);
    Metadata::discover_async(issuer, &send).await.map_err(|cause| match cause {
        DiscoveryError::Request(_) => failure::unreachable(&cause),
        DiscoveryError::Response(status, ..) if status.is_server_error() => {
            failure::unreachable(&cause)
        }
        _ => failure::unusable(&cause),
    })
}
