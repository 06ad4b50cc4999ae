//! Titles and tags: a user's own words, kept as text within limits.

use crate::error::{Error, Result, quoted};
use crate::model::text::{first_chars, line, nfc};

const MAX_TITLE_CHARS: usize = 512;
const MAX_TAG_CHARS: usize = 64;
const MAX_TAGS: usize = 32;
/// Tags offered in menus and listed on their page.
pub const MAX_LISTED_TAGS: usize = 500;
/// The page of tags stops counting a tag's links here.
pub const MAX_COUNTED_LINKS: i64 = 1000;

pub fn title(text: &str) -> Result<Option<String>> {
    line(text, "title", "A title", MAX_TITLE_CHARS)
}

/// As much of `text` as a title can hold. For titles that a program copied from a page, where
/// refusing one would lose the link.
pub fn cut_title(text: &str) -> &str {
    first_chars(text, MAX_TITLE_CHARS)
}

/// The same on one line, for a title that is passed on just as it was found.
pub fn usable_title(text: &str) -> String {
    cut_title(text).replace(char::is_control, " ")
}

pub fn tag(text: &str, field: &'static str) -> Result<Option<String>> {
    line(&nfc(text), field, "A tag", MAX_TAG_CHARS)
}

/// Sorted and without repeats. Commas are refused because forms and CSV separate tags with them.
pub fn tags(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<String>> {
    let mut tags = Vec::new();
    for text in texts {
        let Some(tag) = tag(text.as_ref(), "tags")? else { continue };
        if tag.contains(',') {
            let detail = format!("The tag {} holds a comma. Make it two tags.", quoted(&tag));
            return Err(Error::invalid("tags", detail));
        }
        if let Err(place) = tags.binary_search(&tag) {
            tags.insert(place, tag);
        }
        if tags.len() > MAX_TAGS {
            return Err(Error::invalid("tags", format!("A link has {MAX_TAGS} tags at most.")));
        }
    }
    Ok(tags)
}
