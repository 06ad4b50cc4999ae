//! Places in the feed.

use std::fmt;

use crate::error::{Code, Error, Result};
use crate::model::event::EventId;
use crate::secret;

/// One link of a stored event. `part` counts them from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub event: EventId,
    pub part: u16,
}

impl Position {
    /// Beyond the last link of any event.
    pub const END: u16 = 999;

    pub fn end_of(event: EventId) -> Self {
        Self { event, part: Self::END }
    }

    /// The first event that may have a link after this one.
    pub fn first_unread(self) -> i64 {
        self.event.0 + i64::from(self.part >= Self::END)
    }
}

/// A position as programs see it. Later ones sort later, as texts too.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cursor {
    epoch: Epoch,
    pub position: Position,
}

/// A restore gives the numbers of lost events to new ones, and so begins a new epoch.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Epoch([u8; 3]);

impl Epoch {
    pub fn of_install(install_id: &str) -> Self {
        Self::parse(&secret::digest(install_id)[..6]).unwrap_or(Self([0; 3]))
    }

    fn parse(text: &str) -> Option<Self> {
        hex::FromHex::from_hex(text).ok().map(Self)
    }

    pub fn cursor(self, position: Position) -> Cursor {
        Cursor { epoch: self, position }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { event, part } = self.position;
        write!(f, "{}_{:012}_{part:03}", hex::encode(self.epoch.0), event.0)
    }
}

/// Where a reader wants to begin.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Start {
    Oldest,
    Now,
    After(Cursor),
}

impl Start {
    pub fn parse(text: &str) -> Result<Self> {
        match text {
            "" => Ok(Self::Oldest),
            "now" => Ok(Self::Now),
            _ => parse_cursor(text).map(Self::After).ok_or_else(|| {
                let detail = "after has to be the next of an earlier answer, an event's id, or “now”. \
                              Leave it out to start with the oldest event.";
                Error::invalid("after", detail)
            }),
        }
    }
}

fn parse_cursor(text: &str) -> Option<Cursor> {
    let (epoch, rest) = text.split_once('_')?;
    let (event, part) = rest.split_once('_')?;
    let position = Position { event: EventId(event.parse().ok()?), part: part.parse().ok()? };
    let cursor = Epoch::parse(epoch)?.cursor(position);
    // One that was cut short must not stand for an earlier place.
    (cursor.to_string() == text).then_some(cursor)
}

/// What the feed holds.
pub struct Bounds {
    pub epoch: Epoch,
    pub forgotten_through: EventId,
    /// The last event before which no other can still be committed.
    pub settled: EventId,
    pub last: EventId,
}

impl Bounds {
    /// Refuses a cursor from which the reader would miss events.
    pub fn position(&self, start: Start) -> Result<Position> {
        let oldest = Position::end_of(self.forgotten_through);
        let cause = match start {
            Start::Oldest => return Ok(oldest),
            Start::Now => return Ok(oldest.max(Position::end_of(self.settled))),
            Start::After(Cursor { epoch, position })
                if epoch != self.epoch || position.event > self.last =>
            {
                "This cursor is from another server, or from before this one was restored from a backup."
            }
            Start::After(Cursor { position, .. }) if position < oldest => {
                "This cursor is too old: some events after it are no longer kept."
            }
            Start::After(cursor) => return Ok(cursor.position),
        };
        let detail =
            format!("{cause} Get a new one with after=now, and then read your links anew.");
        Err(Error::new(Code::CursorExpired, detail).at("after"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cursor((event, part): (i64, u16)) -> Cursor {
        Epoch::of_install("one").cursor(Position { event: EventId(event), part })
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn a_cursor_is_read_back_only_whole_and_sorts_as_text(
            a in (0..999_999_999_999i64, 0..1000u16),
            b in (0..999_999_999_999i64, 0..1000u16),
        ) {
            let text = cursor(a).to_string();
            prop_assert_eq!(Start::parse(&text).unwrap(), Start::After(cursor(a)));
            prop_assert!(Start::parse(&text[..text.len() - 1]).is_err());
            prop_assert_eq!(text.cmp(&cursor(b).to_string()), a.cmp(&b));
        }
    }

    #[test]
    fn a_cursor_is_good_from_the_last_forgotten_event_to_the_last_one() {
        let bounds = |install| Bounds {
            epoch: Epoch::of_install(install),
            forgotten_through: EventId(5),
            settled: EventId(8),
            last: EventId(9),
        };
        let is_good = |place| bounds("one").position(Start::After(cursor(place))).is_ok();
        assert_eq!([(5, 3), (5, 999), (9, 999), (10, 0)].map(is_good), [false, true, true, false]);
        assert_eq!(bounds("one").position(Start::Now).unwrap(), Position::end_of(EventId(8)));
        assert!(bounds("restored").position(Start::After(cursor((7, 0)))).is_err());
    }
}
