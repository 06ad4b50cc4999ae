//! Adding one alias in a step: for a missed key, or for a QR code whose scans are to count apart.

use super::Links;
use super::input::LinkInput;
use crate::access::EditableLink;
use crate::caller::Caller;
use crate::error::{Code, Result};
use crate::model::link::Link;
use crate::model::link::edit::SeenLists;
use crate::model::link::key::Key;

/// Another link may hold the first name, or this one may have retired it.
const ENDINGS: [&str; 5] = ["-qr", "-qr2", "-qr3", "-qr4", "-qr5"];

/// The alias of `link` that is for scans, if it has one.
pub fn for_scans(link: &Link) -> Option<&Key> {
    link.aliases().find(|alias| ENDINGS.iter().any(|ending| alias.ends_with(ending)))
}

impl Links {
    pub async fn add_alias(
        &self,
        caller: &Caller,
        link: &EditableLink,
        alias: &str,
    ) -> Result<Link> {
        // An edit removes only aliases that its author has seen, so this one removes none.
        let seen = SeenLists { aliases: Some(Vec::new()), ..SeenLists::default() };
        let input = LinkInput { aliases: Some(vec![alias.into()]), seen, ..LinkInput::default() };
        self.update(caller, link, input).await
    }

    pub async fn add_scan_alias(&self, caller: &Caller, link: &EditableLink) -> Result<String> {
        let [earlier @ .., last] = ENDINGS.map(|ending| stem(&link.key) + ending);
        for alias in earlier {
            match self.add_alias(caller, link, &alias).await {
                Ok(_) => return Ok(alias),
                Err(error) if error.code == Code::KeyTaken => {}
                Err(error) => return Err(error),
            }
        }
        self.add_alias(caller, link, &last).await?;
        Ok(last)
    }
}

/// An imported key may be one that nobody could choose, and the alias has to be.
fn stem(key: &Key) -> String {
    let can_be_chosen =
        Key::parse(&format!("{key}-qr5")).is_ok_and(|key| key.check_custom().is_ok());
    if can_be_chosen {
        return key.to_string();
    }
    key.chars().filter(char::is_ascii_alphanumeric).take(20).collect()
}
