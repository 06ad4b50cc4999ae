//! The OpenAPI document, generated from the handlers and their types.

use actix_web::HttpResponse;
use utoipa::OpenApi;
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder, Server};

use super::{batch, export, ids, links, stats};
use crate::error::Result;
use crate::web::reply::{self, Problem};
use crate::web::request::Request;

#[derive(OpenApi)]
#[openapi(
    info(title = "Snowlink"),
    security(("token" = [])),
    components(schemas(Problem)),
    paths(
        links::shorten,
        links::list,
        links::show,
        links::update,
        links::delete,
        links::restore,
        links::history,
        links::qr,
        batch::create,
        batch::edit,
        stats::of_link,
        stats::overview,
        export::export,
        ids::draw,
    )
)]
struct Api;

const PROBLEMS: [(&str, &str); 6] = [
    ("400", "Bad input"),
    ("401", "No token, or one that does not work"),
    ("403", "Only for admins"),
    ("404", "No such link, or another user's"),
    ("410", "The link is deleted"),
    ("503", "The database is away or the server is busy; see Retry-After"),
];
const BODY_PROBLEMS: [(&str, &str); 5] = [
    ("408", "The body stalled"),
    ("409", "The key is taken"),
    ("413", "The body is too large"),
    ("415", "The body is not JSON"),
    ("429", "Too many anonymous links; see Retry-After"),
];

pub async fn document(request: &Request) -> Result<HttpResponse> {
    let mut api = Api::openapi();
    api.servers = Some(vec![Server::new(request.base().url())]);
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("token", bearer);
    for item in api.paths.paths.values_mut() {
        let operations = [&mut item.get, &mut item.post, &mut item.patch, &mut item.delete];
        operations.into_iter().flatten().for_each(add_problems);
    }
    reply::json(api)
}

fn add_problems(operation: &mut Operation) {
    let of_body = BODY_PROBLEMS.iter().filter(|_| operation.request_body.is_some());
    for (status, description) in PROBLEMS.iter().chain(of_body) {
        let problem = Content::new(Some(Ref::from_schema_name("Problem")));
        let response = ResponseBuilder::new()
            .description(*description)
            .content("application/problem+json", problem);
        operation.responses.responses.insert((*status).into(), response.build().into());
    }
}
