//! What each button of the page does to a link. Each is saved at once.

use serde::Deserialize;

use super::{rule_form, split_form};
use crate::error::{Code, Error, Result};
use crate::links::input::{ChoicesInput, LinkInput};
use crate::model::link::Link;
use crate::model::link::attribute::Attribute;
use crate::model::link::choice::{Rule, Variant};
use crate::model::link::conditions::Conditions;
use crate::model::link::edit::SeenLists;
use crate::model::link::target::Target;
use crate::web::extract::form_state::FormState;

/// The control of each store's URL, and its system.
const STORES: [(&str, &str); 2] = [("ios_url", "iOS"), ("android_url", "Android")];

/// The other fields are read by name, since some come more than once.
#[derive(Deserialize)]
pub struct RulesAction {
    pub action: Action,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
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

/// The edit that a button asks for.
pub struct RulesEdit {
    pub input: LinkInput,
    /// What to announce after it.
    pub done: &'static str,
    /// The place of a rule that has moved, for the next page to open at.
    pub moved_to: Option<usize>,
}

impl RulesAction {
    /// `check_url` judges a store's URL, so that a refusal stands at its control.
    pub fn edit_of(
        &self,
        link: &Link,
        form: &FormState,
        check_url: impl Fn(&str) -> Result<Target>,
    ) -> Result<RulesEdit> {
        let mut rules: Vec<_> = link.options.rules.iter().map(Rule::to_input).collect();
        let named = || rule_form::find(link, form.get("rule")).ok_or_else(rule_is_gone);
        let mut moved_to = None;
        let done = match self.action {
            Action::SaveSplit => return save_split(link, form),
            Action::EndSplit => return end_split(link, form),
            Action::AppStores => {
                rules.splice(..0, store_rules(form, check_url)?);
                "The app stores are added, as the first rules. Everyone else goes where they did."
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
                    moved_to = Some(place - 1);
                    "The rule has moved up."
                }
            },
            Action::MoveDown => match named()? {
                place if place + 1 == rules.len() => "The rule is the last already.",
                place => {
                    rules.swap(place, place + 1);
                    moved_to = Some(place + 1);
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
        Ok(RulesEdit { input, done, moved_to })
    }

    /// `error` at the control that it is about, or else at the head of the page.
    pub fn place_error(&self, error: Error) -> Error {
        let is_about_url = matches!(error.code, Code::InvalidUrl | Code::HostBlocked);
        match self.action {
            Action::SaveRule if is_about_url => error.at("url"),
            Action::SaveRule | Action::AppStores | Action::SaveSplit if !error.is_at("rules") => {
                error
            }
            _ => error.without_field(),
        }
    }
}

fn save_split(link: &Link, form: &FormState) -> Result<RulesEdit> {
    let split = split_form::read(form)?;
    let done = match split.iter().fold(0, |sum: i64, variant| sum.saturating_add(variant.percent)) {
        0 => "The link has no split.",
        100 => "The split is saved. It leaves nobody to the link's own target.",
        _ => "The split is saved.",
    };
    Ok(RulesEdit { input: with_split(link, form, split)?, done, moved_to: None })
}

fn end_split(link: &Link, form: &FormState) -> Result<RulesEdit> {
    let input =
        LinkInput { url: Some(form.get("url").into()), ..with_split(link, form, Vec::new())? };
    let done = "The test is over. All who took part in it go to the link's target now.";
    Ok(RulesEdit { input, done, moved_to: None })
}

fn with_split(link: &Link, form: &FormState, split: Vec<Variant<String>>) -> Result<LinkInput> {
    if form.get("shown_split") != split_form::fingerprint(link) {
        let detail = "Nothing is saved, because the split or the target has changed since you \
                      opened this page. The list shows them as they are now.";
        return Err(Error::conflict(detail));
    }
    Ok(LinkInput {
        choices: ChoicesInput { split: Some(split), ..ChoicesInput::default() },
        seen: SeenLists { split: Some(link.options.split.clone()), ..SeenLists::default() },
        ..LinkInput::default()
    })
}

fn store_rules(
    form: &FormState,
    check_url: impl Fn(&str) -> Result<Target>,
) -> Result<Vec<Rule<String>>> {
    let mut rules = Vec::new();
    for (control, system) in STORES {
        let url = form.get(control).trim();
        if !url.is_empty() {
            check_url(url).map_err(|error| error.at(control))?;
            let when = Conditions::on(Attribute::System, &[system]);
            rules.push(Rule { when, url: url.into() });
        }
    }
    if rules.is_empty() {
        return Err(Error::invalid("ios_url", "Enter the app's address in at least one store."));
    }
    Ok(rules)
}

fn rule_is_gone() -> Error {
    let detail = "Nothing is saved, because that rule has been changed or removed since you opened \
                  this page. The list shows the rules as they are now.";
    Error::conflict(detail)
}
