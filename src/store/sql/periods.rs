//! Which stored rows cover a range of time: whole UTC days from their rows, and the ends of the range
//! from quarter-hour rows.

use std::ops::Range;

use foldhash::HashMap;

use super::prelude::*;
use super::raw;
use crate::model::clicks::{QUARTERS_A_DAY, day_start};

const SUBJECTS_A_QUERY: usize = 200;

/// Conditions for the rows of `subjects`, a few at a time.
pub fn subject_conditions(subjects: &[i64]) -> Vec<String> {
    subjects
        .chunks(SUBJECTS_A_QUERY)
        .map(|some| format!("subject IN ({})", raw::list(some)))
        .collect()
}

/// Selects `columns` from those counts that meet `condition` and together cover `quarters` once.
pub fn select_counts(columns: &str, condition: &str, quarters: &Range<i64>) -> String {
    let first = day_start(quarters.start + QUARTERS_A_DAY - 1).min(quarters.end);
    let last = day_start(quarters.end).max(first);
    let runs = [(1, quarters.start..first), (QUARTERS_A_DAY, first..last), (1, last..quarters.end)];
    let select = |(span, Range { start, end })| {
        format!(
            "SELECT {columns} FROM click_counts
             WHERE {condition} AND span = {span} AND start >= {start} AND start < {end}"
        )
    };
    let filled = runs.into_iter().filter(|(span, run)| *span > 1 || !run.is_empty());
    filled.map(select).collect::<Vec<_>>().join(" UNION ALL ")
}

/// The condition for the days that `quarters` covers, in whole or in part.
pub fn days_in(quarters: &Range<i64>) -> String {
    format!("start >= {} AND start < {}", day_start(quarters.start), quarters.end)
}

/// A query for the merged clicks of each subject that meets `condition`.
pub fn select_sums(condition: &str, quarters: &Range<i64>) -> String {
    let rows = select_counts("subject, clicks", condition, quarters);
    format!(
        "SELECT subject AS id, CAST(sum(clicks) AS BIGINT) AS n FROM ({rows}) runs GROUP BY subject"
    )
}

/// The merged clicks of each of `subjects` that has any.
pub async fn merged_clicks(
    conn: &mut Conn,
    subjects: &[i64],
    quarters: &Range<i64>,
) -> StoreResult<HashMap<i64, i64>> {
    let mut sums = HashMap::default();
    for subjects in subject_conditions(subjects) {
        sums.extend(raw::pairs(conn, select_sums(&subjects, quarters)).await?);
    }
    Ok(sums)
}
