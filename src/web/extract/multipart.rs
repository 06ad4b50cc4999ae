//! Reading `multipart/form-data`, within the same size and time as any other body.

use actix_multipart::{Multipart, MultipartError};
use actix_web::HttpRequest;
use actix_web::dev::Payload;
use futures_util::{TryStreamExt, stream};

use super::body;
use super::form_state::{self, FormState};
use crate::error::{Error, Result};

/// The preview of an import has a menu for each of up to 200 columns.
const MAX_PARTS: usize = 232;

/// The file that came with a form.
pub struct Upload {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub(super) fn is_multipart(request: &HttpRequest) -> bool {
    body::content_type(request).eq_ignore_ascii_case("multipart/form-data")
}

pub(super) async fn read(
    request: &HttpRequest,
    payload: Payload,
    limit: usize,
) -> Result<(FormState, Option<Upload>)> {
    let body = body::read(request, payload, limit).await?;
    let mut parts = Multipart::new(request.headers(), stream::iter([Ok(body.into())]));
    let mut form = FormState::default();
    let mut upload = None;
    for _ in 0..=MAX_PARTS {
        let Some(mut part) = parts.try_next().await.map_err(broken)? else {
            return Ok((form, upload));
        };
        let mut bytes = Vec::new();
        while let Some(chunk) = part.try_next().await.map_err(broken)? {
            bytes.extend_from_slice(&chunk);
        }
        match part.content_disposition().and_then(|given| given.get_filename()) {
            // A browser sends this for a file field that was left empty.
            Some("") if bytes.is_empty() => {}
            Some(name) => upload = Some(Upload { name: name.into(), bytes }),
            None => {
                let text = String::from_utf8(bytes).map_err(|_| form_state::not_utf8())?;
                form = form.with(part.name().unwrap_or_default(), text);
            }
        }
    }
    Err(Error::malformed(format!("A form has {MAX_PARTS} parts at most.")))
}

fn broken(cause: MultipartError) -> Error {
    Error::malformed(format!("The body is not a multipart form: {cause}."))
}
