//! Which keys someone may have meant by one that does not exist.

use super::key::Key;
use crate::model::text::fold;

/// Comparing two keys takes the product of their lengths.
pub const MAX_ASKED_CHARS: usize = 40;
const MAX_TYPOS: usize = 3;
const SHORTEST_PART: usize = 3;
const OFFERED: usize = 5;

/// The closest of `keys`, best first. Of a path, the first part is compared too.
pub fn closest(asked: &str, keys: Vec<Key>) -> Vec<Key> {
    let asked = fold(asked);
    let first_part = asked.split_once('/').map(|(first, _)| first);
    let mut ranked = Vec::new();
    for key in keys {
        let folded = fold(&key);
        let distances =
            [&*asked].into_iter().chain(first_part).filter_map(|asked| distance(asked, &folded));
        ranked.extend(distances.min().map(|distance| (distance, key)));
    }
    ranked.sort();
    ranked.dedup();
    ranked.into_iter().take(OFFERED).map(|(_, key)| key).collect()
}

/// The typos between the two. If one merely contains the other, it ranks behind any typos.
fn distance(asked: &str, key: &str) -> Option<usize> {
    let asked_chars = asked.chars().count();
    let key_chars = key.chars().count();
    let allowed = (asked_chars / 3).clamp(1, MAX_TYPOS);
    if asked_chars.abs_diff(key_chars) <= allowed {
        let typos = strsim::osa_distance(asked, key);
        if typos <= allowed {
            return Some(typos);
        }
    }
    let is_part =
        asked_chars.min(key_chars) >= SHORTEST_PART && (key.contains(asked) || asked.contains(key));
    is_part.then_some(MAX_TYPOS + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_come_before_parts_and_unlike_keys_are_left_out() {
        let offered = |asked| {
            let keys = ["jira-board", "jira", "wiki", "Roadmap-2027"];
            let keys = closest(asked, keys.map(|key| Key::parse(key).unwrap()).into());
            keys.iter().map(Key::to_string).collect::<Vec<_>>()
        };
        assert_eq!(offered("jria/ABC-1"), ["jira"]);
        assert_eq!(offered("jir"), ["jira", "jira-board"]);
        assert_eq!(offered("roadmap"), ["Roadmap-2027"]);
        assert!(offered("lunch").is_empty());
    }
}
