//! The targets that a link's clicks can go to now, under the names that reports give them.

use compact_str::CompactString;

use super::combination::TargetId;
use crate::model::link::Link;
use crate::model::link::choice::{self, Choice};

pub struct CurrentTarget {
    pub name: CompactString,
    pub url: String,
    /// Every way that leads to this URL. Its clicks are counted together.
    pub choices: Vec<Choice>,
    /// What a split gives it of the visits that no rule takes.
    pub percent: Option<i64>,
}

/// The link's own first. A visit to its fallback is no click, so that is not among them.
pub fn of(link: &Link) -> Vec<CurrentTarget> {
    let options = &link.options;
    let own_percent = (!options.split.is_empty()).then(|| choice::remainder(&options.split));
    let mut ways: Vec<_> = link.target.iter().map(|own| (own, Choice::Own, own_percent)).collect();
    for (place, variant) in options.split.iter().enumerate() {
        ways.push((&variant.url, Choice::Variant(place), Some(variant.percent)));
    }
    for (place, rule) in options.rules.iter().enumerate() {
        ways.push((&rule.url, Choice::Rule(place), None));
    }

    let mut targets = Vec::<CurrentTarget>::new();
    for (target, choice, percent) in ways {
        let name = TargetId::of(target).name();
        if let Some(same) = targets.iter_mut().find(|other| other.name == name) {
            same.choices.push(choice);
            if let Some(percent) = percent {
                *same.percent.get_or_insert(0) += percent;
            }
        } else {
            let url = options.as_typed(target.as_str()).into_owned();
            targets.push(CurrentTarget { name, url, choices: vec![choice], percent });
        }
    }
    targets
}
