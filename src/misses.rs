//! Counting the unknown keys that people ask for, in bounded memory and with few writes.
//!
//! A visit only adds to a map. Under a flood some visits go uncounted, first those of an address
//! that asks for many different keys.

use std::cmp::Reverse;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use futures_util::future::try_join_all;
use parking_lot::Mutex;

use crate::access::{Actor, Permission};
use crate::cache::finder::Finder;
use crate::error::Result;
use crate::machinery::Machinery;
use crate::model::link::address::Address;
use crate::model::link::key;
use crate::model::miss::{self, Miss};
use crate::store::Store;

const WRITE_EVERY: Duration = Duration::from_secs(1);
/// Keys held between two writes, and how many of them are written.
const HELD: usize = 8000;
const WRITTEN: usize = 50;
/// An address that asks for more unknown keys between two writes is a scanner.
const KEYS_OF_A_PERSON: i64 = 20;
/// No key that a user can choose is longer.
const MAX_KEY_BYTES: usize = 512;
const LISTED: u16 = 100;

pub struct Misses {
    store: Store,
    finder: Finder,
    tally: Mutex<MissTally>,
}

#[derive(Default)]
struct MissTally(HashMap<Address, Visits>);

struct Visits {
    count: i64,
    /// Who asked, until someone else does too. That is never stored.
    only_from: Option<IpAddr>,
}

/// The keys that only one client has asked for.
#[derive(Default)]
struct ClientTotals {
    keys: i64,
    visits: i64,
}

impl Misses {
    pub fn new(machinery: &Machinery) -> Self {
        Self {
            store: machinery.store.clone(),
            finder: machinery.finder.clone(),
            tally: Mutex::default(),
        }
    }

    pub fn start(self: &Arc<Self>) {
        let misses = Arc::clone(self);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(WRITE_EVERY).await;
                misses.write().await;
            }
        });
    }

    pub fn count(&self, address: Address, client: IpAddr) {
        if address.key.len() <= MAX_KEY_BYTES {
            self.tally.lock().add(address, client);
        }
    }

    /// The store logs an outage, and the visits meanwhile are not counted.
    pub async fn write(&self) {
        let tally = std::mem::take(&mut *self.tally.lock());
        let visits = tally.most_visited();
        if !visits.is_empty() && self.store.can_write() {
            let _ = self.store.add_misses(visits.into()).await;
        }
    }

    /// Most visited first. A key that has come to lead to a link is left out.
    pub async fn list(&self, actor: &Actor) -> Result<Vec<Miss>> {
        actor.require(Permission::ReadLinks)?;
        actor.require(Permission::ReachAllLinks)?;
        let misses = self.store.list_misses(LISTED).await?;
        let find = async |Miss { address, .. }: &Miss| {
            self.finder.find_path(address.domain, &key::to_path(&address.key).to_string()).await
        };
        let found = try_join_all(misses.iter().map(find)).await?;
        let still_missing = misses.into_iter().zip(found).filter(|(_, found)| found.is_none());
        Ok(still_missing.map(|(miss, _)| miss).collect())
    }

    /// Its count starts again with its next visit.
    pub async fn dismiss(&self, actor: &Actor, address: Address) -> Result<()> {
        actor.require(Permission::ManageSite)?;
        self.store.dismiss_miss(address).await
    }
}

impl MissTally {
    fn add(&mut self, address: Address, client: IpAddr) {
        if self.0.len() >= HELD {
            self.0 = std::mem::take(self).without_scans().take(HELD / 4).collect();
        }
        let visits = self.0.entry(address).or_insert(Visits { count: 0, only_from: Some(client) });
        visits.count += 1;
        visits.only_from.take_if(|first| *first != client);
    }

    /// Most visited first. Of a scanner's keys, those stay that have over 1.5 times its usual visits,
    /// since a proxy or a whole office may share its address.
    fn without_scans(self) -> impl Iterator<Item = (Address, Visits)> {
        let mut by_client = HashMap::<IpAddr, ClientTotals>::default();
        for Visits { count, only_from } in self.0.values() {
            if let Some(client) = only_from {
                let totals = by_client.entry(*client).or_default();
                totals.keys += 1;
                totals.visits += count;
            }
        }
        let is_kept = |(_, Visits { count, only_from }): &(_, Visits)| {
            let Some(client) = only_from else { return true };
            let ClientTotals { keys, visits } = by_client[client];
            keys <= KEYS_OF_A_PERSON || 2 * count * keys > 3 * visits
        };
        let mut kept: Vec<_> = self.0.into_iter().filter(is_kept).collect();
        kept.sort_unstable_by_key(|(_, visits)| Reverse(visits.count));
        kept.into_iter()
    }

    fn most_visited(self) -> Vec<(Address, i64)> {
        let listed =
            self.without_scans().filter(|(address, _)| miss::is_worth_listing(&address.key));
        listed.take(WRITTEN).map(|(address, visits)| (address, visits.count)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::site::DomainId;

    #[test]
    fn a_flood_leaves_no_key_of_its_own_and_takes_none_of_others() {
        let address = |key: &str| Address::new(DomainId::DEFAULT, key);
        let [flooder, person] = [1, 2].map(|host| IpAddr::from([192, 0, 2, host]));
        let mut tally = MissTally::default();
        tally.add(address("once"), person);
        for n in 0..100_000 {
            tally.add(address(&format!("random{}", n / 2)), flooder);
            if n % 20_000 < 4 {
                tally.add(address("poster"), flooder);
            }
            assert!(tally.0.len() <= HELD);
        }
        assert_eq!(tally.most_visited(), [(address("poster"), 20), (address("once"), 1)]);
    }
}
