//! A list's filter as SQL: the condition that a link has to meet, and where to look for such links.

use super::external_ids;
use super::prelude::*;
use super::raw::{self, Binds};
use crate::access::Scope;
use crate::model::link::LinkId;
use crate::model::listing::{Filter, Presence, State};
use crate::model::owner::OwnerId;
use crate::model::search::{self, SEARCHED_BYTES, WordMatch};
use crate::store::rows::link::maker_number;
use crate::store::rows::options::BANNED;

/// The condition of the index `links_restricted`.
pub const RESTRICTED: &str =
    "disabled OR starts_at IS NOT NULL OR expires_at IS NOT NULL OR max_clicks IS NOT NULL";

/// The list of a link's words that a search looks at.
pub const SEARCHED_WORDS: &str = "coalesce(nullif(links.loose_words, ''), links.words)";

/// SQLite uses a partial index only if the query repeats its condition.
pub fn owned_by(scope: Scope) -> String {
    match scope {
        Scope::Everyone => "TRUE".into(),
        Scope::Owner(owner) => format!("owner_id = {} AND owner_id > 0", owner.0),
    }
}

/// The condition on owner and presence, which nearly every link in an index's order meets.
pub fn candidates(scope: Scope, filter: &Filter) -> String {
    let presence = match filter.presence {
        Presence::Live => "deleted_at IS NULL",
        Presence::Deleted => "deleted_at IS NOT NULL AND NOT purged",
        Presence::Either => "NOT purged",
    };
    format!("{presence} AND {}", owned_by(scope))
}

/// All the rest of `filter`.
pub fn condition(filter: &Filter, binds: &mut Binds) -> String {
    let Filter {
        presence: _,
        search,
        tag,
        state,
        domain,
        target_host,
        target,
        external_id,
        target_prefix,
        maker,
        owned_or_made_by,
        among,
        through,
    } = filter;
    let mut all = vec!["TRUE".to_owned()];
    all.extend(among.as_deref().map(is_among));
    let made_by = |number| format!("coalesce(created_by, owner_id) = {number}");
    all.extend(maker.map(maker_number).map(made_by));
    all.extend(
        owned_or_made_by.map(|user| format!("(owner_id = {} OR {})", user.0, made_by(user.0))),
    );
    // `+ 0` keeps the planner from reading by row number.
    all.extend(through.map(|last| format!("links.id + 0 <= {last}")));
    all.extend(domain.map(|domain| format!("links.domain_id = {}", domain.0)));
    all.extend(target.as_ref().map(|target| format!("url = {}", binds.text(target.as_str()))));
    all.extend(external_id.as_ref().map(|id| format!("external_id = {}", binds.text(id))));
    if let Some(prefix) = target_prefix {
        let starts = format!("substr(url, 1, {}) = {}", prefix.len(), binds.text(prefix));
        all.push(any_target(&starts));
    }
    all.extend(target_host.as_ref().map(|host| any_target(&is_on_host(host, binds))));
    all.extend(search.prefixes.iter().map(|prefix| has_word(prefix, binds)));
    all.extend(search.symbols.iter().map(|symbols| has_symbols(symbols, binds)));
    if let Some(tag) = tag {
        let tag = binds.text(tag);
        let tagged = format!("SELECT 1 FROM link_tags WHERE tag = {tag} AND link_id = links.id");
        all.push(format!("EXISTS ({tagged})"));
    }
    all.extend(state.map(is_in_state));
    all.join(" AND ")
}

/// The condition that a link is not among those of the bulk `edit`. Without one, it is always true.
pub fn is_outside(edit: Option<&BulkSelection>, binds: &mut Binds) -> String {
    let Some(BulkSelection { scope, filter }) = edit else { return "TRUE".into() };
    format!("({} AND {}) IS NOT TRUE", candidates(*scope, filter), condition(filter, binds))
}

/// Whether `condition` holds for the `url` of any place that the link can lead.
fn any_target(condition: &str) -> String {
    let others = format!("SELECT 1 FROM ({}) others WHERE {condition}", dialect::OTHER_TARGETS);
    format!("({condition} OR links.options IS NOT NULL AND EXISTS ({others}))")
}

fn is_among(ids: &[LinkId]) -> String {
    if ids.is_empty() { "FALSE".into() } else { format!("links.id IN ({})", raw::list(ids)) }
}

/// A word is letters and digits only, so it needs no escaping.
pub fn has_word(prefix: &str, binds: &mut Binds) -> String {
    let pattern = binds.text(format!("% {prefix}%"));
    format!("{SEARCHED_WORDS} LIKE {pattern}")
}

fn has_symbols(symbols: &str, binds: &mut Binds) -> String {
    let symbols = binds.text(symbols);
    let holds = |text: &str| format!("{}({text}, {symbols}) > 0", dialect::POSITION);
    let in_title = holds("title");
    let in_url = any_target(&holds(&format!("substr(url, 1, {SEARCHED_BYTES})")));
    let keys = format!("SELECT 1 FROM link_keys k WHERE link_id = links.id AND {}", holds("k.key"));
    format!("({in_title} OR {in_url} OR EXISTS ({keys}))")
}

/// What `Target::host` gives, without a final dot. NULL for `mailto:` and the like.
fn target_host() -> String {
    let find = dialect::POSITION;
    let authority = dialect::AUTHORITY;
    format!(
        "CASE WHEN substr(url, {find}(url, ':'), 3) <> '://' THEN NULL
              WHEN {find}({authority}, ':') > 0 THEN rtrim(rtrim({authority}, '0123456789'), ':.')
              ELSE rtrim({authority}, '.') END"
    )
}

