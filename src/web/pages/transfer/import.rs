//! Importing by upload: a preview, which is a dry run, and then the import itself.
//!
//! Each page carries the file back in its form. So no node keeps anything between the steps, and
//! any node can take the next one.

use std::sync::Arc;

use actix_web::web::{Data, Payload};
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;

use super::history::History;
use super::import_form::{self, ColumnMenu, ImportAction, ImportForm, OPTIONS};
use super::upload::{self, MAX_MIB};
use crate::app::App;
use crate::caller::Caller;
use crate::error::{Code, Error, Result};
use crate::limits::lane::Slot;
use crate::model::import::{ImportId, ImportState, Position};
use crate::model::link::draft::LinkDraft;
use crate::model::link::key::Key;
use crate::transfer::csv_output::{KEY_TABLE_HEADER, key_table_row};
use crate::transfer::import::report::{ImportEvent, ImportReport};
use crate::transfer::import::{Import, ImportOptions};
use crate::transfer::read::columns::Column;
use crate::transfer::read::{Input, sources};
use crate::web::extract::focus;
use crate::web::extract::form_state::FormState;
use crate::web::extract::notice::Notice;
use crate::web::extract::query::QueryString;
use crate::web::extract::session::PageUser;
use crate::web::pages::forms::once::{self, ShortAnswer};
use crate::web::pages::frame::Frame;
use crate::web::reply;

const MAX_TABLE_BYTES: usize = 24 << 20;
/// Refused rows and generated keys listed on a page.
const SHOWN: usize = 200;

#[derive(Template)]
#[template(path = "transfer/import.html")]
struct ImportPage {
    frame: Frame,
    /// Has `carried` and `name` once there is a file to go on with.
    form: FormState,
    menus: Vec<ColumnMenu>,
    outcome: Option<Outcome>,
    /// In place of the import that was asked for.
    is_previewed_again: bool,
    history: History,
}

struct Outcome {
    report: ImportReport,
    refusals: Vec<(Position, String)>,
    /// Long and short URLs.
    keyed: Vec<(String, String)>,
}

impl ImportPage {
    fn new(user: &PageUser, form: FormState) -> Self {
        let frame = Frame::new(user, "import");
        Self {
            frame,
            form,
            menus: Vec::new(),
            outcome: None,
            is_previewed_again: false,
            history: History::default(),
        }
    }

    fn reply(&self) -> Result<HttpResponse> {
        reply::form_page(self, self.form.error.as_ref())
    }

    fn has_options(&self) -> bool {
        OPTIONS.iter().any(|name| self.form.has(name) || self.form.error_at(name).is_some())
    }

    fn is_done(&self) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| outcome.report.id.is_some())
    }

    fn aliases(&self, link: &LinkDraft) -> String {
        link.aliases().map(Key::as_str).collect::<Vec<_>>().join(", ")
    }
}

#[derive(Deserialize)]
struct ImportQuery {
    /// Present when the form carries its file back.
    carried: Option<String>,
    /// Where the list of earlier imports starts.
    before: Option<ImportId>,
}

#[get("/import")]
pub async fn show_import(
    user: PageUser,
    app: Data<App>,
    QueryString(query): QueryString<ImportQuery>,
) -> Result<HttpResponse> {
    let history = History::load(&app, user.actor(), query.before).await?;
    ImportPage { history, ..ImportPage::new(&user, FormState::default()) }.reply()
}

#[post("/import")]
pub async fn submit_import(
    user: PageUser,
    app: Data<App>,
    QueryString(query): QueryString<ImportQuery>,
    payload: Payload,
) -> Result<HttpResponse> {
    user.actor().require_may_import()?;
    let received = upload::receive(&user.request, query.carried.is_some(), payload).await;
    // The slot is taken after the upload, so that a sender who stalls does not hold it.
    let slot = Arc::new(app.transfer.upload_slot().await?);
    let (form, file) = match received.and_then(|(form, upload)| upload::with_file(form, upload)) {
        Ok(received) => received,
        Err(error) => return ImportPage::new(&user, FormState::default().retry(error)?).reply(),
    };
    // The login has changed since the page was opened.
    if form.error.is_some() {
        return ImportPage::new(&user, form).reply();
    }
    let is_previewed_again = import_form::differs_from_preview(&form);
    let form = if is_previewed_again { form.with("action", "preview") } else { form };
    let fingerprint =
        once::fingerprint(&user.request, &form).filter(|_| import_form::is_import(&form));
    let sender = user.actor().id();
    let root = user.caller.base.path.clone();
    let page = focus::address("/-/import", user.actor().focus());
    let work = Box::pin(answer(app.clone(), user, form, file, slot, is_previewed_again));
    match once::run(app, fingerprint, sender, work).await? {
        Some(response) => Ok(response),
        None => Notice::warning("That import was sent before, so it was not run again.")
            .attach(&root, reply::see_other(&root, &page)),
    }
}

