//! A remark in an import's report.

use std::borrow::Cow;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    pub text: Cow<'static, str>,
    /// The import option that would change what the note describes, named as in `Error::field`.
    pub option: Option<&'static str>,
}

impl Note {
    pub fn new(text: impl Into<Cow<'static, str>>) -> Self {
        Self { text: text.into(), option: None }
    }

    pub const fn about(option: &'static str, text: &'static str) -> Self {
        Self { text: Cow::Borrowed(text), option: Some(option) }
    }
}
