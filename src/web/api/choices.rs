//! Rules and splits as the API takes and shows them.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::Result;
use crate::model::link::choice::{Choice, Rule, Variant};
use crate::model::link::conditions::{Conditions, Values, WantedQuery};
use crate::model::link::options::Options;
use crate::model::time;
use crate::web::extract::short_list::ShortList;

#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = "an object with when and url")]
#[schema(as = Rule)]
pub struct RuleFields {
    when: ConditionFields,
    #[schema(max_length = 32768, example = "https://apps.apple.com/app/id1")]
    url: String,
}

/// At least one. All that are given have to hold, and any value of a list will do.
#[derive(Default, Deserialize, Serialize, ToSchema)]
#[serde(default, deny_unknown_fields, expecting = "an object with conditions")]
#[schema(as = Conditions)]
struct ConditionFields {
    /// `phone`, `tablet`, `desktop`, `tv`, `other` or `unknown`, in any case. A bot has none.
    #[schema(value_type = Option<Vec<String>>, min_items = 1)]
    device: Option<ShortList<String>>,
    /// Names as in the stats, such as `iOS` and `Android`.
    #[schema(value_type = Option<Vec<String>>, min_items = 1)]
    system: Option<ShortList<String>>,
    /// Names as in the stats, such as `Safari` and `Instagram`.
    #[schema(value_type = Option<Vec<String>>, min_items = 1)]
    browser: Option<ShortList<String>>,
    /// ISO 3166 codes of two letters.
    #[schema(value_type = Option<Vec<String>>, min_items = 1)]
    country: Option<ShortList<String>>,
    /// Compared with the one that the visitor prefers most. `de` matches `de-AT`.
    #[schema(value_type = Option<Vec<String>>, min_items = 1)]
    language: Option<ShortList<String>>,
    /// Parameters that the visit's query has to have. Null stands for any value.
    #[schema(value_type = Option<BTreeMap<String, Option<String>>>)]
    query: Option<WantedQuery>,
    #[schema(format = DateTime)]
    from: Option<String>,
    /// The first moment at which the rule no longer holds.
    #[schema(format = DateTime)]
    until: Option<String>,
}

#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = "an object with url and percent")]
#[schema(as = Variant)]
pub struct VariantFields {
    #[schema(max_length = 32768)]
    url: String,
    #[schema(minimum = 1, maximum = 99)]
    percent: i64,
}

impl ConditionFields {
    fn into_conditions(self) -> Result<Conditions> {
        let values = |list: Option<ShortList<String>>| -> Option<Values> {
            Some(list?.0.into_iter().map(Into::into).collect())
        };
        let time = |text: Option<String>, field| -> Result<Option<Timestamp>> {
            text.map(|text| time::parse(&text, field)).transpose()
        };
        Ok(Conditions {
            device: values(self.device),
            system: values(self.system),
            browser: values(self.browser),
            country: values(self.country),
            language: values(self.language),
            query: self.query.unwrap_or_default(),
            from: time(self.from, "from")?,
            until: time(self.until, "until")?,
        })
    }
}

pub fn rules_input(ShortList(rules): ShortList<RuleFields>) -> Result<Vec<Rule<String>>> {
    let mut input = Vec::new();
    for (place, RuleFields { when, url }) in rules.into_iter().enumerate() {
        let when = when.into_conditions().map_err(|error| Choice::Rule(place).blame(error))?;
        input.push(Rule { when, url });
    }
    Ok(input)
}

pub fn split_input(ShortList(split): ShortList<VariantFields>) -> Vec<Variant<String>> {
    split.into_iter().map(|VariantFields { url, percent }| Variant { url, percent }).collect()
}

#[derive(Serialize)]
pub struct RuleJson<'a> {
    when: &'a Conditions,
    url: Cow<'a, str>,
}

pub fn rules_json(options: &Options) -> Vec<RuleJson<'_>> {
    let rules = options.rules.iter();
    rules.map(|Rule { when, url }| RuleJson { when, url: options.as_typed(url.as_str()) }).collect()
}

pub fn split_json(options: &Options) -> Vec<Variant<Cow<'_, str>>> {
    let split = options.split.iter();
    split
        .map(|Variant { url, percent }| Variant {
            url: options.as_typed(url.as_str()),
            percent: *percent,
        })
        .collect()
}
