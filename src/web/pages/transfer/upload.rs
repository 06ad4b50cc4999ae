//! Receiving the file of an import, either chosen just now or carried back by the page's form.

use std::sync::Arc;

use actix_web::HttpRequest;
use actix_web::web::Payload;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::error::{Code, Error, Result};
use crate::web::extract::form_state::FormState;
use crate::web::extract::multipart::Upload;
use crate::web::extract::{body, form};

pub const MAX_MIB: usize = 8;
const MAX_BYTES: usize = MAX_MIB << 20;

fn too_large() -> Error {
    let detail = format!(
        "An upload has {MAX_MIB} MiB at most. Split the file, or import it with \
         “snowlink import”, which has no limit."
    );
    Error::new(Code::TooLarge, detail).at("file")
}

pub async fn receive(
    request: &HttpRequest,
    is_carried: bool,
    payload: Payload,
) -> Result<(FormState, Option<Upload>)> {
    // Base64 takes a third more.
    let room = if is_carried { MAX_BYTES / 3 * 4 } else { MAX_BYTES };
    let received = form::read_with_upload(request, payload.into_inner(), room + body::LIMIT).await;
    received.map_err(|error| if error.code == Code::TooLarge { too_large() } else { error })
}

/// The form, now with the file in it, and the file.
pub fn with_file(form: FormState, upload: Option<Upload>) -> Result<(FormState, Arc<[u8]>)> {
    let (form, file) = match upload {
        Some(upload) => {
            let carried = URL_SAFE_NO_PAD.encode(&upload.bytes);
            (form.with("carried", carried).with("name", upload.name), upload.bytes)
        }
        None => {
            let file = URL_SAFE_NO_PAD.decode(form.get("carried")).ok();
            let file = file.filter(|file| !file.is_empty());
            (form, file.ok_or(Error::invalid("file", "Choose a file to import."))?)
        }
    };
    if file.len() > MAX_BYTES { Err(too_large()) } else { Ok((form, file.into())) }
}
