//! The rows of `links` and `link_keys`.

use diesel::{AsChangeset, Queryable, Selectable};

use super::options::OptionColumns;
use crate::model::account::UserId;
use crate::model::id::GeneratedId;
use crate::model::import::ImportId;
use crate::model::link::cached::CachedLink;
use crate::model::link::claim::{Claim, Origin};
use crate::model::link::key::Key;
use crate::model::link::lookalike::KeyCheck;
use crate::model::link::target::Target;
use crate::model::link::url_hash::UrlHash;
use crate::model::link::{ImportTrace, Link, LinkId, Totals, spelling};
use crate::model::owner::{Maker, OwnerId, Pseudonym};
use crate::model::site::DomainId;
use crate::model::time::from_millis;
use crate::model::{search, text};
use crate::store::schema::links;

#[derive(Queryable)]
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
    pub options: Option<String>,
    pub import_id: Option<i64>,
    pub undone: bool,
    pub history_until: Option<i64>,
    pub row_hash: Option<String>,
    pub loose_words: Option<String>,
    pub created_by: Option<i64>,
    pub external_id: Option<String>,
}

/// What an edit writes. The totals are left out: visits change them meanwhile.
#[derive(AsChangeset)]
#[diesel(table_name = links, treat_none_as_null = true)]
pub struct LinkChanges {
    owner_id: i64,
    created_by: Option<i64>,
    domain_id: i64,
    key: String,
    #[diesel(treat_none_as_null = false)]
    url: Option<String>,
    url_hash: Option<String>,
    title: Option<String>,
    #[diesel(treat_none_as_null = false)]
    words: Option<String>,
    #[diesel(treat_none_as_null = false)]
    loose_words: Option<String>,
    redirect_status: i64,
    starts_at: Option<i64>,
    expires_at: Option<i64>,
    max_clicks: Option<i64>,
    password_hash: Option<String>,
    forward_query: bool,
    disabled: bool,
    deleted_at: Option<i64>,
    purged: bool,
    options: Option<String>,
    import_id: Option<i64>,
    row_hash: Option<String>,
    external_id: Option<String>,
}

impl LinkChanges {
    /// For an edit that leaves the targets, the title and the keys alone. Writing a long target and
    /// its words again is most of the work of a bulk edit.
    pub fn without_texts(self) -> Self {
        Self { url: None, words: None, loose_words: None, ..self }
    }
}

impl From<LinkRow> for LinkChanges {
    fn from(row: LinkRow) -> Self {
        Self {
            owner_id: row.owner_id,
            created_by: row.created_by,
            domain_id: row.domain_id,
            key: row.key,
            url: Some(row.url),
            url_hash: row.url_hash,
            title: row.title,
            words: Some(row.words),
            loose_words: row.loose_words,
            redirect_status: row.redirect_status,
            starts_at: row.starts_at,
            expires_at: row.expires_at,
            max_clicks: row.max_clicks,
            password_hash: row.password_hash,
            forward_query: row.forward_query,
            disabled: row.disabled,
            deleted_at: row.deleted_at,
            purged: row.purged,
            options: row.options,
            import_id: row.import_id,
            row_hash: row.row_hash,
            external_id: row.external_id,
        }
    }
}

/// The column `created_by`, which is NULL in place of the number of the link's owner.
pub fn maker_number(maker: Maker) -> i64 {
    match maker {
        Maker::Unknown => 0,
        Maker::User(user) => user.0,
        Maker::Anonymous(pseudonym) => -pseudonym.0,
    }
}

fn parse_maker(number: i64) -> Maker {
    match number {
        0 => Maker::Unknown,
        1.. => Maker::User(UserId(number)),
        _ => Maker::Anonymous(Pseudonym(-number)),
    }
}

impl LinkRow {
    pub fn new(link: Link) -> serde_json::Result<Self> {
        let words = search::Words::of(&link);
        let url = link.url().to_owned();
        let purged = link.is_purged();
        let columns = OptionColumns::try_from(link.options)?;
        Ok(Self {
            id: link.id.0,
            owner_id: link.owner.0,
            created_by: (link.maker != Maker::same_as(link.owner))
                .then(|| maker_number(link.maker)),
            domain_id: link.domain.0,
            key: link.key.as_str().to_owned(),
            url,
            url_hash: link.url_hash.map(|hash| hash.0),
            title: link.title,
            external_id: link.external_id,
            words: words.strict,
            loose_words: Some(words.loose),
            redirect_status: columns.redirect_status,
            starts_at: columns.starts_at,
            expires_at: columns.expires_at,
            max_clicks: columns.max_clicks,
            password_hash: columns.password_hash,
            forward_query: columns.forward_query,
            disabled: columns.disabled,
            options: columns.options,
            created_at: link.created_at.as_millisecond(),
            deleted_at: link.deleted_at.map(|time| time.as_millisecond()),
            purged,
            id_scheme: link.generated.map(|generated| generated.scheme.to_string()),
            generated_id: link.generated.map(|generated| generated.id),
            clicks: link.totals.clicks,
            bots: link.totals.bots,
            imported_clicks: link.totals.imported,
            uses: link.totals.uses,
            import_id: link.import.id.map(|id| id.0),
            undone: link.import.is_undone,
            history_until: link.import.history_until,
            row_hash: link.import.row_hash.map(|hash| hash.0),
        })
    }

