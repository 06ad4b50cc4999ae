//! The OpenAPI document, generated from the handlers and their types.

use actix_web::http::StatusCode;
use actix_web::http::header::ContentType;
use actix_web::web::Data;
use actix_web::{HttpRequest, HttpResponse, get};
use strum::VariantNames;
use utoipa::openapi::path::Operation;
use utoipa::openapi::schema::{ObjectBuilder, Schema, Type};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, RefOr, ResponseBuilder, Server};
use utoipa::{OpenApi as _, PartialSchema, ToSchema};

use crate::app::App;
use crate::clicks::series::Interval;
use crate::error::{Error, Result};
use crate::links::bulk::BulkAction;
use crate::model::feed::EventType;
use crate::model::id::Scheme;
use crate::model::listing::{Sort, State};
use crate::transfer::export::ExportFormat;
use crate::web::client::Client;
use crate::web::problem::Problem;
use crate::web::{heavy, reply};

/// Describes enums of the layers below, which know nothing of OpenAPI, by their variants' names.
macro_rules! schema_of_names {
    ($($name:ty),*) => {$(
        impl PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                let names = Self::VARIANTS.iter().copied();
                ObjectBuilder::new().schema_type(Type::String).enum_values(Some(names)).into()
            }
        }

        impl ToSchema for $name {}
    )*};
}

schema_of_names!(BulkAction, EventType, ExportFormat, Interval, Scheme, Sort, State);

const PROBLEMS: [(&str, &str); 6] = [
    ("400", "Bad input"),
    ("401", "No token, or one that does not work"),
    ("403", "Beyond your role or your token's scopes, or the link is banned"),
    ("404", "No such link or team, or one that is not yours to see"),
    ("410", "The link is deleted, or the cursor has expired"),
    ("503", "The database is away or the server is busy; see Retry-After"),
];
const REUSED_KEY: (&str, &str) = ("422", "The Idempotency-Key came with another request");
const BODY_PROBLEMS: [(&str, &str); 5] = [
    ("408", "The body stalled"),
    ("409", "The key or the external ID is taken, or another number of links match"),
    ("413", "The body is too large"),
    ("415", "The body is not JSON"),
    ("429", "Too many anonymous links; see Retry-After"),
];

/// The document before any route is registered.
pub fn outline() -> OpenApi {
    #[derive(utoipa::OpenApi)]
    #[openapi(info(title = "Snowlink"), security(("token" = [])), components(schemas(Problem, State)))]
    struct Outline;

    let mut api = Outline::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("token", bearer);
    api
}

/// Builds the document from the routes. It is large and seldom asked for, so it is not kept.
pub struct DescribeApi(pub fn() -> OpenApi);

#[get("/openapi.json")]
pub async fn openapi_json(
    request: HttpRequest,
    app: Data<App>,
    describe: Data<DescribeApi>,
) -> Result<HttpResponse> {
    let describe = describe.0;
    let server = Server::new(Client::new(&request, &app).base().url());
    let write = move || {
        let mut api = describe();
        api.servers = Some(vec![server]);
        for item in api.paths.paths.values_mut() {
            let operations = [&mut item.get, &mut item.post, &mut item.patch, &mut item.delete];
            operations.into_iter().flatten().for_each(add_problems);
        }
        api.to_json().map_err(Error::internal)
    };
    let document = heavy::run(write).await?;
    Ok(reply::private(StatusCode::OK).insert_header(ContentType::json()).body(document))
}

fn add_problems(operation: &mut Operation) {
    let of_body = BODY_PROBLEMS.iter().filter(|_| operation.request_body.is_some());
    let is_keyed = matches!(operation.operation_id.as_deref(), Some("shorten" | "create_links"));
    let of_key = is_keyed.then_some(&REUSED_KEY);
    for (status, description) in PROBLEMS.iter().chain(of_body).chain(of_key) {
        let problem = Content::new(Some(Ref::from_schema_name("Problem")));
        let response = ResponseBuilder::new()
            .description(*description)
            .content("application/problem+json", problem);
        operation.responses.responses.insert((*status).into(), response.build().into());
    }
}
