//! Earlier imports: their list, and the page on which one is undone.

use std::time::Duration;

use actix_web::web::{Data, Path};
use actix_web::{HttpResponse, get, post};
use askama::Template;
use serde::Deserialize;
use tokio::time::Instant;

use crate::access::Actor;
use crate::app::App;
use crate::error::Result;
use crate::model::import::{ImportId, ImportRecord, ImportState};
use crate::model::owner::OwnerNames;
use crate::web::extract::form::Form;
use crate::web::extract::session::PageUser;
use crate::web::pages::frame::Frame;
use crate::web::reply;

const PAGE_SIZE: u16 = 20;
/// Well within what a proxy waits for an answer. The page then offers to go on.
const UNDO_TIME: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct History {
    pub records: Vec<ImportRecord>,
    /// Where the next page starts.
    pub older: Option<ImportId>,
    pub names: Importers,
}

impl History {
    pub async fn load(app: &App, actor: &Actor, before: Option<ImportId>) -> Result<Self> {
        let mut records = app.links.imports(actor, before, PAGE_SIZE + 1).await?;
        let has_older = records.len() > usize::from(PAGE_SIZE);
        records.truncate(PAGE_SIZE.into());
        let older = records.last().filter(|_| has_older).map(|last| last.id);
        let names = Importers::load(app, actor, &records).await?;
        Ok(Self { records, older, names })
    }
}

#[derive(Default)]
pub struct Importers(OwnerNames);

impl Importers {
    async fn load(app: &App, actor: &Actor, records: &[ImportRecord]) -> Result<Self> {
        let ids: Vec<_> =
            records.iter().flat_map(|record| [record.user.into(), record.owner]).collect();
        app.teams.names(actor, ids).await.map(Self)
    }

    /// Who ran the import, and for whom. It follows the word "by".
    pub fn of(&self, record: &ImportRecord) -> String {
        let user = self.0.user(record.user.into()).unwrap_or("the command line");
        match self.0.get(record.owner).filter(|owner| owner.id != record.user.into()) {
            Some(owner) => format!("{user}, for {owner}"),
            None => user.into(),
        }
    }
}

#[derive(Template)]
#[template(path = "transfer/undo.html")]
struct UndoPage {
    frame: Frame,
    record: ImportRecord,
    names: Importers,
    may_undo: bool,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum RecordAction {
    Undo,
}

#[get("/imports/{id}")]
pub async fn show_record(
    user: PageUser,
    app: Data<App>,
    id: Path<ImportId>,
) -> Result<HttpResponse> {
    let record = app.links.import_record(user.actor(), *id).await?;
    let names = Importers::load(&app, user.actor(), std::slice::from_ref(&record)).await?;
    let may_undo = user.actor().require_undoable(&record).is_ok();
    reply::page(&UndoPage { frame: Frame::new(&user, "import"), record, names, may_undo })
}

#[post("/imports/{id}")]
pub async fn undo_import(
    user: PageUser,
    app: Data<App>,
    id: Path<ImportId>,
    _: Form<RecordAction>,
) -> Result<HttpResponse> {
    let undo = app.links.begin_undo(user.actor(), *id, false).await?;
    undo.run_until(Instant::now() + UNDO_TIME).await?;
    Ok(user.go_to(&format!("/-/imports/{id}")))
}
