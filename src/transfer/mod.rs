//! Moving links in and out: reading other shorteners' files, importing them, and exporting ours.
//!
//! Both directions stream, so a file's size does not decide the memory that they take. This module
//! knows files, not SQL: it reads and writes through the other services, on its caller's behalf.

mod archive;
pub mod csv_output;
pub mod export;
pub mod import;
pub mod note;
pub mod read;

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::accounts::Accounts;
use crate::error::Result;
use crate::ids::Ids;
use crate::limits::lane::{Lane, Slot};
use crate::limits::party::Party;
use crate::links::Links;
use crate::site::SiteService;
use crate::teams::Teams;

/// Each holds its file in memory a few times over. No user gets both slots.
const UPLOADS_AT_ONCE: usize = 2;
const UPLOADS_WAITING: usize = 16;
const UPLOAD_PATIENCE: Duration = Duration::from_secs(45);

#[derive(Clone)]
pub struct Transfer {
    links: Arc<Links>,
    accounts: Arc<Accounts>,
    teams: Arc<Teams>,
    site: Arc<SiteService>,
    ids: Arc<Ids>,
    uploads: Lane,
}

impl Transfer {
    pub fn new(
        links: Arc<Links>,
        accounts: Arc<Accounts>,
        teams: Arc<Teams>,
        site: Arc<SiteService>,
        ids: Arc<Ids>,
    ) -> Self {
        Self {
            links,
            accounts,
            teams,
            site,
            ids,
            uploads: Lane::new(UPLOADS_AT_ONCE, UPLOADS_WAITING),
        }
    }

    /// Waits for a slot in which to import a file that has arrived whole.
    pub async fn upload_slot(&self) -> Result<Slot> {
        self.uploads.enter(Party::current(), Instant::now() + UPLOAD_PATIENCE).await
    }
}
