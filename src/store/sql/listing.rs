//! One page of links, in a time that does not grow with their number.
//!
//! A filter that many links pass fills its page from the first few thousand links in order. One
//! that few pass is quicker through its own index. The first is tried first.

use super::prelude::*;
use super::raw::Binds;
use super::stretch::read_stretch;
use crate::access::Scope;
use crate::model::link::{Link, LinkId};
use crate::model::listing::{Cursor, Listing, Ranking, Sort};
use crate::model::search::SEARCHED_BYTES;
use crate::store::rows::{Number, Pair};

/// Links looked at in order before an index is asked.
const WINDOW: usize = 3000;
const WIDEST_WINDOW: usize = 20_000;
/// Tags offered for filtering.
const MAX_TAGS: usize = 500;

pub async fn list_links(conn: &mut Conn, scope: Scope, listing: Listing) -> StoreResult<Page> {
    let limit = usize::from(listing.limit);
    let filtered = listing.tag.is_some() || listing.search != Default::default();
    let mut rows = Vec::new();
    if filtered && !listing.deleted {
        rows =
            page(conn, scope, &listing, Binds::default(), &window(scope, &listing, WINDOW)).await?;
        // At the rate seen so far, a wider window may still fill the page.
        let wider = (2 * WINDOW * limit).checked_div(rows.len()).unwrap_or(usize::MAX);
        if rows.len() <= limit && wider <= WIDEST_WINDOW {
            rows = page(conn, scope, &listing, Binds::default(), &window(scope, &listing, wider))
                .await?;
        }
    }
    if rows.len() <= limit {
        let mut binds = Binds::default();
        let source = source(conn, scope, &listing, &mut binds).await?;
        rows = page(conn, scope, &listing, binds, &source).await?;
    }
    let ids = rows.iter().take(limit).map(|row| LinkId(row.id)).collect();
    let first = read_stretch(conn, ids).await?;
    let after = |count: usize| {
        let last = rows.get(count.checked_sub(1)?).filter(|_| rows.len() > count)?;
        Some(Cursor { value: last.n, id: last.id })
    };
    Ok(Page { after_first: after(first.links.len()), next: after(limit), first })
}

/// The narrowest indexed superset of the links that pass the filters.
async fn source(
    conn: &mut Conn,
    scope: Scope,
    listing: &Listing,
    binds: &mut Binds,
) -> StoreResult<String> {
    if listing.deleted {
        return Ok(joined("SELECT id AS hit FROM links WHERE deleted_at IS NOT NULL"));
    }
    if !listing.search.prefixes.is_empty() {
        let prefixes = rarest(conn, scope, listing).await?;
        let (source, query) = dialect::links_with_words(&prefixes, &binds.next_placeholder());
        binds.text(query);
        return Ok(source);
    }
    Ok(match &listing.tag {
        Some(tag) => {
            let tag = binds.text(tag);
            let owned = owned_by(scope);
            joined(&format!("SELECT link_id AS hit FROM link_tags WHERE tag = {tag} AND {owned}"))
        }
        None => "links".into(),
    })
}

/// The links whose id is a `hit`. A cross join is how SQLite is told which side to start from.
fn joined(hits: &str) -> String {
    format!("(SELECT links.* FROM ({hits}) hits CROSS JOIN links WHERE links.id = hit) links")
}

/// A word that nearly every link has, such as "com", would make the index read them all.
async fn rarest<'a>(
    conn: &mut Conn,
    scope: Scope,
    listing: &'a Listing,
) -> StoreResult<Vec<&'a String>> {
    let prefixes = &listing.search.prefixes;
    let mut counted = Vec::new();
    for prefix in prefixes {
        let mut binds = Binds::default();
        let has_word = has_word(prefix, &mut binds);
        let sql = format!(
            "SELECT count(*) AS n FROM {} WHERE {has_word}",
            window(scope, listing, WINDOW)
        );
        let count: Vec<Number> =
            if prefixes.len() > 1 { binds.load(conn, sql).await? } else { Vec::new() };
        counted.push((count.first().map_or(0, |count| count.n), prefix));
    }
    let least = counted.iter().map(|(count, _)| *count).min();
    Ok(counted.into_iter().filter(|(n, _)| Some(*n) == least).map(|(_, prefix)| prefix).collect())
}

fn window(scope: Scope, listing: &Listing, size: usize) -> String {
    let candidates = candidates(scope, listing);
    let order = order(listing.sort);
    format!("(SELECT * FROM links WHERE {candidates} ORDER BY {order} LIMIT {size}) links")
}

