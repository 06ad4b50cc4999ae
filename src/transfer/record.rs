//! From a stored link or user to its record in an export. Nothing of it is lost but row numbers.

use super::archive::{AliasRecord, ClickRecord, IdRecord, LinkRecord, TokenRecord, UserRecord};
use crate::link::counts::{Counts, QUARTER_SECONDS};
use crate::link::site::Site;
use crate::link::user::{Credential, User};
use crate::link::{UrlHash, from_millis};
use crate::store::NewLink;

/// `tokens` are newest first.
pub fn of_user(user: User, tokens: Vec<Credential>) -> UserRecord {
    let User { name, password_hash, admin, disabled, created_at, .. } = user;
    let token = |Credential { name, hash, created_at, expires_at, .. }| TokenRecord {
        name,
        hash,
        created_at,
        expires_at,
    };
    let tokens = tokens.into_iter().rev().map(token).collect();
    UserRecord { name, password_hash, admin, disabled, created_at, tokens }
}

pub fn of_link(
    NewLink { link, history, clicks }: NewLink,
    owner: String,
    site: &Site,
) -> LinkRecord {
    let host = |domain| site.host(domain).unwrap_or_default().to_owned();
    let shared = link.url_hash.as_ref().is_some_and(|hash| *hash == UrlHash::of(&link));
    let (mut origin, mut aliases) = (None, Vec::new());
    for claim in link.keys {
        if claim.domain == link.domain && claim.key == link.key {
            origin = Some(claim.origin);
        } else {
            aliases.push(AliasRecord {
                key: claim.key,
                domain: (claim.domain != link.domain).then(|| host(claim.domain)),
                origin: Some(claim.origin),
                retired: claim.retired,
            });
        }
    }
    let (rules, totals) = (link.rules, link.totals);
    LinkRecord {
        key: link.key,
        url: link.url,
        domain: host(link.domain),
        origin,
        aliases,
        owner,
        title: link.title.unwrap_or_default(),
        tags: link.tags,
        created_at: Some(link.created_at),
        redirect_status: rules.redirect_status,
        starts_at: rules.starts_at,
        expires_at: rules.expires_at,
        max_clicks: rules.max_clicks,
        has_password: rules.password_hash.is_some(),
        password_hash: rules.password_hash,
        forward_query: rules.forward_query,
        disabled: rules.disabled,
        deleted_at: link.deleted_at,
        purged: link.purged,
        shared,
        id: link.generated.map(|made| IdRecord { scheme: made.scheme, value: made.id.to_string() }),
        clicks: Some(totals.clicks),
        bots: Some(totals.bots),
        uses: (totals.uses > 0 || rules.max_clicks.is_some()).then_some(totals.uses),
        history,
        click_history: clicks.into_iter().map(quarter).collect(),
    }
}

fn quarter((quarter, counts): (i64, Counts)) -> ClickRecord {
    let Counts { clicks, bots, breakdowns, .. } = counts;
    let [referrers, countries, browsers, systems, devices] = breakdowns;
    let at = from_millis(quarter * QUARTER_SECONDS * 1000);
    ClickRecord { at, clicks, bots, referrers, countries, browsers, systems, devices }
}
