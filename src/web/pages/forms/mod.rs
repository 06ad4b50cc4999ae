//! The middleware that every form of the pages passes, so that no handler has to think of a form
//! that comes twice, or after its login has ended or changed.
//!
//! A form with a file has limits of its own. Its handler reads it, and calls `once::run` itself.

pub mod confirm;
mod held;
pub mod once;

use actix_web::body::BoxBody;
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::Method;
use actix_web::middleware::Next;
use actix_web::web::{Bytes, Data};
use actix_web::{HttpMessage, HttpRequest, HttpResponse};

use self::held::{HoldReason, LOGIN_FIELDS, LOGIN_NAME};
use crate::app::App;
use crate::error::{Error, Result};
use crate::limits::party::Party;
use crate::model::credential::LoginWay;
use crate::web::extract::form_state::FormState;
use crate::web::extract::session::Viewer;
use crate::web::extract::{body, form};

/// These belong to no session: they start one, or are for anyone.
const GUEST_FORMS: [&str; 3] = ["/-/login", "/-/setup", "/-/report"];

pub async fn receive(
    app: Data<App>,
    mut request: ServiceRequest,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse> {
    let is_form = request.method() == Method::POST
        && body::content_type(request.request()).eq_ignore_ascii_case(form::URL_ENCODED);
    if !is_form {
        return next.call(request).await;
    }
    let payload = request.take_payload();
    let form = match read(request.request(), payload).await {
        Ok(form) => form,
        Err(error) => return Ok(request.error_response(error)),
    };
    once::run_route(app.clone(), request, form, async move |request, form| {
        admit(&app, request, form, next).await
    })
    .await
}

async fn read(request: &HttpRequest, payload: Payload) -> Result<FormState> {
    let limit = if GUEST_FORMS.contains(&request.path()) { form::GUEST_LIMIT } else { body::LIMIT };
    let form = FormState::parse(&body::read(request, payload, limit).await?)?;
    form::check_origin(request)?;
    Ok(form)
}

/// Hands `form` to its handler, unless it has to be held until its user has answered.
async fn admit(
    app: &App,
    request: ServiceRequest,
    form: FormState,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse> {
    if form.has(LOGIN_NAME) && !GUEST_FORMS.contains(&request.path()) {
        return log_in_and_pass(app, request, form, next).await;
    }
    match reason_to_hold(request.request(), &form) {
        Some(reason) => Ok(held::answer(request, form, reason)),
        None => pass(request, &form, next).await,
    }
}

fn reason_to_hold(request: &HttpRequest, form: &FormState) -> Option<HoldReason> {
    let viewer = match Viewer::of(request) {
        Ok(viewer) => viewer,
        Err(error) => return Some(HoldReason::Failed(error)),
    };
    let is_from_our_page = form::is_from_our_page(request).ok()? == Some(true);
    match &viewer.session {
        _ if GUEST_FORMS.contains(&request.path()) || request.path() == "/-/logout" => None,
        None if form.has("csrf") => Some(HoldReason::LoginEnded(None)),
        Some(_) if is_from_our_page && form::lacks_token(&viewer, form) => {
            Some(HoldReason::LoginChanged)
        }
        _ => None,
    }
}

/// For a form that was held, and now comes with a name and a password.
async fn log_in_and_pass(
    app: &App,
    request: ServiceRequest,
    form: FormState,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse> {
    let [name, password] = LOGIN_FIELDS.map(|field| form.get(field));
    let logged_in = async {
        let viewer = Viewer::of(request.request())?;
        let user = app.accounts.check_password(name, password, viewer.guesser()).await?;
        let cookies = viewer.log_in(app, &user, LoginWay::Password).await?;
        let token = Viewer::if_identified(request.request())
            .transpose()?
            .and_then(|viewer| viewer.csrf_token());
        Ok::<_, Error>((user.id, cookies, token))
    };
    let (user, cookies, token) = match logged_in.await {
        Ok(logged_in) => logged_in,
        Err(error) => return Ok(held::answer(request, form, HoldReason::LoginEnded(Some(error)))),
    };
    let form = form.with("csrf", token.unwrap_or_default()).without(&LOGIN_FIELDS);
    let (request, response) =
        Party::User(user).scope(pass(request, &form, next)).await?.into_parts();
    Ok(ServiceResponse::new(
        request,
        cookies.set_on(response).unwrap_or_else(HttpResponse::from_error),
    ))
}

async fn pass(
    mut request: ServiceRequest,
    form: &FormState,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse> {
    request.set_payload(Bytes::from(form.encoded()).into());
    next.call(request).await
}
