//! The `subject` column of the change log.

use crate::model::link::address::Address;
use crate::model::site::DomainId;
use crate::store::records::Change;

pub fn change_text(change: &Change) -> String {
    match change {
        Change::Key(address) => format!("{} {}", address.domain.0, address.key),
        Change::Site => "site".into(),
        Change::Access => "access".into(),
    }
}

/// An entry of a kind that only a later release knows makes this node read the site again.
pub fn parse_change(text: &str) -> Change {
    let key = text.split_once(' ').and_then(|(domain, key)| Some((domain.parse().ok()?, key)));
    match key {
        Some((domain, key)) => Change::Key(Address::new(DomainId(domain), key)),
        None if text == "access" => Change::Access,
        None => Change::Site,
    }
}
