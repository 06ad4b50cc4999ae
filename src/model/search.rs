//! The words that a link can be found by. Both stores index exactly these, so search behaves the
//! same on each.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use icu_normalizer::DecomposingNormalizerBorrowed;
use icu_properties::CodePointSetData;
use icu_properties::props::{Ideographic, QuotationMark};
use percent_encoding::percent_decode_str;

use super::link::Link;
use super::text::{first_chars, fold, nfc};

const MAX_WORD_CHARS: usize = 40;
/// Of a very long target only the start is searchable. Keys and title come first and fit.
pub const SEARCHED_BYTES: usize = 4096;
const MAX_QUERY_PARTS: usize = 8;
const APOSTROPHES: [char; 3] = ['\'', '’', 'ʼ'];
/// Accented letters that Unicode does not take apart, in lower case.
const PLAIN_LETTERS: [(char, &str); 6] =
    [('ø', "o"), ('ł', "l"), ('đ', "d"), ('ħ', "h"), ('æ', "ae"), ('œ', "oe")];

/// How much of a link's word a searched word has to be.
#[derive(Clone, Copy, PartialEq)]
pub enum WordMatch {
    Start,
    Whole,
}

/// Lists of distinct words, each after a space, so that `LIKE '% pre%'` finds a prefix.
pub struct Words {
    /// In one case. Earlier releases search these.
    pub strict: String,
    /// Also without accents, and with pairs for text that has no spaces. Empty if that changes
    /// nothing, as for most links.
    pub loose: String,
}

impl Words {
    pub fn of(link: &Link) -> Self {
        let url = readable(link.url());
        let keys = link.claims.iter().filter(|claim| !claim.retired).map(|claim| &*claim.key);
        let other_urls: Vec<_> =
            link.options.other_targets().map(|url| readable(url.as_str())).collect();
        let mut parts: Vec<&str> = other_urls.iter().map(AsRef::as_ref).collect();
        parts.extend(link.title.as_deref());
        parts.extend(keys);
        parts.push(&url);
        // The other targets get room of their own, so that each host can be found.
        let most_bytes = SEARCHED_BYTES + link.options.other_target_bytes();
        let text = parts.join(" ");
        let strict = list(split(&fold(&text)).map(shortened), most_bytes);
        if text.is_ascii() && !text.contains(APOSTROPHES) {
            return Self { strict, loose: String::new() };
        }

        // "O'Brien" is found by "obrien" and by "brien".
        let mut spellings = Vec::new();
        for part in parts.iter().flat_map(|part| part.split_whitespace()) {
            if part.contains(APOSTROPHES) {
                spellings.push(loosen(&part.replace(APOSTROPHES, " ")));
            }
            spellings.push(loosen(part));
        }
        let words = spellings.iter().flat_map(|spelling| loose_words(spelling));
        // Pairs take twice the room of their text.
        let loose = list(words, 2 * most_bytes);
        Self { loose: if loose == strict { String::new() } else { loose }, strict }
    }
}

/// Without its scheme and its escapes.
fn readable(url: &str) -> std::borrow::Cow<'_, str> {
    percent_decode_str(without_scheme(url)).decode_utf8_lossy()
}

fn without_scheme(text: &str) -> &str {
    text.split_once("://").map_or(text, |(_, rest)| rest)
}

fn list<'a>(words: impl Iterator<Item = &'a str>, most_bytes: usize) -> String {
    let mut list = String::new();
    let mut seen = HashSet::default();
    for word in words.filter(|word| seen.insert(*word)) {
        if list.len() + word.len() >= most_bytes {
            break;
        }
        list.extend([" ", word]);
    }
    list
}

