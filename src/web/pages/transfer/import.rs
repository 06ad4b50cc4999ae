//! Importing by upload: a preview, which is a dry run, and then the import itself.
//!
//! Each page carries the file back in its form. So no node keeps anything between the steps, and
//! any node can take the next one.

use std::sync::Arc;

use actix_web::web::{Data, Payload};
use actix_web::{HttpRequest, HttpResponse, get, post};
use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Deserialize;

use crate::app::App;
use crate::caller::Caller;
use crate::error::{Code, Error, Result};
use crate::limits::lane::Slot;
use crate::links::import::ImportMode;
use crate::model::link::draft::LinkDraft;
use crate::model::link::key::Key;
use crate::model::time::parse_zone;
use crate::transfer::import::ImportOptions;
use crate::transfer::import::report::{ImportEvent, ImportReport};
use crate::transfer::read::{Input, parse_encoding};
use crate::transfer::sheet::{KEY_TABLE_HEADER, key_table_row};
use crate::web::extract::form_state::FormState;
use crate::web::extract::multipart::Upload;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::extract::{body, form};
use crate::web::pages::frame::Frame;
use crate::web::reply;

const MAX_MIB: usize = 8;
const MAX_BYTES: usize = MAX_MIB << 20;
const MAX_TABLE_BYTES: usize = 24 << 20;
/// Refused rows and generated keys listed on a page.
const SHOWN: usize = 200;
const OPTIONS: [&str; 4] = ["domains", "date_order", "time_zone", "encoding"];

#[derive(Template)]
#[template(path = "transfer/import.html")]
struct ImportPage {
    frame: Frame,
    /// Has `carried` and `name` once there is a file to go on with.
    form: FormState,
    outcome: Option<Outcome>,
}

struct Outcome {
    report: ImportReport,
    is_done: bool,
    refusals: Vec<(u64, String)>,
    /// Long and short URLs.
    keyed: Vec<(String, String)>,
}

impl ImportPage {
    fn has_options(&self) -> bool {
        OPTIONS.iter().any(|name| self.form.has(name) || self.form.error_at(name).is_some())
    }

    fn count(&self, count: &u64) -> String {
        self.frame.number(&count.cast_signed())
    }

    fn keys(&self, link: &LinkDraft) -> String {
        let keys: Vec<_> = link.key.iter().chain(link.aliases()).map(Key::as_str).collect();
        keys.join(", ")
    }
}

