//! `snowlink id`.

use clap::{Subcommand, value_parser};

use super::output::print;
use crate::access::Actor;
use crate::app::{App, Fatal};
use crate::caller::Caller;
use crate::error::quoted;
use crate::ids::Layout;
use crate::links::read::LinkRef;
use crate::model::id::{GeneratedId, Scheme, SegmentTag};

#[derive(Subcommand)]
pub enum IdCommand {
    /// Show the time, worker and sequence in a Snowflake key
    Decode {
        /// A key, or a whole short URL
        key: String,
    },
    /// Make or change a tag of the segment scheme. Short links use the tag "links"
    Tag {
        tag: String,
        /// IDs that a node takes at a time [default for a new tag: 100000]
        #[arg(long, value_parser = value_parser!(i64).range(1..=1_000_000_000))]
        step: Option<i64>,
        /// What the tag is for
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
    },
}

impl IdCommand {
    pub async fn run(self, app: &App) -> Result<(), Fatal> {
        match self {
            Self::Decode { key } => decode(app, &key).await,
            Self::Tag { tag, step, description } => {
                let changed =
                    app.ids.set_segment(&Actor::OPERATOR, &tag, step, description.as_deref());
                let SegmentTag { tag, max_id, step, description } = changed.await?;
                print(format!(
                    "tag: {tag}\nstep: {step}\nmax_id: {max_id}\ndescription: {description}"
                ))
            }
        }
    }
}

/// A key may be scrambled under settings that have changed since, so the ID comes from its row.
async fn decode(app: &App, text: &str) -> Result<(), Fatal> {
    let mut caller = Caller::operator(app.settings.base());
    let url = url::Url::parse(text).ok().filter(url::Url::has_host);
    let key = url.as_ref().and_then(|url| caller.base.strip(url.path())).unwrap_or(text);
    if let Some(url) = &url {
        caller.host = url.authority().into();
    }
    let link = match app.links.get(&caller, LinkRef::Key { key, domain: None }).await {
        Err(error) if !error.is_outage() => {
            return Err(format!("No link has the key {}.", quoted(key)).into());
        }
        link => link?,
    };
    let Some(GeneratedId { scheme, id }) = link.generated else {
        return Err(format!(
            "{} was chosen or imported, so there is no ID behind it.",
            quoted(key)
        )
        .into());
    };
    print(format!("scheme: {scheme}\nid: {id}"))?;
    let Some(layout) = Layout::of(scheme) else {
        return Ok(());
    };
    let parts = layout.split(id);
    print(format!("time: {}\nworker: {}\nsequence: {}", parts.time, parts.worker, parts.sequence))?;
    if scheme == Scheme::Snowflake64 {
        print(format!("datacenter: {}\nserver: {}", parts.worker / 32, parts.worker % 32))?;
    }
    Ok(())
}
