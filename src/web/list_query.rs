//! The query of a list, in the API and in the pages.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::error::Result;
use crate::links::filter::FilterInput;
use crate::links::list::DEFAULT_PAGE;
use crate::model::listing::{Cursor, Filter, Listing, Sort, State};

/// Declares the filters once for each type that has them. serde's `flatten` would give up the
/// refusal of unknown fields.
macro_rules! with_filters {
    ($(#[$attribute:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        $(#[$attribute])*
        pub struct $name {
            /// Words that each have to start a word of the key, an alias, the target or the title.
            /// A short URL gives exactly its link.
            #[serde(skip_serializing_if = "String::is_empty")]
            pub q: String,
            #[serde(skip_serializing_if = "String::is_empty")]
            pub tag: String,
            /// `deleted` is the same as `deleted=true`. A link to a blocked host is not `active`.
            pub state: Option<State>,
            /// A registered host, or empty for the default domain. Absent: all domains.
            pub domain: Option<String>,
            /// The target's host, or a domain above it.
            #[serde(skip_serializing_if = "String::is_empty")]
            pub target_host: String,
            /// The whole target.
            pub url: Option<String>,
            /// Your own ID for a link, whole.
            pub external_id: Option<String>,
            /// The deleted links that can be restored, in place of the live ones.
            pub deleted: Option<bool>,
            /// The name of the user who made it.
            #[serde(skip_serializing_if = "String::is_empty")]
            pub created_by: String,
            /// A team's links, in place of your own.
            #[serde(skip_serializing_if = "String::is_empty")]
            pub team: String,
            /// For admins: one user's own links, in place of everyone's.
            #[serde(skip_serializing_if = "String::is_empty")]
            pub owner: String,
            $($fields)*
        }

        impl $name {
            pub fn filter(&self) -> FilterInput<'_> {
                FilterInput {
                    search: &self.q,
                    tag: &self.tag,
                    deleted: self.deleted.unwrap_or_default(),
                    state: self.state,
                    domain: self.domain.as_deref(),
                    target_host: &self.target_host,
                    url: self.url.as_deref(),
                    external_id: self.external_id.as_deref(),
                    created_by: &self.created_by,
                }
            }
        }
    };
}

with_filters! {
    #[derive(Default, Serialize, Deserialize, IntoParams)]
    #[serde(default, deny_unknown_fields)]
    #[into_params(parameter_in = Query)]
    pub struct ListQuery {
        #[param(inline)]
        pub sort: Option<Sort>,
        /// 50 if absent.
        #[param(minimum = 1, maximum = 1000)]
        pub limit: Option<u16>,
        /// The `next_cursor` of the page before.
        pub cursor: String,
        /// Adds `total`, the number of links on all pages.
        pub count: Option<bool>,
    }
}

with_filters! {
    /// The filters of the list. With none, all your live links match; an admin's are everyone's.
    #[derive(Default, Serialize, Deserialize, ToSchema)]
    #[serde(default, deny_unknown_fields)]
    pub struct Matching {}
}

with_filters! {
    #[derive(Clone, Default, Serialize, Deserialize)]
    #[serde(default)]
    pub struct PageQuery {
        pub sort: Option<Sort>,
        pub limit: Option<u16>,
        /// The page starts after this place, or else ends `before` that one.
        #[serde(skip_serializing_if = "String::is_empty")]
        pub cursor: String,
        #[serde(skip_serializing_if = "String::is_empty")]
        pub before: String,
    }
}

impl ListQuery {
    pub fn listing(&self, filter: Filter) -> Result<Listing> {
        listing(filter, self.sort, self.limit, &self.cursor)
    }
}

impl PageQuery {
    pub fn listing(&self, filter: Filter) -> Result<Listing> {
        let is_backwards = !self.before.is_empty();
        let cursor = if is_backwards { &self.before } else { &self.cursor };
        Ok(Listing { is_backwards, ..listing(filter, self.sort, self.limit, cursor)? })
    }
}

fn listing(
    filter: Filter,
    sort: Option<Sort>,
    limit: Option<u16>,
    cursor: &str,
) -> Result<Listing> {
    let after = (!cursor.is_empty()).then(|| Cursor::parse(cursor)).transpose()?;
    let first = Listing::first(filter, sort.unwrap_or_default(), limit.unwrap_or(DEFAULT_PAGE));
    Ok(Listing { after, ..first })
}