    /// The link without its claims and tags, which have tables of their own.
    pub fn into_link(self) -> serde_json::Result<Link> {
        let columns = OptionColumns {
            redirect_status: self.redirect_status,
            starts_at: self.starts_at,
            expires_at: self.expires_at,
            max_clicks: self.max_clicks,
            password_hash: self.password_hash,
            forward_query: self.forward_query,
            disabled: self.disabled,
            options: self.options,
        };
        let scheme = self.id_scheme.and_then(|name| name.parse().ok());
        Ok(Link {
            id: LinkId(self.id),
            owner: OwnerId(self.owner_id),
            maker: parse_maker(self.created_by.unwrap_or(self.owner_id)),
            domain: DomainId(self.domain_id),
            key: Key::from_stored(self.key),
            claims: Vec::new(),
            target: (!self.purged).then(|| Target::from_stored(self.url)),
            title: self.title,
            tags: Vec::new(),
            external_id: self.external_id.filter(|_| !self.purged),
            options: columns.try_into()?,
            created_at: from_millis(self.created_at),
            deleted_at: self.deleted_at.map(from_millis),
            url_hash: self.url_hash.map(UrlHash),
            generated: scheme.zip(self.generated_id).map(|(scheme, id)| GeneratedId { scheme, id }),
            totals: Totals {
                clicks: self.clicks,
                bots: self.bots,
                imported: self.imported_clicks,
                uses: self.uses,
            },
            import: ImportTrace {
                id: self.import_id.map(ImportId),
                is_undone: self.undone,
                history_until: self.history_until,
                row_hash: self.row_hash.map(UrlHash),
            },
        })
    }
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = links)]
pub struct CachedLinkRow {
    id: i64,
    owner_id: i64,
    url: String,
    deleted_at: Option<i64>,
    #[diesel(embed)]
    options: OptionColumns,
}

impl CachedLinkRow {
    /// The link as one of its keys leads to it. A `retired` key is a tombstone.
    pub fn into_cached(self, retired: bool) -> serde_json::Result<CachedLink> {
        let is_live = self.deleted_at.is_none() && !retired;
        let target = is_live.then(|| Target::from_stored(self.url));
        Ok(CachedLink::new(
            LinkId(self.id),
            OwnerId(self.owner_id),
            target,
            self.options.try_into()?,
        ))
    }
}

#[derive(Queryable, PartialEq, Eq, PartialOrd, Ord)]
pub struct KeyRow {
    pub domain_id: i64,
    pub key: String,
    pub link_id: i64,
    pub origin: String,
    pub folded: Option<String>,
    pub retired: bool,
    /// Left out where `folded` plainly is the skeleton. A generated key has one only if a user
    /// has uploaded or moved it, and so may have picked it for its looks, or if it forwards paths.
    pub skeleton: Option<String>,
}

impl KeyRow {
    pub fn new(link_id: i64, claim: &Claim, check: KeyCheck) -> Self {
        let folded = (claim.origin != Origin::Generated).then(|| text::fold(&claim.key));
        let needs_skeleton = match &folded {
            Some(folded) => !spelling::is_plain(folded),
            None => check.covers(claim),
        };
        Self {
            domain_id: claim.domain.0,
            key: claim.key.as_str().to_owned(),
            link_id,
            origin: <&str>::from(claim.origin).into(),
            folded,
            retired: claim.retired,
            skeleton: needs_skeleton.then(|| spelling::skeleton(&claim.key)),
        }
    }

    pub fn origin(&self) -> Origin {
        self.origin.parse().unwrap_or(Origin::Imported)
    }

    pub fn into_claim(self) -> Claim {
        Claim {
            domain: DomainId(self.domain_id),
            origin: self.origin(),
            key: Key::from_stored(self.key),
            retired: self.retired,
        }
    }
}
