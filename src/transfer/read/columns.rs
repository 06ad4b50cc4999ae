//! A file's columns as its user is shown them. In JSON, those of all its items together.

use super::cell::is_url;
use super::field::Field;
use super::input::unreadable;
use super::limits;
use super::mapping::Mapping;
use crate::error::{Error, Result};
use crate::model::text::brief;

const NAME_CHARS: usize = 80;
const EXAMPLE_CHARS: usize = 60;

#[derive(Debug, Clone)]
pub struct Column {
    pub name: String,
    /// `None` if it is left out.
    pub field: Option<Field>,
    /// In some JSON items, another column feeds its field.
    pub is_partly_left_out: bool,
    /// Its first value.
    pub example: String,
    is_named: bool,
}

impl Column {
    pub fn holds_urls(&self) -> bool {
        is_url(&self.example)
    }
}

#[derive(Default)]
pub struct Columns {
    all: Vec<Column>,
    /// Where each column of the present mapping is in `all`.
    present: Vec<usize>,
}

/// Names that are short, in one line, and different, so that a choice can refer to each.
pub fn distinct_names(names: &[String]) -> Result<Vec<String>> {
    if names.len() > limits::COLUMNS {
        return Err(too_many());
    }
    let mut distinct = Vec::with_capacity(names.len());
    for (name, number) in names.iter().zip(1..) {
        let mut name = brief(name, NAME_CHARS);
        if name.is_empty() {
            name = format!("column {number}");
        }
        while distinct.contains(&name) {
            name = format!("{name} ({number})");
        }
        distinct.push(name);
    }
    Ok(distinct)
}

impl Columns {
    /// `written` has the names as the file has them.
    pub fn add(&mut self, mapping: &Mapping, written: &[String]) -> Result<()> {
        self.present.clear();
        for (index, name) in mapping.names.iter().enumerate() {
            let field = mapping.field_of(index);
            let known = self.all.iter().position(|column| column.name == *name);
            self.present.push(known.unwrap_or(self.all.len()));
            if let Some(known) = known {
                let column = &mut self.all[known];
                column.is_partly_left_out |= column.field.is_some() != field.is_some();
                column.field = column.field.or(field);
                continue;
            }
            self.all.push(Column {
                name: name.clone(),
                field,
                is_partly_left_out: false,
                example: String::new(),
                is_named: !written[index].trim().is_empty(),
            });
        }
        if self.all.len() > limits::COLUMNS { Err(too_many()) } else { Ok(()) }
    }

    pub fn take_examples(&mut self, cells: &[String]) {
        for (index, cell) in self.present.iter().zip(cells) {
            let column = &mut self.all[*index];
            // That column may hold the password itself.
            if column.example.is_empty()
                && !cell.is_empty()
                && column.field != Some(Field::HasPassword)
            {
                column.example = brief(cell, EXAMPLE_CHARS);
            }
        }
    }

    /// Without the empty, nameless ones that spreadsheets leave around a table.
    pub fn into_shown(self) -> Vec<Column> {
        let is_shown = |column: &Column| {
            column.is_named || column.field.is_some() || !column.example.is_empty()
        };
        self.all.into_iter().filter(is_shown).collect()
    }
}

fn too_many() -> Error {
    unreadable(format!("This file has over {} columns. Remove some.", limits::COLUMNS))
}
