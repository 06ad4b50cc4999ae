//! Which domain the keys of each host in a file go to.
//!
//! Two hosts may use one key for different links, so they share a domain only if asked to.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::report::{ImportReport, Placement};
use super::server::ServerImport;
use super::survey::Survey;
use crate::access::Permission;
use crate::caller::Caller;
use crate::error::{Error, Result, quoted};
use crate::model::host;
use crate::model::site::{DomainId, DomainSettings, Site};
use crate::transfer::archive::Line;
use crate::transfer::read::sources;

/// Hosts named in one message.
const SHOWN: usize = 10;

/// `HOST=default`, `HOST=new` or `HOST=DOMAIN`. As a host, `default` is the rows that name none.
#[derive(Debug, Clone)]
pub struct HostDestination {
    host: String,
    to: GoesTo,
}

#[derive(Debug, Clone, PartialEq)]
enum GoesTo {
    Default,
    Domain(String),
    /// The host itself, once it is registered.
    New,
}

impl std::str::FromStr for HostDestination {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((from, to)) = text.split_once('=') else {
            let detail = format!("{} is not of the form old.example.com=default.", quoted(text));
            return Err(Error::invalid("domains", detail));
        };
        let host = match from.trim() {
            "default" => String::new(),
            from => host::parse(from, "domains")?,
        };
        let to = match to.trim() {
            "default" => GoesTo::Default,
            "new" if !host.is_empty() => GoesTo::New,
            to => GoesTo::Domain(host::parse(to, "domains")?),
        };
        Ok(Self { host, to })
    }
}

pub struct DomainMap {
    planned: Vec<PlannedHost>,
    by_spelling: HashMap<String, DomainId>,
}

struct PlannedHost {
    host: String,
    spellings: Vec<String>,
    to: GoesTo,
    /// Neither the server nor an option had a place for it.
    is_unknown: bool,
}

impl DomainMap {
    pub fn plan(
        site: &Site,
        caller: &Caller,
        survey: &Survey,
        destinations: &[HostDestination],
    ) -> Result<Self> {
        let arriving = survey.server_lines.iter().filter_map(|(_, line)| match line {
            Line::Domain { settings, .. } => Some(host::name(&settings.host)),
            _ => None,
        });
        let arriving: BTreeSet<_> = arriving.collect();
        let is_domain =
            |name: &str| site.domain(name).is_some() || arriving.contains(host::name(name));
        let is_own = |name: &str| host::name(name) == host::name(&caller.base.authority);

        let mut planned = BTreeMap::<String, PlannedHost>::new();
        for spelling in survey.hosts.keys() {
            // The rows of an invalid host are refused later, one by one.
            let Ok(host) = parse_host(spelling) else { continue };
            let chosen =
                destinations.iter().rfind(|chosen| host::name(&chosen.host) == host::name(&host));
            let to = match chosen.map(|chosen| &chosen.to) {
                Some(GoesTo::New) | None if is_domain(&host) => Some(GoesTo::Domain(host.clone())),
                Some(GoesTo::New) | None if host.is_empty() || is_own(&host) => {
                    Some(GoesTo::Default)
                }
                Some(GoesTo::Domain(to)) if !is_domain(to) && is_own(to) => Some(GoesTo::Default),
                Some(GoesTo::Domain(to)) if !is_domain(to) => return Err(not_a_domain(to)),
                Some(GoesTo::New) if !caller.actor.may(Permission::MoveServer) => {
                    return Err(not_a_domain(&host));
                }
                to => to.cloned(),
            };
            let is_unknown = to.is_none();
            let to = to.unwrap_or(GoesTo::Default);
            let name = host::name(&host).to_owned();
            let fresh = PlannedHost { host, spellings: Vec::new(), to, is_unknown };
            planned.entry(name).or_insert(fresh).spellings.push(spelling.clone());
        }
        check_all_used(destinations, &planned)?;
        check_unknown_hosts(&planned, survey)?;
        Ok(Self { planned: planned.into_values().collect(), by_spelling: HashMap::default() })
    }

    /// Registers the new domains, and finds the row number of each.
    pub async fn resolve(
        &mut self,
        server: &mut ServerImport<'_>,
        report: &mut ImportReport,
    ) -> Result<()> {
        for PlannedHost { host, spellings, to, is_unknown } in self.planned.drain(..) {
            let name = match to {
                GoesTo::Default => None,
                GoesTo::Domain(name) => Some(name),
                GoesTo::New => {
                    let new = DomainSettings {
                        host: host.clone(),
                        shares_keys: false,
                        root_url: None,
                        not_found_url: None,
                    };
                    server.add_domain(new, &[], report).await?;
                    Some(host.clone())
                }
            };
            let id = name.as_deref().map_or(Some(DomainId::DEFAULT), |name| server.domain(name));
            // The line that should have brought this domain was refused, and so are its links.
            let Some(id) = id else { continue };
            self.by_spelling.extend(spellings.into_iter().map(|spelling| (spelling, id)));
            let domain = name.filter(|_| id != DomainId::DEFAULT);
            report.placements.push(Placement { host, domain, is_unknown });
        }
        Ok(())
    }

    pub fn domain_of(&self, spelling: &str) -> Result<DomainId> {
        match self.by_spelling.get(spelling) {
            Some(id) => Ok(*id),
            None => Err(not_a_domain(&parse_host(spelling)?)),
        }
    }
}

/// Refuses a destination for a host that the file does not have.
fn check_all_used(
    destinations: &[HostDestination],
    planned: &BTreeMap<String, PlannedHost>,
) -> Result<()> {
    if let Some(stray) =
        destinations.iter().find(|chosen| !planned.contains_key(host::name(&chosen.host)))
    {
        let detail = match stray.host.as_str() {
            "" => "Every link in this file names its host, so “default=” moves none.".into(),
            host => format!("No link in this file is on {host}. Check its spelling."),
        };
        return Err(Error::invalid("domains", detail));
    }
    Ok(())
}

/// An unknown host goes to the default domain, unless it would have to share that with another.
fn check_unknown_hosts(planned: &BTreeMap<String, PlannedHost>, survey: &Survey) -> Result<()> {
    let unknown = planned.values().filter(|planned| planned.is_unknown);
    let unknown: Vec<_> = unknown.map(|planned| planned.host.as_str()).collect();
    // In our own export, the links without a host are another domain's.
    let has_default = survey.findings.source == &sources::SNOWLINK
        && survey.hosts.get("").is_some_and(|keys| *keys > survey.keyless)
        && planned.get("").is_some_and(|bare| bare.to == GoesTo::Default);
    if has_default && let [host] = unknown[..] {
        let detail = format!(
            "This file has links on the default domain and on {host}, which is not a domain \
             of this server. Add it as one, or say where it goes."
        );
        return Err(Error::invalid("domains", detail).for_example(format!("{host}=default")));
    }
    if let [first, _, ..] = unknown[..] {
        let more = if unknown.len() > SHOWN { " and more" } else { "" };
        let detail = format!(
            "This file has links on {} hosts that are not domains of this server: {}{more}. \
             Add them as domains, or say where each goes.",
            unknown.len(),
            unknown[..unknown.len().min(SHOWN)].join(", "),
        );
        return Err(Error::invalid("domains", detail).for_example(format!("{first}=default")));
    }
    Ok(())
}

fn parse_host(spelling: &str) -> Result<String> {
    if spelling.is_empty() { Ok(String::new()) } else { host::parse(spelling, "domain") }
}

fn not_a_domain(host: &str) -> Error {
    Error::invalid(
        "domains",
        format!("{host} is not a domain of this server. An admin can add it."),
    )
}