async fn answer(
    app: Data<App>,
    user: PageUser,
    form: FormState,
    file: Arc<[u8]>,
    slot: Arc<Slot>,
    is_previewed_again: bool,
) -> Result<HttpResponse> {
    let mut columns = Vec::new();
    let (form, outcome) = match step(&app, &user.caller, &form, file, &slot, &mut columns).await {
        Ok(Step::Page(outcome)) => (form, Some(*outcome)),
        Ok(Step::Table(table)) => {
            return Ok(reply::download("short-urls.csv", "text/csv; charset=utf-8").body(table));
        }
        Err(error) => (with_error(form, error)?, None),
    };
    let menus = import_form::menus(columns, &form);
    let short = outcome.as_ref().and_then(|Outcome { report, .. }| {
        let notice = Notice::done(report.summary());
        user.go_with(&format!("/-/imports/{}", report.id?), &notice).ok()
    });
    let page = ImportPage { menus, outcome, is_previewed_again, ..ImportPage::new(&user, form) };
    let mut response = page.reply()?;
    if let Some(short) = short {
        response.extensions_mut().insert(ShortAnswer(short.drop_body()));
    }
    Ok(response)
}

fn with_error(form: FormState, error: Error) -> Result<FormState> {
    let with_detail = |detail: String| error.clone().saying(detail);
    if error.is_at("file") {
        return Ok(form.with("carried", "").failed(error));
    }
    if error.is_outage() {
        let detail = format!("{error} Some links may be in already; none is added twice.");
        return Ok(form.failed(with_detail(detail)));
    }
    // An example is of no use for a field that is a menu.
    let is_at_menu = error.is_at("date_order") || error.is_at("columns");
    match &error.example {
        Some(example) if !is_at_menu => {
            form.retry(with_detail(format!("{error} For example: {example}")))
        }
        _ => form.retry(error),
    }
}

enum Step {
    Page(Box<Outcome>),
    Table(Vec<u8>),
}

/// Fills in `columns` as soon as they are known, so that the page has them beside any question.
async fn step(
    app: &App,
    caller: &Caller,
    form: &FormState,
    file: Arc<[u8]>,
    slot: &Arc<Slot>,
    columns: &mut Vec<Column>,
) -> Result<Step> {
    let typed: ImportForm = form.to_typed()?;
    let action = typed.action;
    let options = ImportOptions { slot: Some(Arc::clone(slot)), ..typed.options(form)? };
    let file = app.transfer.survey(caller, Input::Upload(file), options).await?;
    *columns = file.columns().to_vec();
    let import = file.prepare().await?;
    if action == ImportAction::Table {
        return key_table(import).await.map(Step::Table);
    }
    let mut refusals = Vec::new();
    let mut keyed = Vec::new();
    let observe = |event: ImportEvent<'_>| match event {
        ImportEvent::Keyed { url, short_url }
            if keyed.len() < SHOWN && action == ImportAction::Import =>
        {
            keyed.push((url.to_owned(), short_url.to_owned()));
        }
        ImportEvent::Refused { position, reason } if refusals.len() < SHOWN => {
            refusals.push((position, reason.to_string()));
        }
        _ => {}
    };
    let report = import.run(observe).await?;
    Ok(Step::Page(Box::new(Outcome { report, refusals, keyed })))
}

async fn key_table(dry_run: Import<'_>) -> Result<Vec<u8>> {
    let mut table = Ok(KEY_TABLE_HEADER.to_vec());
    let observe = |event: ImportEvent<'_>| {
        if let (ImportEvent::Keyed { url, short_url }, Ok(rows)) = (event, &mut table)
            && let Err(error) = add_row(rows, url, short_url)
        {
            table = Err(error);
        }
    };
    dry_run.run(observe).await?;
    table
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
