//! What the clients of the random fault test saw, and the checks of it against the promises.
//!
//! Each link has one writer, who numbers its targets upwards, so a stale answer is a low number.

use std::collections::HashMap;
use std::ops::Range;

use super::REFUSAL;

/// Seconds since the test began.
pub type Span = Range<f64>;

/// The last version of a link is one of these two, if it has either.
pub const DELETED: u32 = u32::MAX;
pub const BANNED: u32 = u32::MAX - 1;
/// The promised bound both on staleness and on the clicks that `kill -9` loses.
const LAG: f64 = 2.0;
/// For a busy machine.
const SLACK: f64 = 0.5;

/// The target that an edit gives a link. That of version 0 comes from its create.
pub fn edited_url(key: &str, version: u32) -> String {
    format!("https://example.com/{key}/{version}")
}

#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    /// A plain create, and the key that it was given.
    Create {
        url: String,
        for_team: bool,
        key: Option<String>,
    },
    Edit {
        key: String,
        version: u32,
        /// Whether it gives the link to the team or to the admin, if it names an owner.
        for_team: Option<bool>,
    },
    Visit {
        key: String,
        saw: Option<u32>,
        location: Option<String>,
    },
    /// Takes a member out of the team, for good.
    Remove {
        member: String,
    },
    /// A list of the team's links, which is "not found" for someone who is out.
    Read {
        member: String,
    },
}

/// What the server has of a link once all is quiet.
pub struct Outcome {
    pub clicks: usize,
    pub is_teams: bool,
    /// The version of each of its events in the feed.
    pub feed_versions: Vec<u32>,
}

#[derive(Debug)]
pub struct Call {
    pub node: usize,
    pub span: Span,
    /// `None` if the connection failed.
    pub status: Option<u16>,
    pub action: Action,
}

impl Call {
    fn is_acknowledged(&self) -> bool {
        matches!(self.status, Some(200 | 204 | 303))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    Database,
    Paused(usize),
    Killed(usize),
    Stopped(usize),
    Redis,
}

pub struct History {
    pub calls: Vec<Call>,
    /// In order of time.
    pub faults: Vec<(Fault, Span)>,
}

impl History {
    /// Every broken promise.
    pub fn violations(&self, outcomes: &HashMap<String, Outcome>) -> Vec<String> {
        let mut found = Vec::new();
        let mut keys = HashMap::new();
        let mut urls = HashMap::new();
        let mut by_key = HashMap::<_, Vec<_>>::new();
        for call in &self.calls {
            found.extend(self.check_answer(call));
            match &call.action {
                Action::Create { url, key: Some(key), .. } => {
                    if *keys.entry(url).or_insert(key) != key {
                        found.push(format!("One key a URL: {call:?} after {}", keys[url]));
                    }
                    if *urls.entry(key).or_insert(url) != url {
                        found.push(format!("Unique: {call:?} after {}", urls[key]));
                    }
                    by_key.entry(key).or_default().push(call);
                }
                Action::Create { .. } | Action::Remove { .. } => {}
                Action::Read { member } => found.extend(self.check_access(call, member)),
                Action::Edit { key, .. } | Action::Visit { key, .. } => {
                    by_key.entry(key).or_default().push(call);
                }
            }
        }
        for (key, calls) in by_key {
            found.extend(calls.iter().filter_map(|call| self.check_fresh(call, &calls)));
            found.extend(self.check_count(key, &calls, outcomes[key].clicks));
            found.extend(calls.iter().filter_map(|call| check_location(call, urls[key])));
            found.extend(check_feed(key, &calls, &outcomes[key].feed_versions));
            found.extend(check_owner(key, &calls, &outcomes[key]));
        }
        found
    }

    /// Whether such a fault struck during `span`, or ended at most `after` seconds before it.
    fn struck(&self, span: &Span, after: f64, kind: impl Fn(Fault) -> bool) -> bool {
        let overlaps = |time: &Span| time.start <= span.end && span.start <= time.end + after;
        self.faults.iter().any(|(fault, time)| kind(*fault) && overlaps(time))
    }

    fn check_answer(&self, call: &Call) -> Option<String> {
        let Call { node, span, .. } = call;
        let is_excused = match (call.status, &call.action) {
            (Some(200 | 201 | 204 | 301), _)
            | (Some(410), Action::Visit { .. })
            | (Some(303), Action::Remove { .. })
            | (Some(404), Action::Read { .. }) => true,
            // A paused node may hold a lock in SQL. No fault of Redis is an excuse.
            (Some(503), _) => {
                self.struck(span, LAG, |fault| matches!(fault, Fault::Database | Fault::Paused(_)))
            }
            // A new connection has 5 s for its first request, which may run out during a pause.
            (Some(408), _) => self.struck(span, 0.0, |fault| fault == Fault::Paused(*node)),
            (None, _) => self.struck(span, SLACK, |fault| {
                fault == Fault::Killed(*node) || fault == Fault::Stopped(*node)
            }),
            _ => false,
        };
        let is_late = span.end - span.start > REFUSAL.as_secs_f64()
            && !self.struck(span, 0.0, |fault| fault == Fault::Paused(*node));
        (!is_excused || is_late).then(|| format!("Staying up: {call:?}"))
    }

