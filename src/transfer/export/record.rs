//! From a stored link, user or brand to its record in an export. Nothing of it is lost but row numbers.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::model::account::{Identity, User};
use crate::model::brand::Brand;
use crate::model::clicks::combination::{Combinations, NameList, QuarterClicks};
use crate::model::clicks::{Dimension, QUARTER_SECONDS};
use crate::model::credential::Credential;
use crate::model::link::draft::Past;
use crate::model::link::url_hash::UrlHash;
use crate::model::link::{Link, PastTarget};
use crate::model::owner::{OwnerId, OwnerNames};
use crate::model::site::Site;
use crate::model::team::Membership;
use crate::model::time;
use crate::transfer::archive::{
    AliasRecord, BrandRecord, ClickRecord, CombinationsRecord, FIRST_VERSION, IdRecord, LinkRecord,
    MembershipRecord, PastTargetRecord, TokenRecord, UserRecord,
};

/// `tokens` are newest first, and `names` has their teams.
pub fn of_user(
    user: User,
    tokens: Vec<Credential>,
    identities: Vec<Identity>,
    memberships: Vec<Membership>,
    names: &OwnerNames,
) -> UserRecord {
    let User { name, password_hash, admin, disabled, created_at, .. } = user;
    let token = |Credential { name, hash, created_at, expires_at, limits, .. }| {
        // A token whose team has no name in the file is left out, since it would come in unlimited.
        let team = match limits.team {
            Some(team) => Some(names.team(team)?.to_owned()),
            None => None,
        };
        Some(TokenRecord { name, hash, created_at, expires_at, scopes: limits.scopes, team })
    };
    let tokens = tokens.into_iter().rev().filter_map(token).collect();
    let membership = |Membership { team, role }| MembershipRecord { name: team.name, role };
    let teams = memberships.into_iter().map(membership).collect();
    UserRecord { name, password_hash, admin, disabled, created_at, tokens, identities, teams }
}

pub fn of_brand(brand: &Brand) -> BrandRecord {
    BrandRecord {
        name: brand.name.clone().unwrap_or_default(),
        color: brand.color.map(|color| color.to_string()).unwrap_or_default(),
        contact: brand.contact_text().into(),
        logo: brand.logo.as_ref().map(|logo| BASE64_STANDARD.encode(&logo.png)).unwrap_or_default(),
    }
}

/// `None` if the owner made the link. No pseudonym is exported.
fn created_by(link: &Link, names: &OwnerNames) -> Option<String> {
    let user = link.maker.user().map_or(OwnerId::NOBODY, OwnerId::from);
    (user != link.owner).then(|| names.maker(link.maker).unwrap_or_default().to_owned())
}

pub fn of_link(link: Link, past: Past, names: &OwnerNames, site: &Site) -> LinkRecord {
    let host = |domain| site.host(domain).unwrap_or_default().to_owned();
    let plain_hash =
        link.target.as_ref().map(|target| UrlHash::new(link.owner, link.domain, target));
    let shared = link.url_hash.is_some() && link.url_hash == plain_hash;
    let mut origin = None;
    let mut aliases = Vec::new();
    for claim in &link.claims {
        if claim.domain == link.domain && claim.key == link.key {
            origin = Some(claim.origin);
        } else {
            aliases.push(AliasRecord {
                key: claim.key.to_string(),
                domain: (claim.domain != link.domain).then(|| host(claim.domain)),
                origin: Some(claim.origin),
                retired: claim.retired,
            });
        }
    }
    let totals = link.totals;
    LinkRecord {
        key: link.key.to_string(),
        url: link.url().to_owned(),
        purged: link.is_purged(),
        domain: host(link.domain),
        origin,
        aliases,
        owner: names.user(link.owner).unwrap_or_default().into(),
        team: names.team(link.owner).unwrap_or_default().into(),
        created_by: created_by(&link, names),
        title: link.title.unwrap_or_default(),
        tags: link.tags,
        external_id: link.external_id.unwrap_or_default(),
        created_at: Some(link.created_at),
        deleted_at: link.deleted_at,
        shared,
        id: link
            .generated
            .map(|made| IdRecord { scheme: made.scheme.to_string(), value: made.id.to_string() }),
        clicks: Some(totals.clicks),
        bots: Some(totals.bots),
        uses: (totals.uses > 0 || link.options.max_clicks.is_some()).then_some(totals.uses),
        history: past.targets.into_iter().map(of_past_target).collect(),
        click_history: past.clicks.into_iter().map(of_quarter).collect(),
        ..LinkRecord::with_options(link.options)
    }
}

pub fn of_past_target(past: PastTarget) -> PastTargetRecord {
    PastTargetRecord { url: past.target.to_string(), replaced_at: past.replaced_at }
}

/// The first version has no combinations. A click may add some after an export has named it.
pub fn fit_to_version(quarters: &mut [(i64, QuarterClicks)], version: u32) {
    if version == FIRST_VERSION {
        quarters.iter_mut().for_each(|(_, clicks)| clicks.combinations = Combinations::default());
    }
}

pub fn of_quarter((quarter, clicks): (i64, QuarterClicks)) -> ClickRecord {
    let QuarterClicks { mut counts, combinations } = clicks;
    ClickRecord {
        at: time::from_millis(quarter * QUARTER_SECONDS * 1000),
        clicks: counts.clicks,
        bots: counts.bots,
        referrers: counts.breakdowns.take(Dimension::Referrer),
        countries: counts.breakdowns.take(Dimension::Country),
        browsers: counts.breakdowns.take(Dimension::Browser),
        systems: counts.breakdowns.take(Dimension::System),
        devices: counts.breakdowns.take(Dimension::Device),
        combinations: of_combinations(&combinations),
    }
}

/// Each once and in order, so that the same clicks are written alike, merged or not.
fn of_combinations(combinations: &Combinations) -> Option<CombinationsRecord> {
    let mut sums = BTreeMap::<_, i64>::new();
    for (combination, count) in combinations.iter() {
        *sums.entry(combination).or_default() += count;
    }
    let mut names = NameList::default();
    let row = |(combination, count)| {
        let positions = names.insert(combination);
        std::array::from_fn(|place| positions.get(place).map_or(count, |&name| name.into()))
    };
    let clicks: Vec<_> = sums.into_iter().map(row).collect();
    let names = names.iter().map(Into::into).collect();
    (!clicks.is_empty()).then_some(CombinationsRecord { names, clicks })
}
