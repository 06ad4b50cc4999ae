//! Another shortener's rules that cannot be kept here. The link matters more, so it comes in
//! without them.

use crate::error::Result;
use crate::model::link::choice::{self, MAX_RULES};
use crate::model::link::target::Target;
use crate::transfer::archive::LinkRecord;
use crate::transfer::note::{Remarks, Warning};

const UNFIT_RULE: Warning = Warning::new(
    "These links come in without a rule, a split or a fallback that is not accepted here, such as \
     one with an app's own scheme or an unknown country",
    "To keep an app's scheme, add it to --extra-schemes before you import.",
);
const TOO_MANY_RULES: Warning = Warning::new(
    "These links have more rules than a link can have here",
    "Each comes in with its first 50.",
);

pub fn remove(
    record: &mut LinkRecord,
    check_url: impl Fn(&str) -> Result<Target>,
    remarks: &mut Remarks,
) {
    if record.rules.len() > MAX_RULES {
        record.rules.truncate(MAX_RULES);
        remarks.warnings.push(TOO_MANY_RULES);
    }
    let count = record.rules.len();
    record.rules.retain(|rule| choice::parse_rules(vec![rule.clone()], &check_url).is_ok());
    let mut has_dropped = record.rules.len() < count;
    if choice::parse_split(record.split.clone(), &check_url).is_err() {
        record.split.clear();
        has_dropped = true;
    }
    if choice::parse_fallback(&record.fallback_url, &check_url).is_err() {
        record.fallback_url.clear();
        has_dropped = true;
    }
    if has_dropped {
        remarks.warnings.push(UNFIT_RULE);
    }
}
