//! Reading clicks: whole UTC days from their rows, the ends of a range from quarter-hour rows,
//! and the backlog on top.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::backlog::each_waiting;
use super::filter::owned_by;
use super::moves::moved_in_backlog;
use super::prelude::*;
use super::raw::{self, Binds};
use crate::access::Scope;
use crate::model::clicks::{
    Cell, ClickReport, Counts, QUARTERS_A_DAY, Subject, VisitorProfile, shard_of,
};
use crate::model::link::{Link, LinkId};
use crate::model::owner::OwnerId;
use crate::store::rows::clicks::{CountsRow, subject_number};
use crate::store::rows::{Number, Pair};

const TOP: usize = 10;
/// How many of the links with most clicks ever are tried for the top of a range.
const FAVOURITES: usize = 500;
/// Subjects in one query.
const SUBJECTS: usize = 200;
/// Names of one breakdown that a report holds while it adds up. Far fewer are shown.
const REPORT_NAMES: usize = 20_000;

/// A selection as the stored rows and the backlog know it.
struct Subjects {
    numbers: Vec<i64>,
    /// Whether `numbers` are links, and not the one rollup of `owners`.
    are_links: bool,
    owners: Scope,
}

impl Subjects {
    async fn of(conn: &mut Conn, selection: Selection) -> StoreResult<Self> {
        Ok(match selection {
            Selection::Link(link) => {
                Self { numbers: vec![link.0], are_links: true, owners: Scope::Everyone }
            }
            Selection::Links { scope, tag: None } => {
                let rollup = match scope {
                    Scope::Everyone => Subject::Everyone,
                    Scope::Owner(owner) => Subject::Owner(owner),
                };
                Self { numbers: vec![subject_number(rollup)], are_links: false, owners: scope }
            }
            Selection::Links { scope, tag: Some(tag) } => {
                let mut binds = Binds::default();
                let tag = binds.text(tag);
                let owned = owned_by(scope);
                let sql =
                    format!("SELECT link_id AS n FROM link_tags WHERE tag = {tag} AND {owned}");
                let ids = binds.load::<Number>(conn, sql).await?.into_iter().map(|id| id.n);
                Self { numbers: ids.collect(), are_links: true, owners: scope }
            }
        })
    }

    /// Shows `see` the unmerged clicks within `quarters`.
    async fn each_waiting(
        &self,
        conn: &mut Conn,
        quarters: &Range<i64>,
        mut see: impl FnMut(&Cell, &VisitorProfile) + Send,
    ) -> StoreResult<()> {
        let links: HashSet<_> = self.numbers.iter().collect();
        let is_of_one_owner = !self.are_links && self.owners != Scope::Everyone;
        let moved =
            if is_of_one_owner { moved_in_backlog(conn).await? } else { HashMap::default() };
        each_waiting(conn, self.are_links.then_some(&self.numbers), |cell, visitor| {
            let is_selected = if self.are_links {
                links.contains(&cell.link.0)
            } else {
                self.owners.covers(*moved.get(&cell.link).unwrap_or(&cell.owner))
            };
            if is_selected && quarters.contains(&cell.quarter) {
                see(cell, visitor);
            }
        })
        .await
    }
}

/// Conditions for the rows of `subjects`, a few at a time.
fn among(subjects: &[i64]) -> Vec<String> {
    subjects.chunks(SUBJECTS).map(|some| format!("subject IN ({})", raw::list(some))).collect()
}

