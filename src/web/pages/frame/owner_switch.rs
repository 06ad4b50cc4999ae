//! The menu that switches between a user's own links and those of their teams.

use super::Frame;
use crate::access::Permission;
use crate::model::owner::Owner;

/// The sections that show the links of one owner, and so stay open when the switch picks another.
const SWITCHED: [&str; 9] =
    ["stats", "new", "tools", "webhooks", "tags", "shares", "import", "export", "activity"];
const TEAMS_OFFERED: usize = 5;

pub struct SwitchEntry {
    pub label: String,
    pub href: String,
    pub is_current: bool,
}

impl Frame {
    /// For a page on which no owner is chosen, and which may lack what the user came for.
    pub fn teams_to_offer(&self) -> Vec<&Owner> {
        match self.actor.focus() {
            Some(_) => Vec::new(),
            None => self.actor.teams().take(TEAMS_OFFERED).collect(),
        }
    }

    /// Empty for someone who has nothing to switch between.
    pub fn switch(&self) -> Vec<SwitchEntry> {
        let focus = self.actor.focus();
        if focus.is_none() && self.actor.memberships().is_empty() {
            return Vec::new();
        }
        let section = if SWITCHED.contains(&self.section) { self.section } else { "links" };
        let entry = |label: &str, owner: Option<&Owner>| SwitchEntry {
            label: label.into(),
            href: self.href_for(format!("/-/{section}"), owner),
            is_current: owner == focus,
        };
        let mut entries = if self.actor.may(Permission::ReachAllLinks) {
            vec![
                entry("Everyone's links", None),
                entry("Your own links", self.actor.own().as_ref()),
            ]
        } else {
            vec![SwitchEntry {
                is_current: self.other_owner().is_none(),
                ..entry("Your own links", None)
            }]
        };
        let mut others: Vec<_> = self.actor.teams().collect();
        others.extend(self.other_owner().filter(|owner| !others.contains(owner)));
        entries.extend(others.into_iter().map(|owner| entry(&owner.name, Some(owner))));
        entries
    }
}
