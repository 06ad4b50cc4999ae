//! Importing a file: judged as a whole first, then stored in batches.
//!
//! Nothing is overwritten, and each link is one atomic insert that a later run recognises. So an
//! import may be stopped anywhere and run again. A dry run makes the same decisions, and writes
//! nothing at all.

mod clicks;
mod draft;
pub mod places;
pub mod report;
mod run;
mod server;
mod survey;

use std::sync::Arc;

use encoding_rs::Encoding;
use jiff::tz::TimeZone;

use self::draft::Drafter;
use self::places::{Destination, Places};
use self::report::{ImportEvent, ImportReport};
use self::run::{Pass, Run};
use self::server::Server;
use self::survey::Survey;
use super::Transfer;
use super::read::{DateOrder, DateParser, Input, Reader};
use crate::access::Permission;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::limits::lane::Slot;
use crate::links::import::ImportMode;
use crate::model::account::UserId;

#[derive(Clone, Default)]
pub struct ImportOptions {
    /// For links whose file names no owner. Anyone but the operator imports for themselves.
    pub owner: Option<UserId>,
    pub mode: ImportMode,
    pub destinations: Vec<Destination>,
    pub date_order: Option<DateOrder>,
    /// For times without a zone; UTC if absent.
    pub zone: Option<TimeZone>,
    pub encoding: Option<&'static Encoding>,
    /// An upload's slot. It stays taken while the file is read, even if the caller has gone.
    pub slot: Option<Arc<Slot>>,
}

pub struct Import<'a> {
    transfer: &'a Transfer,
    caller: &'a Caller,
    input: Input,
    options: ImportOptions,
    survey: Survey,
    places: Places,
}

impl Transfer {
    /// Reads the whole file once, and refuses it if it leaves a question open.
    pub async fn prepare_import<'a>(
        &'a self,
        caller: &'a Caller,
        input: Input,
        options: ImportOptions,
    ) -> Result<Import<'a>> {
        caller.actor.require(Permission::ImportLinks)?;
        let moves_server = caller.actor.may(Permission::MoveServer);
        let file = input.clone();
        let dates = DateParser::new(options.date_order, options.zone.clone());
        let slot = options.slot.clone();
        let survey = move || {
            let _slot = slot;
            Survey::of(Reader::open(&file, options.encoding, dates)?, moves_server)
        };
        let survey = tokio::task::spawn_blocking(survey).await.map_err(Error::internal)??;
        let places = Places::plan(&self.site.current(), caller, &survey, &options.destinations)?;
        Ok(Import { transfer: self, caller, input, options, survey, places })
    }
}

impl Import<'_> {
    pub fn rows(&self) -> u64 {
        self.survey.rows
    }

    /// Tells `observe` of each row. An error means that the import stopped part-way.
    pub async fn run(self, observe: impl FnMut(ImportEvent<'_>)) -> Result<ImportReport> {
        let Self { transfer, caller, input, options, mut survey, mut places } = self;
        let dry_run = options.mode.dry_run;
        let mut report = ImportReport::new(&survey, dry_run);
        let mut server = Server::open(transfer, caller.actor, dry_run).await?;
        let refusals = server.restore(&mut survey.server, &mut report).await?;
        places.settle(&mut server, &mut report).await?;

        let mut run = Run {
            drafter: Drafter {
                links: &transfer.links,
                caller,
                places: &places,
                server: &server,
                owner: options.owner,
                source: survey.source,
                is_trusted: survey.is_trusted,
            },
            importer: transfer.links.importer(
                caller.actor,
                options.mode,
                survey.rows,
                survey.is_trusted,
            )?,
            site: &transfer.site,
            report,
            observe,
        };
        for (line, reason) in refusals {
            run.importer.push(line, Err(reason));
        }
        // Keys are generated last, so that none takes the place of one further down the file.
        let passes = [(Pass::Keyed, survey.rows - survey.keyless), (Pass::Keyless, survey.keyless)];
        for (pass, rows) in passes {
            if rows > 0 {
                let input = input.clone();
                let dates = survey.dates.clone();
                run.pass(pass, move || Reader::open(&input, options.encoding, dates)).await?;
            }
        }
        if let Some(line) = survey.cut_short_at {
            let detail = "The export lacks its last line, so it was cut short. Export it again.";
            run.importer.push(line, Err(Error::invalid("file", detail)));
        }
        run.settle().await?;
        run.importer.finish().await;
        Ok(run.report)
    }
}
