//! Moving links in and out: reading other shorteners' files, importing them, and exporting ours.
//!
//! Both directions stream, so a file's size does not decide the memory that they take. This module
//! knows files, not SQL: it reads and writes through the other services, on its caller's behalf.

mod archive;
pub mod export;
pub mod import;
pub mod note;
pub mod read;
mod record;
pub mod sheet;

use std::sync::Arc;

use crate::accounts::Accounts;
use crate::ids::Ids;
use crate::links::Links;
use crate::site::SiteService;

#[derive(Clone)]
pub struct Transfer {
    links: Arc<Links>,
    accounts: Arc<Accounts>,
    site: Arc<SiteService>,
    ids: Arc<Ids>,
}

impl Transfer {
    pub fn new(
        links: Arc<Links>,
        accounts: Arc<Accounts>,
        site: Arc<SiteService>,
        ids: Arc<Ids>,
    ) -> Self {
        Self { links, accounts, site, ids }
    }
}
