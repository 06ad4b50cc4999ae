//! Importing by upload: a preview, which is a dry run, and then the import itself.
//!
//! Each page carries the file back in its form. So no node keeps anything between the steps, and
//! any node can take the next one.

use std::sync::Arc;

use actix_web::HttpResponse;
use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use tokio::sync::Semaphore;

use crate::clicks::parse_zone;
use crate::error::{Code, Error, Result};
use crate::link::Link;
use crate::shortener::Caller;
use crate::transfer::{
    Event, Import, Input, KEY_TABLE_HEADER, Options, Report, key_table_row, parse_encoding,
};
use crate::web::body::{self, Form};
use crate::web::pages::{Frame, retry, unknown_action, with_form};
use crate::web::reply;
use crate::web::request::Request;

const MAX_MIB: usize = 8;
const MAX_BYTES: usize = MAX_MIB << 20;
/// Refused rows and generated keys listed on a page.
const SHOWN: usize = 200;
const OPTIONS: [&str; 4] = ["domains", "date_order", "time_zone", "encoding"];

/// Each holds its file in memory a few times over.
static UPLOADS: Semaphore = Semaphore::const_new(3);

#[derive(Template)]
#[template(path = "transfer/import.html")]
struct ImportPage<'a> {
    frame: Frame<'a>,
    /// Has `carried` and `name` once there is a file to go on with.
    form: Form,
    outcome: Option<Outcome>,
}

struct Outcome {
    report: Report,
    is_done: bool,
    refusals: Vec<(u64, String)>,
    /// Long and short URLs.
    keyed: Vec<(String, String)>,
}

impl ImportPage<'_> {
    fn has_options(&self) -> bool {
        OPTIONS.iter().any(|name| self.form.has(name) || self.form.error_at(name).is_some())
    }

    fn count(&self, count: &u64) -> String {
        self.frame.number(&count.cast_signed())
    }

    fn keys(&self, link: &Link) -> String {
        let keys: Vec<_> = std::iter::once(link.key.as_str()).chain(link.aliases()).collect();
        keys.join(", ")
    }
}

pub async fn form(request: &Request) -> Result<HttpResponse> {
    request.page_user().await?;
    render(request, Form::default(), None)
}

pub async fn submit(request: &Request) -> Result<HttpResponse> {
    let caller = request.page_user().await?;
    let _turn = UPLOADS.try_acquire().map_err(|_| Error::overloaded())?;
    let (form, file) = match receive(request).await {
        Ok(received) => received,
        Err(error) => return render(request, retry(Form::default(), error)?, None),
    };
    match step(request, &caller, &form, file).await {
        Ok(Step::Page(outcome)) => render(request, form, Some(*outcome)),
        Ok(Step::Table(table)) => {
            Ok(reply::download("short-urls.csv", "text/csv; charset=utf-8").body(table))
        }
        Err(error) if error.is_at("file") => {
            render(request, form.with("carried", "").failed(error), None)
        }
        Err(error) if error.is_outage() => {
            let detail = format!("{error} Some links may be in already; none is added twice.");
            render(request, form.failed(Error { detail: detail.into(), ..error }), None)
        }
        Err(error) => {
            let error = Error { detail: without_flag(&error.detail).into(), ..error };
            render(request, retry(form, error)?, None)
        }
    }
}

/// A message closes by naming its command-line option in brackets. Here that is a field.
fn without_flag(message: &str) -> String {
    match message.rsplit_once(" (--").filter(|_| message.ends_with(").")) {
        Some((advice, option)) => match option.strip_prefix("domain ") {
            Some(example) => format!("{advice} (as in {example}"),
            None => format!("{advice}."),
        },
        None => message.into(),
    }
}

/// The form, now with the file in it, and the file.
async fn receive(request: &Request) -> Result<(Form, Arc<[u8]>)> {
    let too_large = || {
        let detail = format!(
            "An upload has {MAX_MIB} MiB at most. Split the file, or import it with \
             “snowlink import”, which has no limit."
        );
        Error::new(Code::TooLarge, detail).at("file")
    };
    // Base64 takes a third more.
    let room = if request.query_form()?.has("carried") { MAX_BYTES / 3 * 4 } else { MAX_BYTES };
    let received = match request.is_multipart() {
        true => request.multipart(room + body::LIMIT).await,
        false => request.plain_form().await.map(|form| (form, None)),
    };
    let (form, upload) =
        received.map_err(|error| if error.code == Code::TooLarge { too_large() } else { error })?;
    request.check_origin(form.get("csrf"))?;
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

enum Step {
    Page(Box<Outcome>),
    Table(Vec<u8>),
}

async fn step(request: &Request, caller: &Caller, form: &Form, file: Arc<[u8]>) -> Result<Step> {
    // Once the links are in, a dry run finds the key of each.
    let (dry_run, wants_table) = match form.get("action") {
        "" | "preview" => (true, false),
        "import" => (false, false),
        "table" => (true, true),
        _ => return Err(unknown_action()),
    };
    let options = Options { dry_run, ..options(form)? };
    let import = Import::prepare(&request.app().shortener, caller, Input::Bytes(file), options);
    let (mut refusals, mut keyed, mut rows) = (Vec::new(), Vec::new(), Vec::new());
    let observe = |event: Event<'_>| match event {
        Event::Keyed { url, short_url } if wants_table => rows.push(key_table_row(url, short_url)),
        Event::Keyed { url, short_url } if keyed.len() < SHOWN && !dry_run => {
            keyed.push((url.to_owned(), short_url.to_owned()));
        }
        Event::Refused { line, reason } if refusals.len() < SHOWN => {
            refusals.push((line, reason.to_string()));
        }
        _ => {}
    };
    let report = import.await?.run(observe).await?;
    if wants_table {
        let rows = std::iter::once(Ok(KEY_TABLE_HEADER.to_vec())).chain(rows);
        return Ok(Step::Table(rows.collect::<Result<Vec<_>>>()?.concat()));
    }
    Ok(Step::Page(Box::new(Outcome { report, is_done: !dry_run, refusals, keyed })))
}

fn options(form: &Form) -> Result<Options> {
    let given = |name| Some(form.get(name).trim()).filter(|text| !text.is_empty());
    let destinations = form.get("domains").split([',', ' ']).filter(|part| !part.is_empty());
    Ok(Options {
        destinations: destinations.map(str::parse).collect::<Result<_>>()?,
        date_order: given("date_order").map(str::parse).transpose()?,
        zone: given("time_zone").map(parse_zone).transpose().map_err(|e| e.at("time_zone"))?,
        encoding: given("encoding").map(parse_encoding).transpose()?,
        ..Options::default()
    })
}

fn render(request: &Request, form: Form, outcome: Option<Outcome>) -> Result<HttpResponse> {
    let page = ImportPage { frame: Frame::new(request, "import"), form, outcome };
    with_form(&page, &page.form)
}
