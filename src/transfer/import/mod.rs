//! Importing a file: judged as a whole first, then stored in batches.
//!
//! Nothing is overwritten, and each link is one atomic insert that a later run recognises. So an
//! import may be stopped anywhere and run again. A dry run makes the same decisions, and writes
//! nothing at all.

mod batch;
mod clicks;
mod draft;
mod lookalikes;
mod pace;
mod places;
mod report;
mod run;
mod server;
mod survey;

use encoding_rs::Encoding;
use jiff::tz::TimeZone;

use self::batch::Batch;
use self::draft::Drafter;
use self::pace::Pace;
pub use self::places::Destination;
use self::places::Places;
pub use self::report::{Event, Report};
use self::run::Run;
use self::server::Server;
use self::survey::Survey;
use super::read::{Calendar, DateOrder, Input, Reader};
use crate::error::{Error, Result};
use crate::link::user::{Actor, UserId};
use crate::shortener::{Caller, Shortener};

#[derive(Clone, Default)]
pub struct Options {
    /// For links whose file names no owner. Anyone but the operator imports for themselves.
    pub owner: Option<UserId>,
    pub dry_run: bool,
    pub destinations: Vec<Destination>,
    pub date_order: Option<DateOrder>,
    /// For times without a zone; UTC if absent.
    pub zone: Option<TimeZone>,
    pub encoding: Option<&'static Encoding>,
}

pub struct Import<'a> {
    shortener: &'a Shortener,
    caller: &'a Caller,
    input: Input,
    options: Options,
    survey: Survey,
    places: Places,
}

impl<'a> Import<'a> {
    /// Reads the whole file once, and refuses it if it leaves a question open.
    pub async fn prepare(
        shortener: &'a Shortener,
        caller: &'a Caller,
        input: Input,
        mut options: Options,
    ) -> Result<Self> {
        caller.actor.require_login()?;
        let is_operator = caller.actor == Actor::OPERATOR;
        if !is_operator {
            options.owner = Some(caller.actor.id);
        }
        let (file, encoding) = (input.clone(), options.encoding);
        let dates = Calendar::new(options.date_order, options.zone.clone());
        let survey = move || Survey::of(Reader::open(&file, encoding, dates)?, is_operator);
        let survey = tokio::task::spawn_blocking(survey).await.map_err(Error::internal)??;
        let places = Places::plan(&shortener.site(), caller, &survey, &options.destinations)?;
        Ok(Self { shortener, caller, input, options, survey, places })
    }

    pub fn rows(&self) -> u64 {
        self.survey.rows
    }

    /// Tells `observe` of each row. An error means that the import stopped part-way.
    pub async fn run(mut self, observe: impl FnMut(Event<'_>)) -> Result<Report> {
        let (shortener, caller, dry_run) = (self.shortener, self.caller, self.options.dry_run);
        let mut report = Report::new(&self.survey, dry_run);
        let mut server = Server::open(shortener, caller, dry_run).await?;
        let refusals = server.restore(&mut self.survey.server, &mut report).await?;
        self.places.settle(&mut server, &mut report).await?;

        let survey = &self.survey;
        let mut run = Run {
            drafter: Drafter {
                shortener,
                caller,
                places: &self.places,
                server: &server,
                owner: self.options.owner,
                source: survey.source,
                is_trusted: survey.is_trusted,
            },
            batch: Batch::new(shortener, caller, dry_run, survey.rows),
            pace: Pace::new(&shortener.store, caller.actor),
            report,
            observe,
        };
        refusals.into_iter().for_each(|(line, reason)| run.batch.push(line, Err(reason)));
        // Keys are generated last, so that none takes the place of one further down the file.
        for (keyless, rows) in [(false, survey.rows - survey.keyless), (true, survey.keyless)] {
            if rows > 0 {
                let (input, encoding) = (self.input.clone(), self.options.encoding);
                let dates = survey.dates.clone();
                run.pass(move || Reader::open(&input, encoding, dates), keyless).await?;
            }
        }
        if let Some(line) = survey.cut_short_at {
            let detail = "The export lacks its last line, so it was cut short. Export it again.";
            run.batch.push(line, Err(Error::invalid("file", detail)));
        }
        run.settle().await?;
        if caller.actor == Actor::OPERATOR && !dry_run {
            // A server does this by itself. If it fails here, searches are slower until it has.
            while run.pace.write(shortener.store.index_words()).await.unwrap_or(false) {}
        }
        Ok(run.report)
    }
}