    /// When `node` has had `LAG` seconds of unbroken contact with SQL since `time`.
    fn settled(&self, node: usize, mut time: f64) -> f64 {
        for (fault, span) in &self.faults {
            let cuts_off = *fault == Fault::Database || *fault == Fault::Paused(node);
            if cuts_off && span.start < time + LAG + SLACK {
                time = time.max(span.end);
            }
        }
        time + LAG + SLACK
    }

    /// Whether `change` had to hold on the node of `call` by the time that began.
    fn must_know(&self, call: &Call, change: &Call) -> bool {
        let is_same_node = change.node == call.node;
        let due =
            if is_same_node { change.span.end } else { self.settled(call.node, change.span.end) };
        change.is_acknowledged() && call.span.start > due
    }

    fn check_access(&self, read: &Call, member: &str) -> Option<String> {
        let is_removal = |call: &&Call| call.action == Action::Remove { member: member.into() };
        let removal = self.calls.iter().find(is_removal);
        let is_right = match read.status {
            Some(200) => !removal.is_some_and(|removal| self.must_know(read, removal)),
            Some(404) => removal.is_some_and(|removal| removal.span.start < read.span.end),
            _ => true,
        };
        (!is_right).then(|| format!("Access: {read:?} with the removal {removal:?}"))
    }

    fn check_fresh(&self, visit: &Call, calls: &[&Call]) -> Option<String> {
        let Action::Visit { saw: Some(saw), .. } = visit.action else { return None };
        let mut was_written = saw == 0;
        for edit in calls {
            let Action::Edit { version, .. } = edit.action else { continue };
            was_written |= version == saw && edit.span.start < visit.span.end;
            if version > saw && self.must_know(visit, edit) {
                return Some(format!("Fresh: {visit:?} after {edit:?}"));
            }
        }
        (!was_written).then(|| format!("A target that nobody wrote: {visit:?}"))
    }

    fn check_count(&self, key: &str, calls: &[&Call], counted: usize) -> Option<String> {
        let visits = || calls.iter().filter(|call| matches!(call.action, Action::Visit { .. }));
        let may_be_lost = |call: &Call| {
            let exposed = call.span.start..self.settled(call.node, call.span.end);
            self.struck(&exposed, 0.0, |fault| fault == Fault::Killed(call.node))
        };
        let least = visits().filter(|call| call.status == Some(301) && !may_be_lost(call)).count();
        let most = visits().filter(|call| matches!(call.status, Some(301) | None)).count();
        let fits = (least..=most).contains(&counted);
        (!fits).then(|| format!("Counted: {key} has {counted} clicks, not {least} to {most}"))
    }
}

/// A redirect leads to a target of the link that was asked for.
fn check_location(visit: &Call, first_url: &str) -> Option<String> {
    let Action::Visit { key, saw: Some(saw), location: Some(location) } = &visit.action else {
        return None;
    };
    let expected = if *saw == 0 { first_url.into() } else { edited_url(key, *saw) };
    (*location != expected).then(|| format!("Misdirected: {visit:?}"))
}

/// The link ends with the last owner that was named by a call that took effect.
fn check_owner(key: &str, calls: &[&Call], outcome: &Outcome) -> Option<String> {
    let expected = calls.iter().rev().find_map(|call| match call.action {
        Action::Create { for_team, .. } => Some(for_team),
        Action::Edit { version, for_team, .. } if outcome.feed_versions.contains(&version) => {
            for_team
        }
        _ => None,
    });
    let is_teams = outcome.is_teams;
    (expected != Some(is_teams)).then(|| format!("Owner: {key} is the team's: {is_teams}"))
}

/// The feed has the create and every acknowledged edit, once and in order. It may also have an edit
/// whose answer was lost.
fn check_feed(key: &str, calls: &[&Call], versions: &[u32]) -> Option<String> {
    let mut expected = vec![0];
    for call in calls {
        if let Action::Edit { version, .. } = call.action
            && (call.is_acknowledged() || versions.contains(&version))
        {
            expected.push(version);
        }
    }
    (versions != expected)
        .then(|| format!("Feed: {key} has the events {versions:?}, not {expected:?}"))
}
