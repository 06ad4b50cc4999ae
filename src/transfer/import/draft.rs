//! From a file's record to a link that is fit to store.
//!
//! Only the operator's import may name an owner or bring a password hash. A link that had a
//! password and comes without its hash is turned off, never left open.

use jiff::Timestamp;

use super::clicks;
use super::places::Places;
use super::server::{Server, former_target, required};
use crate::error::{Error, Result, quoted};
use crate::id::Scheme;
use crate::link::edit::MAX_KEYS;
use crate::link::key::{Key, Origin};
use crate::link::rules::Rules;
use crate::link::user::{Actor, UserId};
use crate::link::{Claim, Generated, Link, PastTarget, UrlHash, from_millis, label};
use crate::shortener::{Caller, Shortener};
use crate::store::NewLink;
use crate::transfer::archive::{IdRecord, LinkRecord};
use crate::transfer::read::Source;

const MAX_HISTORY: usize = 1000;

const UNKNOWN_OWNER: &str =
    "Links whose owner is not a user here go to the user named with --owner, or else to nobody.";

pub struct Drafter<'a> {
    pub shortener: &'a Shortener,
    pub caller: &'a Caller,
    pub places: &'a Places,
    pub server: &'a Server<'a>,
    pub owner: Option<UserId>,
    pub source: Source,
    pub is_trusted: bool,
}

impl Drafter<'_> {
    pub fn draft(&self, mut record: LinkRecord, notes: &mut Vec<&'static str>) -> Result<NewLink> {
        let domain = self.places.of(&record.domain)?;
        let mut link = Link::new(self.owner(&record.owner, notes), domain, String::new());
        self.add_keys(&mut link, &record)?;
        link.created_at = stored(record.created_at, "created_at")?.unwrap_or(link.created_at);
        link.deleted_at = stored(record.deleted_at, "deleted_at")?;
        link.generated = record.id.take().map(generated).transpose()?;
        if record.purged {
            if link.key.is_empty() {
                return Err(Error::invalid("key", "A purged link is nothing without its key."));
            }
            (link.purged, link.deleted_at) = (true, link.deleted_at.or(Some(link.created_at)));
            return Ok(link.into());
        }

        link.url = match self.is_trusted {
            true => former_target(&record.url)?,
            false => self.shortener.target(self.caller, &record.url)?,
        };
        link.title = label::title(&record.title)?;
        link.tags = label::tags(&record.tags)?;
        link.rules = self.rules(&record)?;
        link.url_hash = url_hash(&link, record.shared);
        let history = history(std::mem::take(&mut record.history))?;
        let clicks;
        (link.totals, clicks) = clicks::of(record)?;
        Ok(NewLink { link, history, clicks })
    }

    fn owner(&self, name: &str, notes: &mut Vec<&'static str>) -> UserId {
        let mut named = None;
        if self.caller.actor == Actor::OPERATOR && !name.is_empty() {
            named = self.server.user(name);
            notes.extend(named.is_none().then_some(UNKNOWN_OWNER));
        }
        named.or(self.owner).unwrap_or(UserId::NOBODY)
    }

    fn add_keys(&self, link: &mut Link, record: &LinkRecord) -> Result<()> {
        if record.key.is_empty() {
            return match record.aliases.is_empty() {
                true => Ok(()),
                false => Err(Error::invalid("key", "A link with aliases needs a key too.")),
            };
        }
        if record.aliases.len() >= MAX_KEYS {
            return Err(Error::invalid("aliases", format!("A link has {MAX_KEYS} keys at most.")));
        }
        link.key = self.key(&record.key)?;
        let (domain, origin) = (link.domain, record.origin.unwrap_or(Origin::Imported));
        link.keys.push(Claim { domain, key: link.key.clone(), origin, retired: false });
        for alias in &record.aliases {
            let domain = alias.domain.as_deref().map_or(Ok(domain), |host| self.places.of(host))?;
            let (key, origin) = (self.key(&alias.key)?, alias.origin.unwrap_or(Origin::Imported));
            if !link.keys.iter().any(|held| held.domain == domain && held.key == key) {
                link.keys.push(Claim { domain, key, origin, retired: alias.retired });
            }
        }
        link.keys.sort();
        Ok(())
    }

    /// Under the sub-path `/go`, the short URL `host/go/x` has the key `x`.
    fn key(&self, text: &str) -> Result<String> {
        let sub_path = self.caller.base.path.strip_prefix('/');
        let sub_path = sub_path.filter(|_| self.source != Source::Snowlink);
        let within = sub_path.and_then(|path| text.strip_prefix(path)?.strip_prefix('/'));
        Key::reachable(within.unwrap_or(text)).map(Key::into_string)
    }

    /// A hash says how much memory checking it takes, so a stranger's could stall the server.
    pub fn loses_password(&self, record: &LinkRecord) -> bool {
        if record.password_hash.is_some() { !self.is_trusted } else { record.has_password }
    }

    fn rules(&self, record: &LinkRecord) -> Result<Rules> {
        let lost_password = self.loses_password(record);
        let hash = record.password_hash.as_deref().filter(|_| !lost_password);
        let rules = Rules {
            redirect_status: record.redirect_status,
            starts_at: stored(record.starts_at, "starts_at")?,
            expires_at: stored(record.expires_at, "expires_at")?,
            max_clicks: record.max_clicks,
            password_hash: hash.map(|hash| required(hash, "A password hash")).transpose()?,
            forward_query: record.forward_query,
            disabled: record.disabled || lost_password,
        };
        rules.check().map(|()| rules)
    }
}

/// A row without a key is known again by this hash. A plain one is the link that shortening its
/// URL gives; any other stands for its URL with just those options.
fn url_hash(link: &Link, shared: bool) -> Option<UrlHash> {
    let is_plain = link.is_plain() && link.deleted_at.is_none();
    match (link.key.is_empty(), is_plain) {
        (true, true) => Some(UrlHash::of(link)),
        (true, false) => {
            let options = (&link.title, &link.tags, &link.rules, link.deleted_at.is_some());
            Some(UrlHash::salted(link, &serde_json::to_string(&options).ok()?))
        }
        (false, _) => (shared && is_plain).then(|| UrlHash::of(link)),
    }
}

/// To the millisecond that is stored.
fn stored(time: Option<Timestamp>, field: &'static str) -> Result<Option<Timestamp>> {
    match time {
        Some(time) if time < Timestamp::UNIX_EPOCH => {
            Err(Error::invalid(field, format!("The time {time} is before 1970.")))
        }
        time => Ok(time.map(|time| from_millis(time.as_millisecond()))),
    }
}

fn generated(IdRecord { scheme, value }: IdRecord) -> Result<Generated> {
    let is_known = Scheme::ALL.iter().any(|known| known.name() == scheme);
    match value.parse() {
        Ok(id @ 0..) if is_known => Ok(Generated { scheme, id }),
        _ => {
            let detail = format!("{} is no ID of the scheme {}.", quoted(&value), quoted(&scheme));
            Err(Error::invalid("id", detail))
        }
    }
}

fn history(mut history: Vec<PastTarget>) -> Result<Vec<PastTarget>> {
    history.truncate(MAX_HISTORY);
    for past in &mut history {
        past.url = former_target(&past.url)?;
    }
    Ok(history)
}