fn split(folded: &str) -> impl Iterator<Item = &str> {
    folded.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn shortened(word: &str) -> &str {
    first_chars(word, MAX_WORD_CHARS)
}

/// `text` in one case and width, without accents and apostrophes.
fn loosen(text: &str) -> String {
    // Symbols go first, since some of them would decompose into letters.
    let kept = text.chars().filter(|c| !APOSTROPHES.contains(c) && !is_accent(*c));
    let letters: String = kept.map(|c| if c.is_alphanumeric() { c } else { ' ' }).collect();
    let decomposed = DecomposingNormalizerBorrowed::new_nfkd().normalize(&letters);
    let bare = fold(&decomposed.replace(is_accent, ""));
    PLAIN_LETTERS.iter().fold(bare, |text, (letter, plain)| text.replace(*letter, plain))
}

/// The marks of Latin, Greek and Cyrillic letters. Those of other scripts make a different word.
fn is_accent(c: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&c)
}

/// Whether `c` belongs to Chinese, Japanese or Thai, which put no space between words.
fn is_unspaced(c: char) -> bool {
    let is_kana_or_thai = matches!(c, '\u{3040}'..='\u{30ff}' | '\u{e00}'..='\u{e7f}');
    is_kana_or_thai || CodePointSetData::new::<Ideographic>().contains(c)
}

/// The words of `loosened`, cut again where unspaced text begins or ends.
fn runs(loosened: &str) -> Vec<&str> {
    let mut runs = Vec::new();
    for mut rest in split(loosened) {
        while !rest.is_empty() {
            let starts_unspaced = rest.starts_with(is_unspaced);
            let end = rest.find(|c| is_unspaced(c) != starts_unspaced).unwrap_or(rest.len());
            runs.push(&rest[..end]);
            rest = &rest[end..];
        }
    }
    runs
}

/// Each character of `run` with the one after it, and the last one alone.
fn pairs(run: &str) -> impl Iterator<Item = &str> {
    run.char_indices().map(|(start, _)| first_chars(&run[start..], 2))
}

fn loose_words(loosened: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for run in runs(loosened) {
        if run.starts_with(is_unspaced) {
            words.extend(pairs(run));
        } else {
            words.push(shortened(run));
        }
    }
    words
}

/// The word prefixes to search for. A link that has `text` at the start of a word has them all.
fn prefixes_of(text: &str) -> Vec<String> {
    let mut prefixes: Vec<String> = Vec::new();
    for word in loose_words(&loosen(text)) {
        let ends_last_pair = word.starts_with(is_unspaced)
            && prefixes.last().is_some_and(|pair| pair.ends_with(word));
        if !ends_last_pair && prefixes.len() < MAX_QUERY_PARTS {
            prefixes.push(word.into());
        }
    }
    prefixes
}

/// Prefixes of every link whose target starts with `url`, or has it as its host.
pub fn prefixes_of_url(url: &str) -> Vec<String> {
    prefixes_of(&readable(url))
}

