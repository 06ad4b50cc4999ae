//! Reading `multipart/form-data`, within the same size and time as any other body.

use actix_multipart::{Multipart, MultipartError};
use actix_web::http::header;
use futures_util::{TryStreamExt, stream};

use super::body::Form;
use super::request::Request;
use crate::error::{Code, Error, Result};

const MAX_PARTS: usize = 32;

/// The file that came with a form.
pub struct Upload {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Request {
    pub fn is_multipart(&self) -> bool {
        self.header(header::CONTENT_TYPE).to_ascii_lowercase().starts_with("multipart/form-data")
    }

    /// With no check of where it came from.
    pub async fn multipart(&self, limit: usize) -> Result<(Form, Option<Upload>)> {
        let body = self.body(limit).await?;
        let mut parts = Multipart::new(self.http.headers(), stream::iter([Ok(body.into())]));
        let (mut form, mut upload) = (Form::default(), None);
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
                    let text = String::from_utf8(bytes);
                    let text = text.map_err(|_| malformed("The form is not encoded in UTF-8."))?;
                    form = form.with(part.name().unwrap_or_default(), text);
                }
            }
        }
        Err(malformed(format!("A form has {MAX_PARTS} parts at most.")))
    }
}

fn broken(cause: MultipartError) -> Error {
    malformed(format!("The body is not a multipart form: {cause}."))
}

fn malformed(detail: impl Into<std::borrow::Cow<'static, str>>) -> Error {
    Error::new(Code::MalformedRequest, detail)
}
