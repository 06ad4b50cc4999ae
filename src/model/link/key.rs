//! Keys: how any key may be spelt, and the stricter rules for one that a user chooses.
//!
//! A key is always in NFC and is otherwise never changed: what cannot be kept is refused.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use icu_properties::props::{
    DefaultIgnorableCodePoint, EmojiComponent, ExtendedPictographic, GeneralCategory,
    GeneralCategoryGroup,
};
use icu_properties::{CodePointMapData, CodePointSetData};
use percent_encoding::{AsciiSet, utf8_percent_encode};

use crate::error::{Code, Error, Result, quoted};
use crate::model::text::{ESCAPED_IN_URLS, nfc};

const MAX_CHARS: usize = 128;
/// The longest key of any origin. It has to fit an index entry.
pub const MAX_BYTES: usize = 1024;

const RESERVED: [&str; 5] = ["shorten", "robots.txt", "favicon.ico", "yourls-api.php", "-"];
const RESERVED_PREFIXES: [&str; 4] = ["-/", "api/", "rest/", ".well-known/"];

const ESCAPED: &AsciiSet = &ESCAPED_IN_URLS.remove(b'/').remove(b'+');

/// A key that a browser can ask for, and that no route of ours takes.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(String);

impl Key {
    pub fn parse(text: &str) -> Result<Self> {
        if text.is_empty() {
            return refuse("The key is empty. Leave it out to get a generated one.");
        }
        check_bytes(text)?;
        let text = nfc(text);
        // Normalising can make a text longer.
        check_bytes(&text)?;
        if is_reserved(&text) {
            let detail = format!("{} is reserved for the server. Pick another key.", quoted(&text));
            return Err(Error::new(Code::KeyReserved, detail).at("key"));
        }
        if text.contains(char::is_control) {
            return refuse("A key cannot hold a control character.");
        }
        if text.split('/').any(|segment| matches!(segment, "." | "..")) {
            return refuse("A key cannot have “.” or “..” as a part: browsers remove those.");
        }
        Ok(Self(text.into_owned()))
    }

    /// For the store: a key that was parsed before it was written.
    pub fn from_stored(text: String) -> Self {
        Self(text)
    }