/// Selects `columns` from those rows that meet `condition` and together cover `quarters` once.
fn covering(columns: &str, condition: &str, quarters: &Range<i64>) -> String {
    let floor = |quarter: i64| quarter - quarter.rem_euclid(QUARTERS_A_DAY);
    let first = floor(quarters.start + QUARTERS_A_DAY - 1).min(quarters.end);
    let last = floor(quarters.end).max(first);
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

pub async fn report(
    conn: &mut Conn,
    selection: Selection,
    quarters: Range<i64>,
) -> StoreResult<ClickReport> {
    let selected = Subjects::of(conn, selection).await?;
    let mut report = ClickReport::default();
    for subjects in among(&selected.numbers) {
        let sql = covering("span, start, counts", &subjects, &quarters);
        let add = |row: CountsRow| {
            let mut counts: Counts = serde_json::from_str(&row.counts)?;
            if row.span == 1 {
                counts.quarters.insert(0, counts.clicks);
            }
            for (offset, clicks) in &counts.quarters {
                *report.timeline.entry(row.start + offset).or_default() += clicks;
            }
            report.counts.add(&counts);
            report.counts.fold_rarest(REPORT_NAMES);
            Ok(())
        };
        dialect::each_row(conn, sql, add).await?;
    }
    let add = |cell: &Cell, visitor: &VisitorProfile| {
        report.counts.record(visitor, cell.count);
        report.counts.fold_rarest(REPORT_NAMES);
        *report.timeline.entry(cell.quarter).or_default() += people(cell, visitor);
    };
    selected.each_waiting(conn, &quarters, add).await?;
    Ok(report)
}

fn people(cell: &Cell, visitor: &VisitorProfile) -> i64 {
    if visitor.is_some() { cell.count } else { 0 }
}

/// People's clicks alone, without the work of the breakdowns.
pub async fn click_total(
    conn: &mut Conn,
    selection: Selection,
    quarters: Range<i64>,
) -> StoreResult<i64> {
    let selected = Subjects::of(conn, selection).await?;
    let mut total = sums_of(conn, &selected.numbers, &quarters).await?.values().sum();
    selected.each_waiting(conn, &quarters, |cell, visitor| total += people(cell, visitor)).await?;
    Ok(total)
}

/// The quarter hour of the first click.
pub async fn first_quarter(conn: &mut Conn, selection: Selection) -> StoreResult<Option<i64>> {
    let selected = Subjects::of(conn, selection).await?;
    let mut first = i64::MAX;
    for subjects in selected.numbers.chunks(SUBJECTS) {
        let sql = format!(
            "WITH wanted (id) AS (VALUES {}) SELECT coalesce(min(
                 (SELECT min(start) FROM click_counts WHERE subject = id AND span = 1)), {first}) AS n
             FROM wanted",
            raw::list(subjects.iter().map(|subject| format!("({subject})")))
        );
        first =
            Binds::default().load::<Number>(conn, sql).await?.iter().fold(first, |a, b| a.min(b.n));
    }
    selected.each_waiting(conn, &(0..i64::MAX), |cell, _| first = first.min(cell.quarter)).await?;
    Ok((first < i64::MAX).then_some(first))
}

/// The links with most clicks within `quarters`, and those clicks.
pub async fn top_links(
    conn: &mut Conn,
    selection: Selection,
    quarters: Range<i64>,
) -> StoreResult<Vec<(Link, i64)>> {
    if matches!(selection, Selection::Link(_)) {
        return Ok(Vec::new());
    }
    let selected = Subjects::of(conn, selection).await?;
    let mut candidates = if selected.are_links {
        selected.numbers.clone()
    } else {
        leaders(conn, selected.owners, &quarters).await?
    };
    let mut waiting =
        Unmerged { wanted: candidates.iter().copied().collect(), ..Default::default() };
    let add = |cell: &Cell, visitor: &VisitorProfile| waiting.add(cell.link, people(cell, visitor));
    selected.each_waiting(conn, &quarters, add).await?;
    waiting.thin();
    candidates.extend(waiting.clicks.keys().filter(|id| !waiting.wanted.contains(id)));

    let mut totals = sums_of(conn, &candidates, &quarters).await?;
    for id in candidates {
        *totals.entry(id).or_default() += waiting.clicks.get(&id).unwrap_or(&0);
    }
    let top = best(&totals, TOP);
    let links = super::links::links_by_ids(conn, top.iter().map(|(id, _)| LinkId(*id)).collect());
    let ranked = links.await?.into_iter().zip(top).map(|(link, (_, clicks))| (link, clicks));
    Ok(ranked.filter(|(link, _)| !link.is_purged()).collect())
}

/// The backlog's clicks on the `wanted` links and on those that have most, in bounded memory.
#[derive(Default)]
struct Unmerged {
    wanted: HashSet<i64>,
    clicks: HashMap<i64, i64>,
    shard: i64,
}

impl Unmerged {
    /// Clicks come shard by shard, so every sum is whole when the shard changes.
    fn add(&mut self, link: LinkId, clicks: i64) {
        let is_new_shard = std::mem::replace(&mut self.shard, shard_of(link)) != shard_of(link);
        if is_new_shard && self.clicks.len() > self.wanted.len() + 10 * FAVOURITES {
            self.thin();
        }
        *self.clicks.entry(link.0).or_default() += clicks;
    }

