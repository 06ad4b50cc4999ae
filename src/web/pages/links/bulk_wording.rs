//! What the pages say before and after an edit of many links.

use super::progress::banned_note;
use crate::links::bulk::BulkAction;
use crate::model::text::links;
use crate::web::extract::notice::Notice;

/// What is about to be done to `links`, and what follows from it. `tags` are in quotes.
pub fn describe(action: BulkAction, tags: &str, links: &str) -> (String, &'static str) {
    const ALL_PAGES: &str = "These are all that match, on every page.";
    match action {
        BulkAction::Tag => (format!("Add {tags} to {links}"), ALL_PAGES),
        BulkAction::Untag => (format!("Remove {tags} from {links}"), ALL_PAGES),
        BulkAction::Enable => (format!("Enable {links}"), ALL_PAGES),
        BulkAction::Restore => (format!("Restore {links}"), ALL_PAGES),
        BulkAction::Replace => (format!("Change {links}"), ALL_PAGES),
        BulkAction::Unban => (format!("Lift the ban on {links}"), ALL_PAGES),
        BulkAction::Disable => {
            (format!("Disable {links}"), "Visitors are turned away until you enable a link again.")
        }
        BulkAction::Delete => (
            format!("Delete {links}"),
            "Visitors are told that a deleted link is gone. You can restore it under Deleted.",
        ),
        BulkAction::Purge => (
            format!("Purge {links}"),
            "This erases targets, options, history and clicks, and cannot be undone. The keys \
             stay taken.",
        ),
        BulkAction::Move => (
            format!("Move {links}"),
            "Short URLs stay as they are, and clicks go along. Only a team's owners can move a link \
             out of it.",
        ),
        BulkAction::Ban => (
            format!("Ban {links}"),
            "Visitors are told that a banned link was taken down. Only an admin can change it, or \
             lift the ban.",
        ),
    }
}

/// Of those `looked_at`, the `banned` ones were passed over.
pub fn outcome(action: BulkAction, changed: usize, looked_at: usize, banned: usize) -> Notice {
    let (done, not_done) = match action {
        BulkAction::Tag => ("Tagged", "had that tag already"),
        BulkAction::Untag => ("Removed the tag from", "did not have that tag"),
        BulkAction::Disable => ("Disabled", "had been disabled before"),
        BulkAction::Enable => ("Enabled", "had not been disabled"),
        BulkAction::Delete => ("Deleted", "had been deleted before"),
        BulkAction::Restore => ("Restored", "had not been deleted"),
        BulkAction::Purge => ("Purged", "had been purged before"),
        BulkAction::Replace => ("Changed the target of", "had nothing to replace"),
        BulkAction::Move => ("Moved", "had that owner already"),
        BulkAction::Ban => ("Banned", "had been banned before"),
        BulkAction::Unban => ("Lifted the ban on", "had not been banned"),
    };
    let others = looked_at.saturating_sub(changed).saturating_sub(banned);
    let rest = if others > 0 { format!(" {} {not_done}.", links(others)) } else { String::new() };
    let rest = rest + &banned_note(banned);
    if changed == 0 {
        return Notice::warning(format!("Nothing was changed.{rest}"));
    }
    Notice::done(format!("{done} {}.{rest}", links(changed)))
}
