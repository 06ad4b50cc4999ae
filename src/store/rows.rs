//! Table rows, and their conversions to and from the types that the rest of the program uses.

use diesel::sql_types::{BigInt, Text};
use diesel::{AsChangeset, Insertable, Queryable, QueryableByName};

use super::Change;
use super::schema::{link_keys, links};
use crate::link::counts::{Period, QUARTERS_A_DAY, Subject};
use crate::link::key::{self, Origin};
use crate::link::route::{Address, Route};
use crate::link::rules::Rules;
use crate::link::site::DomainId;
use crate::link::user::{Credential, CredentialKind, User, UserId};
use crate::link::{Claim, Generated, Link, LinkId, Totals, UrlHash, from_millis, words};

/// The one column of a raw query.
#[derive(QueryableByName)]
pub struct Number {
    #[diesel(sql_type = BigInt)]
    pub n: i64,
}

/// The two columns of a raw query.
#[derive(QueryableByName)]
pub struct Pair {
    #[diesel(sql_type = BigInt)]
    pub id: i64,
    #[diesel(sql_type = BigInt)]
    pub n: i64,
}

#[derive(QueryableByName)]
pub struct CountsRow {
    #[diesel(sql_type = BigInt)]
    pub span: i64,
    #[diesel(sql_type = BigInt)]
    pub start: i64,
    #[diesel(sql_type = Text)]
    pub counts: String,
}

#[derive(Queryable, Insertable)]
#[diesel(table_name = links, treat_none_as_default_value = false)]
pub struct LinkRow {
    pub id: i64,
    pub owner_id: i64,
    pub domain_id: i64,
    pub key: String,
    pub url: String,
    pub url_hash: Option<String>,
    pub title: Option<String>,
    pub words: String,
    pub redirect_status: i64,
    pub starts_at: Option<i64>,
    pub expires_at: Option<i64>,
    pub max_clicks: Option<i64>,
    pub password_hash: Option<String>,
    pub forward_query: bool,
    pub disabled: bool,
    pub created_at: i64,
    pub deleted_at: Option<i64>,
    pub purged: bool,
    pub id_scheme: Option<String>,
    pub generated_id: Option<i64>,
    pub clicks: i64,
    pub bots: i64,
    pub imported_clicks: i64,
    pub uses: i64,
}

/// What an edit writes. The totals are left out: visits change them meanwhile.
#[derive(AsChangeset)]
#[diesel(table_name = links, treat_none_as_null = true)]
pub struct LinkChanges {
    domain_id: i64,
    key: String,
    url: String,
    url_hash: Option<String>,
    title: Option<String>,
    words: String,
    redirect_status: i64,
    starts_at: Option<i64>,
    expires_at: Option<i64>,
    max_clicks: Option<i64>,
    password_hash: Option<String>,
    forward_query: bool,
    disabled: bool,
    deleted_at: Option<i64>,
    purged: bool,
}

impl From<LinkRow> for LinkChanges {
    fn from(row: LinkRow) -> Self {
        Self {
            domain_id: row.domain_id,
            key: row.key,
            url: row.url,
            url_hash: row.url_hash,
            title: row.title,
            words: row.words,
            redirect_status: row.redirect_status,
            starts_at: row.starts_at,
            expires_at: row.expires_at,
            max_clicks: row.max_clicks,
            password_hash: row.password_hash,
            forward_query: row.forward_query,
            disabled: row.disabled,
            deleted_at: row.deleted_at,
            purged: row.purged,
        }
    }
}

impl LinkRow {
    pub fn new(id: i64, link: &Link) -> Self {
        let rules = &link.rules;
        Self {
            id,
            owner_id: link.owner.0,
            domain_id: link.domain.0,
            key: link.key.clone(),
            url: link.url.clone(),
            url_hash: link.url_hash.clone().map(|hash| hash.0),
            title: link.title.clone(),
            words: words::of(link),
            redirect_status: rules.redirect_status.into(),
            starts_at: rules.starts_at.map(|time| time.as_millisecond()),
            expires_at: rules.expires_at.map(|time| time.as_millisecond()),
            max_clicks: rules.max_clicks,
            password_hash: rules.password_hash.clone(),
            forward_query: rules.forward_query,
            disabled: rules.disabled,
            created_at: link.created_at.as_millisecond(),
            deleted_at: link.deleted_at.map(|time| time.as_millisecond()),
            purged: link.purged,
            id_scheme: link.generated.as_ref().map(|generated| generated.scheme.clone()),
            generated_id: link.generated.as_ref().map(|generated| generated.id),
            clicks: link.totals.clicks,
            bots: link.totals.bots,
            imported_clicks: link.totals.imported,
            uses: link.totals.uses,
        }
    }