    /// Whether a user may choose this key. An imported one need not pass.
    pub fn check_custom(&self) -> Result<()> {
        let length = self.chars().count();
        if length > MAX_CHARS {
            return refuse(format!("A key has {MAX_CHARS} characters at most; this has {length}."));
        }
        if let Some(c) = first_forbidden_char(self) {
            let shown = match c {
                ' ' => "a space".into(),
                c if c.is_ascii_graphic() => format!("“{c}”"),
                c => format!("the character U+{:04X} there", u32::from(c)),
            };
            return refuse(format!(
                "A key cannot hold {shown}. Use letters, digits, emoji and - _ . ~ /"
            ));
        }
        if self.ends_with(['.', '/']) {
            return refuse("A key cannot end in “.” or “/”.");
        }
        if self.split('/').any(str::is_empty) {
            return refuse("A key cannot start with “/” or hold “//”.");
        }
        Ok(())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Key {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn refuse<T>(detail: impl Into<Cow<'static, str>>) -> Result<T> {
    Err(Error::new(Code::InvalidKey, detail).at("key"))
}

fn check_bytes(text: &str) -> Result<()> {
    if text.len() > MAX_BYTES {
        return refuse(format!("A key has {MAX_CHARS} characters at most; this is far longer."));
    }
    Ok(())
}

/// The first character that has no place in a custom key.
fn first_forbidden_char(text: &str) -> Option<char> {
    let mut before: Option<char> = None;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let category = CodePointMapData::<GeneralCategory>::new().get(c);
        let follows_non_ascii = before.is_some_and(|before| !before.is_ascii());
        let allowed = if c.is_ascii() {
            c.is_ascii_alphanumeric() || "-_.~/".contains(c)
        } else if matches!(c, '\u{200c}' | '\u{200d}') {
            // Joiners belong inside emoji and Persian or Indic words; elsewhere they only hide.
            follows_non_ascii && chars.peek().is_some_and(|next| !next.is_ascii())
        } else if CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c) {
            let in_keycap = chars.peek() == Some(&'\u{20e3}') && before.is_some();
            CodePointSetData::new::<EmojiComponent>().contains(c)
                && (follows_non_ascii || in_keycap)
        } else if GeneralCategoryGroup::Mark.contains(category) {
            before.is_some()
        } else {
            c.is_alphanumeric()
                || CodePointSetData::new::<ExtendedPictographic>().contains(c)
                || CodePointSetData::new::<EmojiComponent>().contains(c)
        };
        if !allowed {
            return Some(c);
        }
        before = Some(c);
    }
    None
}

pub fn is_reserved(key: &str) -> bool {
    RESERVED.contains(&key) || RESERVED_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

pub fn to_path(key: &str) -> impl fmt::Display {
    utf8_percent_encode(key, ESCAPED)
}

/// The marks that separate keys in a list, which only an imported key can hold.
const IN_LISTS: [(&str, &str); 4] = [("%", "%25"), (" ", "%20"), (",", "%2C"), ("|", "%7C")];

pub fn to_list(key: &str) -> String {
    IN_LISTS.iter().fold(key.into(), |key, (mark, escape)| key.replace(mark, escape))
}

pub fn from_list(item: &str) -> String {
    IN_LISTS.iter().rfold(item.into(), |item, (mark, escape)| item.replace(escape, mark))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::link::spelling::{is_trailer, trimmings};

    fn custom(text: &str) -> Result<Key> {
        let key = Key::parse(text)?;
        key.check_custom().map(|()| key)
    }

    #[test]
    fn the_byte_limit_holds_after_normalising() {
        // NFC splits this letter into two, of three bytes each.
        assert!(Key::parse(&"\u{958}".repeat(170)).is_ok());
        assert!(Key::parse(&"\u{958}".repeat(171)).is_err());
    }

    #[test]
    fn keys_of_any_script_are_kept_as_typed() {
        let keys = [
            "a",
            "spring-sale_2.0~x/y",
            "api",
            "Shorten",
            "-x",
            "büro",
            "東京",
            "हिन्दी",
            "می‌خواهم",
            "👩‍👩‍👧",
            "❤️",
            "🇳🇵",
            "👍🏽",
            "1️⃣",
        ];
        for key in keys {
            assert_eq!(custom(key).unwrap().as_str(), key);
        }
        assert_eq!(custom("bu\u{308}ro").unwrap().as_str(), "büro");
    }

    #[test]
    fn bad_keys_are_refused_with_their_cause() {
        let long = "é".repeat(129);
        let cases = [
            ("", "empty"),
            ("a b", "a space"),
            ("a?b", "“?”"),
            ("50%", "“%”"),
            ("a+", "“+”"),
            ("a.", "end in"),
            ("a/", "end in"),
            ("/a", "start with"),
            ("a//b", "“//”"),
            ("a/../b", "browsers remove"),
            ("a\0", "control"),
            ("pay\u{200d}pal", "U+200D"),
            ("a\u{202e}b", "U+202E"),
            ("a\u{fe0f}", "U+FE0F"),
            ("\u{3164}", "U+3164"),
            (&long, "129"),
            ("shorten", "reserved"),
            ("-", "reserved"),
            ("api/x", "reserved"),
            (".well-known/x", "reserved"),
        ];
        for (key, cause) in cases {
            let error = custom(key).unwrap_err();
            assert!(error.detail.contains(cause), "{key:?}: {error}");
        }
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        /// Refused texts are drawn again, and too many of them fail the test.
        #[test]
        fn a_custom_key_changes_by_nfc_alone(text in "[a-cA-C/._~é\u{301}ß東😀-]{1,6}") {
            prop_assume!(custom(&text).is_ok());
            let key = custom(&text).unwrap();
            prop_assert_eq!(key.as_str(), nfc(&text));
            prop_assert_eq!(trimmings(&key, is_trailer).count(), 1);
            prop_assert_eq!(custom(&key).unwrap(), key);
        }
    }
}
