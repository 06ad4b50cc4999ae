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
        if !self.url.is_empty() {
            return &self.url;
        }
        let text = self.text.trim();
        let is_url = |word: &&str| word.starts_with("https://") || word.starts_with("http://");
        match text.split_whitespace().find(is_url) {
            // Punctuation after a URL in a sentence belongs to the sentence.
            Some(url) if url != text => url.trim_end_matches(['.', ',', ';', ':', '!', '?']),
            _ => text,
        }
    }

    /// The title comes from a web page, so it is cut to fit and not refused.
    pub fn title(&self) -> String {
        label::usable_title(self.title.trim())
    }
}
