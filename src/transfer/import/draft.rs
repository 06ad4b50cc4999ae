//! From a file's record to a link that is fit to store.
//!
//! Only an admin's import may name an owner, and only the operator's may bring a password hash. A
//! link that had a password and comes without its hash is turned off, never left open.

use super::domains::DomainMap;
use super::owners::required_text;
use super::server::ServerImport;
use super::{clicks, unfit_rules};
use crate::access::Permission;
use crate::caller::Caller;
use crate::error::{Error, Result, quoted};
use crate::links::{Links, key_policy};
use crate::model::id::GeneratedId;
use crate::model::link::ban;
use crate::model::link::claim::{Claim, Origin};
use crate::model::link::draft::{LinkDraft, NewLink, Past};
use crate::model::link::key::Key;
use crate::model::link::options::Options;
use crate::model::link::target::Target;
use crate::model::link::url_hash::UrlHash;
use crate::model::link::{PastTarget, external_id, label};
use crate::model::owner::{Maker, OwnerId};
use crate::model::site::DomainId;
use crate::model::time;
use crate::transfer::archive::{AliasRecord, IdRecord, LinkRecord, PastTargetRecord};
use crate::transfer::note::{Note, Remarks, Warning};
use crate::transfer::read::sources::{self, Source};

const MAX_HISTORY: usize = 1000;

const LOST_PASSWORD: Warning = Warning::new(
    "Links whose password is not in the file come in turned off",
    "Give each a new password, then turn it on.",
);

const LOST_BAN: Warning = Warning::new(
    "Links that were banned come in turned off",
    "Only an admin's import keeps a ban.",
);

const LOST_MAKER: &str = "Links whose maker is not a user here come in without a maker.";

pub struct Drafter<'a> {
    pub links: &'a Links,
    pub caller: &'a Caller,
    pub domain_map: &'a DomainMap,
    pub server: &'a ServerImport<'a>,
    pub owner: Option<OwnerId>,
    pub source: &'static Source,
    pub is_trusted: bool,
}

