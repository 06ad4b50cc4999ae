//! What every page has around its own content, and how pages write times and numbers.

use std::sync::Arc;

use actix_web::http::Method;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use percent_encoding::percent_decode_str;

use crate::access::{Actor, Permission};
use crate::model::account::User;
use crate::model::brand::Brand;
use crate::model::color::Color;
use crate::model::site::Site;
use crate::model::text::grouped;
use crate::secret;
use crate::web::assets;
use crate::web::client::Client;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::Viewer;

/// A page under Settings. Its `name` is its address, its section and its icon.
pub struct SettingsPage {
    pub name: &'static str,
    pub label: &'static str,
    pub about: &'static str,
}

const fn page(name: &'static str, label: &'static str, about: &'static str) -> SettingsPage {
    SettingsPage { name, label, about }
}

const OWN_SETTINGS: [SettingsPage; 5] = [
    page("account", "Password", "Change the password of your account."),
    page("tokens", "API tokens", "Let scripts and other programs work with your links."),
    page("tags", "Tags", "Rename tags, or merge two into one."),
    page("import", "Import", "Bring links from a spreadsheet or another shortener."),
    page("export", "Export", "Download your links as one file."),
];
const SERVER_SETTINGS: [SettingsPage; 4] = [
    page("site", "Site", "The name, logo, colour and contact address that visitors see."),
    page("users", "Users", "Add people, and reset or disable their accounts."),
    page("domains", "Domains", "Serve short links on more hosts."),
    page("blocks", "Abuse", "Block hosts, and choose who may make links."),
];

pub struct Frame {
    /// The sub-path that every address on the page starts with.
    pub root: String,
    pub user: Option<Arc<User>>,
    actor: Actor,
    site: Arc<Site>,
    /// Empty without a login.
    pub csrf: String,
    /// New each time that a page is shown. By it, the server knows a form that comes twice.
    pub nonce: String,
    pub zone: TimeZone,
    /// The entry of the navigation that the page belongs to, if any.
    pub section: &'static str,
    pub notice: Option<Notice>,
    /// Whether the page is the direct answer to a form.
    pub is_posted: bool,
}

impl Frame {
    pub fn new(viewer: &Viewer, section: &'static str) -> Self {
        Self {
            root: viewer.caller.base.path.clone(),
            user: viewer.session.as_ref().map(|session| Arc::clone(&session.user)),
            actor: viewer.actor(),
            site: Arc::clone(&viewer.site),
            csrf: viewer.csrf_token().unwrap_or_default(),
            nonce: secret::random(),
            zone: viewer.zone(),
            section,
            notice: Notice::waiting(&viewer.request),
            is_posted: viewer.request.method() == Method::POST,
        }
    }

    /// For any request, whether or not its session is known.
    pub fn of(client: Client<'_>, section: &'static str) -> Self {
        match Viewer::if_identified(client.request) {
            Some(Ok(viewer)) => Self::new(&viewer, section),
            Some(Err(_)) | None => Self::for_visitor(client),
        }
    }

    /// For the pages of someone who follows a link, which have no navigation and set no cookie.
    pub fn for_visitor(client: Client<'_>) -> Self {
        Self {
            root: client.root().into(),
            user: None,
            actor: Actor::ANONYMOUS,
            site: client.app.site.current(),
            csrf: String::new(),
            nonce: secret::random(),
            zone: TimeZone::UTC,
            section: "",
            notice: None,
            is_posted: false,
        }
    }

    pub fn brand(&self) -> &Brand {
        &self.site.brand
    }

    /// The pages under Settings that this user may see, in groups with a heading.
    pub fn settings(&self) -> Vec<(&'static str, &'static [SettingsPage])> {
        let server = self.manages_site().then_some(("This server", &SERVER_SETTINGS[..]));
        [("Your account and links", &OWN_SETTINGS[..])].into_iter().chain(server).collect()
    }

    /// The entry of the main navigation.
    pub fn tab(&self) -> &'static str {
        let mut pages = OWN_SETTINGS.iter().chain(&SERVER_SETTINGS);
        match self.section {
            "new" => "links",
            section if pages.any(|page| page.name == section) => "settings",
            section => section,
        }
    }

    pub fn manages_site(&self) -> bool {
        self.actor.may(Permission::ManageSite)
    }

    pub fn sees_all_links(&self) -> bool {
        self.actor.may(Permission::ReachAllLinks)
    }

    fn asset(&self, name: &str) -> String {
        format!("{}/-/assets/{name}", self.root)
    }

    /// The site's colour is for the pages that its visitors see.
    pub fn color(&self) -> Option<Color> {
        self.brand().color.filter(|_| self.user.is_none())
    }

    pub fn styles(&self) -> Vec<String> {
        let color = self.color().map(assets::color_name);
        let names = [assets::STYLE.name.clone()].into_iter().chain(color);
        names.map(|name| self.asset(&name)).collect()
    }

    pub fn script(&self) -> String {
        self.asset(&assets::SCRIPT.name)
    }

    pub fn logo(&self) -> String {
        let own = self.brand().logo.as_ref().map(assets::logo_name);
        self.asset(own.as_ref().unwrap_or(&assets::ICON.name))
    }

    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    pub fn date(&self, time: &Timestamp) -> String {
        self.zone.to_datetime(*time).strftime("%-d %b %Y").to_string()
    }

    pub fn time(&self, time: &Timestamp) -> String {
        self.zone.to_datetime(*time).strftime("%-d %b %Y, %H:%M").to_string()
    }

    pub fn number(&self, number: impl ToString) -> String {
        grouped(number)
    }

    /// A short URL as people read it: no scheme and no escapes.
    pub fn readable(&self, short_url: &str) -> String {
        let rest = short_url.split_once("://").map_or(short_url, |(_, rest)| rest);
        percent_decode_str(rest).decode_utf8_lossy().into_owned()
    }
}
