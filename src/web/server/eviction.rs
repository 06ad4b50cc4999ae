//! Which connections to close when there are too many or they hold too much.
//!
//! Idle connections go, if that makes enough room. Otherwise the party that holds
//! most loses its stalest. So a caller who opens thousands, sends half a request or never reads an
//! answer is cut off before anyone else is turned away.

use std::collections::BinaryHeap;

use foldhash::HashMap;

use crate::limits::party::Party;

/// A client that is still at work sends its next request sooner.
const IDLE_AFTER_MILLIS: u64 = 1000;

/// What one connection holds.
pub struct Holding<T> {
    pub party: Party,
    pub size: usize,
    pub quiet_millis: u64,
    pub is_between_requests: bool,
    pub holder: T,
}

/// The holders to let go of, so that the sizes of the rest add up to `goal` at most.
pub fn to_let_go<T>(holdings: impl Iterator<Item = Holding<T>>, goal: usize) -> Vec<T> {
    let (mut idle, mut others): (Vec<_>, Vec<_>) = holdings.partition(|holding| {
        holding.is_between_requests && holding.quiet_millis >= IDLE_AFTER_MILLIS
    });
    // An idle client may be just about to send, so that is only risked where it makes enough room.
    if total_size(&others) > goal {
        others.append(&mut idle);
        return of_heaviest_parties(others, goal);
    }
    idle.sort_by_key(|holding| holding.quiet_millis);
    let mut left = total_size(&others) + total_size(&idle);
    let mut let_go = Vec::new();
    while left > goal
        && let Some(stalest) = idle.pop()
    {
        left -= stalest.size;
        let_go.push(stalest.holder);
    }
    let_go
}

fn total_size<T>(holdings: &[Holding<T>]) -> usize {
    holdings.iter().map(|holding| holding.size).sum()
}

fn of_heaviest_parties<T>(holdings: Vec<Holding<T>>, goal: usize) -> Vec<T> {
    let mut by_party = HashMap::<Party, Vec<Holding<T>>>::default();
    for holding in holdings {
        by_party.entry(holding.party).or_default().push(holding);
    }
    let mut parties: Vec<_> = by_party.into_values().collect();
    let mut totals = BinaryHeap::new();
    for (place, held) in parties.iter_mut().enumerate() {
        // A moment of quiet counts for little, so a large busy one goes before a small waiting one.
        held.sort_by_key(|holding| {
            holding.size as u64 * (holding.quiet_millis + IDLE_AFTER_MILLIS)
        });
        totals.push((total_size(held), place));
    }

    let mut left: usize = totals.iter().map(|(total, _)| total).sum();
    let mut let_go = Vec::new();
    while left > goal
        && let Some((total, place)) = totals.pop()
        && let Some(stalest) = parties[place].pop()
    {
        left -= stalest.size;
        totals.push((total - stalest.size, place));
        let_go.push(stalest.holder);
    }
    let_go
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::account::UserId;

    fn in_use(user: i64, size: usize, quiet_millis: u64, holder: &str) -> Holding<&str> {
        let party = Party::User(UserId(user));
        Holding { party, size, quiet_millis, is_between_requests: false, holder }
    }

    #[test]
    fn the_party_that_holds_most_loses_its_stalest() {
        let holdings = [
            in_use(1, 40, 900, "a bystander's long import"),
            in_use(2, 30, 10, "busy"),
            in_use(2, 30, 500, "stalled"),
            in_use(2, 30, 100, "slow"),
            in_use(2, 1, 600, "quiet and small"),
        ];
        assert_eq!(to_let_go(holdings.into_iter(), 75), ["stalled", "slow"]);
    }

    #[test]
    fn a_small_idle_connection_is_spared_where_closing_it_would_not_help() {
        let idle = Holding { is_between_requests: true, ..in_use(1, 20, 1500, "idle") };
        let holdings = [idle, in_use(1, 9000, 0, "large"), in_use(1, 8000, 0, "smaller")];
        assert_eq!(to_let_go(holdings.into_iter(), 10_000), ["large"]);
    }

    #[test]
    fn the_idle_connections_of_many_visitors_go_before_one_large_request() {
        let idle = |user, quiet_millis, holder| Holding {
            is_between_requests: true,
            ..in_use(user, 10, quiet_millis, holder)
        };
        let holdings = [
            in_use(1, 60, 9000, "an upload"),
            idle(2, 2000, "old"),
            idle(3, 5000, "oldest"),
            idle(4, 1500, "newer"),
            idle(5, 10, "at work"),
        ];
        assert_eq!(to_let_go(holdings.into_iter(), 80), ["oldest", "old"]);
    }
}
