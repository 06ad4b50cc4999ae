//! Which column feeds which field: as the user chose, or else as the names say.
//!
//! Case, spacing, punctuation and order of the names make no difference.

use strum::{EnumCount, VariantArray};

use super::field::{Field, normalized_names};
use super::mapping_choices::{ColumnChoice, MappingChoices};
use super::sources::{self, Source};

pub struct Mapping {
    pub source: &'static Source,
    pub names: Vec<String>,
    /// The columns of each field, the surest first.
    indexes: [Vec<usize>; Field::COUNT],
    /// Columns that are left out though they send some visitors elsewhere.
    pub rule_columns: Vec<usize>,
    /// The user has named the key's column, so a short URL beside it only gives the host.
    pub is_key_chosen: bool,
}

impl Mapping {
    pub fn new(names: Vec<String>, source: &'static Source, choices: &MappingChoices) -> Self {
        let normalized_names = normalized_names(&names);
        let mut matcher = Matcher {
            free: normalized_names.iter().map(|name| Some(name.as_str())).collect(),
            indexes: std::array::from_fn(|_| Vec::new()),
            chosen: choices.fields().collect(),
        };
        for choice in &choices.columns {
            if let Some(index) = choice.index_among(&names, &normalized_names) {
                matcher.assign(index, choice.field);
            }
        }
        matcher.match_names(source);
        let is_rule = |index: &usize| {
            matcher.free[*index].is_some_and(|name| source.rule_columns.contains(&name))
        };
        Self {
            source,
            rule_columns: (0..names.len()).filter(is_rule).collect(),
            names,
            is_key_chosen: matcher.has_choice(Field::Key) && !matcher.has_choice(Field::ShortUrl),
            indexes: matcher.indexes,
        }
    }

    /// By the usual names alone, without a source or the user's choices.
    pub fn usual(names: Vec<String>) -> Self {
        Self::new(names, &sources::TABLE, &MappingChoices::default())
    }

    /// For a column that was found to hold the URLs, though its name does not say so.
    pub fn assume_urls_in(&mut self, index: usize, choices: &MappingChoices) {
        let normalized_names = normalized_names(&self.names);
        let index_of = |choice: &ColumnChoice| choice.index_among(&self.names, &normalized_names);
        let is_chosen = choices.columns.iter().any(|choice| index_of(choice) == Some(index));
        if !self.has(Field::Url) && !is_chosen {
            self.indexes[Field::Url as usize].push(index);
        }
    }

    pub fn indexes(&self, field: Field) -> &[usize] {
        &self.indexes[field as usize]
    }

    pub fn has(&self, field: Field) -> bool {
        !self.indexes(field).is_empty()
    }

    pub fn field_of(&self, index: usize) -> Option<Field> {
        Field::VARIANTS.iter().copied().find(|field| self.indexes(*field).contains(&index))
    }

    /// How many columns feed a field.
    pub fn mapped_columns(&self) -> usize {
        self.indexes.iter().map(Vec::len).sum()
    }
}

struct Matcher<'a> {
    /// The normalized name of each column that is not decided yet.
    free: Vec<Option<&'a str>>,
    indexes: [Vec<usize>; Field::COUNT],
    /// The fields for which the user has chosen a column.
    chosen: Vec<Field>,
}

