//! How a link's options are stored. The first seven have a column each, which released nodes
//! read. All others share one JSON column, so a new option changes nothing here.

use diesel::{Queryable, Selectable};
use serde_json::Value;

use crate::model::link::options::Options;
use crate::model::time::from_millis;
use crate::store::schema::links;

/// What the column `options` of a banned link is `LIKE`. In a JSON string its quotes would be escaped.
pub const BANNED: &str = r#"%"ban":{%"#;
/// Likewise for a link that forwards paths.
pub const FORWARDS_PATHS: &str = r#"%"forward_path":true%"#;

const WITH_COLUMNS: [&str; 7] = [
    "redirect_status",
    "starts_at",
    "expires_at",
    "max_clicks",
    "password_hash",
    "forward_query",
    "disabled",
];

#[derive(Queryable, Selectable)]
#[diesel(table_name = links)]
pub struct OptionColumns {
    pub redirect_status: i64,
    pub starts_at: Option<i64>,
    pub expires_at: Option<i64>,
    pub max_clicks: Option<i64>,
    pub password_hash: Option<String>,
    pub forward_query: bool,
    pub disabled: bool,
    pub options: Option<String>,
}

impl TryFrom<Options> for OptionColumns {
    type Error = serde_json::Error;

    fn try_from(options: Options) -> serde_json::Result<Self> {
        Ok(Self {
            options: json_column(&options)?,
            redirect_status: options.redirect_status.into(),
            starts_at: options.starts_at.map(|time| time.as_millisecond()),
            expires_at: options.expires_at.map(|time| time.as_millisecond()),
            max_clicks: options.max_clicks,
            password_hash: options.password_hash,
            forward_query: options.forward_query,
            disabled: options.disabled,
        })
    }
}

fn json_column(options: &Options) -> serde_json::Result<Option<String>> {
    // Most links have no options, and need not pay for building the JSON.
    if *options == Options::default() {
        return Ok(None);
    }
    let Value::Object(mut fields) = serde_json::to_value(options)? else { return Ok(None) };
    fields.retain(|name, _| !WITH_COLUMNS.contains(&name.as_str()));
    (!fields.is_empty()).then(|| serde_json::to_string(&fields)).transpose()
}

impl TryFrom<OptionColumns> for Options {
    type Error = serde_json::Error;

    fn try_from(columns: OptionColumns) -> serde_json::Result<Self> {
        let from_json = columns.options.as_deref().map(serde_json::from_str).transpose()?;
        Ok(Self {
            redirect_status: columns.redirect_status.try_into().unwrap_or_default(),
            starts_at: columns.starts_at.map(from_millis),
            expires_at: columns.expires_at.map(from_millis),
            max_clicks: columns.max_clicks,
            password_hash: columns.password_hash,
            forward_query: columns.forward_query,
            disabled: columns.disabled,
            ..from_json.unwrap_or_default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_options_without_a_column_go_into_the_json() {
        let mut options = Options { max_clicks: Some(3), disabled: true, ..Options::default() };
        assert_eq!(OptionColumns::try_from(options.clone()).unwrap().options, None);

        options.unknown.insert("colour".into(), "red".into());
        let columns = OptionColumns::try_from(options.clone()).unwrap();
        assert_eq!(columns.options.as_deref(), Some(r#"{"colour":"red"}"#));
        assert_eq!(Options::try_from(columns).unwrap(), options);
    }
}
