//! Which column feeds which field: as the user chose, or else as the names say.
//!
//! Case, spacing, punctuation and order of the names make no difference.

use strum::{EnumCount, VariantArray};

use super::field::{Field, plain, plain_names};
use super::sources::Source;
use crate::error::{Error, Result, quoted};

/// What the user has said of a file.
#[derive(Debug, Clone, Default)]
pub struct Choices {
    pub source: Option<&'static Source>,
    pub columns: Vec<ColumnChoice>,
}

#[derive(Debug, Clone)]
pub struct ColumnChoice {
    pub column: String,
    plain_name: String,
    /// `None` leaves the column out.
    pub field: Option<Field>,
}

/// From `FIELD=NAME`. Without a field, the column is left out.
impl std::str::FromStr for ColumnChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((field, column)) = text.split_once('=') else {
            let detail = format!("{} is not of the form key=Slug.", quoted(text));
            return Err(Error::invalid("columns", detail));
        };
        let field = Some(field.trim()).filter(|field| !field.is_empty());
        Ok(Self::new(column, field.map(str::parse).transpose()?))
    }
}

impl ColumnChoice {
    pub fn new(column: &str, field: Option<Field>) -> Self {
        Self { column: column.trim().into(), plain_name: plain(column), field }
    }

    /// The column with just this name, or else the first whose name is much the same.
    fn place_among(&self, names: &[String], plain_names: &[String]) -> Option<usize> {
        let is_alike = |name: &String| !name.is_empty() && *name == self.plain_name;
        let exact = names.iter().position(|name| *name == self.column);
        exact.or_else(|| plain_names.iter().position(is_alike))
    }
}

impl Choices {
    /// A choice of a column that is not among `names`.
    pub fn first_missing(&self, names: &[String]) -> Option<&ColumnChoice> {
        let plain_names = plain_names(names);
        self.columns.iter().find(|choice| choice.place_among(names, &plain_names).is_none())
    }

    fn fields(&self) -> impl Iterator<Item = Field> {
        self.columns.iter().filter_map(|choice| choice.field)
    }

    /// Refuses two columns for a field that takes one, since the second would be lost.
    pub fn check(&self) -> Result<()> {
        for field in self.fields().filter(|field| !field.closes_link() && !field.gives_key()) {
            let mut chosen = self.columns.iter().filter(|choice| choice.field == Some(field));
            if let (Some(first), Some(second)) = (chosen.next(), chosen.next()) {
                let detail = format!(
                    "Both {} and {} are chosen for {field}, which takes one column.",
                    quoted(&first.column),
                    quoted(&second.column)
                );
                return Err(Error::invalid("columns", detail));
            }
        }
        Ok(())
    }
}

pub struct Mapping {
    pub source: &'static Source,
    pub names: Vec<String>,
    /// The columns of each field, the surest first.
    places: [Vec<usize>; Field::COUNT],
    /// Columns that are left out though they send some visitors elsewhere.
    pub rules: Vec<usize>,
    /// The user has named the key's column, so a short URL beside it only gives the host.
    pub is_key_chosen: bool,
}

impl Mapping {
    pub fn new(names: Vec<String>, source: &'static Source, choices: &Choices) -> Self {
        let plain_names = plain_names(&names);
        let mut matcher = Matcher {
            free: plain_names.iter().map(|name| Some(name.as_str())).collect(),
            places: std::array::from_fn(|_| Vec::new()),
            chosen: [false; Field::COUNT],
        };
        choices.fields().for_each(|field| matcher.chosen[field as usize] = true);
        for choice in &choices.columns {
            if let Some(place) = choice.place_among(&names, &plain_names) {
                matcher.assign(place, choice.field);
            }
        }
        matcher.match_names(source);
        let is_rule =
            |place: &usize| matcher.free[*place].is_some_and(|name| source.rules.contains(&name));
        Self {
            source,
            rules: (0..names.len()).filter(is_rule).collect(),
            names,
            is_key_chosen: matcher.has_choice(Field::Key) && !matcher.has_choice(Field::ShortUrl),
            places: matcher.places,
        }
    }

