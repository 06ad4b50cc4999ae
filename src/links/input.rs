//! A link's fields as a form, a call or a command gives them, and their check against this server.

use super::{Links, key_policy};
use crate::access::Permission;
use crate::caller::Caller;
use crate::error::{Code, Error, Result};
use crate::model::link::choice::{self, Rule, Variant};
use crate::model::link::edit::{Patch, SeenLists};
use crate::model::link::key::Key;
use crate::model::link::options::OptionsPatch;
use crate::model::link::target::Target;
use crate::model::link::{Link, external_id, label, slip};
use crate::model::repeat::ReceiptId;
use crate::teams::owners::OwnerInput;

/// `None` keeps what a link has. An empty text or list clears it.
#[derive(Debug, Default)]
pub struct LinkInput {
    pub url: Option<String>,
    pub owner: OwnerInput,
    /// `Some(None)` asks for a generated key, which only a new link can get.
    pub key: Option<Option<String>>,
    /// A registered host, or empty for the default domain.
    pub domain: Option<String>,
    pub title: Option<String>,
    pub tags: Option<Vec<String>>,
    pub external_id: Option<String>,
    pub aliases: Option<Vec<String>>,
    /// `Some(None)` removes the password. Its hash becomes the patch's `password_hash`.
    pub password: Option<Option<String>>,
    pub choices: ChoicesInput,
    pub options: OptionsPatch,
    pub seen: SeenLists,
    /// Makes a new link even if the URL has a plain one already.
    pub is_copy: bool,
    /// Also brings back a deleted link.
    pub restores: bool,
    /// For a new link: the call that asks for it, if that may be repeated.
    pub receipt: Option<ReceiptId>,
}

/// Where a link leads beside its target. These become the patch's options of the same names.
#[derive(Debug, Default)]
pub struct ChoicesInput {
    pub rules: Option<Vec<Rule<String>>>,
    pub split: Option<Vec<Variant<String>>>,
    pub fallback_url: Option<String>,
}

impl ChoicesInput {
    /// The name of the first that is given and not empty.
    fn first_set(&self) -> Option<&'static str> {
        if self.rules.as_ref().is_some_and(|rules| !rules.is_empty()) {
            Some("rules")
        } else if self.split.as_ref().is_some_and(|split| !split.is_empty()) {
            Some("split")
        } else {
            self.fallback_url.as_ref().is_some_and(|url| !url.is_empty()).then_some("fallback_url")
        }
    }
}

impl LinkInput {
    pub fn url(url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..Self::default() }
    }
}

impl Links {
    /// `edited` is the link that `input` is to change, if it is not for a new one. The owner is left
    /// to the caller.
    pub(super) async fn check(
        &self,
        caller: &Caller,
        input: LinkInput,
        edited: Option<&Link>,
    ) -> Result<Patch> {
        let LinkInput {
            url,
            owner: _,
            key,
            domain,
            title,
            tags,
            external_id,
            aliases,
            password,
            choices,
            mut options,
            seen,
            is_copy: _,
            restores,
            receipt: _,
        } = input;
        let named_domain = |name: String| caller.domain(&self.site.peek(), Some(&name));
        let target = match (url, edited) {
            (Some(url), Some(link)) => {
                Some(Box::pin(self.check_next_target(caller, &url, link)).await?)
            }
            (Some(url), None) => Some(self.check_new_target(caller, &url)?),
            (None, _) => None,
        };
        self.check_choices(caller, choices, edited, &mut options)?;
        let mut patch = Patch {
            owner: None,
            target,
            domain: domain.map(named_domain).transpose()?,
            title: title.map(|title| label::title(&title)).transpose()?,
            tags: tags.map(label::tags).transpose()?,
            external_id: external_id.map(|id| check_external_id(caller, &id)).transpose()?,
            key: key.flatten().map(|key| key_policy::chosen(&caller.base, &key)).transpose()?,
            aliases: aliases.map(|aliases| check_aliases(caller, &aliases)).transpose()?,
            options,
            seen,
            restores,
        };
        // Hashing comes last, since it is by far the slowest step.
        patch.options.password_hash = match password {
            Some(Some(password)) => Some(Some(Box::pin(self.hash_password(password)).await?)),
            Some(None) => Some(None),
            None => None,
        };
        Ok(patch)
    }

    fn check_choices(
        &self,
        caller: &Caller,
        input: ChoicesInput,
        edited: Option<&Link>,
        options: &mut OptionsPatch,
    ) -> Result<()> {
        if let Some(field) = input.first_set()
            && !caller.actor.may(Permission::SetChoices)
        {
            let detail = "Rules, splits and fallbacks need a login or an API token, since they can \
                          show different visitors different pages.";
            return Err(Error::new(Code::Forbidden, detail).at(field));
        }
        // A target that the link has is not judged again, so that a blocked rule can still be moved.
        let check = |text: &str| match edited.and_then(|link| link.target_written_as(text)) {
            Some(held) => Ok(held.clone()),
            None => self.check_new_target(caller, text),
        };
        options.rules = input.rules.map(|rules| choice::parse_rules(rules, check)).transpose()?;
        options.split = input.split.map(|split| choice::parse_split(split, check)).transpose()?;
        let fallback = input.fallback_url.map(|url| choice::parse_fallback(&url, check));
        options.fallback_url = fallback.transpose()?;
        Ok(())
    }

    /// A target that this server may link to, and that is no obvious typing mistake.
    pub fn check_new_target(&self, caller: &Caller, text: &str) -> Result<Target> {
        let target = self.check_target(caller, text);
        slip::check(text, target.as_ref().ok())?;
        target
    }

    /// The same, but `link` may keep its target or go back to an earlier one, whatever it looks like.
    async fn check_next_target(&self, caller: &Caller, text: &str, link: &Link) -> Result<Target> {
        let refusal = match self.check_new_target(caller, text) {
            Ok(target) => return Ok(target),
            Err(refusal) => refusal,
        };
        let Ok(target) = self.check_target(caller, text) else { return Err(refusal) };
        let is_known = link.targets().any(|held| *held == target)
            || self.store.had_target(link.id, target.clone()).await?;
        if is_known { Ok(target) } else { Err(refusal) }
    }

    /// A target that this server may link to.
    pub fn check_target(&self, caller: &Caller, text: &str) -> Result<Target> {
        let target = self.site.parse_target(text)?;
        caller.base.check_target(&self.site.peek(), &caller.host, &target)?;
        Ok(target)
    }

    async fn hash_password(&self, password: String) -> Result<String> {
        if password.is_empty() {
            return Err(Error::invalid("password", "The password is empty. Send null for none."));
        }
        self.passwords.hash_for_link(&password).await
    }
}

fn check_aliases(caller: &Caller, aliases: &[String]) -> Result<Vec<Key>> {
    let keys = aliases.iter().map(|alias| key_policy::chosen(&caller.base, alias));
    keys.collect::<Result<_>>().map_err(|error| error.at("aliases"))
}

fn check_external_id(caller: &Caller, text: &str) -> Result<Option<String>> {
    let id = external_id::parse(text)?;
    if id.is_some() && !caller.actor.may(Permission::SetExternalIds) {
        let detail = "An external ID needs an API token, since it is unique for its link's owner.";
        return Err(Error::new(Code::Forbidden, detail).at(external_id::FIELD));
    }
    Ok(id)
}
