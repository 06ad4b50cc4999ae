//! Inserting links and keys into PostgreSQL as one array a column.
//!
//! With a parameter for each value, the server takes a third longer over a large batch.

use diesel::QueryResult;
use diesel::sql_types::{Array, BigInt, Bool, Nullable, Text};
use diesel_async::{AsyncPgConnection, RunQueryDsl};

use super::prepared::Prepared;
use crate::store::rows::Number;
use crate::store::rows::link::{KeyRow, LinkRow};
use crate::store::schema::link_keys;

macro_rules! insert_by_column {
    ($rows:ident: $row:ident => $table:literal, $returning:literal; $($column:ident: $type:ty,)*) => {{
        // A field that is not listed fails to compile here.
        let _ = |$row { $($column: _),* }| ();
        let columns = [$(stringify!($column)),*];
        Prepared::new(
            format!("INSERT INTO {} ({}) SELECT * FROM unnest(", $table, columns.join(", ")),
            concat!(") ON CONFLICT DO NOTHING RETURNING ", $returning),
        )
        $(.bind::<Array<$type>>($rows.iter().map(|row| &row.$column).collect::<Vec<_>>()))*
    }};
}

/// Stores `rows` in their order, and returns the ids of those that clashed with no other.
pub async fn insert_link_rows(
    conn: &mut AsyncPgConnection,
    rows: &[LinkRow],
) -> QueryResult<Vec<i64>> {
    let insert = insert_by_column! { rows: LinkRow => "links", "id AS n";
        id: BigInt,
        owner_id: BigInt,
        domain_id: BigInt,
        key: Text,
        url: Text,
        url_hash: Nullable<Text>,
        title: Nullable<Text>,
        words: Text,
        redirect_status: BigInt,
        starts_at: Nullable<BigInt>,
        expires_at: Nullable<BigInt>,
        max_clicks: Nullable<BigInt>,
        password_hash: Nullable<Text>,
        forward_query: Bool,
        disabled: Bool,
        created_at: BigInt,
        deleted_at: Nullable<BigInt>,
        purged: Bool,
        id_scheme: Nullable<Text>,
        generated_id: Nullable<BigInt>,
        clicks: BigInt,
        bots: BigInt,
        imported_clicks: BigInt,
        uses: BigInt,
        options: Nullable<Text>,
        import_id: Nullable<BigInt>,
        undone: Bool,
        history_until: Nullable<BigInt>,
        row_hash: Nullable<Text>,
        loose_words: Nullable<Text>,
        created_by: Nullable<BigInt>,
        external_id: Nullable<Text>,
    };
    Ok(insert.load::<Number>(conn).await?.into_iter().map(|id| id.n).collect())
}

/// Likewise, and returns the link, domain and key of each.
pub async fn insert_key_rows(
    conn: &mut AsyncPgConnection,
    rows: &[KeyRow],
) -> QueryResult<Vec<(i64, i64, String)>> {
    #[derive(diesel::QueryableByName)]
    #[diesel(table_name = link_keys)]
    struct Won {
        link_id: i64,
        domain_id: i64,
        key: String,
    }
    let insert = insert_by_column! { rows: KeyRow => "link_keys", "link_id, domain_id, key";
        domain_id: BigInt,
        key: Text,
        link_id: BigInt,
        origin: Text,
        folded: Nullable<Text>,
        retired: Bool,
        skeleton: Nullable<Text>,
    };
    let won = insert.load::<Won>(conn).await?.into_iter();
    Ok(won.map(|won| (won.link_id, won.domain_id, won.key)).collect())
}
