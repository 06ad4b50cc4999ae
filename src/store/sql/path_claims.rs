//! Keeping the paths beneath a key that forwards for its owner, whoever writes.
//!
//! The keys are judged once they are written, so that links of one transaction see each other. The
//! caller has begun with `changes::begin`, and that lock keeps two such writes apart.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::beneath::{self, Forwarder, Forwarders};
use super::changes;
use super::prelude::*;
use crate::error::Error;
use crate::model::link::claim::{Claim, Origin};
use crate::model::link::lookalike::KeyCheck;
use crate::model::link::path_claims::PathClaims;
use crate::model::link::{LinkId, spelling};
use crate::store::schema::link_keys;

/// Returns the links that may not have their keys. The caller takes those back. Links that are
/// `moving` to the same owner in a later step stand in nobody's way.
pub async fn admit(
    conn: &mut Conn,
    wanted: &[PathClaims],
    moving: Option<&BulkSelection>,
) -> StoreResult<HashMap<LinkId, Error>> {
    give_skeletons(conn, wanted).await?;
    let forwarders = Forwarders::load(conn, nested_keys(wanted), moving).await?;
    let refused = judge(conn, wanted, &forwarders, moving).await?;

    // A cached key that forwards lists the keys beneath it, so it is stale now.
    let admitted = wanted.iter().filter(|claims| !refused.contains_key(&claims.link));
    let above = admitted.flat_map(|claims| &claims.nested).flat_map(|key| forwarders.above(key));
    let stale: HashSet<_> = above.map(|above| Change::Key(above.claim.address())).collect();
    if !stale.is_empty() {
        changes::record(conn, &Vec::from_iter(stale)).await?;
    }
    Ok(refused)
}

/// What `admit` would refuse, for a dry run.
pub async fn path_refusals(
    conn: &mut Conn,
    wanted: Arc<[PathClaims]>,
) -> StoreResult<HashMap<LinkId, Error>> {
    let forwarders = Forwarders::load(conn, nested_keys(&wanted), None).await?;
    judge(conn, &wanted, &forwarders, None).await
}

fn nested_keys(wanted: &[PathClaims]) -> Vec<&Claim> {
    wanted.iter().flat_map(|claims| &claims.nested).collect()
}

/// A generated key has no spelling but its own in any index. Yet `abc/x` would take visits to
/// `Abc/x`, so whoever wants that key has to find `Abc` above it.
async fn give_skeletons(conn: &mut Conn, wanted: &[PathClaims]) -> StoreResult<()> {
    let forwarding = wanted.iter().flat_map(|claims| &claims.forwarding);
    let generated: Vec<_> = forwarding.filter(|claim| claim.origin == Origin::Generated).collect();
    for claim in generated {
        diesel::update(link_keys::table.find((claim.domain.0, claim.key.as_str())))
            .set(link_keys::skeleton.eq(spelling::skeleton(&claim.key)))
            .execute(conn)
            .await?;
    }
    Ok(())
}

/// If a key and one beneath it come at once, the one beneath loses.
async fn judge(
    conn: &mut Conn,
    wanted: &[PathClaims],
    forwarders: &Forwarders,
    moving: Option<&BulkSelection>,
) -> StoreResult<HashMap<LinkId, Error>> {
    let checked: Vec<_> = wanted.iter().filter(|claims| claims.check != KeyCheck::Skip).collect();
    let mut refused = HashMap::default();
    for claims in &checked {
        refused.extend(refusal_from_above(claims, forwarders).map(|error| (claims.link, error)));
    }
    for claims in checked {
        if claims.forwarding.is_empty() || refused.contains_key(&claims.link) {
            continue;
        }
        let ignored: Vec<_> = refused.keys().copied().chain([claims.link]).collect();
        let refusal = refusal_from_beneath(conn, claims, &ignored, moving).await?;
        refused.extend(refusal.map(|error| (claims.link, error)));
    }
    Ok(refused)
}

/// A removed alias neither holds paths nor takes one.
fn refusal_from_above(claims: &PathClaims, forwarders: &Forwarders) -> Option<Error> {
    let is_anothers = |above: &&Forwarder| {
        above.link != claims.link
            && Some(above.owner) != claims.shares_with()
            && !above.claim.retired
    };
    claims.nested.iter().filter(|claim| !claim.retired).find_map(|claim| {
        let above = forwarders.above(claim).into_iter().find(is_anothers)?;
        Some(claims.refuse_nested(claim, &above.claim.key))
    })
}

async fn refusal_from_beneath(
    conn: &mut Conn,
    claims: &PathClaims,
    ignored: &[LinkId],
    moving: Option<&BulkSelection>,
) -> StoreResult<Option<Error>> {
    for claim in &claims.forwarding {
        if let Err(refusal) = PathClaims::check_spelling(claim) {
            return Ok(Some(refusal));
        }
        if beneath::has_other_link(conn, &claim.address(), claims.shares_with(), ignored, moving)
            .await?
        {
            return Ok(Some(claims.refuse_forwarding(claim)));
        }
    }
    Ok(None)
}
