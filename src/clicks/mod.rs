//! Counting clicks and reporting on them.
//!
//! A redirect adds to a tally in memory and returns. Nothing that could identify a visitor gets
//! further than this module: no address, no raw user agent, no referrer beyond its host.

mod agents;
pub mod breakdowns;
pub mod more_links;
mod origin;
mod packing;
pub mod series;
mod shared;
pub mod stats;
mod tally;
mod writer;

use std::hash::BuildHasher;
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;

use self::agents::Agents;
pub use self::origin::{GeoIp, referrer_host};
use self::tally::{TalliedClick, Tally};
use self::writer::Writer;
use crate::access::{EditableLink, Editor};
use crate::error::Result;
use crate::machinery::Machinery;
use crate::model::agent::Agent;
use crate::model::clicks::combination::TargetId;
use crate::model::clicks::{ByDimension, Dimension, QUARTER_SECONDS, UNKNOWN, VisitorProfile};
use crate::model::country::Country;
use crate::model::event::{Event, EventKind};
use crate::model::link::cached::CachedLink;
use crate::model::link::target::Target;
use crate::store::Store;

pub struct Clicks {
    store: Store,
    agents: Agents,
    hasher: foldhash::quality::RandomState,
    tally: Arc<Tally>,
    writer: Arc<Writer>,
}

/// What a request says of its sender, and the way that it took.
pub struct Click<'a> {
    /// As it is stored, however the visitor spelt it.
    pub key: CompactString,
    pub target: &'a Target,
    pub agent: Agent,
    pub referrer: &'a [u8],
    pub country: Option<Country>,
    pub at: Timestamp,
}

impl Clicks {
    pub fn new(machinery: &Machinery) -> Self {
        let Machinery { store, metrics, .. } = machinery;
        let tally = Arc::new(Tally::new(metrics.clicks_dropped.clone()));
        let writer = Arc::new(Writer::new(store.clone(), Arc::clone(&tally)));
        Self {
            store: store.clone(),
            agents: Agents::new(),
            hasher: Default::default(),
            tally,
            writer,
        }
    }

    /// Starts writing the tally to SQL, and merging it there, in the background.
    pub fn start(&self) {
        self.writer.start();
    }

    /// Writes out all that was counted. Call it once no more redirects can happen.
    pub async fn finish(&self) {
        self.writer.finish().await;
    }

    pub fn agent(&self, user_agent: &[u8]) -> Agent {
        self.agents.classify(user_agent)
    }

    pub fn count(&self, link: &CachedLink, click: Click<'_>) {
        let Click { key, target, agent, referrer, country, at } = click;
        let tallied = TalliedClick {
            link: link.id,
            owner: link.owner,
            quarter: at.as_second() / QUARTER_SECONDS,
            visitor_hash: self.hasher.hash_one((agent, referrer, country)),
            key,
            target: TargetId::of(target),
        };
        self.tally.add(tallied, || profile(agent, referrer, country));
    }

    /// Takes all that `link` has counted out of its totals and of every report.
    pub async fn erase(&self, editor: Editor, link: &EditableLink) -> Result<()> {
        let event = Event::new(EventKind::ClicksErased, &editor.author, link.key.as_str());
        let event = event.for_owner(link.owner).on_link(link.id);
        let mut event = Some(event.changing("Clicks", link.totals.clicks, 0));
        while self.store.erase_clicks(link.proof(), editor.clone(), event.take()).await? {}
        Ok(())
    }

    /// Clicks that SQL does not have yet.
    pub fn waiting(&self) -> i64 {
        self.tally.len() + self.writer.unsent()
    }
}

fn profile(agent: Agent, referrer: &[u8], country: Option<Country>) -> VisitorProfile {
    let Agent::Person { browser, system, device } = agent else { return None };
    Some(ByDimension::from_fn(|dimension| match dimension {
        Dimension::Referrer => referrer_host(referrer),
        Dimension::Country => country.as_ref().map_or(UNKNOWN, Country::code).into(),
        Dimension::Browser => browser.into(),
        Dimension::System => system.into(),
        Dimension::Device => device.into(),
    }))
}
