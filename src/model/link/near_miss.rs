//! Which stored key a visitor means by one that does not exist.

use super::LinkId;
use super::claim::{Claim, Origin};
use super::spelling::{self, is_common_trailer, is_trailer};
use crate::model::text;

/// A stored key that shares its skeleton with one that was asked for.
pub struct Candidate {
    link: LinkId,
    claim: Claim,
    /// `None` for a generated key, which is only matched in its own case.
    folded: Option<String>,
    loose: Option<String>,
}

impl Candidate {
    pub fn new(link: LinkId, claim: Claim) -> Self {
        let ignores_case = claim.origin != Origin::Generated;
        let folded = ignores_case.then(|| text::fold(&claim.key));
        let loose = ignores_case.then(|| spelling::loose(&claim.key));
        Self { link, claim, folded, loose }
    }
}

/// One way to read what a visitor asked for.
enum Reading {
    Exact(String),
    Folded(String),
    Loose(String),
}

impl Reading {
    fn matches(&self, candidate: &Candidate) -> bool {
        match self {
            Self::Exact(key) => candidate.claim.key.as_str() == key,
            Self::Folded(folded) => candidate.folded.as_ref() == Some(folded),
            Self::Loose(loose) => candidate.loose.as_ref() == Some(loose),
        }
    }
}

/// `asked` without the most common trailers. The first of these that is a key wins outright.
pub fn first_spellings(asked: &str) -> impl Iterator<Item = &str> {
    spelling::trimmings(asked, is_common_trailer)
}

/// The other spellings in its own case: without any trailers, and then without what is invisible.
pub fn further_spellings(asked: &str) -> Vec<String> {
    // Such a path is read as a preview, and what comes before the `+` is forgiven then.
    if asked.ends_with('+') {
        return Vec::new();
    }
    let visible = spelling::visible(asked);
    let steps = [asked, &visible].into_iter().flat_map(|key| spelling::trimmings(key, is_trailer));
    let mut spellings: Vec<String> = steps.map(String::from).collect();
    spellings.dedup();
    spellings
}

/// The key that `asked` means, given that none of its `first_spellings` exists. The closest
/// reading that fits any key decides, and if it fits keys of two links there is no answer.
pub fn nearest<'a>(asked: &str, candidates: &'a [Candidate]) -> Option<&'a str> {
    let further = further_spellings(asked);
    let readings = first_spellings(asked)
        .map(|key| Reading::Folded(text::fold(key)))
        .chain(further.iter().cloned().map(Reading::Exact))
        .chain(further.iter().map(|key| Reading::Folded(text::fold(key))))
        .chain(further.iter().map(|key| Reading::Loose(spelling::loose(key))));
    for reading in readings {
        let fitting: Vec<_> = candidates.iter().filter(|key| reading.matches(key)).collect();
        // Of one link's keys, a working one goes before a removed alias.
        if let Some(best) = fitting.iter().min_by_key(|key| (key.claim.retired, &key.claim.key)) {
            let is_one_link = fitting.iter().all(|key| key.link == best.link);
            return is_one_link.then(|| best.claim.key.as_str());
        }
    }
    None
}
