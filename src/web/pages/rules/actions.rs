//! What each button of the page does to a link. Each is saved at once.

use serde::Deserialize;

use super::{rule_form, split_form};
use crate::error::{Code, Error, Result};
use crate::links::input::{ChoicesInput, LinkInput};
use crate::model::link::Link;
use crate::model::link::choice::{Rule, Variant};
use crate::model::link::conditions::Conditions;
use crate::model::link::edit::SeenLists;
use crate::web::extract::form_state::FormState;

/// The control of each store's URL, and its system.
const STORES: [(&str, &str); 2] = [("ios_url", "iOS"), ("android_url", "Android")];

/// The other fields are read by name, since some come more than once.
#[derive(Deserialize)]
pub struct RulesAction {
    action: Action,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Action {
    AppStores,
    /// A new rule, or the one that the form names.
    SaveRule,
    MoveUp,
    MoveDown,
    Remove,
    SaveSplit,
    /// Makes one of the split's targets the only one.
    EndSplit,
}

impl RulesAction {
    /// The edit, and what to announce after it.
    pub fn edit_of(&self, link: &Link, form: &FormState) -> Result<(LinkInput, &'static str)> {
        let mut rules: Vec<_> = link.options.rules.iter().map(Rule::to_input).collect();
        let named = || rule_form::find(link, form.get("rule")).ok_or_else(rule_is_gone);
        let done = match self.action {
            Action::SaveSplit | Action::EndSplit => return self.edit_of_split(link, form),
            Action::AppStores => {
                rules.splice(..0, store_rules(form)?);
                "The app stores are added. Everyone else goes where they did."
            }
            Action::SaveRule if !form.has("rule") => {
                rules.push(rule_form::read(form, &Conditions::default())?);
                "The rule is added."
            }
            Action::SaveRule => {
                let rule = &mut rules[named()?];
                *rule = rule_form::read(form, &rule.when)?;
                "The rule is saved."
            }
            Action::MoveUp => match named()? {
                0 => "The rule is the first already.",
                place => {
                    rules.swap(place, place - 1);
                    "The rule has moved up."
                }
            },
            Action::MoveDown => match named()? {
                place if place + 1 == rules.len() => "The rule is the last already.",
                place => {
                    rules.swap(place, place + 1);
                    "The rule has moved down."
                }
            },
            Action::Remove => {
                rules.remove(named()?);
                "The rule is removed."
            }
        };
        let input = LinkInput {
            choices: ChoicesInput { rules: Some(rules), ..ChoicesInput::default() },
            seen: SeenLists { rules: Some(link.options.rules.clone()), ..SeenLists::default() },
            ..LinkInput::default()
        };
        Ok((input, done))
    }

    fn edit_of_split(&self, link: &Link, form: &FormState) -> Result<(LinkInput, &'static str)> {
        if form.get("shown_split") != split_form::mark(link) {
            let detail = "Nothing is saved, because the split or the target has changed since you \
                          opened this page. The list shows them as they are now.";
            return Err(Error::new(Code::Conflict, detail));
        }
        let with_split = |split: Vec<Variant<String>>| LinkInput {
            choices: ChoicesInput { split: Some(split), ..ChoicesInput::default() },
            seen: SeenLists { split: Some(link.options.split.clone()), ..SeenLists::default() },
            ..LinkInput::default()
        };
        if let Action::EndSplit = self.action {
            let input = LinkInput { url: Some(form.get("url").into()), ..with_split(Vec::new()) };
            return Ok((input, "The test is over, and the link has this one target."));
        }
        let split = split_form::read(form)?;
        let done = if split.is_empty() { "The link has no split." } else { "The split is saved." };
        Ok((with_split(split), done))
    }

    /// `error` at the control that it is about, or else at the head of the page.
    pub fn placed(&self, error: Error) -> Error {
        let is_about_url = matches!(error.code, Code::InvalidUrl | Code::HostBlocked);
        match self.action {
            Action::SaveRule if is_about_url => error.at("url"),
            Action::AppStores if error.is_at("rules") => error.at("stores"),
            Action::SaveRule if !error.is_at("rules") => error,
            Action::AppStores | Action::SaveSplit => error,
            _ => Error { field: None, ..error },
        }
    }
}

fn store_rules(form: &FormState) -> Result<Vec<Rule<String>>> {
    let rule = |(control, system): (&str, &str)| {
        let url = Some(form.get(control).trim()).filter(|url| !url.is_empty())?;
        let when = Conditions { system: Some([system.into()].into()), ..Conditions::default() };
        Some(Rule { when, url: url.into() })
    };
    let rules: Vec<_> = STORES.into_iter().filter_map(rule).collect();
    if rules.is_empty() {
        return Err(Error::invalid("stores", "Enter the app's address in at least one store."));
    }
    Ok(rules)
}

fn rule_is_gone() -> Error {
    let detail = "Nothing is saved, because that rule has been changed or removed since you opened \
                  this page. The list shows the rules as they are now.";
    Error::new(Code::Conflict, detail)
}
