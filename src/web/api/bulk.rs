//! One edit to many links.

use actix_web::web::Data;
use actix_web::{HttpResponse, post};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::link_fields::{self, Given};
use super::link_json::{LinkList, list_response};
use crate::access::Permission;
use crate::app::App;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::links::bulk::{BulkAction, BulkInput};
use crate::model::link::edit::Edit;
use crate::web::extract::json::JsonBody;
use crate::web::extract::query::NoQuery;
use crate::web::extract::short_list::ShortList;
use crate::web::extract::token::ApiUser;
use crate::web::list_query::Matching;
use crate::web::reply;

/// Has either `keys`, or `matching` and `expect`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BulkEdit {
    #[schema(value_type = Option<Vec<String>>, min_items = 1, max_items = 1000)]
    keys: Option<ShortList<String>>,
    /// The domain of `keys`.
    domain: Option<String>,
    matching: Option<Matching>,
    /// How many links match, as the list's `total` gives it. Any other number changes nothing.
    expect: Option<usize>,
    action: BulkAction,
    /// For `tag` and `untag`.
    #[serde(default)]
    #[schema(value_type = Vec<String>)]
    tags: ShortList<String>,
    /// For `replace`: the start of a target. Links that start otherwise are left as they are.
    #[serde(default)]
    from: String,
    #[serde(default)]
    to: String,
    /// For `move`: the team that gets the links; null for yourself.
    #[serde(default, deserialize_with = "link_fields::given")]
    #[schema(value_type = Option<String>)]
    team: Given<String>,
    /// For an admin's `move`, in place of `team`: the user who gets them.
    #[serde(default, deserialize_with = "link_fields::given")]
    #[schema(value_type = String, required = false)]
    owner: Given<String>,
    /// For `ban`. The links' owners see it.
    #[serde(default)]
    #[schema(max_length = 500)]
    reason: String,
}

#[derive(Serialize, ToSchema)]
struct Changed {
    /// Without the links that were as asked already, and banned ones that were passed over.
    changed: usize,
}

#[derive(ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it describes what `edit_links` writes")]
enum BulkResult<'a> {
    Links(LinkList<'a>),
    Changed(Changed),
}

impl BulkEdit {
    async fn edit(&self, app: &App, caller: &Caller) -> Result<Edit> {
        let Self { action, tags, from, to, team, owner, reason, .. } = self;
        // A caller may mean these as filters. Ignoring them would edit the wrong links.
        if *action != BulkAction::Move && (team.is_some() || owner.is_some()) {
            let detail = "team and owner say where move leads. As filters they go inside matching.";
            return Err(Error::invalid("team", detail));
        }
        let owner = link_fields::owner_input(team.clone(), owner.clone())?;
        app.links
            .parse_bulk_edit(
                caller,
                BulkInput { action: *action, tags: &tags.0, from, to, owner, reason },
            )
            .await
    }
}

/// Change many links
///
/// With `keys`, all of them are changed or none. With `matching`, they are changed in stretches,
/// and an error says how many had been changed before it.
#[utoipa::path(tag = "batch", request_body = BulkEdit, responses(
    (status = 200, description = "For `keys`, the links as they now are; else a count", body = BulkResult),
))]
#[post("/links/bulk")]
pub async fn edit_links(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    _: NoQuery,
    JsonBody(bulk): JsonBody<BulkEdit>,
) -> Result<HttpResponse> {
    match (&bulk.keys, &bulk.matching, bulk.expect) {
        (Some(keys), None, None) => {
            let edit = bulk.edit(&app, &caller).await?;
            let links =
                app.links.editable_by_keys(&caller, &keys.0, bulk.domain.as_deref()).await?;
            let edited = app.links.edit_many(&caller.actor, links, edit).await?;
            list_response(edited.links, None, None, caller, app).await
        }
        (None, Some(_), _) if bulk.domain.is_some() => {
            Err(Error::invalid("domain", "With matching, domain goes inside it."))
        }
        (None, Some(matching), Some(expected)) => {
            let edit = bulk.edit(&app, &caller).await?;
            let caller = app
                .teams
                .focus_caller(caller, Permission::EditLinks, &matching.team, &matching.owner)
                .await?;
            let filter = app.links.filter(&caller, matching.filter()).await?;
            let mut progress =
                app.links.begin_matching(&caller.actor, &filter, Some(expected)).await?;
            app.links.edit_matching(&caller.actor, &filter, &edit, &mut progress, None).await?;
            reply::json(Changed { changed: progress.changed })
        }
        (None, Some(_), None) => {
            Err(Error::invalid("expect", "matching needs expect, the number of links that match."))
        }
        _ => Err(Error::invalid("keys", "Send either keys, or matching with expect.")),
    }
}
