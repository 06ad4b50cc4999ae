//! The options of an import as its page has them, a menu for each column among them.

use serde::Deserialize;
use strum::VariantArray;

use crate::error::Result;
use crate::links::import::ImportMode;
use crate::model::text::unless_blank;
use crate::model::time::parse_zone;
use crate::secret;
use crate::transfer::import::ImportOptions;
use crate::transfer::read::columns::Column;
use crate::transfer::read::field::Field;
use crate::transfer::read::mapping_choices::MappingChoices;
use crate::transfer::read::{parse_encoding, sources};
use crate::web::extract::form_state::FormState;

pub const OPTIONS: [&str; 5] = ["source", "domains", "date_order", "time_zone", "encoding"];
/// Before the number in the name of a column's menu.
const MENU: &str = "column";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ImportForm {
    pub action: ImportAction,
    name: String,
    source: String,
    domains: String,
    date_order: String,
    time_zone: String,
    encoding: String,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ImportAction {
    #[default]
    #[serde(alias = "")]
    Preview,
    Import,
    /// Download the short URLs. Once the links are in, a dry run finds the key of each.
    Table,
}

impl ImportForm {
    pub fn options(self, form: &FormState) -> Result<ImportOptions> {
        let destinations = self.domains.split([',', ' ']).filter(|part| !part.is_empty());
        let zone = unless_blank(&self.time_zone).map(parse_zone).transpose();
        let choices = MappingChoices {
            source: unless_blank(&self.source).map(sources::named).transpose()?,
            columns: chosen(form).map(|(_, value)| value.parse()).collect::<Result<_>>()?,
        };
        Ok(ImportOptions {
            mode: ImportMode { dry_run: self.action != ImportAction::Import, is_command: false },
            choices,
            destinations: destinations.map(str::parse).collect::<Result<_>>()?,
            date_order: unless_blank(&self.date_order).map(str::parse).transpose()?,
            zone: zone.map_err(|error| error.at("time_zone"))?,
            encoding: unless_blank(&self.encoding).map(parse_encoding).transpose()?,
            file_name: self.name,
            ..ImportOptions::default()
        })
    }
}

/// The name and value of each menu that the user has changed.
pub fn chosen(form: &FormState) -> impl Iterator<Item = (&str, &str)> {
    form.pairs().filter(|(name, value)| name.starts_with(MENU) && !value.is_empty())
}

/// A digest of the options and menus of `form`. A preview sends its own back as `previewed`.
pub fn fingerprint(form: &FormState) -> String {
    let mut columns: Vec<_> = chosen(form).map(|(_, value)| value).collect();
    columns.sort_unstable();
    secret::digest(format!("{:?} {columns:?}", OPTIONS.map(|name| form.get(name).trim())))
}

/// Whether Import was pressed, and not one of the buttons that change nothing.
pub fn is_import(form: &FormState) -> bool {
    form.get("action") == "import"
}

/// Whether Import was pressed after a change that the preview on the screen did not show.
pub fn differs_from_preview(form: &FormState) -> bool {
    is_import(form) && form.has("previewed") && form.get("previewed") != fingerprint(form)
}

pub struct ColumnMenu {
    pub name: String,
    pub column: Column,
    pub entries: Vec<MenuEntry>,
}

pub struct MenuEntry {
    /// As `--column` takes it. Empty for what the column's name gave, so that only a change is a
    /// choice.
    pub value: String,
    pub label: &'static str,
    pub is_selected: bool,
}

pub fn menus(columns: Vec<Column>, form: &FormState) -> Vec<ColumnMenu> {
    let menu = |(column, number): (Column, usize)| {
        let entry = |field: Option<Field>| {
            let name = field.map(|field| field.to_string()).unwrap_or_default();
            let mut value = format!("{name}={}", column.name);
            let is_selected = field == column.field;
            if is_selected && !chosen(form).any(|(_, chosen)| chosen == value) {
                value.clear();
            }
            MenuEntry { value, label: field.map_or("Leave out", Field::label), is_selected }
        };
        let fields = Field::VARIANTS.iter().copied().map(Some);
        let entries = [None].into_iter().chain(fields).map(entry).collect();
        ColumnMenu { name: format!("{MENU}{number}"), column, entries }
    };
    columns.into_iter().zip(1..).map(menu).collect()
}
