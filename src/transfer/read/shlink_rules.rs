//! Shlink's redirect rules, as its API gives them.

use compact_str::CompactString;
use serde::Deserialize;

use crate::model::link::attribute::Attribute;
use crate::model::link::choice::Rule;
use crate::model::link::conditions::Conditions;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ShlinkRule {
    long_url: String,
    #[serde(default)]
    pub priority: f64,
    conditions: Vec<ShlinkCondition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ShlinkCondition {
    r#type: String,
    match_key: Option<CompactString>,
    match_value: Option<CompactString>,
}

/// What Shlink calls a device is mostly a system.
pub fn device(name: &str) -> Option<(Attribute, &'static [&'static str])> {
    Some(match name {
        "android" => (Attribute::System, &["Android"]),
        "ios" => (Attribute::System, &["iOS"]),
        "windows" => (Attribute::System, &["Windows"]),
        "macos" => (Attribute::System, &["macOS"]),
        "linux" => (Attribute::System, &["Linux"]),
        "chromeos" => (Attribute::System, &["ChromeOS"]),
        "mobile" => (Attribute::Device, &["phone", "tablet"]),
        "desktop" => (Attribute::Device, &["desktop"]),
        _ => return None,
    })
}

/// `None` if a condition cannot be kept. Without it, the rule would take more visitors than it did.
pub fn convert(rule: ShlinkRule) -> Option<Rule<String>> {
    let mut when = Conditions::default();
    for condition in rule.conditions {
        add(&mut when, condition)?;
    }
    Some(Rule { when: when.checked().ok()?, url: rule.long_url })
}

/// A second condition of one kind cannot be kept either: in Shlink both have to hold.
fn add(when: &mut Conditions, condition: ShlinkCondition) -> Option<()> {
    let value = condition.match_value.unwrap_or_default();
    let mut list = |attribute, values: &[&str]| {
        let is_first = !when.asks_about(attribute);
        when.set(attribute, values);
        is_first
    };
    let is_first = match condition.r#type.as_str() {
        "device" => device(&value).map(|(attribute, values)| list(attribute, values))?,
        "browser" => list(Attribute::Browser, &[&value.replace('_', " ")]),
        "language" => list(Attribute::Language, &[&value.replace('_', "-")]),
        "geolocation-country-code" => list(Attribute::Country, &[&value]),
        "query-param" => when.query.insert(condition.match_key?, Some(value)).is_none(),
        "valueless-query-param" => {
            when.query.insert(condition.match_key?, Some("".into())).is_none()
        }
        "any-value-query-param" => when.query.insert(condition.match_key?, None).is_none(),
        "after-date" => when.from.replace(value.parse().ok()?).is_none(),
        "before-date" => when.until.replace(value.parse().ok()?).is_none(),
        _ => return None,
    };
    is_first.then_some(())
}
