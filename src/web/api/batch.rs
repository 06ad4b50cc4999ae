//! Many links in one call.

use std::cell::RefCell;

use actix_web::HttpResponse;
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::wire::{LinkJson, LinkList};
use crate::error::{Error, Result};
use crate::link::edit::{Edit, Patch};
use crate::link::label;
use crate::shortener::{Fields, MAX_BULK, Shortened};
use crate::web::body::{self, from_json};
use crate::web::reply::{self, Problem};
use crate::web::request::Request;

const BATCH_LIMIT: usize = 8 << 20;
/// Creates under way at once: enough to share commits, too few to crowd out other callers.
const AT_ONCE: usize = 50;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Batch {
    #[schema(value_type = Vec<Fields>, max_items = 1000)]
    links: Vec<Box<RawValue>>,
}

#[derive(Serialize, ToSchema)]
struct BatchResults<'a> {
    /// One for each link, in order.
    results: Vec<BatchResult<'a>>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum BatchResult<'a> {
    Link(LinkJson<'a>),
    Problem(Problem),
}

/// Shorten up to 1,000 URLs
///
/// Each succeeds or fails on its own.
#[utoipa::path(post, path = "/api/v1/links/batch", operation_id = "create_links", request_body = Batch,
    responses((status = 200, description = "A link or a problem for each", body = BatchResults)))]
pub async fn create(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_user().await?;
    let Batch { links } = request.only_json(BATCH_LIMIT).await?;
    if links.len() > MAX_BULK {
        let detail = format!("A batch has {MAX_BULK} links at most; this one has {}.", links.len());
        return Err(Error::invalid("links", detail));
    }
    let shortener = &request.app().shortener;
    // After one outage, the rest would each sit out a deadline for nothing.
    let outage = RefCell::new(None::<Error>);
    let create = async |json: Box<RawValue>| {
        let fields = from_json(json.get().as_bytes())?;
        outage.borrow().clone().map_or(Ok(()), Err)?;
        let made = shortener.create(&caller, fields).await;
        made.inspect_err(|error| {
            drop(error.is_outage().then(|| outage.replace(Some(error.clone()))))
        })
    };
    let made: Vec<Result<Shortened>> =
        stream::iter(links).map(&create).buffered(AT_ONCE).collect().await;
    if let Some(outage) = outage.take().filter(|_| made.iter().all(Result::is_err)) {
        return Err(outage);
    }
    let site = shortener.site();
    let results = made.iter().map(|made| match made {
        Ok(made) => BatchResult::Link(LinkJson::new(&made.link, &caller.base, &site)),
        Err(error) => BatchResult::Problem(error.into()),
    });
    reply::json(BatchResults { results: results.collect() })
}

/// What can be done to many links at once, here and in the dashboard.
#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum BulkAction {
    Tag,
    Untag,
    Disable,
    Enable,
    Delete,
    Restore,
}

impl BulkAction {
    pub fn edit(self, tags: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Edit> {
        let tags = || match label::tags(tags)? {
            tags if tags.is_empty() => {
                Err(Error::invalid("tags", "Say which tag to add or remove."))
            }
            tags => Ok(tags),
        };
        let disabled =
            |off| Edit::Patch(Box::new(Patch { disabled: Some(off), ..Patch::default() }));
        Ok(match self {
            Self::Tag => Edit::AddTags(tags()?),
            Self::Untag => Edit::RemoveTags(tags()?),
            Self::Disable => disabled(true),
            Self::Enable => disabled(false),
            Self::Delete => Edit::Delete,
            Self::Restore => Edit::Restore,
        })
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BulkEdit {
    #[schema(min_items = 1, max_items = 1000)]
    keys: Vec<String>,
    domain: Option<String>,
    action: BulkAction,
    /// For `tag` and `untag`.
    #[serde(default)]
    tags: Vec<String>,
}

/// Tag, disable or delete many links
///
/// All of them are changed, or none.
#[utoipa::path(post, path = "/api/v1/links/bulk", operation_id = "edit_links", request_body = BulkEdit,
    responses((status = 200, description = "The links as they now are", body = LinkList)))]
pub async fn edit(request: &Request) -> Result<HttpResponse> {
    let caller = request.api_user().await?;
    let BulkEdit { keys, domain, action, tags } = request.only_json(body::LIMIT).await?;
    let shortener = &request.app().shortener;
    let ids = shortener.ids_of(&caller, &keys, domain.as_deref()).await?;
    let links = shortener.edit_many(caller.actor, ids, action.edit(tags)?).await?;
    reply::json(LinkList::new(&links, None, &caller.base, &shortener.site()))
}