impl Drafter<'_> {
    pub fn draft(&self, mut record: LinkRecord, remarks: &mut Remarks) -> Result<NewLink> {
        let domain = self.domain_map.domain_of(&record.domain)?;
        let mut draft = LinkDraft::blank(self.owner(&record, remarks), domain);
        draft.maker = self.maker(&record, draft.owner, remarks);
        self.add_keys(&mut draft, &record)?;
        if let Some(created_at) = time::storable(record.created_at, "created_at")? {
            draft.created_at = created_at;
        }
        draft.deleted_at = time::storable(record.deleted_at, "deleted_at")?;
        draft.generated = record.id.take().map(generated_id).transpose()?;
        if record.purged {
            if draft.key.is_none() {
                return Err(Error::invalid("key", "A purged link is nothing without its key."));
            }
            draft.deleted_at.get_or_insert(draft.created_at);
            return Ok(draft.into());
        }

        draft.target = Some(self.target(&record.url)?);
        draft.title = label::title(&record.title)?;
        draft.tags = label::tags(&record.tags)?;
        draft.external_id = external_id::parse(&record.external_id)?;
        if !self.is_own_export() {
            unfit_rules::remove(&mut record, |url| self.target(url), remarks);
        }
        draft.options = self.options(&record, remarks)?;
        draft.url_hash = url_hash(&draft, record.shared);
        let targets = history(&record.history)?;
        let (totals, clicks) = clicks::totals_and_history(record)?;
        draft.totals = totals;
        Ok(NewLink { past: Past { targets, clicks }, ..draft.into() })
    }

    /// A link in an export of our own was accepted once, so its target is not judged for slips.
    fn target(&self, url: &str) -> Result<Target> {
        if self.is_trusted {
            Target::parse_exported(url)
        } else if self.is_own_export() {
            self.links.check_target(self.caller, url)
        } else {
            self.links.check_new_target(self.caller, url)
        }
    }

    fn is_own_export(&self) -> bool {
        self.source == &sources::SNOWLINK
    }

    fn owner(&self, record: &LinkRecord, remarks: &mut Remarks) -> OwnerId {
        let actor = &self.caller.actor;
        let owners = &self.server.owners;
        if actor.focus().is_some() {
            return actor.owner();
        }
        let (named, noun) = match (record.team.as_str(), record.owner.as_str()) {
            ("", "") => return actor.owner_of_import(self.owner),
            ("", user) => (owners.user(user), "user"),
            (team, _) => (owners.team(team), "team"),
        };
        let is_operator = actor.may(Permission::MoveServer);
        let note = match named {
            Some(named) if is_operator || named == actor.owner() => None,
            _ if !actor.imports_for_named_owners() => {
                Some("Links that the file gives to someone else become your own.".into())
            }
            Some(_) => {
                Some(format!("Links whose owner is a {noun} here go to that {noun}, not to you."))
            }
            None if is_operator => Some(format!(
                "Links whose owner is not a {noun} here go to the user named with --owner, or else \
                 to nobody."
            )),
            None => Some(format!("Links whose owner is not a {noun} here become your own.")),
        };
        remarks.notes.extend(note.map(Note::new));
        actor.owner_of_import(named.or(self.owner))
    }

    /// Only an admin's file is believed on who made a link.
    fn maker(&self, record: &LinkRecord, owner: OwnerId, remarks: &mut Remarks) -> Maker {
        let actor = &self.caller.actor;
        let importer = Maker::same_as(actor.id().into());
        if !actor.may(Permission::ImportForOthers) {
            return importer;
        }
        match &record.created_by {
            Some(name) => {
                let user = self.server.owners.user(name);
                if user.is_none() && !name.is_empty() {
                    remarks.notes.push(Note::new(LOST_MAKER));
                }
                user.map_or(Maker::Unknown, Maker::same_as)
            }
            None if self.server.owners.is_team(owner) => importer,
            None => Maker::same_as(owner),
        }
    }

    fn add_keys(&self, draft: &mut LinkDraft, record: &LinkRecord) -> Result<()> {
        if record.key.is_empty() {
            if !record.aliases.is_empty() {
                return Err(Error::invalid("key", "A link with aliases needs a key too."));
            }
            return Ok(());
        }
        let origin = record.origin.unwrap_or(Origin::Imported);
        let shown = Claim::new(draft.domain, self.key(&record.key)?, origin);
        let aliases = record.aliases.iter().map(|alias| self.alias(alias, shown.domain));
        let aliases = aliases.collect::<Result<_>>()?;
        key_policy::claim_imported(draft, shown, aliases)
    }

    fn alias(&self, alias: &AliasRecord, links_domain: DomainId) -> Result<Claim> {
        Ok(Claim {
            domain: match &alias.domain {
                Some(host) => self.domain_map.domain_of(host)?,
                None => links_domain,
            },
            key: self.key(&alias.key)?,
            origin: alias.origin.unwrap_or(Origin::Imported),
            retired: alias.retired,
        })
    }

    /// Our own export has bare keys, where another shortener's may have whole paths.
    fn key(&self, text: &str) -> Result<Key> {
        if self.is_own_export() {
            Key::parse(text)
        } else {
            key_policy::imported(&self.caller.base, text)
        }
    }

    /// A hash says how much memory checking it takes, so a stranger's could stall the server.
    fn loses_password(&self, record: &LinkRecord) -> bool {
        if record.password_hash.is_some() { !self.is_trusted } else { record.has_password }
    }

    fn options(&self, record: &LinkRecord, remarks: &mut Remarks) -> Result<Options> {
        let mut options = record.options(|url| self.target(url))?;
        if self.loses_password(record) {
            options.password_hash = None;
            options.disabled = true;
            if let Some(ban) = &mut options.ban {
                ban.was_disabled = true;
            }
            remarks.warnings.push(LOST_PASSWORD);
        }
        if options.ban.is_some() && !self.caller.actor.may(Permission::BanLinks) {
            options.ban = None;
            remarks.warnings.push(LOST_BAN);
        }
        if let Some(ban) = &mut options.ban {
            ban.reason = ban::parse_reason(&ban.reason)?;
        }
        if let Some(hash) = &mut options.password_hash {
            *hash = required_text(hash, "A password hash")?;
        }
        Ok(options)
    }
}

/// A row without a key is known again by this hash. A plain one is the link that shortening its
/// URL gives; any other stands for its URL with just those options.
fn url_hash(draft: &LinkDraft, shared: bool) -> Option<UrlHash> {
    // A banned link stays known for its URL, so that shortening that again is refused.
    if shared && draft.key.is_some() && draft.options.ban.is_some() {
        let mut as_made = draft.clone();
        as_made.options.lift_ban();
        return as_made.plain_hash();
    }
    let plain = draft.plain_hash();
    if draft.key.is_some() {
        return plain.filter(|_| shared);
    }
    plain.or_else(|| {
        let details = (&draft.title, &draft.tags, &draft.options, draft.deleted_at.is_some());
        let salt = serde_json::to_string(&details).ok()?
            + draft.external_id.as_deref().unwrap_or_default();
        Some(UrlHash::salted(draft.owner, draft.domain, draft.target.as_ref()?, &salt))
    })
}

fn generated_id(IdRecord { scheme, value }: IdRecord) -> Result<GeneratedId> {
    if let (Ok(scheme), Ok(id @ 0..)) = (scheme.parse(), value.parse()) {
        return Ok(GeneratedId { scheme, id });
    }
    let detail = format!("{} is no ID of the scheme {}.", quoted(&value), quoted(&scheme));
    Err(Error::invalid("id", detail))
}

fn history(records: &[PastTargetRecord]) -> Result<Vec<PastTarget>> {
    let past_target = |record: &PastTargetRecord| {
        let target = Target::parse_exported(&record.url)?;
        Ok(PastTarget { target, replaced_at: record.replaced_at })
    };
    records.iter().take(MAX_HISTORY).map(past_target).collect()
}
