//! Reading clicks: whole UTC days from their rows, the ends of a range from quarter-hour rows,
//! and the backlog on top.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::backlog::each_waiting;
use super::listing::owned_by;
use super::prelude::*;
use super::raw::{self, Binds};
use crate::link::counts::{Cell, Counts, QUARTERS_A_DAY, Report, Selection, Subject, Visitor};
use crate::link::user::UserId;
use crate::link::{Link, LinkId};
use crate::store::rows::{CountsRow, Number, Pair, subject_number};

const TOP: usize = 10;
/// How many of the links with most clicks ever are tried for the top of a range.
const FAVOURITES: usize = 500;

/// A condition for each run of rows that together cover `quarters` exactly once.
fn pieces(quarters: &Range<i64>) -> Vec<String> {
    let floor = |quarter: i64| quarter - quarter.rem_euclid(QUARTERS_A_DAY);
    let first = floor(quarters.start + QUARTERS_A_DAY - 1).min(quarters.end);
    let last = floor(quarters.end).max(first);
    [(1, quarters.start..first), (QUARTERS_A_DAY, first..last), (1, last..quarters.end)]
        .into_iter()
        .filter(|(_, run)| !run.is_empty())
        .map(|(span, run)| {
            format!("span = {span} AND start >= {} AND start < {}", run.start, run.end)
        })
        .collect()
}

/// The ids of the links that carry `tag`, as a column `n`.
fn tagged(owner: Option<UserId>, tag: &str, binds: &mut Binds) -> String {
    let tag = binds.text(tag);
    match owner {
        None => format!("SELECT link_id AS n FROM link_tags WHERE tag = {tag}"),
        Some(UserId(owner)) => format!(
            "SELECT link_id AS n FROM link_tags CROSS JOIN links
             WHERE tag = {tag} AND links.id = link_id AND owner_id = {owner}"
        ),
    }
}

/// `FROM … WHERE …` for the rows that add up to `selection`, ready for more conditions.
fn rows_of(selection: &Selection, binds: &mut Binds) -> String {
    let subject = match selection {
        Selection::Link(link) => Subject::Link(*link),
        Selection::Links { owner, tag: None } => owner.map_or(Subject::Everyone, Subject::Owner),
        Selection::Links { owner, tag: Some(tag) } => {
            let tagged = tagged(*owner, tag, binds);
            return format!("FROM ({tagged}) tagged CROSS JOIN click_counts WHERE subject = n");
        }
    };
    format!("FROM click_counts WHERE subject = {}", subject_number(subject))
}

/// Shows `see` the unmerged clicks of `selection` within `quarters`.
async fn each_waiting_in(
    conn: &mut Conn,
    selection: &Selection,
    quarters: &Range<i64>,
    mut see: impl FnMut(&Cell, &Visitor) + Send,
) -> Outcome<()> {
    let (owner, ids) = match selection {
        Selection::Link(link) => (None, Some(vec![link.0])),
        Selection::Links { owner, tag: None } => (*owner, None),
        Selection::Links { owner, tag: Some(tag) } => {
            let mut binds = Binds::default();
            let sql = tagged(*owner, tag, &mut binds);
            let ids: Vec<Number> = binds.load(conn, sql).await?;
            (None, Some(ids.into_iter().map(|id| id.n).collect()))
        }
    };
    let only: Option<HashSet<i64>> = ids.as_ref().map(|ids| ids.iter().copied().collect());
    each_waiting(conn, ids.as_deref(), |cell, visitor| {
        if quarters.contains(&cell.quarter)
            && owner.is_none_or(|owner| owner == cell.owner)
            && only.as_ref().is_none_or(|only| only.contains(&cell.link.0))
        {
            see(cell, visitor);
        }
    })
    .await
}

