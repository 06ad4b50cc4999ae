//! What a bookmarklet, a phone or any link can put into the form for a new link.

use serde::Deserialize;

use crate::model::link::label;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Prefill {
    url: String,
    title: String,
    pub key: String,
    /// Whose link it is to be. Only a login can act on that.
    pub team: String,
    /// Android shares a link in here, often with words around it.
    text: String,
}

impl Prefill {
    pub fn url(&self) -> &str {
        let is_url = |word: &&str| word.starts_with("https://") || word.starts_with("http://");
        if !self.url.is_empty() {
            return &self.url;
        }
        let found =
            self.text.split_whitespace().find(is_url).filter(|url| *url != self.text.trim());
        // In a sentence, a mark at its end is the sentence's.
        found.map_or(self.text.trim(), |url| url.trim_end_matches(['.', ',', ';', ':', '!', '?']))
    }

    /// It is a page's own, so the user should not have to mend it.
    pub fn title(&self) -> String {
        label::cut_title(self.title.trim()).replace(char::is_control, " ")
    }
}
