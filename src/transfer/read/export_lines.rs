//! Our own JSON Lines export. Its lines are records already, so it has no columns.

use serde::Deserialize;

use super::collector::Collector;
use super::input::unreadable;
use super::json::brief_cause;
use super::limits::Limits;
use super::lines::{Lines, TextLine};
use super::text::TextFile;
use crate::error::Result;
use crate::model::import::Position;
use crate::transfer::archive::{FIRST_VERSION, Line, VERSION};

pub fn opens_export(first: &TextLine) -> bool {
    matches!(serde_json::from_str(&first.text), Ok(Line::Snowlink { .. }))
}

/// A part that was cut from an export lacks the first line, and may start in the middle of another.
pub fn is_part_of_export(head: &[TextLine]) -> bool {
    let is_exported = |line: &TextLine| {
        let is_long_link = line.is_cut && line.text.starts_with(r#"{"type":"link","#);
        is_long_link || serde_json::from_str::<Line>(&line.text).is_ok()
    };
    // In a JSON array, the first line ends with a bracket or a comma.
    let ends_object = |line: &TextLine| line.is_cut || line.text.trim_end().ends_with('}');
    head.first().is_some_and(ends_object) && head.iter().any(is_exported)
}

pub fn read(file: &TextFile, collector: &mut Collector<'_>) -> Result<()> {
    let limits = file.input.limits();
    let mut lines = Lines::open(file, limits.export_line_bytes)?;
    while let Some(line) = lines.read_filled()? {
        let record = record(&line, limits);
        if let Ok(Line::Snowlink { version, .. }) = record
            && !(FIRST_VERSION..=VERSION).contains(&version)
        {
            return Err(unreadable(format!(
                "This export is in format {version}, and this Snowlink reads up to {VERSION}. \
                 Import it with the release that wrote it, or a later one."
            )));
        }
        collector.exported(Position::line(line.number), record, line.text.len())?;
    }
    Ok(())
}

fn record(line: &TextLine, limits: &Limits) -> Result<Line> {
    let Limits { export_line_bytes, quarters_of_a_link, advice, .. } = *limits;
    if line.is_cut {
        let mib = export_line_bytes >> 20;
        return Err(unreadable(format!("This line is over {mib} MiB long.{advice}")));
    }
    match parse(&line.text) {
        Ok(Line::Link(link)) if link.click_history.len() > quarters_of_a_link => {
            Err(unreadable(format!(
                "In an upload a link has {quarters_of_a_link} entries of click history at most.\
                 {advice}"
            )))
        }
        Ok(record) => Ok(record),
        Err(cause) => {
            Err(unreadable(format!("This line cannot be read: {}.", brief_cause(&cause))))
        }
    }
}

/// To find the tag, serde would hold each number of a line in 32 bytes, and a busy link has millions.
fn parse(text: &str) -> serde_json::Result<Line> {
    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum LinkTag {
        Link,
    }
    #[derive(Deserialize)]
    struct LinkLine {
        #[serde(rename = "type")]
        _tag: LinkTag,
    }
    match serde_json::from_str::<LinkLine>(text) {
        Ok(_) => serde_json::from_str(text).map(Line::Link),
        Err(_) => serde_json::from_str(text),
    }
}