pub async fn report(
    conn: &mut Conn,
    selection: Selection,
    quarters: Range<i64>,
) -> Outcome<Report> {
    let mut report = Report::default();
    for piece in pieces(&quarters) {
        let mut binds = Binds::default();
        let rows = rows_of(&selection, &mut binds);
        let sql = format!("SELECT span, start, counts {rows} AND {piece}");
        for row in binds.load::<CountsRow>(conn, sql).await? {
            let mut counts: Counts = serde_json::from_str(&row.counts)?;
            if row.span == 1 {
                counts.quarters.insert(0, counts.clicks);
            }
            for (offset, clicks) in &counts.quarters {
                *report.timeline.entry(row.start + offset).or_default() += clicks;
            }
            report.counts.add(&counts);
        }
    }
    each_waiting_in(conn, &selection, &quarters, |cell, visitor| {
        report.counts.record(visitor, cell.count);
        if visitor.is_some() {
            *report.timeline.entry(cell.quarter).or_default() += cell.count;
        }
    })
    .await?;
    Ok(report)
}

/// People's clicks alone, without the work of the breakdowns.
pub async fn click_total(
    conn: &mut Conn,
    selection: Selection,
    quarters: Range<i64>,
) -> Outcome<i64> {
    let mut total = 0;
    for piece in pieces(&quarters) {
        let mut binds = Binds::default();
        let rows = rows_of(&selection, &mut binds);
        let sql =
            format!("SELECT CAST(coalesce(sum(clicks), 0) AS BIGINT) AS n {rows} AND {piece}");
        total += binds.load::<Number>(conn, sql).await?.iter().map(|sum| sum.n).sum::<i64>();
    }
    each_waiting_in(conn, &selection, &quarters, |cell, visitor| {
        total += if visitor.is_some() { cell.count } else { 0 };
    })
    .await?;
    Ok(total)
}

/// A quarter hour no later than the first click, and for one link or owner exactly that.
pub async fn first_quarter(conn: &mut Conn, selection: Selection) -> Outcome<Option<i64>> {
    let mut binds = Binds::default();
    let span = match selection {
        Selection::Links { tag: Some(_), .. } => QUARTERS_A_DAY,
        _ => 1,
    };
    let rows = rows_of(&selection, &mut binds);
    let sql = format!("SELECT start AS n {rows} AND span = {span} ORDER BY start LIMIT 1");
    let mut first = binds.load::<Number>(conn, sql).await?.first().map(|start| start.n);
    each_waiting_in(conn, &selection, &(0..i64::MAX), |cell, _| {
        first = Some(first.map_or(cell.quarter, |first| first.min(cell.quarter)));
    })
    .await?;
    Ok(first)
}

/// The links with most clicks within `quarters`, and those clicks.
pub async fn top_links(
    conn: &mut Conn,
    selection: Selection,
    quarters: Range<i64>,
) -> Outcome<Vec<(Link, i64)>> {
    let Selection::Links { owner, tag } = &selection else { return Ok(Vec::new()) };
    let mut waiting = HashMap::<i64, i64>::default();
    each_waiting_in(conn, &selection, &quarters, |cell, visitor| {
        *waiting.entry(cell.link.0).or_default() += if visitor.is_some() { cell.count } else { 0 };
    })
    .await?;
    let rising = best(waiting.iter().map(|(id, clicks)| (*id, *clicks)), FAVOURITES);

    let mut candidates: Vec<i64> = rising.iter().map(|(id, _)| *id).collect();
    let leaders = match tag {
        Some(_) => {
            let mut binds = Binds::default();
            let rows = rows_of(&selection, &mut binds);
            sums(conn, binds, &rows, &quarters, TOP).await?
        }
        None => leaders(conn, *owner, &quarters).await?,
    };
    candidates.extend(leaders.iter().map(|leader| leader.id));
    let merged = sums_of(conn, &candidates, &quarters).await?;
    let mut totals: HashMap<i64, i64> = merged.iter().map(|sum| (sum.id, sum.n)).collect();
    for id in candidates.into_iter().collect::<HashSet<_>>() {
        *totals.entry(id).or_default() += waiting.get(&id).unwrap_or(&0);
    }
    let top = best(totals.into_iter(), TOP);
    let links = super::links::links_by_ids(conn, top.iter().map(|(id, _)| LinkId(*id)).collect());
    let ranked = links.await?.into_iter().zip(top).map(|(link, (_, clicks))| (link, clicks));
    Ok(ranked.filter(|(link, _)| !link.purged).collect())
}

