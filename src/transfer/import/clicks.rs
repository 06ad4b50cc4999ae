//! Checking the clicks that a file brings.
//!
//! What is stored keeps the rules of `model::clicks`, and no sum of it can overflow.

use compact_str::CompactString;
use jiff::{SignedDuration, Timestamp};

use crate::error::{Error, Result, quoted};
use crate::model::clicks::combination::{Combination, Combinations, NAMES, QuarterClicks};
use crate::model::clicks::counts::Counts;
use crate::model::clicks::{ByDimension, Dimension, QUARTER_SECONDS, UNKNOWN};
use crate::model::link::{Totals, key};
use crate::transfer::archive::{ClickRecord, CombinationsRecord, LinkRecord};

/// For one link. Ninety million links with this many still add up within 63 bits.
const MAX_CLICKS: i64 = 100_000_000_000;
/// The start of 2000. An earlier click is a mistake, and would stretch every chart of all time.
const EARLIEST: i64 = 946_684_800;
/// A host name's limit, and the longest of the names.
const MAX_NAME_BYTES: usize = 255;

/// A link's totals, and its clicks by quarter hour.
pub fn totals_and_history(record: LinkRecord) -> Result<(Totals, Vec<(i64, QuarterClicks)>)> {
    let quarters =
        record.click_history.into_iter().map(check_quarter).collect::<Result<Vec<_>>>()?;
    let sum = |part: fn(&Counts) -> i64| {
        quarters.iter().fold(0i64, |sum, (_, clicks)| sum.saturating_add(part(&clicks.counts)))
    };
    let dated_clicks = sum(|counts| counts.clicks);
    let dated_bots = sum(|counts| counts.bots);
    let clicks = total(record.clicks, dated_clicks, "clicks")?;
    let bots = total(record.bots, dated_bots, "bots")?;
    let uses = record.uses.or(record.max_clicks.map(|_| clicks));
    let uses = total(uses, 0, "uses")?;
    Ok((Totals { clicks, bots, imported: clicks - dated_clicks, uses }, quarters))
}

fn total(stated: Option<i64>, dated: i64, field: &'static str) -> Result<i64> {
    let total = checked_total(stated.unwrap_or(dated), field)?;
    if total < dated {
        let detail = format!("The link has {total} {field}, but its click history has {dated}.");
        return Err(Error::invalid(field, detail));
    }
    Ok(total)
}

pub fn checked_total(total: i64, field: &'static str) -> Result<i64> {
    if !(0..=MAX_CLICKS).contains(&total) {
        let detail = format!("A link has from 0 to {MAX_CLICKS} {field}, not {total}.");
        return Err(Error::invalid(field, detail));
    }
    Ok(total)
}

fn check_quarter(record: ClickRecord) -> Result<(i64, QuarterClicks)> {
    let ClickRecord {
        at,
        clicks,
        bots,
        referrers,
        countries,
        browsers,
        systems,
        devices,
        combinations,
    } = record;
    let refuse =
        |fault: &str| Err(Error::invalid("click_history", format!("The clicks at {at} {fault}.")));
    if at.as_second() < EARLIEST
        || at.duration_since(Timestamp::now()) > SignedDuration::from_hours(24)
    {
        return refuse("are before 2000 or in the future");
    }
    let mut breakdowns = ByDimension::default();
    for (dimension, mut breakdown) in [
        (Dimension::Referrer, referrers),
        (Dimension::Country, countries),
        (Dimension::Browser, browsers),
        (Dimension::System, systems),
        (Dimension::Device, devices),
    ] {
        let is_unfit = |name: &str| {
            !(1..=MAX_NAME_BYTES).contains(&name.len()) || name.contains(char::is_control)
        };
        if let Some(name) = breakdown.keys().find(|name| is_unfit(name)) {
            return refuse(&format!("have {}, which cannot be a name", quoted(name)));
        }
        if breakdown.is_empty() && clicks > 0 {
            breakdown.insert(UNKNOWN.into(), clicks);
        }
        breakdowns[dimension] = breakdown;
    }
    let counts = Counts { clicks, bots, breakdowns, ..Counts::default() };
    if !counts.adds_up() {
        return refuse("are negative, or have a breakdown that does not add up to them");
    }
    let combinations =
        match combinations.map(|record| check_combinations(record, clicks)).transpose() {
            Ok(combinations) => combinations.unwrap_or_default(),
            Err(fault) => return refuse(&fault),
        };
    Ok((at.as_second() / QUARTER_SECONDS, QuarterClicks { counts, combinations }))
}

/// The combinations of a quarter hour that has `clicks`, or what is wrong with them.
fn check_combinations(record: CombinationsRecord, clicks: i64) -> Result<Combinations, String> {
    let is_unfit =
        |name: &&CompactString| name.len() > key::MAX_BYTES || name.contains(char::is_control);
    if let Some(name) = record.names.iter().find(is_unfit) {
        return Err(format!("have {}, which cannot be a name", quoted(name)));
    }
    let mut combinations = Combinations::default();
    let mut left = clicks;
    for [positions @ .., count] in record.clicks {
        if !(1..=left).contains(&count) {
            return Err("have combinations without clicks, or with more than they have".into());
        }
        left -= count;
        let mut names = [""; NAMES];
        for (name, position) in names.iter_mut().zip(positions) {
            let listed = usize::try_from(position).ok().and_then(|place| record.names.get(place));
            *name = listed.ok_or_else(|| {
                format!("have a combination with name {position}, which is not listed")
            })?;
        }
        combinations.push(Combination(names), count);
    }
    Ok(combinations)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn totals(fields: &str) -> Result<Totals> {
        totals_and_history(serde_json::from_str(&format!("{{{fields}}}")).unwrap())
            .map(|(totals, _)| totals)
    }

    #[test]
    fn clicks_without_a_date_count_as_imported() {
        let history = r#""click_history":[{"at":"2025-01-01T00:07:00Z","clicks":3,"bots":1}]"#;
        let expected = Totals { clicks: 10, bots: 1, imported: 7, uses: 10 };
        assert_eq!(totals(&format!(r#""clicks":10,"max_clicks":12,{history}"#)).unwrap(), expected);
        assert_eq!(totals(history).unwrap().imported, 0);
        assert!(totals(&format!(r#""clicks":2,{history}"#)).is_err());
    }

    #[test]
    fn counts_that_would_corrupt_a_report_are_refused() {
        for (quarter, cause) in [
            (r#""clicks":2,"countries":{"NP":1}"#, "add up"),
            (r#""clicks":-1"#, "negative"),
            (r#""clicks":1,"referrers":{"a\u0000":1}"#, "cannot be a name"),
            (r#""clicks":9007199254740991"#, "from 0 to"),
            (
                r#""clicks":1,"combinations":{"names":[""],"clicks":[[0,0,0,0,0,0,0,2]]}"#,
                "with more",
            ),
            (
                r#""clicks":1,"combinations":{"names":[""],"clicks":[[0,1,0,0,0,0,0,1]]}"#,
                "not listed",
            ),
            (r#""clicks":1,"combinations":{"names":["\n"],"clicks":[]}"#, "cannot be a name"),
        ] {
            let history = format!(r#""click_history":[{{"at":"2025-01-01T00:00:00Z",{quarter}}}]"#);
            let error = totals(&history).unwrap_err();
            assert!(error.detail.contains(cause), "{quarter}: {error}");
        }
    }
}
