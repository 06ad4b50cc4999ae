//! Remarks in an import's report.

use std::borrow::Cow;

/// What was changed or assumed to read a file.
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

    pub fn about(option: &'static str, text: impl Into<Cow<'static, str>>) -> Self {
        Self { text: text.into(), option: Some(option) }
    }
}

/// How some links work differently here than their file meant. The report puts their keys between
/// the two parts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Warning {
    pub subject: Cow<'static, str>,
    pub advice: &'static str,
}

impl Warning {
    pub const fn new(subject: &'static str, advice: &'static str) -> Self {
        Self { subject: Cow::Borrowed(subject), advice }
    }
}

/// All that is to be said of one row.
#[derive(Debug, Default)]
pub struct Remarks {
    pub notes: Vec<Note>,
    pub warnings: Vec<Warning>,
}