/// The commonest word that starts with `prefix` in `lists` of `Words`. The shortest wins a tie.
pub fn likeliest_word<'a>(prefix: &'a str, lists: &[&'a str]) -> &'a str {
    let mut counts: HashMap<&str, usize> = HashMap::default();
    for word in lists.iter().flat_map(|list| split(list)).filter(|word| word.starts_with(prefix)) {
        *counts.entry(word).or_default() += 1;
    }
    let best = counts.into_iter().min_by_key(|&(word, count)| (Reverse(count), word.len(), word));
    best.map_or(prefix, |(word, _)| word)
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
        let text = nfc(without_scheme(text));
        // These merely join or enclose words, unless they are all that was typed.
        let has_words = text.contains(char::is_alphanumeric);
        let is_quote = |c| CodePointSetData::new::<QuotationMark>().contains(c);
        let is_ignored = |c| has_words && ("/.-:?=".contains(c) || is_quote(c) || is_accent(c));
        let is_no_symbol =
            |c: char| c.is_alphanumeric() || c.is_whitespace() || c.is_control() || is_ignored(c);
        let symbols = text
            .split(is_no_symbol)
            .filter(|run| !run.is_empty())
            .take(MAX_QUERY_PARTS)
            .map(|run| shortened(run).into())
            .collect();
        let decoded = percent_decode_str(&text).decode_utf8();
        Self { prefixes: prefixes_of(decoded.as_deref().unwrap_or(&text)), symbols }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::link::LinkId;
    use crate::model::link::draft::LinkDraft;
    use crate::model::link::key::Key;
    use crate::model::link::target::Target;
    use crate::model::owner::OwnerId;
    use crate::model::site::DomainId;

    fn words(title: &str, url: &str) -> Words {
        let draft = LinkDraft {
            key: Key::parse("k").ok(),
            target: Target::parse(url, &[]).ok(),
            title: Some(title.into()),
            ..LinkDraft::blank(OwnerId(1), DomainId::DEFAULT)
        };
        Words::of(&draft.into_link(LinkId(1)).unwrap())
    }

    fn has_all(words: &Words, prefixes: &[String]) -> bool {
        let searched = if words.loose.is_empty() { &words.strict } else { &words.loose };
        prefixes.iter().all(|prefix| searched.contains(&format!(" {prefix}")))
    }

    fn finds(query: &str, title: &str) -> bool {
        let search = Search::parse(query);
        search.symbols.is_empty() && has_all(&words(title, "example.com"), &search.prefixes)
    }

    #[test]
    fn words_are_folded_decoded_and_distinct() {
        let words = words("Spring SALE, büro", "https://example.com/B%C3%BCro/example?x=1");
        assert_eq!(words.strict, " spring sale büro example com x 1");
        assert_eq!(words.loose, " spring sale buro example com x 1");
    }

    #[test]
    fn loose_words_are_left_out_where_they_add_nothing() {
        assert_eq!(words("Spring — скидка", "example.com").loose, "");
    }

    #[test]
    fn accents_quotes_and_width_do_not_matter() {
        for (query, title) in [
            ("cafe", "Café"),
            ("café", "Cafe"),
            ("cafe", "Cafe\u{301}"),
            ("istanbul", "İstanbul"),
            ("İSTANBUL", "istanbul"),
            ("lodz", "Łódź"),
            ("“spring sale”", "Spring sale"),
            ("\"spring\"", "«Spring»"),
            ("o'brien", "O’Brien"),
            ("obrien", "O'Brien"),
            ("brien", "O'Brien"),
            ("pdf", "ＰＤＦ"),
        ] {
            assert!(finds(query, title), "{query} in {title}");
        }
    }

    #[test]
    fn a_word_is_found_inside_text_without_spaces() {
        for query in ["東京", "観光", "ガイド", "京", "ド", "東京の観光", "iphone", "版"]
        {
            assert!(finds(query, "春の東京の観光ガイドiPhone版"), "{query}");
        }
        for query in ["京都", "カイト", "phone"] {
            assert!(!finds(query, "春の東京の観光ガイドiPhone版"), "{query}");
        }
    }

    #[test]
    fn symbols_in_a_query_are_kept_apart_from_words() {
        let search = Search::parse("https://Example.com/a 100% _");
        assert_eq!(search.prefixes, ["example", "com", "a", "100"]);
        assert_eq!(search.symbols, ["%", "_"]);
    }

    #[test]
    fn a_prefix_stands_for_its_commonest_word() {
        let lists = [" wind winter", " twin winter", " wine twin", " twin winter wines"];
        assert_eq!(likeliest_word("win", &lists), "winter");
        assert_eq!(likeliest_word("win", &[" winter winy"]), "winy");
        assert_eq!(likeliest_word("東", &[" 東京 京", " 東北 東京"]), "東京");
        assert_eq!(likeliest_word("snow", &lists), "snow");
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn a_link_is_found_by_its_own_title_and_target(text in "[a-cA-CéİßØ東京ガ'’™ %/-]{1,12}") {
            let target = Target::parse(&format!("https://example.com/{text}"), &[]).unwrap();
            prop_assert!(has_all(&words(&text, "example.com"), &prefixes_of(&text)));
            prop_assert!(has_all(&words("t", target.as_str()), &prefixes_of_url(target.as_str())));
        }
    }
}
