use proptest::prelude::*;

use super::*;
use crate::model::link::LinkId;

const LINK: Subject = Subject::Link(LinkId(1));

fn click<'a>(referrer: &'a str, country: &'a str) -> Combination<'a> {
    Combination([referrer, country, "Firefox", "Linux", "desktop", "key", "target"])
}

fn clicks_where(day: &DayCombinations, is_wanted: impl Fn([&str; NAMES]) -> bool) -> i64 {
    let wanted = day.rows.iter().filter(|(positions, _)| is_wanted(day.names.get(positions).0));
    wanted.flat_map(|(_, quarters)| quarters).map(|(_, count)| count).sum()
}

#[test]
fn the_stored_bytes_keep_their_shape() {
    let mut day = DayCombinations::default();
    day.add(LINK, 96 + 5, Combination(["a", "NP", "a", "a", "a", "k", FOLDED]), 100);
    let names = [4, 1, b'a', 2, b'N', b'P', 1, b'k', 0];
    let row = [1, 0, 1, 0, 0, 0, 2, 3, 3, 5, 200, 1];
    assert_eq!(day.to_bytes().unwrap(), [&names[..], &row].concat());
    assert!(StoredDay::parse(&[&[0][..], &row].concat()).is_err());
}

#[test]
fn past_the_bound_the_referrer_goes_first_and_the_route_last() {
    let names: Vec<_> = (0..9000).map(|n| n.to_string()).collect();
    let mut day = DayCombinations::default();
    for name in &names {
        let mut combination = click(name, name);
        combination.0[5] = name;
        day.add(LINK, 0, combination, 1);
    }
    day.add(LINK, 1, Combination(["0", "0", "Firefox", "Linux", "desktop", "0", "target"]), 1);
    let day = DayCombinations::parse(&day.to_bytes().unwrap()).unwrap();
    let named = |place: usize| clicks_where(&day, |names| names[place] != FOLDED);
    assert_eq!([named(0), named(1), named(5)], [3001, 5001, 5501]);
    assert_eq!(clicks_where(&day, |_| true), 9001);
    assert_eq!(day.rows.len(), MOST_OF_A_LINK + 1);
    assert_eq!(clicks_where(&day.routes(), |names| names[5] == "0"), 2);
}

proptest! {
    #![proptest_config(crate::model::seeded())]

    /// Each click has a referrer and a country, may leave, and may be folded in its link.
    #[test]
    fn subtracting_leaves_the_total_exact_and_no_name_with_more_than_it_had(
        clicks in prop::collection::vec((0..3usize, 0..2usize, any::<[bool; 2]>()), 1..20)
    ) {
        let names = ["a", "b", "c"];
        let mut day = DayCombinations::default();
        let mut part = Vec::new();
        let mut staying = Vec::new();
        for (referrer, country, [leaves, folded_in_link]) in clicks {
            let foldings = click(names[referrer], names[country]).foldings();
            // The day had no room for the first referrer.
            let in_day = usize::from(referrer == 0);
            day.add(Subject::Everyone, 7, foldings[in_day], 1);
            if leaves {
                part.push((foldings[usize::from(folded_in_link)], 1));
            } else {
                staying.push(foldings[0]);
            }
        }
        day.subtract(7, part.into_iter());
        day.compact();
        let staying_where = |is_wanted: &dyn Fn([&str; NAMES]) -> bool| {
            i64::try_from(staying.iter().filter(|click| is_wanted(click.0)).count()).unwrap()
        };
        prop_assert_eq!(clicks_where(&day, |_| true), staying_where(&|_| true));
        for name in names {
            prop_assert!(clicks_where(&day, |n| n[0] == name) <= staying_where(&|n| n[0] == name));
            prop_assert_eq!(clicks_where(&day, |n| n[1] == name), staying_where(&|n| n[1] == name));
        }
        prop_assert_eq!(day.is_empty(), staying.is_empty());
    }
}
