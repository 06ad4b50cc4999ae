//! The words that a link can be found by. Both stores index exactly these, so search behaves the
//! same on each.

use foldhash::HashSet;

use super::link::Link;
use super::text::{fold, nfc};

const MAX_WORD_CHARS: usize = 40;
/// Of a very long target only the start is searchable. Keys and title come first and fit.
pub const SEARCHED_BYTES: usize = 4096;
const MAX_QUERY_PARTS: usize = 8;

/// Distinct folded words, each after a space, so that `LIKE '% pre%'` finds a prefix.
pub fn words_of(link: &Link) -> String {
    let url = link.url().split_once("://").map_or(link.url(), |(_, rest)| rest);
    let url = percent_encoding::percent_decode_str(url).decode_utf8_lossy();
    let keys = link.claims.iter().filter(|claim| !claim.retired).map(|claim| claim.key.as_str());
    let text: Vec<&str> = link.title.as_deref().into_iter().chain(keys).chain([&*url]).collect();
    let text = fold(&text.join(" "));
    let mut words = String::with_capacity(text.len().min(SEARCHED_BYTES));
    let mut seen = HashSet::default();
    for word in split(&text).filter(|word| seen.insert(*word)) {
        if words.len() + word.len() >= SEARCHED_BYTES {
            break;
        }
        words.extend([" ", word]);
    }
    words
}

fn split(folded: &str) -> impl Iterator<Item = &str> {
    folded
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(|word| word.char_indices().nth(MAX_WORD_CHARS).map_or(word, |(end, _)| &word[..end]))
}

/// What a person typed into the search box.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Search {
    /// Each has to start a word of the link.
    pub prefixes: Vec<String>,
    /// Symbols and emoji are no words. Each run of them has to occur as typed.
    pub symbols: Vec<String>,
}

impl Search {
    pub fn parse(text: &str) -> Self {
        let text = text.split_once("://").map_or(text, |(_, rest)| rest);
        let text = nfc(text);
        // These merely join the words of a URL or key, unless they are all that was typed.
        let joins = |c| "/.-:?=".contains(c) && text.contains(char::is_alphanumeric);
        let symbols = text
            .split(|c: char| c.is_alphanumeric() || c.is_whitespace() || c.is_control() || joins(c))
            .filter(|run| !run.is_empty())
            .take(MAX_QUERY_PARTS)
            .map(|run| run.chars().take(MAX_WORD_CHARS).collect())
            .collect();
        let decoded = percent_encoding::percent_decode_str(&text).decode_utf8();
        let folded = fold(decoded.as_deref().unwrap_or(&text));
        let prefixes = split(&folded).take(MAX_QUERY_PARTS).map(String::from).collect();
        Self { prefixes, symbols }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::account::UserId;
    use crate::model::link::LinkId;
    use crate::model::link::draft::LinkDraft;
    use crate::model::link::key::Key;
    use crate::model::link::target::Target;
    use crate::model::site::DomainId;

    #[test]
    fn words_are_folded_decoded_and_distinct() {
        let url = "https://example.com/B%C3%BCro/example?x=1";
        let draft = LinkDraft {
            key: Key::parse("k").ok(),
            target: Target::parse(url, &[]).ok(),
            title: Some("Spring SALE, büro".into()),
            ..LinkDraft::blank(UserId(1), DomainId::DEFAULT)
        };
        let link = draft.into_link(LinkId(1)).unwrap();
        assert_eq!(words_of(&link), " spring sale büro example com x 1");
    }

    #[test]
    fn symbols_in_a_query_are_kept_apart_from_words() {
        let search = Search::parse("https://Example.com/a 100% _");
        assert_eq!(search.prefixes, ["example", "com", "a", "100"]);
        assert_eq!(search.symbols, ["%", "_"]);
    }
}
