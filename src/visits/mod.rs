//! Following a link: finding what a path means, and taking a visitor through its gates.

mod caps;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use parking_lot::Mutex;
use quick_cache::unsync::Cache;

use self::caps::Caps;
use crate::cache::changes::Changes;
use crate::cache::finder::Finder;
pub use crate::cache::finder::Found;
use crate::error::{Code, Error, Result};
use crate::machinery::Machinery;
use crate::model::link::address::Address;
use crate::model::link::cached::CachedLink;
use crate::model::repeat::{REPEATS_FOR, ReceiptId};
use crate::model::site::DomainId;
use crate::model::visit::{self, Decision, Gate};
use crate::model::visitor::Visitor;
use crate::passwords::Passwords;
use crate::pseudonyms::Pseudonyms;
use crate::redis::budget::Budget;
use crate::store::records::ClickUse;

const REMEMBERED_FORMS: usize = 4096;

pub struct Visits {
    caps: Caps,
    changes: Arc<Changes>,
    finder: Finder,
    pseudonyms: Pseudonyms,
    passwords: Arc<Passwords>,
    /// When the latest password forms were let through.
    passed: Mutex<Cache<ReceiptId, Instant>>,
}

/// What a visitor means to do.
#[derive(Clone, Copy, PartialEq)]
pub enum Intent<'a> {
    /// A bot, a prefetch, a HEAD request or the preview page: none may use up a click.
    Look,
    Go,
    /// With the password form or the go-on button.
    Confirm {
        password: &'a str,
        client: IpAddr,
        receipt: Option<&'a ReceiptId>,
    },
}

pub struct Visit<'l> {
    pub decision: Decision<'l>,
    /// Whether the same form has just been let through. Its click is counted already.
    pub is_repeat: bool,
}

impl Visits {
    pub fn new(machinery: &Machinery) -> Self {
        Self {
            caps: Caps::new(machinery),
            changes: Arc::clone(&machinery.changes),
            finder: machinery.finder.clone(),
            pseudonyms: machinery.pseudonyms.clone(),
            passwords: Arc::clone(&machinery.passwords),
            passed: Mutex::new(Cache::new(REMEMBERED_FORMS)),
        }
    }

    /// The link, its key and the rest of `path`, if memory alone can tell.
    pub fn remembered<'p>(
        &self,
        domain: DomainId,
        path: &'p str,
    ) -> Option<(Arc<CachedLink>, Address, &'p str)> {
        self.finder.remembered(domain, path)
    }

    /// The link with this key, or with one that the visitor most likely means.
    pub async fn find(&self, address: Address) -> Result<Option<Found>> {
        self.finder.find(address, &mut Budget::new()).await
    }

    /// The same for a percent-encoded path without its first slash, which a key may also forward.
    pub async fn find_path(&self, domain: DomainId, path: &str) -> Result<Option<Found>> {
        self.finder.find_path(domain, path).await
    }

    /// Where a visitor falls in the split of `link`.
    pub fn bucket(&self, link: &CachedLink, client: IpAddr, user_agent: &[u8]) -> u8 {
        self.pseudonyms.bucket(link.id, client, user_agent)
    }

    /// The decision as far as it can be made without I/O.
    pub fn decide<'l>(
        &self,
        link: &'l CachedLink,
        visitor: &Visitor<'_>,
        now: Timestamp,
    ) -> Decision<'l> {
        visit::decide(link, &self.changes.peek_site(), visitor, now)
    }

    /// The decision once the password is checked and a click is used, as far as the link asks
    /// for either and `intent` allows.
    pub async fn visit<'l>(
        &self,
        link: &'l CachedLink,
        mut visitor: Visitor<'_>,
        intent: Intent<'_>,
        now: Timestamp,
    ) -> Result<Visit<'l>> {
        let receipt = match intent {
            Intent::Confirm { receipt, .. } => receipt,
            Intent::Look | Intent::Go => None,
        };
        let mut is_repeat = false;
        let decision = loop {
            match (self.decide(link, &visitor, now), intent) {
                (Decision::Gate(Gate::Password), Intent::Confirm { password, client, .. }) => {
                    Box::pin(self.check_password(link, password, client)).await?;
                    visitor.gave_password = true;
                }
                (Decision::Gate(Gate::ClickCap), Intent::Go | Intent::Confirm { .. }) => {
                    match Box::pin(self.caps.use_click(link, receipt)).await? {
                        ClickUse::UsedUp(_) => visitor.found_used_up = true,
                        outcome => {
                            visitor.used_click = true;
                            is_repeat = outcome == ClickUse::Repeated;
                        }
                    }
                }
                (Decision::Gate(_), _) if Box::pin(self.caps.is_used_up(link)).await? => {
                    visitor.found_used_up = true;
                }
                (decision, _) => break decision,
            }
        };
        if let Some(receipt) = receipt
            && matches!(decision, Decision::Redirect(_))
            && !visitor.used_click
        {
            is_repeat = self.has_just_passed(receipt);
        }
        Ok(Visit { decision, is_repeat })
    }

    /// A link without a cap works while SQL is away, so only this node knows of its forms.
    fn has_just_passed(&self, receipt: &ReceiptId) -> bool {
        let mut passed = self.passed.lock();
        let is_repeat = passed.get(receipt).is_some_and(|at| at.elapsed() < REPEATS_FOR);
        if !is_repeat {
            passed.insert(receipt.clone(), Instant::now());
        }
        is_repeat
    }

    async fn check_password(&self, link: &CachedLink, guess: &str, client: IpAddr) -> Result<()> {
        if self.passwords.opens_link(guess, link, client).await? {
            Ok(())
        } else {
            Err(Error::new(Code::WrongPassword, "That is not the password.").at("password"))
        }
    }
}