/// One row more than a page, to tell whether another follows.
async fn page(
    conn: &mut Conn,
    scope: Scope,
    listing: &Listing,
    mut binds: Binds,
    source: &str,
) -> StoreResult<Vec<Pair>> {
    let mut conditions = vec![candidates(scope, listing)];
    conditions.extend(listing.search.prefixes.iter().map(|prefix| has_word(prefix, &mut binds)));
    for symbols in &listing.search.symbols {
        let symbols = binds.text(symbols);
        let holds = |text: &str| format!("{}({text}, {symbols}) > 0", dialect::POSITION);
        let in_title = holds("title");
        let in_url = holds(&format!("substr(url, 1, {SEARCHED_BYTES})"));
        let keys =
            format!("SELECT 1 FROM link_keys k WHERE link_id = links.id AND {}", holds("k.key"));
        conditions.push(format!("({in_title} OR {in_url} OR EXISTS ({keys}))"));
    }
    if let Some(tag) = &listing.tag {
        let tag = binds.text(tag);
        let tagged = format!("SELECT 1 FROM link_tags WHERE tag = {tag} AND link_id = links.id");
        conditions.push(format!("EXISTS ({tagged})"));
    }
    let sql = format!(
        "SELECT links.id AS id, {} AS n FROM {source} WHERE {} ORDER BY {} LIMIT {}",
        column(listing.sort),
        conditions.join(" AND "),
        order(listing.sort),
        u32::from(listing.limit) + 1
    );
    binds.load(conn, sql).await
}

/// A word is letters and digits only, so it needs no escaping.
fn has_word(prefix: &str, binds: &mut Binds) -> String {
    format!("links.words LIKE {}", binds.text(format!("% {prefix}%")))
}

/// The condition on state, owner and cursor, which every listed link meets.
fn candidates(scope: Scope, listing: &Listing) -> String {
    let state = if listing.deleted {
        "deleted_at IS NOT NULL AND NOT purged"
    } else {
        "deleted_at IS NULL"
    };
    let after = listing.after.map_or_else(String::new, |Cursor { value, id }| {
        let beyond = if listing.sort == Sort::Oldest { '>' } else { '<' };
        format!(" AND ({}, links.id) {beyond} ({value}, {id})", column(listing.sort))
    });
    format!("{state} AND {}{after}", owned_by(scope))
}

/// SQLite uses a partial index only if the query repeats its condition.
pub fn owned_by(scope: Scope) -> String {
    match scope {
        Scope::Everyone => "TRUE".into(),
        Scope::Owner(owner) => format!("owner_id = {} AND owner_id > 0", owner.0),
    }
}

fn column(sort: Sort) -> &'static str {
    if sort == Sort::Clicks { "clicks" } else { "created_at" }
}

fn order(sort: Sort) -> String {
    let direction = if sort == Sort::Oldest { "ASC" } else { "DESC" };
    format!("{} {direction}, links.id {direction}", column(sort))
}

/// Unlike a page, this takes longer the further on it starts, and ends with its first stretch.
pub async fn ranked_links(
    conn: &mut Conn,
    scope: Scope,
    by: Ranking,
    start: u32,
    limit: u32,
) -> StoreResult<Vec<Link>> {
    let order = match by {
        Ranking::MostClicks => "clicks DESC, id DESC",
        Ranking::FewestClicks => "clicks, id",
        Ranking::Newest => "created_at DESC, id DESC",
        Ranking::Random => "random()",
    };
    let sql = format!(
        "SELECT id AS n FROM links WHERE deleted_at IS NULL AND {}
         ORDER BY {order} LIMIT {limit} OFFSET {start}",
        owned_by(scope)
    );
    let ids: Vec<Number> = Binds::default().load(conn, sql).await?;
    Ok(read_stretch(conn, ids.iter().map(|id| LinkId(id.n)).collect()).await?.links)
}

/// The tags in use, in alphabetical order. Each is one jump in an index, however many links have it.
pub async fn tags(conn: &mut Conn, scope: Scope) -> StoreResult<Vec<String>> {
    #[derive(diesel::QueryableByName)]
    struct Tag {
        #[diesel(sql_type = diesel::sql_types::Text)]
        tag: String,
    }
    let owned = owned_by(scope);
    let sql = format!(
        "WITH RECURSIVE used (name) AS (
             SELECT min(tag) FROM link_tags WHERE {owned} UNION ALL
             SELECT (SELECT min(tag) FROM link_tags WHERE {owned} AND tag > name)
             FROM used WHERE name IS NOT NULL)
         SELECT name AS tag FROM used WHERE name IS NOT NULL LIMIT {MAX_TAGS}"
    );
    let tags: Vec<Tag> = Binds::default().load(conn, sql).await?;
    Ok(tags.into_iter().map(|row| row.tag).collect())
}

/// Brings the word index one step further. Says whether there was anything to do.
pub async fn index_words(conn: &mut Conn) -> StoreResult<bool> {
    Ok(dialect::index_words(conn).await?)
}
