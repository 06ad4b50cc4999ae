//! The rows of `shares`, each with the address of its link.

use diesel::QueryableByName;
use diesel::sql_types::{BigInt, Nullable, Text};

use crate::model::account::UserId;
use crate::model::link::LinkId;
use crate::model::link::address::Address;
use crate::model::owner::OwnerId;
use crate::model::share::{Share, ShareDraft, ShareId, ShareSubject};
use crate::model::site::DomainId;
use crate::model::time::from_millis;
use crate::store::schema::shares;

#[derive(QueryableByName)]
#[diesel(table_name = shares)]
pub struct ShareRow {
    id: i64,
    secret: String,
    user_id: i64,
    owner_id: i64,
    link_id: Option<i64>,
    tag: Option<String>,
    name: Option<String>,
    zone: String,
    created_at: i64,
    #[diesel(sql_type = Nullable<BigInt>)]
    domain_id: Option<i64>,
    #[diesel(sql_type = Nullable<Text>)]
    key: Option<String>,
}

impl From<ShareRow> for Share {
    fn from(row: ShareRow) -> Self {
        let subject = match row.link_id {
            Some(link) => ShareSubject::Link(LinkId(link)),
            None => ShareSubject::Tag(row.tag.unwrap_or_default()),
        };
        let terms = ShareDraft {
            secret: row.secret,
            maker: UserId(row.user_id),
            owner: OwnerId(row.owner_id),
            subject,
            name: row.name,
            zone: row.zone,
        };
        let address =
            row.domain_id.zip(row.key).map(|(domain, key)| Address::new(DomainId(domain), &key));
        Self { id: ShareId(row.id), created_at: from_millis(row.created_at), terms, address }
    }
}