fn is_on_host(host: &str, binds: &mut Binds) -> String {
    let find = dialect::POSITION;
    let name = binds.text(host);
    // The first test is much quicker, and few links pass it that fail the second.
    format!(
        "{find}(url, {name}) > 0 AND {find}('.' || {} || '/', '.' || {name} || '/') > 0",
        target_host()
    )
}

/// Follows `visit::why_closed`, except that a block hides no other state.
fn is_in_state(state: State) -> String {
    let now = now_millis();
    let state_of_link = format!(
        "CASE WHEN options LIKE '{BANNED}' THEN '{}' WHEN disabled THEN '{}'
              WHEN expires_at <= {now} THEN '{}'
              WHEN starts_at > {now} THEN '{}' WHEN uses >= max_clicks THEN '{}' ELSE '{}' END",
        State::Banned,
        State::Disabled,
        State::Expired,
        State::Scheduled,
        State::UsedUp,
        State::Active
    );
    match state {
        State::Deleted => "deleted_at IS NOT NULL".into(),
        State::Active => format!("{state_of_link} = '{state}' AND {}", is_unblocked()),
        _ => format!("{state_of_link} = '{state}'"),
    }
}

fn is_unblocked() -> String {
    let find = dialect::POSITION;
    let is_blocked = format!(
        "EXISTS (
             WITH RECURSIVE hosts (name) AS (
                 SELECT {} UNION ALL
                 SELECT substr(name, {find}(name, '.') + 1) FROM hosts WHERE {find}(name, '.') > 0)
             SELECT 1 FROM hosts WHERE name IN (SELECT host FROM blocks))",
        target_host()
    );
    format!("(NOT EXISTS (SELECT 1 FROM blocks) OR NOT {})", any_target(&is_blocked))
}

/// The prefixes that the word index may be asked for. Every link that passes `filter` has them.
/// None for an exact lookup, which has an index of its own.
pub fn indexed_words(filter: &Filter) -> Vec<String> {
    if filter.target.is_some() || filter.external_id.is_some() {
        return Vec::new();
    }
    let mut words = filter.search.prefixes.clone();
    words.extend(filter.target_host.as_deref().into_iter().flat_map(search::prefixes_of_url));
    words
}

/// An indexed superset of the links that pass `filter`, as a table named `links`. `words` are some
/// of its `indexed_words`. With `WordMatch::Whole` they may be completed, and the table may lack
/// any link that does not have them whole.
pub fn source(
    scope: Scope,
    filter: &Filter,
    words: &[String],
    matching: WordMatch,
    binds: &mut Binds,
) -> String {
    if let Some(ids) = &filter.among {
        return joined(&format!("SELECT id AS hit FROM links WHERE {}", is_among(ids)));
    }
    if let Some(id) = &filter.external_id {
        let has_id = format!("external_id = {} AND {}", binds.text(id), external_ids::INDEXED);
        return joined(&format!("SELECT id AS hit FROM links WHERE {has_id} {}", dialect::FENCE));
    }
    if let Some(target) = &filter.target {
        let wanted = dialect::indexed_target(&binds.text(target.as_str()));
        let is_alike = format!("{} = {wanted}", dialect::indexed_target("url"));
        return joined(&format!("SELECT id AS hit FROM links WHERE {is_alike} {}", dialect::FENCE));
    }
    if filter.presence == Presence::Deleted {
        return joined("SELECT id AS hit FROM links WHERE deleted_at IS NOT NULL");
    }
    if !words.is_empty() {
        let (source, query) = dialect::links_with_words(words, matching, &binds.next_placeholder());
        binds.text(query);
        return source;
    }
    if let Some(tag) = &filter.tag {
        let tag = binds.text(tag);
        let owned = owned_by(scope);
        return joined(&format!(
            "SELECT link_id AS hit FROM link_tags WHERE tag = {tag} AND {owned}"
        ));
    }
    if filter.state.is_some_and(|state| state != State::Active) {
        let hits = format!("SELECT id AS hit FROM links WHERE {RESTRICTED} {}", dialect::FENCE);
        return joined(&hits);
    }
    if let Some(maker) =
        filter.maker.map(maker_number).or(filter.owned_or_made_by.map(|user| user.0))
    {
        return joined(&made_or_owned_by(scope, maker));
    }
    match filter.domain {
        // A link that was moved has keys on both domains, but is shown under one.
        Some(domain) if domain.0 != 0 => format!(
            "(SELECT links.* FROM link_keys k CROSS JOIN links
              WHERE k.domain_id = {} AND links.id = k.link_id AND links.key = k.key {}) links",
            domain.0,
            dialect::FENCE
        ),
        _ => "links".into(),
    }
}

/// A link without `created_by` was made by its owner.
fn made_or_owned_by(scope: Scope, maker: i64) -> String {
    let made = format!("SELECT id AS hit FROM links WHERE created_by = {maker} {}", dialect::FENCE);
    let owner = OwnerId(maker);
    if maker < 0 || !scope.covers(owner) {
        return made;
    }
    let owned = owned_by(Scope::Owner(owner));
    format!("SELECT id AS hit FROM links WHERE {owned} UNION SELECT hit FROM ({made}) made")
}

/// The links whose id is a `hit`. A cross join is how SQLite is told which side to start from.
fn joined(hits: &str) -> String {
    format!("(SELECT links.* FROM ({hits}) hits CROSS JOIN links WHERE links.id = hit) links")
}
