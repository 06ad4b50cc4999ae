//! What every page has around its own content.

mod formats;
mod owner_switch;

use std::sync::Arc;

use actix_web::http::Method;
use jiff::tz::TimeZone;

use super::settings_pages::{self, SettingsPage};
use crate::access::{Actor, Permission, Scope};
use crate::accounts::LoginWays;
use crate::model::account::User;
use crate::model::brand::Brand;
use crate::model::color::Color;
use crate::model::owner::Owner;
use crate::model::site::Site;
use crate::secret;
use crate::web::client::Client;
use crate::web::extract::focus;
use crate::web::extract::notice::Notice;
use crate::web::extract::session::Viewer;
use crate::web::{assets, href};

pub struct Frame {
    pub ways: LoginWays,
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
    /// The page's own query, which a login from the form for a new link has to keep.
    query: String,
}

impl Frame {
    pub fn new(viewer: &Viewer, section: &'static str) -> Self {
        Self {
            root: viewer.caller.base.path.clone(),
            user: viewer.session.as_ref().map(|session| Arc::clone(&session.user)),
            ways: viewer.ways,
            actor: viewer.actor().clone(),
            site: Arc::clone(&viewer.site),
            csrf: viewer.csrf_token().unwrap_or_default(),
            nonce: secret::random(),
            zone: viewer.zone(),
            section,
            notice: Notice::waiting(&viewer.request),
            is_posted: viewer.request.method() == Method::POST,
            query: viewer.request.query_string().into(),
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
            ways: client.app.accounts.login_ways(),
            actor: Actor::ANONYMOUS,
            site: client.app.site.current(),
            csrf: String::new(),
            nonce: secret::random(),
            zone: TimeZone::UTC,
            section: "",
            notice: None,
            is_posted: false,
            query: String::new(),
        }
    }

    pub fn brand(&self) -> &Brand {
        &self.site.brand
    }

    /// The pages under Settings that this user may see, in groups with a heading.
    pub fn settings(&self) -> Vec<(&'static str, Vec<SettingsPage>)> {
        let own = ("Your account and links", settings_pages::own(self.ways));
        let server = self.manages_site().then(|| ("This server", settings_pages::SERVER.to_vec()));
        [own].into_iter().chain(server).collect()
    }

    /// The entry of the main navigation.
    pub fn tab(&self) -> &'static str {
        let mut pages = self.settings().into_iter().flat_map(|(_, pages)| pages);
        match self.section {
            "new" => "links",
            section if pages.any(|page| page.name == section) => "settings",
            section => section,
        }
    }

    /// The address of one of our pages, about the same links as this one.
    pub fn href(&self, path: impl AsRef<str>) -> String {
        self.href_for(path, self.actor.focus())
    }

    pub fn href_for(&self, path: impl AsRef<str>, owner: Option<&Owner>) -> String {
        format!("{}{}", self.root, focus::address(path.as_ref(), owner))
    }

    /// From the form for a new link, it leads back to what that was filled in with.
    pub fn login_href(&self) -> String {
        let fills_form = |pair: &str| {
            ["url=", "title=", "key=", "text="].iter().any(|name| pair.starts_with(name))
        };
        if !self.query.split('&').any(fills_form) {
            return format!("{}/-/login", self.root);
        }
        let next = format!("/-/new?{}", self.query);
        format!("{}{}", self.root, href::login(&next))
    }

    /// For a form that is sent by GET, and so replaces the query of its address.
    pub fn focus_field(&self) -> Option<(&'static str, &str)> {
        self.actor.focus().map(focus::parameter)
    }

    /// Whose links the page shows, as it stands inside a sentence.
    pub fn whose(&self) -> String {
        match self.other_owner() {
            Some(owner) => format!("the links of {owner}"),
            None if self.sees_all_links() => "everyone's links".into(),
            None => "your own links".into(),
        }
    }

    /// The same where it stands alone.
    pub fn whose_heading(&self) -> String {
        let mut whose = self.whose();
        whose[..1].make_ascii_uppercase();
        whose
    }

    /// The team, or the other user, whose links the page shows.
    pub fn other_owner(&self) -> Option<&Owner> {
        self.actor.focus().filter(|owner| owner.id != self.actor.id().into())
    }

    /// Whether the user may add to and change the links that the page shows.
    pub fn edits_links(&self) -> bool {
        self.actor.edits_in_scope()
    }

    pub fn bans_links(&self) -> bool {
        self.actor.may(Permission::BanLinks)
    }

    pub fn manages_site(&self) -> bool {
        self.actor.may(Permission::ManageSite)
    }

    pub fn sees_all_links(&self) -> bool {
        self.actor.scope().is_ok_and(|scope| scope == Scope::Everyone)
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
}
