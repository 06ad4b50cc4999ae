//! A YOURLS answer, and its three formats. Fields keep their order: clients rely on that of `links`.

use std::borrow::Cow;

use actix_web::HttpResponse;
use actix_web::http::{StatusCode, header};
use serde::{Serialize, Serializer};

use crate::error::{Code, Error, Result};
use crate::web::reply;

#[derive(Clone, Copy, Default)]
pub enum AnswerFormat {
    #[default]
    Xml,
    Json,
    Simple,
}

impl AnswerFormat {
    /// YOURLS answers in the simple format for any name that it does not know.
    pub fn parse(text: &str) -> Result<Self> {
        match &*text.to_ascii_lowercase() {
            "" | "xml" => Ok(Self::Xml),
            "json" => Ok(Self::Json),
            "jsonp" => Err(Error::invalid("format", "There is no JSONP. Use xml, json or simple.")),
            _ => Ok(Self::Simple),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Value {
    Text(String),
    Number(i64),
    Fields(Fields),
}

#[derive(Default)]
pub struct Fields(Vec<(Cow<'static, str>, Value)>);

impl Fields {
    pub fn with(mut self, name: impl Into<Cow<'static, str>>, value: Value) -> Self {
        self.0.push((name.into(), value));
        self
    }

    pub fn text(self, name: &'static str, text: impl ToString) -> Self {
        self.with(name, Value::Text(text.to_string()))
    }

    /// The names are ours, so only the values need escaping.
    fn write_xml(&self, xml: &mut String) {
        for (name, value) in &self.0 {
            xml.extend(["<", name, ">"]);
            match value {
                Value::Text(text) => {
                    let not_xml = |c| matches!(c, ..' ' | '\u{fffe}' | '\u{ffff}');
                    xml.push_str(&quick_xml::escape::escape(text.replace(not_xml, "\u{fffd}")));
                }
                Value::Number(number) => xml.push_str(&number.to_string()),
                Value::Fields(fields) => fields.write_xml(xml),
            }
            xml.extend(["</", name, ">"]);
        }
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

pub struct Answer {
    status: u16,
    retry_after: Option<u64>,
    fields: Fields,
    /// The whole body in the simple format.
    simple: String,
}

impl Answer {
    pub fn success(fields: Fields, simple: impl Into<String>) -> Self {
        let fields = fields.text("statusCode", 200);
        Self { status: 200, retry_after: None, fields, simple: simple.into() }
    }

    pub fn failure(status: u16, code: &str, message: &str, more: Fields, simple: &str) -> Self {
        let fields = more.text("status", "fail").text("code", code).text("message", message);
        let fields = fields.text("errorCode", status).text("statusCode", status);
        Self { status, retry_after: None, fields, simple: simple.into() }
    }

    pub fn render(self, format: AnswerFormat) -> Result<HttpResponse> {
        let mut response = reply::private(StatusCode::from_u16(self.status).unwrap_or_default());
        if let Some(seconds) = self.retry_after {
            response.insert_header((header::RETRY_AFTER, seconds));
        }
        // The rest of such a request's body is not worth waiting for.
        if matches!(self.status, 408 | 413) {
            response.force_close();
        }
        Ok(match format {
            AnswerFormat::Json => response.json(self.fields),
            AnswerFormat::Simple => {
                response.content_type("text/plain; charset=utf-8").body(self.simple)
            }
            AnswerFormat::Xml => {
                let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
                Fields::default().with("root", Value::Fields(self.fields)).write_xml(&mut xml);
                response.content_type("application/xml; charset=utf-8").body(xml)
            }
        })
    }
}

impl From<Error> for Answer {
    fn from(error: Error) -> Self {
        let (status, code) = match error.code {
            Code::Unauthorized | Code::Forbidden => (403, "auth"),
            Code::InvalidUrl | Code::HostBlocked => (400, "nourl"),
            Code::InvalidKey | Code::KeyReserved | Code::KeyTaken => (400, "keyword"),
            code => (code.status(), code.name()),
        };
        // Clients take what follows the colon for the reason.
        let message = format!("Error: {error}");
        let code = format!("error:{code}");
        let answer = Self::failure(status, &code, &message, Fields::default(), &message);
        Self { retry_after: error.retry_after, ..answer }
    }
}
