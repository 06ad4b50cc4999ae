//! The ways in which a key is misspelt on its way to a visitor: another case, invisible
//! characters, and whatever a sentence leaves stuck to its end.
//!
//! Skeletons are stored, so a change to what `skeleton` gives needs a new column.

use icu_properties::props::{
    DefaultIgnorableCodePoint, ExtendedPictographic, GeneralCategory, GeneralCategoryGroup,
};
use icu_properties::{CodePointMapData, CodePointSetData};

use crate::model::text;

/// The marks that are most often left at the end of a link.
pub fn is_common_trailer(c: char) -> bool {
    matches!(c, '/' | '.' | ',' | ';' | ':' | '!' | ')' | ']' | '\'' | '"')
}

/// Space, an invisible character or punctuation of any script. What a custom key may visibly end
/// in is left out: `-`, `_`, `~`, and emoji such as ‼.
pub fn is_trailer(c: char) -> bool {
    match c {
        '-' | '_' => false,
        // Unicode calls these symbols, but mail and Markdown put them around links.
        '>' | '`' => true,
        _ if c.is_ascii_alphanumeric() => false,
        _ if c.is_whitespace() || is_invisible(c) => true,
        _ => {
            let category = CodePointMapData::<GeneralCategory>::new().get(c);
            GeneralCategoryGroup::Punctuation.contains(category)
                && !CodePointSetData::new::<ExtendedPictographic>().contains(c)
        }
    }
}

fn is_invisible(c: char) -> bool {
    // Tag characters are all that tells the flag of Scotland from that of Wales.
    let is_tag = ('\u{e0020}'..='\u{e007f}').contains(&c);
    !c.is_ascii() && !is_tag && CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

/// `key` itself, then with one more trailer gone each time, since an imported key may end in one.
/// A long run of them is skipped to its start.
pub fn trimmings(key: &str, is_trailer: fn(char) -> bool) -> impl Iterator<Item = &str> {
    const STEPS: usize = 4;
    let bare = key.trim_end_matches(is_trailer);
    std::iter::successors(Some(key), move |key| key.strip_suffix(is_trailer))
        .take_while(move |step| step.len() > bare.len())
        .take(STEPS)
        .chain([bare])
        .filter(|step| !step.is_empty())
}

/// Without invisible characters, such as the one that makes ❤️ of ❤.
pub fn visible(key: &str) -> String {
    text::nfc(&key.replace(is_invisible, "")).into_owned()
}

/// The form in which keys are equal that differ only by case and invisible characters.
pub fn loose(key: &str) -> String {
    let folded = text::fold(key);
    if folded.is_ascii() {
        return folded;
    }
    // Folding makes an i with a second dot of the Turkish İ, whose lower case is a plain i.
    text::nfc(&visible(&folded).replace("i\u{307}", "i")).into_owned()
}

/// What is left, in its own case, without invisible characters, trailers and a preview's `+`.
pub fn stem(key: &str) -> String {
    visible(key).trim_end_matches(|c| c == '+' || is_trailer(c)).to_owned()
}

/// What a key has in common with all its look-alikes: `sale` for `Sale`, `sale.` and `sale+`.
pub fn skeleton(key: &str) -> String {
    stem(&loose(key))
}

/// Whether this folded key is plainly its own skeleton. The view `keys_without_skeleton` makes
/// the same test in SQL.
pub fn is_plain(folded: &str) -> bool {
    folded.is_ascii() && folded.ends_with(|c: char| c.is_ascii_alphanumeric() || "_~-".contains(c))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn trailers_go_one_at_a_time() {
        let steps = |key| trimmings(key, is_trailer).collect::<Vec<_>>();
        assert_eq!(steps("a(b)。 "), ["a(b)。 ", "a(b)。", "a(b)", "a(b"]);
        assert_eq!(steps("abc"), ["abc"]);
        assert_eq!(steps("a.........").last(), Some(&"a"));
    }

    #[test]
    fn lookalikes_share_a_skeleton() {
        let alike = [
            ("sale", "Sale+."),
            ("sale", "sa\u{ad}le\u{a0}"),
            ("menu", "menu」؟।"),
            ("❤", "❤️"),
            ("İzmir", "İZMİR"),
            ("ılık", "ILIK"),
            ("é", "e\u{200b}\u{301}"),
        ];
        for (a, b) in alike {
            assert_eq!(skeleton(a), skeleton(b));
        }
    }

    #[test]
    fn keys_that_read_differently_do_not() {
        let scotland = "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}";
        let wales = "🏴\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}";
        let apart = [
            ("a", "a-"),
            ("a", "a_"),
            ("a", "a‼"),
            ("a.b", "ab"),
            ("año", "ano"),
            ("👍", "👍🏽"),
            ("1", "1️⃣"),
            (scotland, wales),
        ];
        for (a, b) in apart {
            assert_ne!(skeleton(a), skeleton(b));
        }
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        /// A lookup fetches keys by skeleton, so it would miss a spelling that had another.
        #[test]
        fn every_forgiven_spelling_keeps_the_skeleton(
            key in "[aAiIİıßΣς❤\u{fe0f}\u{200d}\u{301}\u{307} .。)+-]{1,8}"
        ) {
            let key = text::nfc(&key);
            for step in trimmings(&key, is_trailer) {
                prop_assert_eq!(skeleton(step), skeleton(&key));
                prop_assert_eq!(skeleton(&text::fold(step)), skeleton(&key));
                prop_assert_eq!(skeleton(&visible(step)), skeleton(&key));
            }
        }

        #[test]
        fn a_plain_key_is_its_own_skeleton(key in "[ -~]{1,4}") {
            let folded = text::fold(&key);
            prop_assert!(!is_plain(&folded) || skeleton(&key) == folded);
        }
    }
}
