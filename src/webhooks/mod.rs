//! Webhooks: the events of the feed, sent to a program's own address.

mod connections;
pub mod deliveries;
mod http;
pub mod message;
mod reach;
mod sender;
mod signature;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use ipnet::IpNet;
use parking_lot::Mutex;
use strum::VariantArray;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use url::Url;

use self::reach::Reach;
use self::sender::Sender;
use self::worker::Worker;
use crate::access::{Actor, ManagedWebhook};
use crate::caller::Caller;
use crate::error::{Error, Result, quoted};
use crate::feed::horizon::Horizon;
use crate::machinery::Machinery;
use crate::model::base::Base;
use crate::model::feed::EventType;
use crate::model::webhook::{Webhook, WebhookDraft, WebhookId};
use crate::site::SiteService;
use crate::store::Store;

const MAX_URL_BYTES: usize = 2048;
/// The worker may be waiting for a database that is away.
const STOP_PATIENCE: Duration = Duration::from_secs(5);

pub struct Webhooks {
    store: Store,
    site: Arc<SiteService>,
    reach: Reach,
    sender: Arc<Sender>,
    worker: Mutex<Option<JoinHandle<()>>>,
    stop: Arc<Notify>,
}

impl Webhooks {
    pub fn new(
        machinery: &Machinery,
        horizon: Arc<Horizon>,
        site: Arc<SiteService>,
        base_url: Option<Base>,
        networks: &[IpNet],
    ) -> Self {
        let reach = Reach::new(networks);
        let sender = Sender::new(machinery, horizon, Arc::clone(&site), base_url, reach.clone());
        Self {
            store: machinery.store.clone(),
            site,
            reach,
            sender: Arc::new(sender),
            worker: Mutex::default(),
            stop: Arc::default(),
        }
    }

    pub fn start(&self) {
        let worker = Worker::new(self.store.clone(), Arc::clone(&self.sender));
        *self.worker.lock() = Some(tokio::spawn(worker.run(Arc::clone(&self.stop))));
    }

    pub async fn finish(&self) {
        let Some(worker) = self.worker.lock().take() else { return };
        self.stop.notify_one();
        let _ = tokio::time::timeout(STOP_PATIENCE, worker).await;
    }

    /// For the links that the caller lists.
    pub async fn add(&self, caller: &Caller, url: &str, types: &[EventType]) -> Result<Webhook> {
        let scope = caller.actor.scope_to_watch()?;
        let url = self.check_url(url)?;
        if types.is_empty() {
            return Err(Error::invalid("events", "Choose at least one type of event."));
        }
        let draft = WebhookDraft {
            maker: caller.actor.id(),
            owner: scope.owner(),
            url: url.into(),
            secret: signature::new_secret(),
            types: EventType::VARIANTS.iter().copied().filter(|one| types.contains(one)).collect(),
            base: caller.base.url(),
        };
        self.store.add_webhook(draft, caller.actor.author()).await
    }

    fn check_url(&self, text: &str) -> Result<Url> {
        let refuse = |detail: String| Err(Error::invalid("url", detail));
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let Some(url) = url.filter(|_| !text.trim().contains(char::is_whitespace)) else {
            return refuse(format!(
                "{} is not a URL like https://app.example.com/hook.",
                quoted(text)
            ));
        };
        if url.as_str().len() > MAX_URL_BYTES {
            return refuse(format!("A webhook's URL has {MAX_URL_BYTES} bytes at most."));
        }
        match self.reach.check(&url) {
            Ok(()) => Ok(url),
            Err(refusal) => refuse(format!("This server cannot send there: {refusal}.")),
        }
    }

    /// Those of the links that `actor` lists, newest first.
    pub async fn list(&self, actor: &Actor) -> Result<Vec<Webhook>> {
        let mut webhooks = self.store.list_webhooks(actor.scope()?).await?;
        webhooks.retain(|webhook| actor.manages_webhook(&webhook.terms));
        Ok(webhooks)
    }

    pub async fn get(&self, actor: &Actor, id: WebhookId) -> Result<ManagedWebhook> {
        actor.managed_webhook(self.store.webhook_by_id(id).await?)
    }

    pub async fn remove(&self, actor: &Actor, webhook: &ManagedWebhook) -> Result<()> {
        self.store.remove_webhook(Webhook::clone(webhook), actor.author()).await
    }
}
