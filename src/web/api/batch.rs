//! Making many links in one call.

use std::cell::RefCell;

use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse, post};
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::link_fields::LinkFields;
use super::link_json::LinkJson;
use super::retries::{KeyHeader, Retries, Unfinished};
use crate::app::App;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::links::create::Shortened;
use crate::web::extract::json::{self, JsonText};
use crate::web::extract::query::NoQuery;
use crate::web::extract::short_list::ShortList;
use crate::web::extract::token::ApiUser;
use crate::web::problem::Problem;
use crate::web::reply;

const BATCH_LIMIT: usize = 8 << 20;
/// Creates under way at once: enough to share commits, too few to crowd out other callers.
const CONCURRENT_CREATES: usize = 50;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Batch {
    #[schema(value_type = Vec<LinkFields>, max_items = 1000)]
    links: ShortList<Box<RawValue>>,
}

#[derive(Serialize, ToSchema)]
struct BatchResults<'a> {
    /// One for each link, in order.
    results: Vec<BatchResult<'a>>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum BatchResult<'a> {
    Link(Box<LinkJson<'a>>),
    Problem(Problem),
}

/// Shorten up to 1,000 URLs
///
/// Each succeeds or fails on its own.
#[utoipa::path(tag = "batch", params(KeyHeader), request_body = Batch, responses(
    (status = 200, description = "A link or a problem for each", body = BatchResults),
))]
#[post("/links/batch")]
pub async fn create_links(
    ApiUser(caller): ApiUser,
    app: Data<App>,
    request: HttpRequest,
    _: NoQuery,
    body: JsonText<BATCH_LIMIT>,
) -> Result<HttpResponse> {
    app.links.require_may_create(&caller.actor)?;
    let retries = Retries::of(&request, &app, &caller, &body.0)?;
    let create = async {
        let batch = body.parse()?;
        // The parsed batch holds a copy of the text, so the body's 8 MiB can be freed.
        drop(body);
        create_all(&app, &caller, batch, &retries).await
    };
    retries.answer(create).await
}

async fn create_all(
    app: &App,
    caller: &Caller,
    batch: Batch,
    retries: &Retries<'_>,
) -> Result<HttpResponse> {
    // Once a create meets an outage, the later ones fail at once and do not each wait for a timeout.
    let outage = RefCell::new(None::<Error>);
    let create = async |(position, text): (usize, Box<RawValue>)| {
        let mut input = json::parse_object::<LinkFields>(text.get().as_bytes())?.into_input()?;
        input.receipt = retries.receipt_of_link(position);
        if let Some(outage) = outage.borrow().clone() {
            return Err(outage);
        }
        let made = app.links.create(caller, input).await;
        if let Err(error) = &made
            && error.is_outage()
        {
            outage.replace(Some(error.clone()));
        }
        made
    };
    let made: Vec<Result<Shortened>> = stream::iter(batch.links.0)
        .enumerate()
        .map(&create)
        .buffered(CONCURRENT_CREATES)
        .collect()
        .await;
    let outage = outage.take();
    if let Some(outage) = outage.clone().filter(|_| made.iter().all(Result::is_err)) {
        return Err(outage);
    }
    let site = app.site.current();
    let names =
        app.teams.names_in(&caller.actor, made.iter().flatten().map(|made| &made.link)).await?;
    let results = made.iter().map(|made| match made {
        Ok(made) => {
            BatchResult::Link(LinkJson::new(&made.link, &caller.base, &site, &names).into())
        }
        Err(error) => BatchResult::Problem(error.into()),
    });
    let mut response = reply::json(BatchResults { results: results.collect() })?;
    if outage.is_some() {
        response.extensions_mut().insert(Unfinished);
    }
    Ok(response)
}
