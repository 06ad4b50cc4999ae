//! One try of one delivery: signed, bounded in time and size, and following no redirect.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::CONTENT_TYPE;
use tokio::sync::OnceCell;
use url::Url;

use super::message::Message;
use super::reach::Reach;
use super::signature::Signer;
use crate::http_client;
use crate::model::text;

const TIME_ALLOWED: Duration = Duration::from_secs(10);
/// An answer is read only so that its connection can be used again.
const MAX_ANSWER_BYTES: usize = 16 << 10;
/// Less than receivers usually keep one, so that none is closed just as it is used.
const KEEP_IDLE_FOR: Duration = Duration::from_secs(4);
const CAUSE_CHARS: usize = 200;

/// How a try went, in words. Nothing of an answer is in them but its status.
pub enum Outcome {
    Delivered(String),
    Failed(String),
}

pub struct Http {
    reach: Reach,
    /// It is made at the first call, since it reads the system's certificates.
    client: OnceCell<reqwest::Client>,
}

impl Http {
    pub fn new(reach: Reach) -> Self {
        Self { reach, client: OnceCell::new() }
    }

    pub async fn post(&self, url: &Url, signer: &Signer, message: Message) -> Outcome {
        // `--webhook-networks` may have changed since the webhook was made.
        if let Err(refusal) = self.reach.check(url) {
            return Outcome::Failed(format!("Not reached: {refusal}"));
        }
        match self.send(url, signer, message).await {
            Ok(status) if status.is_success() => Outcome::Delivered(format!("Answered {status}")),
            Ok(status) if status.is_redirection() => {
                Outcome::Failed(format!("Answered {status}, and redirects are not followed"))
            }
            Ok(status) => Outcome::Failed(format!("Answered {status}")),
            Err(error) if error.is_timeout() => {
                Outcome::Failed(format!("No answer within {} seconds", TIME_ALLOWED.as_secs()))
            }
            Err(error) => {
                let what = if error.is_connect() { "Not reached" } else { "No answer" };
                let cause = text::brief(&http_client::cause(&error.without_url()), CAUSE_CHARS);
                Outcome::Failed(format!("{what}: {cause}"))
            }
        }
    }

    async fn send(
        &self,
        url: &Url,
        signer: &Signer,
        message: Message,
    ) -> reqwest::Result<reqwest::StatusCode> {
        let client = self.client.get_or_try_init(async || self.new_client()).await?;
        let seconds = Timestamp::now().as_second();
        let mut answer = client
            .post(url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-signature", signer.sign(&message.id, seconds, &message.body))
            .header("webhook-timestamp", seconds)
            .header("webhook-id", message.id)
            .body(message.body)
            .send()
            .await?;
        let mut bytes = 0;
        while bytes < MAX_ANSWER_BYTES
            && let Ok(Some(chunk)) = answer.chunk().await
        {
            bytes += chunk.len();
        }
        Ok(answer.status())
    }

    fn new_client(&self) -> reqwest::Result<reqwest::Client> {
        http_client::builder(TIME_ALLOWED)
            // A proxy would look the name up itself, and connect to whatever it finds.
            .no_proxy()
            .dns_resolver(self.reach.clone())
            .pool_idle_timeout(KEEP_IDLE_FOR)
            .build()
    }
}
