//! The fields that read and write a target's UTM parameters.

use super::values::{LinkForm, digest};
use crate::model::link::utm;
use crate::web::extract::form_state::FormState;

const CAMPAIGN: [(&str, &str, &str); 5] = [
    ("utm_source", "Source", "newsletter"),
    ("utm_medium", "Medium", "email"),
    ("utm_campaign", "Campaign", "spring-sale"),
    ("utm_term", "Term", ""),
    ("utm_content", "Content", ""),
];

impl LinkForm {
    /// The name, label, example and value of each campaign parameter of the target.
    pub fn campaign(&self) -> [(&'static str, &'static str, &'static str, String); 5] {
        CAMPAIGN.map(|(name, label, example)| (name, label, example, utm::read(&self.url, name)))
    }

    pub fn campaign_digests(&self) -> String {
        self.campaign().map(|(name, .., value)| digest(name, value.trim())).join(" ")
    }

    pub fn has_campaign(&self) -> bool {
        self.campaign().iter().any(|(.., value)| !value.is_empty())
    }

    /// Writes the campaign fields that the user changed into the target. With the script they are
    /// there already.
    pub fn apply_campaign(&mut self, sent: &FormState) {
        let shown = sent.get("shown_campaign");
        for (name, ..) in CAMPAIGN {
            let value = sent.get(name).trim();
            let is_changed = if shown.is_empty() {
                !value.is_empty()
            } else {
                !shown.contains(&digest(name, value))
            };
            if is_changed && utm::read(&self.url, name).trim() != value {
                self.url = utm::write(self.url.trim(), name, value);
            }
        }
    }
}