impl Matcher<'_> {
    fn match_names(&mut self, source: &Source) {
        // A column that is plainly named as the key or the short URL comes before a source's own.
        for field in [Field::Key, Field::ShortUrl] {
            self.offer_all(field.names(), field);
        }
        for &(name, field) in source.columns {
            match field {
                // A source may have several ways to end a link, and the earliest holds.
                Some(Field::ExpiresAt) => self.offer_all(&[name], Field::ExpiresAt),
                Some(field) => self.offer(name, field),
                None => self.assign_all(name, None),
            }
        }
        let has_sure_url_column = self.has_sure_url_column();
        for &field in Field::VARIANTS {
            if field.closes_link() {
                self.offer_all(field.names(), field);
            } else {
                field.names().iter().for_each(|name| self.offer(name, field));
            }
        }

        // These names are too vague to stand against any other.
        if !self.has(Field::Key) {
            self.offer("short", Field::ShortUrl);
        }
        if !self.has(Field::ShortUrl) {
            self.offer("code", Field::Key);
            self.offer("alias", Field::Key);
        }
        self.offer("alias", Field::Aliases);
        // Beside a column that is plainly the destination, "Link" is the short one.
        if has_sure_url_column {
            self.offer("link", Field::ShortUrl);
        }
    }

    /// Whether the URL column is one of those whose names rank above "link", other than "url".
    fn has_sure_url_column(&self) -> bool {
        let mut surer = Field::Url.names().iter().take_while(|name| **name != "link");
        let first = surer.find(|name| !self.free_columns_named(name).is_empty());
        first.is_some_and(|name| *name != "url") && !self.has(Field::Url)
    }

    fn has(&self, field: Field) -> bool {
        !self.indexes[field as usize].is_empty()
    }

    fn has_choice(&self, field: Field) -> bool {
        self.chosen.contains(&field)
    }

    /// Whether the user has settled which columns feed `field`.
    fn is_settled_by_user(&self, field: Field) -> bool {
        let has_chosen_key = field == Field::Key && self.has_choice(Field::ShortUrl);
        has_chosen_key || (self.has_choice(field) && !field.closes_link())
    }

    fn free_columns_named(&self, name: &str) -> Vec<usize> {
        (0..self.free.len()).filter(|index| self.free[*index] == Some(name)).collect()
    }

    fn assign(&mut self, index: usize, field: Option<Field>) {
        self.free[index] = None;
        if let Some(field) = field {
            self.indexes[field as usize].push(index);
        }
    }

    fn assign_all(&mut self, name: &str, field: Option<Field>) {
        for index in self.free_columns_named(name) {
            self.assign(index, field);
        }
    }

    /// Gives `field` the first free column with this name, if it has room for one.
    fn offer(&mut self, name: &str, field: Field) {
        let has_room = field.closes_link() || (!self.has(field) && !self.is_settled_by_user(field));
        if has_room && let Some(&index) = self.free_columns_named(name).first() {
            self.assign(index, Some(field));
        }
    }

    fn offer_all(&mut self, names: &[&str], field: Field) {
        if !self.is_settled_by_user(field) {
            for name in names {
                self.assign_all(name, Some(field));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The source, and then each column's field.
    fn mapped(header: &str, choices: &[&str]) -> String {
        let columns = choices.iter().map(|choice| choice.parse().unwrap()).collect();
        let names: Vec<String> = header.split(',').map(Into::into).collect();
        let normalized_names = normalized_names(&names);
        let source = sources::recognise(&normalized_names, false);
        let mapping = Mapping::new(names, source, &MappingChoices { source: None, columns });
        let field = |index| mapping.field_of(index).map_or("-".into(), |field| field.to_string());
        format!(
            "{}: {}",
            source.name,
            (0..normalized_names.len()).map(field).collect::<Vec<_>>().join(" ")
        )
    }

    #[test]
    fn names_decide_and_a_vague_one_yields_to_a_plain_one() {
        for (header, expected) in [
            ("Name,LINK", "table: title url"),
            ("Link,URL", "table: - url"),
            ("Link,Destination", "table: short_url url"),
            ("Short link,Long link,Hits", "table: short_url url clicks"),
            ("Key,Target,Source,Hits", "table: key url - clicks"),
            ("Source,Target,Hits,Medium", "table: - url clicks -"),
            ("Name,Address,Target", "table: title - url"),
            ("Short URL,URL,Code,Alias", "table: short_url url - aliases"),
            ("Code,URL,Created (UTC)", "table: key url created_at"),
            ("url,disabled,banned,title,notes", "table: url disabled disabled title -"),
            ("url,Clicks (30d),Total clicks", "table: url - clicks"),
            ("url,Clicks %,Visits", "table: url - clicks"),
            ("source,target,hits", "yourls-plugin: key url clicks"),
            ("Long URL ,Custom Bitlink,Bitlink", "bitly: url custom_urls short_url"),
            ("key,address,target,banned,visit_count", "kutt: key - url disabled clicks"),
        ] {
            assert_eq!(mapped(header, &[]), expected, "{header}");
        }
    }

    #[test]
    fn a_choice_replaces_the_column_that_the_names_gave() {
        assert_eq!(mapped("key,url,Mine", &["key=mine"]), "table: - url key");
        assert_eq!(mapped("url,title,notes", &["=title"]), "table: url - title");
        assert_eq!(mapped("key,url,Printed", &["short_url=Printed"]), "table: - url short_url");
        assert_eq!(mapped("url,banned,Off", &["disabled=Off"]), "table: url disabled disabled");
    }
}
