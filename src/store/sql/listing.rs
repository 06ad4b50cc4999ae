//! One page of links, in a time that does not grow with their number.
//!
//! A filter that many links pass fills its page from the first few thousand links in order. One
//! that few pass is quicker through its own index. The first is tried first.

use super::filter::{self, owned_by};
use super::prelude::*;
use super::raw::{self, Binds};
use super::stretch::read_stretch;
use crate::access::Scope;
use crate::model::link::{Link, LinkId};
use crate::model::listing::{Cursor, Filter, Listing, Presence, Ranking, Sort};
use crate::model::search::WordMatch;

/// Links looked at in order before an index is asked.
pub const WINDOW: usize = 3000;
const WIDEST_WINDOW: usize = 20_000;

pub async fn list_links(conn: &mut Conn, scope: Scope, listing: Listing) -> StoreResult<Page> {
    let limit = usize::from(listing.limit);
    let mut rows = Vec::new();
    if should_try_window(&listing.filter) {
        let source = window(scope, &listing, WINDOW);
        rows = page(conn, scope, &listing, Binds::default(), &source).await?;
        // At the rate seen so far, a wider window may still fill the page.
        let wider = (2 * WINDOW * limit).checked_div(rows.len()).unwrap_or(usize::MAX);
        if rows.len() <= limit && wider <= WIDEST_WINDOW {
            let source = window(scope, &listing, wider);
            rows = page(conn, scope, &listing, Binds::default(), &source).await?;
        }
    }
    if rows.len() <= limit {
        let words = rarest_words(conn, scope, &listing).await?;
        let mut binds = Binds::default();
        let source = filter::source(scope, &listing.filter, &words, WordMatch::Start, &mut binds);
        rows = page(conn, scope, &listing, binds, &source).await?;
    }
    let ids = rows.iter().take(limit).map(|row| LinkId(row.id)).collect();
    let first = read_stretch(conn, ids).await?;
    // The cursor after the first `count` links, if any link follows them.
    let after = |count: usize| (0 < count && count < rows.len()).then(|| rows[count - 1]);
    Ok(Page {
        start: rows.first().copied(),
        after_first: after(first.links.len()),
        next: after(limit),
        first,
    })
}

pub fn should_try_window(filter: &Filter) -> bool {
    filter.presence != Presence::Deleted
        && filter.among.is_none()
        && filter.external_id.is_none()
        && *filter != Filter::default()
}

/// Those of the filter's words to ask the index for. A word that nearly every link has, such as
/// "com", would make it read them all.
pub async fn rarest_words(
    conn: &mut Conn,
    scope: Scope,
    listing: &Listing,
) -> StoreResult<Vec<String>> {
    let words = filter::indexed_words(&listing.filter);
    if words.len() < 2 {
        return Ok(words);
    }
    let mut counted = Vec::new();
    for word in words {
        let mut binds = Binds::default();
        let has_word = filter::has_word(&word, &mut binds);
        let source = window(scope, listing, WINDOW);
        let sql = format!("SELECT count(*) AS n FROM {source} WHERE {has_word}");
        counted.push((binds.count(conn, sql).await?, word));
    }
    let least = counted.iter().map(|(count, _)| *count).min();
    Ok(counted.into_iter().filter(|(n, _)| Some(*n) == least).map(|(_, word)| word).collect())
}

/// The first `size` links in the order, as a table named `links`.
pub fn window(scope: Scope, listing: &Listing, size: usize) -> String {
    let candidates = candidates(scope, listing);
    let order = order(listing);
    format!("(SELECT * FROM links WHERE {candidates} ORDER BY {order} LIMIT {size}) links")
}

/// The cursor of each link of the page, and of one more, to tell whether another page follows.
async fn page(
    conn: &mut Conn,
    scope: Scope,
    listing: &Listing,
    mut binds: Binds,
    source: &str,
) -> StoreResult<Vec<Cursor>> {
    let sql = format!(
        "SELECT links.id AS id, {} AS n FROM {source} WHERE {} AND {} ORDER BY {} LIMIT {}",
        column(listing.sort),
        candidates(scope, listing),
        filter::condition(&listing.filter, &mut binds),
        order(listing),
        u32::from(listing.limit) + 1
    );
    let rows = binds.pairs(conn, sql).await?;
    Ok(rows.into_iter().map(|(id, value)| Cursor { value, id }).collect())
}

/// The condition on presence, owner and cursor, which every listed link meets.
fn candidates(scope: Scope, listing: &Listing) -> String {
    let after = listing.after.map_or_else(String::new, |Cursor { value, id }| {
        let beyond = if is_ascending(listing) { '>' } else { '<' };
        format!(" AND ({}, links.id) {beyond} ({value}, {id})", column(listing.sort))
    });
    format!("{}{after}", filter::candidates(scope, &listing.filter))
}

fn column(sort: Sort) -> &'static str {
    if sort == Sort::Clicks { "clicks" } else { "created_at" }
}

fn is_ascending(listing: &Listing) -> bool {
    (listing.sort == Sort::Oldest) != listing.is_backwards
}

fn order(listing: &Listing) -> String {
    let direction = if is_ascending(listing) { "ASC" } else { "DESC" };
    format!("{} {direction}, links.id {direction}", column(listing.sort))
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
    let ids = raw::numbers(conn, sql).await?.into_iter().map(LinkId).collect();
    Ok(read_stretch(conn, ids).await?.links)
}