    /// For a column that was found to hold the URLs, though its name does not say so.
    pub fn assume_urls_in(&mut self, place: usize, choices: &Choices) {
        let plain_names = plain_names(&self.names);
        let place_of = |choice: &ColumnChoice| choice.place_among(&self.names, &plain_names);
        let is_chosen = choices.columns.iter().any(|choice| place_of(choice) == Some(place));
        if !self.has(Field::Url) && !is_chosen {
            self.places[Field::Url as usize].push(place);
        }
    }

    pub fn places(&self, field: Field) -> &[usize] {
        &self.places[field as usize]
    }

    pub fn has(&self, field: Field) -> bool {
        !self.places(field).is_empty()
    }

    pub fn field_of(&self, place: usize) -> Option<Field> {
        Field::VARIANTS.iter().copied().find(|field| self.places(*field).contains(&place))
    }

    /// How many columns feed a field.
    pub fn mapped(&self) -> usize {
        self.places.iter().map(Vec::len).sum()
    }
}

struct Matcher<'a> {
    /// The plain name of each column that is not decided yet.
    free: Vec<Option<&'a str>>,
    places: [Vec<usize>; Field::COUNT],
    /// For each field, whether the user has chosen a column for it.
    chosen: [bool; Field::COUNT],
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
                None => self.places_of(name).into_iter().for_each(|place| self.assign(place, None)),
            }
        }
        let has_plain_url = self.has_plain_url();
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
        if has_plain_url {
            self.offer("link", Field::ShortUrl);
        }
    }

    /// Whether the URL column is one of those whose names rank above "link", other than "url".
    fn has_plain_url(&self) -> bool {
        let mut surer = Field::Url.names().iter().take_while(|name| **name != "link");
        let first = surer.find(|name| !self.places_of(name).is_empty());
        first.is_some_and(|name| *name != "url") && !self.has(Field::Url)
    }

    fn has(&self, field: Field) -> bool {
        !self.places[field as usize].is_empty()
    }

    fn has_choice(&self, field: Field) -> bool {
        self.chosen[field as usize]
    }

    /// Whether the user has settled which columns feed `field`.
    fn is_chosen(&self, field: Field) -> bool {
        let has_chosen_key = field == Field::Key && self.has_choice(Field::ShortUrl);
        has_chosen_key || (self.has_choice(field) && !field.closes_link())
    }

    fn places_of(&self, name: &str) -> Vec<usize> {
        (0..self.free.len()).filter(|place| self.free[*place] == Some(name)).collect()
    }

    fn assign(&mut self, place: usize, field: Option<Field>) {
        self.free[place] = None;
        if let Some(field) = field {
            self.places[field as usize].push(place);
        }
    }

    /// Gives `field` the first free column with this name, if it has room for one.
    fn offer(&mut self, name: &str, field: Field) {
        let has_room = field.closes_link() || (!self.has(field) && !self.is_chosen(field));
        if has_room && let Some(&place) = self.places_of(name).first() {
            self.assign(place, Some(field));
        }
    }

    fn offer_all(&mut self, names: &[&str], field: Field) {
        if !self.is_chosen(field) {
            for name in names {
                self.places_of(name).into_iter().for_each(|place| self.assign(place, Some(field)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transfer::read::sources;

    /// The source, and then each column's field.
    fn mapped(header: &str, choices: &[&str]) -> String {
        let columns = choices.iter().map(|choice| choice.parse().unwrap()).collect();
        let names: Vec<String> = header.split(',').map(Into::into).collect();
        let plain_names = plain_names(&names);
        let source = sources::recognise(&plain_names, false);
        let mapping = Mapping::new(names, source, &Choices { source: None, columns });
        let field = |place| mapping.field_of(place).map_or("-".into(), |field| field.to_string());
        format!(
            "{}: {}",
            source.name,
            (0..plain_names.len()).map(field).collect::<Vec<_>>().join(" ")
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
