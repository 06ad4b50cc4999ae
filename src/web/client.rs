//! Reading a request's head: where it really came from, and what it asks for.
//!
//! Forwarding headers count only when the peer is one of `--trusted-proxies`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use actix_web::http::header::{self, AsHeaderName};
use actix_web::web::Data;
use actix_web::{HttpMessage, HttpRequest};

use super::server::connections::Connection;
use crate::access::Actor;
use crate::app::App;
use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::limits::party::Party;
use crate::model::account::UserId;
use crate::model::base::Base;
use crate::model::country::Country;
use crate::model::host;
use crate::model::link::key;
use crate::model::site::DomainId;

/// Marks a HEAD request, which is routed as a GET.
pub struct HeadRequest;

pub fn is_head(request: &HttpRequest) -> bool {
    request.extensions().contains::<HeadRequest>()
}

pub fn connection(request: &HttpRequest) -> Option<&Arc<Connection>> {
    request.conn_data()
}

/// Counts a request's work, and the memory of its connection, against `party`. Run the work in the
/// scope of what this returns.
pub fn charge_to(request: &HttpRequest, party: Party) -> Party {
    if let Some(connection) = connection(request) {
        connection.set_party(party);
    }
    party
}

/// The same for a `user`. Without one, the request stays charged to its address.
pub fn charge_to_user(request: &HttpRequest, user: Option<UserId>) -> Party {
    user.map_or_else(Party::current, |user| charge_to(request, Party::User(user)))
}

/// Whether `path`, below the server's sub-path and still percent-encoded, asks for a short link.
pub fn is_key_path(path: &str) -> bool {
    path.get(1..).is_some_and(|key| !key.is_empty() && !key::is_reserved(key))
}

/// Empty if the header is absent.
pub fn header_bytes(request: &HttpRequest, name: impl AsHeaderName) -> &[u8] {
    request.headers().get(name).map_or(&[], |value| value.as_bytes())
}

/// Empty if the header is absent or is not text.
pub fn header_text(request: &HttpRequest, name: impl AsHeaderName) -> &str {
    std::str::from_utf8(header_bytes(request, name)).unwrap_or_default()
}

pub fn accepts_html(request: &HttpRequest) -> bool {
    header_text(request, header::ACCEPT).contains("text/html")
}

/// A request, read with the server's settings.
#[derive(Clone, Copy)]
pub struct Client<'a> {
    pub request: &'a HttpRequest,
    pub app: &'a App,
}

impl<'a> Client<'a> {
    pub fn new(request: &'a HttpRequest, app: &'a App) -> Self {
        Self { request, app }
    }

    /// For extractors and middleware, which are not handed the app.
    pub fn of(request: &'a HttpRequest) -> Result<Self> {
        let app = request.app_data::<Data<App>>();
        Ok(Self::new(request, app.ok_or_else(|| Error::internal("the app is not registered"))?))
    }

    pub fn caller(&self, actor: Actor) -> Caller {
        Caller { actor, client: self.network(), base: self.base(), host: self.host().to_owned() }
    }

    /// The sub-path that the server is hosted under, or nothing.
    pub fn root(&self) -> &'a str {
        self.app.settings.base_url.as_ref().map_or("", |base| &base.path)
    }

    fn peer(&self) -> IpAddr {
        self.request
            .peer_addr()
            .map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip().to_canonical())
    }

    fn trusts(&self, address: IpAddr) -> bool {
        self.app.settings.trusted_proxies.iter().any(|network| network.contains(&address))
    }

    /// A header's values from the nearest proxy backwards; none if the peer is no proxy of ours.
    fn forwarded(&self, name: &str) -> impl Iterator<Item = &'a str> {
        let lines = self.trusts(self.peer()).then(|| self.request.headers().get_all(name).rev());
        let lines = lines.into_iter().flatten().map(|line| line.to_str().unwrap_or_default());
        lines.flat_map(|line| line.rsplit(',')).map(str::trim)
    }

    /// The first address, counting backwards, that is not one of our proxies. What stands before
    /// it is the client's own claim.
    fn address(&self) -> IpAddr {
        let mut address = self.peer();
        for hop in self.forwarded("x-forwarded-for") {
            match hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())) {
                Ok(hop) if self.trusts(address) => address = IpAddr::to_canonical(&hop),
                _ => break,
            }
        }
        address
    }

    /// The address as far as limits go.
    pub fn network(&self) -> IpAddr {
        host::network(self.address())
    }

    pub fn country(&self) -> Option<Country> {
        let app = self.app;
        let header = app.settings.country_header.as_deref();
        let told = header.and_then(|name| Country::parse(self.forwarded(name).next()?.as_bytes()));
        told.or_else(|| app.geoip.as_ref()?.country(self.address()))
    }

    /// The host, and perhaps port, that was asked for. Empty if it is not fit to be one.
    pub fn host(&self) -> &'a str {
        let host = self
            .forwarded("x-forwarded-host")
            .next()
            .unwrap_or_else(|| header_text(self.request, header::HOST));
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._:[]".contains(&byte);
        if host.len() <= 260 && host.bytes().all(plain) { host } else { "" }
    }

    /// Whose keys this request is served from.
    pub fn domain(&self) -> DomainId {
        let site = self.app.site.peek();
        if site.has_domains() { site.keys_of(self.host()) } else { DomainId::DEFAULT }
    }

    /// The base of the default domain's links: `--base-url`, or else this request's host.
    pub fn base(&self) -> Base {
        let settings = &self.app.settings;
        let host = self.host();
        if settings.base_url.is_some() || host.is_empty() {
            return settings.base();
        }
        let https = self.forwarded("x-forwarded-proto").next() == Some("https");
        // A host with keys of its own cannot stand for the default domain.
        let authority = match self.domain() {
            DomainId::DEFAULT => host.to_ascii_lowercase(),
            _ => settings.base().authority,
        };
        Base { https, authority, path: String::new() }
    }
}
