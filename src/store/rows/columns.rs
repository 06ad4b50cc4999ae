//! The columns of a new link and of its keys, for the inserts that each dialect writes by hand.
//!
//! Each macro passes a row's type, its table and its columns on to the macro that it is given. That
//! one names every field of the row, so a column that is missing here does not compile.

macro_rules! with_link_columns {
    ($then:ident!($($arguments:tt)*)) => {
        $then! {
            $($arguments)*; LinkRow => links:
            id, owner_id, domain_id, key, url, url_hash, title, words, redirect_status,
            starts_at, expires_at, max_clicks, password_hash, forward_query, disabled,
            created_at, deleted_at, purged, id_scheme, generated_id, clicks, bots,
            imported_clicks, uses, options, import_id, undone, history_until, row_hash,
            loose_words, created_by, external_id
        }
    };
}

macro_rules! with_key_columns {
    ($then:ident!($($arguments:tt)*)) => {
        $then! {
            $($arguments)*; KeyRow => link_keys:
            domain_id, key, link_id, origin, folded, retired, skeleton
        }
    };
}

pub(in crate::store) use {with_key_columns, with_link_columns};