    fn thin(&mut self) {
        let most = best(&self.clicks, FAVOURITES);
        self.clicks.retain(|id, _| self.wanted.contains(id));
        self.clicks.extend(most);
    }
}

/// No link has more clicks in a range than it has ever had. So if the tenth best of the
/// favourites beats the least favourite's whole total, no other link needs to be looked at.
async fn leaders(conn: &mut Conn, scope: Scope, quarters: &Range<i64>) -> StoreResult<Vec<i64>> {
    let owned = owned_by(scope);
    let sql = format!(
        "SELECT id, clicks AS n FROM links WHERE {owned} AND clicks > 0
         ORDER BY clicks DESC, id DESC LIMIT {FAVOURITES}"
    );
    let favourites: Vec<Pair> = Binds::default().load(conn, sql).await?;
    let ids: Vec<_> = favourites.iter().map(|favourite| favourite.id).collect();
    let leaders = best(&sums_of(conn, &ids, quarters).await?, TOP);
    let bar = favourites.get(FAVOURITES - 1).map(|least| least.n);
    if bar.is_none_or(|bar| leaders.get(TOP - 1).is_some_and(|(_, tenth)| *tenth >= bar)) {
        return Ok(leaders.into_iter().map(|(id, _)| id).collect());
    }
    // `subject > 0` is the condition of the index by time.
    let condition = match scope {
        Scope::Everyone => "subject > 0".into(),
        Scope::Owner(OwnerId(owner)) => {
            format!("subject > 0 AND (SELECT owner_id FROM links WHERE id = subject) = {owner}")
        }
    };
    let sql = format!("{} ORDER BY 2 DESC, 1 DESC LIMIT {TOP}", summing(&condition, quarters));
    Ok(Binds::default().load::<Pair>(conn, sql).await?.iter().map(|leader| leader.id).collect())
}

fn summing(condition: &str, quarters: &Range<i64>) -> String {
    let rows = covering("subject, clicks", condition, quarters);
    format!(
        "SELECT subject AS id, CAST(sum(clicks) AS BIGINT) AS n FROM ({rows}) runs GROUP BY subject"
    )
}

/// The merged clicks of each of `subjects` that has any.
async fn sums_of(
    conn: &mut Conn,
    subjects: &[i64],
    quarters: &Range<i64>,
) -> StoreResult<HashMap<i64, i64>> {
    let mut sums = HashMap::default();
    for subjects in among(subjects) {
        let rows: Vec<Pair> = Binds::default().load(conn, summing(&subjects, quarters)).await?;
        sums.extend(rows.iter().map(|row| (row.id, row.n)));
    }
    Ok(sums)
}

fn best(counts: &HashMap<i64, i64>, most: usize) -> Vec<(i64, i64)> {
    let mut counts: Vec<_> =
        counts.iter().map(|(id, n)| (*id, *n)).filter(|(_, n)| *n > 0).collect();
    counts.sort_unstable_by_key(|&(id, clicks)| Reverse((clicks, id)));
    counts.truncate(most);
    counts
}

/// How many live links there are, and all their clicks.
pub async fn link_totals(conn: &mut Conn, scope: Scope) -> StoreResult<(i64, i64)> {
    let sql = format!(
        "SELECT count(*) AS id, CAST(coalesce(sum(clicks), 0) AS BIGINT) AS n FROM links
         WHERE deleted_at IS NULL AND {}",
        owned_by(scope)
    );
    let totals: Vec<Pair> = Binds::default().load(conn, sql).await?;
    let (links, mut clicks) = totals.first().map_or((0, 0), |totals| (totals.id, totals.n));
    let selected = Subjects::of(conn, Selection::Links { scope, tag: None }).await?;
    selected
        .each_waiting(conn, &(0..i64::MAX), |cell, visitor| clicks += people(cell, visitor))
        .await?;
    Ok((links, clicks))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_wanted_and_the_best_whole() {
        let mut waiting = Unmerged { wanted: [7].into_iter().collect(), ..Unmerged::default() };
        for shard in 0..100 {
            for _parcel in 0..2 {
                for id in shard * 1024..(shard + 1) * 1024 {
                    waiting.add(LinkId(id), if id == 50_000 { 9 } else { 1 });
                }
            }
            assert!(waiting.clicks.len() < 7000);
        }
        waiting.thin();
        assert_eq!((waiting.clicks[&7], waiting.clicks[&50_000]), (2, 18));
        assert_eq!(waiting.clicks.len(), FAVOURITES + 1);
    }
}
