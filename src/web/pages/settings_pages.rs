//! The list of the pages under Settings.

use crate::accounts::LoginWays;

/// Its `name` is its address, its section and its icon.
#[derive(Clone, Copy)]
pub struct SettingsPage {
    pub name: &'static str,
    pub label: &'static str,
    pub about: &'static str,
}

const fn page(name: &'static str, label: &'static str, about: &'static str) -> SettingsPage {
    SettingsPage { name, label, about }
}

pub fn own(ways: LoginWays) -> Vec<SettingsPage> {
    vec![
        if ways.sign_on {
            page("account", "Login", "How you log in: single sign-on, or a password.")
        } else {
            page("account", "Password", "Change the password of your account.")
        },
        page("tools", "Tools", "Shorten from your browser, your phone or a shell."),
        page("tokens", "API tokens", "Let scripts and other programs work with your links."),
        page("webhooks", "Webhooks", "Tell a program when a link is changed or clicked."),
        page("tags", "Tags", "Rename tags, or merge two into one."),
        page("shares", "Shared stats", "See and stop the reports that need no login."),
        page("import", "Import", "Bring links from a spreadsheet or another shortener."),
        page("export", "Export", "Download your links as one file."),
        page("activity", "Activity", "See who did what, and when."),
        page("teams", "Teams", "Share links with other people."),
    ]
}

pub const SERVER: [SettingsPage; 6] = [
    page("site", "Site", "The name, logo, colour and contact address that visitors see."),
    page("users", "Users", "Add people, and reset, disable or ban their accounts."),
    page("domains", "Domains", "Serve short links on more hosts."),
    page("misses", "Missed keys", "Rescue the unknown keys that people ask for."),
    page("reports", "Reports", "Deal with the links that visitors have reported."),
    page("blocks", "Abuse", "Block hosts, and choose who may make links."),
];
