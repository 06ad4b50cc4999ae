//! Visitors' reports of links, and what else helps an admin to find abuse. Bans are edits of links.

use crate::access::{Actor, Permission};
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::limits::throttle::Throttle;
use crate::machinery::Machinery;
use crate::model::abuse::{AnonymousMaker, MAX_REASON_CHARS, ReportedLink, kept_targets};
use crate::model::link::LinkId;
use crate::model::link::cached::CachedLink;
use crate::model::text;
use crate::pseudonyms::Pseudonyms;
use crate::store::Store;

const REPORTS_A_MINUTE: u32 = 5;
const LISTED_LINKS: u16 = 50;
const LISTED_MAKERS: u16 = 20;

pub struct Abuse {
    store: Store,
    pseudonyms: Pseudonyms,
    /// By address.
    report_rate: Throttle,
}

impl Abuse {
    pub fn new(machinery: &Machinery) -> Self {
        Self {
            store: machinery.store.clone(),
            pseudonyms: machinery.pseudonyms.clone(),
            report_rate: Throttle::per_minute(REPORTS_A_MINUTE, "reports from your address"),
        }
    }

    /// Anyone may report a link.
    pub async fn report(&self, caller: &Caller, link: &CachedLink, reason: &str) -> Result<()> {
        let one_line = reason.split_whitespace().collect::<Vec<_>>().join(" ");
        let reason = text::line(&one_line, "reason", "A report", MAX_REASON_CHARS)?;
        let reason = reason.ok_or(Error::invalid("reason", "Say what is wrong with the link."))?;
        if link.options().ban.is_some() {
            let detail = "This link has been taken down already.";
            return Err(Error::conflict(detail).at("url"));
        }
        self.report_rate.take(caller.client)?;
        let target = kept_targets(link.targets());
        let reporter = self.pseudonyms.of_reporter(caller.client);
        self.store.add_report(link.id, reporter, reason, target).await
    }

    pub async fn count_reported_links(&self, actor: &Actor) -> Result<i64> {
        actor.require(Permission::ManageSite)?;
        self.store.count_reported_links().await
    }

    /// The most urgent ones.
    pub async fn reported_links(&self, actor: &Actor) -> Result<Vec<ReportedLink>> {
        actor.require(Permission::ManageSite)?;
        self.store.reported_links(LISTED_LINKS).await
    }

    /// Closes the link's reports up to the one numbered `through`. Returns how many there were.
    pub async fn dismiss(&self, actor: &Actor, link: LinkId, through: i64) -> Result<usize> {
        actor.require(Permission::ManageSite)?;
        self.store.dismiss_reports(link, through, actor.author()).await
    }

    /// Those with most links.
    pub async fn anonymous_makers(&self, actor: &Actor) -> Result<Vec<AnonymousMaker>> {
        actor.require(Permission::ManageSite)?;
        self.store.anonymous_makers(LISTED_MAKERS).await
    }
}
