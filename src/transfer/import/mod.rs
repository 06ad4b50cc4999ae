//! Importing a file: judged as a whole first, then stored in batches.
//!
//! Nothing is overwritten, and each link is one atomic insert that a later run recognises. So an
//! import may be stopped anywhere and run again. A dry run makes the same decisions, and writes
//! nothing at all.

mod clicks;
pub mod domains;
mod draft;
mod entries;
mod owners;
mod repeated_clicks;
pub mod report;
mod run;
pub mod sample;
mod server;
mod survey;
mod tag_spellings;
mod unfit_rules;
mod warnings;

use std::sync::Arc;

use encoding_rs::Encoding;
use jiff::tz::TimeZone;

use self::domains::{DomainMap, HostDestination};
use self::draft::Drafter;
use self::entries::{Entries, Pass};
use self::repeated_clicks::RepeatedClicks;
use self::report::{ImportEvent, ImportReport};
use self::run::Run;
use self::server::ServerImport;
use self::survey::Survey;
use self::tag_spellings::TagSpellings;
use super::Transfer;
use super::read::columns::Column;
use super::read::mapping_choices::MappingChoices;
use super::read::{DateOrder, DateParser, Document, Input};
use crate::access::Permission;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::limits::lane::Slot;
use crate::links::import::{ImportMode, ImportedFile};
use crate::model::import::Position;
use crate::model::owner::OwnerId;
use crate::model::text;

const FILE_NAME_CHARS: usize = 200;

#[derive(Clone, Default)]
pub struct ImportOptions {
    /// For the import's record.
    pub file_name: String,
    /// For links whose file names no owner. Anyone but the operator imports those for themselves.
    pub owner: Option<OwnerId>,
    pub mode: ImportMode,
    /// Leave out the users, domains and settings of an export.
    pub links_only: bool,
    pub choices: MappingChoices,
    pub destinations: Vec<HostDestination>,
    pub date_order: Option<DateOrder>,
    /// For times without a zone; UTC if absent.
    pub zone: Option<TimeZone>,
    pub encoding: Option<&'static Encoding>,
    /// An upload's slot. It stays taken while the file is read, even if the caller has gone.
    pub slot: Option<Arc<Slot>>,
}

/// A file that has been read once. It may still leave a question open.
pub struct SurveyedFile<'a> {
    transfer: &'a Transfer,
    caller: &'a Caller,
    document: Arc<Document>,
    options: ImportOptions,
    survey: Survey,
}

pub struct Import<'a> {
    file: SurveyedFile<'a>,
    dates: DateParser,
    domain_map: DomainMap,
    server: ServerImport<'a>,
}

impl Transfer {
    pub async fn survey<'a>(
        &'a self,
        caller: &'a Caller,
        input: Input,
        options: ImportOptions,
    ) -> Result<SurveyedFile<'a>> {
        caller.actor.require_may_import()?;
        let is_operator = caller.actor.may(Permission::MoveServer);
        let read = move || {
            let document = Document::open(input, options.encoding, options.choices.clone())?;
            let dates = DateParser::new(options.date_order, options.zone.clone());
            let survey = Survey::of(&document, dates, is_operator, options.links_only)?;
            Ok::<_, Error>((document, survey, options))
        };
        let (document, survey, options) =
            tokio::task::spawn_blocking(read).await.map_err(Error::internal)??;
        Ok(SurveyedFile { transfer: self, caller, document: document.into(), options, survey })
    }
}

impl<'a> SurveyedFile<'a> {
    /// Empty for our own JSON Lines.
    pub fn columns(&self) -> &[Column] {
        &self.survey.findings.columns
    }

    /// Refuses a file that leaves a question open. Nothing is written yet.
    pub async fn prepare(mut self) -> Result<Import<'a>> {
        let Self { transfer, caller, ref options, ref mut survey, .. } = self;
        if let Some(question) = survey.findings.question.take() {
            return Err(question);
        }
        let dates = survey.findings.dates.clone().settled()?;
        let domain_map =
            DomainMap::plan(&transfer.site.current(), caller, survey, &options.destinations)?;
        let server = ServerImport::open(transfer, &caller.actor, options.mode.dry_run).await?;
        Ok(Import { file: self, dates, domain_map, server })
    }
}

impl Import<'_> {
    pub fn rows(&self) -> u64 {
        self.file.survey.rows
    }

    /// Who gets to administer this server through the file, as a sentence.
    pub fn new_admins(&self) -> Option<String> {
        self.server.owners.new_admins(&self.file.survey.server_lines)
    }

    /// Tells `observe` of each row. An error means that the import stopped part-way.
    pub async fn run(self, observe: impl FnMut(ImportEvent<'_>)) -> Result<ImportReport> {
        let Self { file, dates, mut domain_map, mut server } = self;
        let SurveyedFile { transfer, caller, document, options, mut survey } = file;
        let mut report = ImportReport::new(&survey, options.mode.dry_run);
        if let Some(owner) = caller.actor.focus() {
            report.note(format!("All links go to {owner}."));
        }
        let refusals = server.restore(&mut survey.server_lines, &mut report).await?;
        domain_map.resolve(&mut server, &mut report).await?;

        let drafter = Drafter {
            links: &transfer.links,
            caller,
            domain_map: &domain_map,
            server: &server,
            owner: options.owner,
            source: survey.findings.source,
            is_trusted: survey.is_trusted,
        };
        let entries = |pass| Entries::read(&document, dates.clone(), pass, options.slot.clone());
        let mut repeated_clicks = RepeatedClicks::default();
        if survey.may_repeat_clicks() {
            repeated_clicks = RepeatedClicks::find(entries(Pass::Keyless), &drafter).await?;
        }
        let file = ImportedFile {
            name: &text::brief(&options.file_name, FILE_NAME_CHARS),
            rows: survey.rows,
            is_restore: survey.is_trusted,
        };
        let tags = TagSpellings::new(transfer.links.tags(&caller.actor).await?);
        let importer = transfer.links.importer(&caller.actor, options.mode, file).await?;
        report.id = importer.id;
        let mut run =
            Run { drafter, importer, repeated_clicks, tags, site: &transfer.site, report, observe };
        for (position, reason) in refusals {
            run.importer.push(position, Err(reason));
        }
        // Keys are generated last, so that none takes the place of one further down the file.
        run.pass(entries(Pass::Keyed)).await?;
        if survey.keyless > 0 {
            run.pass(entries(Pass::Keyless)).await?;
        }
        if let Some(line) = survey.cut_short_at {
            let detail = "The export lacks its last line, so it was cut short. Export it again.";
            run.importer.push(Position::line(line), Err(Error::invalid("file", detail)));
        }
        run.finish().await
    }
}
