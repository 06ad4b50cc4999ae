//! What a page announces after a form has worked, named by `?done=`. The text is ours, so a
//! crafted link cannot put words on a page.

use strum::{Display, EnumMessage, EnumString};

#[derive(Clone, Copy, PartialEq, Display, EnumMessage, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Notice {
    #[strum(message = "You are the admin of this server. Welcome.")]
    Welcome,
    #[strum(message = "Saved.")]
    Saved,
    #[strum(message = "Added.")]
    Added,
    #[strum(message = "Removed.")]
    Removed,
    #[strum(message = "The selected links have the tag.")]
    AllTag,
    #[strum(message = "The tag is removed from the selected links.")]
    AllUntag,
    #[strum(message = "The selected links are disabled.")]
    AllDisable,
    #[strum(message = "The selected links are enabled.")]
    AllEnable,
    #[strum(message = "The selected links are deleted. You can restore them under Deleted.")]
    AllDelete,
    #[strum(message = "The selected links are restored.")]
    AllRestore,
    #[strum(message = "Deleted. Visitors now see that the link is gone; you can restore it.")]
    Deleted,
    #[strum(message = "Restored. The link works again.")]
    Restored,
    #[strum(message = "Purged. Only the key is left, and it stays taken.")]
    Purged,
    #[strum(message = "The link's clicks are erased, from the overviews too.")]
    Erased,
    #[strum(message = "The link leads to its earlier target again.")]
    Reverted,
    #[strum(message = "The token is revoked.")]
    Revoked,
    #[strum(message = "The password is changed, and other sessions are ended.")]
    Password,
    #[strum(message = "You are logged out.")]
    LoggedOut,
}

impl Notice {
    pub fn in_query(query: &str) -> Option<Self> {
        query.split('&').find_map(|pair| pair.strip_prefix("done="))?.parse().ok()
    }

    /// The address of `page` with this notice on it.
    pub fn on(self, page: &str) -> String {
        format!("{page}?done={self}")
    }
}
