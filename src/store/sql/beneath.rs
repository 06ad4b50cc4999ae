//! Finding the keys beneath a key, and the keys above it that forward paths.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::prelude::*;
use super::raw::{self, Binds};
use super::{filter, skeletons};
use crate::model::link::address::Address;
use crate::model::link::beneath::{KeysBeneath, MAX_LISTED};
use crate::model::link::claim::Claim;
use crate::model::link::{LinkId, forward, spelling};
use crate::model::owner::OwnerId;
use crate::model::site::DomainId;
use crate::store::rows::options::FORWARDS_PATHS;

/// The indexes that `keys_beneath` reads. A key may be in each.
const INDEXES: usize = 3;

/// A query for the `key` of each row beneath `address`, in any spelling that a visit forgives.
fn keys_beneath(address: &Address, binds: &mut Binds) -> String {
    let loose = spelling::loose(&address.key);
    let starts: [_; INDEXES] = [("key", &*address.key), ("folded", &loose), ("skeleton", &loose)];
    let ranges = starts.map(|(column, start)| {
        // The character after the slash is 0.
        let first = binds.text(format!("{start}/"));
        let end = binds.text(format!("{start}0"));
        format!(
            "SELECT key FROM link_keys
             WHERE domain_id = {} AND {column} >= {first} AND {column} < {end}",
            address.domain.0
        )
    });
    ranges.join(" UNION ALL ")
}

/// `None` if there are too many.
pub async fn list(conn: &mut Conn, address: &Address) -> StoreResult<Option<KeysBeneath>> {
    let most_rows = INDEXES * MAX_LISTED;
    let mut binds = Binds::default();
    let keys = keys_beneath(address, &mut binds);
    let sql = format!("SELECT key AS text FROM ({keys}) beneath LIMIT {}", most_rows + 1);
    let rows = binds.texts(conn, sql).await?;
    let keys: BTreeSet<_> = rows.iter().map(String::as_str).collect();
    Ok((keys.len() <= MAX_LISTED).then(|| KeysBeneath::new(&address.key, keys.into_iter())))
}

/// Whether a link has a key beneath `address`, apart from those of `owner`, the `ignored` ones and
/// those that are `moving`. Purged links and removed aliases lead nowhere, and do not count either.
pub async fn has_other_link(
    conn: &mut Conn,
    address: &Address,
    owner: Option<OwnerId>,
    ignored: &[LinkId],
    moving: Option<&BulkSelection>,
) -> StoreResult<bool> {
    let mut binds = Binds::default();
    let keys = keys_beneath(address, &mut binds);
    let stays = filter::is_outside(moving, &mut binds);
    let is_others = owner.map_or("TRUE".into(), |owner| format!("owner_id <> {}", owner.0));
    let sql = format!(
        "SELECT links.id AS n FROM ({keys}) beneath CROSS JOIN link_keys k CROSS JOIN links
         WHERE k.domain_id = {} AND k.key = beneath.key AND links.id = k.link_id
         AND NOT purged AND NOT retired AND {is_others} AND {stays}
         AND links.id NOT IN ({}) LIMIT 1",
        address.domain.0,
        raw::list(ignored)
    );
    Ok(!binds.numbers(conn, sql).await?.is_empty())
}

/// A key of a link that forwards paths.
pub struct Forwarder {
    pub link: LinkId,
    pub owner: OwnerId,
    pub claim: Claim,
}

/// By domain and loose spelling.
#[derive(Default)]
pub struct Forwarders(HashMap<(DomainId, String), Vec<Forwarder>>);

impl Forwarders {
    /// Those above any of `claims`, apart from the links that are `moving`.
    pub async fn load(
        conn: &mut Conn,
        claims: Vec<&Claim>,
        moving: Option<&BulkSelection>,
    ) -> StoreResult<Self> {
        let mut starts = BTreeMap::<DomainId, BTreeSet<String>>::new();
        for claim in claims {
            let cuts = forward::cuts(&claim.key).map(|(start, _)| start.to_owned());
            starts.entry(claim.domain).or_default().extend(cuts);
        }
        let mut forwarders = Self::default();
        for (domain, starts) in starts {
            for starts in Vec::from_iter(starts).chunks(CHUNK) {
                forwarders.add_those_like(conn, domain, starts, moving).await?;
            }
        }
        Ok(forwarders)
    }

    async fn add_those_like(
        &mut self,
        conn: &mut Conn,
        domain: DomainId,
        keys: &[String],
        moving: Option<&BulkSelection>,
    ) -> StoreResult<()> {
        let wanted: Vec<_> = keys.iter().map(|key| spelling::skeleton(key)).collect();
        let rows = skeletons::keys_like(conn, domain, &wanted, keys).await?;
        let ids: Vec<i64> = rows.iter().map(|row| row.link_id).collect();
        let mut owners = HashMap::<i64, i64>::default();
        for ids in ids.chunks(CHUNK) {
            let mut binds = Binds::default();
            let sql = format!(
                "SELECT id, owner_id AS n FROM links
                 WHERE id IN ({}) AND options LIKE '{FORWARDS_PATHS}' AND {}",
                raw::list(ids),
                filter::is_outside(moving, &mut binds)
            );
            owners.extend(binds.pairs(conn, sql).await?);
        }
        for row in rows {
            let Some(&owner) = owners.get(&row.link_id) else { continue };
            let alike = self.0.entry((domain, spelling::loose(&row.key))).or_default();
            let link = LinkId(row.link_id);
            alike.push(Forwarder { link, owner: OwnerId(owner), claim: row.into_claim() });
        }
        Ok(())
    }

    pub fn above(&self, claim: &Claim) -> Vec<&Forwarder> {
        let places =
            forward::cuts(&claim.key).map(|(start, _)| (claim.domain, spelling::loose(start)));
        places.filter_map(|place| self.0.get(&place)).flatten().collect()
    }
}