/// No link has more clicks in a range than it has ever had. So if the tenth best of the
/// favourites beats the least favourite's whole total, no other link needs to be looked at.
async fn leaders(
    conn: &mut Conn,
    owner: Option<UserId>,
    quarters: &Range<i64>,
) -> Outcome<Vec<Pair>> {
    let owned = owned_by(owner);
    let sql = format!(
        "SELECT id, clicks AS n FROM links WHERE {owned} AND clicks > 0
         ORDER BY clicks DESC, id DESC LIMIT {FAVOURITES}"
    );
    let favourites: Vec<Pair> = Binds::default().load(conn, sql).await?;
    let ids: Vec<_> = favourites.iter().map(|favourite| favourite.id).collect();
    let mut leaders = sums_of(conn, &ids, quarters).await?;
    leaders.truncate(TOP);
    let bar = favourites.get(FAVOURITES - 1).map(|least| least.n);
    if bar.is_none_or(|bar| leaders.get(TOP - 1).is_some_and(|tenth| tenth.n >= bar)) {
        return Ok(leaders);
    }
    let rows = match owner {
        None => "FROM click_counts WHERE subject + 0 > 0".into(),
        Some(UserId(owner)) => format!(
            "FROM click_counts WHERE (SELECT owner_id FROM links WHERE id = subject) = {owner}"
        ),
    };
    sums(conn, Binds::default(), &rows, quarters, TOP).await
}

async fn sums_of(conn: &mut Conn, ids: &[i64], quarters: &Range<i64>) -> Outcome<Vec<Pair>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let rows = format!("FROM click_counts WHERE subject IN ({})", raw::list(ids));
    sums(conn, Binds::default(), &rows, quarters, ids.len()).await
}

/// The merged clicks of each subject among `rows`, most first.
async fn sums(
    conn: &mut Conn,
    binds: Binds,
    rows: &str,
    quarters: &Range<i64>,
    limit: usize,
) -> Outcome<Vec<Pair>> {
    let select = |piece| format!("SELECT subject, click_counts.clicks {rows} AND {piece}");
    let selects: Vec<_> = pieces(quarters).into_iter().map(select).collect();
    if selects.is_empty() {
        return Ok(Vec::new());
    }
    let sql = format!(
        "SELECT subject AS id, CAST(sum(clicks) AS BIGINT) AS n FROM ({}) pieces
         GROUP BY subject ORDER BY 2 DESC, 1 DESC LIMIT {limit}",
        selects.join(" UNION ALL ")
    );
    binds.load(conn, sql).await
}

fn best(counts: impl Iterator<Item = (i64, i64)>, most: usize) -> Vec<(i64, i64)> {
    let mut counts: Vec<_> = counts.filter(|(_, clicks)| *clicks > 0).collect();
    counts.sort_unstable_by_key(|&(id, clicks)| Reverse((clicks, id)));
    counts.truncate(most);
    counts
}

/// How many live links there are, and all their clicks.
pub async fn link_totals(conn: &mut Conn, owner: Option<UserId>) -> Outcome<(i64, i64)> {
    let sql = format!(
        "SELECT count(*) AS id, CAST(coalesce(sum(clicks), 0) AS BIGINT) AS n FROM links
         WHERE deleted_at IS NULL AND {}",
        owned_by(owner)
    );
    let totals: Vec<Pair> = Binds::default().load(conn, sql).await?;
    let (links, mut clicks) = totals.first().map_or((0, 0), |totals| (totals.id, totals.n));
    each_waiting_in(
        conn,
        &Selection::Links { owner, tag: None },
        &(0..i64::MAX),
        |cell, visitor| {
            clicks += if visitor.is_some() { cell.count } else { 0 };
        },
    )
    .await?;
    Ok((links, clicks))
}
