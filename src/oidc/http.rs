//! Calls to the provider: bounded in time and size, and following no redirect.

use std::sync::Arc;
use std::time::Duration;

use openidconnect::{HttpRequest, HttpResponse};
use tokio::sync::OnceCell;

use crate::http_client;

const TIME_ALLOWED: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error(transparent)]
    Request(#[from] reqwest::Error),
    #[error("the answer is over {MAX_BYTES} bytes long")]
    TooLarge,
}

/// The client is made at the first call, since it reads the system's certificates.
#[derive(Clone, Default)]
pub struct Http(Arc<OnceCell<reqwest::Client>>);

impl Http {
    pub fn send(
        &self,
        request: HttpRequest,
    ) -> impl Future<Output = Result<HttpResponse, CallError>> + Send + use<> {
        let client = Arc::clone(&self.0);
        async move {
            let client = client.get_or_try_init(async || new_client()).await?;
            let mut response = client.execute(request.try_into()?).await?;
            let mut answer = HttpResponse::new(Vec::new());
            *answer.status_mut() = response.status();
            *answer.headers_mut() = response.headers().clone();
            while let Some(chunk) = response.chunk().await? {
                if answer.body().len() + chunk.len() > MAX_BYTES {
                    return Err(CallError::TooLarge);
                }
                answer.body_mut().extend(chunk);
            }
            Ok(answer)
        }
    }
}

fn new_client() -> reqwest::Result<reqwest::Client> {
    // Logins are rare, and a kept connection may have been closed meanwhile.
    http_client::builder(TIME_ALLOWED).pool_max_idle_per_host(0).build()
}
