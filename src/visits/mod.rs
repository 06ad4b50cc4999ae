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
use crate::cache::links::LinkCache;
use crate::error::{Code, Error, Result};
use crate::machinery::Machinery;
use crate::model::link::address::Address;
use crate::model::link::cached::{CachedLink, Lookup};
use crate::model::repeat::{REPEATS_FOR, ReceiptId};
use crate::model::visit::{self, Closed, Decision, Gate, Visitor};
use crate::passwords::Passwords;
use crate::redis::budget::Budget;
use crate::store::records::ClickUse;

const REMEMBERED_FORMS: usize = 4096;

pub struct Visits {
    caps: Caps,
    changes: Arc<Changes>,
    cache: Arc<LinkCache>,
    passwords: Arc<Passwords>,
    /// When the latest password forms were let through.
    passed: Mutex<Cache<ReceiptId, Instant>>,
}

pub struct Found {
    pub link: Arc<CachedLink>,
    /// The key as it is stored, which the visitor may have misspelt.
    pub address: Address,
    /// The visitor added a `+` to look without going.
    pub is_preview: bool,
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
            cache: Arc::clone(&machinery.cache),
            passwords: Arc::clone(&machinery.passwords),
            passed: Mutex::new(Cache::new(REMEMBERED_FORMS)),
        }
    }

    /// The link with exactly this key, if memory has it.
    pub fn remembered(&self, address: &Address) -> Option<Arc<CachedLink>> {
        self.cache.remembered(address)
    }

    /// The exact key always wins, as a tombstone too, and over the preview's `+`.
    pub async fn find(&self, mut address: Address) -> Result<Option<Found>> {
        let mut budget = Budget::new();
        let mut lookup = self.cache.find(&address, &mut budget).await?;
        let mut is_preview = false;
        if let (Lookup::Missing, Some(previewed)) = (&lookup, address.previewed()) {
            address = previewed;
            is_preview = true;
            lookup = self.cache.find(&address, &mut budget).await?;
        }
        if let Lookup::Near(near) = lookup {
            address = near;
            lookup = self.cache.find(&address, &mut budget).await?;
        }
        Ok(match lookup {
            Lookup::Exact(link) => Some(Found { link, address, is_preview }),
            Lookup::Near(_) | Lookup::Missing => None,
        })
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
        query: &str,
        intent: Intent<'_>,
        now: Timestamp,
    ) -> Result<Visit<'l>> {
        let receipt = match intent {
            Intent::Confirm { receipt, .. } => receipt,
            Intent::Look | Intent::Go => None,
        };
        let mut visitor = Visitor { query, gave_password: false, used_click: false };
        let mut is_repeat = false;
        let decision = loop {
            match (self.decide(link, &visitor, now), intent) {
                (Decision::Gate(Gate::Password), Intent::Confirm { password, client, .. }) => {
                    Box::pin(self.check_password(link, password, client)).await?;
                    visitor.gave_password = true;
                }
                (Decision::Gate(Gate::ClickCap), Intent::Go | Intent::Confirm { .. }) => {
                    match Box::pin(self.caps.use_click(link, receipt)).await? {
                        ClickUse::UsedUp(_) => break Decision::Closed(Closed::UsedUp),
                        outcome => is_repeat = outcome == ClickUse::Repeated,
                    }
                    visitor.used_click = true;
                }
                (Decision::Gate(_), _) if Box::pin(self.caps.is_used_up(link)).await? => {
                    break Decision::Closed(Closed::UsedUp);
                }
                (decision, _) => break decision,
            }
        };
        if let (Decision::Redirect(_), Some(receipt), false) =
            (&decision, receipt, visitor.used_click)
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
