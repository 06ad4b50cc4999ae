//! How many links pass a filter.
//!
//! An index reads all the links that have the start of a word before it gives the first. So a count
//! with a limit first tries a part of the links that is quicker to read, and is likely to reach it.

use super::filter::{self, owned_by};
use super::listing::{self, WINDOW};
use super::prelude::*;
use super::raw::Binds;
use crate::access::Scope;
use crate::model::listing::{Filter, Listing, Sort};
use crate::model::search::{self, WordMatch};

/// The newest links are tried if at least one in so many of them passes the filter.
const SPARSEST_IN_WINDOW: usize = 4;
/// Likewise for the links that have the likeliest whole words.
const SPARSEST_BY_WHOLE_WORDS: usize = 20;
/// So many of the newest links that pass tell which words those are.
const SAMPLED_LINKS: usize = 30;

/// How many links pass `filter`, but no more than `most`.
pub async fn count_links(
    conn: &mut Conn,
    scope: Scope,
    filter: Filter,
    most: Option<usize>,
) -> StoreResult<usize> {
    let only_tag = Filter { tag: filter.tag.clone(), ..Filter::default() };
    if let Some(tag) = filter.tag.as_ref().filter(|_| filter == only_tag) {
        return count_tagged(conn, scope, tag, most).await;
    }
    let listing = Listing::first(filter, Sort::Newest, 1);
    let words = listing::rarest_words(conn, scope, &listing).await?;
    if let Some(most) = most
        && listing::should_try_window(&listing.filter)
        && quick_part_reaches(conn, scope, &listing, &words, most).await?
    {
        return Ok(most);
    }
    let mut binds = Binds::default();
    let source = filter::source(scope, &listing.filter, &words, WordMatch::Start, &mut binds);
    count_in(conn, scope, &listing.filter, binds, &source, most).await
}

/// Whether `most` links pass the filter within a part of the links that is quick to read.
async fn quick_part_reaches(
    conn: &mut Conn,
    scope: Scope,
    listing: &Listing,
    words: &[String],
    most: usize,
) -> StoreResult<bool> {
    let filter = &listing.filter;
    let newest = listing::window(scope, listing, WINDOW);
    let passed = count_in(conn, scope, filter, Binds::default(), &newest, None).await?;
    let mut binds = Binds::default();
    let part = if passed * SPARSEST_IN_WINDOW >= WINDOW {
        listing::window(scope, listing, most * (SPARSEST_IN_WINDOW + 1))
    } else if passed * SPARSEST_BY_WHOLE_WORDS >= WINDOW && !words.is_empty() {
        let whole = likeliest_words(conn, filter, words, &newest).await?;
        filter::source(scope, filter, &whole, WordMatch::Whole, &mut binds)
    } else {
        return Ok(false);
    };
    Ok(count_in(conn, scope, filter, binds, &part, Some(most)).await? == most)
}

/// Completes each of `prefixes` from the first links of `source` that pass `filter`.
async fn likeliest_words(
    conn: &mut Conn,
    filter: &Filter,
    prefixes: &[String],
    source: &str,
) -> StoreResult<Vec<String>> {
    let mut binds = Binds::default();
    let sql = format!(
        "SELECT {} AS text FROM {source} WHERE {} LIMIT {SAMPLED_LINKS}",
        filter::SEARCHED_WORDS,
        filter::condition(filter, &mut binds)
    );
    let sample = binds.texts(conn, sql).await?;
    let lists: Vec<&str> = sample.iter().map(String::as_str).collect();
    Ok(prefixes.iter().map(|prefix| search::likeliest_word(prefix, &lists).into()).collect())
}

async fn count_in(
    conn: &mut Conn,
    scope: Scope,
    filter: &Filter,
    mut binds: Binds,
    source: &str,
    most: Option<usize>,
) -> StoreResult<usize> {
    let rows = format!(
        "SELECT 1 FROM {source} WHERE {} AND {}",
        filter::candidates(scope, filter),
        filter::condition(filter, &mut binds)
    );
    count_rows(conn, binds, &rows, most).await
}

/// Deleted links are few and have an index, so the tagged links themselves need not be read.
async fn count_tagged(
    conn: &mut Conn,
    scope: Scope,
    tag: &str,
    most: Option<usize>,
) -> StoreResult<usize> {
    let mut binds = Binds::default();
    let rows = format!(
        "SELECT 1 FROM link_tags WHERE tag = {} AND {}
         AND NOT EXISTS (SELECT 1 FROM links WHERE id = link_id AND deleted_at IS NOT NULL)",
        binds.text(tag),
        owned_by(scope)
    );
    count_rows(conn, binds, &rows, most).await
}

async fn count_rows(
    conn: &mut Conn,
    binds: Binds,
    rows: &str,
    most: Option<usize>,
) -> StoreResult<usize> {
    let limit = most.map(|most| format!("LIMIT {most}")).unwrap_or_default();
    let sql = format!("SELECT count(*) AS n FROM ({rows} {limit}) counted");
    binds.count(conn, sql).await
}