#[derive(Deserialize)]
struct ImportQuery {
    /// Present when the form carries its file back.
    carried: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ImportForm {
    action: ImportAction,
    domains: String,
    date_order: String,
    time_zone: String,
    encoding: String,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ImportAction {
    #[default]
    #[serde(alias = "")]
    Preview,
    Import,
    /// Download the short URLs. Once the links are in, a dry run finds the key of each.
    Table,
}

#[get("/import")]
pub async fn show_import(user: PageUser) -> Result<HttpResponse> {
    render(&user, FormState::default(), None)
}

#[post("/import")]
pub async fn submit_import(
    user: PageUser,
    app: Data<App>,
    QueryString(query): QueryString<ImportQuery>,
    payload: Payload,
) -> Result<HttpResponse> {
    let received = receive(&user.request, &query, payload).await;
    // Not before, or a sender who stalls would hold the slot.
    let slot = Arc::new(app.transfer.upload_slot().await?);
    let (form, file) = match received.and_then(|(form, upload)| with_file(form, upload)) {
        Ok(received) => received,
        Err(error) => return render(&user, FormState::default().retry(error)?, None),
    };
    match step(&app, &user.caller, &form, file, &slot).await {
        Ok(Step::Page(outcome)) => render(&user, form, Some(*outcome)),
        Ok(Step::Table(table)) => {
            Ok(reply::download("short-urls.csv", "text/csv; charset=utf-8").body(table))
        }
        Err(error) if error.is_at("file") => {
            render(&user, form.with("carried", "").failed(error), None)
        }
        Err(error) if error.is_outage() => {
            let detail = format!("{error} Some links may be in already; none is added twice.");
            render(&user, form.failed(Error { detail: detail.into(), ..error }), None)
        }
        Err(error) => render(&user, form.retry(with_example(error))?, None),
    }
}

fn with_example(error: Error) -> Error {
    match &error.example {
        // The date order is a menu, with nothing to type.
        Some(example) if !error.is_at("date_order") => {
            Error { detail: format!("{error} For example: {example}").into(), ..error }
        }
        _ => error,
    }
}

fn too_large() -> Error {
    let detail = format!(
        "An upload has {MAX_MIB} MiB at most. Split the file, or import it with \
         “snowlink import”, which has no limit."
    );
    Error::new(Code::TooLarge, detail).at("file")
}

async fn receive(
    request: &HttpRequest,
    query: &ImportQuery,
    payload: Payload,
) -> Result<(FormState, Option<Upload>)> {
    // Base64 takes a third more.
    let room = if query.carried.is_some() { MAX_BYTES / 3 * 4 } else { MAX_BYTES };
    let received = form::read_with_upload(request, payload.into_inner(), room + body::LIMIT).await;
    received.map_err(|error| if error.code == Code::TooLarge { too_large() } else { error })
}

/// The form, now with the file in it, and the file.
fn with_file(form: FormState, upload: Option<Upload>) -> Result<(FormState, Arc<[u8]>)> {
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

async fn step(
    app: &App,
    caller: &Caller,
    form: &FormState,
    file: Arc<[u8]>,
    slot: &Arc<Slot>,
) -> Result<Step> {
    let form: ImportForm = form.to_typed()?;
    let wants_table = form.action == ImportAction::Table;
    let options = ImportOptions { slot: Some(Arc::clone(slot)), ..form.options()? };
    let dry_run = options.mode.dry_run;
    let import = app.transfer.prepare_import(caller, Input::Bytes(file), options).await?;
    let mut refusals = Vec::new();
    let mut keyed = Vec::new();
    let mut table = Ok(KEY_TABLE_HEADER.to_vec());
    let observe = |event: ImportEvent<'_>| match event {
        ImportEvent::Keyed { url, short_url } if wants_table => {
            if let Ok(rows) = &mut table
                && let Err(error) = add_row(rows, url, short_url)
            {
                table = Err(error);
            }
        }
        ImportEvent::Keyed { url, short_url } if keyed.len() < SHOWN && !dry_run => {
            keyed.push((url.to_owned(), short_url.to_owned()));
        }
        ImportEvent::Refused { line, reason } if refusals.len() < SHOWN => {
            refusals.push((line, reason.to_string()));
        }
        _ => {}
    };
    let report = import.run(observe).await?;
    if wants_table {
        return table.map(Step::Table);
    }
    Ok(Step::Page(Box::new(Outcome { report, is_done: !dry_run, refusals, keyed })))
}

fn add_row(table: &mut Vec<u8>, url: &str, short_url: &str) -> Result<()> {
    if table.len() > MAX_TABLE_BYTES {
        let detail = format!(
            "This table would be over {} MiB. Export your links to get their keys.",
            MAX_TABLE_BYTES >> 20
        );
        return Err(Error::new(Code::TooLarge, detail));
    }
    table.extend(key_table_row(url, short_url)?);
    Ok(())
}

impl ImportForm {
    fn options(&self) -> Result<ImportOptions> {
        let destinations = self.domains.split([',', ' ']).filter(|part| !part.is_empty());
        let zone = given(&self.time_zone).map(parse_zone).transpose();
        Ok(ImportOptions {
            owner: None,
            slot: None,
            mode: ImportMode { dry_run: self.action != ImportAction::Import, is_command: false },
            destinations: destinations.map(str::parse).collect::<Result<_>>()?,
            date_order: given(&self.date_order).map(str::parse).transpose()?,
            zone: zone.map_err(|error| error.at("time_zone"))?,
            encoding: given(&self.encoding).map(parse_encoding).transpose()?,
        })
    }
}

fn given(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

fn render(user: &PageUser, form: FormState, outcome: Option<Outcome>) -> Result<HttpResponse> {
    let page = ImportPage { frame: Frame::new(user, "import"), form, outcome };
    reply::form_page(&page, page.form.error.as_ref())
}
