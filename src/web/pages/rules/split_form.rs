//! Between a split and the rows of its form.

use crate::error::Result;
use crate::model::link::Link;
use crate::model::link::choice::{self, Choice, MAX_VARIANTS, Variant};
use crate::web::extract::form_state::FormState;
use crate::web::pages::link_form::digest;

const EMPTY_ROWS: usize = 2;

/// The text of a variant's two controls.
#[derive(Default)]
pub struct Row {
    pub url: String,
    pub percent: String,
}

/// A digest of the split and the target that a page showed.
pub fn fingerprint(link: &Link) -> String {
    digest(
        "split",
        &serde_json::to_string(&(&link.target, &link.options.split)).unwrap_or_default(),
    )
}

/// What was typed into a `refused` form, or else the link's split. Empty rows follow.
pub fn rows(link: &Link, refused: Option<&FormState>) -> Vec<Row> {
    let options = &link.options;
    let stored = |Variant { url, percent }: &Variant| Row {
        url: options.as_typed(url.as_str()).into(),
        percent: percent.to_string(),
    };
    let mut rows: Vec<_> = match refused {
        Some(form) => typed(form).collect(),
        None => options.split.iter().map(stored).collect(),
    };
    if rows.is_empty() {
        return vec![Row { url: String::new(), percent: "50".into() }];
    }
    rows.resize_with(MAX_VARIANTS.min(rows.len() + EMPTY_ROWS), Row::default);
    rows
}

/// A row without a URL is no variant.
fn typed(form: &FormState) -> impl Iterator<Item = Row> {
    let pairs = form.all("variant_url").zip(form.all("percent"));
    let rows =
        pairs.map(|(url, percent)| Row { url: url.trim().into(), percent: percent.trim().into() });
    rows.filter(|row| !row.url.is_empty())
}

pub fn read(form: &FormState) -> Result<Vec<Variant<String>>> {
    let mut split = Vec::new();
    for (place, Row { url, percent }) in typed(form).enumerate() {
        let unreadable = |_| Choice::Variant(place).blame(choice::bad_percent());
        split.push(Variant { url, percent: percent.parse().map_err(unreadable)? });
    }
    Ok(split)
}
