//! The source and the columns that the user has chosen for a file.

use super::field::{Field, normalized, normalized_names};
use super::sources::Source;
use crate::error::{Error, Result, quoted};

#[derive(Debug, Clone, Default)]
pub struct MappingChoices {
    pub source: Option<&'static Source>,
    pub columns: Vec<ColumnChoice>,
}

#[derive(Debug, Clone)]
pub struct ColumnChoice {
    pub column: String,
    normalized_name: String,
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
        Self { column: column.trim().into(), normalized_name: normalized(column), field }
    }

    /// The column with just this name, or else the first whose name is much the same.
    pub(super) fn index_among(
        &self,
        names: &[String],
        normalized_names: &[String],
    ) -> Option<usize> {
        let is_alike = |name: &String| !name.is_empty() && *name == self.normalized_name;
        let exact = names.iter().position(|name| *name == self.column);
        exact.or_else(|| normalized_names.iter().position(is_alike))
    }
}

impl MappingChoices {
    /// A choice of a column that is not among `names`.
    pub fn first_missing(&self, names: &[String]) -> Option<&ColumnChoice> {
        let normalized_names = normalized_names(names);
        self.columns.iter().find(|choice| choice.index_among(names, &normalized_names).is_none())
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = Field> {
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