    /// The link without its keys and tags, which have tables of their own.
    pub fn into_link(self) -> Link {
        let rules = RulesRow {
            redirect_status: self.redirect_status,
            starts_at: self.starts_at,
            expires_at: self.expires_at,
            max_clicks: self.max_clicks,
            password_hash: self.password_hash,
            forward_query: self.forward_query,
            disabled: self.disabled,
        };
        let generated = self.id_scheme.zip(self.generated_id);
        Link {
            id: LinkId(self.id),
            owner: UserId(self.owner_id),
            domain: DomainId(self.domain_id),
            key: self.key,
            keys: Vec::new(),
            url: self.url,
            title: self.title,
            tags: Vec::new(),
            rules: rules.into(),
            created_at: from_millis(self.created_at),
            deleted_at: self.deleted_at.map(from_millis),
            purged: self.purged,
            url_hash: self.url_hash.map(UrlHash),
            generated: generated.map(|(scheme, id)| Generated { scheme, id }),
            totals: Totals {
                clicks: self.clicks,
                bots: self.bots,
                imported: self.imported_clicks,
                uses: self.uses,
            },
        }
    }
}

#[derive(Queryable, diesel::Selectable)]
#[diesel(table_name = links)]
pub struct RulesRow {
    redirect_status: i64,
    starts_at: Option<i64>,
    expires_at: Option<i64>,
    max_clicks: Option<i64>,
    password_hash: Option<String>,
    forward_query: bool,
    disabled: bool,
}

impl From<RulesRow> for Rules {
    fn from(row: RulesRow) -> Self {
        Self {
            redirect_status: row.redirect_status.try_into().unwrap_or_default(),
            starts_at: row.starts_at.map(from_millis),
            expires_at: row.expires_at.map(from_millis),
            max_clicks: row.max_clicks,
            password_hash: row.password_hash,
            forward_query: row.forward_query,
            disabled: row.disabled,
        }
    }
}

#[derive(Queryable, diesel::Selectable)]
#[diesel(table_name = links)]
pub struct RouteRow {
    id: i64,
    owner_id: i64,
    url: String,
    deleted_at: Option<i64>,
    #[diesel(embed)]
    rules: RulesRow,
}

impl RouteRow {
    pub fn into_route(self, retired: bool) -> Route {
        let url = (self.deleted_at.is_none() && !retired).then_some(self.url);
        Route::new(LinkId(self.id), UserId(self.owner_id), url, self.rules.into())
    }
}

#[derive(Queryable, Insertable, PartialEq, Eq, PartialOrd, Ord)]
#[diesel(table_name = link_keys, treat_none_as_default_value = false)]
pub struct KeyRow {
    pub domain_id: i64,
    pub key: String,
    pub link_id: i64,
    pub origin: String,
    pub folded: Option<String>,
    pub retired: bool,
}

impl KeyRow {
    pub fn new(link_id: i64, claim: &Claim) -> Self {
        let origin = match claim.origin {
            Origin::Generated => "generated",
            Origin::Custom => "custom",
            Origin::Imported => "imported",
        };
        Self {
            domain_id: claim.domain.0,
            key: claim.key.clone(),
            link_id,
            origin: origin.into(),
            folded: (claim.origin != Origin::Generated).then(|| key::fold(&claim.key)),
            retired: claim.retired,
        }
    }

    pub fn origin(&self) -> Origin {
        match self.origin.as_str() {
            "generated" => Origin::Generated,
            "custom" => Origin::Custom,
            _ => Origin::Imported,
        }
    }

    pub fn into_claim(self) -> Claim {
        let origin = self.origin();
        Claim { domain: DomainId(self.domain_id), key: self.key, origin, retired: self.retired }
    }
}

#[derive(Queryable)]
pub struct UserRow(i64, String, String, bool, bool, i64);

impl From<UserRow> for User {
    fn from(UserRow(id, name, password_hash, admin, disabled, created): UserRow) -> Self {
        Self {
            id: UserId(id),
            name,
            password_hash,
            admin,
            disabled,
            created_at: from_millis(created),
        }
    }
}

#[derive(Queryable)]
pub struct CredentialRow(i64, i64, String, String, String, i64, Option<i64>);

impl CredentialRow {
    pub fn into_credential(self, kind: CredentialKind) -> Credential {
        let Self(id, user, _kind, hash, name, created, expires) = self;
        let (created_at, expires_at) = (from_millis(created), expires.map(from_millis));
        Credential { id, user: UserId(user), kind, hash, name, created_at, expires_at }
    }
}

pub fn kind_name(kind: CredentialKind) -> &'static str {
    match kind {
        CredentialKind::Session => "session",
        CredentialKind::Token => "token",
        CredentialKind::Setup => "setup",
    }
}

pub fn change_text(change: &Change) -> String {
    match change {
        Change::Key(address) => format!("{} {}", address.domain.0, address.key),
        Change::Site => "site".into(),
        Change::Access => "access".into(),
    }
}

pub fn parse_change(text: &str) -> Change {
    let key = text.split_once(' ').and_then(|(domain, key)| Some((domain.parse().ok()?, key)));
    match key {
        Some((domain, key)) => Change::Key(Address::new(DomainId(domain), key)),
        None if text == "access" => Change::Access,
        None => Change::Site,
    }
}

pub fn subject_number(subject: Subject) -> i64 {
    match subject {
        Subject::Link(link) => link.0,
        Subject::Everyone => -1,
        Subject::Owner(owner) => -2 - owner.0,
    }
}

/// The `span` and `start` columns.
pub fn period_columns(period: Period) -> (i64, i64) {
    match period {
        Period::Quarter(start) => (1, start),
        Period::Day(start) => (QUARTERS_A_DAY, start),
    }
}
