//! What the clients of the random fault test saw, and the checks of it against the promises.
//!
//! Each link has one writer, who numbers its targets upwards, so a stale answer is a low number.

use std::collections::HashMap;
use std::ops::Range;

use super::REFUSAL;

/// Seconds since the test began.
pub type Span = Range<f64>;

/// The version of a deleted link.
pub const DELETED: u32 = u32::MAX;
/// The promised bound both on staleness and on the clicks that `kill -9` loses.
const LAG: f64 = 2.0;
/// For a busy machine.
const SLACK: f64 = 0.5;

#[derive(Debug, Clone, PartialEq)]
pub enum Deed {
    /// A plain create, and the key that it was given.
    Create {
        url: String,
        key: Option<String>,
    },
    Edit {
        key: String,
        version: u32,
    },
    Visit {
        key: String,
        saw: Option<u32>,
    },
}

#[derive(Debug)]
pub struct Call {
    pub node: usize,
    pub span: Span,
    /// `None` if the connection failed.
    pub status: Option<u16>,
    pub deed: Deed,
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
    /// Every broken promise. `clicks` is each link's count once all is quiet.
    pub fn violations(&self, clicks: &HashMap<String, usize>) -> Vec<String> {
        let mut found = Vec::new();
        let (mut keys, mut urls) = (HashMap::new(), HashMap::new());
        let mut by_key = HashMap::<_, Vec<_>>::new();
        for call in &self.calls {
            found.extend(self.check_answer(call));
            match &call.deed {
                Deed::Create { url, key: Some(key) } => {
                    if *keys.entry(url).or_insert(key) != key {
                        found.push(format!("One key a URL: {call:?} after {}", keys[url]));
                    }
                    if *urls.entry(key).or_insert(url) != url {
                        found.push(format!("Unique: {call:?} after {}", urls[key]));
                    }
                }
                Deed::Create { .. } => {}
                Deed::Edit { key, .. } | Deed::Visit { key, .. } => {
                    by_key.entry(key).or_default().push(call);
                }
            }
        }
        for (key, calls) in by_key {
            found.extend(calls.iter().filter_map(|call| self.check_fresh(call, &calls)));
            found.extend(self.check_count(key, &calls, clicks[key]));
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
        let is_excused = match (call.status, &call.deed) {
            (Some(200 | 201 | 204 | 301), _) | (Some(410), Deed::Visit { .. }) => true,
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

    fn check_fresh(&self, visit: &Call, calls: &[&Call]) -> Option<String> {
        let Deed::Visit { saw: Some(saw), .. } = visit.deed else { return None };
        let mut was_written = saw == 0;
        for edit in calls {
            let Deed::Edit { version, .. } = edit.deed else { continue };
            was_written |= version == saw && edit.span.start < visit.span.end;
            if version > saw && matches!(edit.status, Some(200 | 204)) {
                let at_once = edit.node == visit.node;
                let due =
                    if at_once { edit.span.end } else { self.settled(visit.node, edit.span.end) };
                if visit.span.start > due {
                    return Some(format!("Fresh: {visit:?} after {edit:?}"));
                }
            }
        }
        (!was_written).then(|| format!("A target that nobody wrote: {visit:?}"))
    }

    fn check_count(&self, key: &str, calls: &[&Call], counted: usize) -> Option<String> {
        let visits = || calls.iter().filter(|call| matches!(call.deed, Deed::Visit { .. }));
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
