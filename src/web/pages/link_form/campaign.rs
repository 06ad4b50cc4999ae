//! The fields that read and write a target's UTM parameters.

use super::values::{LinkForm, digest};
use crate::model::link::utm;
use crate::web::extract::form_state::FormState;

/// The name, label and example of each field.
const CAMPAIGN: [(&str, &str, &str); 5] = [
    ("utm_source", "Source", "newsletter"),
    ("utm_medium", "Medium", "email"),
    ("utm_campaign", "Campaign", "spring-sale"),
    ("utm_term", "Term", ""),
    ("utm_content", "Content", ""),
];

/// Stands for all of a target but its campaign, among a form's digests.
const REST_OF_TARGET: &str = "rest_of_target";

pub struct CampaignField {
    pub name: &'static str,
    pub label: &'static str,
    pub example: &'static str,
    /// As the target has it.
    pub value: String,
}

impl LinkForm {
    pub fn campaign(&self) -> [CampaignField; 5] {
        CAMPAIGN.map(|(name, label, example)| CampaignField {
            name,
            label,
            example,
            value: utm::read(&self.url, name),
        })
    }

    pub fn campaign_digests(&self) -> String {
        self.campaign().map(|field| digest(field.name, field.value.trim())).join(" ")
    }

    pub(super) fn target_digests(&self) -> String {
        let rest = digest(REST_OF_TARGET, &without_campaign(&self.url));
        format!("{} {rest}", self.campaign_digests())
    }

    /// `current`, a target that someone else has set meanwhile, with the user's changes to the
    /// campaign. `None` if the user changed more of the target, or a parameter that the other did.
    pub(super) fn campaign_added_to(&self, current: &str) -> Option<String> {
        if self.changed(REST_OF_TARGET, &without_campaign(&self.url)).is_some() {
            return None;
        }
        let mut merged = current.to_owned();
        for field in self.campaign() {
            let Some(mine) = self.changed(field.name, &field.value) else { continue };
            let theirs = utm::read(current, field.name);
            if self.changed(field.name, &theirs).is_some_and(|theirs| theirs != mine) {
                return None;
            }
            merged = utm::write(&merged, field.name, mine);
        }
        (merged != current).then_some(merged)
    }

    pub fn has_campaign(&self) -> bool {
        self.campaign().iter().any(|field| !field.value.is_empty())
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

fn without_campaign(url: &str) -> String {
    CAMPAIGN.iter().fold(url.trim().into(), |url, (name, ..)| utm::write(&url, name, ""))
}
